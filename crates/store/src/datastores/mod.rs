//! Datastores.

mod shown;

use model::DatastoreLocation;
use serde::Deserialize;
pub use shown::*;

use crate::{Db, Doc, Error, Key, Resource, Result, connections, names};

/// All of a datastore that a user writes, but its tags and teams.
#[derive(Clone, Debug, Deserialize)]
pub struct DatastoreData {
    pub name: String,
    pub description: Option<String>,
    #[serde(flatten)]
    pub place: Place,
    pub enrichment_source_record_limit: u32,
    pub high_count_rollup_threshold: u32,
    pub favorite: bool,
    #[serde(flatten)]
    pub enrichment: crate::enrichment::Enrichment,
}

/// Which data a datastore is.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Place {
    pub connection_id: i64,
    pub root_path: Option<String>,
    pub database: Option<String>,
    pub schema: Option<String>,
}

impl Place {
    pub fn location(&self, connection: model::ConnectionSpec, secrets: model::Secrets) -> DatastoreLocation {
        let Self { root_path, database, schema, .. } = self.clone();
        DatastoreLocation { connection, secrets, root_path, database, schema }
    }
}

pub async fn load(db: &mut Db, id: i64) -> Result<DatastoreData> {
    let row = sqlx::query_scalar("SELECT to_json(d) FROM datastores d WHERE id = $1").bind(id);
    let row: Option<Doc<DatastoreData>> = row.fetch_optional(db).await?;
    row.map(|row| row.0).ok_or_else(|| Error::not_found(Datastore::KIND, id))
}

/// Where a datastore's data is, with the secrets that reach it.
pub async fn location(db: &mut Db, key: &Key, id: i64) -> Result<DatastoreLocation> {
    let place = load(db, id).await?.place;
    let connection = connections::load(db, key, place.connection_id).await?;
    Ok(place.location(connection.spec, connection.secrets?))
}

/// Adds a datastore, or with an `id` rewrites it.
pub async fn save(db: &mut Db, id: Option<i64>, data: &DatastoreData) -> Result<i64> {
    names::claim::<Datastore>(db, &data.name, id).await?;
    let columns = "name, description, connection_id, root_path, database, schema, enrichment_source_record_limit,
        high_count_rollup_threshold, favorite, enrichment_prefix";
    let values = "$2, $3, $4, $5, $6, $7, $8, $9, $10, $11";
    let sql = format!(
        "INSERT INTO datastores (id, {columns}) VALUES (coalesce($1, nextval('datastores_id_seq')), {values})
         ON CONFLICT (id) DO UPDATE SET ({columns}) = ({values}) RETURNING id"
    );
    let saved = sqlx::query_scalar(sqlx::AssertSqlSafe(sql))
        .bind(id)
        .bind(&data.name)
        .bind(&data.description)
        .bind(data.place.connection_id)
        .bind(&data.place.root_path)
        .bind(&data.place.database)
        .bind(&data.place.schema)
        .bind(i64::from(data.enrichment_source_record_limit))
        .bind(i64::from(data.high_count_rollup_threshold))
        .bind(data.favorite)
        .bind(&data.enrichment.enrichment_prefix);
    Ok(saved.fetch_one(db).await?)
}

pub async fn set_connected(db: &mut Db, id: i64, connected: bool) -> Result<()> {
    let update = sqlx::query("UPDATE datastores SET connected = $2 WHERE id = $1 AND connected <> $2");
    update.bind(id).bind(connected).execute(db).await?;
    Ok(())
}
