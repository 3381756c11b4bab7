//! PostgreSQL, MySQL and SQLite as sources.
//!
//! An open table holds one connection with one read-only snapshot. Values travel as the database's own text, which is
//! exact, and are parsed by the task that reads them.

mod decode;
mod dialect;
mod incremental;
mod mysql;
mod paged;
mod postgres;
mod rows;
mod session;
mod settings;
mod spool;
mod sqlite;
mod survey;
mod table;

use std::sync::Arc;

use model::{ContainerDef, DatastoreLocation, Invalid, JsonObject, Selector};

use self::dialect::Dialect;
use self::incremental::Incremental;
pub(crate) use self::settings::{KINDS, SETTING_KEYS, validate_connection, validate_location, validate_overrides};
use self::table::DatabaseTable;
use crate::stores::{Access, in_background};
use crate::{Discovery, Error, NewerThan, Result, Table, TableOptions};

/// One schema of a database.
#[derive(Clone, Debug)]
pub struct Database {
    dialect: Arc<dyn Dialect>,
    /// The most rows to ask for at once.
    fetch_size: Option<u32>,
}

impl Database {
    pub async fn open(location: &DatastoreLocation, access: &Access) -> Result<Self> {
        let dialect = || -> Result<Arc<dyn Dialect>, Invalid> {
            settings::check_names(location)?;
            Ok(match location.connection.kind.as_str() {
                "sqlite" => Arc::new(sqlite::Sqlite::new(location, access)?),
                "mysql" | "mariadb" => Arc::new(mysql::MySql::new(location)?),
                _ => Arc::new(postgres::Postgres::new(location)?),
            })
        };
        let dialect = dialect().map_err(|invalid| Error::new(invalid.to_string()))?;
        Ok(Self { dialect, fetch_size: location.connection.jdbc_fetch_size.filter(|&rows| rows > 0) })
    }

    pub async fn test(&self) -> Result<()> {
        let dialect = self.dialect.clone();
        in_background(async move { dialect.test().await }).await
    }

    /// A table is known by its name, so the containers so far matter only for the settings that users gave them.
    pub async fn discover(&self, known: &[ContainerDef]) -> Result<Discovery> {
        let dialect = self.dialect.clone();
        let catalogue = async move {
            let session = &mut dialect.connect().await?;
            Ok((dialect.tables(session).await?, dialect.closed_tables(session).await?))
        };
        let (mut tables, closed) = in_background(catalogue).await?;
        let out_of_sight = closed.into_iter().filter(|name| known.iter().any(|def| def.name == *name)).collect();
        tables.sort();
        let define = |(name, is_view): (String, bool)| ContainerDef {
            overrides: known.iter().find(|def| def.name == name).map(|def| def.overrides.clone()).unwrap_or_default(),
            selector: Selector::Table { name: name.clone(), is_view },
            name,
            format: None,
            detected: JsonObject::new(),
        };
        Ok(Discovery { containers: tables.into_iter().map(define).collect(), warnings: Vec::new(), out_of_sight })
    }

    pub async fn table(&self, def: &ContainerDef, options: &TableOptions) -> Result<Arc<dyn Table>> {
        let Selector::Table { name, .. } = &def.selector else {
            return Err(Error::new(format!("{} is not a table of this database", def.name)));
        };
        let table = DatabaseTable::open(self, name, &def.overrides, options).await;
        Ok(Arc::new(table.map_err(|cause| Error::new(format!("{name} cannot be read: {cause}")))?))
    }

    /// How far the table's incremental field has come. None if it has no such field, or no rows.
    pub async fn high_water_mark(&self, def: &ContainerDef) -> Result<Option<NewerThan>> {
        let (Selector::Table { name, .. }, Some(_)) = (&def.selector, def.overrides.get(settings::INCREMENTAL_FIELD))
        else {
            return Ok(None);
        };
        let (dialect, name, overrides) = (self.dialect.clone(), name.clone(), def.overrides.clone());
        in_background(async move {
            let mut session = dialect.connect().await?;
            let relation = dialect.open(&mut session, &name).await?;
            // Opening the table reports a field that cannot be used.
            let Ok(Some(field)) = Incremental::find(&relation, &overrides) else { return Ok(None) };
            let highest = session.texts(field.highest(&*dialect, &relation)).await?;
            Ok(highest.first().and_then(|[highest]| field.mark(highest)))
        })
        .await
    }

    pub fn locate(&self, table: &str) -> String {
        self.dialect.locate(table)
    }
}
