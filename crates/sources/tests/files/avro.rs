use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use arrow_avro::compression::CompressionCodec;
use arrow_avro::writer::WriterBuilder;
use arrow_avro::writer::format::AvroOcfFormat;
use serde_json::{Value, json};

use super::lake::{Lake, assert_says};

fn written(rows: i64, codec: Option<CompressionCodec>) -> Vec<u8> {
    let ids: ArrayRef = Arc::new(Int64Array::from_iter_values(0..rows));
    let notes: ArrayRef = Arc::new(StringArray::from_iter_values((0..rows).map(|_| "x".repeat(100))));
    let batch = RecordBatch::try_from_iter([("id", ids), ("note", notes)]).unwrap();
    let builder = WriterBuilder::new(batch.schema().as_ref().clone()).with_compression(codec);
    let mut writer = builder.build::<_, AvroOcfFormat>(Vec::new()).unwrap();
    (0..rows as usize).step_by(100).for_each(|start| writer.write(&batch.slice(start, 100)).unwrap());
    writer.finish().unwrap();
    writer.into_inner()
}

/// A file of one block, with lengths below 8,192.
pub fn by_hand(schema: &Value, count: usize, records: &[u8]) -> Vec<u8> {
    let long = |n: usize| [(n << 1) as u8 | 0x80, (n >> 6) as u8];
    let (schema, sync) = (schema.to_string(), [7; 16]);
    let header = [&b"Obj\x01\x02\x16avro.schema"[..], &long(schema.len()), schema.as_bytes(), &[0], &sync].concat();
    [&header[..], &long(count), &long(records.len()), records, &sync].concat()
}

#[tokio::test]
async fn every_codec_is_read() {
    use CompressionCodec::*;
    for codec in [Deflate, Snappy, ZStandard, Bzip2, Xz] {
        assert_eq!(
            Lake::with("t.avro", written(200, Some(codec))).read().await.column("id"),
            (0..200).collect::<Value>()
        );
    }
}

#[tokio::test]
async fn a_large_file_is_read_in_pieces() {
    let contents = Lake::with("t.avro", written(30_000, None)).read().await;
    assert!(contents.units > 1 && contents.column("id") == (0..30_000).collect::<Value>());
}

#[tokio::test]
async fn a_file_that_is_cut_short_gives_its_whole_blocks_and_then_fails() {
    let file = written(300, None);
    let contents = Lake::with("t.avro", &file[..file.len() - 50]).read().await;
    assert_eq!(contents.rows.len(), 200);
    assert_says(&contents.failures[0], &["cut short"]);
}

#[tokio::test]
async fn unions_of_unlike_types_and_malformed_uuids_read_as_text() {
    let fields = json!([
        {"name": "either", "type": ["null", "long", "string"]},
        {"name": "key", "type": {"type": "string", "logicalType": "uuid"}},
    ]);
    let schema = json!({"type": "record", "name": "row", "fields": fields});
    let contents = Lake::with("t.avro", by_hand(&schema, 3, b"\x02\x0e\x02a\x04\x02x\x02b\x00\x02c")).read().await;
    assert_eq!((contents.column("either"), contents.column("key")), (json!(["7", "x", null]), json!(["a", "b", "c"])));
}

#[tokio::test]
async fn a_block_that_miscounts_its_records_fails() {
    assert_eq!(
        Lake::with("t.avro", by_hand(&json!("long"), 2, b"\x02\x04")).read().await.column("value"),
        json!([1, 2])
    );
    for count in [0, 1, 3] {
        assert_says(
            &Lake::with("t.avro", by_hand(&json!("string"), count, b"\x02a\x02b")).failure().await,
            &["t.avro"],
        );
    }
}
