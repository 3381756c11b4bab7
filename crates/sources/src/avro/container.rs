//! The header and blocks of an Avro file.
//!
//! Arrow's reader takes a file that is cut short for a whole one, checks no sync marker and limits no block's size.

use std::io::Read;

use prost::encoding::encode_varint;
use serde_json::{Value, json};

use crate::limits::{MAX_RECORD_BYTES, too_deep};
use crate::{Error, Result, varint};

pub(super) const MAGIC: &[u8] = b"Obj\x01";

#[derive(Debug)]
pub(super) struct Header {
    /// As the decoder should see it.
    schema: String,
    codec: String,
    /// The size of the widest `fixed`, which even a NULL takes in memory.
    pub widest: u64,
    /// The same for those that may be NULL inside an array or a map.
    pub widest_item: u64,
    pub sync: [u8; 16],
    pub length: usize,
}

pub(super) struct Block<'a> {
    pub records: usize,
    pub stored: &'a [u8],
    /// With its counts and marker.
    pub length: usize,
}

fn long(bytes: &mut &[u8]) -> Option<i64> {
    varint::unsigned(bytes).map(varint::from_zigzag)
}

fn sized<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = usize::try_from(long(bytes)?).ok()?;
    bytes.split_off(..length)
}

fn put_long(out: &mut Vec<u8>, value: usize) {
    // In zigzag, the lowest bit is the sign.
    encode_varint((value as u64) << 1, out);
}

fn put_sized(out: &mut Vec<u8>, bytes: &[u8]) {
    put_long(out, bytes.len());
    out.extend_from_slice(bytes);
}

impl Header {
    /// None if `start` ends before the header does.
    pub fn parse(start: &[u8]) -> Option<Result<Self>> {
        let (mut rest, mut schema, mut codec) = (start.get(MAGIC.len()..)?, &[][..], &b"null"[..]);
        while let Some(count) = Some(long(&mut rest)?).filter(|&count| count != 0) {
            if count < 0 {
                long(&mut rest)?;
            }
            for _ in 0..count.unsigned_abs() {
                match (sized(&mut rest)?, sized(&mut rest)?) {
                    (b"avro.schema", value) => schema = value,
                    (b"avro.codec", value) => codec = value,
                    _ => {}
                }
            }
        }
        let (sync, rest) = rest.split_first_chunk()?;
        let (codec, length) = (String::from_utf8_lossy(codec).into_owned(), start.len() - rest.len());
        Some(decoder_schema(schema).map(|schema| Self {
            widest: widest(&schema),
            widest_item: widest_item(&schema, false, widest(&schema)),
            schema: schema.to_string(),
            codec,
            sync: *sync,
            length,
        }))
    }

