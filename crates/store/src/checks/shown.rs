use chrono::{DateTime, Utc};
use model::JsonObject;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::CheckStatus;
use crate::containers::ContainerStub;
use crate::fields::{self, FieldStub};
use crate::people::users::UserStub;
use crate::select::{Select, one};
use crate::tags::{Tag, Tagged};
use crate::{Archived, Db, Order, Page, Paging, Resource, Result, Scope};

/// What a check tests.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CheckStub {
    pub id: i64,
    pub created: DateTime<Utc>,
    pub rule_type: String,
    pub description: String,
    /// One sentence that says what the check tests.
    pub meaning: String,
    pub status: CheckStatus,
    pub fields: Vec<FieldStub>,
    #[schema(value_type = Object)]
    pub properties: JsonObject,
    pub coverage: f64,
    pub filter: Option<String>,
    /// Whether a profile proposed the check, and nobody has changed what it tests.
    pub inferred: bool,
    #[serde(skip_serializing)]
    pub reads_fields: Vec<String>,
    #[serde(skip_serializing)]
    pub reads_containers: Vec<i64>,
    #[serde(skip_serializing)]
    pub reads_datastores: Vec<i64>,
}

impl Resource for CheckStub {
    const KIND: &str = "Quality check";
    const TABLE: &str = "checks";

    fn columns() -> String {
        format!(
            "x.id, x.created, x.rule AS rule_type, x.description, x.meaning, x.status, x.coverage, x.filter, x.inferred,
             x.properties, x.reads_fields, x.reads_containers, {},
             ARRAY(SELECT datastore_id FROM containers WHERE id = ANY(x.reads_containers)) AS reads_datastores",
            fields::OF_CHECK
        )
    }
}

/// Why a check's result says less than that all the data was tested.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Caveat {
    /// The last scan left out rows that no earlier scan is known to have judged.
    Partial,
    /// No row was tested: there is none, or the filter left none.
    NoRows,
    /// A file lacks a field that the check reads, which counts as NULL there.
    MissingField,
}

/// A check, or a template for checks.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Check {
    #[serde(flatten)]
    pub stub: CheckStub,
    /// Null for a template.
    pub container: Option<ContainerStub>,
    pub anomaly_message_field: Option<String>,
    /// What may not work as its author expects.
    pub warnings: Vec<String>,
    pub global_tags: Vec<Tag>,
    #[schema(value_type = Option<Object>)]
    pub additional_metadata: Option<JsonObject>,
    pub weight: i64,
    /// Its Active and Acknowledged anomalies.
    pub active_anomaly_count: i64,
    pub anomaly_count: i64,
    /// Null until it is scanned, and while it has a `last_error`.
    pub is_passing: Option<bool>,
    /// What `is_passing` does not speak for. Empty if all the data was tested, or there is no result.
    pub caveats: Vec<Caveat>,
    pub last_asserted: Option<DateTime<Utc>>,
    /// Why the last scan could not assert it.
    pub last_error: Option<String>,
    pub owner: Option<UserStub>,
    pub default_anomaly_assignee: Option<UserStub>,
    pub last_editor: Option<UserStub>,
    pub last_updated: Option<DateTime<Utc>>,
    /// When it was archived.
    pub deleted_at: Option<DateTime<Utc>>,
    pub is_template: bool,
    pub template_locked: Option<bool>,
    pub template: Option<TemplateStub>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TemplateStub {
    pub id: i64,
    pub description: String,
    pub template_locked: bool,
}

impl Resource for TemplateStub {
    const KIND: &str = "Quality check template";
    const TABLE: &str = "checks";

    fn columns() -> String {
        "x.id, x.description, x.template_locked".into()
    }
}

impl Resource for Check {
    const KIND: &str = "Quality check";
    const TABLE: &str = "checks";

