//! Putting a template into words. Rules describe only a bound check, so it is bound to a stand-in field.

use chrono::Utc;
use model::{CheckSpec, Column, ContainerInfo, DataType, Schema};

use super::validate::{meaning, references};
use super::{Check, DURATION_COMPARATOR, FieldCount, NUMERIC_COMPARATOR, STRING_COMPARATOR, Setting};
use crate::CheckContext;

const FIELD: &str = "<field>";

/// One sentence of what a valid template tests, with its own settings. None if they suit no field.
pub fn template_meaning(spec: &CheckSpec) -> Option<String> {
    let mut types = [
        (DataType::Float64, NUMERIC_COMPARATOR),
        (DataType::Timestamp, DURATION_COMPARATOR),
        (DataType::String, STRING_COMPARATOR),
    ];
    // A margin is named only for the type that it applies to.
    types.sort_by_key(|(_, margin)| spec.properties.get(margin.name).is_none_or(|value| value.is_null()));
    types.into_iter().find_map(|(data_type, _)| on_stand_in(spec, data_type))
}

fn on_stand_in(spec: &CheckSpec, data_type: DataType) -> Option<String> {
    let takes_fields = matches!(crate::rules::find(&spec.rule).ok()?.fields, FieldCount::One | FieldCount::OneOrMore);
    let spec = CheckSpec { fields: Vec::from_iter(takes_fields.then(|| FIELD.to_owned())), ..spec.clone() };
    let data_type = if spec.is_element_context() { DataType::Array(Box::new(data_type)) } else { data_type };
    let container = ContainerInfo { schema: Schema::new(vec![Column::new(FIELD, data_type)]), ..Default::default() };
    let reference = references(&spec).container_id.map(|id| ContainerInfo {
        id,
        name: "the reference".into(),
        datastore_id: spec.properties.get("ref_datastore_id").and_then(|id| id.as_i64()).unwrap_or_default(),
        ..container.clone()
    });
    let (known, context) = (container.schema.fields(), CheckContext { container, others: Vec::from_iter(reference) });
    let setting = Setting { context: &context, known: &known, variables: None, now: Utc::now() };
    let check = Check { is_template: true, ..Check::new(&spec, &setting).ok()? };
    Some(meaning(check.build().ok()?.0.meaning, &check))
}
