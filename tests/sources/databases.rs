use std::path::Path;

use serde_json::{Value, json};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, Executor, MySqlConnection, PgConnection};

use super::{block_on, connect, findings, fresh_name, service, test_connection};
use crate::harness::{Datastore, server};

/// 20,000 orders, some of them bad in each of the ways that [`checks`] looks for.
fn orders(timestamp: &str) -> String {
    let row = |id: usize| {
        let is = |every: usize| id.is_multiple_of(every);
        let number = if is(9_001) { 1 } else { id };
        let email = if is(4_003) { "NULL".to_owned() } else { format!("'zoë{id}@example.com'") };
        let total = if is(3_001) { "-0.01".to_owned() } else { format!("{id}.25") };
        let year = if is(7_001) { 2999 } else { 2020 };
        format!("({id}, {number}, {email}, {total}, {}, '2020-01-31', '{year}-01-31 08:30:00.123456')", is(2))
    };
    format!(
        "CREATE TABLE orders (id bigint PRIMARY KEY, number bigint, email varchar(50), total decimal(12,2), paid boolean,
                              day date, placed {timestamp});
         INSERT INTO orders VALUES {};
         CREATE VIEW every_order AS SELECT * FROM orders",
        (1..=20_000).map(row).collect::<Vec<_>>().join(", ")
    )
}

fn checks() -> [Value; 5] {
    let expression = "total <= (SELECT max(total) - 1 FROM {{_qualytics_self}})";
    [
        json!({"rule": "notNull", "fields": ["email"]}),
        json!({"rule": "notNegative", "fields": ["total"]}),
        json!({"rule": "notFuture", "fields": ["placed"]}),
        json!({"rule": "unique", "fields": ["number"]}),
        json!({"rule": "satisfiesExpression", "properties": {"expression": expression}}),
    ]
}

fn run_on_sqlite(file: &Path, sql: &str) {
    block_on(async {
        let mut writer = SqliteConnectOptions::new().filename(file).create_if_missing(true).connect().await.unwrap();
        writer.execute(AssertSqlSafe(sql)).await.unwrap();
        writer.close().await.unwrap();
    });
}

/// Its `folder` is the database file.
fn on_sqlite() -> Datastore {
    let file = server().new_folder().join("shop.db");
    run_on_sqlite(&file, &orders("timestamp"));
    let connection = json!({"type": "sqlite", "uri": format!("file://{}", file.display())});
    Datastore { folder: file, ..connect(server(), connection, json!({})) }
}

fn on_server(kind: &str) -> Datastore {
    let (name, password) = (fresh_name(), service("PASSWORD"));
    let port: u16 = service(if kind == "mariadb" { "MARIADB_PORT" } else { "POSTGRES_PORT" }).parse().unwrap();
    let address = format!("tests:{password}@127.0.0.1:{port}");
    let place = block_on(async {
        if kind == "mariadb" {
            let sql = AssertSqlSafe(format!("CREATE DATABASE {name}; USE {name}; {}", orders("datetime(6)")));
            MySqlConnection::connect(&format!("mysql://{address}")).await.unwrap().execute(sql).await.unwrap();
            return json!({"database": name});
        }
        let sql = AssertSqlSafe(format!("CREATE SCHEMA {name}; SET search_path = {name}; {}", orders("timestamp")));
        PgConnection::connect(&format!("postgres://{address}/postgres")).await.unwrap().execute(sql).await.unwrap();
        json!({"database": "postgres", "schema": name})
    });
    connect(
        server(),
        json!({"type": kind, "host": "127.0.0.1", "port": port, "username": "tests", "password": password}),
        place,
    )
}

#[test]
fn a_table_and_a_view_of_it_have_the_same_anomalies() {
    let of_table = findings(&on_sqlite(), "orders", &checks());
    let ids = |text: &str| {
        let rows = of_table.iter().filter(|(message, _)| message.contains(text)).flat_map(|(_, rows)| rows);
        let mut ids: Vec<_> = rows.map(|row| row["id"].as_i64().unwrap()).collect();
        ids.sort_unstable();
        ids
    };
    assert_eq!(ids("'email'"), [4_003, 8_006, 12_009, 16_012]);
    assert_eq!(ids("-0.01"), [3_001, 6_002, 9_003, 12_004, 15_005, 18_006]);
    assert_eq!(ids("2999"), [7_001, 14_002]);
    assert_eq!(ids("'number'"), [1, 9_001, 18_002]);
    assert_eq!(ids("SELECT"), [20_000]);
    assert_eq!(findings(&on_sqlite(), "every_order", &checks()), of_table);
}

