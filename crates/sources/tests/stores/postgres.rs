use fieldwarden_sources::TableOptions;
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};

use super::support::{assert_fails, connect, container, names, read, rows, service, table, types, unique, with};

/// A new schema with what `sql` makes, a connection to write with, and the keys of its datastore.
async fn schema(sql: &str) -> (PgConnection, Value) {
    let (name, password, port) = (unique(), service("PASSWORD"), service("POSTGRES_PORT"));
    let mut writer =
        PgConnection::connect(&format!("postgres://tests:{password}@127.0.0.1:{port}/postgres")).await.unwrap();
    writer.execute(AssertSqlSafe(format!("CREATE SCHEMA {name}; SET search_path = {name}; {sql}"))).await.unwrap();
    let keys = json!({
        "kind": "postgresql", "host": "127.0.0.1", "port": port.parse::<u16>().unwrap(), "username": "tests",
        "password": password, "database": "postgres", "schema": name, "jdbc_fetch_size": 100,
    });
    (writer, keys)
}

#[tokio::test]
#[ignore = "needs .ci/services"]
async fn values_are_exact_and_those_that_no_field_can_hold_are_misfits() {
    let (_, keys) = schema(
        r#"CREATE DOMAIN price AS numeric(30,4); CREATE TYPE mood AS ENUM ('ok');
           CREATE TABLE numbers (s int2, l int8, r float4, d float8, p price, free numeric, m money, b bool);
           INSERT INTO numbers VALUES (-32768, 9223372036854775807, 1234567.9, 0.1::float8 + 0.2, 12345678901234567890.1234, 1.50, 3.5, true),
                                      (NULL, NULL, 'NaN', '-Infinity', 'NaN', 0.125, NULL, false);
           CREATE TABLE times (day date, at timestamp, zoned timestamptz, t time);
           INSERT INTO times VALUES ('9999-12-31', '0001-01-01 00:00:00.000001', '2026-01-31 08:30:00.123456+02', '08:30'),
                                    ('infinity', '0044-03-15 BC', NULL, NULL);
           CREATE TABLE "it's ""odd"" \" ("a""b" char(5), e mood, j jsonb, y bytea, tags text[], grid int[][], days date[]);
           INSERT INTO "it's ""odd"" \" VALUES
               ('é', 'ok', '{"a": 1}', '\x00ff', ARRAY['a,b', 'NULL', NULL, '"\', ''], '{{1,2},{3,NULL}}', '[0:1]={2026-01-31,infinity}'),
               ('', NULL, NULL, '', '{{a}}', '{}', NULL)"#,
    )
    .await;
    let source = connect(keys).await;
    let numbers = table(&source, "numbers").await;
    assert_eq!(
        types(&*numbers),
        "s: Short, l: Long, r: Float, d: Double, p: Decimal(30,4), free: Decimal(38,3), m: Decimal(38,2), b: Boolean"
    );
    assert_eq!(
        rows(&*numbers).await,
        [
            "-32768|9223372036854775807|1234567.9|0.30000000000000004|12345678901234567890.1234|1.500|3.50|true",
            "NULL|NULL|NaN|-inf|NULL|0.125|NULL|false|!p=NaN",
        ]
    );
    assert_eq!(
        rows(&*table(&source, "times").await).await,
        [
            "9999-12-31|0001-01-01T00:00:00.000001Z|2026-01-31T06:30:00.123456Z|08:30:00",
            "NULL|NULL|NULL|NULL|!day=infinity|!at=0044-03-15 00:00:00 BC",
        ]
    );
    let odd = table(&source, r#"it's "odd" \"#).await;
    assert_eq!(
        types(&*odd),
        r#"a"b: String, e: String, j: String, y: Binary, tags: Array[String], grid: Array[Array[Int]], days: Array[Date]"#
    );
    assert_eq!(
        rows(&*odd).await,
        [
            r#"é|ok|{"a": 1}|00ff|[a,b, NULL, NULL, "\, ]|[[1, 2], [3, NULL]]|[2026-01-31, NULL]|!days=infinity"#,
            "|NULL|NULL||NULL|[]|NULL|!tags={{a}}",
        ]
    );
}

#[tokio::test]
#[ignore = "needs .ci/services"]
async fn every_read_gives_the_same_rows_while_others_write() {
    let (mut writer, keys) = schema(
        r"CREATE TABLE plain AS SELECT i AS id, md5(i::text) AS name FROM generate_series(1, 5000) i;
          CREATE INDEX ON plain (name);
          CREATE TABLE parted (id int, name text, PRIMARY KEY (name, id)) PARTITION BY HASH (id);
          CREATE TABLE p0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
          CREATE TABLE p1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
          INSERT INTO parted SELECT id, 'it''s \' || id % 3 FROM plain;
          CREATE VIEW shuffled AS SELECT id, random() AS luck FROM plain ORDER BY random();
          CREATE MATERIALIZED VIEW kept AS SELECT * FROM plain",
    )
    .await;
    let (source, mut tables) = (connect(keys).await, Vec::new());
    assert_eq!(names(&source).await, ["kept", "parted", "plain", "shuffled"]);
    for name in names(&source).await {
        tables.push(table(&source, &name).await);
    }
    writer.execute("DELETE FROM plain WHERE id % 3 = 0; UPDATE plain SET id = -id; DELETE FROM parted").await.unwrap();
    writer.execute("VACUUM (TRUNCATE false) plain").await.unwrap();
    for table in &tables {
        let (ids, whole) = tokio::join!(read(&**table, &["id"]), rows(&**table));
        let ids = ids.unwrap();
        assert!(ids.iter().eq(whole.iter().map(|row| row.split('|').next().unwrap())));
        let mut ids: Vec<i32> = ids.iter().map(|id| id.parse().unwrap()).collect();
        ids.sort_unstable();
        assert!(ids.into_iter().eq(1..=5000), "{:?}", table.partitions());
    }
}

#[tokio::test]
#[ignore = "needs .ci/services"]
async fn a_view_cannot_write_and_only_needed_columns_are_asked_for() {
    let (mut writer, keys) = schema(
        "CREATE SEQUENCE counter; CREATE VIEW writes AS SELECT nextval('counter');
         CREATE TABLE wide AS SELECT 1 AS wanted, 2 AS unwanted",
    )
    .await;
    let source = connect(keys.clone()).await;
    assert_fails(read(&*table(&source, "writes").await, &[]).await, "read-only transaction");

    let wide = table(&source, "wide").await;
    assert_eq!(read(&*wide, &["wanted"]).await.unwrap(), ["1"]);
    let last_query = sqlx::query_scalar("SELECT query FROM pg_stat_activity WHERE query LIKE '%' || $1 || '%wide%'");
    let query: String = last_query.bind(keys["schema"].as_str()).fetch_one(&mut writer).await.unwrap();
    assert!(query.contains("\"wanted\"") && !query.contains("unwanted"), "{query}");
}

#[tokio::test]
#[ignore = "needs .ci/services"]
async fn the_server_probes_a_reader_that_has_gone_silent() {
    let (_, keys) = schema("CREATE VIEW idle AS SELECT current_setting('tcp_keepalives_idle')").await;
    assert_eq!(rows(&*table(&connect(keys).await, "idle").await).await, ["10"]);
}

#[tokio::test]
#[ignore = "needs .ci/services"]
async fn a_user_sees_what_they_were_granted() {
    let (mut writer, keys) =
        schema("CREATE TABLE closed (a int); CREATE TABLE part AS SELECT 1 AS open, 2 AS hidden").await;
    let name = keys["schema"].as_str().unwrap();
    let grants = format!(
        "CREATE USER {name} PASSWORD 'p'; GRANT USAGE ON SCHEMA {name} TO {name}; GRANT SELECT (open) ON part TO {name}"
    );
    writer.execute(AssertSqlSafe(grants)).await.unwrap();
    let source = connect(with(keys.clone(), json!({"username": name, "password": "p"}))).await;
    assert_eq!(names(&source).await, ["part"]);
    let known = connect(keys.clone()).await.discover(&[]).await.unwrap().containers;
    assert_eq!(source.discover(&known).await.unwrap().out_of_sight, ["closed".to_owned()].into());
    let part = table(&source, "part").await;
    assert_eq!(rows(&*part).await, ["1"]);
    assert_eq!(part.warnings(), ["part: the column 'hidden' is left out, since this user may not read it"]);
}

#[tokio::test]
#[ignore = "needs .ci/services"]
async fn an_incremental_read_is_exact_to_the_microsecond_and_ignores_the_future() {
    let (mut writer, keys) =
        schema("CREATE TABLE t AS SELECT 1 AS id, timestamptz '2026-01-01 10:00:00.000001Z' AS at").await;
    let source = connect(keys).await;
    let def = container(&source, "t", json!({"incremental_field_name": "at"})).await;
    for (insert, expected) in [
        ("INSERT INTO t VALUES (2, '2026-01-01 10:00:00.000002Z'), (3, '9999-01-01')", ["2", "3"]),
        ("INSERT INTO t VALUES (4, now() + '1 hour')", ["3", "4"]),
    ] {
        let newer_than = source.high_water_mark(&def).await.unwrap();
        writer.execute(insert).await.unwrap();
        let new = source.table(&def, &TableOptions { newer_than, ..Default::default() }).await.unwrap();
        assert_eq!(read(&*new, &["id"]).await.unwrap(), expected);
    }
}

#[tokio::test]
#[ignore = "needs .ci/services"]
async fn the_test_explains_a_refusal() {
    let (_, keys) = schema("").await;
    connect(keys.clone()).await.test().await.unwrap();
    for (changes, cause) in [
        (json!({"password": "wrong"}), "password authentication failed"),
        (json!({"password": null}), "password authentication failed"),
        (json!({"database": "missing"}), "database \"missing\" does not exist"),
        (json!({"schema": "missing"}), "the schema 'missing' does not exist"),
        (json!({"port": service("MARIADB_PORT").parse::<u16>().unwrap()}), "check the type and the port"),
    ] {
        assert_fails(connect(with(keys.clone(), changes)).await.test().await, cause);
    }
}
