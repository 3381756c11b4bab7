use std::fs;

use chrono::{DateTime, SecondsFormat};

use super::support::{assert_fails, data, open, read, rows, types};

#[tokio::test]
async fn nested_values_far_dates_and_wide_decimals_are_exact_in_every_codec() {
    for codec in ["uncompressed", "zlib", "snappy", "lz4", "zstd"] {
        let table = open(&data(&format!("nested-{codec}.orc"))).await.unwrap();
        assert_eq!(
            types(&*table),
            "id: Int, total: Decimal(25,2), until: Timestamp, exact: Timestamp, \
             items: Array[Struct{sku: String, sent: Timestamp}], tags: Map[String, Long]"
        );
        assert_eq!(
            rows(&*table).await,
            [
                "1|12345678901234567890.25|9999-12-31T23:59:59Z|2023-11-14T22:13:20.123456Z|\
                 [{sku: a, sent: 9999-12-31T23:59:59Z}, NULL]|{k: 1}",
                "2|NULL|NULL|NULL|NULL|NULL",
                "3|0.00|1969-12-31T23:59:58Z|NULL|[]|{}",
            ]
        );
        assert_eq!(read(&*table, &["items.sku"]).await.unwrap(), ["[{sku: a}, NULL]", "NULL", "[]"]);
    }
}

#[tokio::test]
async fn times_before_1970_keep_their_fractions() {
    for name in ["early-0.11.orc", "early-0.12.orc"] {
        let rows = rows(&*open(&data(name)).await.unwrap()).await;
        assert_eq!((rows.len(), &*rows[1]), (3600, "-500000|1969-12-31T23:59:59.500Z|[1969-12-31T23:59:59.500Z]"));
        for row in rows {
            let micros = row.split('|').next().unwrap();
            let time = micros.parse().ok().and_then(DateTime::from_timestamp_micros);
            let time = time.map_or("NULL".into(), |time| time.to_rfc3339_opts(SecondsFormat::AutoSi, true));
            assert_eq!(row, format!("{micros}|{time}|[{time}]"), "{name}");
        }
    }
}

#[tokio::test]
async fn each_stripe_is_a_unit() {
    let table = open(&data("stripes.orc")).await.unwrap();
    assert_eq!(table.units(0).await.unwrap().len(), 3);
    assert!(rows(&*table).await.into_iter().eq((0..30_000).map(|id| format!("{id}|n{}", id / 1000))));
}

#[tokio::test]
async fn a_cut_file_and_a_type_that_contains_itself_are_refused() {
    let (dir, whole) = (tempfile::tempdir().unwrap(), fs::read(data("nested-uncompressed.orc")).unwrap());
    let path = dir.path().join("a.orc");
    fs::write(&path, &whole[..whole.len() / 2]).unwrap();
    assert_fails(open(&path).await, "a.orc cannot be read: it has no ORC footer");

    // The root's list of its six children, of which the first becomes the root.
    let at = whole.windows(7).rposition(|bytes| bytes == [6, 1, 2, 3, 4, 5, 9]).unwrap();
    fs::write(&path, [&whole[..=at], &[0], &whole[at + 2..]].concat()).unwrap();
    assert_fails(open(&path).await, "the types do not form a tree");
}

#[tokio::test]
async fn a_decimal_whose_scale_overflows_fails_its_file() {
    let (dir, mut bytes) = (tempfile::tempdir().unwrap(), fs::read(data("nested-uncompressed.orc")).unwrap());
    let path = dir.path().join("a.orc");
    // The run of scales of `total` becomes one of 50, in zigzag form.
    let at = bytes.windows(3).position(|bytes| bytes == [0x46, 1, 0x44]).unwrap();
    bytes[at..at + 3].copy_from_slice(&[0, 100, 0]);
    fs::write(&path, bytes).unwrap();
    assert_fails(read(&*open(&path).await.unwrap(), &["total"]).await, "with overflow");
}
