//! The pages of one row group. Those that a read decompressed are kept briefly, for fetching its failing rows.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use parquet::arrow::arrow_reader::RowGroups;
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};

use super::chunk::{StoredChunk, StoredPages};
use super::claims;
use crate::limits::check_decompressed;
use crate::stores::Pinned;
use crate::{Error, Result};

/// The most that is kept of one row group. The process keeps about one row group for each thread.
const KEPT_BYTES: i64 = 48 << 20;

type Pages = Arc<Mutex<VecDeque<Page>>>;

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct RowGroupPages {
    metadata: Arc<ParquetMetaData>,
    group: usize,
    chunks: BTreeMap<usize, Chunk>,
}

enum Chunk {
    /// With the place to which its pages are copied as they are decompressed.
    Stored(Arc<StoredChunk>, Option<Pages>),
    Decompressed(VecDeque<Page>),
}

impl RowGroupPages {
    pub fn new(metadata: Arc<ParquetMetaData>, group: usize) -> Self {
        Self { metadata, group, chunks: BTreeMap::new() }
    }

    pub fn row_group(&self) -> &RowGroupMetaData {
        self.metadata.row_group(self.group)
    }

    /// All of a leaf's pages, which are then not decompressed again.
    pub fn decompress(&mut self, leaf: usize) -> ParquetResult<VecDeque<Page>> {
        let source = match self.source(leaf)? {
            PageSource::Stored(stored, _) => PageSource::Stored(stored, None),
            decompressed => decompressed,
        };
        let pages = source.collect::<ParquetResult<VecDeque<_>>>()?;
        if let Some(Chunk::Stored(_, Some(copy))) = self.chunks.insert(leaf, Chunk::Decompressed(pages.clone())) {
            lock(&copy).clone_from(&pages);
        }
        Ok(pages)
    }

    fn source(&self, leaf: usize) -> ParquetResult<PageSource> {
        Ok(match self.chunks.get(&leaf).ok_or_else(|| ParquetError::General("a column is missing".into()))? {
            Chunk::Stored(stored, copy) => {
                let pages = StoredPages::new(stored.clone(), self.row_group().column(leaf), self.num_rows())?;
                PageSource::Stored(Box::new(pages), copy.clone())
            }
            Chunk::Decompressed(pages) => PageSource::Decompressed(pages.clone()),
        })
    }

    /// Reads those of the leaves that are not here yet.
    pub async fn load(&mut self, file: &Pinned, leaves: &[usize]) -> Result<()> {
        let missing: Vec<_> = leaves.iter().copied().filter(|leaf| !self.chunks.contains_key(leaf)).collect();
        let (mut ranges, mut decompressed) = (Vec::new(), 0_u64);
        for chunk in missing.iter().map(|&leaf| self.row_group().column(leaf)) {
            let (start, length) = chunk.byte_range();
            if start.saturating_add(length) > file.meta.size {
                return Err(Error::new("its Parquet footer points past the end of the file"));
            }
            ranges.push(start..start + length);
            decompressed = decompressed.saturating_add(chunk.uncompressed_size().max(0) as u64);
        }
        check_decompressed(decompressed, file.meta.size)?;
        for ((leaf, bytes), range) in missing.into_iter().zip(file.ranges(&ranges).await?).zip(ranges) {
            let group = self.row_group();
            check_decompressed(claims::decoded_size(group.column(leaf), group.num_rows(), &bytes), file.meta.size)?;
            self.chunks.insert(leaf, Chunk::Stored(Arc::new(StoredChunk { start: range.start, bytes }), None));
        }
        Ok(())
    }

