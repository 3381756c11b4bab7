//! dataDiff and isReplicaOf. Both sides are sorted together by their key, and paired one key at a time.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch};
use async_trait::async_trait;
use datafusion::common::ScalarValue;
use datafusion::execution::memory_pool::MemoryReservation;
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder, ident, lit};
use futures::TryStreamExt;
use model::{CellLocation, Dimension, Field, Invalid};
use serde::{Deserialize, Serialize};
use sources::arrow_type;

use super::field_pair::Likeness;
use crate::check::{
    Accepts, Breach, Built, Check, DatasetTest, FieldCount, Judgement, Kind, Need, Property, Rule, Totals,
};
use crate::render::Value;
use crate::scan::{Inputs, KEY, POSITION, Side, Sweep, column, source_record_limit};
use crate::values::KeyForm;
use crate::{Engine, Result};

pub(crate) const CHANGES: &[&str] = &["added", "removed", "changed"];
pub(crate) const ID_FIELDS: Property =
    Property::optional("id_field_names", Kind::List(&Kind::Field), "The fields on which rows are paired.");
pub(crate) const PASSTHROUGH_FIELDS: Property = Property::optional(
    "passthrough_field_names",
    Kind::List(&Kind::Field),
    "Fields that are shown but never compared.",
);
pub(crate) const DIFF: Rule = Rule {
    weight: 3,
    dimension: Some(Dimension::Conformity),
    fields: FieldCount::OneOrMore,
    example: r#"{"fields": ["total", "status"], "properties": {"ref_container_id": 2, "id_field_names": ["order_id"]}}"#,
    build: diff,
    ..Rule::BY_DATASET
};

const IN_TARGET: &str = "in_target";
const STATUS: &str = "_status";
/// Within one key, how many of the other side's rows a row is tried against. Both are in order, so its match is near.
const CANDIDATES: usize = 2000;

/// A field on both sides.
#[derive(Clone, Debug)]
struct Pair {
    left: Field,
    right: Field,
    role: Role,
}

#[derive(Clone, Debug)]
enum Role {
    Id,
    Compared(Likeness),
    /// A side that lacks the field shows NULL, and the pair has the other side's field in its place.
    Shown {
        in_target: bool,
        in_reference: bool,
    },
}

impl Pair {
    fn is_on(&self, is_target: bool) -> bool {
        match self.role {
            Role::Shown { in_target, in_reference } => {
                if is_target {
                    in_target
                } else {
                    in_reference
                }
            }
            _ => true,
        }
    }
}

fn diff(check: &Check) -> Result<Built, Invalid> {
    let (target, reference) = (check.container(), check.reference()?);
    let mut pairs: Vec<Pair> = Vec::new();
    let listed = check.fields.iter().map(|field| field.name.as_str()).collect();
    let ids = check.properties.texts(ID_FIELDS.name);
    let groups = [
        (ID_FIELDS.name, ids.clone()),
        (PASSTHROUGH_FIELDS.name, check.properties.texts(PASSTHROUGH_FIELDS.name)),
        ("ref_container_id", listed),
    ];
    for (property, name) in groups.iter().flat_map(|(property, names)| names.iter().map(move |name| (*property, *name)))
    {
        if pairs.iter().all(|pair| pair.left.name != name) {
            let [mut on_left, mut on_right] = [target, reference];
            let [in_target, in_reference] = [target, reference].map(|side| side.schema.field(name).is_some());
            match (property == PASSTHROUGH_FIELDS.name, in_target, in_reference) {
                (true, true, false) => on_right = target,
                (true, false, true) => on_left = reference,
                _ => {}
            }
            let left = check.other_field(property, name, Accepts::Scalars, on_left)?;
            let right = check.other_field(property, name, Accepts::Scalars, on_right)?;
            let role = match property {
                "id_field_names" => Role::Id,
                "passthrough_field_names" => Role::Shown { in_target, in_reference },
                _ => Role::Compared(Likeness::of(check, &left, &right)),
            };
            pairs.push(Pair { left, right, role });
        }
    }
    let chosen = check.properties.texts("diff_change_types");
    let changes: Vec<_> =
        CHANGES.iter().copied().filter(|change| chosen.is_empty() || chosen.contains(change)).collect();
    if ids.is_empty() && changes == ["changed"] {
        return Err(Invalid::new(
            &["properties", ID_FIELDS.name],
            "Only paired rows can count as changed, so give id_field_names",
        ));
    }
    let paired = if ids.is_empty() { String::new() } else { format!(", paired on {}", ids.join(", ")) };
    let meaning = format!(
        "no row is {} between this container and {}, judged by {}{paired}",
        changes.join(" or "),
        reference.name,
        check.field_names()
    );
    let names = [reference.name.clone(), target.name.clone(), target.datastore_name.clone()];
    let test = Diff { pairs, has_ids: !ids.is_empty(), changes, reference: reference.id, names };
    Ok(Built { reference: Some(reference.id), ..Built::by_dataset(meaning, test) })
}

