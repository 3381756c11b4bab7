//! What a rule gives the engine. Filters, coverage, misfits and roll-up are the engine's own business.

use std::collections::BTreeMap;
use std::fmt::{self, Debug};
use std::sync::{Arc, OnceLock};

use arrow::buffer::BooleanBuffer;
use arrow::datatypes::i256;
use async_trait::async_trait;
use bigdecimal::BigDecimal;
use model::{CellLocation, FieldPath, JsonObject, Message};
use serde::{Deserialize, Serialize};
use sources::Statistics;

use super::{Need, Sql};
use crate::scan::{Explanation, Inputs, Known, Memo, Row, Rows, Sweep};
use crate::{Engine, Result};

/// A check's test, bound to a container's schema.
#[derive(Debug)]
pub(crate) struct Built {
    /// One sentence, with no full stop.
    pub meaning: String,
    pub test: Test,
    pub warnings: Vec<String>,
    /// The fields that the properties name, for a rule that derives them.
    pub derived_fields: Vec<String>,
    /// Properties that the rule fills in when the check is saved.
    pub stored: JsonObject,
    /// The reference container, if the rule has one.
    pub reference: Option<i64>,
    /// The SQL in the properties.
    pub sql: Vec<Arc<Sql>>,
}

impl Built {
    pub fn by_row(meaning: String, test: impl RowTest + 'static) -> Self {
        Self::new(meaning, Test::ByRow(Box::new(test)))
    }

    pub fn by_dataset(meaning: String, test: impl DatasetTest + 'static) -> Self {
        Self::new(meaning, Test::ByDataset(Box::new(test)))
    }

    fn new(meaning: String, test: Test) -> Self {
        let (warnings, derived_fields, sql) = (Vec::new(), Vec::new(), Vec::new());
        Self { meaning, test, warnings, derived_fields, stored: JsonObject::new(), reference: None, sql }
    }
}

#[derive(Debug)]
pub(crate) enum Test {
    ByRow(Box<dyn RowTest>),
    ByDataset(Box<dyn DatasetTest>),
}

impl Test {
    pub fn needs(&self) -> Vec<Need> {
        match self {
            Self::ByRow(test) => test.needs(),
            Self::ByDataset(test) => test.needs(),
        }
    }
}

/// A test that each row passes or fails.
#[async_trait]
pub(crate) trait RowTest: Debug + Send + Sync {
    fn needs(&self) -> Vec<Need>;

    /// A bit for each row that fails.
    fn failures(&self, rows: &Rows, memo: &mut Memo) -> Result<BooleanBuffer>;

    /// The Record message and offending cells of a row that failed.
    fn explain(&self, row: &Row) -> Result<Explanation>;

    fn shape_message(&self, share: Share) -> String;

    /// Groups or joins before the pass, for a test that depends on other rows.
    async fn prepare(&self, _inputs: &Inputs<'_>) -> Result<()> {
        Ok(())
    }

    /// Where it keeps what it prepared, so that this can be sent to executors.
    fn known(&self) -> Option<&OnceLock<Known>> {
        None
    }

    /// What [`Inputs::sweep`] runs.
    fn sweep(&self) -> Option<Box<dyn Sweep>> {
        None
    }

    /// The field whose file statistics could prove that every row passes.
    fn provable_field(&self) -> Option<&FieldPath> {
        None
    }

    fn proven_by(&self, _statistics: &Statistics) -> bool {
        false
    }

    /// Adds the kept rows to the check's measurement, whose mean is recorded.
    fn measure(&self, _rows: &Rows, _kept: &BooleanBuffer, _totals: &mut Totals) -> Result<()> {
        Ok(())
    }