#[test]
#[ignore = "needs .ci/services"]
fn every_database_has_the_same_anomalies() {
    let expected = findings(&on_sqlite(), "orders", &checks());
    for kind in ["postgresql", "mariadb"] {
        for container in ["orders", "every_order"] {
            assert_eq!(findings(&on_server(kind), container, &checks()), expected, "{container} in {kind}");
        }
    }
}

#[test]
fn an_incremental_scan_reads_only_new_rows_if_a_field_tells_them() {
    let datastore = on_sqlite();
    datastore.catalogue();
    let container = datastore.container("orders");
    datastore.add_check(container, json!({"rule": "notNull", "fields": ["email"]}));
    let scanned = || {
        let scan = datastore.run("scan", json!({"incremental": true, "container_names": ["orders"]}));
        (scan["status"]["records_processed"].as_u64().unwrap(), datastore.anomalies("").len())
    };
    assert_eq!([scanned(), scanned()], [(20_000, 4); 2]);

    let settings = json!({"container_type": "table", "incremental_field_name": "id", "incremental_identifier_type": "batch-value"});
    server().put(&format!("/containers/{container}"), settings);
    assert_eq!(scanned(), (20_000, 4));
    run_on_sqlite(&datastore.folder, "INSERT INTO orders (id) VALUES (20001), (20002)");
    assert_eq!([scanned(), scanned()], [(2, 6), (0, 6)]);
}

#[test]
#[ignore = "needs .ci/services"]
fn a_databases_certificate_is_verified_as_far_as_sslmode_asks() {
    // It signs itself, and names only localhost.
    let certificate = std::fs::read_to_string(service("CERTIFICATE")).unwrap();
    for (kind, port) in [("postgresql", "POSTGRES_PORT"), ("mariadb", "MARIADB_PORT")] {
        for (host, mode, is_trusted, connects) in [
            ("127.0.0.1", "disable", false, true),
            ("127.0.0.1", "require", false, true),
            ("127.0.0.1", "verify-ca", false, false),
            ("127.0.0.1", "verify-ca", true, true),
            ("127.0.0.1", "verify-full", true, false),
            ("localhost", "verify-full", false, false),
            ("localhost", "verify-full", true, true),
        ] {
            let keys = json!({
                "type": kind, "host": host, "port": service(port).parse::<u16>().unwrap(),
                "username": "tests", "password": service("PASSWORD"),
                "parameters": {"sslmode": mode, "sslrootcert": is_trusted.then_some(&certificate)},
            });
            let database = if kind == "mariadb" { "mysql" } else { "postgres" };
            let answer = test_connection(&connect(server(), keys, json!({"database": database})));
            assert_eq!(answer["connected"], connects, "{kind} {host} {mode}: {answer}");
            assert!(connects || answer["message"].as_str().unwrap().contains("certificate"), "{answer}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_connection_to_a_silent_database_is_probed() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let connection = json!({"type": "postgresql", "host": "127.0.0.1", "port": port, "username": "u", "password": "p"});
    let datastore = connect(server(), connection, json!({"database": "d", "schema": "s"}));
    // Of each socket, the table has the other end, and which timer runs. The second is that of keepalive.
    let is_probed = |socket: &str| {
        let cells: Vec<_> = socket.split_whitespace().collect();
        cells[2].ends_with(&format!(":{port:04X}")) && cells[5].starts_with("02:")
    };
    let mut sync = datastore.start("sync", json!({}));
    crate::harness::wait_for("keepalive", || {
        if !server().get(&format!("/operations/{sync}"))["end_time"].is_null() {
            sync = datastore.start("sync", json!({}));
        }
        std::fs::read_to_string("/proc/net/tcp").unwrap().lines().any(is_probed).then_some(())
    });
}
