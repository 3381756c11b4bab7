//! Parquet: only the leaves that are needed, a row group at a time.

mod chunk;
mod claims;
mod codec;
mod footer;
mod intervals;
mod leaves;
mod nested;
mod pages;
#[cfg(target_arch = "x86_64")]
mod snappy;
mod statistics;
mod thrift;

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::{FieldRef, Fields};
use async_trait::async_trait;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use model::{DataType, FieldPath, Schema};
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowSelection};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels};
use parquet::basic::{ConvertedType, Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::schema::types::SchemaDescPtr;

use self::pages::{PageCache, RowGroupPages};
use crate::conform::{batch_of, schema_of};
use crate::files::{DataFile, Piece, Wanted};
use crate::limits::{BATCH_BYTES, BATCH_ROWS, LONG_BATCH_ROWS};
use crate::stores::Pinned;
use crate::{Batch, Error, Result, Statistics};

#[derive(Debug)]
struct ParquetFile {
    file: Pinned,
    metadata: Arc<ParquetMetaData>,
    /// The file's schema as the decoder should see it.
    descriptor: SchemaDescPtr,
    /// The columns in plain Arrow types, whatever flavours the writer asked for.
    fields: Fields,
    schema: Schema,
    /// The decoder checks that text is UTF-8 only where it is annotated as such, and not in enums or JSON.
    has_unchecked_text: bool,
    cache: PageCache,
}

pub(crate) async fn open(file: Pinned) -> Result<Arc<dyn DataFile>> {
    let metadata = Arc::new(footer::read(&file).await?);
    let descriptor = intervals::as_bytes(metadata.file_metadata().schema_descr_ptr())?;
    let fields = leaves::plain_fields(metadata.file_metadata(), &descriptor)?;
    let schema = schema_of(&arrow::datatypes::Schema::new(fields.clone()))?;
    let has_unchecked_text = descriptor
        .columns()
        .iter()
        .any(|column| column.physical_type() == Type::BYTE_ARRAY && column.converted_type() != ConvertedType::UTF8);
    Ok(Arc::new(ParquetFile {
        file,
        metadata,
        descriptor,
        fields,
        schema,
        has_unchecked_text,
        cache: PageCache::new(),
    }))
}

impl From<ParquetError> for Error {
    fn from(error: ParquetError) -> Self {
        Self::new(format!("it is not valid Parquet ({error})"))
    }
}

impl ParquetFile {
    fn row_group(&self, piece: &Range<u64>) -> Result<&RowGroupMetaData> {
        self.metadata.row_groups().get(piece.start as usize).ok_or_else(|| Error::new("it has no such row group"))
    }

    /// The leaves of all rows, or of those at these ascending offsets.
    fn decoder(
        &self,
        pages: &mut RowGroupPages,
        mut leaves: Vec<usize>,
        compact: bool,
        batch_rows: usize,
        offsets: Option<&[u64]>,
    ) -> Result<impl Iterator<Item = Result<RecordBatch>> + use<>> {
        let (descriptor, group) = (&self.descriptor, pages.row_group());
        let rows = offsets.map_or(group.num_rows() as usize, <[u64]>::len);
        let fields = if compact { leaves::compact_fields(&self.fields, group) } else { self.fields.clone() };
        let nested = nested::read(pages, descriptor, &fields, &mut leaves, offsets);
        let others: Box<dyn Iterator<Item = Result<RecordBatch>> + Send> = if leaves.is_empty() {
            Box::new(no_columns(rows, batch_rows))
        } else {
            let levels =
                parquet_to_arrow_field_levels(descriptor, ProjectionMask::leaves(descriptor, leaves), Some(&fields))?;
            let selection = offsets.map(|offsets| {
                let picked = offsets.iter().map(|&offset| offset as usize..offset as usize + 1);
                RowSelection::from_consecutive_ranges(picked, offsets.last().map_or(0, |&last| last as usize + 1))
            });
            let reader = ParquetRecordBatchReader::try_new_with_row_groups(&levels, pages, batch_rows, selection)?;
            Box::new(reader.map(|batch| Ok(batch?)))
        };
        let (must_check, mut start) = (self.has_unchecked_text, 0);
        Ok(others.map(move |batch| {
            let batch = beside(batch?, &nested, start)?;
            start += batch.num_rows();
            if must_check {
                batch.columns().iter().try_for_each(|column| column.to_data().validate_full())?;
            }
            Ok(batch)
        }))
    }

    async fn batches(&self, piece: Range<u64>, wanted: &Wanted) -> Result<BoxStream<'static, Result<Batch>>> {
        let group = self.row_group(&piece)?;
        let (rows, leaves) = (group.num_rows() as usize, leaves::needed(&self.fields, &wanted.schema.columns));
        if leaves.is_empty() {
            return Ok(futures::stream::iter(no_columns(rows, BATCH_ROWS)).map_ok(Batch::new).boxed());
        }
        let sizes = leaves.iter().map(|&leaf| group.column(leaf));
        let sizes =
            sizes.map(|chunk| chunk.uncompressed_size().max(chunk.unencoded_byte_array_data_bytes().unwrap_or(0)));
        let row_bytes = sizes.fold(0, i64::saturating_add).max(0) as usize / rows.max(1);
        let batch_rows =
            (BATCH_BYTES / row_bytes.max(1)).clamp(1, if wanted.long_batches { LONG_BATCH_ROWS } else { BATCH_ROWS });

        let mut pages = RowGroupPages::new(self.metadata.clone(), piece.start as usize);
        pages.load(&self.file, &leaves).await?;
        // Only a profile asks for long batches, and it fetches no rows.
        let mut recording = if wanted.long_batches { None } else { pages.record(&self.cache) };
        let mut decoder = self.decoder(&mut pages, leaves, wanted.compact, batch_rows, None)?;
        let mut decoded = 0;
        let batches = std::iter::from_fn(move || match decoder.next() {
            Some(batch) => Some(batch.map(Batch::new).inspect(|batch| decoded += batch.rows.num_rows())),
            None if decoded != rows => {
                Some(Err(Error::new(format!("a row group holds {decoded} rows, but the footer says {rows}"))))
            }
            None => {
                recording.take()?.keep();
                None
            }
        });
        Ok(futures::stream::iter(batches).boxed())
    }
}

