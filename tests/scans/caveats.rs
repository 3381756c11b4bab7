//! A pass says so when it does not speak for all the data.

use serde_json::{Value, json};

use super::{Numbers, said};
use crate::api::support::column;
use crate::harness::{Datastore, server};

impl Numbers {
    /// What the lists say: the container's and the datastore's counts, and the checks that the filter picks.
    #[track_caller]
    fn assert_listed(&self, passing: usize, with_caveats: &[&Value]) {
        let datastores = self.client.every(&format!("/datastores?id={}", self.id));
        for listed in [&self.containers()[0], &datastores[0]] {
            let counts = ["passing_checks", "passing_with_caveats"].map(|key| &listed["metrics"][key]);
            assert_eq!(json!(counts), json!([passing, with_caveats.len()]));
        }
        let picked = self.client.every(&format!("/quality-checks?container={}&has_caveat=true", self.container));
        assert_eq!(column(&picked, "id"), with_caveats.iter().map(|check| check["id"].clone()).collect::<Value>());
    }
}

#[test]
fn a_pass_on_part_of_the_data_is_marked_until_all_is_read() {
    let t = Numbers::new(&[&[1, 2], &[3]]);
    for limit in
        [json!({"max_records_analyzed_per_partition": 1}), json!({"greater_than_time": "2000-01-01T00:00:00Z"})]
    {
        let scan = t.run("scan", limit);
        let counts = ["check_count", "checks_with_caveats"].map(|key| &scan["container_scans"][0][key]);
        assert_eq!(json!([scan["verdict"], counts]), json!(["passed", [1, 1]]));
        assert_eq!((t.is_passing(), t.caveats()), (Some(true), json!(["partial"])));
        t.assert_listed(1, &[&t.check]);

        assert_eq!(t.scan()["container_scans"][0]["checks_with_caveats"], 0);
        t.assert_listed(1, &[]);
    }
}

#[test]
fn scans_that_judge_every_file_between_them_leave_no_caveat() {
    let datastore = Datastore::new(server());
    for day in [1, 2] {
        datastore.write_rows(&format!("t/day={day}/part.parquet"), json!([{"n": day}]));
    }
    datastore.catalogue();
    let check = datastore.add_check(datastore.container("t"), json!({"rule": "positive", "fields": ["n"]}));
    let after = |settings: Value| {
        datastore.run("scan", settings);
        datastore.check(&check)["caveats"].take()
    };
    assert_eq!(after(json!({"partition_filter": "day = 1"})), json!(["partial"]));
    assert_eq!(after(json!({"incremental": true})), json!([]));
    // This one reads no row at all.
    assert_eq!(after(json!({"incremental": true})), json!([]));
}

#[test]
fn a_check_that_tested_no_row_is_marked_until_it_does() {
    let t = Numbers::new(&[&[1, 2]]);
    t.edit(&t.check, json!({"filter": "n > 5"}));
    let sum = t.add(json!({"rule": "sum", "filter": "n > 5", "properties": {"value": 0}}));
    t.add(json!({"rule": "fieldCount", "fields": [], "properties": {"value": 1}}));
    t.scan();
    t.assert_listed(3, &[&t.check, &sum]);

    t.write(1, &[3]);
    t.incremental();
    assert_eq!(t.caveats(), json!(["no_rows"]));
    t.write(2, &[6]);
    for _ in 0..2 {
        t.incremental();
        assert_eq!(t.caveats(), json!([]));
    }

    t.edit(&t.check, json!({"filter": "n > 9"}));
    t.incremental();
    assert_eq!(t.caveats(), json!(["no_rows"]));
    t.edit(&t.check, json!({"filter": null}));
    assert_eq!((t.is_passing(), t.caveats()), (None, json!([])));
}

#[test]
fn a_file_that_lacks_a_checked_field_is_named() {
    let t = Numbers::new(&[&[1]]);
    t.scan();
    t.write_rows(&Numbers::file(1), json!([{"renamed": -1}]));
    let warning = "t: Checked fields are missing, and count as NULL: 'n' from t/part-00001.parquet";
    for scan in [t.incremental(), t.scan()] {
        assert_eq!((&scan["verdict"], said(&scan)), (&json!("passed"), warning));
    }
    t.incremental();
    assert_eq!(t.caveats(), json!(["missing_field"]));
    t.assert_listed(1, &[&t.check]);

    t.write(1, &[2]);
    assert_eq!((said(&t.scan()), t.caveats()), ("", json!([])));
}

#[test]
fn a_field_that_is_read_only_as_text_is_missed_too() {
    let datastore = Datastore::new(server());
    let write = |part: u8, text: &str| datastore.write(&format!("t/part-0000{part}.csv"), text);
    for part in [1, 2] {
        write(part, "id,zip\n1,12345\n");
    }
    datastore.catalogue();
    let check = json!({"rule": "matchesPattern", "fields": ["zip"], "properties": {"pattern": "^[0-9]{5}$"}});
    let check = datastore.add_check(datastore.container("t"), check);
    write(2, "id,code\n1,12345\n");
    assert!(said(&datastore.scan()).contains("'zip' from t/part-00002.csv"));
    write(1, "id,code\n1,12345\n");
    assert_eq!(datastore.scan()["verdict"], "incomplete");
    assert!(datastore.check(&check)["last_error"].as_str().unwrap().contains("'zip'"));
}

#[test]
fn a_scan_with_no_checks_says_that_nothing_was_checked() {
    const NOTHING: &str = "Nothing was checked: no Active check ran";
    let datastore = Datastore::new(server());
    datastore.write_rows("numbers.parquet", json!([{"n": 1}]));
    datastore.write_rows("words.jsonl", json!([{"word": "a"}]));
    datastore.catalogue();
    let unchecked =
        || datastore.client.get(&format!("/datastores/{}", datastore.id))["metrics"]["unchecked_containers"].take();
    let numbers = datastore.container("numbers.parquet");
    let check = datastore.add_check(numbers, json!({"rule": "positive", "fields": ["n"], "status": "Draft"}));
    assert_eq!((said(&datastore.scan()), unchecked()), (NOTHING, json!(2)));

    datastore.client.put(&format!("/quality-checks/{}", check["id"]), json!({"status": "Active"}));
    let scan = datastore.scan();
    assert_eq!((said(&scan), unchecked()), ("", json!(1)));
    let scans = scan["container_scans"].as_array().unwrap();
    assert_eq!((column(scans, "check_count"), column(scans, "message")), (json!([1, 0]), json!([null, NOTHING])));
}
