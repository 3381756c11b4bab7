//! A check made ready for one scan.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use futures::FutureExt;
use model::{Field, Message, Partition, ScanCheck, ScanSettings, Schema};
use spark_sql::budget::Budget;

use super::data::Data;
use super::inputs::Inputs;
use super::marks::Known;
use super::row::{Explanation, Row};
use super::sweep::Sweep;
use crate::check::{Built, Check, Need, PER_PARTITION, Setting, Sql, Test, Traits};
use crate::metered::charged_async;
use crate::pass::Reading;
use crate::progress::Step;
use crate::{CheckContext, Engine, Error, Result};

/// More would not fit in one stored anomaly. The failing-rows export has no such limit.
const MAX_SOURCE_RECORDS: u64 = 100_000;

#[derive(Debug)]
pub(crate) struct Planned {
    pub check: ScanCheck,
    pub test: Test,
    pub filter: Option<Arc<Sql>>,
    /// All of its SQL, the filter included.
    pub sql: Vec<Arc<Sql>>,
    /// The other containers that it reads.
    pub others: Vec<i64>,
    /// Its part in the progress of a scan on a cluster.
    pub step: Option<Arc<Step>>,
    pub test_needs: Vec<Need>,
    pub traits: Traits,
    pub per_partition: bool,
    /// The first thing that its own plans could not read.
    pub gap: Arc<OnceLock<Error>>,
    pub budget: Budget,
    message_field: Option<Field>,
}

/// Builds each check's test against the data as it is now. One that cannot be built fails alone.
pub(super) async fn plan_checks(checks: &[ScanCheck], mut context: CheckContext, data: &Data) -> Vec<Result<Planned>> {
    context.container.schema = as_read(data.table.schema(), &context.container.schema);
    let known = context.container.schema.fields();
    let mut planned = Vec::new();
    for check in checks {
        let attempt = async {
            let first = guarded(|| Planned::new(check, &context, &known, &data.settings, &data.engine))?;
            if first.others.is_empty() {
                return Ok(first);
            }
            // The other containers may have changed since their schemas were stored.
            for id in first.others {
                let reading = data.whole(id).await?;
                for other in context.others.iter_mut().filter(|other| other.id == id) {
                    other.schema = as_read(reading.table.schema(), &other.schema);
                }
            }
            guarded(|| Planned::new(check, &context, &known, &data.settings, &data.engine))
        };
        planned.push(attempt.await);
    }
    data.planned_in.get_or_init(|| context);
    planned
}

/// The schema that the table reads with, and the element types that a profile inferred.
fn as_read(read: &Schema, profiled: &Schema) -> Schema {
    let mut schema = read.clone();
    for field in profiled.fields().iter().filter(|field| field.inferred_element.is_some()) {
        let column = schema.column_mut(&field.path).filter(|c| *c.data_type.innermost().0 == model::DataType::String);
        if let Some(column) = column {
            column.inferred_element = field.inferred_element;
        }
    }
    schema
}

/// A panic in one check must not cost the others their result.
pub(super) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(Error::from_panic(&*panic)))
}

pub(super) async fn guarded_async<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|panic| Err(Error::from_panic(&*panic)))
}

impl Planned {
    pub(super) fn new(
        scanned: &ScanCheck,
        context: &CheckContext,
        known: &[Field],
        settings: &ScanSettings,
        engine: &Engine,
    ) -> Result<Self> {
        let setting = Setting { context, known, variables: Some(&settings.variables), now: settings.now };
        let refused = |invalid: model::Invalid| Error::new(invalid.message);
        let check = Check { history: &scanned.history, ..Check::new(&scanned.spec, &setting).map_err(refused)? };
        let (Built { test, reference, sql, .. }, filter) = check.build().map_err(refused)?;
        let sql: Vec<_> = sql.into_iter().chain(filter.clone()).collect();
        let tables = sql.iter().flat_map(|sql| sql.tables.iter().map(|(id, _)| *id));
        let others = tables.chain(reference).filter(|id| *id != context.container.id).collect();
        let message_field = scanned.spec.anomaly_message_field.as_ref();
        Ok(Self {
            check: scanned.clone(),
            test_needs: test.needs(),
            traits: match &test {
                Test::ByRow(test) => test.traits(),
                Test::ByDataset(_) => Traits { shape_only: true, whole_container: true, ..Traits::default() },
            },
            test,
            filter,
            sql,
            others,
            step: None,
            per_partition: check.properties.flag(PER_PARTITION.name),
            gap: Arc::default(),
            budget: engine.budget("check"),
            message_field: known.iter().find(|field| Some(&field.name) == message_field).cloned(),
        })
    }

