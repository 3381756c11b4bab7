//! Validation of a check that is being saved.

use chrono::Utc;
use model::{CheckSpec, Field, Invalid};
use serde_json::{Value as Json, json};

use super::binding::{filter_text, read_settings};
use super::rule::{ELEMENT_CONTEXT, PER_PARTITION};
use super::{ArrayMode, Check, CoverageMode, FieldCount, Setting};
use crate::{CheckContext, Error};

/// Properties that clients send with rules that have no use for them.
const HARMLESS_EXTRAS: [&str; 2] = ["inclusive", "is_element_context"];
/// Planning recurses over the expression, and the caller's thread may have little stack.
const PLANNING_STACK: usize = 64 << 20;

#[derive(Clone, Debug)]
pub struct ValidCheck {
    /// The spec to store: with derived fields, the automatic flag, and properties in their canonical spelling.
    pub spec: CheckSpec,
    /// One plain sentence of what the check will test.
    pub meaning: String,
    pub warnings: Vec<String>,
    /// Equal for two checks that may not both be live on one container.
    pub overlap_key: String,
    /// Every field of its container that it names or reads, in its filter too.
    pub reads_fields: Vec<String>,
    /// The other containers that it reads.
    pub reads_containers: Vec<i64>,
}

/// Which other containers a check's [`CheckContext`] must hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct References {
    /// The reference container, which may be of any datastore.
    pub container_id: Option<i64>,
    /// Whether its SQL may name the containers of its own datastore.
    pub siblings: bool,
}

pub fn references(spec: &CheckSpec) -> References {
    let declared =
        crate::rules::find(&spec.rule).is_ok_and(|rule| rule.properties.iter().any(|p| p.name == "ref_container_id"));
    let id = spec.properties.get("ref_container_id").filter(|_| declared);
    let container_id = id.and_then(|id| id.as_f64().or_else(|| id.as_str()?.trim().parse().ok())).map(|id| id as i64);
    let in_properties =
        ["expression", "ref_expression", "ref_filter"].map(|key| spec.properties.get(key).and_then(Json::as_str));
    let may_query =
        |text: &str| ["select", "from", "table", "{{"].iter().any(|word| text.to_lowercase().contains(word));
    References {
        container_id,
        siblings: in_properties.into_iter().chain([spec.filter.as_deref()]).flatten().any(may_query),
    }
}

/// `previous` is the stored spec, when a check is edited.
pub fn validate(spec: &CheckSpec, previous: Option<&CheckSpec>, context: &CheckContext) -> Result<ValidCheck, Invalid> {
    let failed = |error: Error| Invalid::new(&["properties"], error.message);
    std::thread::scope(|scope| {
        let planner = std::thread::Builder::new().stack_size(PLANNING_STACK);
        let planning = planner.spawn_scoped(scope, || bind(spec, previous, context)).map_err(|e| failed(e.into()))?;
        planning.join().map_err(|panic| failed(Error::from_panic(&*panic)))?
    })
}

/// A template has no container, so its fields and SQL wait for the checks that are made from it.
pub fn validate_template(spec: &CheckSpec) -> Result<CheckSpec, Invalid> {
    let rule = crate::rules::find(&spec.rule)?;
    let properties = read_settings(rule, spec)?;
    if let Some(pattern) = properties.get("pattern").and_then(Json::as_str) {
        crate::rules::compile_pattern(pattern)?;
    }
    let sql = ["expression", "ref_expression", "ref_filter"]
        .map(|key| (vec!["properties", key], properties.get(key).and_then(Json::as_str)));
    for (key, text) in sql.into_iter().chain([(vec!["filter"], filter_text(spec))]) {
        if let Some(text) = text.filter(|text| !text.contains("{{")) {
            spark_sql::parse(text).map_err(|error| Invalid::new(&key, error.to_string()))?;
        }
    }
    Ok(CheckSpec { fields: Vec::new(), ..canonical(spec, &properties) })
}

