use serde_json::{Value, json};

use super::support::{NONE, Shop, at, refused};
use crate::harness::{Datastore, server};

fn mask(shop: &Shop, name: &str) {
    server().put(&at("fields", &shop.field(name)), json!({"status": "masked"}));
}

#[test]
fn a_masked_value_shows_nowhere_until_an_editor_asks() {
    let (api, shop) = (server(), Shop::new());
    let check = shop.check("containsEmail", "email", NONE);
    shop.check("positive", "total", json!({"anomaly_message_field": "email"}));
    shop.check("maxLength", "items.sku", json!({"properties": {"value": 1}, "filter": "id = 2"}));
    let anomaly = shop.scan().remove(0);
    // A client that sends back what it read must not leave the message behind as plain text.
    api.put(&at("anomalies", &anomaly), anomaly.clone());
    for name in ["email", "items.sku", "address"] {
        mask(&shop, name);
    }

    let (anomaly, rows) = (at("anomalies", &anomaly), format!("{}/failing-rows", at("quality-checks", &check)));
    let dry_run = shop.body("containsEmail", "email", NONE);
    let author = shop.member("Author");
    for (path, body) in [
        (format!("{anomaly}?"), NONE),
        (format!("{anomaly}/source-record?"), NONE),
        (format!("{anomaly}/source-record/csv?"), NONE),
        (format!("/anomalies?container={}", shop.orders), NONE),
        (format!("/containers/{}/source-records?", shop.orders), NONE),
        (format!("/containers/{}/field-profiles?", shop.orders), NONE),
        (format!("/field-profiles?container={}", shop.orders), NONE),
        (format!("{rows}?format=csv"), NONE),
        (format!("{rows}?format=jsonl"), NONE),
        ("/quality-checks/dry-run?".into(), dry_run),
    ] {
        let method = if body.is_null() { "GET" } else { "POST" };
        let asking = format!("{path}&include_masked=true");
        assert!(api.call(method, &asking, body.clone()).text().contains("not-an-address"), "{path}");
        let plain = api.call(method, &path, body.clone());
        assert!(plain.status == 200 && plain.text().contains("***"), "{path}: {}", plain.text());
        for text in [plain.text(), author.call(method, &asking, body).text()] {
            assert!(["not-an-address", "sku-2", "Bern"].iter().all(|secret| !text.contains(secret)), "{path}: {text}");
        }
    }
    let row = shop.datastore.source_rows(&api.get(&anomaly)).remove(0);
    assert_eq!((&row["items"], &row["total"]), (&json!([{"sku": "***", "quantity": -7}]), &json!(-20)));
}

#[test]
fn a_preview_cannot_be_filtered_or_sorted_by_a_masked_field() {
    let shop = Shop::new();
    mask(&shop, "address.city");
    let (viewer, path) = (shop.member("Viewer"), format!("/containers/{}/source-records", shop.orders));
    for query in ["filter=address.city='Bern'", "filter=to_json(address) LIKE 'B'", "sort_columns=address.city:desc"] {
        refused(&viewer, 403, "GET", &format!("{path}?{query}"), NONE);
    }
    viewer.get(&format!("{path}?filter=address.zip='zip-1'&sort_columns=id"));
}

#[test]
fn what_a_profile_inferred_from_a_masked_field_is_hidden_too() {
    let api = server();
    let rows: Vec<Value> =
        (0..200).map(|n| json!({"ward": (["oncology", "trauma"][n % 2]), "fee": 7000 + n})).collect();
    let (datastore, orders) = Datastore::with_rows(api, "visits.parquet", json!(rows));
    datastore.run("profile", json!({"ai_effort": "low"}));
    let shop = Shop { datastore, orders };
    mask(&shop, "ward");
    mask(&shop, "fee");
    let author = shop.member("Author");
    let fee = author.get(&format!("/field-profiles/{}", shop.field("fee")["latest_profile_id"]));
    assert_eq!(json!([fee["min"], fee["median"], fee["completeness"]]), json!([null, null, 1.0]));

    let list =
        format!("/quality-checks?container={orders}&rule_type=expectedValues&field={}", shop.field("ward")["id"]);
    let check = author.every(&list).remove(0);
    assert!(!check.to_string().contains("oncology"), "{check}");
    author.put(&at("quality-checks", &check), check.clone());
    refused(&author, 403, "PUT", &at("quality-checks", &check), json!({"coverage": 0.5}));
    assert!(api.every(&list)[0]["properties"].to_string().contains("oncology"));
}

#[test]
fn a_field_that_goes_missing_returns_masked() {
    let (datastore, orders) = Datastore::with_rows(server(), "t.parquet", json!([{"id": 1, "pin": "1234"}]));
    let shop = Shop { datastore, orders };
    mask(&shop, "pin");
    for (row, status) in [(json!({"id": 1}), "missing"), (json!({"id": 1, "pin": "1234"}), "masked")] {
        shop.datastore.write_rows("t.parquet", json!([row]));
        shop.datastore.catalogue();
        assert_eq!(shop.field("pin")["status"], status);
    }
    refused(server(), 409, "DELETE", &format!("{}?archive=false", at("fields", &shop.field("pin"))), NONE);
}

