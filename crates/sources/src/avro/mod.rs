//! Avro container files, in pieces that are cut at their sync markers.

mod container;

use std::ops::Range;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow_avro::reader::ReaderBuilder;
use async_trait::async_trait;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use model::Schema;

use self::container::{Header, MAGIC};
use crate::conform::schema_of;
use crate::files::{DataFile, Piece, Wanted};
use crate::limits::{BATCH_BYTES, BATCH_ROWS, check_decompressed};
use crate::stores::Pinned;
use crate::text::{Decompressed, Window, split};
use crate::{Batch, Error, Result};

#[derive(Debug)]
struct AvroFile {
    file: Pinned,
    header: Header,
    schema: Schema,
}

pub(crate) async fn open(file: Pinned) -> Result<Arc<dyn DataFile>> {
    let mut window = Window::of_bytes(Decompressed::part(&file, 0..file.meta.size));
    let header = loop {
        window.extend(MAGIC.len()).await?;
        if !window.data().starts_with(MAGIC) {
            return Err(Error::new("it does not start as an Avro file does"));
        }
        match Header::parse(window.data()) {
            Some(header) => break header?,
            None if window.ended() => return Err(Error::new("it is cut short in its header")),
            None => {}
        }
    };
    let schema = schema_of(&ReaderBuilder::new().build(header.repack(0, &[]).as_slice())?.schema())?;
    Ok(Arc::new(AvroFile { file, header, schema }))
}

struct Reader {
    avro: Arc<AvroFile>,
    window: Window,
    /// The positions of the wanted columns.
    projection: Vec<usize>,
    decompressed: u64,
}

impl Reader {
    /// The records of the next few blocks. A damaged block is an error once those before it are handed over.
    async fn next(&mut self) -> Result<Option<RecordBatch>> {
        let (mut count, mut records) = (0, Vec::new());
        while count < BATCH_ROWS && records.len() < BATCH_BYTES / 2 {
            let known = records.len();
            match self.append_block(&mut records).await {
                Ok(Some(more)) => count += more,
                Err(error) if count == 0 => return Err(error),
                Ok(None) | Err(_) => {
                    records.truncate(known);
                    break;
                }
            }
        }
        if count == 0 {
            return Ok(None);
        }
        let Header { widest, widest_item, .. } = self.avro.header;
        // Each byte may be a NULL item.
        let padded = widest.saturating_mul(count as u64).max(widest_item.saturating_mul(records.len() as u64));
        check_decompressed(padded, self.avro.file.meta.size)?;
        // Room for a second batch shows any surplus records, on which the decoder would otherwise loop for ever.
        let file = self.avro.header.repack(2 * count, &records);
        let builder = ReaderBuilder::new().with_batch_size(count).with_projection(self.projection.clone());
        let mut decoder = builder.build(file.as_slice())?;
        let batch = decoder.next().transpose()?.filter(|batch| batch.num_rows() == count && decoder.next().is_none());
        batch.map(Some).ok_or_else(|| Error::new("a block does not hold as many records as it says"))
    }

    async fn append_block(&mut self, records: &mut Vec<u8>) -> Result<Option<usize>> {
        let AvroFile { header, file, .. } = &*self.avro;
        loop {
            let Some(block) = header.block(self.window.data()).transpose()? else {
                match (self.window.ended(), self.window.data().is_empty()) {
                    (true, true) => return Ok(None),
                    (true, false) => return Err(Error::new("it is cut short in the middle of a block")),
                    (false, _) => self.window.extend(1).await?,
                }
                continue;
            };
            let known = records.len();
            header.decompress(block.stored, records)?;
            let (count, size) = (block.records, records.len() - known);
            check_decompressed(self.decompressed + size as u64, file.meta.size)?;
            if count > size || (count == 0 && size > 0) {
                return Err(Error::new("a block is damaged: its size does not go with its number of records"));
            }
            self.decompressed += size as u64;
            self.window.consume(block.length);
            return Ok(Some(count));
        }
    }
}

#[async_trait]
impl DataFile for AvroFile {
    async fn schema(&self) -> Result<Schema> {
        Ok(self.schema.clone())
    }

    fn weight(&self) -> usize {
        4096 + 4 * self.header.length
    }

    async fn pieces(&self) -> Result<Vec<Piece>> {
        let sync = &self.header.sync;
        split(&self.file, |sample, _| memchr::memmem::find(sample, sync).map(|at| at + sync.len())).await
    }

    fn read(self: Arc<Self>, piece: Range<u64>, wanted: Arc<Wanted>) -> BoxStream<'static, Result<Batch>> {
        let is_wanted = |&at: &usize| wanted.schema.columns.iter().any(|c| c.name == self.schema.columns[at].name);
        let mut projection: Vec<_> = (0..self.schema.columns.len()).filter(is_wanted).collect();
        // The decoder counts rows by its columns.
        if projection.is_empty() {
            projection.push(0);
        }
        let blocks = piece.start.max(self.header.length as u64)..piece.end;
        let window = Window::of_bytes(Decompressed::part(&self.file, blocks));
        let step = |mut reader: Reader| async move {
            let Some(rows) = reader.next().await? else { return Result::<_>::Ok(None) };
            let starts = (0..rows.num_rows()).step_by(2 * BATCH_ROWS);
            let slice = move |start| Ok(Batch::new(rows.slice(start, (rows.num_rows() - start).min(2 * BATCH_ROWS))));
            Ok(Some((futures::stream::iter(starts.map(slice)), reader)))
        };
        futures::stream::try_unfold(Reader { avro: self, window, projection, decompressed: 0 }, step)
            .try_flatten()
            .boxed()
    }
}
