use serde_json::{Value, json};

use super::support::{NONE, Shop, at, column, invalid, refused};
use crate::harness::{Datastore, id, server, unique};

/// Two Record anomalies of `positive`, and a Shape anomaly of `notNull`.
fn scanned() -> (Shop, [Value; 3]) {
    let shop = Shop::new();
    shop.check("positive", "total", NONE);
    shop.check("notNull", "email", json!({"coverage": 0.9}));
    let anomalies = shop.scan().try_into().unwrap();
    (shop, anomalies)
}

#[test]
fn an_anomaly_says_where_the_problem_is() {
    let (_, [first, ..]) = scanned();
    let anomaly = server().get(&format!("/anomalies/{}", first["uuid"].as_str().unwrap()));
    assert_eq!(anomaly["description"], "The field 'total' has value '-20', which is not a positive number");
    assert_eq!((&anomaly["partition"]["name"], &anomaly["partition"]["row"]), (&json!("orders.parquet"), &json!(2)));
    let failed = &anomaly["failed_checks"][0];
    assert_eq!(failed["locations"], json!([{"field": "total", "path": "total", "value": -20, "record": 0}]));
    assert_eq!(failed["quality_check"]["fields"][0]["name"], "total");
    assert!(anomaly["fingerprint"].is_string() && anomaly["is_new"] == true);
}

#[test]
fn the_life_cycle_is_kept_in_the_history() {
    let (api, (shop, [anomaly, ..])) = (server(), scanned());
    let (path, author) = (at("anomalies", &anomaly), shop.member("Author"));
    let me = author.get("/users/me");
    let changed = author.put(&path, json!({"status": "Acknowledged", "assignee_ids": [me["id"]], "tags": ["b", "a"]}));
    assert_eq!(changed["assignees"][0]["id"], me["id"]);
    invalid(&author, "body.status", "PUT", &path, json!({"status": "Resolved"}));
    invalid(&author, "query.status", "DELETE", &format!("{path}?status=Active"), NONE);
    invalid(&author, "body.assignee_ids", "PUT", &path, json!({"assignee_ids": [999999]}));
    refused(&author, 403, "PUT", &path, json!({"description": "Refund"}));
    author.delete(&format!("{path}?archive=true&status=Invalid"));
    assert_eq!(api.put(&path, json!({"description": "Refund"}))["archived"], true);
    assert_eq!(
        api.put(&path, json!({"status": "Acknowledged", "description": null}))["description"],
        anomaly["description"]
    );

    let history = api.every(&format!("{path}/history"));
    assert_eq!(history.len(), 4);
    assert_eq!(history[2]["changes"], json!({"status": {"from": "Acknowledged", "to": "Invalid"}}));
    assert_eq!(
        (&history[3]["user"]["id"], &history[3]["changes"]["tags"]),
        (&me["id"], &json!({"from": [], "to": ["a", "b"]}))
    );
    api.delete(&format!("{path}?archive=false&status=Resolved"));
    refused(api, 404, "GET", &path, NONE);
}

#[test]
fn filters_and_totals_agree_after_bulk_changes() {
    let (api, (shop, [a, b, shape]), tag) = (server(), scanned(), unique("tag"));
    api.ok("PATCH", "/anomalies", json!([{"id": a["id"], "status": "Acknowledged"}, {"id": b["id"], "tags": [tag]}]));
    refused(api, 404, "DELETE", "/anomalies", json!([{"id": a["id"]}, {"id": 999999}]));
    api.ok("DELETE", "/anomalies", json!([{"id": b["id"], "archive": true, "status": "Discarded"}]));
    let today = &a["created"].as_str().unwrap()[..10];
    for (query, wanted) in [
        (String::new(), vec![&a, &shape]),
        ("archived=include&sort_created=desc&anomaly_type=shape".into(), vec![&shape]),
        ("archived=only".into(), vec![&b]),
        ("status=Acknowledged&status=Discarded".into(), vec![&a, &b]),
        ("rule_type=positive&archived=include".into(), vec![&a, &b]),
        (format!("field={}", shop.field("email")["id"]), vec![&shape]),
        (format!("quality_check_id={}", a["failed_checks"][0]["quality_check"]["id"]), vec![&a]),
        (format!("tag={tag}&archived=include"), vec![&b]),
        (format!("start_date={today}&end_date={today}&sort_weight=desc"), vec![&a, &shape]),
        (format!("container_scan={}&source_enriched=true", a["container_scan_id"]), vec![&a, &shape]),
        ("rule_type=unique".into(), vec![]),
    ] {
        let page = api.get(&format!("/anomalies?datastore={}&{query}", shop.datastore.id));
        assert_eq!(page["total"], wanted.len(), "{query}");
        assert_eq!(
            column(page["items"].as_array().unwrap(), "id"),
            json!(wanted.into_iter().map(id).collect::<Vec<_>>()),
            "{query}"
        );
    }
    let metrics = &api.get(&format!("/datastores/{}", shop.datastore.id))["metrics"];
    assert_eq!(
        json!([metrics["anomalies"], metrics["open_anomalies"], metrics["archived_anomalies"]]),
        json!([3, 2, 1])
    );
}

