//! Batches as CSV, JSON Lines or Parquet, a piece at a time.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use arrow::datatypes::{DataType as Arrow, Field as ArrowField, Schema as ArrowSchema, SchemaRef};
use model::{DataType, FieldPath, MASK, Schema, TypeSource};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use sources::{Batch, Misfit, arrow_schema};

use super::ROWS_AT_ONCE;
use super::mask::Mask;
use crate::Result;
use crate::render::Value;
use crate::scan::row::Row;
use crate::scan::rows::Rows;

/// A typed column cannot hold a misfit, so Parquet output lists a row's misfits here, as JSON.
const MISFITS_COLUMN: &str = "_misfits";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowFormat {
    Csv,
    JsonLines,
    Parquet,
}

pub(super) struct Writer {
    schema: Schema,
    mask: Mask,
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
    pub(super) fn new(format: RowFormat, schema: Schema, masked: Vec<FieldPath>) -> Result<Self> {
        let mask = Mask::new(&schema, masked);
        let output = match format {
            RowFormat::Csv => Output::Csv(csv_line(schema.columns.iter().map(|column| Value::Text(&column.name)))),
            RowFormat::JsonLines => Output::JsonLines,
            RowFormat::Parquet => {
                let fields = schema.fields();
                let leaves =
                    fields.iter().filter(|field| !matches!(field.data_type.innermost().0, DataType::Struct(_)));
                let shown = leaves.map(|field| field.path.clone()).filter(|path| !mask.touches(path));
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
        Ok(Self { schema, mask, output })
    }

    pub(super) fn write(&mut self, batch: &Batch) -> Result<Vec<u8>> {
        let records = (0..batch.rows.num_rows()).map(|index| {
            let mut record = Row::new(batch, index, &self.schema).record;
            self.mask.apply(&mut record);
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
                    columns.push(misfits_column(batch, &self.mask));
                }
                file.write(&RecordBatch::try_new(written.clone(), columns)?)?;
                if file.in_progress_rows() >= ROWS_AT_ONCE {
                    file.flush()?;
                }
                std::mem::take(file.inner_mut())
            }
        })
    }

    pub(super) fn finish(self) -> Result<Vec<u8>> {
        Ok(match self.output {
            Output::Csv(header) => header,
            Output::JsonLines => Vec::new(),
            Output::Parquet { file, .. } => file.into_inner()?,
        })
    }
}

fn misfits_column(batch: &Batch, mask: &Mask) -> ArrayRef {
    let mut rows = vec![None; batch.rows.num_rows()];
    for misfits in batch.misfits.chunk_by(|a, b| a.row == b.row) {
        let shown = |m: &Misfit| (m.path.to_string(), if mask.touches(&m.path) { MASK } else { &m.text }.into());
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
