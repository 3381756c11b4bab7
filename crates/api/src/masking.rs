//! Hides the values of masked fields. It happens on reading, so masking a field covers old anomalies too.

use std::collections::HashMap;

use model::{FieldMetrics, FieldPath, MASK};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use store::Db;
use store::people::Permission;
use utoipa::IntoParams;

use crate::ApiResult;
use crate::auth::{Caller, Need};

#[derive(Clone, Copy, Default, Deserialize, IntoParams)]
pub struct Reveal {
    /// Show the values of masked fields. It takes the Editor permission.
    include_masked: Option<bool>,
}

impl Reveal {
    pub const ALL: Self = Self { include_masked: Some(true) };

    /// Refuses a request for masked values from a caller who may not see them.
    pub fn authorize(self, caller: &Caller, datastore_id: i64) -> ApiResult<()> {
        if self.is_asked() { caller.require(Need::On(datastore_id, Permission::Editor)) } else { Ok(()) }
    }

    fn is_asked(self) -> bool {
        self.include_masked == Some(true)
    }
}

/// The masked fields of some containers.
#[derive(Default)]
pub struct Masks(HashMap<i64, (i64, Vec<FieldPath>)>);

impl Masks {
    pub async fn load(db: &mut Db, container_ids: &[i64]) -> ApiResult<Self> {
        Ok(Self(store::fields::masked(db, container_ids).await?))
    }

    /// What to hide of data from these containers. Values are revealed only on request, and only to an Editor.
    pub fn of(&self, caller: &Caller, reveal: Reveal, container_ids: &[i64]) -> Mask {
        let masked = container_ids.iter().filter_map(|id| self.0.get(id));
        let hidden =
            masked.filter(|(datastore_id, _)| !reveal.is_asked() || reveal.authorize(caller, *datastore_id).is_err());
        Mask::new(hidden.flat_map(|(_, paths)| paths.iter().cloned()).collect())
    }

    /// What the caller could not see even by asking.
    pub fn barred(&self, caller: &Caller, container_ids: &[i64]) -> Mask {
        self.of(caller, Reveal::ALL, container_ids)
    }
}

/// Hides warnings and errors. Through a subquery, a reference or a variable, one can quote any field within reach.
pub struct Remarks {
    reach: HashMap<i64, Vec<i64>>,
    masks: Masks,
}

impl Remarks {
    pub async fn load(db: &mut Db, container_ids: &[i64]) -> ApiResult<Self> {
        let reach = store::fields::within_reach(db, container_ids).await?;
        Ok(Self { masks: Masks::load(db, &reach.values().flatten().copied().collect::<Vec<_>>()).await?, reach })
    }

    pub fn reach(&self, container_ids: &[i64]) -> Vec<i64> {
        container_ids.iter().filter_map(|id| self.reach.get(id)).flatten().copied().collect()
    }

    /// Replaces remarks on these containers, unless the caller could see every masked value within their reach.
    pub fn hide<'a>(&self, caller: &Caller, container_ids: &[i64], remarks: impl IntoIterator<Item = &'a mut String>) {
        if !self.masks.barred(caller, &self.reach(container_ids)).paths.is_empty() {
            let hidden = "The details are hidden, as they may quote a masked field. An Editor can read them";
            remarks.into_iter().for_each(|remark| *remark = hidden.into());
        }
    }
}

/// Fields to hide. Names are compared loosely, since hiding too much is the lesser fault.
#[derive(Default)]
pub struct Mask {
    pub paths: Vec<FieldPath>,
    /// Each ends in a dot, so that a prefix is a parent.
    prefixes: Vec<String>,
}

fn prefix(name: &str) -> String {
    format!("{}.", name.replace('`', "").to_lowercase())
}

impl Mask {
    fn new(paths: Vec<FieldPath>) -> Self {
        Self { prefixes: paths.iter().map(|path| prefix(&path.to_string())).collect(), paths }
    }

    pub async fn load(db: &mut Db, caller: &Caller, reveal: Reveal, container_ids: &[i64]) -> ApiResult<Self> {
        Ok(Masks::load(db, container_ids).await?.of(caller, reveal, container_ids))
    }

    /// Whether the field is masked or lies below one that is.
    fn covers(&self, name: &str) -> bool {
        let name = prefix(name);
        self.prefixes.iter().any(|masked| name.starts_with(masked))
    }

    /// Whether the field's whole value would show something masked, as a struct with a masked member does.
    pub fn hides(&self, name: &str) -> bool {
        self.paths.iter().any(|path| path.overlaps(name))
    }

    pub fn hides_any(&self, names: &[String]) -> bool {
        names.iter().any(|name| self.hides(name))
    }

    /// A file's path, without the values of masked partition keys.
    pub fn path(&self, path: &str) -> String {
        worker::masked_path(path, |key| self.hides(key))
    }

    /// The JSON text of a row. What is not masked stays as it was written, so that no number loses a digit.
    pub fn row(&self, row: &str) -> String {
        if self.paths.is_empty() { row.to_owned() } else { self.value(row, None) }
    }

    fn value(&self, json: &str, field: Option<&str>) -> String {
        let hidden = format!("\"{MASK}\"");
        match field {
            Some(field) if self.covers(field) => return hidden,
            // The rules on whole files list their paths under these keys.
            Some("partition" | "file") if json.starts_with('"') && self.path(&json[1..]) != json[1..] => return hidden,
            Some(field) if !self.hides(field) || json == "null" => return json.to_owned(),
            _ => {}
        }
        if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json) {
            return format!(
                "[{}]",
                items.iter().map(|item| self.value(item.get(), field)).collect::<Vec<_>>().join(",")
            );
        }
        let Ok(Members(members)) = serde_json::from_str(json) else { return hidden };
        let member = |(key, value): &(String, &RawValue)| {
            let name = model::known_name(key);
            let name = field.map_or(name.to_string(), |field| format!("{field}.{name}"));
            let mut value = self.value(value.get(), Some(&name));
            // A comparison of two containers puts the field's two values under these keys.
            if field.is_some() && matches!(key.as_str(), "left" | "right") {
                value = self.value(&value, field);
            }
            format!("{}:{value}", serde_json::Value::from(key.as_str()))
        };
        format!("{{{}}}", members.iter().map(member).collect::<Vec<_>>().join(","))
    }

    /// Drops the statistics that give values away. Counts and lengths stay.
    pub fn metrics(&self, name: &str, metrics: &mut FieldMetrics) {
        metrics.regression_models.retain(|model| !model.features.iter().any(|feature| self.hides(&feature.name)));
        if self.hides(name) {
            metrics.hide_values();
        }
    }
}

/// An object's members in their order, each as its JSON text.
pub struct Members<'a>(pub Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(object: D) -> Result<Self, D::Error> {
        object.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut object: A) -> Result<Self, A::Error> {
        while let Some(member) = object.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
