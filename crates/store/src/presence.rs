//! Which processes use the database, and freeing what a frozen one holds.

use crate::{Db, Result, Store};

/// Every pooled connection shares this advisory lock. Its two-number form cannot meet a worker's own lock.
const IN_USE: &str = "x'66776172'::integer, 0";

/// What one process calls all its connections.
pub(crate) fn application_name() -> String {
    format!("fieldwarden {:08x}", rand::random::<u32>())
}

/// Has Postgres close the session after 30 seconds with no answer from this machine.
///
/// By default it would wait two hours, and the sessions of lost machines would use up its connections.
pub(crate) async fn close_if_silent(db: &mut Db) -> sqlx::Result<()> {
    let settings =
        "SELECT set_config('tcp_keepalives_idle', '10s', false), set_config('tcp_keepalives_count', '2', false),
        set_config('tcp_keepalives_interval', '10s', false), set_config('tcp_user_timeout', '30s', false)";
    sqlx::query(settings).execute(db).await.map(drop)
}

/// Marks the database as in use until the connection closes.
pub(crate) async fn enter(db: &mut Db) -> sqlx::Result<()> {
    sqlx::query(sqlx::AssertSqlSafe(format!("SELECT pg_advisory_lock_shared({IN_USE})"))).execute(db).await.map(drop)
}

/// Keeps servers and workers out until the transaction ends. False if one is connected.
pub(crate) async fn exclude_others(db: &mut Db) -> Result<bool> {
    let lock = sqlx::query_scalar(sqlx::AssertSqlSafe(format!("SELECT pg_try_advisory_xact_lock({IN_USE})")));
    Ok(lock.fetch_one(db).await?)
}

/// Ends the open transactions of processes that have sent no statement for a whole lease, and gives their number.
///
/// Their locks would stall scans, schedules and alerts for as long as they stay frozen or cut off. Each process calls
/// this several times a lease, which is also what shows that it is alive.
pub async fn release_frozen(store: &Store) -> Result<i64> {
    let end = sqlx::query_scalar(
        "WITH ours AS MATERIALIZED (
             SELECT pid, xact_start, wait_event_type, max(query_start) OVER (PARTITION BY application_name) AS heard
             FROM pg_stat_activity WHERE datname = current_database() AND usename = current_user
                 AND application_name ~ '^fieldwarden [0-9a-f]{8}$')
         SELECT count(pg_terminate_backend(pid)) FROM ours
         WHERE xact_start IS NOT NULL AND wait_event_type = 'Client' AND heard < now() - make_interval(secs => $1)",
    );
    Ok(end.bind(store.lease.as_secs_f64()).fetch_one(store.pool()).await?)
}
