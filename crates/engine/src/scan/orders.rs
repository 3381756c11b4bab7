//! A scan's work as orders to executors, which plan the same checks from their text.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use arrow::array::RecordBatch;
use datafusion::error::{DataFusionError, Result as PlanResult};
use datafusion::execution::SendableRecordBatchStream;
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use model::{ContainerInfo, Measurement, ScanCheck, ScanSettings};
use serde::{Deserialize, Serialize};

use super::data::Data;
use super::marks::{Known, Marks};
use super::planned::Planned;
use super::side::{Columns, Gaps, Side};
use super::sweep::{PackRuns, swept};
use super::unit::{Pass, UnitState};
use crate::check::Sql;
use crate::cluster::order::{Order, bytes_row, pack_array, unpack_array};
use crate::cluster::{Errand, Failure, Opened};
use crate::pass::{Reading, project_unit};
use crate::{CheckContext, Engine, Error, Result};

type Batches = BoxStream<'static, PlanResult<RecordBatch>>;

/// Checks as they were written, and all that planning them depends on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Written {
    container: ContainerInfo,
    others: Vec<ContainerInfo>,
    settings: ScanSettings,
    /// Each one's id, its spec as JSON, and its history.
    checks: Vec<(i64, String, Vec<Measurement>)>,
}

impl Written {
    pub fn new(data: &Data, checks: &[&Planned]) -> Result<Self> {
        let context = data.planned_in.get().ok_or_else(|| Error::new("Internal error: no check was planned"))?;
        let (container, mut others) = (context.container.clone(), context.others.clone());
        // The rest matter only for the names that they take.
        for other in others.iter_mut().filter(|other| checks.iter().all(|check| !check.others.contains(&other.id))) {
            other.schema = Default::default();
        }
        let check = |Planned { check, .. }: &&Planned| {
            Ok((check.id, serde_json::to_string(&check.spec)?, check.history.clone()))
        };
        Ok(Self {
            container,
            others,
            settings: data.settings.clone(),
            checks: checks.iter().map(check).collect::<Result<_>>()?,
        })
    }

    fn plan(self, engine: &Engine) -> Result<Vec<Planned>> {
        let Self { container, others, settings, checks } = self;
        let (known, context) = (container.schema.fields(), CheckContext { container, others });
        let plan = |(id, spec, history): (i64, String, _)| {
            let check = ScanCheck { history, ..ScanCheck::new(id, serde_json::from_str(&spec)?) };
            Planned::new(&check, &context, &known, &settings, engine)
        };
        checks.into_iter().map(plan).collect()
    }

    fn plan_one(self, engine: &Engine) -> Result<Planned> {
        self.plan(engine)?.pop().ok_or_else(|| Error::new("Internal error: an order has no check"))
    }
}

/// What the worker knows of one check on the units of one share.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Lookups {
    seen: Vec<(String, String)>,
    failing: Option<Marks>,
    /// By index into [`Planned::sql`]: its values on each unit.
    joined: Vec<(usize, Vec<Option<Vec<u8>>>)>,
}

impl Lookups {
    /// Only the values of these pieces of SQL.
    pub fn joined<'s>(sql: impl Iterator<Item = (usize, &'s Arc<Sql>)>, units: Range<usize>) -> Result<Self> {
        let mut joined = Vec::new();
        for (index, values) in sql.filter_map(|(index, sql)| Some((index, sql.joined()?))) {
            let of_unit = |unit: usize| values.get(unit).and_then(Option::as_ref).map(pack_array).transpose();
            joined.push((index, units.clone().map(of_unit).collect::<Result<_>>()?));
        }
        Ok(Self { joined, ..Self::default() })
    }

    fn give_to(self, check: &mut Planned) -> Result<()> {
        check.check.seen = Arc::new(self.seen.into_iter().collect());
        if let Some((known, marks)) = check.known().zip(self.failing) {
            known.get_or_init(|| Known::Failing(marks));
        }
        for (index, units) in self.joined {
            let values = units.iter().map(|bytes| bytes.as_deref().map(unpack_array).transpose());
            sql_at(check, index)?.set_joined(values.collect::<Result<_>>()?);
        }
        Ok(())
    }
}

fn sql_at(check: &Planned, index: usize) -> Result<&Arc<Sql>> {
    check.sql.get(index).ok_or_else(|| Error::new("Internal error: an executor planned a check differently"))
}

#[derive(Serialize, Deserialize)]
pub(crate) struct PassOrder {
    written: Written,
    wanted: Vec<usize>,
    whole_rows_left: Vec<usize>,
    /// For each check, the keys of its reference if that is small.
    keys: Vec<Option<Vec<Box<[u8]>>>>,
}

impl PassOrder {
    pub fn pass(self, engine: &Engine, lookups: Vec<Lookups>) -> Result<impl crate::pass::Fold + use<>> {
        let use_statistics = self.written.settings.use_statistics;
        let mut checks = self.written.plan(engine)?;
        for ((check, lookups), keys) in checks.iter_mut().zip(lookups).zip(self.keys) {
            lookups.give_to(check)?;
            if let Some((known, keys)) = check.known().zip(keys) {
                let _memory = engine.reservation("reference values");
                known.get_or_init(|| Known::Values { keys: keys.into_iter().collect(), _memory });
            }
        }
        let whole_rows_left = self.whole_rows_left.into_iter().map(AtomicUsize::new).collect();
        Ok(Pass { checks, wanted: self.wanted, whole_rows_left, use_statistics })
    }
}