    fn columns() -> String {
        let users = ["owner", "default_anomaly_assignee", "last_editor"]
            .map(|key| format!("{} AS {key}", one::<UserStub>(&format!("x.{key}_id"))))
            .join(", ");
        let (container, template) = (one::<ContainerStub>("x.container_id"), one::<TemplateStub>("x.template_id"));
        let count = "SELECT coalesce(sum(count), 0) FROM anomaly_groups WHERE check_ids @> ARRAY[x.id]";
        format!(
            "{}, {}, {users}, {container} AS container, {template} AS template, x.anomaly_message_field,
             x.warnings, x.additional_metadata, x.is_passing, x.last_asserted, x.last_error, x.last_updated,
             CASE WHEN x.has_caveat THEN x.caveats ELSE '{{}}' END AS caveats,
             x.deleted_at, x.container_id IS NULL AS is_template, x.template_locked, ({count}) AS anomaly_count,
             ({count} AND is_open) AS active_anomaly_count, check_weight(x, ({count} AND is_open) > 0) AS weight",
            CheckStub::columns(),
            Tagged::Check.column()
        )
    }
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
pub struct CheckFilter {
    pub id: Vec<i64>,
    pub datastore: Vec<i64>,
    pub container: Vec<i64>,
    pub field: Vec<i64>,
    pub rule_type: Vec<String>,
    pub tag: Vec<String>,
    /// Naming an archived status includes archived checks.
    pub status: Vec<CheckStatus>,
    pub archived: Option<Archived>,
    pub inferred: Option<bool>,
    pub is_passing: Option<bool>,
    /// Whether the last scan could not assert it.
    pub has_error: Option<bool>,
    /// Whether it has `caveats`.
    pub has_caveat: Option<bool>,
    pub owner_id: Vec<i64>,
    pub is_element_context: Option<bool>,
    /// Looks in the description.
    pub search: Option<String>,
    /// Templates instead of checks.
    pub template_only: Option<bool>,
    pub template_locked: Option<bool>,
    /// The checks that were made from this template.
    pub template_id: Vec<i64>,
    pub sort_created: Option<Order>,
}

/// A select list that counts Active checks by their last result.
pub(crate) const CHECK_COUNTS: &str = "count(*) AS active_checks, count(*) FILTER (WHERE is_passing) AS passing_checks,
    count(*) FILTER (WHERE NOT is_passing) AS failing_checks, count(*) FILTER (WHERE has_error) AS errored_checks,
    count(*) FILTER (WHERE is_passing AND has_caveat) AS passing_with_caveats";

/// The checks `x` that name one of the fields whose ids are bound.
pub(crate) const ON_FIELDS: &str = "x.container_id = ANY(ARRAY(SELECT container_id FROM fields WHERE id = ANY(?)))
    AND EXISTS (SELECT FROM fields f WHERE f.id = ANY(?) AND f.container_id = x.container_id AND f.name = ANY(x.fields))";

pub async fn list(db: &mut Db, scope: &Scope, filter: &CheckFilter, paging: Paging) -> Result<Page<Check>> {
    let templates = filter.template_only == Some(true);
    let locked =
        "coalesce(x.template_locked, (SELECT template_locked FROM checks WHERE id = x.template_id), false) = ?";
    Select::new()
        .when(true, if templates { "x.container_id IS NULL" } else { "x.container_id IS NOT NULL" })
        .in_containers(
            "x.container_id",
            if templates { &Scope::All } else { scope },
            &filter.datastore,
            &filter.container,
        )
        .any("x.id = ANY(?)", &filter.id)
        .any(ON_FIELDS, &filter.field)
        .any("x.rule = ANY(?)", &filter.rule_type)
        .tagged(Tagged::Check, "x.id", &filter.tag)
        .any_word("x.status", &filter.status)
        .archived("x.status IN ('Invalid', 'Discarded')", Archived::unless_named(filter.archived, &filter.status))
        .maybe("x.inferred = ?", filter.inferred)
        .maybe("x.is_passing = ?", filter.is_passing)
        .maybe("x.has_error = ?", filter.has_error)
        .maybe("x.has_caveat = ?", filter.has_caveat)
        .any("x.owner_id = ANY(?)", &filter.owner_id)
        .maybe("x.is_element_context = ?", filter.is_element_context)
        .lower_case_contains("x.searched", &filter.search)
        .searching_in_parts(&["octet_length(x.searched) < 500", "octet_length(x.searched) >= 500"])
        .maybe(locked, filter.template_locked)
        .any("x.template_id = ANY(?)", &filter.template_id)
        .sort("x.created", filter.sort_created)
        .page(db, paging)
        .await
}

/// The checks among `ids` that exist.
pub async fn stubs(db: &mut Db, ids: &[i64]) -> Result<Vec<CheckStub>> {
    Select::new().with("x.id = ANY(?)", ids).all(db).await
}

/// The containers of these checks.
pub async fn container_ids(db: &mut Db, ids: &[i64]) -> Result<Vec<i64>> {
    let sql = "SELECT DISTINCT container_id FROM checks WHERE id = ANY($1) AND container_id IS NOT NULL";
    Ok(sqlx::query_scalar(sql).bind(ids).fetch_all(db).await?)
}
