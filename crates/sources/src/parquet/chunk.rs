use std::sync::Arc;

use bytes::{Buf, Bytes};
use parquet::basic::Compression::UNCOMPRESSED;
use parquet::column::page::{Page, PageReader};
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};
use parquet::schema::types::ColumnDescPtr;

use super::codec::Codec;

/// A column chunk's bytes, addressed by their place in the file.
pub(super) struct StoredChunk {
    pub start: u64,
    pub bytes: Bytes,
}

impl Length for StoredChunk {
    fn len(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }
}

impl ChunkReader for StoredChunk {
    type T = bytes::buf::Reader<Bytes>;

    fn get_read(&self, start: u64) -> ParquetResult<Self::T> {
        Ok(self.get_bytes(start, self.len().saturating_sub(start) as usize)?.reader())
    }

    fn get_bytes(&self, start: u64, length: usize) -> ParquetResult<Bytes> {
        self.bytes.get_bytes(start.saturating_sub(self.start), length)
    }
}

/// A chunk's pages, decompressed one by one.
pub(super) struct StoredPages {
    pub reader: SerializedPageReader<StoredChunk>,
    column: ColumnDescPtr,
    /// If set, the reader was told that nothing is compressed.
    codec: Option<Codec>,
}

impl StoredPages {
    pub fn new(chunk: Arc<StoredChunk>, column: &ColumnChunkMetaData, rows: usize) -> ParquetResult<Self> {
        let codec = Codec::of(column.compression(), &chunk.bytes);
        let raw = codec.map(|_| column.clone().into_builder().set_compression(UNCOMPRESSED).build()).transpose()?;
        let reader = SerializedPageReader::new(chunk, raw.as_ref().unwrap_or(column), rows, None)?;
        Ok(Self { reader, column: column.column_descr_ptr(), codec })
    }

    pub fn next_page(&mut self) -> ParquetResult<Option<Page>> {
        let Some(mut page) = self.reader.get_next_page()? else { return Ok(None) };
        if let Some(codec) = self.codec {
            codec.decompress(&mut page)?;
        }
        super::claims::check_page(&page, &self.column)?;
        Ok(Some(page))
    }
}
