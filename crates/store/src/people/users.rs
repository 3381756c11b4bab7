use std::collections::HashMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::teams::{PUBLIC_TEAM_ID, TeamStub};
use super::{Permission, Role};
use crate::select::{Select, many};
use crate::{Db, Error, Order, Page, Paging, Resource, Result, word};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub enum UserType {
    Human,
    Service,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct UserStub {
    pub id: i64,
    pub created: DateTime<Utc>,
    pub user_id: String,
    pub user_name: String,
    pub email: String,
    pub name: String,
    pub role: Role,
    pub user_type: UserType,
}

impl Resource for UserStub {
    const KIND: &str = "User";
    const TABLE: &str = "users";

    fn columns() -> String {
        "x.*".into()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct User {
    #[serde(flatten)]
    pub stub: UserStub,
    pub teams: Vec<TeamStub>,
    pub last_login: Option<DateTime<Utc>>,
    /// When the user was deactivated.
    pub deleted_at: Option<DateTime<Utc>>,
}

impl Resource for User {
    const KIND: &str = "User";
    const TABLE: &str = "users";

    fn columns() -> String {
        format!("x.*, {} AS teams", many::<TeamStub>("SELECT team_id FROM team_users WHERE user_id = x.id"))
    }
}

/// A user who is not deactivated, with what their teams allow.
#[derive(Clone, Debug, Deserialize)]
pub struct Principal {
    #[serde(rename = "account")]
    pub user: UserStub,
    /// The highest permission on each datastore that a team of theirs has.
    pub grants: HashMap<i64, Permission>,
    /// The token with which they call, if they are calling.
    #[serde(skip)]
    pub token_id: Option<i64>,
}

impl Principal {
    /// Whether they may read what is in the datastore.
    pub fn sees(&self, datastore_id: i64) -> bool {
        self.user.role == Role::Admin || self.grants.contains_key(&datastore_id)
    }
}

/// The select list of a [`Principal`], over the user `x`.
pub(super) const PRINCIPAL: &str = "json_build_object('account', x, 'grants', coalesce((
    SELECT json_object_agg(datastore_id, permission) FROM (
        SELECT d.datastore_id, max(t.permission) AS permission
        FROM team_users u JOIN teams t ON t.id = u.team_id JOIN team_datastores d ON d.team_id = t.id
        WHERE u.user_id = x.id AND x.role <> 'Admin' GROUP BY 1
    ) g), '{}'))";

/// The users among `ids` who exist and are not deactivated.
pub async fn principals(db: &mut Db, ids: &[i64]) -> Result<Vec<Principal>> {
    let sql = format!("SELECT {PRINCIPAL} FROM users x WHERE x.id = ANY($1) AND x.deleted_at IS NULL");
    let rows: Vec<crate::Doc<Principal>> = sqlx::query_scalar(sqlx::AssertSqlSafe(sql)).bind(ids).fetch_all(db).await?;
    Ok(rows.into_iter().map(|row| row.0).collect())
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
pub struct UserFilter {
    pub name: Option<String>,
    pub r#type: Vec<UserType>,
    pub role: Vec<Role>,
    /// A team's name or id.
    pub team: Vec<String>,
    pub include_deleted: Option<bool>,
    pub sort_name: Option<Order>,
    pub sort_created: Option<Order>,
}

impl UserFilter {
    fn select(&self) -> Select {
        let members = "x.id IN (SELECT user_id FROM team_users JOIN teams t ON t.id = team_id
            WHERE t.name = ANY(?) OR t.id::text = ANY(?))";
        Select::new()
            .contains("x.name", &self.name)
            .any_word("x.user_type", &self.r#type)
            .any_word("x.role", &self.role)
            .any(members, &self.team)
            .when(self.include_deleted != Some(true), "x.deleted_at IS NULL")
            .sort("x.name", self.sort_name)
            .sort("x.created", self.sort_created)
    }
}

pub async fn list(db: &mut Db, filter: &UserFilter, paging: Paging) -> Result<Page<User>> {
    filter.select().page(db, paging).await
}

pub async fn listing(db: &mut Db, filter: &UserFilter) -> Result<Vec<UserStub>> {
    filter.select().all(db).await
}

/// The active users who hold at least this permission on the datastore.
pub async fn permitted(db: &mut Db, datastore_id: i64, permission: Permission) -> Result<Vec<UserStub>> {
    let holders = format!(
        "(x.role = 'Admin' OR x.id IN (
            SELECT u.user_id FROM team_users u JOIN teams t ON t.id = u.team_id JOIN team_datastores d ON d.team_id = t.id
            WHERE d.datastore_id = ? AND t.permission >= '{permission:?}'))"
    );
    let active = Select::new().when(true, "x.deleted_at IS NULL");
    active.with(&holders, datastore_id).sort("x.name", Some(Order::Asc)).all(db).await
}

