//! A scan of one container: plan the checks, read the data once, and conclude.

mod data;
mod export;
mod findings;
mod inputs;
mod itemise;
mod marks;
mod merge;
mod orders;
mod partition_filter;
mod planned;
mod preview;
mod row;
mod rows;
mod side;
mod spread;
mod sweep;
mod unit;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use model::{CheckOutcome, ScanCheck, ScanReport, ScanSettings};
use sources::Table;

pub(crate) use self::data::{CountRows, in_partitions, partition_value};
use self::data::{Data, unreadable};
pub use self::export::RowFormat;
use self::findings::Findings;
pub(crate) use self::inputs::Inputs;
pub(crate) use self::marks::{Known, Marks};
use self::merge::Merged;
pub(crate) use self::orders::{Lookups, PassOrder, SideOrder, SweepOrder};
use self::orders::{Passing, Written};
pub(crate) use self::planned::source_record_limit;
use self::planned::{guarded_async, plan_checks};
pub(crate) use self::row::{Explanation, Row};
pub(crate) use self::rows::{Memo, Rows, bits, nulls_below, spoils, where_it_is};
pub(crate) use self::side::{Columns, Gaps, KEY, POSITION, Side, column};
pub(crate) use self::sweep::Sweep;
use self::unit::{Pass, UnitState};
use crate::pass::{Folded, Reading};
use crate::{Catalog, CheckContext, Engine, Error, Progress, Result};

pub struct ScanRequest {
    pub context: CheckContext,
    pub table: Arc<dyn Table>,
    pub catalog: Arc<dyn Catalog>,
    pub checks: Vec<ScanCheck>,
    pub settings: ScanSettings,
}

impl Engine {
    /// Fails only if nothing could be read. A check or file that is broken fails alone, in the report.
    pub async fn scan(&self, request: ScanRequest, progress: Progress) -> Result<ScanReport> {
        let engine = self.clone();
        self.run(async move { Scan::prepare(&engine, request, &progress).await?.run(progress).await }).await
    }
}

/// A scan whose pass is ready to start.
struct Scan {
    data: Data,
    reading: Arc<Reading>,
    pass: Pass,
    /// Each requested check's id, and its index in the pass or why it cannot run.
    requested: Vec<(i64, Result<usize>)>,
}

impl Scan {
    async fn prepare(engine: &Engine, request: ScanRequest, progress: &Progress) -> Result<Self> {
        let ScanRequest { context, table, catalog, checks, settings } = request;
        let mut data = Data::new(engine, table.clone(), catalog, &context, settings);
        if let Some(filter) = partition_filter::given(&data).filter(|_| !table.partition_keys().is_empty()) {
            data.chosen = partition_filter::choose(filter, &context, &data)?;
        }
        let mut planned = plan_checks(&checks, context, &data).await;

        let incremental = checks.iter().any(|check| !check.seen.is_empty());
        let needed = |partition: &usize| {
            let partition = &table.partitions()[*partition];
            !incremental || planned.iter().flatten().any(|check| check.reads_rows() && !check.has_seen(partition))
        };
        let partitions = data.chosen.iter().copied().filter(needed).collect();
        let reading = Reading::of(table.clone(), partitions, data.settings.max_records_per_partition).await;
        if let Some(spread) = data.spread_of(&reading) {
            // A cluster that is away fails the scan once, and not each check in turn.
            spread.cluster.slots().await?;
            for check in planned.iter_mut().flatten().filter(|check| check.groups_or_joins(&data)) {
                check.step = Some(Arc::new(progress.expect_step()));
            }
        }

        let (mut ready, mut requested) = (Vec::new(), Vec::new());
        for (check, planned) in checks.iter().zip(planned) {
            let index = async {
                let planned = planned?;
                guarded_async(planned.prepare(&data, &reading)).await?;
                planned.step.iter().filter(|_| planned.known().is_some()).for_each(|step| step.reach(1.0));
                ready.push(planned);
                Ok(ready.len() - 1)
            };
            requested.push((check.id, index.await));
        }
        let wanted: Vec<_> = ready.iter().map(|check| check.rows_wanted(&data)).collect();
        let whole_rows_left = wanted.iter().map(|&rows| AtomicUsize::new(rows)).collect();
        let pass = Pass { checks: ready, wanted, whole_rows_left, use_statistics: data.settings.use_statistics };
        Ok(Self { data, reading, pass, requested })
    }

