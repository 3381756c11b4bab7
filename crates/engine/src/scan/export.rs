//! Rows as a file to hand out: all that fail a check now, or all of a table.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use arrow::datatypes::{DataType as Arrow, Field as ArrowField, Schema as ArrowSchema, SchemaRef};
use arrow::json::ReaderBuilder;
use bytes::Bytes;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use model::{DataType, FieldPath, MASK, Schema, TypeSource};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use sources::{Batch, Misfit, ReadRequest, Table, arrow_schema};

use super::data::unreadable;
use super::row::Row;
use super::rows::Rows;
use super::unit::Pass;
use super::{Scan, ScanRequest};
use crate::check::Test;
use crate::pass::Reading;
use crate::render::Value;
use crate::{Engine, Error, Progress, Result};

const ROWS_AT_ONCE: usize = 50_000;
/// A typed column cannot hold a misfit, so Parquet output lists a row's misfits here, as JSON.
const MISFITS_COLUMN: &str = "_misfits";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowFormat {
    Csv,
    JsonLines,
    Parquet,
}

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

struct Writer {
    schema: Schema,
    masked: Vec<FieldPath>,
    output: Output,
}

enum Output {
    /// With the header, until it is sent.
    Csv(Vec<u8>),
    JsonLines,
    Parquet {
        file: Box<ArrowWriter<Vec<u8>>>,
        visible: Schema,
        written: SchemaRef,
    },
}

impl Writer {
    fn new(format: RowFormat, schema: Schema, mut masked: Vec<FieldPath>) -> Result<Self> {
        // The data may spell a name otherwise than the mask knows it.
        let paths = schema.fields().into_iter().map(|field| field.path);
        let spelled: Vec<_> = paths.filter(|path| masked.contains(&path.known())).collect();
        masked.extend(spelled);
        let output = match format {
            RowFormat::Csv => Output::Csv(csv_line(schema.columns.iter().map(|column| Value::Text(&column.name)))),
            RowFormat::JsonLines => Output::JsonLines,
            RowFormat::Parquet => {
                let fields = schema.fields();
                let leaves =
                    fields.iter().filter(|field| !matches!(field.data_type.innermost().0, DataType::Struct(_)));
                let shown = leaves.map(|field| field.path.clone()).filter(|path| !is_masked(path, &masked));
                let visible = schema.select(&shown.collect::<Vec<_>>());
                let mut columns = arrow_schema(&visible).fields().to_vec();
                if columns.is_empty() || fields.iter().any(|field| field.type_source == TypeSource::Inferred) {
                    columns.push(Arc::new(ArrowField::new(MISFITS_COLUMN, Arrow::Utf8, true)));
                }
                let written = Arc::new(ArrowSchema::new(columns));
                let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
                let file = Box::new(ArrowWriter::try_new(Vec::new(), written.clone(), Some(properties))?);
                Output::Parquet { file, visible, written }
            }
        };
        Ok(Self { schema, masked, output })
    }

    fn write(&mut self, batch: &Batch) -> Result<Vec<u8>> {
        let records = (0..batch.rows.num_rows()).map(|index| {
            let mut record = Row::new(batch, index, &self.schema).record;
            self.masked.iter().for_each(|path| mask(&mut record, path.names()));
            record
        });
        Ok(match &mut self.output {
            Output::JsonLines => records.flat_map(|record| (record.json_text() + "\n").into_bytes()).collect(),
            Output::Csv(header) => {
                let line = |record| match record {
                    Value::Struct(members) => csv_line(members.into_iter().map(|(_, value)| value)),
                    _ => Vec::new(),
                };
                std::mem::take(header).into_iter().chain(records.flat_map(line)).collect()
            }
            Output::Parquet { file, visible, written } => {
                let mut columns = Rows::new(batch, 0, 0).narrowed(visible)?.columns().to_vec();
                if columns.len() < written.fields().len() {
                    columns.push(misfits_column(batch, &self.masked));
                }
                file.write(&RecordBatch::try_new(written.clone(), columns)?)?;
                if file.in_progress_rows() >= ROWS_AT_ONCE {
                    file.flush()?;
                }
                std::mem::take(file.inner_mut())
            }
        })
    }

    fn finish(self) -> Result<Vec<u8>> {
        Ok(match self.output {
            Output::Csv(header) => header,
            Output::JsonLines => Vec::new(),
            Output::Parquet { file, .. } => file.into_inner()?,
        })
    }
}

fn is_masked(path: &FieldPath, masked: &[FieldPath]) -> bool {
    masked.iter().any(|hidden| path.starts_with(hidden) || hidden.starts_with(path))
}

fn mask(value: &mut Value, names: &[String]) {
    match (value, names) {
        (Value::Null, _) => {}
        (Value::List(elements), [_, ..]) => elements.iter_mut().for_each(|element| mask(element, names)),
        (Value::Struct(members), [first, rest @ ..]) => {
            members.iter_mut().filter(|(name, _)| name == first).for_each(|(_, member)| mask(member, rest));
        }
        // A misfit on the way may spell out the hidden member.
        (value, _) => *value = Value::Text(MASK),
    }
}

fn misfits_column(batch: &Batch, masked: &[FieldPath]) -> ArrayRef {
    let mut rows = vec![None; batch.rows.num_rows()];
    for misfits in batch.misfits.chunk_by(|a, b| a.row == b.row) {
        let shown = |m: &Misfit| (m.path.to_string(), if is_masked(&m.path, masked) { MASK } else { &m.text }.into());
        rows[misfits[0].row] = Some(serde_json::Value::Object(misfits.iter().map(shown).collect()).to_string());
    }
    Arc::new(StringArray::from(rows))
}

fn csv_line<'v>(values: impl Iterator<Item = Value<'v>>) -> Vec<u8> {
    let cell = |value: Value| match value {
        Value::Null => String::new(),
        Value::List(_) | Value::Struct(_) | Value::Map(_) => value.json_text(),
        Value::Text(text) => model::inert(text),
        _ => value.to_string(),
    };
    let mut line = csv::Writer::from_writer(Vec::new());
    // Writing to memory cannot fail.
    let _ = line.write_record(values.map(cell));
    line.into_inner().unwrap_or_default()
}
