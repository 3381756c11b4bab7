//! A computed container's rows. They are written to disk once, so that every check of a scan sees the same ones.

use std::sync::Arc;

use async_trait::async_trait;
use chrono::{DateTime, Utc};
use datafusion::execution::SendableRecordBatchStream;
use futures::TryStreamExt;
use futures::stream::BoxStream;
use model::{Computation, ContainerInfo, FieldPath, Partition, Schema, Unreadable};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use sources::{Batch, ReadRequest, Statistics, Table, TableOptions, WorkUnit};
use tempfile::NamedTempFile;

use super::query::Query;
use crate::metered::charged_async;
use crate::{Catalog, Engine, Result};

const ROWS_IN_A_GROUP: usize = 1 << 17;
const BYTES_IN_A_GROUP: usize = 128 << 20;

impl Engine {
    /// Runs a definition on its sources as they are now. The result is one partition, called `name`.
    pub async fn compute(
        &self,
        name: String,
        computation: Computation,
        sources: Vec<ContainerInfo>,
        catalog: Arc<dyn Catalog>,
        profiled: Option<Schema>,
    ) -> Result<Arc<dyn Table>> {
        let engine = self.clone();
        self.run(async move {
            let (plan, modified) = Query::new(&computation, &sources)?.open(&*catalog).await?;
            let file =
                charged_async(engine.budget("query"), engine.consume(plan, |rows| engine.write_result(rows))).await?;
            let rows = sources::open_path(file.path(), &TableOptions { profiled, ..TableOptions::default() }).await?;
            // The version is new each time: a query may read the clock, so nothing proves that its rows are unchanged.
            let version = format!("{}", file.path().display());
            let partition = Partition { path: name, version, modified, ..Partition::default() };
            Ok(Arc::new(Stored { rows, partition: [partition], _file: file }) as Arc<dyn Table>)
        })
        .await
    }

    async fn write_result(&self, mut batches: SendableRecordBatchStream) -> Result<NamedTempFile> {
        let file = self.temporary_file(".parquet")?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
        let properties = properties.set_max_row_group_row_count(Some(ROWS_IN_A_GROUP)).build();
        let mut writer = ArrowWriter::try_new(file.reopen()?, batches.schema(), Some(properties))?;
        while let Some(batch) = batches.try_next().await? {
            writer.write(&batch)?;
            if writer.memory_size() > BYTES_IN_A_GROUP {
                writer.flush()?;
            }
        }
        writer.close()?;
        Ok(file)
    }
}

#[derive(Debug)]
struct Stored {
    rows: Arc<dyn Table>,
    partition: [Partition; 1],
    _file: NamedTempFile,
}

#[async_trait]
impl Table for Stored {
    fn schema(&self) -> &Schema {
        self.rows.schema()
    }

    fn partitions(&self) -> &[Partition] {
        &self.partition
    }

    fn unreadable(&self) -> &[Unreadable] {
        &[]
    }

    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    async fn last_updated(&self) -> sources::Result<Option<DateTime<Utc>>> {
        Ok(self.partition[0].modified)
    }

    async fn partition_schema(&self, partition: usize) -> sources::Result<Schema> {
        self.rows.partition_schema(partition).await
    }

    async fn units(&self, partition: usize) -> sources::Result<Vec<WorkUnit>> {
        self.rows.units(partition).await
    }

    fn read(&self, unit: &WorkUnit, request: &ReadRequest) -> BoxStream<'static, sources::Result<Batch>> {
        self.rows.read(unit, request)
    }

    async fn fetch(&self, unit: &WorkUnit, offsets: &[u64]) -> sources::Result<Batch> {
        self.rows.fetch(unit, offsets).await
    }

    async fn statistics(&self, unit: &WorkUnit, field: &FieldPath) -> Option<Statistics> {
        self.rows.statistics(unit, field).await
    }
}
