mod blocking;
mod resolve;
mod target;

use std::sync::Arc;

use async_trait::async_trait;
use foldhash::HashSet;
use futures::TryStreamExt;
use model::{Dimension, Field, Invalid};

use self::resolve::Resolving;
use self::target::{TARGET, Target};
use crate::check::{
    Accepts, Breach, Built, Check, DatasetTest, FieldCount, Judgement, Kind, Need, Property, Rule, Totals,
};
use crate::render::Value;
use crate::scan::{Inputs, Sweep, source_record_limit};
use crate::values::KeyForm;
use crate::{Engine, Result};

pub(super) const RULE: Rule = Rule {
    name: "entityResolution",
    documentation: "Rows that look like the same entity have one value of `distinct_field_name`.\n\n\
        Two rows are compared only if they agree on every `exact` target, where NULL never agrees. Each other \
        target scores the pair from 0 to 1, and they match when the weighted mean reaches the threshold. Matches \
        chain into entities. A fuzzy score is 1 minus the edit distance over the longer length, on trimmed \
        lower-case text. Number and time targets score 1 or 0, and NULL scores 0.\n\n\
        All pairs are compared among up to 1,500 different rows that agree on the exact targets. Among more, a \
        row is compared with those that sort near it or share letter groups or a sound with it, so a faint match \
        can be missed. The source records are one row for each value in an entity at fault, with \
        `_qualytics_entity_id` added.",
    weight: 3,
    dimension: Some(Dimension::Conformity),
    fields: FieldCount::Derived,
    properties: &[
        Property::required("distinct_field_name", Kind::Field, "The field that should tell entities apart."),
        Property::optional("composite_match_threshold", Kind::Amount, "The score, up to 1, at which two rows match.")
            .default("0.7"),
        Property::required("target_fields", Kind::List(&TARGET), "The fields by which rows look alike."),
    ],
    example: r#"{"properties": {"distinct_field_name": "customer_id", "target_fields": [{"upickle_type": "StringTargetField", "field_name": "customer.name"}]}}"#,
    build,
    ..Rule::BY_DATASET
};

const ENTITY_ID: &str = "_qualytics_entity_id";

fn build(check: &Check) -> Result<Built, Invalid> {
    let name = check.properties.text("distinct_field_name");
    let distinction = check.other_field("distinct_field_name", name, Accepts::Scalars, check.container())?;
    let threshold = check.properties.float("composite_match_threshold");
    if threshold > 1.0 {
        return Err(Invalid::new(
            &["properties", "composite_match_threshold"],
            "Scores run from 0 to 1, so nothing could match",
        ));
    }
    let targets = check
        .properties
        .objects("target_fields")
        .iter()
        .map(|target| Target::new(check, target))
        .collect::<Result<Vec<_>, _>>()?;
    if targets.is_empty() {
        return Err(Invalid::new(&["properties", "target_fields"], "Give at least one target field"));
    }
    if targets.iter().all(|target| !target.is_exact() && target.weight == 0.0) {
        return Err(Invalid::new(&["properties", "target_fields"], "Give at least one target a weight above 0"));
    }
    let mut derived_fields: Vec<_> = targets.iter().map(|target| target.field.name.clone()).collect();
    let mut listed = HashSet::default();
    derived_fields.retain(|name| listed.insert(name.clone()));
    let names = derived_fields.join(", ");
    let meaning = format!("rows with a similar {names} have the same {name}");
    Ok(Built {
        derived_fields,
        ..Built::by_dataset(meaning, Entities { distinction, targets: targets.into(), threshold, names })
    })
}

#[derive(Clone, Debug)]
struct Entities {
    distinction: Field,
    targets: Arc<[Target]>,
    threshold: f64,
    names: String,
}

#[async_trait]
impl DatasetTest for Entities {
    fn needs(&self) -> Vec<Need> {
        self.fields().map(Need::values).collect()
    }

    fn sweep(&self, engine: &Engine, _: usize) -> Option<Box<dyn Sweep>> {
        Some(Box::new(Resolving::new(self.clone(), engine.reservation("entity candidates"))))
    }

    async fn judge(&self, inputs: &Inputs<'_>, _: &Totals) -> Result<Judgement> {
        let exact = self.targets.iter().filter(|target| target.is_exact());
        let key = exact.map(|target| (target.field.clone(), KeyForm::Native)).collect();
        let paths: Vec<_> = self.fields().map(|field| field.path.clone()).collect();
        let mut parts = inputs.sweep(inputs.target().keyed("rows", key, &paths)?, &[]).await?;
        let mut at_fault: Vec<Vec<u64>> = Vec::new();
        while let Some(part) = parts.try_next().await? {
            at_fault.extend(postcard::from_bytes::<Vec<_>>(&part)?);
        }
        at_fault.iter_mut().for_each(|positions| positions.sort_unstable());
        at_fault.sort_unstable();

        let rows =
            || at_fault.iter().zip(1..).flat_map(|(positions, entity)| positions.iter().map(move |&at| (at, entity)));
        let (positions, entities): (Vec<u64>, Vec<i64>) = rows().take(source_record_limit(inputs.data)).unzip();
        let source_records =
            inputs.records(&positions, |index| Some((ENTITY_ID, Value::Integer(entities[index])))).await?;
        let (count, names, name) = (at_fault.len(), &self.names, &self.distinction.name);
        let breach = Breach::new(
            format!("{count} entities resolved from '{names}' have more than one value of '{name}'"),
            count as f64,
        );
        Ok((count > 0)
            .then_some(Breach { anomalous_records: Some(rows().count() as u64), source_records, ..breach })
            .into())
    }
}

impl Entities {
    fn fields(&self) -> impl Iterator<Item = &Field> {
        self.targets.iter().map(|target| &target.field).chain([&self.distinction])
    }
}
