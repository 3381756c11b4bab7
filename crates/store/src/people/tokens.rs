use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use sqlx::AssertSqlSafe;
use utoipa::ToSchema;

use super::users::{PRINCIPAL, Principal, UserStub};
use crate::select::{Select, one};
use crate::{Db, Doc, Error, Resource, Result};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Token {
    pub id: i64,
    pub created: DateTime<Utc>,
    pub name: String,
    /// False once it is revoked.
    pub active: bool,
    pub expiration: Option<DateTime<Utc>>,
    /// To the minute.
    pub last_used: Option<DateTime<Utc>>,
    pub user: UserStub,
}

impl Resource for Token {
    const KIND: &str = "Token";
    const TABLE: &str = "tokens";

    fn columns() -> String {
        let user = one::<UserStub>("x.user_id");
        format!("x.id, x.created, x.name, NOT x.revoked AS active, x.expiration, x.last_used, {user} AS user")
    }
}

pub async fn of_user(db: &mut Db, user_id: i64) -> Result<Vec<Token>> {
    Select::new().with("x.user_id = ?", user_id).all(db).await
}

pub async fn any(db: &mut Db) -> Result<bool> {
    Ok(sqlx::query_scalar("SELECT EXISTS (SELECT FROM tokens)").fetch_one(db).await?)
}

pub async fn of_service_users(db: &mut Db) -> Result<Vec<Token>> {
    Select::new().when(true, "x.user_id IN (SELECT id FROM users WHERE user_type = 'Service')").all(db).await
}

/// Keeps the hash of a bearer token.
pub async fn insert(
    db: &mut Db,
    user_id: i64,
    name: &str,
    bearer: &str,
    expiration: Option<DateTime<Utc>>,
) -> Result<i64> {
    if let Some(other) =
        Select::new().with("x.user_id = ?", user_id).with("x.name = ?", name).first::<Token>(db).await?
    {
        return Err(Error::Conflict(format!("Token id: {} already has the name '{name}'", other.id)));
    }
    let insert =
        sqlx::query_scalar("INSERT INTO tokens (user_id, name, hash, expiration) VALUES ($1, $2, $3, $4) RETURNING id");
    Ok(insert.bind(user_id).bind(name).bind(Sha256::digest(bearer).to_vec()).bind(expiration).fetch_one(db).await?)
}

/// The sooner of `wanted` and the token's expiry. None if it is no longer good. Revoking it waits for the transaction.
pub async fn within_life(db: &mut Db, id: i64, wanted: DateTime<Utc>) -> Result<Option<DateTime<Utc>>> {
    let select = sqlx::query_scalar(
        "SELECT least(expiration, $2) FROM tokens
         WHERE id = $1 AND NOT revoked AND coalesce(expiration > now(), true) FOR SHARE",
    );
    Ok(select.bind(id).bind(wanted).fetch_optional(db).await?)
}

/// Notes that a token came from signing in with another.
pub async fn set_parent(db: &mut Db, id: i64, parent_id: i64) -> Result<()> {
    sqlx::query("UPDATE tokens SET parent_id = $2 WHERE id = $1").bind(id).bind(parent_id).execute(db).await?;
    Ok(())
}

/// Revoking a token also revokes the sign-ins that came from it. Restoring it leaves those as they are.
pub async fn set_revoked(db: &mut Db, id: i64, revoked: bool) -> Result<()> {
    let mut ids = vec![id];
    while !ids.is_empty() {
        let update = sqlx::query("UPDATE tokens SET revoked = $2 WHERE id = ANY($1)");
        update.bind(&ids).bind(revoked).execute(&mut *db).await?;
        // A statement of its own, to see a sign-in that the update waited for.
        let children = sqlx::query_scalar("SELECT id FROM tokens WHERE parent_id = ANY($1) AND $2");
        ids = children.bind(ids).bind(revoked).fetch_all(&mut *db).await?;
    }
    Ok(())
}

/// Whose token this is, unless it is unknown, revoked or expired, or its user is deactivated.
pub async fn authenticate(db: &mut Db, bearer: &str) -> Result<Option<Principal>> {
    let sql = format!(
        "SELECT {PRINCIPAL}, t.id, coalesce(t.last_used < now() - interval '1 minute', true)
         FROM tokens t JOIN users x ON x.id = t.user_id
         WHERE t.hash = $1 AND NOT t.revoked AND coalesce(t.expiration > now(), true) AND x.deleted_at IS NULL"
    );
    let found = sqlx::query_as(AssertSqlSafe(sql)).bind(Sha256::digest(bearer).to_vec());
    let found: Option<(Doc<Principal>, i64, bool)> = found.fetch_optional(&mut *db).await?;
    let Some((Doc(principal), id, is_stale)) = found else { return Ok(None) };
    if is_stale {
        sqlx::query(
            "WITH used AS (UPDATE tokens SET last_used = now() WHERE id = $1 RETURNING user_id)
             UPDATE users SET last_login = now() WHERE id IN (TABLE used)",
        )
        .bind(id)
        .execute(db)
        .await?;
    }
    Ok(Some(Principal { token_id: Some(id), ..principal }))
}
