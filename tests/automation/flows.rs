//! When a flow speaks, and what it may say.

use serde_json::{Value, json};

use super::mocks::Receiver;
use super::{action, add_flow, executions, new_team, numbers, rows, settled, text, wait_until_heard};
use crate::api::support::{NONE, Shop, at, column, user};
use crate::harness::{Client, Datastore, id, server, unique, wait_for};

/// A flow with a webhook and PagerDuty.
struct Watch {
    flow: Value,
    receiver: Receiver,
}

impl Watch {
    fn new(owner: &Client, datastore: &Datastore, more: Value) -> Self {
        let receiver = Receiver::start();
        let pager = action("PagerDuty", json!({"url": receiver.url("/pager"), "routing_key": "k".repeat(32)}));
        let actions = json!([action("Webhook", json!({"url": receiver.url("/hook")})), pager]);
        Self { flow: add_flow(owner, datastore, actions, more), receiver }
    }

    /// The bodies that have come to a path since the last call.
    fn news(&self, path: &str) -> Vec<Value> {
        settled(server(), &self.flow);
        self.receiver.take(path).iter().map(|post| post.json()).collect()
    }

    /// The webhook's types, and PagerDuty's actions.
    fn told(&self) -> Value {
        json!([column(&self.news("/hook"), "type"), column(&self.news("/pager"), "event_action")])
    }
}

#[test]
fn a_failure_is_announced_once_and_so_is_its_recovery() {
    let datastore = numbers(server(), &[1]);
    let watch = Watch::new(server(), &datastore, NONE);
    for (values, told) in [
        ([1, 2], json!([[], []])),
        ([-1, -2], json!([["anomalies"], ["trigger"]])),
        ([-1, -2], json!([[], []])),
        ([-1, 2], json!([["recovery"], []])),
        ([1, 2], json!([["recovery"], ["resolve"]])),
        ([1, 2], json!([[], []])),
    ] {
        datastore.write_rows("t.parquet", rows(&values));
        datastore.scan();
        assert_eq!(watch.told(), told, "{values:?}");
    }
}

#[test]
fn an_incomplete_scan_is_an_incident_until_that_data_is_read() {
    let datastore = numbers(server(), &[1]);
    datastore.write_rows("other.parquet", json!([{"m": 1}]));
    datastore.catalogue();
    let other = datastore.container("other.parquet");
    datastore.add_check(other, json!({"rule": "positive", "fields": ["m"]}));
    let watch = Watch::new(server(), &datastore, NONE);
    let each = Watch::new(server(), &datastore, json!({"trigger_type": "ContainerScan"}));

    datastore.write("t.parquet", "PAR1 cut short");
    datastore.attempt("scan", json!({"container_names": ["t.parquet"]}));
    datastore.run("scan", json!({"container_ids": [other]}));
    let [alert] = &watch.news("/hook")[..] else { panic!("not one alert") };
    assert!(alert["type"] == "incomplete" && text(&alert["message"]).contains("t.parquet"), "{alert}");
    assert_eq!(each.told(), json!([["scan", "scan"], ["trigger"]]));

    datastore.write_rows("t.parquet", rows(&[1]));
    datastore.scan();
    assert_eq!(column(&watch.news("/hook"), "type"), json!(["recovery"]));
    let events = watch.news("/pager");
    assert_eq!(column(&events, "event_action"), json!(["trigger", "resolve"]));
    assert_eq!(events[0]["dedup_key"], events[1]["dedup_key"]);
}

#[test]
fn ten_thousand_anomalies_are_one_digest() {
    let datastore = numbers(server(), &(-10_000..0).collect::<Vec<_>>());
    let watch = Watch::new(server(), &datastore, NONE);
    datastore.run("scan", json!({"high_count_rollup_threshold": 10_000}));
    let [digest] = &watch.news("/hook")[..] else { panic!("not one alert") };
    assert_eq!(digest["data"]["new_anomalies"], 10_000);
    let lines: Vec<_> = text(&digest["message"]).lines().collect();
    assert_eq!((lines.len(), lines[6]), (8, "And 9995 more"));
}

#[test]
fn a_flow_tells_only_what_its_owner_may_see_and_no_masked_value() {
    let (api, shop) = (server(), Shop::new());
    shop.close();
    shop.check("containsEmail", "email", NONE);
    api.put(&at("fields", &shop.field("email")), json!({"status": "masked"}));
    let managers = [(); 2].map(|()| user(api, "Manager", &[("Editor", shop.datastore.id)]));
    let [stays, leaves] = managers.each_ref().map(|owner| Watch::new(owner, &shop.datastore, NONE));
    api.put(&at("users", &managers[1].get("/users/me")), json!({"teams": []}));
    shop.scan();

    let told = json!([stays.news("/hook"), stays.news("/pager")]).to_string();
    assert!(told.contains("***") && !told.contains("not-an-address"), "{told}");
    assert_eq!(leaves.told(), json!([[], []]));
    let body = json!({"name": "x", "trigger_type": "Anomaly", "filter_datastores": [shop.datastore.id]});
    assert_eq!(managers[1].call("POST", "/flows", body).status, 403);
}