fn no_columns(rows: usize, batch_rows: usize) -> impl Iterator<Item = Result<RecordBatch>> {
    (0..rows).step_by(batch_rows).map(move |start| batch_of(Fields::empty(), Vec::new(), batch_rows.min(rows - start)))
}

/// Adds the batch's rows of columns that were decoded whole. It starts at their row `start`.
fn beside(batch: RecordBatch, whole: &[(FieldRef, ArrayRef)], start: usize) -> Result<RecordBatch> {
    let rows = batch.num_rows();
    match whole.first() {
        None => return Ok(batch),
        Some((_, column)) if column.len() < start + rows => {
            return Err(Error::new("a row group holds more rows than the footer says"));
        }
        Some(_) => {}
    }
    let fields = batch.schema_ref().fields().iter().chain(whole.iter().map(|(field, _)| field));
    let arrays = batch.columns().iter().cloned().chain(whole.iter().map(|(_, column)| column.slice(start, rows)));
    batch_of(fields.cloned().collect(), arrays.collect(), rows)
}

#[async_trait]
impl DataFile for ParquetFile {
    async fn schema(&self) -> Result<Schema> {
        Ok(self.schema.clone())
    }

    fn weight(&self) -> usize {
        2 * self.fields.size() + self.metadata.memory_size()
    }

    async fn pieces(&self) -> Result<Vec<Piece>> {
        let groups = self.metadata.row_groups().iter().zip(0..).filter(|(group, _)| group.num_rows() > 0);
        Ok(groups.map(|(group, at)| Piece { range: at..at + 1, rows: Some(group.num_rows() as u64) }).collect())
    }

    fn read(self: Arc<Self>, piece: Range<u64>, wanted: Arc<Wanted>) -> BoxStream<'static, Result<Batch>> {
        futures::stream::once(async move { self.batches(piece, &wanted).await }).try_flatten().boxed()
    }

    async fn fetch(&self, piece: Range<u64>, offsets: &[u64], wanted: &Wanted) -> Result<Option<Batch>> {
        let (rows, leaves) =
            (self.row_group(&piece)?.num_rows() as u64, leaves::needed(&self.fields, &wanted.schema.columns));
        if leaves.is_empty() || offsets.last().is_none_or(|&last| last >= rows) {
            return Ok(None);
        }
        let mut pages = RowGroupPages::new(self.metadata.clone(), piece.start as usize);
        pages.recall(&self.cache);
        pages.load(&self.file, &leaves).await?;
        let rows = self.decoder(&mut pages, leaves, false, offsets.len(), Some(offsets))?.next().transpose()?;
        Ok(rows.filter(|rows| rows.num_rows() == offsets.len()).map(Batch::new))
    }

    fn statistics(&self, piece: Range<u64>, field: &FieldPath, data_type: &DataType) -> Option<Statistics> {
        self.schema.column(field).filter(|own| &own.data_type == data_type)?;
        let (leaf, field) = leaves::scalar(&self.fields, field.names())?;
        statistics::of(self.metadata.file_metadata(), self.row_group(&piece).ok()?, leaf, field)
    }
}