    async fn run(self, progress: Progress) -> Result<ScanReport> {
        let Self { data, reading, pass, requested } = self;
        let (engine, pass, partitions) = (&data.engine, Arc::new(pass), data.table.partitions());
        let mut merged = Merged::new(engine, &pass, &reading);
        let mut states = states(&data, &reading, &pass, &progress).await?;
        while let Some(folded) = states.try_next().await? {
            merged.add(folded, &pass, &reading)?;
        }
        merged.fetch_missing(engine, &pass, &reading).await?;

        let read = reading.partitions.iter().filter(|partition| !merged.unreadable.contains_key(partition));
        if !reading.limited {
            data.note_rows(read.clone().copied(), &merged.partition_rows);
        }
        let mut report = ScanReport {
            records_processed: merged.partition_rows.iter().sum(),
            partitions_read: read.map(|&partition| partitions[partition].clone()).collect(),
            unreadable: reading.unreadable.iter().chain(merged.unreadable.values()).cloned().collect(),
            ..ScanReport::default()
        };
        let gap = report.unreadable.first().map(|file| unreadable(&file.path, &file.cause));
        if let Some(gap) = gap.clone().filter(|_| report.records_processed == 0 && report.partitions_read.is_empty())
            && data.chosen.len() <= report.unreadable.len()
        {
            return Err(gap);
        }
        let in_part = reading.limited || data.chosen.len() < partitions.len();
        if !in_part && gap.is_none() && report.partitions_read.len() == partitions.len() {
            data.row_counts.get_or_init(|| async { merged.partition_rows.clone() }).await;
        }

        let mut findings =
            Findings { data: &data, reading: &reading, merged: &merged, singles: BTreeMap::new(), shapes: Vec::new() };
        for (check_id, index) in requested {
            let concluded = async {
                let (index, gap) = (index?, gap.as_ref());
                let check = &pass.checks[index];
                let mut outcome = findings.conclude(check, index).await?;
                outcome.error = outcome.error.or(gap.map(|gap| gap.message.clone()));
                let skipped = partitions.iter().any(|partition| check.has_seen(partition));
                outcome.complete = outcome.error.is_none() && !in_part && !skipped;
                Ok(outcome)
            };
            let unasserted =
                |error: Error| CheckOutcome { check_id, error: Some(error.message), ..CheckOutcome::default() };
            report.outcomes.push(concluded.await.unwrap_or_else(unasserted));
        }
        let missing_fields = findings.missing_fields(&pass.checks, &report.outcomes);
        report.findings = findings.finish();
        report.records_total = data.row_counts.get().map(|counts| counts.iter().sum());
        report.warnings = data.table.warnings();
        report.warnings.extend(missing_fields);
        report
            .warnings
            .extend(data.spread.iter().flat_map(|spread| spread.warnings(&*data.table, report.records_processed)));
        if partition_filter::given(&data).is_some() && data.table.partition_keys().is_empty() {
            report.warnings.push("Its files are not in key=value folders, so the partition_filter skipped none".into());
        }
        Ok(report)
    }
}

/// Each unit's state, from the cluster if there is enough to read.
async fn states(
    data: &Data,
    reading: &Arc<Reading>,
    pass: &Arc<Pass>,
    progress: &Progress,
) -> Result<BoxStream<'static, Result<Folded<UnitState>>>> {
    let must_read =
        pass.checks.iter().any(|check| check.reads_rows()) || reading.units.iter().any(|unit| unit.work.rows.is_none());
    let Some(spread) = data.spread_of(reading).filter(|_| must_read) else {
        return data.engine.fold(reading, pass.clone(), progress);
    };
    let written = Written::new(data, &pass.checks.iter().collect::<Vec<_>>())?;
    let passing = Arc::new(Passing { written, pass: pass.clone() });
    let states = spread.fold(reading, passing.clone(), progress).await?;
    let trimmed = move |mut folded: Folded<UnitState>| {
        passing.trim(&mut folded.state);
        folded
    };
    Ok(states.map_ok(trimmed).boxed())
}
