use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::anomalies::OPEN;
use crate::checks::CHECK_COUNTS;
use crate::operations::OperationStub;
use crate::people::teams::TeamStub;
use crate::scores::{self, CurrentScore};
use crate::select::{Select, many, one};
use crate::tags::{Tag, Tagged};
use crate::{Db, Order, Page, Paging, Resource, Result, Scope};

/// Files (`dfs`) or a database (`jdbc`).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum StoreType {
    Dfs,
    Jdbc,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct DatastoreStub {
    pub id: i64,
    pub name: String,
    pub store_type: StoreType,
    pub r#type: String,
    pub enrichment_only: bool,
}

fn of_connection(value: &str) -> String {
    format!("(SELECT {value} FROM connections n WHERE n.id = x.connection_id)")
}

impl Resource for DatastoreStub {
    const KIND: &str = "Datastore";
    const TABLE: &str = "datastores";

    fn columns() -> String {
        let (store_type, kind) = (of_connection("n.store_type"), of_connection("n.type"));
        format!("x.id, x.name, x.enrichment_only, {store_type} AS store_type, {kind} AS type")
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Datastore {
    pub id: i64,
    pub created: DateTime<Utc>,
    pub name: String,
    pub description: Option<String>,
    pub r#type: String,
    pub connection_id: i64,
    #[serde(flatten)]
    pub location: Location,
    pub enrichment_only: bool,
    pub enrichment_prefix: String,
    /// The most source records that an anomaly keeps.
    pub enrichment_source_record_limit: u32,
    pub enrichment_remediation_strategy: crate::enrichment::Remediation,
    /// The most Record anomalies that one check raises in one scan of a container.
    pub high_count_rollup_threshold: u32,
    pub enrich_datastore: Option<DatastoreStub>,
    pub teams: Vec<TeamStub>,
    pub global_tags: Vec<Tag>,
    /// Whether the last attempt to reach the source succeeded.
    pub connected: bool,
    pub favorite: bool,
    pub latest_operation: Option<OperationStub>,
    pub metrics: DatastoreMetrics,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(tag = "store_type", rename_all = "lowercase")]
pub enum Location {
    Dfs {
        uri: String,
        root_path: String,
    },
    Jdbc {
        database: Option<String>,
        schema: Option<String>,
        host: Option<String>,
        port: Option<u16>,
        username: Option<String>,
        jdbc_url: String,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct DatastoreMetrics {
    pub containers: i64,
    pub records: i64,
    pub quality_checks: i64,
    pub active_checks: i64,
    pub passing_checks: i64,
    /// Those of the passing checks that have `caveats`, and so did not test all the data.
    pub passing_with_caveats: i64,
    pub failing_checks: i64,
    /// The Active checks that the last scan could not assert.
    pub errored_checks: i64,
    /// The containers whose latest scan was incomplete, or whose data the last sync did not find.
    pub incomplete_containers: i64,
    /// The containers that have no Active check.
    pub unchecked_containers: i64,
    pub anomalies: i64,
    pub open_anomalies: i64,
    pub archived_anomalies: i64,
    pub quality_score: Option<CurrentScore>,
}

/// The prefix that goes with a datastore's name: `Web shop` gives `_web_shop`.
pub fn enrichment_prefix(name: &str) -> String {
    format!("_{}", crate::snake_case(name)).chars().take(60).collect()
}

impl Resource for Datastore {
    const KIND: &str = "Datastore";
    const TABLE: &str = "datastores";

    fn columns() -> String {
        let (store_type, kind) = (of_connection("n.store_type"), of_connection("n.type"));
        let address = ["uri", "host", "port", "username"]
            .map(|key| format!("{} AS {key}", of_connection(&format!("n.spec -> '{key}'"))))
            .join(", ");
        let jdbc_url = of_connection(
            "concat('jdbc:', n.type, ':', n.spec ->> 'uri', '//' || (n.spec ->> 'host'), ':' || (n.spec ->> 'port'),
                 '/' || x.database)",
        );
        let teams = many::<TeamStub>("SELECT team_id FROM team_datastores WHERE datastore_id = x.id");
        let latest = one::<OperationStub>("(SELECT max(id) FROM operations WHERE datastore_id = x.id)");
        let (tags, score) =
            (Tagged::Datastore.column(), scores::current("datastore_id = x.id AND container_id IS NULL"));
        let enrichment = one::<DatastoreStub>("x.enrichment_id");
        let inside = "container_id IN (SELECT id FROM containers WHERE datastore_id = x.id)";
        format!(
            "x.*, {store_type} AS store_type, {kind} AS type, {address}, {jdbc_url} AS jdbc_url, {teams} AS teams,
             {tags}, {latest} AS latest_operation, {enrichment} AS enrich_datastore,
             (SELECT to_json(m) FROM (SELECT *, active_checks + drafts AS quality_checks, {score} AS quality_score FROM
                 (SELECT count(*) AS containers, coalesce(sum(records), 0) AS records,
                      count(*) FILTER (WHERE status = 'Inaccessible' OR 'incomplete' = (
                          SELECT verdict FROM container_scans WHERE container_id = c.id ORDER BY id DESC LIMIT 1
                      )) AS incomplete_containers,
                      count(*) - count((SELECT true FROM checks WHERE container_id = c.id AND status = 'Active' LIMIT 1))
                          AS unchecked_containers
                  FROM containers c WHERE datastore_id = x.id AND deleted_at IS NULL) c,
                 (SELECT count(*) AS drafts FROM checks WHERE {inside} AND status = 'Draft') k,
                 (SELECT {CHECK_COUNTS} FROM checks WHERE {inside} AND status = 'Active') r,
                 (SELECT coalesce(sum(count), 0) AS anomalies,
                      coalesce(sum(count) FILTER (WHERE {OPEN}), 0) AS open_anomalies,
                      coalesce(sum(count) FILTER (WHERE NOT {OPEN}), 0) AS archived_anomalies
                  FROM anomaly_counts WHERE {inside}) a
             ) m) AS metrics"
        )
    }
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
pub struct DatastoreFilter {
    pub id: Vec<i64>,
    pub name: Option<String>,
    /// Looks in the name and the description.
    pub search: Option<String>,
    /// A connection type such as `s3`, or `dfs` or `jdbc`.
    pub datastore_type: Vec<String>,
    pub tag: Vec<String>,
    pub enrichment_only: Option<bool>,
    pub sort_favorite: Option<Order>,
    pub sort_name: Option<Order>,
    pub sort_created: Option<Order>,
}

pub async fn list(db: &mut Db, scope: &Scope, filter: &DatastoreFilter, paging: Paging) -> Result<Page<Datastore>> {
    let of_type = "x.connection_id IN (SELECT id FROM connections WHERE type = ANY(?) OR store_type = ANY(?))";
    Select::new()
        .in_datastores("x.id", scope, &filter.id)
        .contains("x.name", &filter.name)
        .contains("concat_ws(' ', x.name, x.description)", &filter.search)
        .any(of_type, &filter.datastore_type)
        .tagged(Tagged::Datastore, "x.id", &filter.tag)
        .maybe("x.enrichment_only = ?", filter.enrichment_only)
        .sort("x.favorite", filter.sort_favorite)
        .sort("x.name", filter.sort_name)
        .sort("x.created", filter.sort_created)
        .page(db, paging)
        .await
}
