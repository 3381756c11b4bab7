//! A container as a DataFusion table, for the rules that group or join.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::datasource::{provider_as_source, source_as_provider};
use datafusion::error::Result as PlanResult;
use datafusion::logical_expr::{Expr, TableSource, TableType};
use datafusion::physical_plan::ExecutionPlan;
use futures::stream::{self, BoxStream, StreamExt};
use sources::{Batch, ReadRequest};

use super::operator::{UnitJob, UnitsExec};
use super::{Reading, UnitReader};
use crate::{Progress, Result};

/// Turns a reader's batches into the columns of a table.
pub(crate) trait Projection: Any + Debug + Send + Sync {
    fn schema(&self) -> SchemaRef;

    /// What to read in order to give these columns of the schema.
    fn request(&self, columns: &[usize]) -> ReadRequest;

    fn project(&self, batch: &Batch, unit: usize, offset: u64, columns: &[usize]) -> Result<RecordBatch>;

    /// Told of a file that could not be read to its end. `Err` fails the plan.
    fn unreadable(&self, path: &str, cause: &str) -> Result<()>;
}

pub(crate) fn projected(reading: &Arc<Reading>, projection: Arc<dyn Projection>) -> Arc<dyn TableSource> {
    provider_as_source(Arc::new(Provider { reading: reading.clone(), projection }))
}

/// What a source was [`projected`] with.
pub(crate) fn projection_of(source: &Arc<dyn TableSource>) -> Option<Arc<dyn Projection>> {
    Some(source_as_provider(source).ok()?.downcast_ref::<Provider>()?.projection.clone())
}

/// These columns of one unit's rows.
pub(crate) fn project_unit(
    reading: &Arc<Reading>,
    projection: Arc<dyn Projection>,
    columns: &[usize],
    unit: usize,
) -> BoxStream<'static, Result<RecordBatch>> {
    Arc::new(ProjectJob { provider: Provider { reading: reading.clone(), projection }, columns: columns.to_vec() })
        .run(unit)
}

#[derive(Clone, Debug)]
struct Provider {
    reading: Arc<Reading>,
    projection: Arc<dyn Projection>,
}

#[async_trait]
impl TableProvider for Provider {
    fn schema(&self) -> SchemaRef {
        self.projection.schema()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async fn scan(
        &self,
        session: &dyn Session,
        columns: Option<&Vec<usize>>,
        _filters: &[Expr],
        _limit: Option<usize>,
    ) -> PlanResult<Arc<dyn ExecutionPlan>> {
        for file in &self.reading.unreadable {
            self.projection.unreadable(&file.path, &file.cause)?;
        }
        let columns = columns.cloned().unwrap_or_else(|| (0..self.schema().fields().len()).collect());
        let schema = Arc::new(self.schema().project(&columns)?);
        let job = Arc::new(ProjectJob { provider: self.clone(), columns });
        UnitsExec::plan(Arc::new(job), schema, self.reading.units.len(), session.config().target_partitions())
    }
}

#[derive(Debug)]
struct ProjectJob {
    provider: Provider,
    columns: Vec<usize>,
}

impl ProjectJob {
    async fn next(&self, reader: &mut UnitReader) -> Result<Option<RecordBatch>> {
        let Provider { reading, projection } = &self.provider;
        let offset = reader.rows();
        if let Some(batch) = reader.next_for_check().await? {
            return projection.project(&batch, reader.index(), offset, &self.columns).map(Some);
        }
        if let Some(cause) = reader.take_error() {
            projection.unreadable(&reading.partition(reader.index()).path, &cause)?;
        }
        Ok(None)
    }
}

impl UnitJob for Arc<ProjectJob> {
    fn run(&self, unit: usize) -> BoxStream<'static, Result<RecordBatch>> {
        let mut reader = self.provider.reading.reader(unit, Progress::default());
        reader.open(&self.provider.projection.request(&self.columns));
        let batches = stream::try_unfold((self.clone(), reader), |(job, mut reader)| async move {
            Ok(job.next(&mut reader).await?.map(|batch| (batch, (job, reader))))
        });
        batches.boxed()
    }
}
