//! From rows to the entities at fault. The rows' key is their exact targets, so a block is never split.

use std::collections::BTreeMap;

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::UInt64Type;
use async_trait::async_trait;
use datafusion::execution::memory_pool::MemoryReservation;
use foldhash::HashMap;

use super::target::Cell;
use super::{Entities, blocking};
use crate::Result;
use crate::column::Leaf;
use crate::render::Value;
use crate::scan::{KEY, POSITION, Sweep};
use crate::values::KeyForm;

/// The rows that have one combination of target values.
struct Candidate {
    cells: Vec<Cell>,
    /// Each value of the distinction field among them, with the position of its first row.
    distinctions: HashMap<Vec<u8>, u64>,
}

pub(super) struct Resolving {
    rule: Entities,
    /// The different rows, grouped by their exact targets.
    blocks: HashMap<Vec<u8>, BTreeMap<Vec<u8>, Candidate>>,
    memory: MemoryReservation,
}

impl Resolving {
    pub fn new(rule: Entities, memory: MemoryReservation) -> Self {
        Self { rule, blocks: HashMap::default(), memory }
    }
}

#[async_trait]
impl Sweep for Resolving {
    fn take(&mut self, batch: RecordBatch) -> Result<Vec<u8>> {
        let Self { rule, blocks, memory } = self;
        let columns =
            rule.fields().map(|field| Ok(Leaf::of(&batch, &field.path)?.values)).collect::<Result<Vec<_>>>()?;
        let positions = batch[POSITION].as_primitive::<UInt64Type>().values();
        for (row, (block, &position)) in batch[KEY].as_binary::<i32>().iter().flatten().zip(positions).enumerate() {
            let values: Vec<_> = columns.iter().map(|column| Value::at(column, row)).collect();
            let targets = || rule.targets.iter().zip(&values);
            if targets().any(|(target, value)| target.is_exact() && value.is_null()) {
                continue;
            }
            let (mut key, mut distinction, mut added) = (Vec::new(), Vec::new(), 0);
            targets().for_each(|(_, value)| KeyForm::Native.write(value, &mut key));
            let candidate = blocks.entry(block.to_vec()).or_default().entry(key).or_insert_with_key(|key| {
                added = 256 + 8 * key.len();
                let cells = targets().map(|(target, value)| target.cell(value)).collect();
                Candidate { cells, distinctions: HashMap::default() }
            });
            if let Some(value) = values.last().filter(|value| !value.is_null()) {
                KeyForm::Native.write(value, &mut distinction);
                let first = candidate.distinctions.entry(distinction).or_insert_with(|| {
                    added += 96;
                    position
                });
                *first = position.min(*first);
            }
            if added > 0 {
                memory.try_grow(added)?;
            }
        }
        Ok(Vec::new())
    }

    /// For each entity at fault, the position of one row for each of its values.
    async fn finish(&mut self) -> Result<Vec<u8>> {
        let mut at_fault: Vec<Vec<u64>> = Vec::new();
        for block in std::mem::take(&mut self.blocks).into_values() {
            let mut block: Vec<_> = block.into_values().collect();
            let cells: Vec<_> = block.iter().map(|candidate| candidate.cells.as_slice()).collect();
            let entities = blocking::cluster(&cells, &self.rule.targets, self.rule.threshold).await?;
            let mut members = HashMap::<usize, HashMap<Vec<u8>, u64>>::default();
            for (candidate, entity) in block.iter_mut().zip(entities) {
                // Rows that score too little against their own copies are each an entity of their own.
                let Some(entity) = entity else { continue };
                for (value, position) in candidate.distinctions.drain() {
                    let first = members.entry(entity).or_default().entry(value).or_insert(position);
                    *first = position.min(*first);
                }
            }
            at_fault.extend(
                members.into_values().filter(|values| values.len() > 1).map(|values| values.into_values().collect()),
            );
        }
        Ok(postcard::to_stdvec(&at_fault)?)
    }
}