    /// None if `data` ends before the block does.
    pub fn block<'a>(&self, data: &'a [u8]) -> Option<Result<Block<'a>>> {
        let mut rest = data;
        let (records, stored) = (long(&mut rest)?, sized(&mut rest)?);
        let (sync, rest) = rest.split_first_chunk()?;
        let records = usize::try_from(records).ok().filter(|_| *sync == self.sync);
        let block = records.map(|records| Block { records, stored, length: data.len() - rest.len() });
        Some(block.ok_or_else(|| Error::new("a block is damaged: it does not end in the file's marker")))
    }

    /// Appends a block's records.
    pub fn decompress(&self, stored: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let damaged = |error: &dyn std::fmt::Display| Error::new(format!("a block is damaged ({error})"));
        let too_large = || Error::new(format!("a block is larger than the limit of {} MiB", MAX_RECORD_BYTES >> 20));
        let decoder: Box<dyn Read> = match self.codec.as_str() {
            "null" => Box::new(stored),
            "deflate" => Box::new(flate2::bufread::DeflateDecoder::new(stored)),
            "zstandard" => Box::new(zstd::Decoder::with_buffer(stored).map_err(|error| damaged(&error))?),
            "bzip2" => Box::new(bzip2::bufread::BzDecoder::new(stored)),
            "xz" => Box::new(liblzma::bufread::XzDecoder::new(stored)),
            "snappy" => {
                let (stored, checksum) = stored.split_last_chunk().ok_or_else(|| damaged(&"no checksum"))?;
                if snap::raw::decompress_len(stored).is_ok_and(|length| length > MAX_RECORD_BYTES) {
                    return Err(too_large());
                }
                let records = snap::raw::Decoder::new().decompress_vec(stored).map_err(|error| damaged(&error))?;
                let mut crc = flate2::Crc::new();
                crc.update(&records);
                if crc.sum() != u32::from_be_bytes(*checksum) {
                    return Err(damaged(&"wrong checksum"));
                }
                Box::new(std::io::Cursor::new(records))
            }
            other => return Err(Error::new(format!("its codec, {other}, is not one that Avro defines"))),
        };
        let length = decoder.take(MAX_RECORD_BYTES as u64 + 1).read_to_end(out).map_err(|error| damaged(&error))?;
        if length > MAX_RECORD_BYTES { Err(too_large()) } else { Ok(()) }
    }

    /// A file of one uncompressed block, for the decoder.
    pub fn repack(&self, count: usize, records: &[u8]) -> Vec<u8> {
        let mut file = MAGIC.to_vec();
        put_long(&mut file, 1);
        put_sized(&mut file, b"avro.schema");
        put_sized(&mut file, self.schema.as_bytes());
        put_long(&mut file, 0);
        file.extend(self.sync);
        put_long(&mut file, count);
        put_sized(&mut file, records);
        file.extend(self.sync);
        file
    }
}

fn decoder_schema(written: &[u8]) -> Result<Value> {
    let mut schema: Value = serde_json::from_slice(written).map_err(|error| match error.to_string() {
        cause if cause.contains("recursion limit") => too_deep(),
        cause => Error::new(format!("its Avro schema is not valid ({cause})")),
    })?;
    keep_uuids_as_written(&mut schema);
    if schema["type"] != "record" {
        schema = json!({"type": "record", "name": "fieldwarden_row", "fields": [{"name": "value", "type": schema}]});
    }
    Ok(schema)
}

fn widest(schema: &Value) -> u64 {
    match schema {
        Value::Object(_) if schema["type"] == "fixed" => schema["size"].as_u64().unwrap_or(0),
        Value::Object(keys) => keys.values().map(widest).max().unwrap_or(0),
        Value::Array(items) => items.iter().map(widest).max().unwrap_or(0),
        _ => 0,
    }
}

/// A type that is given by its name counts as `named` wide.
fn widest_item(schema: &Value, is_item: bool, named: u64) -> u64 {
    const PRIMITIVES: [&str; 8] = ["null", "boolean", "int", "long", "float", "double", "bytes", "string"];
    let width = |branch: &Value| match branch.as_str() {
        Some(name) if !PRIMITIVES.contains(&name) => named,
        _ => widest(branch),
    };
    let widths: Vec<_> = match schema {
        Value::Array(branches) if is_item && branches.iter().any(|branch| branch == "null") => {
            branches.iter().map(width).collect()
        }
        Value::Array(parts) => parts.iter().map(|part| widest_item(part, is_item, named)).collect(),
        Value::Object(keys) => {
            let is_item = is_item || schema["type"] == "array" || schema["type"] == "map";
            keys.values().map(|part| widest_item(part, is_item, named)).collect()
        }
        _ => Vec::new(),
    };
    widths.into_iter().max().unwrap_or(0)
}

/// A malformed UUID is for a check to find, where the decoder would refuse the file.
fn keep_uuids_as_written(schema: &mut Value) {
    match schema {
        Value::Object(keys) => {
            if keys.get("type").is_some_and(|name| name == "string") {
                keys.remove("logicalType");
            }
            keys.values_mut().for_each(keep_uuids_as_written);
        }
        Value::Array(items) => items.iter_mut().for_each(keep_uuids_as_written),
        _ => {}
    }
}
