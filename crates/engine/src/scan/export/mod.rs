//! Rows as a file to hand out: all that fail a check now, or all of a table.

mod mask;
mod writer;

use std::sync::Arc;

use arrow::json::ReaderBuilder;
use bytes::Bytes;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use model::{FieldPath, Schema};
use sources::{Batch, ReadRequest, Table, arrow_schema};

pub use self::writer::RowFormat;
use self::writer::Writer;
use super::data::unreadable;
use super::unit::Pass;
use super::{Scan, ScanRequest};
use crate::check::Test;
use crate::pass::Reading;
use crate::{Engine, Error, Progress, Result};

const ROWS_AT_ONCE: usize = 50_000;

impl Engine {
    /// The rows that fail the request's first check, whatever its coverage. Values of `masked` fields are hidden.
    pub async fn failing_rows(
        &self,
        request: ScanRequest,
        format: RowFormat,
        masked: Vec<FieldPath>,
    ) -> Result<BoxStream<'static, Result<Bytes>>> {
        let writer = Writer::new(format, request.table.schema().clone(), masked)?;
        Ok(self.encode(self.failing_batches(request).await?, writer))
    }

    /// A table's rows as one Parquet file, without the `masked` fields.
    pub async fn copy_rows(
        &self,
        table: Arc<dyn Table>,
        limit: Option<u64>,
        masked: Vec<FieldPath>,
        progress: Progress,
    ) -> Result<BoxStream<'static, Result<Bytes>>> {
        let fields = table.schema().columns.iter().map(|column| FieldPath::column(&column.name)).collect();
        let (request, writer) = (
            ReadRequest { fields, ..ReadRequest::default() },
            Writer::new(RowFormat::Parquet, table.schema().clone(), masked)?,
        );
        let reading = self.run(async move { Ok(Reading::all(table, limit).await) }).await?;
        if let Some(file) = reading.unreadable.first() {
            return Err(unreadable(&file.path, &file.cause));
        }
        let batches = stream::iter(0..reading.units.len()).flat_map(move |unit| {
            let mut reader = reading.reader(unit, progress.clone());
            reader.open(&request);
            stream::try_unfold((reader, reading.partition(unit).path.clone()), |(mut reader, path)| async move {
                match reader.next().await {
                    Some(batch) => Ok(Some((batch, (reader, path)))),
                    None => reader.take_error().map_or(Ok(None), |cause| Err(unreadable(&path, &cause))),
                }
            })
        });
        Ok(self.encode(batches.boxed(), writer))
    }

    /// JSON objects as one Parquet file. Keys that the schema lacks are left out.
    pub async fn parquet_of(&self, schema: Schema, rows: Vec<serde_json::Value>) -> Result<Bytes> {
        self.run(async move {
            let mut decoder =
                ReaderBuilder::new(arrow_schema(&schema)).with_batch_size(rows.len() + 1).build_decoder()?;
            decoder.serialize(&rows)?;
            let mut writer = Writer::new(RowFormat::Parquet, schema, Vec::new())?;
            let start = decoder.flush()?.map(|rows| writer.write(&Batch::new(rows))).transpose()?;
            Ok([start.unwrap_or_default(), writer.finish()?].concat().into())
        })
        .await
    }

    fn encode(&self, batches: BoxStream<'static, Result<Batch>>, writer: Writer) -> BoxStream<'static, Result<Bytes>> {
        let engine = self.clone();
        let pieces = stream::try_unfold(Some((batches, writer)), move |state| {
            engine.run(async move {
                let Some((mut batches, mut writer)) = state else { return Ok(None) };
                Ok(Some(match batches.try_next().await? {
                    Some(batch) => (writer.write(&batch)?, Some((batches, writer))),
                    None => (writer.finish()?, None),
                }))
            })
        });
        pieces.map_ok(Bytes::from).boxed()
    }

    /// The failing rows, whole and in read order. The stream ends in an error if any may be missing.
    async fn failing_batches(&self, request: ScanRequest) -> Result<BoxStream<'static, Result<Batch>>> {
        let engine = self.clone();
        let Scan { reading, pass, requested, .. } =
            self.run(async move { Scan::prepare(&engine, request, &Progress::default()).await }).await?;
        let index = requested.into_iter().next().ok_or_else(|| Error::new("There is no check"))?.1?;
        let check = &pass.checks[index];
        if matches!(check.test, Test::ByDataset(_)) {
            let rule = &check.check.spec.rule;
            return Err(Error::new(format!("The rule {rule} judges the rows together, so no single row fails it")));
        }
        let gap =
            reading.unreadable.first().map(|file| unreadable(&file.path, &file.cause)).or(check.gap.get().cloned());
        let (wanted, whole_rows_left) = pass.checks.iter().map(|_| (usize::MAX, 0.into())).unzip();
        let units = self.fold(&reading, Arc::new(Pass { wanted, whole_rows_left, ..pass }), &Progress::default())?;
        let batches = units.map_ok(move |mut folded| {
            let tally = folded.state.tallies.swap_remove(index).unwrap_or_default();
            let cut = folded.error.map(|cause| unreadable(&reading.partition(folded.unit).path, &cause));
            let chunks: Vec<_> = tally.first.chunks(ROWS_AT_ONCE).map(<[u64]>::to_vec).collect();
            let reading = reading.clone();
            let fetched = stream::iter(chunks).then(move |offsets| {
                let reading = reading.clone();
                async move { Ok(reading.table.fetch(&reading.units[folded.unit].work, &offsets).await?) }
            });
            fetched.chain(stream::iter(tally.error.map(Error::new).or(cut).map(Err)))
        });
        Ok(batches.try_flatten().chain(stream::iter(gap.map(Err))).boxed())
    }
}
