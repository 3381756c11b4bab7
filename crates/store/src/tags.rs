//! Tags, and what they are attached to.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::AssertSqlSafe;
use utoipa::{IntoParams, ToSchema};

use crate::select::{Select, many};
use crate::{Db, Error, Order, Page, Paging, Resource, Result, Scope, anomalies, checks, containers, names};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Tag {
    pub id: i64,
    pub created: DateTime<Utc>,
    /// Always `global`.
    pub r#type: String,
    #[serde(flatten)]
    pub data: TagData,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TagData {
    pub name: String,
    pub color: String,
    pub description: Option<String>,
    pub category: Option<String>,
    /// Added to the weight of what carries the tag.
    pub weight_modifier: i32,
}

impl Resource for Tag {
    const KIND: &str = "Tag";
    const TABLE: &str = "tags";

    fn columns() -> String {
        "x.*, 'global' AS type".into()
    }
}

/// The kinds of thing whose tags are in a table. An anomaly has its own in its row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tagged {
    Datastore,
    Container,
    Field,
    Check,
}

impl Tagged {
    pub(crate) fn table(self) -> &'static str {
        match self {
            Self::Datastore => "datastore_tags",
            Self::Container => "container_tags",
            Self::Field => "field_tags",
            Self::Check => "check_tags",
        }
    }

    /// The `global_tags` of the row `x`.
    pub(crate) fn column(self) -> String {
        let ids = format!("SELECT tag_id FROM {} WHERE owner_id = x.id", self.table());
        format!("{} AS global_tags", many::<Tag>(&ids))
    }
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
pub struct TagFilter {
    pub name: Option<String>,
    pub category: Vec<String>,
    pub sort_name: Option<Order>,
    pub sort_created: Option<Order>,
}

pub async fn list(db: &mut Db, filter: &TagFilter, paging: Paging) -> Result<Page<Tag>> {
    let select = Select::new().contains("x.name", &filter.name).any("x.category = ANY(?)", &filter.category);
    select.sort("x.name", filter.sort_name).sort("x.created", filter.sort_created).page(db, paging).await
}

#[derive(Serialize, ToSchema)]
pub struct CountedTag {
    #[serde(flatten)]
    pub tag: Tag,
    /// How many of the things that the caller may see carry it.
    pub count: i64,
}

pub async fn listing(db: &mut Db, scope: &Scope) -> Result<Vec<CountedTag>> {
    let datastores = scope.narrow(&[]);
    // A template has no container, and everybody sees it. With no scope, the joins fall away.
    let (of_datastore, of_container) = match datastores {
        None => ("$1::bigint[] IS NULL", "true"),
        Some(_) => ("owner_id = ANY($1)", "container_id IN (SELECT id FROM containers WHERE datastore_id = ANY($1))"),
    };
    let templates = if datastores.is_some() { "container_id IS NULL" } else { "false" };
    let sql = format!(
        "SELECT tag_id, sum(count)::bigint FROM (
             SELECT tag_id, count(*) FROM datastore_tags WHERE {of_datastore} GROUP BY 1
             UNION ALL SELECT tag_id, count(*) FROM container_tags l (container_id) WHERE {of_container} GROUP BY 1
             UNION ALL SELECT tag_id, count(*) FROM field_tags LEFT JOIN fields ON id = owner_id
                 WHERE {of_container} GROUP BY 1
             UNION ALL SELECT tag_id, count(*) FROM check_tags l LEFT JOIN checks ON id = l.owner_id
                 WHERE {of_container} GROUP BY 1
             UNION ALL SELECT tag_id, count(*) FROM check_tags l JOIN checks ON id = l.owner_id
                 WHERE {templates} GROUP BY 1
             UNION ALL SELECT unnest(tag_ids), sum(count) FROM anomaly_groups
                 WHERE tag_ids <> '{{}}' AND {of_container} GROUP BY tag_ids
         ) l GROUP BY 1"
    );
    let counts = sqlx::query_as(AssertSqlSafe(sql)).persistent(false).bind(datastores);
    let counts: Vec<(i64, i64)> = counts.fetch_all(&mut *db).await?;
    let counts: std::collections::HashMap<_, _> = counts.into_iter().collect();
    let tags = Select::new().all::<Tag>(db).await?.into_iter();
    Ok(tags.map(|tag| CountedTag { count: counts.get(&tag.id).copied().unwrap_or(0), tag }).collect())
}

pub async fn named(db: &mut Db, name: &str) -> Result<Tag> {
    let found = Select::new().with("x.name = ?", name).first(db).await?;
    found.ok_or_else(|| Error::NotFound(format!("Tag name: {name} not found")))
}

