//! The record of a container's scan, and what it leaves on each check.

use chrono::{DateTime, Utc};
use model::CheckOutcome;

use super::bigint;
use crate::checks::Caveat;
use crate::queue::Outcome;
use crate::{Db, Doc, Result, text, word};

pub struct NewScan<'a> {
    pub operation_id: i64,
    pub container_id: i64,
    pub start_time: DateTime<Utc>,
    /// The container's whole row count, if the scan came to know it.
    pub records_total: Option<u64>,
    pub outcome: &'a Outcome,
    pub results: &'a [CheckResult<'a>],
}

pub async fn insert(db: &mut Db, scan: NewScan<'_>) -> Result<i64> {
    let counters = scan.outcome.counters;
    let insert = sqlx::query_scalar(
        "INSERT INTO container_scans (operation_id, container_id, start_time, end_time, result, verdict, message,
             records_processed, records_total, partitions_scanned, anomaly_count, check_count, checks_with_caveats)
         VALUES ((SELECT id FROM operations WHERE id = $1), $2, $3, clock_timestamp(), $4, $5, $6, $7, $8, $9, $10, $11, $12)
         RETURNING id",
    )
    .bind(scan.operation_id)
    .bind(scan.container_id)
    .bind(scan.start_time)
    .bind(word(scan.outcome.result()))
    .bind(scan.outcome.verdict.map(word))
    .bind(scan.outcome.message())
    .bind(bigint(counters.records_processed))
    .bind(scan.records_total.map(bigint))
    .bind(bigint(counters.partitions_scanned))
    .bind(bigint(counters.anomalies_identified))
    .bind(bigint(scan.results.len() as u64))
    .bind(bigint(scan.results.iter().filter(|it| it.is_passing.is_some() && !it.caveats.is_empty()).count() as u64));
    Ok(insert.fetch_one(db).await?)
}

pub struct CheckResult<'a> {
    pub outcome: &'a CheckOutcome,
    pub revision: i32,
    pub is_passing: Option<bool>,
    pub caveats: Vec<Caveat>,
}

pub async fn save_results(db: &mut Db, scan_id: i64, results: &[CheckResult<'_>]) -> Result<()> {
    let outcomes = || results.iter().map(|result| result.outcome);
    let caveats = |result: &CheckResult<'_>| result.caveats.iter().map(word).collect::<Vec<_>>().join(" ");
    sqlx::query(
        "WITH n AS (
             SELECT * FROM unnest($2, $3, $4, $5, $6, $7, $8, $9, $10)
                 n (check_id, revision, evaluated, failed, violated, complete, error, is_passing, caveats)),
         shown AS (
             UPDATE checks k SET is_passing = n.is_passing, last_error = n.error,
                 caveats = CASE WHEN n.error IS NULL THEN string_to_array(n.caveats, ' ') ELSE k.caveats END,
                 last_asserted = CASE WHEN n.error IS NULL THEN now() ELSE last_asserted END
             FROM n WHERE k.id = n.check_id)
         INSERT INTO check_results (container_scan_id, check_id, revision, evaluated, failed, violated, complete, error)
         SELECT $1, check_id, revision, evaluated, failed, violated, complete, error FROM n",
    )
    .bind(scan_id)
    .bind(outcomes().map(|outcome| outcome.check_id).collect::<Vec<_>>())
    .bind(results.iter().map(|result| result.revision).collect::<Vec<_>>())
    .bind(outcomes().map(|outcome| bigint(outcome.evaluated)).collect::<Vec<_>>())
    .bind(outcomes().map(|outcome| bigint(outcome.failed)).collect::<Vec<_>>())
    .bind(outcomes().map(|outcome| outcome.violated).collect::<Vec<_>>())
    .bind(outcomes().map(|outcome| outcome.complete).collect::<Vec<_>>())
    .bind(outcomes().map(|outcome| outcome.error.as_deref().map(text)).collect::<Vec<_>>())
    .bind(results.iter().map(|result| result.is_passing).collect::<Vec<_>>())
    .bind(results.iter().map(caveats).collect::<Vec<_>>())
    .execute(db)
    .await?;
    Ok(())
}

/// What is known of a check, apart from its definition.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct CheckState {
    pub id: i64,
    pub revision: i32,
    pub is_active: bool,
    /// It has failed since it last passed on all the data. Unlike `is_passing`, an error does not clear this.
    pub has_failed: bool,
    pub last_editor_id: Option<i64>,
    /// Those of its last result. None if this revision has had none.
    pub caveats: Option<Doc<Vec<Caveat>>>,
}

pub async fn check_states(db: &mut Db, container_id: i64) -> Result<Vec<CheckState>> {
    let select = sqlx::query_as(
        "SELECT id, revision, status = 'Active' AS is_active, last_editor_id,
             CASE WHEN last_asserted IS NOT NULL THEN to_json(caveats) END AS caveats,
             CASE WHEN last_error IS NULL THEN is_passing IS FALSE ELSE coalesce((
                 SELECT violated FROM check_results r WHERE r.check_id = k.id AND r.revision = k.revision
                     AND (violated OR complete) ORDER BY container_scan_id DESC LIMIT 1), false) END AS has_failed
         FROM checks k WHERE container_id = $1",
    );
    Ok(select.bind(container_id).fetch_all(db).await?)
}

/// For each of a container's checks that has anomalies, whether any of them is open.
pub async fn checks_with_anomalies(db: &mut Db, container_id: i64) -> Result<Vec<(i64, bool)>> {
    let select = sqlx::query_as(
        "SELECT check_id, bool_or(is_open) FROM anomaly_groups, unnest(check_ids) check_id
         WHERE container_id = $1 GROUP BY check_id",
    );
    Ok(select.bind(container_id).fetch_all(db).await?)
}