pub struct NewUser<'a> {
    /// What identifies the user for good, such as `nightly_job@service`. It is their email address too.
    pub user_id: &'a str,
    pub name: &'a str,
    pub role: Role,
    pub user_type: UserType,
}

pub async fn find(db: &mut Db, user_id: &str) -> Result<Option<i64>> {
    Ok(sqlx::query_scalar("SELECT id FROM users WHERE user_id = $1").bind(user_id).fetch_optional(db).await?)
}

/// Adds a user, as a member of the Public team.
pub async fn insert(db: &mut Db, user: &NewUser<'_>) -> Result<i64> {
    if let Some(other) = find(db, user.user_id).await? {
        return Err(Error::Conflict(format!("User id: {other} already has the user_id '{}'", user.user_id)));
    }
    let insert = sqlx::query_scalar(
        "WITH added AS (
             INSERT INTO users (user_id, user_name, email, name, role, user_type)
             VALUES ($1, split_part($1, '@', 1), $1, $2, $3, $4) RETURNING id
         ) INSERT INTO team_users (team_id, user_id) SELECT $5, id FROM added RETURNING user_id",
    );
    let insert = insert.bind(user.user_id).bind(user.name).bind(word(user.role)).bind(word(user.user_type));
    Ok(insert.bind(PUBLIC_TEAM_ID).fetch_one(db).await?)
}

/// The person whom an identity provider knows as `subject`, who is added as a Member if they are new.
///
/// An email address never leads to an existing user: whoever could claim it at the provider would become them.
pub async fn enrol(db: &mut Db, subject: &str, email: &str, name: &str) -> Result<i64> {
    lock_all(db).await?;
    let known = sqlx::query_as("UPDATE users SET name = $2 WHERE oidc_subject = $1 RETURNING id, deleted_at IS NULL");
    match known.bind(subject).bind(name).fetch_optional(&mut *db).await? {
        Some((id, true)) => Ok(id),
        Some((_, false)) => Err(Error::Conflict("Your user has been deactivated. Ask an Admin".into())),
        None => {
            let id =
                insert(db, &NewUser { user_id: email, name, role: Role::Member, user_type: UserType::Human }).await?;
            sqlx::query("UPDATE users SET oidc_subject = $2 WHERE id = $1").bind(id).bind(subject).execute(db).await?;
            Ok(id)
        }
    }
}

/// Holds off other changes to users until the transaction ends.
pub async fn lock_all(db: &mut Db) -> Result<()> {
    sqlx::query("SELECT pg_advisory_xact_lock('users'::regclass::bigint)").execute(db).await?;
    Ok(())
}

/// Changes what is given. It refuses to leave the service with no Admin.
pub async fn update(db: &mut Db, id: i64, role: Option<Role>, active: Option<bool>) -> Result<()> {
    lock_all(db).await?;
    sqlx::query(
        "UPDATE users SET role = coalesce($2, role),
             deleted_at = CASE WHEN $3 THEN NULL WHEN NOT $3 THEN coalesce(deleted_at, now()) ELSE deleted_at END
         WHERE id = $1",
    )
    .bind(id)
    .bind(role.map(word))
    .bind(active)
    .execute(&mut *db)
    .await?;
    let admins = sqlx::query_scalar("SELECT EXISTS (SELECT FROM users WHERE role = 'Admin' AND deleted_at IS NULL)");
    match admins.fetch_one(db).await? {
        true => Ok(()),
        false => Err(Error::Conflict(format!("User id: {id} is the last Admin. Make another user an Admin first"))),
    }
}
