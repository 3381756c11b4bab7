//! The compressions that are not left to the `parquet` crate.

use std::io::Read;

use parquet::basic::Compression;
use parquet::column::page::Page;
use parquet::errors::{ParquetError, Result};

use super::thrift;

/// The crate lets a page of gzip or Brotli grow past its stated size, so these carry the largest that the chunk states.
#[derive(Clone, Copy)]
pub(super) enum Codec {
    #[cfg(target_arch = "x86_64")]
    Snappy(super::snappy::Snappy),
    Gzip(u64),
    Brotli(u64),
}

impl Codec {
    pub fn of(compression: Compression, chunk: &[u8]) -> Option<Self> {
        let largest = || thrift::page_sizes(chunk).max().unwrap_or(0);
        match compression {
            #[cfg(target_arch = "x86_64")]
            Compression::SNAPPY => super::snappy::Snappy::new().map(Self::Snappy),
            Compression::GZIP(_) => Some(Self::Gzip(largest())),
            Compression::BROTLI(_) => Some(Self::Brotli(largest())),
            _ => None,
        }
    }

    /// For a page that was read as if it were not compressed.
    pub fn decompress(self, page: &mut Page) -> Result<()> {
        let (buf, levels) = match page {
            Page::DataPageV2 { is_compressed: false, .. } => return Ok(()),
            Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. } => {
                (buf, *def_levels_byte_len as usize + *rep_levels_byte_len as usize)
            }
            Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => (buf, 0),
        };
        let plain = buf.split_at_checked(levels).and_then(|(levels, values)| match self {
            // A page of only NULLs may have no bytes at all.
            _ if values.is_empty() => Some(levels.to_vec()),
            #[cfg(target_arch = "x86_64")]
            Self::Snappy(snappy) => snappy.decompress(levels, values),
            Self::Gzip(most) => bounded(levels, flate2::bufread::MultiGzDecoder::new(values), most),
            Self::Brotli(most) => bounded(levels, brotli::Decompressor::new(values, 1 << 15), most),
        });
        *buf = plain.ok_or_else(|| ParquetError::General("a page cannot be decompressed".into()))?.into();
        Ok(())
    }
}

fn bounded(levels: &[u8], values: impl Read, most: u64) -> Option<Vec<u8>> {
    let mut plain = levels.to_vec();
    let size = values.take(most.saturating_add(1)).read_to_end(&mut plain).ok()?;
    (size as u64 <= most).then_some(plain)
}
