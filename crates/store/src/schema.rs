//! The migrations, and the one connection that works on the database as a whole.

use std::io::ErrorKind;
use std::time::{Duration, Instant};

use sqlx::ConnectOptions;
use sqlx::migrate::{MigrateError, Migrator};

use crate::{Db, Error, PgConnectOptions, Result, presence};

pub(crate) static MIGRATIONS: Migrator = sqlx::migrate!();

/// A database that is started together with Fieldwarden gets this long to come up.
const PATIENCE: Duration = Duration::from_secs(30);
const RETRY: Duration = Duration::from_millis(200);

/// A connection outside any pool. It migrates nothing.
pub async fn connect(options: &PgConnectOptions) -> Result<Db> {
    // A slow statement would be logged whole, and a migration fills a terminal.
    let (options, start) = (options.clone().disable_statement_logging(), Instant::now());
    loop {
        let attempt = tokio::time::timeout(PATIENCE, options.connect()).await;
        let error = match attempt.unwrap_or_else(|_| Err(sqlx::Error::Io(ErrorKind::TimedOut.into()))) {
            Ok(mut db) => return Ok(presence::close_if_silent(&mut db).await.map(|()| db)?),
            Err(error) => error,
        };
        let is_starting = match &error {
            sqlx::Error::Io(cause) => cause.kind() == ErrorKind::ConnectionRefused,
            sqlx::Error::Database(cause) => cause.is_transient_in_connect_phase(),
            _ => false,
        };
        if !is_starting || start.elapsed() > PATIENCE {
            return Err(error.into());
        }
        tokio::time::sleep(RETRY).await;
    }
}

/// Brings the schema up to date. Of several processes, one does the work while the others wait.
pub async fn migrate(db: &mut Db) -> Result<()> {
    match MIGRATIONS.run_direct(None, db, false).await {
        Err(MigrateError::VersionMissing(_)) => Err(Error::Conflict(
            "a newer version of Fieldwarden has migrated it; run that version, or restore a backup".into(),
        )),
        other => Ok(other?),
    }
}

pub(crate) async fn has_table(db: &mut Db, name: &str) -> Result<bool> {
    Ok(sqlx::query_scalar("SELECT to_regclass($1) IS NOT NULL").bind(name).fetch_one(db).await?)
}

/// Whether Fieldwarden has ever started on this database.
pub async fn exists(db: &mut Db) -> Result<bool> {
    has_table(db, "_sqlx_migrations").await
}
