//! What a test that groups or joins works with.

use std::sync::{Arc, OnceLock};

use arrow::array::{Array, ArrayRef};
use arrow::compute::concat;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, TableSource, ident};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};

use super::data::Data;
use super::planned::Planned;
use super::row::Row;
use super::rows::unit_and_offset;
use super::side::{Columns, Gaps, POSITION, Side};
use super::spread::Ending;
use super::sweep::{runs, swept, unpack_runs};
use crate::check::Sql;
use crate::cluster::Query;
use crate::cluster::order::bytes_in;
use crate::pass::Reading;
use crate::render::Value;
use crate::{Error, Result};

pub(crate) struct Inputs<'a> {
    pub data: &'a Data,
    /// The rows that the scan reads.
    pub reading: &'a Arc<Reading>,
    pub filter: Option<Arc<Sql>>,
    /// The first thing that the check's own plans could not read.
    pub gap: Arc<OnceLock<Error>>,
    /// None for a preview, whose plans never leave the process.
    pub check: Option<&'a Planned>,
}

impl Inputs<'_> {
    /// The scanned rows that the check's filter leaves.
    pub fn target(&self) -> Side {
        Side { reading: self.reading.clone(), filter: self.filter.clone(), gaps: Gaps::Scanned(self.gap.clone()) }
    }

    /// All the rows of a reference that its own filter leaves.
    pub async fn reference(&self, container_id: i64, filter: Option<Arc<Sql>>) -> Result<Side> {
        let side = Side { reading: self.data.whole(container_id).await?, filter, gaps: Gaps::Fatal };
        if let Some(filter) = &side.filter {
            self.join_subqueries(filter, &side).await?;
        }
        Ok(side)
    }

    /// Always in this process, and only for a plan that reads or sorts.
    pub async fn run(&self, plan: LogicalPlan) -> Result<SendableRecordBatchStream> {
        self.data.engine.execute(plan).await
    }

    /// What the check's own [`super::Sweep`] finds in the rows, grouped by [`super::KEY`] and sorted by these columns.
    pub async fn sweep(&self, plan: LogicalPlan, by: &[&str]) -> Result<BoxStream<'static, Result<Vec<u8>>>> {
        if let Some(batches) = self.on_cluster(&plan, None, Ending::Sweep(by)).await? {
            let found = batches
                .map(|batch| Ok::<_, Error>(bytes_in(&batch?)?.map(|bytes| Ok(bytes.to_vec())).collect::<Vec<_>>()));
            return Ok(found.map_ok(stream::iter).try_flatten().boxed());
        }
        let check = self.check.ok_or_else(|| Error::new("Internal error: there is no check"))?;
        let rows =
            self.run(if by.is_empty() { plan } else { sorted(plan, by.iter().map(|name| ident(*name)))? }).await?;
        Ok(swept(check.sweep(&self.data.engine, &self.data.settings)?, rows).err_into().boxed())
    }

    /// The value of a plan that has one row and one column.
    pub async fn value_of(&self, plan: LogicalPlan, query: Option<&Query>) -> Result<Option<ArrayRef>> {
        let batches: Vec<_> = match self.on_cluster(&plan, query, Ending::Rows).await? {
            Some(batches) => batches.try_collect().await?,
            None => self.data.engine.consume(plan, |batches| batches.err_into().try_collect()).await?,
        };
        Ok(batches.iter().find(|batch| batch.num_rows() > 0).map(|batch| batch.column(0).clone()))
    }

    /// The one value of an aggregate expression over a side.
    pub async fn aggregate(&self, sql: &Sql, over: &Side) -> Result<ArrayRef> {
        let rows = over.source(Columns { values: sql.row.clone(), ..Columns::default() });
        let (query, plan) = self.plan(sql, rows, true).await?;
        let value = self.value_of(plan, Some(&query)).await?;
        value.ok_or_else(|| Error::new(format!("The expression {} gave no value", sql.written)))
    }

    /// Works out SQL with a subquery for every row of a side, so that the pass can use it like any other.
    pub async fn join_subqueries(&self, sql: &Sql, over: &Side) -> Result<()> {
        if !sql.has_subquery() {
            return Ok(());
        }
        let columns = Columns { values: sql.row.clone(), position: true, key: None, every_row: true };
        let rows = Side { filter: None, ..over.clone() }.source(columns);
        let (query, plan) = self.plan(sql, rows, false).await?;
        let units = over.reading.units.len();
        let pieces = match self.on_cluster(&plan, Some(&query), Ending::Runs).await? {
            Some(batches) => by_unit(batches.map(|batch| unpack_runs(&batch?)).boxed(), units).await?,
            None => {
                let by = plan.schema().columns().first().map_or_else(|| ident(POSITION), |id| Expr::Column(id.clone()));
                let consume =
                    |rows: SendableRecordBatchStream| by_unit(rows.map(|batch| Ok(runs(&batch?))).boxed(), units);
                self.data.engine.consume(sorted(plan, [by])?, consume).await?
            }
        };
        let join = |(_, arrays): &(u64, Vec<ArrayRef>)| {
            concat(&arrays.iter().map(|a| a as &dyn Array).collect::<Vec<_>>()).ok()
        };
        sql.set_joined(pieces.iter().map(join).collect());
        Ok(())
    }

    /// The JSON text of the scanned rows at these positions, each with the column that `extra` gives for its index.
    pub async fn records(
        &self,
        positions: &[u64],
        extra: impl Fn(usize) -> Option<(&'static str, Value<'static>)>,
    ) -> Result<Vec<String>> {
        let (table, mut records) = (&self.data.table, vec![String::new(); positions.len()]);
        let mut sorted: Vec<_> = positions.iter().map(|&at| unit_and_offset(at)).zip(0..).collect();
        sorted.sort_unstable();
        for run in sorted.chunk_by(|a, b| a.0.0 == b.0.0) {
            let offsets: Vec<_> = run.iter().map(|((_, offset), _)| *offset).collect();
            let batch = table.fetch(&self.reading.units[run[0].0.0].work, &offsets).await?;
            for (row, &(_, index)) in run.iter().enumerate().take(batch.rows.num_rows()) {
                let mut record = Row::new(&batch, row, table.schema()).record;
                if let Value::Struct(columns) = &mut record {
                    columns.extend(extra(index));
                }
                records[index] = record.record_text();
            }
        }
        Ok(records)
    }

    async fn plan(&self, sql: &Sql, rows: Arc<dyn TableSource>, is_aggregate: bool) -> Result<(Query, LogicalPlan)> {
        let (mut tables, mut sources) = (Vec::new(), Vec::new());
        for (id, names) in &sql.tables {
            let reading = self.data.whole(*id).await?;
            let gaps = if *id == self.data.container_id { Gaps::Noted(self.gap.clone()) } else { Gaps::Fatal };
            let values = reading.table.schema().clone();
            tables.push((names.clone(), values.clone()));
            sources.push(Side { reading, filter: None, gaps }.source(Columns { values, ..Columns::default() }));
        }
        let query =
            Query { text: sql.text.clone(), now: self.data.settings.now, row: sql.row.clone(), tables, is_aggregate };
        let plan = query.plan(rows, sources)?;
        Ok((query, plan))
    }
}

/// Sorts on disk when memory runs short.
fn sorted(plan: LogicalPlan, by: impl IntoIterator<Item = Expr>) -> Result<LogicalPlan> {
    let order: Vec<_> = by.into_iter().map(|column| column.sort(true, true)).collect();
    Ok(LogicalPlanBuilder::from(plan).sort(order)?.build()?)
}

/// For each unit, the number of its rows and their values.
async fn by_unit(
    mut found: BoxStream<'static, Result<Vec<(u64, ArrayRef)>>>,
    units: usize,
) -> Result<Vec<(u64, Vec<ArrayRef>)>> {
    let mut pieces = vec![(0, Vec::new()); units];
    while let Some(runs) = found.try_next().await? {
        for (first, values) in runs {
            let (unit, offset) = unit_and_offset(first);
            let known = pieces.get_mut(unit).filter(|(rows, _)| *rows == offset);
            let (rows, arrays) = known.ok_or_else(|| Error::new("Internal error: a subquery lost or doubled a row"))?;
            *rows += values.len() as u64;
            arrays.push(values);
        }
    }
    Ok(pieces)
}
