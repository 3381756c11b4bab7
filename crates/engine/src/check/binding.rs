//! A check together with the container that it is about: what a rule builds its test from.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use model::{CheckSpec, ContainerInfo, Field, FieldType, Invalid, Measurement};

use super::rule::{ELEMENT_CONTEXT, is_text};
use super::{Accepts, ArrayMode, Built, CoverageMode, FieldCount, Gives, Properties, Rule, Sql, variables};
use crate::CheckContext;

/// Tried in turn for the variables of a check that is being saved, until its SQL compiles.
const STAND_INS: [&str; 6] = ["NULL", "1", "'1'", "DATE '2000-01-01'", spark_sql::SELF_TABLE, "="];

/// Everything around a check when its test is built.
pub(crate) struct Setting<'a> {
    pub context: &'a CheckContext,
    /// The container's fields.
    pub known: &'a [Field],
    /// None while the check is being saved, when variables have no values yet.
    pub variables: Option<&'a BTreeMap<String, String>>,
    pub now: DateTime<Utc>,
}

pub(crate) struct Check<'a> {
    pub rule: &'static Rule,
    pub spec: &'a CheckSpec,
    /// The stored spec that this one replaces.
    pub previous: Option<&'a CheckSpec>,
    pub history: &'a [Measurement],
    /// The listed fields, of the number and types that the rule takes.
    pub fields: Vec<Field>,
    pub properties: Properties,
    pub setting: &'a Setting<'a>,
    /// It is only being put into words, so the fields and SQL in its properties are not looked up.
    pub is_template: bool,
}

impl<'a> Check<'a> {
    pub fn new(spec: &'a CheckSpec, setting: &'a Setting<'a>) -> Result<Self, Invalid> {
        let rule = crate::rules::find(&spec.rule)?;
        let properties = read_settings(rule, spec)?;
        let fields = Vec::new();
        let mut check =
            Self { rule, spec, previous: None, history: &[], fields, properties, setting, is_template: false };
        check.fields = check.listed_fields()?;
        Ok(check)
    }

    pub fn build(&self) -> Result<(Built, Option<Arc<Sql>>), Invalid> {
        let filter = filter_text(self.spec).map(|text| self.sql(&["filter"], text, Gives::Boolean, self.container()));
        let filter = filter.transpose()?;
        Ok(((self.rule.build)(self)?, filter))
    }

    pub fn container(&self) -> &'a ContainerInfo {
        &self.setting.context.container
    }

    /// The field of a rule that takes one.
    pub fn field(&self) -> &Field {
        &self.fields[0]
    }

    /// The listed fields as messages name them.
    pub fn field_names(&self) -> String {
        self.fields.iter().map(|field| field.name.as_str()).collect::<Vec<_>>().join(", ")
    }

    pub fn is_element_context(&self) -> bool {
        self.properties.flag(ELEMENT_CONTEXT.name) && self.fields.iter().any(Field::is_array)
    }

    fn listed_fields(&self) -> Result<Vec<Field>, Invalid> {
        let (rule, names) = (self.rule, &self.spec.fields);
        let wanted = match (rule.fields, names.len()) {
            // Derived fields only say what to highlight, so one that has vanished must not stop a scan.
            (FieldCount::Derived, _) if self.setting.variables.is_some() => return Ok(Vec::new()),
            (FieldCount::None, 1..) => Some("no fields; send an empty list"),
            (FieldCount::One, 0 | 2..) => Some("exactly one field"),
            (FieldCount::OneOrMore, 0) => Some("at least one field"),
            _ => None,
        };
        if let Some(wanted) = wanted {
            return Err(Invalid::new(&["fields"], format!("The rule {} takes {wanted}", rule.name)));
        }
        let mut fields: Vec<Field> = Vec::new();
        for name in names {
            let field = find_field(&["fields"], name, self.setting.known, self.container())?;
            if fields.contains(&field) {
                return Err(Invalid::new(&["fields"], format!("The field '{name}' is listed twice")));
            }
            if rule.fields != FieldCount::Derived {
                self.require_type(&["fields"], &field, rule.accepts, rule.arrays)?;
            }
            fields.push(field);
        }
        Ok(fields)
    }

    /// A field that a property names, outside any array.
    pub fn other_field(
        &self,
        property: &str,
        name: &str,
        accepts: Accepts,
        of: &ContainerInfo,
    ) -> Result<Field, Invalid> {
        if let Some(stand_in) = self.setting.known.first().filter(|_| self.is_template) {
            return Ok(Field { name: name.to_owned(), ..stand_in.clone() });
        }
        let key = ["properties", property];
        let field = find_field(&key, name, &of.schema.fields(), of)?;
        self.require_type(&key, &field, accepts, ArrayMode::Refused)?;
        Ok(field)
    }

    fn require_type(&self, key: &[&str], field: &Field, accepts: Accepts, arrays: ArrayMode) -> Result<(), Invalid> {
        let (rule, name) = (self.rule.name, &field.name);
        let takes = accepts.types().iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        let cause = match (field.field_type(), arrays) {
            (FieldType::MapType, _) => {
                format!("No rule takes a map such as '{name}'. Read it in a satisfiesExpression")
            }
            (FieldType::Array, ArrayMode::Refused) => {
                format!(
                    "The rule {rule} does not support arrays, and '{name}' is one or lies in one. Use satisfiesExpression"
                )
            }
            (FieldType::Array, ArrayMode::DualMode) => return Ok(()),
            _ if accepts.suits(field) => return Ok(()),
            _ if field.value_type() == FieldType::Struct => {
                format!("The rule {rule} takes {takes}, but '{name}' holds structs. Name one of their members")
            }
            _ => {
                let has = if field.is_array() { "has elements of type" } else { "is of type" };
                let fix =
                    if is_text(field) { "isType, or satisfiesExpression with a cast" } else { "satisfiesExpression" };
                format!(
                    "The rule {rule} takes {takes}, but '{name}' {has} {}. Choose another field, or use {fix}",
                    field.value_type()
                )
            }
        };
        Err(Invalid::new(key, cause))
    }

    /// The container that `ref_container_id` names.
    pub fn reference(&self) -> Result<&'a ContainerInfo, Invalid> {
        let (context, id) = (self.setting.context, self.properties.count("ref_container_id") as i64);
        let found = std::iter::once(&context.container).chain(&context.others).find(|container| container.id == id);
        let missing = || format!("Container id: {id} not found. GET /api/containers lists the ids");
        let reference = found.ok_or_else(|| Invalid::new(&["properties", "ref_container_id"], missing()))?;
        match self.properties.get("ref_datastore_id").and_then(|id| id.as_i64()) {
            Some(datastore) if datastore != reference.datastore_id => Err(Invalid::new(
                &["properties", "ref_datastore_id"],
                format!("Container id: {id} is not in the datastore {datastore}. Correct the id, or leave it out"),
            )),
            _ => Ok(reference),
        }
    }

    /// The SQL in a required property.
    pub fn property_sql(&self, name: &str, gives: Gives, over: &ContainerInfo) -> Result<Arc<Sql>, Invalid> {
        self.sql(&["properties", name], self.properties.text(name), gives, over)
    }

    pub fn reference_filter(&self) -> Result<Option<Arc<Sql>>, Invalid> {
        let given = self.properties.get("ref_filter");
        given.map(|_| self.property_sql("ref_filter", Gives::Boolean, self.reference()?)).transpose()
    }

    fn sql(&self, key: &[&str], written: &str, gives: Gives, over: &ContainerInfo) -> Result<Arc<Sql>, Invalid> {
        let sql = match self.is_template {
            true => Sql::unresolved(),
            false => self.setting.sql(written, gives, over).map_err(|cause| Invalid::new(key, cause))?,
        };
        Ok(Arc::new(sql.written_as(written)))
    }
}

