//! Our Snappy decoder, against what was written and against the `parquet` crate's own on damaged pages.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use bytes::Bytes;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::{Compression, Encoding};
use parquet::file::properties::{WriterProperties, WriterVersion};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde_json::Value;

use super::lake::{Lake, parquet_with, to_json};

/// Gives every kind of element: literals and copies of all lengths, near and far, and copies of their own output.
fn text(random: &mut StdRng, earlier: &[Option<String>]) -> Option<String> {
    let most = *[4, 12, 40, 300].choose(random).unwrap();
    let (length, period) = (random.random_range(0..most), random.random_range(1..12));
    let mut noise = |length| (0..length).map(|_| random.random_range('!'..'~')).collect::<String>();
    let (fresh, pattern) = (noise(length), noise(period).repeat(length / period));
    match random.random_range(0..10) {
        0 => None,
        1..3 => Some(fresh),
        3 => Some(pattern),
        _ => Some(earlier.choose(random)?.as_ref()?.chars().take(length).collect()),
    }
}

fn file(random: &mut StdRng, count: usize) -> (Vec<Value>, Vec<u8>) {
    let mut texts = vec![Some("first".to_owned())];
    (1..count).for_each(|_| texts.push(text(random, &texts)));
    let batch = RecordBatch::try_from_iter([("x", Arc::new(StringArray::from(texts)) as ArrayRef)]).unwrap();
    let properties = WriterProperties::builder()
        .set_writer_version(*[WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0].choose(random).unwrap())
        .set_compression(Compression::SNAPPY)
        .set_encoding(Encoding::PLAIN)
        .set_dictionary_enabled(random.random_bool(0.2));
    (to_json(&batch), parquet_with(&batch, properties.build()))
}

#[tokio::test]
async fn pages_of_any_size_give_what_was_written() {
    for seed in 0..40 {
        let random = &mut StdRng::seed_from_u64(seed);
        let count = if seed < 4 { 10_000 } else { random.random_range(1..400) };
        let (rows, bytes) = file(random, count);
        assert!(Lake::with("t.parquet", bytes).read().await.rows == rows, "seed {seed}");
    }
}

#[tokio::test]
async fn a_damaged_page_fares_as_in_the_parquet_crate() {
    let (mut refused, mut read) = (0, 0);
    for seed in 0..200 {
        let random = &mut StdRng::seed_from_u64(seed);
        let (_, mut bytes) = file(random, 500);
        // Past the first page's header, and within that page.
        let at = random.random_range(300..2000);
        bytes[at] = random.random();
        let theirs = std::panic::catch_unwind(|| {
            let reader = ParquetRecordBatchReaderBuilder::try_new(Bytes::from(bytes.clone())).unwrap().build().unwrap();
            reader.map(|batch| batch.map(|batch| to_json(&batch))).collect::<Result<Vec<_>, _>>().ok()
        });
        let ours = Lake::with("t.parquet", bytes).read().await;
        let ours = ours.failures.is_empty().then_some(ours.rows);
        assert!(ours == theirs.ok().flatten().map(|batches| batches.concat()), "seed {seed}");
        *if ours.is_some() { &mut read } else { &mut refused } += 1;
    }
    assert!(refused > 20 && read > 20, "{refused} refused, {read} read");
}