#[test]
fn an_alert_quotes_no_inferred_bound_of_a_masked_field_and_no_reference_that_is_closed_to_its_owner() {
    let api = server();
    let fees = |last: i64| json!((7000..7200).chain([last]).map(|fee| json!({"fee": fee})).collect::<Vec<_>>());
    let (datastore, orders) = Datastore::with_rows(api, "visits.parquet", fees(7100));
    datastore.run("profile", json!({"ai_effort": "medium"}));
    let shop = Shop { datastore, orders };
    api.put(&at("fields", &shop.field("fee")), json!({"status": "masked"}));
    let (datastore, orders) = Datastore::with_rows(api, "takeover.parquet", fees(7100));
    Shop { datastore, orders }.close();
    shop.check("dataDiff", "fee", json!({"properties": {"ref_container_id": orders}}));
    let watch = Watch::new(&user(api, "Manager", &[("Editor", shop.datastore.id)]), &shop.datastore, NONE);
    shop.datastore.write_rows("visits.parquet", fees(9_000_000));
    shop.scan();

    let told = json!(watch.news("/hook")).to_string();
    assert!(told.contains("A masked field fails the inferred between check"), "{told}");
    assert!(told.contains("The dataDiff check fails against a container that you may not read"), "{told}");
    assert!(!told.contains("takeover") && !told.contains("not between"), "{told}");
}

#[test]
fn an_alert_for_teams_quotes_no_reference_in_another_datastore() {
    let api = server();
    let (datastore, orders) = Datastore::with_rows(api, "visits.parquet", json!([{"fee": 1}]));
    let shop = Shop { datastore, orders };
    let (_, takeover) = Datastore::with_rows(api, "takeover.parquet", json!([{"fee": 2}]));
    shop.check("dataDiff", "fee", json!({"properties": {"ref_container_id": takeover}}));
    let teams = json!({"team_ids": [new_team(api, &[])["id"]]});
    let watches = [NONE, teams].map(|more| Watch::new(api, &shop.datastore, more));
    shop.scan();
    assert_eq!(watches.map(|watch| json!(watch.news("/hook")).to_string().contains("takeover")), [true, false]);
}

#[test]
fn only_those_who_may_change_a_flow_see_its_whole_address() {
    let (api, shop) = (server(), Shop::new());
    let url = "http://127.0.0.1:9/hooks/s3cr3t?key=s3cr3t";
    let actions = json!([action("Webhook", json!({"url": url}))]);
    let flow = add_flow(api, &shop.datastore, actions, json!({"deactivated": true}));
    let (manager, member) = (user(api, "Manager", &[]), shop.member("Editor"));
    let seen_by = |client: &Client| client.get(&at("flows", &flow))["actions"][0]["parameters"]["url"].clone();
    assert_eq!((seen_by(&manager), seen_by(&member)), (json!(url), json!("http://127.0.0.1:9/***")));
    let listed = member.every(&format!("/flows?datastore={}", shop.datastore.id));
    assert!(listed.iter().any(|listed| listed["id"] == flow["id"]) && !json!(listed).to_string().contains("s3cr3t"));
}

#[test]
fn filters_pick_the_anomalies_and_operations() {
    let (api, shop) = (server(), Shop::new());
    let tag = api.post("/global-tags", json!({"name": unique("money"), "color": "#000000"}));
    shop.check("positive", "total", json!({"tags": [tag["name"]]}));
    shop.check("notNull", "email", NONE);
    wait_until_heard(api);
    let watch = |more| Watch::new(api, &shop.datastore, more);
    let watches = [
        (watch(json!({"tags": [tag["name"]]})), json!([2])),
        (watch(json!({"check_rule_types": ["notNull"]})), json!([1])),
        (watch(json!({"weight_threshold": 1000})), json!([])),
        (watch(json!({"deactivated": true})), json!([])),
        (watch(json!({"trigger_type": "Operation"})), json!([0, 2])),
        (watch(json!({"trigger_type": "Operation", "filter_operation_type": ["sync"]})), json!([0])),
        (watch(json!({"trigger_type": "Operation", "filter_operation_result": "failure"})), json!([])),
    ];
    shop.datastore.run("sync", json!({}));
    shop.scan();
    for (watch, counts) in watches {
        let told: Value = watch.news("/hook").iter().map(|body| body["data"]["new_anomalies"].clone()).collect();
        assert_eq!(told, counts, "{}", watch.flow);
    }
}

#[test]
fn a_flow_fires_by_the_clock_or_by_hand() {
    let api = server();
    let watch = Watch::new(api, &Datastore::new(api), json!({"trigger_type": "Schedule", "crontab": "0 0 29 2 *"}));
    api.sql(&format!("UPDATE flows SET next_trigger = now() - interval '9 years' WHERE id = {}", id(&watch.flow)));
    wait_for("the flow to fire", || executions(api, &watch.flow).pop());
    assert_eq!(api.get(&at("flows", &watch.flow))["next_trigger"], watch.flow["next_trigger"]);
    api.post(&format!("{}/execute", at("flows", &watch.flow)), NONE);
    assert_eq!(column(&watch.news("/hook"), "type"), json!(["manual", "manual"]));
}