impl Setting<'_> {
    pub fn sql(&self, written: &str, gives: Gives, over: &ContainerInfo) -> Result<Sql, String> {
        let container = &self.context.container;
        let compile =
            |text: &str| Sql::compile(text, gives, over, self.context, self.now).map_err(|error| error.message);
        if let Some(values) = self.variables {
            let text = variables::substitute(written, container, |name| values.get(name).cloned());
            return compile(
                &text.map_err(|name| format!("The variable '{name}' has no value; give it in check_variables"))?,
            );
        }
        let tries = if variables::placeholders(written).next().is_some() { STAND_INS.len() } else { 1 };
        let mut first_error = None;
        for stand_in in &STAND_INS[..tries] {
            match compile(&variables::substitute(written, container, |_| Some((*stand_in).to_owned()))?) {
                Ok(sql) => return Ok(sql),
                Err(cause) => first_error.get_or_insert(cause),
            };
        }
        // A variable that completes a name leaves nothing to look up yet.
        if variables::placeholders(written).any(|in_name| in_name) {
            return Ok(Sql::unresolved());
        }
        Err(first_error.unwrap_or_default())
    }
}

pub(super) fn filter_text(spec: &CheckSpec) -> Option<&str> {
    spec.filter.as_deref().filter(|filter| !filter.trim().is_empty())
}

/// Checks all that can be checked without a container.
pub(super) fn read_settings(rule: &Rule, spec: &CheckSpec) -> Result<Properties, Invalid> {
    let name = rule.name;
    if !(0.0..=1.0).contains(&spec.coverage) {
        return Err(Invalid::new(&["coverage"], "Coverage is a share from 0 to 1; write 99.5% as 0.995"));
    }
    if rule.coverage == CoverageMode::Refused && spec.coverage != 1.0 {
        return Err(Invalid::new(&["coverage"], format!("The rule {name} has no coverage. Leave it out, or send 1")));
    }
    if !rule.filter && filter_text(spec).is_some() {
        return Err(Invalid::new(
            &["filter"],
            format!("The rule {name} reads no rows, so it has no filter. Leave it out"),
        ));
    }
    Properties::read(&rule.all_properties(), &spec.properties)
}

pub(crate) fn find_field(key: &[&str], name: &str, known: &[Field], of: &ContainerInfo) -> Result<Field, Invalid> {
    known.iter().find(|field| field.name == name).cloned().ok_or_else(|| {
        let fix = match nearest(name, known.iter().map(|field| field.name.as_str())) {
            Some(near) => format!("Did you mean '{near}'?"),
            None if known.is_empty() => "Run a sync or a profile to discover its fields".to_owned(),
            None => {
                let names: Vec<_> = known.iter().take(12).map(|field| field.name.as_str()).collect();
                format!("Its fields include {}", names.join(", "))
            }
        };
        Invalid::new(key, format!("The container '{}' has no field '{name}'. {fix}", of.name))
    })
}

/// The known name that `name` is likeliest to be a slip for.
pub(crate) fn nearest<'n>(name: &str, known: impl Iterator<Item = &'n str>) -> Option<&'n str> {
    let name: String = name.to_lowercase().chars().take(200).collect();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let is_member = candidate.strip_suffix(&name).is_some_and(|parent| parent.ends_with('.'));
        strsim::normalized_damerau_levenshtein(&name, &candidate).max(if is_member { 0.9 } else { 0.0 })
    };
    let scored = known.map(|candidate| (likeness(candidate), candidate)).filter(|(score, _)| *score >= 0.5);
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}