#[test]
fn a_call_by_filter_needs_a_filter_that_it_knows() {
    let (api, (shop, _)) = (server(), scanned());
    let records = format!("/anomalies/matching?container={}&anomaly_type=record", shop.orders);
    invalid(api, "query", "DELETE", "/anomalies/matching", NONE);
    invalid(api, "query.rule", "DELETE", &format!("{records}&rule=unique"), NONE);
    assert_eq!(api.ok("PATCH", &records, json!({"status": "Acknowledged"}))["count"], 2);
    assert_eq!(api.ok("DELETE", &format!("{records}&status=Acknowledged"), json!({"status": "Invalid"}))["count"], 2);
    assert_eq!(
        column(&shop.datastore.anomalies("archived=include"), "status"),
        json!(["Invalid", "Invalid", "Active"])
    );
}

#[test]
fn only_its_author_or_an_admin_changes_a_comment() {
    let (api, (shop, [anomaly, ..])) = (server(), scanned());
    let viewer = shop.member("Viewer");
    let path = at("comments", &viewer.post("/comments", json!({"anomaly_id": anomaly["id"], "message": "A refund?"})));
    refused(&shop.member("Editor"), 403, "PUT", &path, json!({"message": "No"}));
    viewer.put(&path, json!({"message": "A refund"}));
    assert_eq!(api.get(&at("anomalies", &anomaly))["comments"][0]["message"], "A refund");
    api.delete(&path);
    assert_eq!(api.get(&format!("/comments?anomaly_id={}", id(&anomaly)))["total"], 0);
}

#[test]
fn source_records_keep_any_text_and_open_safely_in_a_spreadsheet() {
    let texts = ["=1+1", " @SUM(A1)", "a\u{0}b", "say \"hi\", twice"];
    let rows: Vec<Value> = texts.iter().map(|text| json!({"+n": -1, "text": text})).collect();
    let (datastore, container) = Datastore::with_rows(server(), "t.parquet", json!(rows));
    datastore.add_check(container, json!({"rule": "positive", "fields": ["+n"], "coverage": 0.5}));
    datastore
        .add_check(container, json!({"rule": "expectedValues", "fields": ["text"], "properties": {"list": ["\u{0}"]}}));
    datastore.scan();
    assert!(datastore.anomalies("anomaly_type=record")[2]["message"].as_str().unwrap().contains("'a\u{0}b'"));

    let shape = datastore.anomalies("anomaly_type=shape").remove(0);
    assert_eq!(datastore.source_rows(&shape), rows);
    let csv = server().call("GET", &format!("{}/source-record/csv", at("anomalies", &shape)), NONE).text();
    assert_eq!(csv, "'+n,text\n-1,'=1+1\n-1,' @SUM(A1)\n-1,a\u{0}b\n-1,\"say \"\"hi\"\", twice\"\n");
}

#[test]
fn pages_keep_their_order_as_anomalies_change() {
    let api = server();
    let value = |n: i64, every: i64| if n % every == 0 { -n } else { n };
    let rows: Vec<Value> = (1..=60).map(|n| json!({"a": value(n, 2), "b": value(n, 3)})).collect();
    let (datastore, container) = Datastore::with_rows(api, "t.parquet", json!(rows));
    for field in ["a", "b"] {
        datastore.add_check(container, json!({"rule": "positive", "fields": [field]}));
    }
    datastore.scan();
    let found = datastore.anomalies("");
    let every = |step: usize, status: &str| {
        found.iter().step_by(step).map(|one| json!({"id": one["id"], "status": status})).collect()
    };
    api.ok("PATCH", "/anomalies", every(3, "Acknowledged"));
    api.ok("DELETE", "/anomalies", every(7, "Invalid"));

    let mut wanted: Vec<_> =
        found.iter().enumerate().filter(|(position, _)| position % 7 != 0).map(|(_, one)| one).collect();
    let check = |wanted: &[&Value], sort: &str| {
        for filter in ["", "start_date=2000-01-01"] {
            let page = |number: usize| {
                api.get(&format!("/anomalies?container={container}&size=3&page={number}&{sort}&{filter}"))
            };
            for (number, chunk) in wanted.chunks(3).enumerate() {
                let ids: Vec<_> = chunk.iter().map(|one| id(one)).collect();
                assert_eq!(column(page(number + 1)["items"].as_array().unwrap(), "id"), json!(ids), "{sort} {filter}");
            }
            assert_eq!(page(1)["total"], 34);
        }
    };
    check(&wanted, "");
    wanted.reverse();
    check(&wanted, "sort_created=desc");
    wanted.sort_by_key(|one| (-one["weight"].as_i64().unwrap(), id(one)));
    check(&wanted, "sort_weight=desc");
}

#[test]
fn a_difference_is_located_at_the_values_that_differ_or_at_the_status() {
    let rows = json!([{"id": 1, "total": 5, "city": "Oslo"}, {"id": 2, "total": 7, "city": "Bern"}]);
    let (datastore, copy) = Datastore::with_rows(server(), "copy.parquet", rows);
    datastore.write_rows("original.jsonl", json!([{"id": 1, "total": 6, "city": "Oslo"}]));
    datastore.catalogue();
    let properties = json!({"ref_container_id": datastore.container("original.jsonl"), "id_field_names": ["id"]});
    datastore.add_check(copy, json!({"rule": "dataDiff", "fields": ["total", "city"], "properties": properties}));
    datastore.scan();
    let locations = || datastore.anomalies("")[0]["failed_checks"][0]["locations"].clone();
    let changed = json!({"field": "total", "path": "total.left", "value": 5, "record": 0});
    let removed = json!({"field": "_status", "path": "_status", "value": "removed", "record": 1});
    assert_eq!(locations(), json!([changed, removed]));

    let total = &server().every(&format!("/fields?container={copy}&name=total"))[0];
    server().put(&at("fields", total), json!({"status": "masked"}));
    assert_eq!(locations()[0]["value"], "***");
}
