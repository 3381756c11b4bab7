//! What keeps lists quick must not make them wrong. Their times are in `benches/lists`.

use serde_json::{Value, json};

use super::support::{NONE, at, column, user};
use crate::harness::{Client, Datastore, Server, id, wait_for};

/// 20 rows each of `a`, `b` and `c` fail, some of them together.
fn failing_table(api: &Server) -> (Datastore, [Value; 3]) {
    let value = |n: i64, every: i64| if n % every == 0 && n <= 20 * every { -n } else { n };
    let rows: Vec<Value> = (1..=100).map(|n| json!({"a": value(n, 2), "b": value(n, 3), "c": value(n, 5)})).collect();
    let (datastore, container) = Datastore::with_rows(api, "t.parquet", json!(rows));
    let me = id(&api.get("/users/me"));
    let checks = [
        json!({"rule": "positive", "fields": ["a"], "tags": ["money", "old"]}),
        json!({"rule": "notNegative", "fields": ["b"], "default_anomaly_assignee_id": me}),
        json!({"rule": "positive", "fields": ["c"], "tags": ["money"]}),
    ];
    let checks = checks.map(|check| datastore.add_check(container, check));
    (datastore, checks)
}

/// Compares every page of many lists with what a plain query of the anomalies' own rows gives.
#[track_caller]
fn assert_lists_match_rows(api: &Server, check: i64) {
    const OPEN: &str = "status IN ('Active', 'Acknowledged')";
    let scan = &api.sql("SELECT max(id) - 1 FROM container_scans")[0];
    let tagged = "tag_ids && ARRAY(SELECT id FROM tags WHERE name = 'money')";
    let filters = [
        (String::new(), OPEN.to_owned()),
        ("archived=only".into(), format!("NOT {OPEN}")),
        ("status=Acknowledged".into(), "status = 'Acknowledged'".into()),
        ("status=Active&status=Invalid".into(), "status IN ('Active', 'Invalid')".into()),
        ("tag=money&archived=include".into(), tagged.into()),
        ("assignee=1".into(), format!("{OPEN} AND assignee_ids = '{{1}}'")),
        (format!("quality_check={check}"), format!("{OPEN} AND {check} = ANY(check_ids)")),
        (format!("container_scan={scan}"), format!("{OPEN} AND {scan} IN (container_scan_id, last_scan_id)")),
        ("end_date=2020-02-29".into(), format!("{OPEN} AND created < '2020-03-01Z'")),
        ("id=2047&id=2048&id=2049&id=7&tag=money".into(), format!("{OPEN} AND id IN (2047, 2048, 2049) AND {tagged}")),
    ];
    let orders = [("", "id"), ("sort_created=desc", "id DESC"), ("sort_weight=desc", "weight DESC, id")];
    for ((filter, condition), (sort, order)) in filters.iter().flat_map(|filter| orders.map(|order| (filter, order))) {
        let wanted = api.sql(&format!("SELECT id FROM anomalies WHERE {condition} ORDER BY {order}"));
        let mut listed = Vec::new();
        for number in 1..=wanted.len() / 23 + 1 {
            let page = api.get(&format!("/anomalies?size=23&page={number}&{filter}&{sort}"));
            assert_eq!(page["total"], wanted.len(), "{filter}&{sort}");
            listed.extend(page["items"].as_array().unwrap().iter().map(|item| id(item).to_string()));
        }
        assert_eq!(listed, wanted, "{filter}&{sort}");
    }
    let metrics = &api.get("/datastores")["items"][0]["metrics"];
    let counts = format!("SELECT count(*) || ' ' || count(*) FILTER (WHERE {OPEN}) FROM anomalies");
    assert_eq!(format!("{} {}", metrics["anomalies"], metrics["open_anomalies"]), api.sql(&counts)[0]);
}

#[test]
fn lists_of_anomalies_follow_every_kind_of_change() {
    let api = Server::start();
    let (datastore, [a, b, _]) = failing_table(&api);
    // Ids are counted in blocks of 2,048, and each of these scans straddles two.
    for last_id in [2030, 4090, 8190] {
        api.sql(&format!("SELECT setval('anomalies_id_seq', {last_id})"));
        datastore.run("scan", json!({"archive_duplicate_anomalies": false}));
    }
    api.sql("UPDATE anomalies SET created = timestamptz '2020-03-01Z' + (id - 2060) * interval '1 microsecond'");
    assert_eq!(api.get("/anomalies?tag=old")["total"], 60);
    assert_lists_match_rows(&api, id(&a));

    let found = api.every("/anomalies");
    let every = |step: usize, key: &str, value: Value| {
        found.iter().step_by(step).map(|one| json!({"id": one["id"], key: value})).collect()
    };
    api.ok("PATCH", "/anomalies", every(3, "status", json!("Acknowledged")));
    api.ok("PATCH", "/anomalies", every(4, "tags", json!(["money"])));
    api.ok("PATCH", "/anomalies", every(5, "assignee_ids", json!([1])));
    api.ok("DELETE", "/anomalies", every(7, "status", json!("Invalid")));
    api.ok("DELETE", "/anomalies", every(11, "archive", json!(false)));
    api.put("/global-tags/money", json!({"weight_modifier": 4}));
    api.delete("/global-tags/old");
    assert_eq!(api.get("/anomalies?tag=old")["total"], 0);
    assert_lists_match_rows(&api, id(&a));

    datastore.scan();
    api.delete(&format!("/quality-checks/{}?archive=false", id(&a)));
    assert_eq!(api.sql(&format!("SELECT id FROM anomalies WHERE {} = ANY(check_ids)", id(&a))), [""; 0]);
    assert_lists_match_rows(&api, id(&b));

    api.delete(&format!("/datastores/{}", datastore.id));
    assert_eq!(
        api.sql("SELECT container_id FROM anomaly_groups UNION SELECT container_id FROM anomaly_counts"),
        [""; 0]
    );
}

