use std::fs;

use serde_json::json;

use super::{Numbers, said};
use crate::harness::{Datastore, id, message, server};

#[test]
fn a_broken_check_fails_alone() {
    let t = Numbers::new(&[&[0, 4]]);
    let broken = t.add(json!({"rule": "satisfiesExpression", "properties": {"expression": "n > {{oops}}"}}));
    let scan = t.run("scan", json!({"check_variables": {"oops": "no_such_function(1)"}}));

    assert_eq!(scan["verdict"], "incomplete");
    assert!(said(&scan).starts_with(&format!("t: check {} was not asserted: ", id(&broken))), "{scan}");
    let broken = t.check(&broken);
    assert!(broken["is_passing"].is_null() && broken["last_error"].as_str().unwrap().contains("no_such_function"));
    assert_eq!((t.told(), t.is_passing()), (vec!["0 Active".into()], Some(false)));
}

#[test]
fn an_unreadable_file_is_named_and_nothing_is_resolved_on_that_scan() {
    let t = Numbers::new(&[&[-1], &[-2]]);
    t.scan();
    t.write(0, &[1, -3]);
    t.datastore.write(&Numbers::file(1), "PAR1 cut short");
    let scan = t.scan();

    assert_eq!(scan["verdict"], "incomplete");
    assert!(said(&scan).starts_with("t/part-00001.parquet could not be read: "), "{scan}");
    assert_eq!(said(&scan).lines().count(), 1, "{scan}");
    assert_eq!((t.told(), t.is_passing()), (["-1 Active", "-2 Active", "-3 Active"].map(String::from).to_vec(), None));

    t.write(1, &[-2]);
    t.incremental();
    assert_eq!(t.told(), ["-1 Resolved", "-2 Active", "-3 Active"]);
}

#[test]
fn a_damaged_file_of_any_format_costs_only_its_own_rows() {
    let samples = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../sources/tests");
    // The part that `with` replaces: a page's header, a time zone on which the decoder panics, and so on.
    let formats: [(_, &[u8], &[u8]); 5] = [
        ("cases/parquet-map-column/data/hosts.parquet", b"PAR1\x15\x04\x15", b"PAR1\x15\x04\x15\xfe\xff\xff\xff\x07"),
        ("stores/data/nested-uncompressed.orc", b"GMT", b"???"),
        ("cases/avro-nullable-unions/data/people.avro", b"record", b"fixed "),
        ("cases/json-array/data/orders.json", b"}", b"]"),
        ("cases/csv-quoted-newlines/data/notes.csv", b"", b"PAR1\x15"),
    ];
    let datastore = Datastore::new(server());
    let mut damaged = Vec::new();
    for (sample, part, with) in formats {
        let (mut bytes, format) = (fs::read(samples.join(sample)).unwrap(), sample.rsplit('.').next().unwrap());
        datastore.write(&format!("{format}/part-0.{format}"), &bytes);
        let at = (0..bytes.len()).find(|at| bytes[*at..].starts_with(part)).expect(sample);
        bytes[at..at + with.len()].copy_from_slice(with);
        damaged.push(format!("{format}/part-1.{format}"));
        datastore.write(damaged.last().unwrap(), bytes);
    }
    let workbook = fs::read(samples.join("stores/data/report.xls")).unwrap();
    datastore.write("cut.xls", &workbook[..workbook.len() / 2]);
    datastore.run("sync", json!({}));
    let names: Vec<_> = damaged.iter().map(|file| file.split('/').next()).collect();
    let profile = datastore.run("profile", json!({"ai_effort": "off", "container_names": names}));
    for name in names.iter().flatten() {
        let container = datastore.container(name);
        let field = &server().every(&format!("/containers/{container}/field-profiles"))[0]["name"];
        let expression = format!("hash(`{}`) IS NULL", field.as_str().unwrap());
        datastore
            .add_check(container, json!({"rule": "satisfiesExpression", "properties": {"expression": expression}}));
    }
    let scan = datastore.run("scan", json!({"container_names": names}));

    assert_eq!(scan["verdict"], "incomplete");
    assert!(said(&scan).contains("stopped its decoder"), "{}", said(&scan));
    for (file, name) in damaged.iter().zip(names.iter().flatten()) {
        assert!(said(&profile).contains(file) && said(&scan).contains(file), "{file}: {}", said(&scan));
        assert!(!datastore.anomalies(&format!("container={}", datastore.container(name))).is_empty(), "{name}");
    }
}

#[test]
fn a_container_whose_files_have_vanished_fails_its_scan() {
    let t = Numbers::new(&[&[-1]]);
    t.scan();
    fs::remove_dir_all(t.folder.join("t")).unwrap();
    let scan = t.attempt("scan", json!({}));

    assert_eq!((&scan["result"], &scan["verdict"]), (&json!("failure"), &json!("incomplete")));
    assert_eq!(scan["container_scans"][0]["result"], "failure");
    assert_eq!((t.told(), t.is_passing()), (vec!["-1 Active".into()], None));
    assert_eq!(t.containers()[0]["status"], "Inaccessible");
    assert_eq!(t.attempt("profile", json!({}))["result"], "failure");

    t.write_rows("other.parquet", json!([{"a": 1}]));
    t.run("sync", json!({}));
    assert_eq!(t.scan()["verdict"], "incomplete");
}

#[test]
fn a_scan_of_nothing_does_not_pass() {
    let scan = Datastore::new(server()).scan();
    assert_eq!(
        (&scan["verdict"], said(&scan)),
        (&json!("incomplete"), "There is no container to read. Run a sync first")
    );
}

#[test]
fn nul_characters_in_the_data_are_stored_and_found_again() {
    let (datastore, container) = Datastore::with_rows(server(), "t.parquet", json!([{"s": "a\u{0}b"}, {"s": "a"}]));
    datastore.add_check(container, json!({"rule": "maxLength", "fields": ["s"], "properties": {"value": 1}}));
    for _ in 0..2 {
        assert!(datastore.scan()["message"].is_null());
    }
    let [anomaly] = &datastore.anomalies("")[..] else { panic!("not one anomaly") };
    assert_eq!(datastore.source_rows(anomaly), [json!({"s": "a\u{0}b"})]);
    assert!(message(anomaly).contains("'a\u{0}b'"));
}