#[test]
fn an_error_that_quotes_a_masked_value_is_for_editors_only() {
    let (api, shop) = (server(), Shop::new());
    let expression = "CASE WHEN id = 2 THEN raise_error(email) ELSE true END";
    shop.check("satisfiesExpression", "email", json!({"properties": {"expression": expression}}));
    let scan = shop.datastore.attempt("scan", json!({}));
    mask(&shop, "email");
    let author = shop.member("Author");
    for path in [
        at("operations", &scan),
        format!("/operations?datastore={}", shop.datastore.id),
        at("container-scans", &scan["container_scans"][0]),
        format!("/container-scans?container={}", shop.orders),
    ] {
        assert!(api.get(&path).to_string().contains("not-an-address"), "{path}");
        assert!(!author.get(&path).to_string().contains("not-an-address"), "{path}");
    }
}

#[test]
fn sql_on_another_container_does_not_give_a_masked_value_away() {
    let (api, shop) = (server(), Shop::new());
    shop.datastore.write_rows("other.parquet", json!([{"n": 1, "s": "a"}]));
    shop.datastore.catalogue();
    mask(&shop, "email");
    mask(&shop, "total");
    let (other, drafter) = (shop.datastore.container("other.parquet"), shop.member("Drafter"));
    let check = |rule: &str, properties: Value| json!({"container_id": other, "description": "test", "rule": rule, "fields": [], "properties": properties});
    let compared = |sql: &str| json!({"expression": "max(n)", "comparison": "eq", "ref_container_id": other, "ref_expression": sql});
    let (email, total) =
        ("(SELECT max(email) FROM `orders.parquet`)", "(SELECT max(total) * 2017 FROM `orders.parquet`)");
    let raising = |sql: &str| json!({"expression": format!("n > 0 AND raise_error({sql}) IS NULL")});
    let shows = |answer: Value| ["not-an-address", "80680"].iter().any(|secret| answer.to_string().contains(secret));

    let written = [check("aggregationComparison", compared(total)), check("satisfiesExpression", raising(email))];
    let mut through_a_variable = check("satisfiesExpression", raising("{{x}}"));
    through_a_variable["check_variables"] = json!({"x": email});
    for body in written.iter().chain([&through_a_variable]) {
        assert!(shows(api.post("/quality-checks/dry-run?include_masked=true", body.clone())), "{body}");
        assert!(!shows(drafter.post("/quality-checks/dry-run", body.clone())), "{body}");
    }
    let [_, broken] = written.map(|body| at("quality-checks", &api.post("/quality-checks", body)));
    let scan = shop.datastore.attempt("scan", json!({"container_names": ["other.parquet"]}));
    let anomalies = format!("/anomalies?container={other}");
    assert!(shows(api.get(&format!("{anomalies}&include_masked=true"))) && shows(api.get(&broken)));
    for path in [&anomalies, &broken, &at("operations", &scan)] {
        assert!(!shows(drafter.get(path)), "{path}");
    }
    let rows = drafter.call("GET", &format!("{broken}/failing-rows"), NONE);
    assert!(rows.status == 422 && !shows(rows.json()), "{}", rows.text());
}

#[test]
fn a_masked_partition_key_is_hidden_in_findings_about_whole_partitions() {
    let (api, datastore) = (server(), Datastore::new(server()));
    datastore.write_rows("visits/patient=Lovelace/part-0.parquet", json!([{"fee": -1}]));
    datastore.catalogue();
    let shop = Shop { orders: datastore.container("visits"), datastore };
    shop.check("notNegative", "fee", json!({"coverage": 0.9, "properties": {"per_partition": true}}));
    let columns = json!({"list": ["ward"], "allow_other_fields": true});
    let size = json!({"comparison": "Absolute Value", "window_size": 1, "min": 2, "per_partition": true});
    shop.datastore.add_check(shop.orders, json!({"rule": "volumetric", "properties": size}));
    shop.datastore.add_check(shop.orders, json!({"rule": "expectedSchema", "properties": columns}));
    let anomalies = shop.scan();
    assert_eq!(anomalies.len(), 3);
    let tells = |anomaly: &Value| {
        json!([api.get(&at("anomalies", anomaly)), shop.datastore.source_rows(anomaly)])
            .to_string()
            .contains("Lovelace")
    };
    assert!(anomalies.iter().all(tells));
    mask(&shop, "patient");
    assert_eq!(anomalies.iter().find(|anomaly| tells(anomaly)), None);
}

#[test]
fn the_last_value_of_a_metric_on_a_masked_field_is_for_editors_only() {
    let shop = Shop::new();
    let metric = shop.check("metric", "total", json!({"properties": {"comparison": "Absolute Change", "max": 100}}));
    shop.scan();
    mask(&shop, "total");
    let sees = |permission| {
        shop.member(permission).get(&at("quality-checks", &metric))["properties"]["last_value"].is_number()
    };
    assert_eq!((sees("Editor"), sees("Author")), (true, false));
}
