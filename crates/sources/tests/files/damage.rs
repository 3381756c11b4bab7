//! Files that state sizes which their decoder would try to allocate, and so end the process.

use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use parquet::basic::{Compression, Encoding};
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterVersion};

use super::allocations::take_vast;
use super::lake::{Lake, parquet_with};

/// Writes a vast number, in the forms that the formats use, over each place in the file.
async fn overstate(name: &str, whole: &[u8], numbers: &[&[u8]]) {
    let lake = Lake::with(name, whole);
    assert_eq!(lake.failure().await, "");
    let mut refused = 0;
    for (at, number) in (0..whole.len()).flat_map(|at| numbers.iter().map(move |number| (at, number))) {
        let mut damaged = whole.to_vec();
        damaged[at..].iter_mut().zip(*number).for_each(|(byte, new)| *byte = *new);
        let failure = lake.write(name, damaged).failure().await;
        assert_eq!(take_vast(), None, "{name} with {number:x?} at {at}: {failure}");
        assert!(failure.is_empty() || failure.contains(name), "{failure}");
        refused += usize::from(!failure.is_empty());
    }
    assert!(refused > 0, "{name}");
}

const VARINT: &[u8] = b"\xfe\xff\xff\xff\x07";

fn sample(path: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(path)).unwrap()
}

#[tokio::test]
async fn no_number_in_a_parquet_file_is_allocated_on_trust() {
    let texts: ArrayRef = Arc::new(StringArray::from(vec![Some("one"), None, Some("three")]));
    let batch = RecordBatch::try_from_iter([("a", texts)]).unwrap();
    let plain = || WriterProperties::builder().set_statistics_enabled(EnabledStatistics::None);
    let delta = |encoding| plain().set_dictionary_enabled(false).set_encoding(encoding);
    for properties in [
        plain().set_compression(Compression::LZ4_RAW),
        delta(Encoding::DELTA_LENGTH_BYTE_ARRAY),
        delta(Encoding::DELTA_BYTE_ARRAY).set_writer_version(WriterVersion::PARQUET_2_0),
    ] {
        // The second is the start of a list of structs.
        let numbers = [VARINT, b"\xfc\xfe\xff\xff\xff\x07"];
        overstate("t.parquet", &parquet_with(&batch, properties.build()), &numbers).await;
    }
}

#[tokio::test]
async fn no_number_in_an_orc_file_is_allocated_on_trust() {
    // A run of ten numbers of four bytes.
    overstate("t.orc", &sample("stores/data/nested-uncompressed.orc"), &[b"\x1f\x0f\xff\xff\xff"]).await;
    overstate("t.orc", &sample("stores/data/nested-snappy.orc"), &[VARINT]).await;
}

#[tokio::test]
async fn no_number_in_an_avro_file_is_allocated_on_trust() {
    overstate("t.avro", &sample("cases/avro-nullable-unions/data/people.avro"), &[VARINT]).await;
    let field =
        serde_json::json!({"name": "a", "type": ["null", {"type": "fixed", "name": "f", "size": 2_000_000_000}]});
    let schema = serde_json::json!({"type": "record", "name": "r", "fields": [field]});
    let failure = Lake::with("t.avro", super::avro::by_hand(&schema, 100, &[0; 100])).failure().await;
    assert!(failure.contains("500 times its size"), "{failure}");
}

#[tokio::test]
async fn null_items_of_a_wide_avro_type_are_counted() {
    let item = serde_json::json!(["null", {"type": "fixed", "name": "f", "size": 100_000_000}]);
    let field = serde_json::json!({"name": "a", "type": {"type": "array", "items": item}});
    let schema = serde_json::json!({"type": "record", "name": "r", "fields": [field]});
    let fifty_nulls = [&[100][..], &[0; 51]].concat();
    let failure = Lake::with("t.avro", super::avro::by_hand(&schema, 1, &fifty_nulls)).failure().await;
    assert!(failure.contains("500 times its size"), "{failure}");
}

#[tokio::test]
async fn a_parquet_page_cannot_outgrow_its_stated_size() {
    let texts: ArrayRef = Arc::new(StringArray::from(vec!["x".repeat(1_000_000)]));
    let batch = RecordBatch::try_from_iter([("a", texts)]).unwrap();
    for compression in [Compression::GZIP(Default::default()), Compression::BROTLI(Default::default())] {
        let properties = WriterProperties::builder().set_statistics_enabled(EnabledStatistics::None);
        let mut file =
            parquet_with(&batch, properties.set_dictionary_enabled(false).set_compression(compression).build());
        assert_eq!(Lake::with("t.parquet", &file).failure().await, "");
        // After the magic and the page's type come its three bytes of size.
        assert_eq!(file[4..7], [0x15, 0, 0x15]);
        file[9] = 1;
        let failure = Lake::with("t.parquet", &file).failure().await;
        assert!(failure.contains("a page cannot be decompressed"), "{failure}");
    }
}

#[tokio::test]
async fn an_orc_block_cannot_grow_without_end() {
    let block = zstd::encode_all(&[0; 8 << 20][..], 1).unwrap().repeat(200);
    let footer = [&(block.len() as u32 * 2).to_le_bytes()[..3], &block].concat();
    // The footer's length, and Zstandard as the compression.
    let length = [footer.len() as u8 | 0x80, (footer.len() >> 7) as u8 | 0x80, (footer.len() >> 14) as u8];
    let script = [&[0x08][..], &length, &[0x10, 5]].concat();
    let failure = Lake::with("t.orc", [b"ORC", &footer[..], &script, &[script.len() as u8]].concat()).failure().await;
    assert!(failure.contains("a size that no block can have"), "{failure}");
}
