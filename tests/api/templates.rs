use serde_json::{Value, json};

use super::support::{NONE, Shop, at, column, invalid, refused};
use crate::harness::{id, server, unique};

fn template(locked: bool, tag: &str) -> Value {
    let body = json!({"rule": "maxValue", "description": "Not too large", "template_locked": locked,
        "properties": {"value": 100}, "coverage": 0.9, "tags": [tag]});
    server().post("/quality-check-templates", body)
}

fn instance(shop: &Shop, template: &Value) -> Value {
    let body = json!({"container_id": shop.orders, "template_id": template["id"], "fields": ["total"],
        "coverage": null, "properties": {}, "tags": ["own"]});
    server().post("/quality-checks", body)
}

fn tag_names(check: &Value) -> Vec<String> {
    let mut names: Vec<String> =
        serde_json::from_value(column(check["global_tags"].as_array().unwrap(), "name")).unwrap();
    names.sort();
    names
}

#[test]
fn checks_follow_a_locked_template() {
    let (api, shop, tag) = (server(), Shop::new(), unique("t"));
    let template = template(true, &tag);
    let check = instance(&shop, &template);
    assert_eq!((&check["coverage"], &check["description"]), (&json!(0.9), &json!("Not too large")));
    assert_eq!(tag_names(&check), ["own", &tag]);
    let path = at("quality-checks", &check);
    invalid(api, "body.template_id", "PUT", &path, json!({"properties": {"value": 5}}));
    api.put(&path, check.clone());

    let changes = json!({"properties": {"value": 20}, "description": "Small"});
    api.put(&at("quality-check-templates", &template), changes);
    let followed = api.get(&path);
    assert_eq!(
        (followed["properties"]["value"].as_f64(), &followed["description"]),
        (Some(20.0), &check["description"])
    );
    assert_eq!(shop.scan().len(), 1);

    let message =
        invalid(api, "body.filter", "PUT", &at("quality-check-templates", &template), json!({"filter": "size > 1"}));
    assert!(message.contains(&format!("id: {}", id(&check))));
    assert_eq!(api.get(&at("quality-checks", &template))["filter"], NONE);
}

#[test]
fn only_tags_reach_the_checks_of_an_unlocked_template() {
    let (api, shop, old, new) = (server(), Shop::new(), unique("t"), unique("t"));
    let template = template(false, &old);
    let path = at("quality-checks", &instance(&shop, &template));
    api.put(&path, json!({"properties": {"value": 5}}));
    api.put(&at("quality-check-templates", &template), json!({"properties": {"value": 20}, "tags": [new]}));
    let check = api.get(&path);
    assert_eq!(check["properties"]["value"].as_f64(), Some(5.0));
    assert_eq!(tag_names(&check), ["own", &new]);

    let listed = |query: &str| column(&api.every(&format!("/quality-checks?tag={new}&{query}")), "id");
    assert_eq!((listed(""), listed("template_only=true")), (json!([check["id"]]), json!([template["id"]])));
    refused(api, 404, "PUT", &at("quality-check-templates", &check), json!({}));
    api.delete(&format!("{}?archive=false", at("quality-checks", &template)));
    assert_eq!(api.get(&path)["template"], NONE);
}

#[test]
fn a_template_says_what_it_tests_with_its_own_settings() {
    let api = server();
    let template = template(false, &unique("t"));
    assert_eq!(template["meaning"], "<field> is at most 100, at least 90% of the time");
    let changes = json!({"properties": {"value": 20}, "coverage": 1, "filter": "kind = 'a'"});
    let changed = api.put(&at("quality-check-templates", &template), changes);
    assert_eq!(changed["meaning"], "<field> is at most 20, in the rows where kind = 'a'");

    let meaning = |rule: &Value, properties: Value| {
        let body = json!({"rule": rule, "description": "d", "template_locked": false, "properties": properties});
        api.post("/quality-check-templates", body)["meaning"].take()
    };
    let predicted = meaning(&json!("predictedBy"), json!({"expression": "a + b", "tolerance": 2}));
    assert_eq!(predicted, "<field> is within 2 of a + b");

    let shop = Shop::new();
    for rule in api.get("/rule-types").as_array().unwrap() {
        let mut properties = rule["example"]["properties"].clone();
        if let Some(reference) = properties.get_mut("ref_container_id") {
            *reference = json!(shop.orders);
        }
        assert_ne!(meaning(&rule["name"], properties), rule["summary"], "{}", rule["name"]);
    }
}
