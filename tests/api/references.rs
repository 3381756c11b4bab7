//! Checks that refer to a datastore which their reader may not read.

use serde_json::{Value, json};

use super::support::{Shop, at, user};
use crate::harness::{Client, Datastore, id, message, server};

/// All that a client can read about the shop's checks and scans.
fn everything(client: &Client, shop: &Shop) -> String {
    let list = |kind| client.every(&format!("/{kind}?datastore={}", shop.datastore.id));
    json!(["quality-checks", "anomalies", "operations", "container-scans"].map(list)).to_string()
}

#[test]
fn nothing_tells_of_a_reference_to_those_who_may_not_read_it() {
    let (api, shop) = (server(), Shop::new());
    let (datastore, orders) = Datastore::with_rows(api, "takeover.parquet", json!([{"id": 1, "total": 7654321}]));
    let closed = Shop { datastore, orders };
    closed.close();
    let diff = shop.check("dataDiff", "total", json!({"properties": {"ref_container_id": orders}}));
    let sums = json!({"ref_container_id": orders, "expression": "sum(total)", "ref_expression": "sum(total)", "comparison": "eq"});
    shop.datastore.add_check(shop.orders, json!({"rule": "aggregationComparison", "properties": sums}));
    let outsider = shop.member("Editor");
    let insider = user(api, "Member", &[("Reporter", shop.datastore.id), ("Reporter", closed.datastore.id)]);
    let is_told = |client: &Client, secret: &str| everything(client, &shop).contains(secret);

    let anomalies = shop.scan();
    for secret in ["takeover", "7654321"] {
        assert_eq!((is_told(&insider, secret), is_told(&outsider, secret)), (true, false), "{secret}");
    }
    let of_diff = |anomaly: &&Value| anomaly["failed_checks"][0]["quality_check"]["id"] == id(&diff);
    let seen = outsider.get(&at("anomalies", anomalies.iter().find(of_diff).unwrap()));
    assert_eq!(message(&seen), "The dataDiff check fails against a container that you may not read");

    closed.datastore.write("takeover.parquet", "damaged");
    assert_eq!(shop.datastore.scan()["verdict"], "incomplete");
    assert!(insider.get(&at("quality-checks", &diff))["last_error"].as_str().unwrap().contains("takeover.parquet"));
    assert!(outsider.get(&at("quality-checks", &diff))["last_error"].is_string());
    assert!(!is_told(&outsider, "takeover"), "{}", everything(&outsider, &shop));
}