fn bind(spec: &CheckSpec, previous: Option<&CheckSpec>, context: &CheckContext) -> Result<ValidCheck, Invalid> {
    let known = context.container.schema.fields();
    let setting = Setting { context, known: &known, variables: None, now: Utc::now() };
    let mut spec = spec.clone();
    if previous.is_some_and(|previous| sends_back_derived_fields(&spec, previous, &setting)) {
        spec.fields.clear();
    }
    let check = Check { previous, ..Check::new(&spec, &setting)? };
    let (built, filter) = check.build()?;

    let mut stored = canonical(&spec, &check.properties);
    stored.properties.extend(built.stored);
    if check.rule.fields == FieldCount::Derived && stored.fields.is_empty() {
        stored.fields = built.derived_fields;
    }
    if check.rule.arrays == ArrayMode::Automatic && check.fields.iter().any(Field::is_array) {
        stored.properties.insert(ELEMENT_CONTEXT.name.into(), true.into());
    }

    let needs = built.test.needs().into_iter().chain(filter.iter().flat_map(|filter| filter.needs.clone()));
    let reads_fields = distinct(stored.fields.iter().cloned().chain(needs.map(|need| need.name)));
    let tables = built.sql.iter().chain(&filter).flat_map(|sql| sql.tables.iter().map(|(id, _)| *id));
    let reads_containers = distinct(tables.chain(built.reference).filter(|id| *id != context.container.id));
    Ok(ValidCheck {
        meaning: meaning(built.meaning, &check),
        warnings: built.warnings.into_iter().chain(warnings(&check)).collect(),
        overlap_key: overlap_key(&stored, &check),
        spec: stored,
        reads_fields,
        reads_containers,
    })
}

/// Clients send a whole check back with one key changed, and derived fields must follow the new expression.
fn sends_back_derived_fields(spec: &CheckSpec, previous: &CheckSpec, setting: &Setting) -> bool {
    let unlisted = CheckSpec { fields: Vec::new(), ..previous.clone() };
    let derived = Check::new(&unlisted, setting).ok().filter(|check| check.rule.fields == FieldCount::Derived);
    let derived = derived.and_then(|check| check.build().ok()).map(|(built, _)| distinct(built.derived_fields));
    derived
        .is_some_and(|derived| derived == distinct(spec.fields.clone()) && derived == distinct(previous.fields.clone()))
}

fn canonical(spec: &CheckSpec, properties: &super::Properties) -> CheckSpec {
    let mut spec = spec.clone();
    spec.filter = filter_text(&spec).map(str::to_owned);
    spec.anomaly_message_field.take_if(|name| name.is_empty());
    for (name, value) in &mut spec.properties {
        // Objects stay as sent, so that reading a check and sending it back changes nothing.
        let nested =
            |value: &Json| value.is_object() || value.as_array().is_some_and(|items| items.iter().any(Json::is_object));
        if let Some(read) = properties.get(name).filter(|read| !value.is_null() && !nested(read)) {
            *value = read.clone();
        }
    }
    spec
}

fn overlap_key(spec: &CheckSpec, check: &Check) -> String {
    let flag = check.rule.arrays == ArrayMode::DualMode && check.is_element_context();
    let filter = filter_text(spec).map(str::trim);
    json!([spec.rule, distinct(spec.fields.clone()), filter, flag, spec.coverage == 1.0]).to_string()
}

pub(super) fn meaning(mut sentence: String, check: &Check) -> String {
    if let Some(filter) = filter_text(check.spec) {
        sentence += &format!(", in the rows where {}", filter.trim());
    }
    if check.rule.coverage == CoverageMode::Used && check.spec.coverage < 1.0 {
        let percent = crate::values::parse_number(&format!("{}e2", check.spec.coverage)).unwrap_or_default();
        sentence += &format!(", at least {}% of the time", crate::values::plain(&percent));
    }
    if check.properties.flag(PER_PARTITION.name) {
        sentence += ", in each partition";
    }
    sentence
}

fn warnings(check: &Check) -> Vec<String> {
    let (rule, spec, mut warnings) = (check.rule, check.spec, Vec::new());
    let declared = rule.all_properties();
    for (name, _) in
        spec.properties.iter().filter(|(name, value)| !value.is_null() && !HARMLESS_EXTRAS.contains(&name.as_str()))
    {
        if declared.iter().all(|property| property.name != name) {
            warnings.push(format!("The rule {} has no property '{name}', so it is ignored", rule.name));
        }
    }
    match rule.coverage {
        CoverageMode::Used if spec.coverage == 0.0 => {
            warnings.push("With a coverage of 0 the check can never fail".into())
        }
        CoverageMode::Ignored if spec.coverage < 1.0 => {
            warnings.push(format!("Coverage has no effect on the rule {}", rule.name))
        }
        _ => {}
    }
    if let Some(name) = spec.anomaly_message_field.as_ref().filter(|name| !name.is_empty())
        && check.setting.known.iter().all(|field| &field.name != name)
    {
        warnings.push(format!("The anomaly_message_field '{name}' is not a field, so anomalies get the usual message"));
    }
    warnings
}

fn distinct<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
