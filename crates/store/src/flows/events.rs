//! What has happened that flows have yet to hear of.

use model::{FailedCheck, Verdict};
use serde::Deserialize;

use super::FlowDefinition;
use crate::anomalies::OPEN;
use crate::operations::{OperationResult, OperationType};
use crate::{Db, Doc, Result};

/// A digest quotes this many anomalies, and counts the rest.
const EXAMPLES: i64 = 5;

#[derive(Debug, Deserialize)]
pub struct Event {
    pub datastore_id: i64,
    pub datastore_name: String,
    pub operation_id: Option<i64>,
    pub scans: Vec<ScanEvent>,
    /// None when the event is one container's scan.
    pub ending: Option<EndingEvent>,
    /// The tags of the datastore and of the containers that the event is about.
    pub tags: Vec<String>,
    /// The datastore's containers and those that their checks read. A warning may quote a value of any.
    pub reach: Vec<i64>,
}

#[derive(Debug, Deserialize)]
pub struct ScanEvent {
    pub id: i64,
    pub container_id: i64,
    pub container_name: String,
    pub verdict: Verdict,
    pub message: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct EndingEvent {
    pub r#type: OperationType,
    pub result: OperationResult,
    pub verdict: Option<Verdict>,
    pub message: Option<String>,
}

/// Removes the oldest event, for good only if the transaction commits. One server at a time gets any, which
/// keeps a recovery from overtaking its failure.
pub async fn take(db: &mut Db) -> Result<Option<Event>> {
    let taken = sqlx::query_scalar(
        "WITH taken AS (
             DELETE FROM flow_events WHERE id = (SELECT min(id) FROM flow_events)
                 AND pg_try_advisory_xact_lock('flow_events'::regclass::bigint) RETURNING *)
         SELECT to_json(r) FROM (
             SELECT e.*, d.name AS datastore_name,
                 ARRAY(SELECT json_build_object('id', s.id, 'container_id', c.id, 'container_name', c.name,
                           'verdict', s.verdict, 'message', s.message)
                       FROM container_scans s JOIN containers c ON c.id = s.container_id
                       WHERE s.id = ANY (e.container_scan_ids) ORDER BY s.id) AS scans,
                 ARRAY(SELECT name FROM tags WHERE id IN (
                     SELECT tag_id FROM datastore_tags WHERE owner_id = d.id
                     UNION SELECT tag_id FROM container_tags WHERE owner_id IN (
                         SELECT container_id FROM container_scans WHERE id = ANY (e.container_scan_ids)
                         UNION SELECT container_id FROM operation_containers
                         WHERE operation_id = e.operation_id AND e.ending IS NOT NULL))) AS tags,
                 ARRAY(SELECT id FROM containers WHERE datastore_id = d.id
                      UNION SELECT unnest(k.reads_containers) FROM checks k JOIN containers c ON c.id = k.container_id
                      WHERE c.datastore_id = d.id) AS reach
             FROM taken e JOIN datastores d ON d.id = e.datastore_id) r",
    );
    let taken: Option<Doc<Event>> = taken.fetch_optional(db).await?;
    Ok(taken.map(|event| event.0))
}

/// The anomalies of some scans that pass a flow's filters.
#[derive(Debug, Deserialize)]
pub struct Digest {
    pub raised: u64,
    pub resolved: u64,
    /// Of the whole datastore, now.
    pub open: u64,
    /// Whether the last scan of any container of the datastore was incomplete.
    pub has_unread: bool,
    /// The weightiest of those raised.
    pub examples: Vec<Example>,
}

#[derive(Debug, Deserialize)]
pub struct Example {
    pub id: i64,
    pub r#type: String,
    pub container_id: i64,
    pub container_name: String,
    pub failed_checks: Vec<FailedCheck>,
    pub check_ids: Vec<i64>,
}

pub async fn digest(db: &mut Db, event: &Event, flow: &FlowDefinition) -> Result<Digest> {
    let sql = format!(
        "WITH scans AS (SELECT id, container_id, created FROM container_scans WHERE id = ANY ($1)),
         tagged AS (SELECT id FROM tags WHERE name = ANY ($3)),
         matching AS NOT MATERIALIZED (
             SELECT * FROM anomalies a WHERE a.weight >= coalesce($5, a.weight)
                 AND ($4 = '{{}}' OR a.check_ids && ARRAY(SELECT id FROM checks WHERE rule = ANY ($4)))
                 AND ($3 = '{{}}'
                     OR a.tag_ids && ARRAY(TABLE tagged)
                     OR EXISTS (SELECT FROM container_tags WHERE owner_id = a.container_id AND tag_id IN (TABLE tagged))
                     OR EXISTS (SELECT FROM datastore_tags WHERE owner_id = $2 AND tag_id IN (TABLE tagged)))),
         changed AS (
             SELECT a.id, a.weight, c.changes -> 'status' ->> 'to' AS status
             FROM scans s JOIN changes c ON c.created = s.created AND c.user_id IS NULL
                 JOIN matching a ON a.id = c.anomaly_id AND a.container_id = s.container_id),
         raised AS (
             SELECT id, weight FROM matching WHERE container_scan_id = ANY ($1) AND status <> 'Duplicate'
             UNION SELECT id, weight FROM changed WHERE status = 'Active')
         SELECT json_build_object(
             'raised', (SELECT count(*) FROM raised),
             'resolved', (SELECT count(*) FROM changed WHERE status = 'Resolved'),
             'open', (SELECT count(*) FROM matching WHERE {OPEN}
                 AND container_id IN (SELECT id FROM containers WHERE datastore_id = $2)),
             'has_unread', EXISTS (SELECT FROM containers c WHERE datastore_id = $2 AND deleted_at IS NULL
                 AND (SELECT verdict FROM container_scans WHERE container_id = c.id ORDER BY id DESC LIMIT 1) = 'incomplete'),
             'examples', ARRAY(
                 SELECT json_build_object('id', a.id, 'type', a.type, 'container_id', c.id, 'container_name', c.name,
                     'failed_checks', convert_from(a.failed_checks, 'UTF8')::json, 'check_ids', a.check_ids)
                 FROM (SELECT * FROM raised ORDER BY weight DESC, id LIMIT $6) r
                     JOIN anomalies a USING (id) JOIN containers c ON c.id = a.container_id ORDER BY r.weight DESC, r.id))"
    );
    let digest: Doc<Digest> = sqlx::query_scalar(sqlx::AssertSqlSafe(sql))
        .bind(event.scans.iter().map(|scan| scan.id).collect::<Vec<_>>())
        .bind(event.datastore_id)
        .bind(&flow.tags)
        .bind(&flow.check_rule_types)
        .bind(flow.weight_threshold)
        .bind(EXAMPLES)
        .fetch_one(db)
        .await?;
    Ok(digest.0)
}
