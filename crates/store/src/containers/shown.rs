use chrono::{DateTime, Utc};
use model::{FileFormat, JsonObject, Selector, Verdict};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::anomalies::OPEN;
use crate::checks::CHECK_COUNTS;
use crate::computed_fields::ComputedField;
use crate::datastores::DatastoreStub;
use crate::scores::{self, CurrentScore};
use crate::select::{Select, many, one};
use crate::tags::{Tag, Tagged};
use crate::{Archived, Db, Order, Page, Paging, Resource, Result, Scope};

/// The key, among a computed container's detected settings, of the ids of the containers that it reads.
pub const SOURCE_IDS: &str = "source_ids";

/// The query for those ids, for the container `x`.
pub(super) fn source_ids() -> String {
    let ids = format!("CASE WHEN starts_with(x.container_type, 'computed_') THEN x.detected -> '{SOURCE_IDS}' END");
    format!("SELECT DISTINCT json_array_elements_text({ids})::bigint")
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ContainerStub {
    pub id: i64,
    pub name: String,
    /// `file`, `table`, `computed_file`, `computed_table` or `computed_join`.
    pub container_type: String,
    /// `table` or `view`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table_type: Option<String>,
    pub datastore_id: i64,
}

impl Resource for ContainerStub {
    const KIND: &str = "Container";
    const TABLE: &str = "containers";

    fn columns() -> String {
        "x.id, x.name, x.container_type, x.table_type, x.datastore_id".into()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ListedContainer {
    #[serde(flatten)]
    pub stub: ContainerStub,
    pub datastore: DatastoreStub,
    pub was_profiled: bool,
}

impl Resource for ListedContainer {
    const KIND: &str = "Container";
    const TABLE: &str = "containers";

    fn columns() -> String {
        let (stub, datastore) = (ContainerStub::columns(), one::<DatastoreStub>("x.datastore_id"));
        format!("{stub}, {datastore} AS datastore, x.profiled_schema IS NOT NULL AS was_profiled")
    }
}

/// What containers of every type have.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ContainerBase {
    pub id: i64,
    pub created: DateTime<Utc>,
    pub name: String,
    /// `file`, `table`, `computed_file`, `computed_table` or `computed_join`.
    pub container_type: String,
    pub datastore: DatastoreStub,
    pub description: Option<String>,
    /// `Available`, or `Inaccessible` when the last sync did not find its data.
    pub status: String,
    pub favorite: bool,
    pub global_tags: Vec<Tag>,
    /// Fields that profiles leave out.
    pub exclude_fields: Vec<String>,
    #[schema(value_type = Option<Object>)]
    pub additional_metadata: Option<JsonObject>,
    pub volumetric_tracking_enabled: bool,
    pub freshness_tracking_enabled: bool,
    pub deleted_at: Option<DateTime<Utc>>,
    pub computed_fields: Vec<ComputedField>,
    pub metrics: ContainerMetrics,
    #[serde(skip_serializing)]
    pub definition: Definition,
}

/// What the keys of a container's type are made from.
#[derive(Clone, Debug, Deserialize)]
pub struct Definition {
    pub selector: Selector,
    pub format: Option<FileFormat>,
    pub detected: JsonObject,
    pub overrides: JsonObject,
    pub last_modified: DateTime<Utc>,
    pub sources: Vec<ContainerStub>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ContainerMetrics {
    pub last_profiled: Option<DateTime<Utc>>,
    pub last_scanned: Option<DateTime<Utc>>,
    /// That of the latest scan, also if it failed.
    pub last_verdict: Option<Verdict>,
    pub fields: i64,
    pub records: Option<i64>,
    pub completeness: Option<f64>,
    pub active_checks: i64,
    pub passing_checks: i64,
    /// Those of the passing checks that have `caveats`, and so did not test all the data.
    pub passing_with_caveats: i64,
    pub failing_checks: i64,
    /// The Active checks that the last scan could not assert.
    pub errored_checks: i64,
    pub anomalies: i64,
    pub active_anomalies: i64,
    pub quality_score: Option<CurrentScore>,
}

impl Resource for ContainerBase {
    const KIND: &str = "Container";
    const TABLE: &str = "containers";

    fn columns() -> String {
        let (datastore, tags) = (one::<DatastoreStub>("x.datastore_id"), Tagged::Container.column());
        let score = scores::current("container_id = x.id AND field_id IS NULL");
        let last = |column: &str, table: &str| {
            format!(
                "(SELECT {column} FROM {table} WHERE container_id = x.id AND result = 'success' ORDER BY id DESC LIMIT 1)"
            )
        };
        let (profile, profiled) = (last("id", "container_profiles"), last("created", "container_profiles"));
        let scanned = last("created", "container_scans");
        let computed = many::<ComputedField>("SELECT id FROM computed_fields WHERE container_id = x.id");
        let sources = many::<ContainerStub>(&source_ids());
        format!(
            "x.id, x.created, x.name, x.container_type, x.description, x.status, x.favorite, x.exclude_fields,
             x.additional_metadata, x.volumetric_tracking_enabled, x.freshness_tracking_enabled, x.deleted_at,
             {datastore} AS datastore, {tags}, {computed} AS computed_fields,
             json_build_object('sources', {sources}, 'selector', x.selector, 'format', x.format, 'detected', x.detected,
                 'overrides', x.overrides, 'last_modified', coalesce(x.last_modified, x.created)) AS definition,
             (SELECT to_json(m) FROM (
                 SELECT *, x.records, {profiled} AS last_profiled, {scanned} AS last_scanned, {score} AS quality_score,
                     (SELECT verdict FROM container_scans WHERE container_id = x.id ORDER BY id DESC LIMIT 1) AS last_verdict,
                     (SELECT count(*) FROM fields WHERE container_id = x.id AND NOT excluded AND NOT missing) AS fields,
                     (SELECT avg(completeness) FROM field_profiles WHERE container_profile_id = {profile}) AS completeness
                 FROM (SELECT {CHECK_COUNTS} FROM checks WHERE container_id = x.id AND status = 'Active') k,
                      (SELECT coalesce(sum(count), 0) AS anomalies,
                           coalesce(sum(count) FILTER (WHERE {OPEN}), 0) AS active_anomalies
                       FROM anomaly_counts WHERE container_id = x.id) a
             ) m) AS metrics"
        )
    }
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
pub struct ContainerFilter {
    pub id: Vec<i64>,
    pub datastore: Vec<i64>,
    /// `file`, `table` or `view`.
    pub container_type: Vec<String>,
    pub name: Option<String>,
    /// Looks in the name and the description.
    pub search: Option<String>,
    pub tag: Vec<String>,
    /// Archived containers are those that were deleted while their data was still there.
    pub archived: Option<Archived>,
    pub sort_name: Option<Order>,
    pub sort_created: Option<Order>,
}

impl ContainerFilter {
    fn select(&self, scope: &Scope) -> Select {
        Select::new()
            .in_datastores("x.datastore_id", scope, &self.datastore)
            .any("x.id = ANY(?)", &self.id)
            .any("x.container_type = ANY(?) OR x.table_type = ANY(?)", &self.container_type)
            .contains("x.name", &self.name)
            .contains("concat_ws(' ', x.name, x.description)", &self.search)
            .tagged(Tagged::Container, "x.id", &self.tag)
            .archived("x.deleted_at IS NOT NULL", self.archived)
            .sort("x.name", self.sort_name)
            .sort("x.created", self.sort_created)
    }
}

pub async fn list(db: &mut Db, scope: &Scope, filter: &ContainerFilter, paging: Paging) -> Result<Page<ContainerBase>> {
    filter.select(scope).page(db, paging).await
}

pub async fn listing(db: &mut Db, scope: &Scope, filter: &ContainerFilter) -> Result<Vec<ListedContainer>> {
    filter.select(scope).all(db).await
}
