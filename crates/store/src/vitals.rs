//! The state of the whole installation, as numbers. Times are in seconds since 1970, and 0 means never.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::anomalies::OPEN;
use crate::flows::{self, Flow};
use crate::people::users;
use crate::{Db, Doc, Result, Store};

#[derive(Deserialize)]
pub struct Vitals {
    pub workers: f64,
    pub queued: f64,
    pub running: f64,
    pub longest_wait: f64,
    pub longest_run: f64,
    pub schedule_delay: f64,
    pub unheard_events: f64,
    pub unsent_alerts: f64,
    pub oldest_unsent_alert: f64,
    pub abandoned_alerts: f64,
    #[serde(skip)]
    pub silenced_flows: f64,
    pub database_bytes: f64,
    pub datastores: Vec<DatastoreVitals>,
}

#[derive(Deserialize)]
pub struct DatastoreVitals {
    pub id: i64,
    pub open_anomalies: f64,
    pub broken_checks: f64,
    /// The Active checks that have each caveat.
    pub caveats: BTreeMap<String, f64>,
    /// The containers that have an Active check, by the verdict of their last scan, or `none`.
    pub verdicts: BTreeMap<String, f64>,
    /// The last scan of the container that has gone longest without one. None if no container has an Active check.
    pub stalest_scan: Option<f64>,
    /// The type, the result, and when the last such operation ended.
    pub last_operations: Vec<(String, String, f64)>,
}

pub async fn read(store: &Store) -> Result<Vitals> {
    let age =
        |since: &str, rows: &str| format!("(SELECT greatest(extract(epoch FROM now() - min({since})), 0) FROM {rows})");
    let (queued, running) =
        ("operations WHERE end_time IS NULL AND result = 'queued'", "operations WHERE result = 'running'");
    let unsent = "deliveries d JOIN flow_executions e ON e.id = d.execution_id WHERE ended IS NULL";
    let sql = format!(
        "SELECT json_build_object(
             'workers', (SELECT count(DISTINCT application_name) FROM pg_locks JOIN pg_stat_activity a USING (pid)
                 WHERE locktype = 'advisory' AND objsubid = 1 AND mode = 'ShareLock' AND datname = current_database()
                     AND application_name IN (SELECT application_name FROM pg_stat_activity
                         WHERE query_start > now() - make_interval(secs => $1))),
             'queued', (SELECT count(*) FROM {queued}), 'longest_wait', {},
             'running', (SELECT count(*) FROM {running}), 'longest_run', {},
             'schedule_delay', {},
             'unheard_events', (SELECT count(*) FROM flow_events),
             'unsent_alerts', (SELECT count(*) FROM {unsent}), 'oldest_unsent_alert', {},
             'abandoned_alerts', (
                 SELECT count(*) FROM deliveries WHERE error IS NOT NULL AND ended > now() - interval '1 day'),
             'database_bytes', pg_database_size(current_database()),
             'datastores', ARRAY({}))",
        age("created", queued),
        age("start_time", running),
        age("next_trigger", "schedules"),
        age("e.created", unsent),
        datastores(),
    );
    let read = sqlx::query_scalar(sqlx::AssertSqlSafe(sql)).bind(store.lease.as_secs_f64());
    let db = &mut *store.acquire().await?;
    let Doc(vitals): Doc<Vitals> = read.fetch_one(&mut *db).await?;
    Ok(Vitals { silenced_flows: silenced_flows(db).await? as f64, ..vitals })
}

/// Those whose owner is deactivated, or may not read a datastore that they name or, if they name none, any at all.
async fn silenced_flows(db: &mut Db) -> Result<usize> {
    let flows = flows::active(db).await?;
    let owners = users::principals(db, &flows.iter().map(|flow| flow.owner.id).collect::<Vec<_>>()).await?;
    let datastores: Vec<i64> = sqlx::query_scalar("SELECT id FROM datastores").fetch_all(&mut *db).await?;
    let is_heard = |flow: &Flow| {
        let Some(owner) = owners.iter().find(|owner| owner.user.id == flow.owner.id) else { return false };
        match flow.definition.datastore_ids.as_slice() {
            [] => datastores.is_empty() || datastores.iter().any(|&id| owner.sees(id)),
            named => named.iter().all(|&id| owner.sees(id) || !datastores.contains(&id)),
        }
    };
    Ok(flows.iter().filter(|flow| !is_heard(flow)).count())
}

fn datastores() -> String {
    format!(
        "SELECT (
             WITH own AS (SELECT id FROM containers WHERE datastore_id = d.id),
             checked AS (
                 SELECT coalesce(s.verdict, 'none') AS verdict, coalesce(extract(epoch FROM s.created), 0) AS scanned
                 FROM own LEFT JOIN LATERAL (
                     SELECT verdict, created FROM container_scans WHERE container_id = own.id ORDER BY id DESC LIMIT 1
                 ) s ON true WHERE EXISTS (SELECT FROM checks WHERE container_id = own.id AND status = 'Active'))
             SELECT json_build_object('id', d.id,
                 'open_anomalies', (
                     SELECT coalesce(sum(count), 0) FROM anomaly_counts WHERE container_id IN (TABLE own) AND {OPEN}),
                 'broken_checks', (SELECT count(*) FROM checks
                     WHERE container_id IN (TABLE own) AND status = 'Active' AND last_error IS NOT NULL),
                 'caveats', (SELECT json_object_agg(kind, (SELECT count(*) FROM checks
                         WHERE container_id IN (TABLE own) AND status = 'Active' AND has_caveat AND kind = ANY(caveats)))
                     FROM unnest(ARRAY['partial', 'no_rows', 'missing_field']) kind),
                 'verdicts', (SELECT json_object_agg(kind, (SELECT count(*) FROM checked WHERE verdict = kind))
                     FROM unnest(ARRAY['passed', 'failed', 'incomplete', 'none']) kind),
                 'stalest_scan', (SELECT min(scanned) FROM checked),
                 'last_operations', ARRAY(
                     SELECT json_build_array(kind, ending, (SELECT coalesce(extract(epoch FROM max(end_time)), 0)
                         FROM operations WHERE datastore_id = d.id AND type = kind AND result = ending))
                     FROM unnest(ARRAY['sync', 'profile', 'scan']) kind, unnest(ARRAY['success', 'failure']) ending)))
         FROM datastores d WHERE NOT d.enrichment_only"
    )
}