#[derive(Clone, Debug)]
struct Diff {
    pairs: Vec<Pair>,
    has_ids: bool,
    changes: Vec<&'static str>,
    reference: i64,
    /// The reference, the target and the datastore.
    names: [String; 3],
}

/// A row of the sorted batches, whose columns are each pair's left and right value, then the hidden ones.
type Held = (Arc<RecordBatch>, usize);

#[derive(Default, Serialize, Deserialize)]
struct Found {
    left_rows: u64,
    right_rows: u64,
    differing: u64,
    /// Each with its key and its cells, in the order of the keys.
    records: Vec<(Vec<u8>, String, Vec<CellLocation>)>,
    limit: usize,
    /// The key whose rows are being paired.
    key: Vec<u8>,
}

impl Found {
    fn merge(&mut self, other: Self, limit: usize) {
        self.left_rows += other.left_rows;
        self.right_rows += other.right_rows;
        self.differing += other.differing;
        self.records.extend(other.records);
        self.records.sort_by(|a, b| a.0.cmp(&b.0));
        self.records.truncate(limit);
    }
}

struct Pairing {
    diff: Diff,
    left: Vec<Held>,
    right: Vec<Held>,
    found: Found,
    memory: MemoryReservation,
}

#[async_trait]
impl Sweep for Pairing {
    fn take(&mut self, batch: RecordBatch) -> Result<Vec<u8>> {
        let (Self { diff, left, right, found, memory }, batch) = (self, Arc::new(batch));
        let keys = batch[KEY].as_binary::<i32>();
        for (row, in_target) in batch[IN_TARGET].as_boolean().values().iter().enumerate() {
            if found.key != keys.value(row) {
                diff.pair_up(left, right, found);
                keys.value(row).clone_into(&mut found.key);
            }
            if in_target { &mut *left } else { &mut *right }.push((batch.clone(), row));
        }
        memory.try_resize((left.len() + right.len()) * (32 + 32 * diff.pairs.len()))?;
        Ok(Vec::new())
    }

    async fn finish(&mut self) -> Result<Vec<u8>> {
        self.diff.pair_up(&mut self.left, &mut self.right, &mut self.found);
        Ok(serde_json::to_vec(&self.found)?)
    }
}

#[async_trait]
impl DatasetTest for Diff {
    fn needs(&self) -> Vec<Need> {
        self.pairs.iter().filter(|pair| pair.is_on(true)).map(|pair| Need::values(&pair.left)).collect()
    }

    fn sweep(&self, engine: &Engine, limit: usize) -> Option<Box<dyn Sweep>> {
        let (found, memory) = (Found { limit, ..Found::default() }, engine.reservation("rows with one key"));
        Some(Box::new(Pairing { diff: self.clone(), left: Vec::new(), right: Vec::new(), found, memory }))
    }

    async fn judge(&self, inputs: &Inputs<'_>, _: &Totals) -> Result<Judgement> {
        let reference = inputs.reference(self.reference, None).await?;
        let both = LogicalPlanBuilder::from(self.side(&inputs.target(), true)?).union(self.side(&reference, false)?)?;
        let (mut parts, mut found) = (inputs.sweep(both.build()?, &[KEY, POSITION]).await?, Found::default());
        while let Some(part) = parts.try_next().await? {
            found.merge(serde_json::from_slice(&part)?, source_record_limit(inputs.data));
        }

        let (Found { left_rows, right_rows, differing, .. }, [reference, target, datastore]) = (&found, &self.names);
        let opening = if *differing == 1 {
            "There is 1 record that differs".to_owned()
        } else {
            format!("There are {differing} records that differ")
        };
        let message = format!(
            "{opening} between '{reference}' ({right_rows} records) and '{target}' ({left_rows} records) in '{datastore}'"
        );
        let numbered = found.records.iter().enumerate();
        let locations = numbered
            .flat_map(|(record, (.., cells))| cells.iter().map(move |cell| CellLocation { record, ..cell.clone() }));
        let breach = Breach {
            anomalous_records: Some(*differing),
            source_records: found.records.iter().map(|(_, record, _)| record.clone()).collect(),
            locations: locations.collect(),
            ..Breach::new(message, *differing as f64)
        };
        Ok((*differing > 0).then_some(breach).into())
    }
}

impl Diff {
    fn side(&self, side: &Side, is_target: bool) -> Result<LogicalPlan> {
        let own = |pair: &Pair| if is_target { pair.left.clone() } else { pair.right.clone() };
        let in_key = |pair: &Pair| {
            let form = KeyForm::between(&pair.left.data_type, &pair.right.data_type);
            match &pair.role {
                Role::Id => Some((own(pair), form)),
                // Values with a margin cannot be sorted together, so they are compared within each key.
                Role::Compared(likeness) if !self.has_ids && likeness.margin.is_zero() => {
                    Some((own(pair), if likeness.ignores_whitespace { KeyForm::Squeezed } else { form }))
                }
                _ => None,
            }
        };
        let paths: Vec<_> = self.pairs.iter().filter(|pair| pair.is_on(is_target)).map(|pair| own(pair).path).collect();
        let rows = side.keyed(
            if is_target { "target" } else { "reference" },
            self.pairs.iter().filter_map(in_key).collect(),
            &paths,
        )?;
        let mut columns = Vec::new();
        for (pair, is_left) in self.pairs.iter().flat_map(|pair| [(pair, true), (pair, false)]) {
            let field = if is_left { &pair.left } else { &pair.right };
            let is_own = is_left == is_target && pair.is_on(is_target);
            let value =
                if is_own { column(field) } else { lit(ScalarValue::try_new_null(&arrow_type(&field.data_type))?) };
            columns.push(value.alias(format!("value_{}", columns.len())));
        }
        columns.extend([ident(KEY), ident(POSITION), lit(is_target).alias(IN_TARGET)]);
        Ok(LogicalPlanBuilder::from(rows).project(columns)?.build()?)
    }