    /// Starts to copy pages as they are read. None if they are too many to keep.
    pub fn record(&mut self, cache: &PageCache) -> Option<Recording> {
        let size = self
            .chunks
            .keys()
            .map(|&leaf| self.row_group().column(leaf).uncompressed_size())
            .fold(0, i64::saturating_add);
        if size > KEPT_BYTES {
            return None;
        }
        let mut chunks = Vec::new();
        for (&leaf, chunk) in &mut self.chunks {
            if let Chunk::Stored(_, copy) = chunk {
                chunks.push((leaf, copy.insert(Pages::default()).clone()));
            }
        }
        Some(Recording { key: (cache.file, self.group), chunks })
    }

    /// Takes the pages that the last read of this row group left.
    pub fn recall(&mut self, cache: &PageCache) {
        let mut kept = lock(&KEPT);
        let at = kept.iter().position(|recording| recording.key == (cache.file, self.group));
        let chunks = at.and_then(|at| kept.remove(at)).into_iter().flat_map(|recording| recording.chunks);
        self.chunks.extend(chunks.map(|(leaf, pages)| (leaf, Chunk::Decompressed(std::mem::take(&mut lock(&pages))))));
    }
}

impl RowGroups for RowGroupPages {
    fn num_rows(&self) -> usize {
        self.row_group().num_rows() as usize
    }

    fn column_chunks(&self, leaf: usize) -> ParquetResult<Box<dyn PageIterator>> {
        Ok(Box::new(OneChunk(Some(self.source(leaf)?))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.row_group()))
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.metadata
    }
}

static KEPT: Mutex<VecDeque<Recording>> = Mutex::new(VecDeque::new());

/// One file's claim on the pages that are kept.
#[derive(Debug)]
pub(super) struct PageCache {
    file: u64,
}

impl PageCache {
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { file: NEXT.fetch_add(1, Ordering::Relaxed) }
    }
}

impl Drop for PageCache {
    fn drop(&mut self) {
        lock(&KEPT).retain(|recording| recording.key.0 != self.file);
    }
}

pub(super) struct Recording {
    key: (u64, usize),
    chunks: Vec<(usize, Pages)>,
}

impl Recording {
    /// To be called once every page was read.
    pub fn keep(self) {
        let most = crate::files::threads() + 1;
        let mut kept = lock(&KEPT);
        kept.retain(|recording| recording.key != self.key);
        kept.push_front(self);
        kept.truncate(most);
    }
}

/// A column chunk of these pages.
pub(super) fn replayed(pages: VecDeque<Page>) -> Box<dyn PageIterator> {
    Box::new(OneChunk(Some(PageSource::Decompressed(pages))))
}

struct OneChunk(Option<PageSource>);

impl Iterator for OneChunk {
    type Item = ParquetResult<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(Ok(Box::new(self.0.take()?)))
    }
}

impl PageIterator for OneChunk {}

enum PageSource {
    Stored(Box<StoredPages>, Option<Pages>),
    Decompressed(VecDeque<Page>),
}

impl Iterator for PageSource {
    type Item = ParquetResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

impl PageReader for PageSource {
    fn get_next_page(&mut self) -> ParquetResult<Option<Page>> {
        match self {
            Self::Stored(pages, copy) => {
                let page = pages.next_page()?;
                if let Some(copy) = copy {
                    lock(copy).extend(page.clone());
                }
                Ok(page)
            }
            Self::Decompressed(pages) => Ok(pages.pop_front()),
        }
    }

    fn peek_next_page(&mut self) -> ParquetResult<Option<PageMetadata>> {
        match self {
            Self::Stored(pages, _) => pages.reader.peek_next_page(),
            Self::Decompressed(pages) => Ok(pages.front().map(|page| PageMetadata {
                num_rows: if let Page::DataPageV2 { num_rows, .. } = page { Some(*num_rows as usize) } else { None },
                num_levels: page.is_data_page().then(|| page.num_values() as usize),
                is_dict: page.is_dictionary_page(),
            })),
        }
    }

    fn skip_next_page(&mut self) -> ParquetResult<()> {
        match self {
            Self::Stored(pages, _) => pages.reader.skip_next_page(),
            Self::Decompressed(_) => self.get_next_page().map(drop),
        }
    }
}
