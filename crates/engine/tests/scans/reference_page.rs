//! docs/rules.md is generated from the registry. `UPDATE_GENERATED=1 cargo test` rewrites it.

use std::fmt::Write;

use fieldwarden_engine::{ArrayMode, CoverageMode, FieldCount, RuleType, rule_types};
use serde_json::{Value, json};

use super::support::{Lake, batch, with};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/rules.md");
const OPENING: &str = "# Rules\n\n\
    <!-- Generated from crates/engine/src/rules by `UPDATE_GENERATED=1 cargo test`. -->\n\n\
    [Checks](checks.md) explains what all rules share: filters, coverage, NULLs, arrays and variables. \
    `GET /api/rule-types` gives this reference as JSON.\n\n";

fn example(rule: &RuleType) -> Value {
    let mut check = json!({"rule": rule.name});
    check.as_object_mut().unwrap().extend(rule.example.as_object().unwrap().clone());
    check
}

fn section(page: &mut String, rule: &RuleType) {
    let types = rule.field_types.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    let fields = match rule.fields {
        FieldCount::None => "none".to_owned(),
        FieldCount::Derived => "derived".to_owned(),
        FieldCount::One => format!("one: {types}"),
        FieldCount::OneOrMore => format!("one or more: {types}"),
    };
    let arrays = match rule.arrays {
        ArrayMode::Refused => "no",
        ArrayMode::Automatic => "each element",
        ArrayMode::DualMode => "dual mode",
    };
    let coverage = match rule.coverage {
        CoverageMode::Used => "yes",
        CoverageMode::Ignored => "no effect",
        CoverageMode::Refused => "no",
    };
    let filter = if rule.supports_filter { "yes" } else { "no" };
    let (name, documentation, weight) = (&rule.name, &rule.documentation, rule.weight);
    write!(
        page,
        "\n## {name}\n\n{documentation}\n\n| Fields | Arrays | Filter | Coverage | Weight |\n|---|---|---|---|--:|\n"
    )
    .unwrap();
    writeln!(page, "| {fields} | {arrays} | {filter} | {coverage} | {weight} |").unwrap();
    let rows = property_rows("", &rule.properties);
    if !rows.is_empty() {
        write!(page, "\n| Property | Type | Default | Meaning |\n|---|---|---|---|\n{rows}").unwrap();
    }
    write!(page, "\n```json\n{}\n```\n", example(rule)).unwrap();
}

fn property_rows(prefix: &str, object: &Value) -> String {
    let mut rows = String::new();
    // The two flags that many rules share are explained once, with checks in general.
    let own = |(name, _): &(&String, &Value)| !["is_element_context", "per_partition"].contains(&name.as_str());
    for (name, schema) in object["properties"].as_object().into_iter().flatten().filter(own) {
        let required = object["required"].as_array().unwrap().contains(&json!(name));
        let default = schema
            .get("default")
            .map_or(if required { "required" } else { "" }.to_owned(), |value| format!("`{value}`"));
        writeln!(
            rows,
            "| `{prefix}{name}` | {} | {default} | {} |",
            type_words(schema),
            schema["description"].as_str().unwrap()
        )
        .unwrap();
        rows += &property_rows(&format!("{prefix}{name}."), schema);
        rows += &property_rows(&format!("{prefix}{name}[]."), &schema["items"]);
    }
    rows
}

fn type_words(schema: &Value) -> String {
    match (schema["enum"].as_array(), schema["format"].as_str().or(schema["type"].as_str())) {
        (Some(words), _) => {
            words.iter().map(|word| format!("`{}`", word.as_str().unwrap())).collect::<Vec<_>>().join(", ")
        }
        (_, Some("array")) => format!("list: {}", type_words(&schema["items"])),
        (_, kind) => kind.unwrap_or("scalar").to_owned(),
    }
}

#[test]
fn the_rule_reference_is_current() {
    let mut page = format!("{OPENING}| Rule | Passes when |\n|---|---|\n");
    for rule in rule_types() {
        writeln!(page, "| [{}](#{}) | {} |", rule.name, rule.name.to_lowercase(), rule.summary).unwrap();
    }
    rule_types().iter().for_each(|rule| section(&mut page, rule));
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    assert!(std::fs::read_to_string(PAGE).is_ok_and(|stored| stored == page), "run UPDATE_GENERATED=1 cargo test");
}

#[tokio::test]
async fn every_example_runs_and_is_still_valid_when_read_back() {
    let order = json!([{
        "order_id": 1, "customer_id": 2, "status": "open", "total": 9.5, "discount": 0.5, "paid": 9.0, "note": "x", "tags": ["a"],
        "placed_at": "2024-01-01 10:00:00", "shipped_at": "2024-01-02 10:00:00",
        "customer": {"name": "A", "email": "a@example.com", "country": "US"}, "line_items": [{"sku": "SKU-1001", "quantity": 1, "price": 9.5}],
    }]);
    let (lake, order) = (Lake::empty(), batch(&order, &json!({"placed_at": "timestamp", "shipped_at": "timestamp"})));
    lake.write("target/part-0.parquet", &order);
    lake.write("reference/part-0.parquet", &order);
    let lake = lake.profiled().await;
    for rule in rule_types() {
        lake.run(example(&rule)).await;
        let saved = lake.validate(example(&rule)).unwrap();
        let sent_back = with(
            with(example(&rule), "fields", saved.spec.fields.clone()),
            "properties",
            saved.spec.properties.clone(),
        );
        assert_eq!(lake.validate(sent_back).unwrap().spec, saved.spec);
        assert!(
            rule.summary.ends_with('.') && saved.warnings.iter().all(|warning| warning.contains("is_element_context")),
            "{}",
            rule.name
        );
    }
}
