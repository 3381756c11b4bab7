//! Backups: a tar file of a manifest and each table's rows, as zstd-compressed `COPY` text.
//!
//! A backup holds no SQL, since the migrations rebuild the schema. It therefore needs no `pg_dump` that matches the
//! server, and moves between versions of Postgres in both directions.

mod read;
mod write;

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
pub use read::Backup;
use serde::{Deserialize, Serialize};
pub use write::write;

use crate::{Db, Result};

const MANIFEST: &str = "manifest.json.zst";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    /// Of the Fieldwarden that wrote it.
    pub version: String,
    pub created: DateTime<Utc>,
    /// The id of the database's key, and the key itself unless it was left out. Both are hexadecimal.
    key_id: Option<String>,
    key: Option<String>,
    /// The checksum of each migration that had been applied.
    migrations: BTreeMap<i64, String>,
    /// In the order of their files.
    tables: Vec<Table>,
    sequences: BTreeMap<String, i64>,
}

#[derive(Serialize, Deserialize, sqlx::FromRow)]
struct Table {
    name: String,
    columns: Vec<String>,
}

impl Table {
    fn file(&self) -> String {
        format!("tables/{}.zst", self.name)
    }

    /// As `COPY` names it.
    fn target(&self) -> String {
        let columns: Vec<_> = self.columns.iter().map(|column| quoted(column)).collect();
        format!("{} ({})", quoted(&self.name), columns.join(", "))
    }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// The tables that share the schema and the owner of the list of migrations, but for that list.
/// Caches are the unlogged ones.
async fn tables(db: &mut Db, with_caches: bool) -> Result<Vec<Table>> {
    let select = sqlx::query_as(
        "SELECT t.relname::text AS name, ARRAY(SELECT attname::text FROM pg_attribute
             WHERE attrelid = t.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum) AS columns
         FROM pg_class list JOIN pg_class t USING (relnamespace, relowner)
         WHERE list.oid = to_regclass('_sqlx_migrations') AND t.relkind = 'r' AND t.oid <> list.oid
             AND ($1 OR t.relpersistence = 'p') ORDER BY 1",
    );
    Ok(select.bind(with_caches).fetch_all(db).await?)
}

/// Limits that an operator has set for ordinary statements would cut a large table short.
const NO_TIME_LIMITS: &str = "SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
    SET LOCAL tcp_user_timeout = 0";
