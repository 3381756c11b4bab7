//! Operations and their container scans, as they are read. `queue` runs them.

use chrono::{DateTime, NaiveDate, Utc};
use model::Verdict;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::containers::ContainerStub;
use crate::datastores::DatastoreStub;
use crate::queue::{Counters, Job};
use crate::schedules::ScheduleStub;
use crate::select::{Select, flat, many, one};
use crate::{Db, Order, Page, Paging, Resource, Result, Scope};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum OperationType {
    #[serde(alias = "catalog")]
    Sync,
    Profile,
    Scan,
    Materialize,
    Export,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum OperationResult {
    Queued,
    Running,
    Success,
    Failure,
    Aborted,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct OperationStub {
    pub id: i64,
    pub created: DateTime<Utc>,
    pub r#type: OperationType,
    pub result: OperationResult,
    pub verdict: Option<Verdict>,
    pub start_time: Option<DateTime<Utc>>,
    pub end_time: Option<DateTime<Utc>>,
}

impl Resource for OperationStub {
    const KIND: &str = "Operation";
    const TABLE: &str = "operations";

    fn columns() -> String {
        "x.id, x.created, x.type, x.result, x.verdict, x.start_time, x.end_time".into()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Operation {
    pub id: i64,
    pub created: DateTime<Utc>,
    #[serde(flatten, deserialize_with = "flat")]
    pub job: Job,
    pub result: OperationResult,
    /// What a scan says of the data. `incomplete` when any check or file could not be evaluated.
    pub verdict: Option<Verdict>,
    /// Until a worker takes the operation, the time at which it was queued.
    pub start_time: DateTime<Utc>,
    /// Set together with the final result, once everything that the operation stored can be read.
    pub end_time: Option<DateTime<Utc>>,
    /// Warnings, or why it failed. Null on a clean success.
    pub message: Option<String>,
    pub status: Counters,
    pub triggered_by: String,
    pub schedule: Option<ScheduleStub>,
    pub datastore: DatastoreStub,
    pub containers: Vec<ContainerStub>,
    /// The tags that picked the containers.
    pub tags: Vec<String>,
    pub container_scans: Vec<ContainerScanStub>,
    /// The containers that were asked for. None means all.
    #[serde(skip_serializing)]
    pub container_ids: Vec<i64>,
}

impl Resource for Operation {
    const KIND: &str = "Operation";
    const TABLE: &str = "operations";

    fn columns() -> String {
        let datastore = one::<DatastoreStub>("x.datastore_id");
        let containers = many::<ContainerStub>(
            "SELECT container_id FROM operation_containers WHERE operation_id = x.id UNION SELECT unnest(x.container_ids)",
        );
        let schedule = one::<ScheduleStub>("x.schedule_id");
        let scans = many::<ContainerScanStub>("SELECT id FROM container_scans WHERE operation_id = x.id");
        format!(
            "x.id, x.created, x.settings AS flat, x.result, x.verdict, coalesce(x.start_time, x.created) AS start_time,
             x.end_time, x.message, x.status, x.triggered_by, x.container_tags AS tags, x.container_ids,
             {datastore} AS datastore, {containers} AS containers, {scans} AS container_scans,
             {schedule} AS schedule"
        )
    }
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
pub struct OperationFilter {
    pub id: Vec<i64>,
    pub datastore: Vec<i64>,
    pub container: Vec<i64>,
    pub operation_type: Vec<OperationType>,
    pub result: Vec<OperationResult>,
    pub finished: Option<bool>,
    pub schedule_id: Vec<i64>,
    pub start_date: Option<NaiveDate>,
    pub end_date: Option<NaiveDate>,
    pub created_date: Option<NaiveDate>,
    pub sort_duration: Option<Order>,
    pub sort_created: Option<Order>,
}

pub async fn list(db: &mut Db, scope: &Scope, filter: &OperationFilter, paging: Paging) -> Result<Page<Operation>> {
    let covers = "x.container_ids && ?
        OR x.id IN (SELECT operation_id FROM operation_containers WHERE container_id = ANY(?))
        OR x.end_time IS NULL AND x.type <> 'sync' AND x.container_ids = '{}'
            AND x.datastore_id IN (SELECT datastore_id FROM containers WHERE id = ANY(?))";
    Select::new()
        .in_datastores("x.datastore_id", scope, &filter.datastore)
        .any("x.id = ANY(?)", &filter.id)
        .any(covers, &filter.container)
        .any("x.schedule_id = ANY(?)", &filter.schedule_id)
        .any_word("x.type", &filter.operation_type)
        .any_word("x.result", &filter.result)
        .maybe("(x.end_time IS NOT NULL) = ?", filter.finished)
        .created(filter.start_date, filter.end_date, filter.created_date)
        .sort("coalesce(coalesce(x.end_time, now()) - x.start_time, '0')", filter.sort_duration)
        .sort("x.created", filter.sort_created)
        .page(db, paging)
        .await
}

/// How many of a datastore's operations have yet to start. Nobody else gets this answer until the transaction ends.
pub async fn hold_queue(db: &mut Db, datastore_id: i64) -> Result<i64> {
    let hold = sqlx::query("SELECT pg_advisory_xact_lock(hashtext('queue'), hashint8($1))");
    hold.bind(datastore_id).execute(&mut *db).await?;
    let waiting = "SELECT count(*) FROM operations WHERE datastore_id = $1 AND end_time IS NULL AND result = 'queued'";
    Ok(sqlx::query_scalar(waiting).bind(datastore_id).fetch_one(db).await?)
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ContainerScanStub {
    pub id: i64,
    pub created: DateTime<Utc>,
    pub container: ContainerStub,
    pub operation_id: Option<i64>,
    pub start_time: DateTime<Utc>,
    pub end_time: Option<DateTime<Utc>>,
    pub result: OperationResult,
    pub verdict: Verdict,
    pub message: Option<String>,
    pub records_processed: i64,
    pub partitions_scanned: i64,
    pub anomaly_count: i64,
    /// The Active checks that it ran, or tried to.
    pub check_count: i64,
    /// Those that it left with `caveats`.
    pub checks_with_caveats: i64,
}

impl Resource for ContainerScanStub {
    const KIND: &str = "Container scan";
    const TABLE: &str = "container_scans";

    fn columns() -> String {
        format!("x.*, {} AS container", one::<ContainerStub>("x.container_id"))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ContainerScan {
    #[serde(flatten)]
    pub stub: ContainerScanStub,
    pub checks: Vec<CheckResult>,
}

/// What one scan found for one check.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CheckResult {
    pub check_id: i64,
    /// The rows that the check's filter left.
    pub evaluated: i64,
    pub failed: i64,
    /// Whether the failures were enough for an anomaly.
    pub violated: bool,
    /// Whether the check judged every row of the container.
    pub complete: bool,
    /// Why the check could not be asserted.
    pub error: Option<String>,
}

impl Resource for ContainerScan {
    const KIND: &str = "Container scan";
    const TABLE: &str = "container_scans";

    fn columns() -> String {
        let checks = "SELECT to_json(c) FROM check_results c WHERE container_scan_id = x.id ORDER BY check_id";
        format!("{}, ARRAY({checks}) AS checks", ContainerScanStub::columns())
    }
}
