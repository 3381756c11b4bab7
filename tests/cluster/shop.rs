//! Orders in many files, whose faults show only across them, and a check of every kind.

use std::sync::Arc;

use arrow::json::reader::{ReaderBuilder, infer_json_schema_from_iterator};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use serde_json::{Value, json};

use crate::harness::Datastore;

pub const ORDERS: u64 = 24_000;
const FILES: u64 = 6;
const CUSTOMERS: u64 = 500;

/// In row groups of 1,000.
pub fn parquet(rows: &[Value]) -> Vec<u8> {
    let schema = Arc::new(infer_json_schema_from_iterator(rows.iter().map(Ok)).unwrap());
    let mut decoder = ReaderBuilder::new(schema.clone()).with_batch_size(rows.len()).build_decoder().unwrap();
    decoder.serialize(rows).unwrap();
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(1000)).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), schema, Some(properties)).unwrap();
    writer.write(&decoder.flush().unwrap().unwrap()).unwrap();
    writer.into_inner().unwrap()
}

pub fn order(n: u64) -> Value {
    json!({
        // Each of these repeats an id from another file.
        "id": if n % 5003 == 5002 { n - 5000 } else { n },
        "customer": if n % 4001 == 7 { 9000 + n } else { n * 7 % CUSTOMERS },
        "total": if n % 997 == 5 { -1.5 } else { (n * 31 % 1000) as f64 / 7.0 },
        "status": if n % 6007 == 11 { None } else { Some(["new", "paid", "sent"][n as usize % 3]) },
        "items": [{"sku": format!("SKU-{}", n % 90), "quantity": if n % 7001 == 3 { 0 } else { 1 + n % 4 }}],
    })
}

pub fn files() -> Vec<(String, Vec<u8>)> {
    let part = |file: u64| {
        let rows: Vec<_> = (file * ORDERS / FILES..(file + 1) * ORDERS / FILES).map(order).collect();
        (format!("orders/part-{file}.parquet"), parquet(&rows))
    };
    let copied = |n: u64| json!({"id": order(n)["id"], "total": if n.is_multiple_of(3001) { json!(0.25) } else { order(n)["total"].clone() }});
    let customer = |n: u64| {
        let name = if n % 200 == 1 {
            "Ada Lovelace".to_owned()
        } else {
            format!("{:x}", n.wrapping_mul(0x9e37_79b9_7f4a_7c15))
        };
        json!({"id": n, "name": name, "region": n % 20, "credit": if n == 77 { 100 } else { 200 }})
    };
    let others = [
        ("ledger.parquet".to_owned(), parquet(&(3..ORDERS + 2).map(copied).collect::<Vec<_>>())),
        ("customers.parquet".to_owned(), parquet(&(0..CUSTOMERS).map(customer).collect::<Vec<_>>())),
    ];
    (0..FILES).map(part).chain(others).collect()
}

/// Each of them fails.
pub fn add_checks(shop: &Datastore) -> Vec<Value> {
    let [orders, customers, ledger] =
        ["orders", "customers.parquet", "ledger.parquet"].map(|name| shop.container(name));
    let sql = |expression: &str| json!({"rule": "satisfiesExpression", "properties": {"expression": expression}});
    let checks = [
        json!({"rule": "notNegative", "fields": ["total"]}),
        json!({"rule": "notNull", "fields": ["status"]}),
        json!({"rule": "positive", "fields": ["items.quantity"]}),
        json!({"rule": "unique", "fields": ["id"]}),
        json!({"rule": "unique", "fields": ["status", "total"], "filter": "total < 0"}),
        json!({"rule": "existsIn", "fields": ["customer"], "properties": {"ref_container_id": customers, "field_name": "id"}}),
        json!({"rule": "notExistsIn", "fields": ["id"], "filter": "status = 'paid'", "properties": {
            "ref_container_id": ledger, "field_name": "id",
            "ref_filter": "total = (SELECT min(total) FROM ledger WHERE total > 0.2)"}}),
        sql("total <= (SELECT max(c.credit) FROM customers c WHERE c.id = _row.customer)"),
        json!({"rule": "maxValue", "fields": ["total"], "properties": {"value": 142},
            "filter": "customer IN (SELECT id FROM customers WHERE upper(name) RLIKE '^[0-7]')"}),
        json!({"rule": "dataDiff", "fields": ["total"], "properties": {"ref_container_id": ledger, "id_field_names": ["id"]}}),
        json!({"rule": "distinctCount", "fields": ["customer"], "properties": {"comparison": "eq", "value": CUSTOMERS}}),
        json!({"rule": "aggregationComparison", "properties": {"expression": "round(sum(total))", "comparison": "eq",
            "ref_container_id": ledger, "ref_expression": "round(sum(total))"}}),
        json!({"rule": "sum", "fields": ["total"], "properties": {"value": 1}}),
    ];
    let alike = json!({"rule": "entityResolution", "properties": {"distinct_field_name": "id", "target_fields": [
        {"upickle_type": "StringTargetField", "field_name": "name"},
        {"upickle_type": "NumericTargetField", "field_name": "region", "match_type": "exact"}]}});
    let checks = checks.into_iter().map(|check| shop.add_check(orders, check));
    checks.chain([shop.add_check(customers, alike)]).collect()
}
