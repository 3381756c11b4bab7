//! A datastore's enrichment store, and the rows that are written to it.

use chrono::{DateTime, Utc};
use model::{FailedCheck, FieldMetrics, JsonObject};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Db, Doc, Result};

/// What a scan does with the rows that fail.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Remediation {
    #[default]
    None,
    /// Each scan adds its failing rows.
    Append,
    /// Each scan replaces those of the last.
    Overwrite,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Enrichment {
    pub enrichment_only: bool,
    pub enrichment_prefix: String,
    pub enrichment_remediation_strategy: Remediation,
    /// The linked store.
    pub enrichment_id: Option<i64>,
}

pub async fn save(db: &mut Db, datastore_id: i64, settings: &Enrichment) -> Result<()> {
    sqlx::query(
        "UPDATE datastores SET (enrichment_only, enrichment_prefix, enrichment_remediation_strategy, enrichment_id)
             = ($2, $3, $4, $5) WHERE id = $1",
    )
    .bind(datastore_id)
    .bind(settings.enrichment_only)
    .bind(&settings.enrichment_prefix)
    .bind(crate::word(settings.enrichment_remediation_strategy))
    .bind(settings.enrichment_id)
    .execute(db)
    .await?;
    Ok(())
}

/// The datastores that write to this store, each with its prefix.
pub async fn writers(db: &mut Db, enrichment_id: i64) -> Result<Vec<(i64, String)>> {
    let writers = sqlx::query_as("SELECT id, enrichment_prefix FROM datastores WHERE enrichment_id = $1 ORDER BY id");
    Ok(writers.bind(enrichment_id).fetch_all(db).await?)
}

/// A schedule that could not run without the link.
pub async fn dependent_schedule(db: &mut Db, datastore_id: i64) -> Result<Option<i64>> {
    let first = "SELECT min(id) FROM schedules WHERE datastore_id = $1 AND type IN ('export', 'materialize')";
    Ok(sqlx::query_scalar(first).bind(datastore_id).fetch_one(db).await?)
}

/// One of an operation's container scans, with the checks that it found violated.
#[derive(Debug, Deserialize)]
pub struct ScanToEnrich {
    pub id: i64,
    pub container_id: i64,
    pub violated: Vec<i64>,
    /// Every check judged every row, so rows that are not among its failures are known to be good.
    pub is_whole: bool,
}

async fn rows<T: DeserializeOwned + Send + Unpin + 'static>(
    db: &mut Db,
    select: &str,
    ids: &[i64],
    after: i64,
) -> Result<Vec<T>> {
    let sql = format!("SELECT to_json(r) FROM ({select}) r WHERE r.id > $2 ORDER BY r.id LIMIT {PAGE}");
    let rows: Vec<Doc<T>> = sqlx::query_scalar(sqlx::AssertSqlSafe(sql)).bind(ids).bind(after).fetch_all(db).await?;
    Ok(rows.into_iter().map(|row| row.0).collect())
}

/// The functions below give at most this many rows, those with the lowest ids above `after`.
const PAGE: usize = 10_000;

pub async fn scans(db: &mut Db, operation_id: i64, after: i64) -> Result<Vec<ScanToEnrich>> {
    let select = "SELECT id, container_id,
            ARRAY(SELECT check_id FROM check_results WHERE container_scan_id = s.id AND violated ORDER BY 1) AS violated,
            NOT EXISTS (SELECT FROM check_results WHERE container_scan_id = s.id AND NOT complete) AS is_whole
        FROM container_scans s WHERE operation_id = ANY ($1) AND result = 'success'";
    rows(db, select, &[operation_id], after).await
}

#[derive(Debug, Deserialize)]
pub struct AnomalyRow {
    pub id: i64,
    pub failed_checks: Vec<FailedCheck>,
    pub check_ids: Vec<i64>,
    #[serde(flatten)]
    pub columns: JsonObject,
}

/// Which of a container's anomalies to write.
#[derive(Clone, Copy)]
pub enum Anomalies {
    FoundBy { scan_id: i64 },
    All { container_id: i64, with_archived: bool },
}

pub async fn anomalies(db: &mut Db, which: Anomalies, after: i64) -> Result<Vec<AnomalyRow>> {
    let (condition, id) = match which {
        Anomalies::FoundBy { scan_id } => ("a.container_scan_id = ANY ($1)".to_owned(), scan_id),
        Anomalies::All { container_id, with_archived } => {
            (format!("a.container_id = ANY ($1) AND ({with_archived} OR a.{})", crate::anomalies::OPEN), container_id)
        }
    };
    let select = format!(
        "SELECT a.id, a.uuid, a.created, a.type, a.status, a.weight, a.anomalous_records_count, a.fingerprint,
             a.container_id, c.name AS container_name, a.container_scan_id, a.partition_path, a.partition_row,
             convert_from(a.failed_checks, 'UTF8')::json AS failed_checks, a.check_ids
         FROM anomalies a JOIN containers c ON c.id = a.container_id WHERE {condition}"
    );
    rows(db, &select, &[id], after).await
}

#[derive(Debug, Deserialize)]
pub struct CheckRow {
    pub id: i64,
    pub inferred: bool,
    pub reads_fields: Vec<String>,
    #[serde(flatten)]
    pub columns: JsonObject,
}

const CHECKS: &str = "SELECT k.id, k.created, k.container_id, (SELECT name FROM containers WHERE id = k.container_id) AS container_name,
        k.rule AS rule_type, k.description, k.status, array_to_json(k.fields)::text AS fields, k.properties::text, k.filter,
        k.coverage, k.inferred, k.is_passing, k.last_asserted, k.template_id, k.template_locked, k.reads_fields
    FROM checks k WHERE";

pub async fn checks(db: &mut Db, container_id: i64, with_archived: bool, after: i64) -> Result<Vec<CheckRow>> {
    let select = format!("{CHECKS} k.container_id = ANY ($1) AND ({with_archived} OR k.status IN ('Active', 'Draft'))");
    rows(db, &select, &[container_id], after).await
}

/// No ids means all.
pub async fn templates(db: &mut Db, ids: &[i64], after: i64) -> Result<Vec<CheckRow>> {
    let select = format!(
        "{CHECKS} k.container_id IS NULL AND (k.id = ANY ($1) OR $1 = '{{}}' AND k.status IN ('Active', 'Draft'))"
    );
    rows(db, &select, ids, after).await
}

#[derive(Debug, Deserialize)]
pub struct ProfileRow {
    pub id: i64,
    pub created: DateTime<Utc>,
    pub container_name: String,
    pub name: String,
    pub field_type: String,
    pub metrics: FieldMetrics,
}

/// The fields of the container's latest profile.
pub async fn profiles(db: &mut Db, container_id: i64, after: i64) -> Result<Vec<ProfileRow>> {
    let select = "SELECT p.id, p.created, c.name AS container_name, f.name, p.field_type, p.metrics
        FROM field_profiles p JOIN fields f ON f.id = p.field_id JOIN containers c ON c.id = f.container_id
        WHERE p.container_profile_id = (SELECT max(id) FROM container_profiles WHERE container_id = ANY ($1) AND result = 'success')";
    rows(db, select, &[container_id], after).await
}