/// The worker's side of a pass on the cluster.
pub(super) struct Passing {
    pub written: Written,
    pub pass: Arc<Pass>,
}

impl Passing {
    /// Each task reads failing rows whole as if it were the first. This drops those that earlier units made needless.
    pub fn trim(&self, state: &mut UnitState) {
        for (index, tally) in state.tallies.iter().enumerate() {
            let Some(first) = tally.as_ref().map(|tally| &tally.first).filter(|first| !first.is_empty()) else {
                continue;
            };
            let left = self.pass.whole_rows_left[index].load(Relaxed);
            self.pass.whole_rows_left[index].store(left.saturating_sub(first.len()), Relaxed);
            let needless_from = first.get(left).copied().unwrap_or(u64::MAX);
            for record in state.records.iter_mut().filter(|record| record.offset >= needless_from) {
                record.explanations.remove(&index);
            }
        }
        state.records.retain(|record| !record.explanations.is_empty());
    }
}

impl Errand for Passing {
    fn order(&self) -> Result<Order> {
        let keys = |check: &Planned| match check.known()?.get()? {
            Known::Values { keys, .. } => Some(keys.iter().cloned().collect()),
            Known::Failing(_) => None,
        };
        Ok(Order::Pass(PassOrder {
            written: self.written.clone(),
            wanted: self.pass.wanted.clone(),
            whole_rows_left: self.pass.whole_rows_left.iter().map(|left| left.load(Relaxed)).collect(),
            keys: self.pass.checks.iter().map(keys).collect(),
        }))
    }

    fn lookups(&self, reading: &Reading, units: Range<usize>) -> Result<Vec<Lookups>> {
        let files = || units.clone().map(|unit| reading.partition(unit));
        let of = |check: &Planned| {
            let seen =
                files().filter(|file| check.has_seen(file)).map(|file| (file.path.clone(), file.version.clone()));
            let failing = match check.known().and_then(OnceLock::get) {
                Some(Known::Failing(marks)) => Some(marks.of_units(units.clone())),
                _ => None,
            };
            Ok(Lookups {
                seen: seen.collect(),
                failing,
                ..Lookups::joined(check.sql.iter().enumerate(), units.clone())?
            })
        };
        self.pass.checks.iter().map(of).collect()
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SideOrder {
    /// A check, and the index of the filter among its SQL.
    pub(super) filter: Option<(Written, usize)>,
    pub(super) columns: Columns,
    /// Those of the columns that the plan reads.
    pub(super) wanted: Vec<usize>,
    pub(super) gaps: GapsOrder,
}

/// Nothing but rows and errors reaches the worker. So a gap that it has yet to note ends the job, which then runs again.
#[derive(Serialize, Deserialize)]
pub(super) enum GapsOrder {
    Scanned { is_noted: bool },
    Noted { is_noted: bool },
    Fatal,
}

impl SideOrder {
    pub fn perform(self, engine: &Engine, share: Opened) -> Result<Batches> {
        let Opened { reading, first_unit, mut lookups } = share;
        let mut filter = None;
        if let Some((written, index)) = self.filter {
            let mut check = written.plan_one(engine)?;
            lookups.pop().unwrap_or_default().give_to(&mut check)?;
            filter = Some(sql_at(&check, index)?.clone());
        }
        let gap = Arc::new(OnceLock::new());
        let (gaps, is_noted) = match self.gaps {
            GapsOrder::Scanned { is_noted } => (Gaps::Scanned(gap.clone()), is_noted),
            GapsOrder::Noted { is_noted } => (Gaps::Noted(gap.clone()), is_noted),
            GapsOrder::Fatal => (Gaps::Fatal, false),
        };
        let projection = Side { reading: reading.clone(), filter, gaps }.projection(self.columns, first_unit);
        let (units, wanted) = (stream::iter(0..reading.units.len()), self.wanted);
        let rows = units.flat_map(move |unit| project_unit(&reading, projection.clone(), &wanted, unit));
        let ended = rows.map(Some).chain(stream::iter([None]));
        let checked = move |batch: Option<Result<RecordBatch>>| match gap.get().filter(|_| !is_noted) {
            Some(gap) => Some(Err(DataFusionError::External(Box::new(Failure::Gap(gap.message.clone()))))),
            None => batch.map(|batch| Ok(batch?)),
        };
        Ok(ended.map(checked).filter_map(std::future::ready).boxed())
    }
}

/// A check's own sweep, or with none the packing of a subquery's values.
#[derive(Serialize, Deserialize)]
pub(crate) struct SweepOrder(pub(super) Option<Written>);

impl SweepOrder {
    pub fn perform(self, engine: &Engine, input: SendableRecordBatchStream) -> Result<Batches> {
        let sweep = match self.0 {
            Some(written) => {
                let settings = written.settings.clone();
                written.plan_one(engine)?.sweep(engine, &settings)?
            }
            None => Box::new(PackRuns),
        };
        Ok(swept(sweep, input).map(|found| Ok(bytes_row(found?)?)).boxed())
    }
}
