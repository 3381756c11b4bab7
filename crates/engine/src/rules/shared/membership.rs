//! existsIn and notExistsIn: a set in memory while the reference is small, and a join by sorting once it is not.

use std::sync::{Arc, OnceLock};

use arrow::array::{AsArray, RecordBatch};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::UInt64Type;
use async_trait::async_trait;
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder, ident, lit};
use foldhash::HashSet;
use futures::TryStreamExt;
use model::{Field, Invalid};

use super::{REF_CONTAINER, REF_DATASTORE, REF_FILTER, shape};
use crate::check::{Accepts, Built, Check, Kind, Need, Property, RowTest, Rule, Share, Sql, Traits};
use crate::column::valid;
use crate::render::Value;
use crate::scan::{Explanation, Inputs, KEY, Known, Marks, Memo, POSITION, Row, Rows, Sweep};
use crate::values::KeyForm;
use crate::{Error, Result};

/// What a key costs in the set, besides its own bytes.
const ENTRY_BYTES: usize = 48;
/// On a cluster every task gets a copy of the set.
const MOST_SENT_BYTES: usize = 16 << 20;
const IN_TARGET: &str = "in_target";

pub(crate) const MEMBERSHIP: Rule = Rule {
    weight: 2,
    properties: &[
        REF_CONTAINER,
        REF_DATASTORE,
        Property::required("field_name", Kind::Text, "The reference's field."),
        REF_FILTER,
    ],
    ..Rule::BY_ROW
};

pub(crate) fn membership(check: &Check, wanted: bool) -> Result<Built, Invalid> {
    let (field, reference, filter) = (check.field(), check.reference()?, check.reference_filter()?);
    let other = check.other_field("field_name", check.properties.text("field_name"), Accepts::Scalars, reference)?;
    let place = if wanted { "among" } else { "not among" };
    let narrowed = filter.as_ref().map(|filter| format!(" where {}", filter.written)).unwrap_or_default();
    let meaning = format!("{} is {place} the values of {} in {}{narrowed}", field.name, other.name, reference.name);
    let (form, sql) = (KeyForm::between(&field.data_type, &other.data_type), filter.iter().cloned().collect());
    let test = Membership {
        field: field.clone(),
        other,
        form,
        wanted,
        reference: reference.id,
        filter,
        known: OnceLock::new(),
    };
    Ok(Built { reference: Some(reference.id), sql, ..Built::by_row(meaning, test) })
}

#[derive(Debug)]
struct Membership {
    field: Field,
    other: Field,
    form: KeyForm,
    wanted: bool,
    reference: i64,
    filter: Option<Arc<Sql>>,
    known: OnceLock<Known>,
}

#[async_trait]
impl RowTest for Membership {
    fn needs(&self) -> Vec<Need> {
        vec![Need::values(&self.field)]
    }

    async fn prepare(&self, inputs: &Inputs<'_>) -> Result<()> {
        let reference = inputs.reference(self.reference, self.filter.clone()).await?;
        let is_large = inputs.data.spread_of(&reference.reading).is_some();
        let reference = reference.keyed("reference", vec![(self.other.clone(), self.form)], &[])?;
        let values = if is_large { None } else { collect_values(inputs, reference.clone()).await? };
        let known = match values {
            Some(values) => values,
            None => {
                join(inputs, inputs.target().keyed("target", vec![(self.field.clone(), self.form)], &[])?, reference)
                    .await?
            }
        };
        self.known.get_or_init(|| known);
        Ok(())
    }

    fn known(&self) -> Option<&OnceLock<Known>> {
        Some(&self.known)
    }

    fn sweep(&self) -> Option<Box<dyn Sweep>> {
        Some(Box::new(Join { wanted: self.wanted, in_reference: Vec::new() }))
    }

    fn failures(&self, rows: &Rows, _: &mut Memo) -> Result<BooleanBuffer> {
        let (values, mut key) = (rows.leaf(&Need::values(&self.field))?.values, Vec::new());
        let failing = match self.known.get().ok_or_else(|| Error::new("Internal error: the reference was not read"))? {
            Known::Failing(marks) => marks.among(rows),
            Known::Values { keys, .. } => BooleanBuffer::collect_bool(rows.len(), |row| {
                key.clear();
                self.form.write(&Value::at(&values, row), &mut key);
                keys.contains(key.as_slice()) != self.wanted
            }),
        };
        Ok(&valid(&values) & &failing)
    }

    fn explain(&self, row: &Row) -> Result<Explanation> {
        let ending = format!("{} '{}'", if self.wanted { "does not exist in" } else { "exists in" }, self.other.name);
        Ok(Explanation { message: row.frame(&Need::values(&self.field), &ending), cells: vec![row.cell(&self.field)] })
    }

    fn shape_message(&self, share: Share) -> String {
        let ending = if self.wanted { "do not match any" } else { "do exist in" };
        shape(&self.field.name, share, &format!("{ending} '{}'", self.other.name))
    }

    fn traits(&self) -> Traits {
        Traits { explains_misfits: true, ..Traits::default() }
    }
}

/// None if the values would take more than a small part of the memory, which other checks need too.
async fn collect_values(inputs: &Inputs<'_>, reference: LogicalPlan) -> Result<Option<Known>> {
    let (memory, most) = (inputs.data.engine.reservation("reference values"), inputs.data.engine.memory_limit() / 16);
    let most = if inputs.data.spread_of(inputs.reading).is_some() { most.min(MOST_SENT_BYTES) } else { most };
    let (mut batches, mut keys) = (inputs.run(reference).await?, HashSet::<Box<[u8]>>::default());
    while let Some(batch) = batches.try_next().await? {
        let mut added = 0;
        for key in batch[KEY].as_binary::<i32>().iter().flatten() {
            if !keys.contains(key) {
                added += key.len() + ENTRY_BYTES;
                keys.insert(key.into());
            }
        }
        if memory.size() + added > most || memory.try_grow(added).is_err() {
            return Ok(None);
        }
    }
    Ok(Some(Known::Values { keys, _memory: memory }))
}

/// Sorts both sides together, so that each value's reference rows come just before its scanned rows.
async fn join(inputs: &Inputs<'_>, target: LogicalPlan, reference: LogicalPlan) -> Result<Known> {
    let tagged = |plan: LogicalPlan, in_target: bool| {
        LogicalPlanBuilder::from(plan).project([ident(KEY), ident(POSITION), lit(in_target).alias(IN_TARGET)])
    };
    let both = tagged(reference, false)?.union(tagged(target, true)?.build()?)?.build()?;
    Ok(Known::Failing(Marks::collect(inputs.sweep(both, &[KEY, IN_TARGET]).await?).await?))
}

/// Names the scanned rows that fail.
struct Join {
    wanted: bool,
    /// The reference's latest key. No key is empty.
    in_reference: Vec<u8>,
}

impl Sweep for Join {
    fn take(&mut self, batch: RecordBatch) -> Result<Vec<u8>> {
        let (keys, positions) = (batch[KEY].as_binary::<i32>(), batch[POSITION].as_primitive::<UInt64Type>());
        let mut found = Vec::new();
        for (row, in_target) in batch[IN_TARGET].as_boolean().values().iter().enumerate() {
            if !in_target {
                keys.value(row).clone_into(&mut self.in_reference);
            } else if (self.in_reference == keys.value(row)) != self.wanted {
                Marks::write(positions.value(row), &mut found);
            }
        }
        Ok(found)
    }
}