    fn traits(&self) -> Traits {
        Traits::default()
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Traits {
    /// It gives one Shape anomaly at any coverage.
    pub shape_only: bool,
    /// Its verdict on a row can change while the row's file does not, so an incremental scan skips nothing.
    pub whole_container: bool,
    /// Its own message shows a misfit as written.
    pub explains_misfits: bool,
    /// The filter is named in words, not in square brackets.
    pub filter_in_words: bool,
}

/// A test of the rows together, or of the container itself.
#[async_trait]
pub(crate) trait DatasetTest: Debug + Send + Sync {
    /// The values that it reads. A row with a misfit among them fails the check.
    fn needs(&self) -> Vec<Need> {
        Vec::new()
    }

    /// Takes what it needs from the kept rows of a batch, in the pass that all checks share.
    fn gather(&self, _rows: &Rows, _kept: &BooleanBuffer, _totals: &mut Totals) -> Result<()> {
        Ok(())
    }

    /// What [`Inputs::sweep`] runs. `records` is the most source records that are wanted.
    fn sweep(&self, _engine: &Engine, _records: usize) -> Option<Box<dyn Sweep>> {
        None
    }

    async fn judge(&self, inputs: &Inputs<'_>, totals: &Totals) -> Result<Judgement>;
}

/// What a test gathers. It merges by addition.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Totals {
    /// The rows that the filter left.
    pub rows: u64,
    /// The values that were added up.
    pub values: u64,
    pub float_sum: f64,
    /// The sum of the floats' sizes, which bounds the rounding error.
    pub float_size: f64,
    pub counts: BTreeMap<i64, u64>,
    pub greatest: Option<i64>,
    exact_sum: (u128, i128),
}

impl Totals {
    pub fn add_exact(&mut self, steps: i256) {
        self.exact_sum = self.exact().wrapping_add(steps).to_parts();
    }

    /// In steps of the column's scale.
    pub fn exact(&self) -> i256 {
        i256::from_parts(self.exact_sum.0, self.exact_sum.1)
    }

    pub fn merge(&mut self, other: Self) {
        self.rows += other.rows;
        self.values += other.values;
        self.float_sum += other.float_sum;
        self.float_size += other.float_size;
        self.greatest = self.greatest.max(other.greatest);
        self.add_exact(other.exact());
        for (key, count) in other.counts {
            *self.counts.entry(key).or_default() += count;
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Judgement {
    pub breach: Option<Breach>,
    pub measurement: Option<f64>,
}

impl From<Option<Breach>> for Judgement {
    fn from(breach: Option<Breach>) -> Self {
        Self { breach, measurement: None }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Breach {
    pub message: Message,
    /// Higher is worse. A dismissed anomaly returns when this grows.
    pub severity: f64,
    pub partition: Option<String>,
    pub anomalous_records: Option<u64>,
    /// JSON objects.
    pub source_records: Vec<String>,
    /// The offending cells of those.
    pub locations: Vec<CellLocation>,
}

impl Breach {
    pub fn new(message: impl Into<String>, severity: f64) -> Self {
        Self { message: Message::new(message), severity, ..Self::default() }
    }
}

/// So many failing out of so many. Shown as `4.000% of 100 records (4)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Share {
    pub failed: u64,
    pub of: u64,
}

impl Share {
    /// With three decimals, halves rounded up.
    pub fn percent(self) -> String {
        let of = u128::from(self.of.max(1));
        let thousandths = (u128::from(self.failed) * 200_000 + of) / (2 * of);
        format!("{}.{:03}", thousandths / 1000, thousandths % 1000)
    }

    pub fn fraction(self) -> f64 {
        self.failed as f64 / self.of.max(1) as f64
    }

    /// Exact on the decimal as written: a share right at the threshold passes.
    pub fn misses(self, coverage: f64) -> bool {
        let coverage = crate::values::parse_number(&format!("{coverage:e}")).unwrap_or_else(|| 1.into());
        coverage * BigDecimal::from(self.of) > self.of - self.failed
    }
}

impl std::ops::AddAssign for Share {
    fn add_assign(&mut self, other: Self) {
        self.failed += other.failed;
        self.of += other.of;
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}% of {} records ({})", self.percent(), self.of, self.failed)
    }
}
