//! Fieldwarden's state in Postgres. Every SQL statement lives here.
//!
//! Functions take a connection, so that the caller decides what one transaction holds.

pub mod anomalies;
pub mod backup;
pub mod checks;
pub mod comments;
pub mod computed_fields;
pub mod connections;
pub mod containers;
pub mod datastores;
pub mod enrichment;
mod error;
pub mod fields;
pub mod flows;
pub mod history;
mod key;
pub mod keys;
mod listing;
pub mod local;
mod names;
pub mod operations;
pub mod people;
pub mod presence;
pub mod profiles;
pub mod queue;
pub mod results;
pub mod retention;
pub mod schedules;
pub mod schema;
pub mod scores;
mod select;
pub mod tags;
mod values;
pub mod vitals;

use std::time::Duration;

use sqlx::pool::PoolConnection;
pub use sqlx::postgres::PgConnectOptions;
use sqlx::postgres::PgPoolOptions;
use sqlx::{ConnectOptions, Connection, PgPool, Postgres};
use tokio::sync::watch;

pub use crate::error::{Error, Refusal, Result};
pub use crate::key::Key;
pub use crate::listing::{Archived, Order, Page, Paging, Scope};
pub use crate::select::{Resource, delete, get, get_many, lock};
pub use crate::values::{Doc, snake_case, text, word};

/// A connection, in a transaction or not.
pub type Db = sqlx::PgConnection;
pub type Pooled = PoolConnection<Postgres>;
pub type Transaction = sqlx::Transaction<'static, Postgres>;

const MAX_CONNECTIONS: u32 = 16;
const LEASE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
    key: Key,
    lease: Duration,
    /// Marked at each change to the queue. False while no worker of this process listens for them.
    queue_news: watch::Sender<bool>,
}

impl Store {
    /// Connects, and brings the schema up to date.
    pub async fn connect(options: PgConnectOptions, key: Key) -> Result<Self> {
        let mut db = schema::connect(&options).await?;
        schema::migrate(&mut db).await?;
        let key = keys::adopt(&mut db, key).await?;
        db.close().await?;

        let own_key = key.clone();
        let pool = PgPoolOptions::new().max_connections(MAX_CONNECTIONS).after_connect(move |db, _| {
            let key = own_key.clone();
            Box::pin(async move {
                // Compiling a plan or starting helpers takes longer than our statements run, on indexes in memory.
                let settings = "SELECT set_config('jit', 'off', false), set_config('random_page_cost', '1.1', false),
                    set_config('max_parallel_workers_per_gather', '0', false)";
                sqlx::query(settings).execute(&mut *db).await?;
                presence::close_if_silent(db).await?;
                presence::enter(db).await?;
                keys::confirm(db, &key).await
            })
        });
        let options = options.application_name(&presence::application_name()).disable_statement_logging();
        Ok(Self { pool: pool.connect_with(options).await?, key, lease: LEASE, queue_news: watch::Sender::new(false) })
    }

    /// How long a process may be silent before others take over its work.
    pub fn lease(&self) -> Duration {
        self.lease
    }

    pub fn set_lease(&mut self, lease: Duration) {
        self.lease = lease;
    }

    pub fn pool(&self) -> &PgPool {
        &self.pool
    }

    pub fn key(&self) -> &Key {
        &self.key
    }

    /// Never take a second connection while holding one: a full pool would wait for itself.
    pub async fn acquire(&self) -> Result<Pooled> {
        Ok(self.pool.acquire().await?)
    }

    pub async fn begin(&self) -> Result<Transaction> {
        Ok(self.pool.begin().await?)
    }

    /// Whether the database answers.
    pub async fn ping(&self) -> Result<()> {
        sqlx::query("SELECT 1").execute(&self.pool).await?;
        Ok(())
    }
}

pub async fn commit(transaction: Transaction) -> Result<()> {
    Ok(transaction.commit().await?)
}