    pub fn inputs<'a>(&'a self, data: &'a Data, reading: &'a Arc<Reading>) -> Inputs<'a> {
        Inputs { data, reading, filter: self.filter.clone(), gap: self.gap.clone(), check: Some(self) }
    }

    pub fn known(&self) -> Option<&OnceLock<Known>> {
        if let Test::ByRow(test) = &self.test { test.known() } else { None }
    }

    pub fn sweep(&self, engine: &Engine, settings: &ScanSettings) -> Result<Box<dyn Sweep>> {
        let sweep = match &self.test {
            Test::ByRow(test) => test.sweep(),
            Test::ByDataset(test) => test.sweep(engine, settings.source_record_limit.min(MAX_SOURCE_RECORDS) as usize),
        };
        sweep.ok_or_else(|| Error::new("Internal error: the rule groups no rows"))
    }

    /// Whether it is likely to run a plan of its own, beside the pass.
    pub fn groups_or_joins(&self, data: &Data) -> bool {
        self.sql.iter().any(|sql| sql.has_subquery())
            || !self.others.is_empty()
            || self.sweep(&data.engine, &data.settings).is_ok()
    }

    /// Runs the subqueries, groupings and joins whose results the pass looks up.
    pub async fn prepare(&self, data: &Data, reading: &Arc<Reading>) -> Result<()> {
        let inputs = self.inputs(data, reading);
        let prepared = async {
            if let Some(filter) = &self.filter {
                inputs.join_subqueries(filter, &inputs.target()).await?;
            }
            match &self.test {
                Test::ByRow(test) => test.prepare(&inputs).await,
                Test::ByDataset(_) => Ok(()),
            }
        };
        charged_async(self.budget.clone(), prepared).await
    }

    pub fn filter_needs(&self) -> &[Need] {
        self.filter.as_ref().map_or(&[], |filter| &filter.needs)
    }

    pub fn needs(&self) -> impl Iterator<Item = &Need> {
        self.test_needs.iter().chain(self.filter_needs())
    }

    /// False for the rules about the container itself.
    pub fn reads_rows(&self) -> bool {
        matches!(self.test, Test::ByRow(_)) || self.filter.is_some() || !self.test_needs.is_empty()
    }

    /// Whether an earlier scan spares it this file. A partition value is judged whole, so its old files count too.
    pub fn has_seen(&self, partition: &Partition) -> bool {
        let seen = &self.check.seen;
        self.by_row() && !seen.is_empty() && seen.contains(&(partition.path.clone(), partition.version.clone()))
    }

    pub fn by_row(&self) -> bool {
        !(self.traits.whole_container || self.per_partition && self.check.spec.coverage < 1.0)
    }

    pub fn gives_records(&self) -> bool {
        !self.traits.shape_only && self.check.spec.coverage >= 1.0
    }

    /// How many of its failing rows are needed whole.
    pub fn rows_wanted(&self, data: &Data) -> usize {
        let held: u64 = self.check.held.values().map(|&count| u64::from(count)).sum();
        let singly = if self.gives_records() { data.settings.rollup_threshold.saturating_add(held) } else { 0 };
        singly.saturating_add(source_record_limit(data) as u64) as usize
    }

    pub fn explain(&self, row: &Row) -> Result<Explanation> {
        let misfit = row.misfit(self.filter_needs());
        let misfit = misfit.or_else(|| row.misfit(if self.traits.explains_misfits { &[] } else { &self.test_needs }));
        let mut explanation = match (misfit, &self.test) {
            (Some(misfit), _) => misfit,
            (None, Test::ByRow(test)) => test.explain(row)?,
            (None, Test::ByDataset(_)) => Explanation::default(),
        };
        let custom = self.message_field.as_ref().and_then(|field| {
            let value = row.tested(&Need::text(field));
            let text = Some(value.to_string()).filter(|text| !value.is_null() && !text.is_empty())?;
            Some(Message::default().value(&field.name, text))
        });
        explanation.message = custom.unwrap_or_else(|| self.with_filter(explanation.message));
        Ok(explanation)
    }

    pub fn with_filter(&self, message: Message) -> Message {
        match &self.filter {
            None => message,
            Some(filter) if self.traits.filter_in_words => {
                message.text(format!(" (applied to records where {})", filter.written))
            }
            Some(filter) => message.text(format!(" [filter: {}]", filter.written)),
        }
    }
}

pub(crate) fn source_record_limit(data: &Data) -> usize {
    data.settings.source_record_limit.min(MAX_SOURCE_RECORDS) as usize
}
