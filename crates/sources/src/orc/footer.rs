//! Reads an ORC file's metadata, after checking what the decoder takes on trust.

use std::collections::HashMap;
use std::io::Read;
use std::ops::Range;

use bytes::Bytes;
use orc_rust::compression::{Compression, Decompressor};
use orc_rust::proto::r#type::Kind;
use orc_rust::proto::{CompressionKind, Footer, PostScript, Stream, StripeFooter, Type, stream};
use orc_rust::reader::metadata::{FileMetadata, read_metadata, read_metadata_async};
use orc_rust::stripe::StripeMetadata;
use prost::Message;

use super::claims::{LARGEST_BLOCK, check_blocks};
use super::{Ranges, damaged};
use crate::limits::{MAX_DEPTH, MAX_RECORD_BYTES, too_deep};
use crate::stores::Pinned;
use crate::{Error, Result};

pub(super) async fn read(file: &Pinned) -> Result<FileMetadata> {
    let size = file.meta.size;
    let tail = file.range(size.saturating_sub(256)..size).await?;
    let (&length, tail) = tail.split_last().ok_or_else(cut_off)?;
    let script = tail.len().checked_sub(length.into()).and_then(|start| PostScript::decode(&tail[start..]).ok());
    let script = script.filter(|script| script.footer_length() > 0 && script.compression_block_size() <= LARGEST_BLOCK);
    let script = script.ok_or_else(cut_off)?;

    let end = size - 1 - u64::from(length);
    let lengths = script.footer_length().checked_add(script.metadata_length());
    let mut statistics = file.range(lengths.and_then(|both| end.checked_sub(both)).ok_or_else(cut_off)?..end).await?;
    let (stored, compression) = (statistics.split_off(script.metadata_length() as usize), compression(&script)?);
    check_blocks(&statistics, compression).and(check_blocks(&stored, compression))?;
    let footer: Footer = decode(stored, compression)?;
    check_types(&footer.types)?;
    let rows = footer.stripes.iter().try_fold(0_u64, |rows, stripe| rows.checked_add(stripe.number_of_rows()));
    if rows != Some(footer.number_of_rows()) {
        return Err(Error::new("its ORC footer is damaged: the stripes do not add up to the file's rows"));
    }
    read_metadata_async(&mut Ranges::new(file, None)).await.map_err(damaged)
}

/// Where in the file each of a stripe's streams lies, by its column and kind.
pub(super) async fn streams(
    file: &Pinned,
    stripe: &StripeMetadata,
    compression: Option<Compression>,
) -> Result<HashMap<(u32, stream::Kind), Range<u64>>> {
    let stored = file.range(stripe.footer_offset()..stripe.footer_offset().saturating_add(stripe.footer_length()));
    let footer: StripeFooter = decode(stored.await?, compression)?;
    let mut end = stripe.offset();
    let place = |stream: &Stream| {
        let start = end;
        end = start.saturating_add(stream.length());
        ((stream.column(), stream.kind()), start..end)
    };
    Ok(footer.streams.iter().map(place).collect())
}

fn decode<T: Message + Default>(stored: Bytes, compression: Option<Compression>) -> Result<T> {
    let mut bytes = Vec::new();
    let mut plain = Decompressor::new(stored, compression, Vec::new()).take(MAX_RECORD_BYTES as u64);
    plain.read_to_end(&mut bytes).map_err(|_| cut_off())?;
    T::decode(bytes.as_slice()).map_err(|_| cut_off())
}

/// The decoder follows types by recursion, so one that contains itself would overflow the stack and end the process.
fn check_types(types: &[Type]) -> Result<()> {
    if types.first().is_none_or(|root| root.kind() != Kind::Struct) {
        return Err(Error::new("its rows are single values, not records with named columns"));
    }
    let mut depths = vec![0; types.len()];
    for (parent, kind) in types.iter().enumerate() {
        for child in kind.subtypes.iter().map(|&child| child as usize) {
            if child <= parent || depths.get(child) != Some(&0) {
                return Err(Error::new("its ORC footer is damaged: the types do not form a tree"));
            }
            depths[child] = depths[parent] + 1;
            if depths[child] > MAX_DEPTH + 1 {
                return Err(too_deep());
            }
        }
    }
    Ok(())
}

/// The decoder hands out a file's compression only with its metadata, so it is asked about an empty file like it.
fn compression(script: &PostScript) -> Result<Option<Compression>> {
    if script.compression() == CompressionKind::None {
        return Ok(None);
    }
    let root = Type { kind: Some(Kind::Struct.into()), ..Default::default() };
    let footer = Footer { types: vec![root], ..Default::default() }.encode_to_vec();
    let mut file = [&[(footer.len() as u8) << 1 | 1, 0, 0], footer.as_slice()].concat();
    let (footer_length, metadata_length) = (Some(file.len() as u64), Some(0));
    let (compression, compression_block_size) = (script.compression, script.compression_block_size);
    let script =
        PostScript { footer_length, metadata_length, compression, compression_block_size, ..Default::default() };
    file.extend(script.encode_to_vec());
    file.push(script.encoded_len() as u8);
    Ok(read_metadata(&mut Bytes::from(file)).map_err(damaged)?.compression())
}

fn cut_off() -> Error {
    Error::new("it has no ORC footer, so it is cut off, still being written, or not an ORC file")
}
