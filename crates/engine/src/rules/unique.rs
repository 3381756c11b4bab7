use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use arrow::array::{Array, ArrayRef, AsArray, Int32Array, RecordBatch};
use arrow::buffer::{BooleanBuffer, ScalarBuffer};
use arrow::datatypes::UInt64Type;
use async_trait::async_trait;
use foldhash::fast::FixedState;
use model::{Field, Invalid, Message};

use super::shared::{flag_warning, shape};
use crate::check::{ArrayMode, Built, Check, FieldCount, Need, RowTest, Rule, Share, Traits};
use crate::column::Strings;
use crate::render::Value;
use crate::scan::{Explanation, Inputs, KEY, Known, Marks, Memo, POSITION, Row, Rows, Sweep, bits};
use crate::values::KeyForm;
use crate::{Error, Result};

pub(super) const RULE: Rule = Rule {
    name: "unique",
    documentation: "No two rows have the same values in the fields.\n\n\
        NULL is a value here, so two NULLs are duplicates. Every row of a repeated group counts as failing, and \
        the check gives one Shape anomaly. On an array it compares whole arrays between rows. With \
        `is_element_context` it tests instead that no element repeats within a row, and gives Record anomalies.",
    weight: 2,
    fields: FieldCount::OneOrMore,
    arrays: ArrayMode::DualMode,
    example: r#"{"fields": ["order_id"]}"#,
    build,
    ..Rule::BY_ROW
};

/// Up to this many elements, comparing all pairs beats sorting.
const SHORT_ARRAY: usize = 16;

fn build(check: &Check) -> Result<Built, Invalid> {
    let names = check.field_names();
    match (check.is_element_context(), check.fields.len()) {
        (true, 1) => Ok(Built::by_row(
            format!("no element repeats within a row's {names}"),
            WithinArray(Need::values(check.field())),
        )),
        (true, _) => {
            Err(Invalid::new(&["fields"], "With is_element_context, unique takes one array. Make a check for each"))
        }
        (false, _) => {
            let arrays = check.fields.iter().filter(|field| field.is_array());
            let warnings = arrays
                .map(|field| flag_warning(&field.name, "whole arrays between rows", "the elements within each row"));
            let meaning = format!("no two rows have the same {names}");
            let test = AcrossRows { fields: check.fields.clone(), names, repeated: OnceLock::new() };
            Ok(Built { warnings: warnings.collect(), ..Built::by_row(meaning, test) })
        }
    }
}

#[derive(Debug)]
struct AcrossRows {
    fields: Vec<Field>,
    names: String,
    repeated: OnceLock<Known>,
}

#[async_trait]
impl RowTest for AcrossRows {
    fn needs(&self) -> Vec<Need> {
        self.fields.iter().map(Need::values).collect()
    }

    /// Sorting spills to disk, and leaves the copies of a key side by side with their positions.
    async fn prepare(&self, inputs: &Inputs<'_>) -> Result<()> {
        let key = self.fields.iter().map(|field| (field.clone(), KeyForm::Native)).collect();
        let found = inputs.sweep(inputs.target().keyed("rows", key, &[])?, &[KEY]).await?;
        let repeated = Marks::collect(found).await?;
        self.repeated.get_or_init(|| Known::Failing(repeated));
        Ok(())
    }

    fn known(&self) -> Option<&OnceLock<Known>> {
        Some(&self.repeated)
    }

    fn sweep(&self) -> Option<Box<dyn Sweep>> {
        Some(Box::<Repeats>::default())
    }

    fn failures(&self, rows: &Rows, _: &mut Memo) -> Result<BooleanBuffer> {
        match self.repeated.get() {
            Some(Known::Failing(repeated)) => Ok(repeated.among(rows)),
            _ => Err(Error::new("Internal error: the rows were not grouped")),
        }
    }

    fn explain(&self, row: &Row) -> Result<Explanation> {
        Ok(Explanation { cells: self.fields.iter().map(|field| row.cell(field)).collect(), ..Explanation::default() })
    }

    fn shape_message(&self, share: Share) -> String {
        shape(&self.names, share, "contain duplicate values")
    }

    fn traits(&self) -> Traits {
        Traits { shape_only: true, whole_container: true, ..Traits::default() }
    }
}

/// Names the rows whose key is also their neighbour's.
#[derive(Default)]
struct Repeats {
    /// No key is empty.
    last_key: Vec<u8>,
    /// The first row with that key, until a second one comes.
    unnamed: Option<u64>,
}

impl Sweep for Repeats {
    fn take(&mut self, batch: RecordBatch) -> Result<Vec<u8>> {
        let (positions, mut found) = (batch[POSITION].as_primitive::<UInt64Type>().values(), Vec::new());
        for (key, &position) in batch[KEY].as_binary::<i32>().iter().flatten().zip(positions) {
            if key != self.last_key {
                key.clone_into(&mut self.last_key);
                self.unnamed = Some(position);
            } else if self.unnamed == Some(position) {
                return Err(Error::new("Internal error: a row was read twice"));
            } else {
                self.unnamed.take().into_iter().chain([position]).for_each(|row| Marks::write(row, &mut found));
            }
        }
        Ok(found)
    }
}

#[derive(Debug)]
struct WithinArray(Need);

impl RowTest for WithinArray {
    fn needs(&self) -> Vec<Need> {
        vec![self.0.clone()]
    }

