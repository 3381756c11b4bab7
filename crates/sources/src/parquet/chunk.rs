use std::sync::Arc;

use bytes::{Buf, Bytes};
use parquet::column::page::{Page, PageReader};
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};
use parquet::schema::types::ColumnDescPtr;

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
    #[cfg(target_arch = "x86_64")]
    snappy: Option<super::snappy::Snappy>,
}

impl StoredPages {
    #[cfg(target_arch = "x86_64")]
    pub fn new(chunk: Arc<StoredChunk>, column: &ColumnChunkMetaData, rows: usize) -> ParquetResult<Self> {
        use parquet::basic::Compression::{SNAPPY, UNCOMPRESSED};
        let snappy = super::snappy::Snappy::new().filter(|_| column.compression() == SNAPPY);
        let raw = snappy.map(|_| column.clone().into_builder().set_compression(UNCOMPRESSED).build()).transpose()?;
        Ok(Self {
            reader: SerializedPageReader::new(chunk, raw.as_ref().unwrap_or(column), rows, None)?,
            column: column.column_descr_ptr(),
            snappy,
        })
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn new(chunk: Arc<StoredChunk>, column: &ColumnChunkMetaData, rows: usize) -> ParquetResult<Self> {
        Ok(Self { reader: SerializedPageReader::new(chunk, column, rows, None)?, column: column.column_descr_ptr() })
    }

    pub fn next_page(&mut self) -> ParquetResult<Option<Page>> {
        self.decompress_page()?.map(|page| super::claims::check_page(&page, &self.column).map(|()| page)).transpose()
    }

    fn decompress_page(&mut self) -> ParquetResult<Option<Page>> {
        let page = self.reader.get_next_page()?;
        #[cfg(target_arch = "x86_64")]
        if let Some(snappy) = self.snappy {
            return page.map(|page| snappy.page(page)).transpose();
        }
        Ok(page)
    }
}
