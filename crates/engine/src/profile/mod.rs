//! Profiles: the statistics of every field, from one pass over a container.

mod counts;
mod decode;
mod distribution;
mod field;
mod findings;
mod identity;
mod kept;
mod metrics;
mod moments;
mod numbers;
mod order;
mod relations;
mod sample;
mod state;
mod summary;
mod tally;
mod texts;
mod total;
mod trials;

use std::sync::Arc;

use futures::TryStreamExt;
use model::{ProfileReport, ProfileSettings, Schema};
use sources::{ReadRequest, Table};

pub(crate) use self::decode::MILLIS_PER_DAY;
pub(crate) use self::distribution::Ranks;
pub(crate) use self::findings::Findings;
pub use self::kept::KeptStates;
pub(crate) use self::metrics::Facts;
pub(crate) use self::order::ProfileOrder;
use self::order::Profiling;
pub(crate) use self::relations::{Fit, correlation};
use self::state::Gather;
pub(crate) use self::summary::Summary;
use self::total::{Gathering, Total};
pub use self::trials::Trials;
use crate::cluster::Spread;
use crate::pass::Reading;
use crate::{Catalog, CheckContext, Engine, Error, Progress, Result, infer};

#[derive(Clone)]
pub struct ProfileRequest {
    /// The container's schema is that of its last profile, if it has had one. Level 4 inference reads the others.
    pub context: CheckContext,
    pub table: Arc<dyn Table>,
    pub catalog: Arc<dyn Catalog>,
    pub settings: ProfileSettings,
    /// The states of the files that earlier profiles read. The table must list all of the container's files.
    pub kept: Option<Arc<dyn KeptStates>>,
    pub trials: Trials,
}

impl ProfileRequest {
    /// A profile that reads every file, and keeps nothing.
    pub fn new(
        context: CheckContext,
        table: Arc<dyn Table>,
        catalog: Arc<dyn Catalog>,
        settings: ProfileSettings,
    ) -> Self {
        Self { context, table, catalog, settings, kept: None, trials: Trials::default() }
    }
}

impl Engine {
    /// Fails only if nothing could be read.
    pub async fn profile(&self, request: ProfileRequest, progress: Progress) -> Result<ProfileReport> {
        self.run(profile(self.clone(), request, progress)).await
    }
}

async fn profile(engine: Engine, request: ProfileRequest, progress: Progress) -> Result<ProfileReport> {
    let ProfileRequest { context, table, settings, .. } = &request;
    let mut report =
        ProfileReport { schema: with_element_types(table.schema(), &context.container.schema), ..Default::default() };
    let gather = Arc::new(Gather::new(&report.schema, settings));
    let errand =
        || Arc::new(Profiling { schema: report.schema.clone(), settings: settings.clone(), gather: gather.clone() });
    let spread = Spread::of(&engine).map(|spread| (spread, errand()));
    let Total { state, whole, reused, unreadable, limited } =
        Gathering::new(&engine, &request, &gather, &progress, spread.as_ref()).run().await?;
    report.records_processed = state.rows;
    report.partitions_read = whole.into_iter().map(|partition| table.partitions()[partition].clone()).collect();
    (report.partitions_reused, report.unreadable) = (reused as u64, unreadable);
    if let Some(first) = report.unreadable.first()
        && report.partitions_read.is_empty()
        && report.records_processed == 0
    {
        return Err(Error::new(format!("No file could be read. {}: {}", first.path, first.cause)));
    }
    report.records_count = report.records_processed;
    if limited {
        report.records_count = count_rows(table).await.max(report.records_processed);
    }

    let findings = Findings::new(gather.fields.clone(), state, settings);
    findings.record_element_types(&mut report.schema);
    report.fields = findings.profiles(settings);
    report.warnings = table.warnings();
    report.warnings.extend(findings.warnings());
    report.warnings.extend(spread.iter().flat_map(|(spread, _)| spread.warnings(&**table, report.records_processed)));
    infer::propose(&engine, &request, findings, &mut report).await;
    Ok(report)
}

/// The table's schema, with the element types that an earlier profile inferred.
fn with_element_types(schema: &Schema, profiled: &Schema) -> Schema {
    let mut schema = schema.clone();
    for field in profiled.fields().into_iter().filter(|field| field.inferred_element.is_some()) {
        if let Some(column) = schema.column_mut(&field.path) {
            column.inferred_element = column.inferred_element.or(field.inferred_element);
        }
    }
    schema
}

/// From metadata where there is any. A broken file counts as far as it can be read.
async fn count_rows(table: &Arc<dyn Table>) -> u64 {
    let mut rows = 0;
    for unit in &Reading::all(table.clone(), None).await.units {
        if let Some(known) = unit.work.rows {
            rows += known;
            continue;
        }
        let mut batches = table.read(&unit.work, &ReadRequest::default());
        while let Ok(Some(batch)) = batches.try_next().await {
            rows += batch.rows.num_rows() as u64;
            tokio::task::yield_now().await;
        }
    }
    rows
}