#[test]
fn a_search_pages_alike_with_few_matches_and_with_many() {
    let api = Server::start();
    api.sql("INSERT INTO tags (name) SELECT 'Été ' || n FROM generate_series(1, 2500) n");
    let names = |query: &str| {
        let page = api.get(&format!("/global-tags?size=2&page=2&sort_name=desc&name={query}"));
        json!([page["total"], column(page["items"].as_array().unwrap(), "name")])
    };
    assert_eq!(names("ÉTÉ"), json!([2500, ["Été 997", "Été 996"]]));
    assert_eq!(names("été 25"), json!([12, ["Été 257", "Été 256"]]));
    assert_eq!(names("hiver"), json!([0, []]));
}

#[test]
fn a_longer_page_takes_no_more_statements() {
    let api = Server::start();
    for _ in 0..4 {
        let (datastore, _) = failing_table(&api);
        datastore.scan();
        api.post("/comments", json!({"anomaly_id": datastore.anomalies("")[0]["id"], "message": "Seen"}));
        api.post("/users", json!({"name": format!("user{}", datastore.id), "role": "Member"}));
        api.post("/teams", json!({"name": format!("team{}", datastore.id), "datastore_ids": [datastore.id]}));
    }
    api.sql("ALTER SYSTEM SET log_statement = 'all'");
    api.sql("SELECT pg_reload_conf()");
    let logged = || {
        let log = std::fs::read_to_string(api.data_dir.join("postgres.log")).unwrap();
        log.matches("LOG:  execute").count() + log.matches("LOG:  statement").count()
    };
    let statements = |path: &str| {
        let before = logged();
        assert_eq!(api.call("GET", path, NONE).status, 200);
        logged() - before
    };
    wait_for("statements to be logged", || (statements("/teams") > 0).then_some(()));
    let lists =
        "anomalies quality-checks datastores containers fields field-profiles container-profiles container-scans
        operations comments connections users teams";
    for list in lists.split_whitespace() {
        assert!(api.get(&format!("/{list}"))["total"].as_i64() >= Some(4), "{list}");
        // The fewest of several tries, since the worker's own statements are in the log too.
        let fewest = |size: u32| (0..8).map(|_| statements(&format!("/{list}?size={size}"))).min().unwrap();
        let (one, all) = (fewest(1), fewest(100));
        assert!((2..=6).contains(&one) && all == one, "/{list}: {one} statements for one item, {all} for all");
    }
}

#[test]
fn a_search_finds_short_descriptions_and_long_ones() {
    let api = Server::start();
    let (_, checks) = failing_table(&api);
    let noise: String = (0..3000_u32).map(|n| format!("{:x}", n.wrapping_mul(2_654_435_761))).collect();
    for (check, length) in checks.iter().zip([493, 494, noise.len()]) {
        api.put(&at("quality-checks", check), json!({"description": format!("{}NEEDLE", &noise[..length])}));
    }
    let found = api.get("/quality-checks?search=needle");
    assert_eq!((&found["total"], column(found["items"].as_array().unwrap(), "id")), (&json!(3), column(&checks, "id")));
}

#[test]
fn a_tag_counts_each_thing_that_the_caller_may_see() {
    let api = Server::start();
    let [(seen, checks), (hidden, _)] = [failing_table(&api), failing_table(&api)];
    for datastore in [&seen, &hidden] {
        datastore.scan();
        api.put(&format!("/datastores/{}", datastore.id), json!({"tags": ["old"]}));
    }
    api.put(&at("containers", &checks[0]["container"]), json!({"tags": ["old"]}));
    api.put(&at("fields", &checks[0]["fields"][0]), json!({"tags": ["old"]}));
    api.post(
        "/quality-check-templates",
        json!({"description": "Set", "rule": "notNull", "template_locked": false, "tags": ["old"]}),
    );

    let count = |client: &Client| {
        let tags = client.get("/global-tags/listing");
        tags.as_array().unwrap().iter().find(|tag| tag["name"] == "old").unwrap()["count"].clone()
    };
    // Each datastore has the tag itself, on a check and on 20 anomalies. All see the template.
    assert_eq!(count(&api), 2 * 22 + 2 + 1);
    api.post("/teams", json!({"name": "Owners"}));
    api.put(&format!("/datastores/{}", hidden.id), json!({"teams": ["Owners"]}));
    assert_eq!(count(&user(&api, "Member", &[("Reporter", seen.id)])), 22 + 2 + 1);
}

#[test]
fn a_datastore_counts_its_active_checks_and_its_drafts() {
    let api = Server::start();
    let (datastore, checks) = failing_table(&api);
    api.put(&at("quality-checks", &checks[0]), json!({"status": "Draft"}));
    api.delete(&at("quality-checks", &checks[1]));
    let metrics = &api.get(&format!("/datastores/{}", datastore.id))["metrics"];
    assert_eq!((&metrics["quality_checks"], &metrics["active_checks"]), (&json!(2), &json!(1)));
}