    fn failures(&self, rows: &Rows, memo: &mut Memo) -> Result<BooleanBuffer> {
        let leaf = rows.leaf(&self.0)?;
        let hashes = distinct_keys(&leaf.values, memo).unwrap_or_else(|| hashes(&leaf.values).into());
        let longest = match &leaf.lists[..] {
            [list] => list.offsets().windows(2).fold(0, |most, ends| most.max(ends[1] - ends[0])) as usize,
            _ => (0..rows.len()).map(|row| leaf.span(row..row + 1).len()).max().unwrap_or(0),
        };
        let suspects = leaf.rows_holding(seen_within(&hashes, longest), leaf.lists.len());
        let fails = |&row: &usize| {
            let span = leaf.span(row..row + 1);
            has_equal(&hashes[span.clone()]) && repeats(&leaf.values, span).next().is_some()
        };
        Ok(bits(rows.len(), suspects.set_indices().filter(fails)))
    }

    fn explain(&self, row: &Row) -> Result<Explanation> {
        let leaf = row.leaf(&self.0)?;
        let cells =
            row.cells(&self.0, &leaf, leaf.lists.len(), repeats(&leaf.values, leaf.span(row.index..row.index + 1)));
        Ok(Explanation {
            message: Message::new(format!("The field '{}' has an array containing duplicate elements", self.0.name)),
            cells,
        })
    }

    fn shape_message(&self, share: Share) -> String {
        shape(&self.0.name, share, "have arrays containing duplicate elements")
    }
}

/// A dictionary's keys serve as hashes if no two of its entries are equal, which the memo then holds as one bit.
fn distinct_keys(values: &ArrayRef, memo: &mut Memo) -> Option<ScalarBuffer<i32>> {
    let dictionary = values.as_dictionary_opt().filter(|_| values.logical_null_count() == 0)?;
    let (keys, entries): (&Int32Array, _) = (dictionary.keys(), dictionary.values());
    if !memo.as_ref().is_some_and(|(known, _)| known.to_data().ptr_eq(&entries.to_data())) {
        let texts = entries.as_string_opt::<i32>().filter(|texts| texts.len() <= 16 * keys.len())?;
        let distinct = texts.iter().collect::<foldhash::HashSet<_>>().len() == texts.len();
        *memo = Some((entries.clone(), Arc::new(BooleanBuffer::from(vec![distinct]))));
    }
    memo.as_ref()?.1.value(0).then(|| keys.values().clone())
}

/// Equal for equal values.
fn hashes(values: &ArrayRef) -> Vec<i32> {
    let (hasher, mut key) = (FixedState::default(), Vec::new());
    match Strings::of(values).filter(|_| values.logical_null_count() == 0) {
        Some(texts) => (0..values.len()).map(|index| hasher.hash_one(texts.get(index)) as i32).collect(),
        None => {
            let hash = |index| {
                key.clear();
                KeyForm::Native.write(&Value::at(values, index), &mut key);
                hasher.hash_one(&key) as i32
            };
            (0..values.len()).map(hash).collect()
        }
    }
}

/// A bit for each hash that may have occurred less than `distance` places earlier. No branch depends on the rows.
fn seen_within(hashes: &[i32], distance: usize) -> BooleanBuffer {
    const BUCKETS: usize = 1 << 13;
    if hashes.len() < BUCKETS / 8 {
        return BooleanBuffer::new_set(hashes.len());
    }
    if distance <= SHORT_ARRAY {
        return equal_within(hashes, distance);
    }
    let mut last = [0_u32; BUCKETS];
    BooleanBuffer::collect_bool(hashes.len(), |at| {
        let earlier = std::mem::replace(&mut last[hashes[at] as usize % BUCKETS], at as u32);
        at - (earlier as usize) < distance
    })
}

/// Compares runs of 64 hashes with themselves at each distance, in vector instructions. Nearly all have no match.
fn equal_within(hashes: &[i32], distance: usize) -> BooleanBuffer {
    let word = |(run, start): (&[i32], usize)| {
        let Ok(run) = <&[i32; 64]>::try_from(run) else { return u64::MAX };
        let at_distance = |back: usize| {
            let Some(earlier) = start.checked_sub(back).and_then(|from| hashes[from..].first_chunk::<64>()) else {
                return u64::MAX;
            };
            match run.iter().zip(earlier).fold(0, |any, (a, b)| any | -i32::from(a == b)) {
                0 => 0,
                _ => run.iter().zip(earlier).rfold(0, |word, (a, b)| word << 1 | u64::from(a == b)),
            }
        };
        (1..distance).fold(0, |word, back| word | at_distance(back))
    };
    let words: Vec<u64> = hashes.chunks(64).zip((0..).step_by(64)).map(word).collect();
    BooleanBuffer::new(words.into(), 0, hashes.len())
}

fn has_equal(hashes: &[i32]) -> bool {
    if hashes.len() <= SHORT_ARRAY {
        return (1..hashes.len()).any(|index| hashes[..index].contains(&hashes[index]));
    }
    let mut sorted = hashes.to_vec();
    sorted.sort_unstable();
    sorted.windows(2).any(|pair| pair[0] == pair[1])
}

/// The positions in `span` whose value occurred earlier in it.
fn repeats(values: &ArrayRef, span: Range<usize>) -> impl Iterator<Item = usize> {
    let mut seen = foldhash::HashSet::default();
    span.filter(move |&index| {
        let mut key = Vec::new();
        KeyForm::Native.write(&Value::at(values, index), &mut key);
        !seen.insert(key)
    })
}
