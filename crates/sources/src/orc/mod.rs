//! ORC files. A piece is one stripe.

mod claims;
mod footer;
mod fractions;
mod runs;
mod timestamps;

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use arrow::datatypes::{Field, Schema as ArrowSchema};
use async_trait::async_trait;
use bytes::Bytes;
use futures::future::BoxFuture;
use futures::stream::{self, BoxStream};
use futures::{FutureExt, StreamExt, TryStreamExt};
use model::Schema;
use orc_rust::array_decoder::NaiveStripeDecoder;
use orc_rust::compression::Compression;
use orc_rust::error::OrcError;
use orc_rust::projection::ProjectionMask;
use orc_rust::reader::AsyncChunkReader;
use orc_rust::reader::metadata::FileMetadata;
use orc_rust::schema::RootDataType;
use orc_rust::stripe::{Stripe, StripeMetadata};

use crate::conform::{batch_of, schema_of};
use crate::files::{DataFile, Piece, Wanted};
use crate::limits::BATCH_ROWS;
use crate::stores::Pinned;
use crate::{Batch, Error, Result};

pub(crate) async fn open(file: Pinned) -> Result<Arc<dyn DataFile>> {
    let metadata = footer::read(&file).await?;
    let columns = metadata.root_data_type().create_arrow_schema(&Default::default());
    // Hive keeps a transactional table as a log of changes, whose rows are not the table's.
    if ["operation", "originalTransaction", "rowId", "row"].iter().all(|name| columns.field_with_name(name).is_ok()) {
        return Err(Error::new("it is part of a transactional Hive table, which cannot be read from its files"));
    }
    Ok(Arc::new(Orc { schema: schema_of(&columns)?, file, metadata }))
}

#[derive(Debug)]
struct Orc {
    file: Pinned,
    metadata: FileMetadata,
    schema: Schema,
}

#[async_trait]
impl DataFile for Orc {
    async fn schema(&self) -> Result<Schema> {
        Ok(self.schema.clone())
    }

    fn weight(&self) -> usize {
        4096 + 128 * self.metadata.column_file_statistics().len() * self.metadata.stripe_metadatas().len()
    }

    async fn pieces(&self) -> Result<Vec<Piece>> {
        let stripes = self.metadata.stripe_metadatas().iter().zip(0..);
        Ok(stripes.map(|(stripe, at)| Piece { range: at..at + 1, rows: Some(stripe.number_of_rows()) }).collect())
    }

    fn read(self: Arc<Self>, piece: Range<u64>, wanted: Arc<Wanted>) -> BoxStream<'static, Result<Batch>> {
        stream::once(async move { self.stripe(piece.start as usize, &wanted).await }).try_flatten().boxed()
    }
}

impl Orc {
    async fn stripe(&self, index: usize, wanted: &Wanted) -> Result<BoxStream<'static, Result<Batch>>> {
        let info = self.metadata.stripe_metadatas().get(index).ok_or_else(|| Error::new("it has no such stripe"))?;
        let (root, names) = (self.metadata.root_data_type(), wanted.schema.columns.iter().map(|column| &column.name));
        let projected = root.project(&ProjectionMask::named_roots(root, &names.collect::<Vec<_>>()));
        let declared = projected.create_arrow_schema(&Default::default());
        let exact = |field: &Arc<Field>| Field::new(field.name(), timestamps::as_decimals(field.data_type()), true);
        let decoded = Arc::new(ArrowSchema::new(declared.fields().iter().map(exact).collect::<Vec<_>>()));

        let stripe = self.fetch(&projected, info).await?;
        let batches = NaiveStripeDecoder::new(stripe, decoded, BATCH_ROWS).map_err(damaged)?;
        let batches = batches.map(move |batch| {
            let batch = batch.map_err(damaged)?;
            let (mut fields, mut arrays) = (Vec::new(), Vec::new());
            for (field, array) in declared.fields().iter().zip(batch.columns()) {
                let array = timestamps::restore(array, field.data_type())?;
                fields.push(Field::new(field.name(), array.data_type().clone(), true));
                arrays.push(array);
            }
            Ok(Batch::new(batch_of(fields.into(), arrays, batch.num_rows())?))
        });
        Ok(stream::iter(batches).boxed())
    }

    /// A stripe's streams, once they are fit for the decoder.
    async fn fetch(&self, projected: &RootDataType, info: &StripeMetadata) -> Result<Stripe> {
        let (compression, size) = (self.metadata.compression(), self.file.meta.size);
        let mut ranges = Ranges::new(&self.file, compression);
        let stripe = Stripe::new_async(&mut ranges, &self.metadata, projected, info).await.map_err(damaged)?;
        claims::check_counts(&stripe, size)?;
        let mended = fractions::mended(&stripe, compression.is_some(), size)?;
        if mended.is_empty() {
            return Ok(stripe);
        }
        drop(stripe);
        let mut places = footer::streams(&self.file, info, compression).await?;
        ranges.mended = mended.into_iter().filter_map(|(key, bytes)| Some((places.remove(&key)?, bytes))).collect();
        Stripe::new_async(&mut ranges, &self.metadata, projected, info).await.map_err(damaged)
    }
}

struct Ranges<'a> {
    file: &'a Pinned,
    /// That of what is read, if that is whole streams.
    compression: Option<Compression>,
    /// What is given in place of the file's own bytes.
    mended: HashMap<Range<u64>, Bytes>,
}

impl<'a> Ranges<'a> {
    fn new(file: &'a Pinned, compression: Option<Compression>) -> Self {
        Self { file, compression, mended: HashMap::new() }
    }
}

impl AsyncChunkReader for Ranges<'_> {
    fn len(&mut self) -> BoxFuture<'_, io::Result<u64>> {
        std::future::ready(Ok(self.file.meta.size)).boxed()
    }

    fn get_bytes(&mut self, start: u64, length: u64) -> BoxFuture<'_, io::Result<Bytes>> {
        async move {
            let range = start..start.saturating_add(length);
            if let Some(mended) = self.mended.remove(&range) {
                return Ok(mended);
            }
            let bytes = self.file.range(range).await.map_err(io::Error::other)?;
            claims::check_blocks(&bytes, self.compression).map(|()| bytes).map_err(io::Error::other)
        }
        .boxed()
    }
}

fn damaged(error: OrcError) -> Error {
    if let OrcError::IoError { source, .. } = &error
        && let Some(ours) = source.get_ref().and_then(|inner| inner.downcast_ref::<Error>())
    {
        return ours.clone();
    }
    Error::new(format!("its ORC data is damaged ({error})"))
}
