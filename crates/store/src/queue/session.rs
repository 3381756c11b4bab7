//! A worker's presence in the queue: it hears of new operations and claims them.

use sqlx::postgres::PgListener;

use super::{Job, Lease};
use crate::{Doc, Result, Store};

pub(super) const CHANNEL: &str = "fieldwarden_operations";

/// Holds a connection, whose advisory lock shows other workers that this one is alive.
pub struct Session {
    store: Store,
    listener: PgListener,
    id: i64,
}

/// An operation that a worker now holds.
pub struct Claim {
    pub lease: Lease,
    pub datastore_id: i64,
    /// An error for settings that this version cannot read.
    pub job: Result<Job>,
    /// From 1. A worker that hands an operation back in good order does not use one up.
    pub attempt: i32,
}

/// Completes once an operation has been queued, aborted or ended from now on. None if this process would not hear.
pub fn next_change(store: &Store) -> Option<impl Future<Output = ()> + use<>> {
    let mut news = store.queue_news.subscribe();
    let listens = *news.borrow_and_update();
    listens.then_some(async move { news.changed().await.unwrap_or(()) })
}

impl Drop for Session {
    fn drop(&mut self) {
        self.store.queue_news.send_replace(false);
    }
}

impl Session {
    pub async fn open(store: &Store) -> Result<Self> {
        let mut listener = PgListener::connect_with(store.pool()).await?;
        listener.eager_reconnect(false);
        listener.listen(CHANNEL).await?;
        let id = rand::random();
        sqlx::query("SELECT pg_advisory_lock_shared($1)").bind(id).execute(&mut listener).await?;
        store.queue_news.send_replace(true);
        Ok(Self { store: store.clone(), listener, id })
    }

    /// Waits until there may be something to claim. After an error the session is over.
    pub async fn changed(&mut self) -> Result<()> {
        self.listener.try_recv().await?.ok_or_else(|| sqlx::Error::Io(std::io::ErrorKind::ConnectionReset.into()))?;
        while self.listener.next_buffered().is_some() {}
        self.store.queue_news.send_replace(true);
        Ok(())
    }

    /// Takes the oldest operation that is first in line for its datastore, or whose worker has gone.
    pub async fn claim(&mut self) -> Result<Option<Claim>> {
        // The token is drawn at random, so that a claim lost in a crash harms nobody and need not wait for the disk.
        let token: i64 = rand::random();
        let claim = sqlx::query_as(
            "UPDATE operations SET result = 'running', start_time = coalesce(start_time, now()),
                 attempts = attempts + 1, session = $1, fencing_token = $2,
                 lease_until = now() + make_interval(secs => $3)
             WHERE id = (
                 SELECT id FROM operations o WHERE end_time IS NULL AND CASE result
                     WHEN 'running' THEN lease_until < now() OR pg_try_advisory_xact_lock(session)
                     ELSE NOT EXISTS (
                         SELECT FROM operations ahead WHERE ahead.end_time IS NULL
                             AND ahead.datastore_id = o.datastore_id AND (ahead.id < o.id OR ahead.result = 'running'))
                     END
                 ORDER BY id LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)
             RETURNING id, datastore_id, settings, attempts, set_config('synchronous_commit', 'off', true)",
        );
        let seconds = self.store.lease().as_secs_f64();
        let row: Option<(i64, i64, Doc<serde_json::Value>, i32)> =
            match claim.bind(self.id).bind(token).bind(seconds).fetch_optional(self.store.pool()).await {
                // Another worker has just started an operation of the same datastore.
                Err(sqlx::Error::Database(error)) if error.is_unique_violation() => None,
                other => other?,
            };
        Ok(row.map(|(operation_id, datastore_id, Doc(settings), attempt)| Claim {
            lease: Lease { store: self.store.clone(), operation_id, token },
            datastore_id,
            job: serde_json::from_value(settings).map_err(Into::into),
            attempt,
        }))
    }
}