/// A tag that is about to be changed or deleted. Until the transaction ends, nobody else changes or attaches it.
pub async fn hold(db: &mut Db, name: &str) -> Result<Tag> {
    // Whoever attaches a tag holds a container first, so the other order would deadlock.
    let id = named(db, name).await?.id;
    let weighted = weighted_checks(db, id).await?;
    let container_ids = checks::container_ids(db, &weighted).await?;
    containers::lock(db, &container_ids).await?;
    sqlx::query("SELECT FROM tags WHERE id = $1 FOR UPDATE").bind(id).execute(&mut *db).await?;
    crate::get(db, id).await
}

/// Adds a tag, or with an `id` rewrites it.
pub async fn save(db: &mut Db, id: Option<i64>, tag: &TagData) -> Result<i64> {
    names::claim::<Tag>(db, &tag.name, id).await?;
    let saved = sqlx::query_scalar(
        "INSERT INTO tags (id, name, color, description, category, weight_modifier)
         VALUES (coalesce($1, nextval('tags_id_seq')), $2, $3, $4, $5, $6)
         ON CONFLICT (id) DO UPDATE SET (name, color, description, category, weight_modifier) = ($2, $3, $4, $5, $6)
         RETURNING id",
    );
    let saved = saved.bind(id).bind(&tag.name).bind(&tag.color).bind(&tag.description).bind(&tag.category);
    let id = saved.bind(tag.weight_modifier).fetch_one(&mut *db).await?;
    let checks = weighted_checks(db, id).await?;
    anomalies::reweigh(db, &checks).await?;
    Ok(id)
}

pub async fn delete(db: &mut Db, id: i64) -> Result<()> {
    let checks = weighted_checks(db, id).await?;
    crate::delete::<Tag>(db, &[id]).await?;
    anomalies::reweigh(db, &checks).await
}

/// The checks whose weight the tag has a part in.
async fn weighted_checks(db: &mut Db, tag_id: i64) -> Result<Vec<i64>> {
    let checks = sqlx::query_scalar(
        "SELECT owner_id FROM check_tags WHERE tag_id = $1
         UNION SELECT k.id FROM container_tags l JOIN checks k ON k.container_id = l.owner_id WHERE l.tag_id = $1",
    );
    Ok(checks.bind(tag_id).fetch_all(db).await?)
}

/// The names of one thing's tags, sorted.
pub async fn names(db: &mut Db, kind: Tagged, owner_id: i64) -> Result<Vec<String>> {
    let sql = format!("SELECT t.name FROM {} JOIN tags t ON t.id = tag_id WHERE owner_id = $1", kind.table());
    let mut names: Vec<String> = sqlx::query_scalar(AssertSqlSafe(sql)).bind(owner_id).fetch_all(db).await?;
    names.sort();
    Ok(names)
}

/// Creates those of the tags that do not exist. All keep their names and weights until the transaction ends.
pub(crate) async fn provide(db: &mut Db, names: &[String]) -> Result<()> {
    sqlx::query(
        "INSERT INTO tags (name) SELECT unnest($1::text[]) EXCEPT SELECT name FROM tags ORDER BY 1
         ON CONFLICT DO NOTHING",
    )
    .bind(names)
    .execute(&mut *db)
    .await?;
    sqlx::query("SELECT FROM tags WHERE name = ANY($1) ORDER BY id FOR KEY SHARE").bind(names).execute(db).await?;
    Ok(())
}

/// Gives each owner exactly these tags, creating those that do not exist.
pub async fn set(db: &mut Db, kind: Tagged, owner_ids: &[i64], names: &[String]) -> Result<()> {
    provide(db, names).await?;
    let sql = format!(
        "WITH wanted AS (SELECT id FROM tags WHERE name = ANY($2)),
             removed AS (DELETE FROM {0} WHERE owner_id = ANY($1) AND tag_id NOT IN (TABLE wanted) RETURNING tag_id),
             added AS (INSERT INTO {0} SELECT owner, id FROM unnest($1) owner, wanted
                 ON CONFLICT DO NOTHING RETURNING tag_id)
         SELECT EXISTS (SELECT FROM tags WHERE weight_modifier <> 0 AND id IN (TABLE removed UNION TABLE added))",
        kind.table()
    );
    let weighty: bool = sqlx::query_scalar(AssertSqlSafe(sql)).bind(owner_ids).bind(names).fetch_one(&mut *db).await?;
    match kind {
        Tagged::Check if weighty => anomalies::reweigh(db, owner_ids).await,
        Tagged::Container if weighty => {
            let checks = sqlx::query_scalar("SELECT id FROM checks WHERE container_id = ANY($1)").bind(owner_ids);
            let checks: Vec<i64> = checks.fetch_all(&mut *db).await?;
            anomalies::reweigh(db, &checks).await
        }
        _ => Ok(()),
    }
}
