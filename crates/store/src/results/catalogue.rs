//! What operations learn about a datastore's containers.

use chrono::{DateTime, Utc};
use model::{ContainerDef, JsonObject, Schema, Selector};

use super::bigint;
use crate::{Db, Doc, Result, word};

/// What one look at a container's data showed. None keeps what is stored.
#[derive(Default)]
pub struct Sighting<'a> {
    pub available: bool,
    pub last_modified: Option<DateTime<Utc>>,
    pub records: Option<u64>,
    pub detected: Option<&'a JsonObject>,
    pub synced_schema: Option<&'a Schema>,
    pub profiled_schema: Option<&'a Schema>,
    /// The user's settings that the data was read with. If they have changed since, nothing is stored.
    pub overrides: Option<&'a JsonObject>,
}

pub async fn record(db: &mut Db, container_id: i64, sighting: Sighting<'_>) -> Result<()> {
    sqlx::query(
        "UPDATE containers SET status = $2, last_modified = coalesce($3, last_modified),
             records = coalesce($4, records), detected = coalesce($5, detected),
             synced_schema = coalesce($6, synced_schema), profiled_schema = coalesce($7, profiled_schema)
         WHERE id = $1 AND ($8 IS NULL OR overrides::text = $8::text)",
    )
    .bind(container_id)
    .bind(if sighting.available { "Available" } else { "Inaccessible" })
    .bind(sighting.last_modified)
    .bind(sighting.records.map(bigint))
    .bind(sighting.detected.map(Doc))
    .bind(sighting.synced_schema.map(Doc))
    .bind(sighting.profiled_schema.map(Doc))
    .bind(sighting.overrides.map(Doc))
    .execute(db)
    .await?;
    Ok(())
}

/// Follows a container whose data has taken another form, as when one file becomes a series.
pub async fn redefine(db: &mut Db, container_id: i64, def: &ContainerDef) -> Result<()> {
    let is_view = match def.selector {
        Selector::Table { is_view, .. } => Some(is_view),
        _ => None,
    };
    sqlx::query(
        "UPDATE containers SET selector = $2, format = $3,
             table_type = CASE $4 WHEN true THEN 'view' WHEN false THEN 'table' END WHERE id = $1",
    )
    .bind(container_id)
    .bind(Doc(&def.selector))
    .bind(def.format.map(word))
    .bind(is_view)
    .execute(db)
    .await?;
    Ok(())
}

/// Deletes containers with their fields, checks and anomalies.
pub async fn prune(db: &mut Db, container_ids: &[i64]) -> Result<()> {
    sqlx::query("DELETE FROM containers WHERE id = ANY ($1)").bind(container_ids).execute(db).await?;
    Ok(())
}

/// The containers that users have deleted. They stay deleted until a sync is told to recreate them.
pub async fn deleted(db: &mut Db, datastore_id: i64) -> Result<Vec<(i64, ContainerDef)>> {
    let select = sqlx::query_as(
        "SELECT id, json_build_object('name', name, 'selector', selector, 'format', format, 'detected', detected,
             'overrides', overrides)
         FROM containers WHERE datastore_id = $1 AND deleted_at IS NOT NULL",
    );
    let rows: Vec<(i64, Doc<ContainerDef>)> = select.bind(datastore_id).fetch_all(db).await?;
    Ok(rows.into_iter().map(|(id, def)| (id, def.0)).collect())
}

pub async fn recreate(db: &mut Db, container_id: i64) -> Result<()> {
    sqlx::query("UPDATE containers SET deleted_at = NULL WHERE id = $1").bind(container_id).execute(db).await?;
    Ok(())
}

pub async fn exists(db: &mut Db, container_id: i64) -> Result<bool> {
    let select = sqlx::query_scalar("SELECT EXISTS (SELECT FROM containers WHERE id = $1 AND deleted_at IS NULL)");
    Ok(select.bind(container_id).fetch_one(db).await?)
}