    /// Equal rows cancel one to one. Of the rest, those with one identifier are changed.
    fn pair_up(&self, left: &mut Vec<Held>, right: &mut Vec<Held>, found: &mut Found) {
        found.left_rows += left.len() as u64;
        found.right_rows += right.len() as u64;
        for (rows, side) in [(&mut *left, 0), (&mut *right, 1)] {
            rows.sort_by(|a, b| self.order(a, b, side));
        }
        let (mut waiting, mut passed, mut removed): (VecDeque<_>, _, _) =
            (right.drain(..).collect(), Vec::new(), Vec::new());
        for row in left.drain(..) {
            match waiting.iter().take(CANDIDATES).position(|other| self.same(&row, other)) {
                Some(partner) => {
                    waiting.remove(partner);
                    // Rows that many later ones have overtaken will find no partner.
                    passed.extend(waiting.drain(..partner.saturating_sub(CANDIDATES / 2)));
                }
                None => removed.push(row),
            }
        }
        let mut added = passed.into_iter().chain(waiting);
        for row in &removed {
            let partner = if self.has_ids { added.next() } else { None };
            self.report(if partner.is_some() { "changed" } else { "removed" }, Some(row), partner.as_ref(), found);
        }
        added.for_each(|row| self.report("added", None, Some(&row), found));
    }

    fn compared(&self) -> impl Iterator<Item = (usize, &Likeness)> {
        self.pairs.iter().enumerate().filter_map(|(index, pair)| match &pair.role {
            Role::Compared(likeness) if self.has_ids || !likeness.margin.is_zero() => Some((index, likeness)),
            _ => None,
        })
    }

    fn same(&self, left: &Held, right: &Held) -> bool {
        self.compared().all(|(pair, likeness)| likeness.holds(&value(left, pair, 0), &value(right, pair, 1)))
    }

    fn order(&self, a: &Held, b: &Held, side: usize) -> std::cmp::Ordering {
        let by = |(pair, _): (usize, &Likeness)| {
            let (a, b) = (value(a, pair, side), value(b, pair, side));
            match (a.approximate(), b.approximate()) {
                (Some(a), Some(b)) => a.total_cmp(&b),
                _ => (a.is_null(), a.to_string()).cmp(&(b.is_null(), b.to_string())),
            }
        };
        self.compared().map(by).find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
    }

    /// This container's values that differ in a pair of rows. A row with no partner is at fault by its status.
    fn locate(&self, status: &str, rows: Option<(&Held, &Held)>, record: usize) -> Vec<CellLocation> {
        let cell = |field: &str, path: String, value: &Value| {
            let value = serde_json::from_str(&value.cell_text()).unwrap_or_default();
            CellLocation { field: field.to_owned(), path, value, record }
        };
        let Some((left, right)) = rows else { return vec![cell(STATUS, STATUS.into(), &Value::Text(status))] };
        let differing = |(pair, likeness): (usize, &Likeness)| {
            let (name, own) = (&self.pairs[pair].left.name, value(left, pair, 0));
            (!likeness.holds(&own, &value(right, pair, 1))).then(|| cell(name, format!("{name}.left"), &own))
        };
        self.compared().filter_map(differing).collect()
    }

    fn report(&self, status: &str, left: Option<&Held>, right: Option<&Held>, found: &mut Found) {
        if !self.changes.contains(&status) {
            return;
        }
        found.differing += 1;
        if found.records.len() < found.limit {
            let cells = self.locate(status, left.zip(right), 0).into_iter().collect();
            let mut record = vec![(STATUS, Value::Text(status))];
            for (index, pair) in self.pairs.iter().enumerate() {
                let [a, b] =
                    [(left, 0), (right, 1)].map(|(row, side)| row.map_or(Value::Null, |row| value(row, index, side)));
                record.push((
                    &pair.left.name,
                    match pair.role {
                        Role::Id => {
                            if left.is_some() {
                                a
                            } else {
                                b
                            }
                        }
                        _ => Value::Struct(vec![("left", a), ("right", b)]),
                    },
                ));
            }
            found.records.push((found.key.clone(), Value::Struct(record).record_text(), cells));
        }
    }
}

fn value((batch, row): &Held, pair: usize, side: usize) -> Value<'_> {
    Value::at(batch.column(2 * pair + side), *row)
}
