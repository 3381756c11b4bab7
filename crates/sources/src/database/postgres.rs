use std::net::SocketAddr;

use async_trait::async_trait;
use chrono::{DateTime, Utc};
use model::{DataType, DatastoreLocation, Invalid};
use secrecy::ExposeSecret;
use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};

use super::dialect::{
    Declared, Dialect, KeyColumn, Order, Relation, SourceColumn, Spelling, no_such_table, quoted, time_text,
};
use super::session::{Link, Session};
use super::settings::{Server, Tls};
use crate::stores::text;
use crate::{Error, Result};

const HAS_ROWS: &str = "c.relkind IN ('r', 'p', 'v', 'm', 'f')";
const READABLE: &str = "has_any_column_privilege(c.oid, 'SELECT')";
const BLOCK_BYTES: &str = "current_setting('block_size')::int";

#[derive(Debug)]
pub(super) struct Postgres {
    server: Server,
    database: String,
    schema: Option<String>,
}

impl Postgres {
    pub fn new(location: &DatastoreLocation) -> Result<Self, Invalid> {
        Ok(Self {
            server: Server::parse(&location.connection, &location.secrets)?,
            database: text(&location.database).unwrap_or("postgres").to_owned(),
            schema: text(&location.schema).map(str::to_owned),
        })
    }

    fn schema(&self) -> &str {
        self.schema.as_deref().unwrap_or("public")
    }

    /// The driver starts from this process's `PG*` variables, so every setting is given, even an empty one.
    fn options(&self, address: SocketAddr) -> PgConnectOptions {
        let server = &self.server;
        PgConnectOptions::new_without_pgpass()
            .host(&server.host)
            .hostaddr(address.ip())
            .port(server.port)
            .username(&server.username)
            .password(server.password.as_ref().map_or("", |password| password.expose_secret()))
            .database(&self.database)
            .application_name("fieldwarden")
            .extra_float_digits(3)
            .ssl_root_cert_from_pem(server.root_certificate.clone().unwrap_or_default().into_bytes())
            .ssl_mode(match server.tls {
                Tls::Disable => PgSslMode::Disable,
                Tls::Prefer => PgSslMode::Prefer,
                Tls::Require => PgSslMode::Require,
                Tls::VerifyCa => PgSslMode::VerifyCa,
                Tls::VerifyFull => PgSslMode::VerifyFull,
            })
            .disable_statement_logging()
    }

    fn all_in_schema(&self) -> String {
        let schema = literal(self.schema().as_bytes());
        format!("pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = {schema} AND {HAS_ROWS}")
    }

    fn in_schema(&self) -> String {
        format!("{} AND {READABLE}", self.all_in_schema())
    }
}

#[async_trait]
impl Dialect for Postgres {
    async fn connect(&self) -> Result<Session> {
        // The driver has no way to leave these out once they are in the environment.
        if let Some(name) = ["PGSSLCERT", "PGSSLKEY", "PGOPTIONS"].iter().find(|name| std::env::var_os(name).is_some())
        {
            let fix = "unset it, and give that setting in the server's own --database-url";
            return Err(Error::new(format!("the server runs with {name}, which would reach this database too; {fix}")));
        }
        let connect = |address| async move { self.options(address).connect().await.map(Link::Postgres) };
        Session::dial(&self.server, connect).await
    }

    async fn tables(&self, session: &mut Session) -> Result<Vec<(String, bool)>> {
        if let Some(schema) = &self.schema {
            let name = literal(schema.as_bytes());
            let sql =
                format!("SELECT 1 FROM pg_namespace WHERE nspname = {name} AND has_schema_privilege(oid, 'USAGE')");
            if session.texts::<0>(sql).await?.is_empty() {
                return Err(Error::new(format!("the schema '{schema}' does not exist, or this user may not use it")));
            }
        }
        let sql =
            format!("SELECT c.relname, c.relkind IN ('v', 'm') FROM {} AND NOT c.relispartition", self.in_schema());
        Ok(session.texts(sql).await?.into_iter().map(|[name, is_view]| (name, is_view == "t")).collect())
    }

    async fn closed_tables(&self, session: &mut Session) -> Result<Vec<String>> {
        let sql = format!("SELECT c.relname FROM {} AND NOT {READABLE}", self.all_in_schema());
        Ok(session.texts(sql).await?.into_iter().map(|[name]| name).collect())
    }

    async fn open(&self, session: &mut Session, table: &str) -> Result<Relation> {
        let name = format!("{}.{}", quoted(self.schema(), '"'), quoted(table, '"'));
        let find = format!("{} AND c.relname = {}", self.in_schema(), literal(table.as_bytes()));
        let sql = format!("SELECT c.relkind IN ('r', 'p', 'v') AND has_table_privilege(c.oid, 'SELECT') FROM {find}");
        let [lockable] = session.texts(sql).await?.pop().ok_or_else(no_such_table)?;
        // If this machine is lost, the lock and the snapshot would stay for two hours. A look-alike may refuse these.
        let probes = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 2";
        let _ = session.run(probes).await;
        session.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL bytea_output = 'hex'").await?;
        // Before the snapshot: to an older one, a table that was truncated and filled again looks empty.
        if lockable == "t" {
            session.run(format!("LOCK TABLE {name} IN ACCESS SHARE MODE")).await?;
        }
        session.run(format!("SELECT FROM {name} LIMIT 0")).await?;

        let sql = format!(
            "SELECT c.oid, c.relkind, c.relhassubclass,
                    current_setting('server_version_num')::int >= 140000 AND has_table_privilege(c.oid, 'SELECT'),
                    (SELECT amname FROM pg_am WHERE oid = c.relam),
                    pg_relation_size(c.oid) / {BLOCK_BYTES}, (c.reltuples / greatest(c.relpages, 1))::bigint,
                    pg_table_size(c.oid)
             FROM {find}"
        );
        let [oid, kind, has_children, seeks_blocks, storage, blocks, density, bytes] =
            session.texts(sql).await?.pop().ok_or_else(no_such_table)?;
        let oid: u32 = oid.parse().map_err(|_| no_such_table())?;
        let number = |text: String| text.parse::<u64>().ok().filter(|&number| number > 0);
        let (count, rows_per_block) = (number(blocks).unwrap_or(1), number(density).unwrap_or(64));
        let (columns, warnings) = columns(session, oid).await?;
        let alone = matches!(kind.as_str(), "r" | "m") && has_children == "f";
        let order = if alone && seeks_blocks == "t" && storage == "heap" {
            Some(Order::Blocks { count, rows_per_block })
        } else if alone || kind == "p" {
            primary_key(session, oid).await?
        } else {
            None
        };
        let row_bytes = number(bytes).unwrap_or(0) / count.saturating_mul(rows_per_block);
        let spelling = Spelling { hex_binary: true, ..Spelling::default() };
        Ok(Relation { from: format!("{name} t"), columns, order, row_bytes, spelling, warnings })
    }

    fn after(&self, column: &str, time: DateTime<Utc>) -> String {
        format!("{column} > TIMESTAMP '{}'", time_text(time))
    }

    fn latest(&self, column: &str) -> String {
        format!("max({column}) FILTER (WHERE isfinite({column}))")
    }

    fn locate(&self, table: &str) -> String {
        format!("postgresql://{}:{}/{}/{}.{table}", self.server.host, self.server.port, self.database, self.schema())
    }
}

/// The columns that may be read, and a warning for each of the others. Domains and arrays are followed to the type
/// of their values.
async fn columns(session: &mut Session, oid: u32) -> Result<(Vec<SourceColumn>, Vec<String>)> {
    let sql = format!(
        "WITH RECURSIVE step (number, level, type, modifier, arrays) AS (
             SELECT attnum, 0, atttypid, atttypmod, 0 FROM pg_attribute
             WHERE attrelid = {oid} AND attnum > 0 AND NOT attisdropped
           UNION ALL
             SELECT number, level + 1, CASE y.typtype WHEN 'd' THEN y.typbasetype ELSE y.typelem END,
                    greatest(modifier, y.typtypmod), arrays + (y.typtype <> 'd')::int
             FROM step JOIN pg_type y ON y.oid = type
             WHERE y.typtype = 'd' OR (y.typinput = 'array_in'::regproc AND y.typdelim = ','))
         SELECT DISTINCT ON (number) a.attname, y.typname, y.typcategory, modifier,
                CASE arrays WHEN 0 THEN 0 ELSE least(greatest(arrays, a.attndims), 6) END,
                has_column_privilege(a.attrelid, a.attnum, 'SELECT')
         FROM step JOIN pg_type y ON y.oid = type JOIN pg_attribute a ON a.attrelid = {oid} AND a.attnum = number
         ORDER BY number, level DESC"
    );
    let (mut columns, mut warnings) = (Vec::new(), Vec::new());
    for [name, type_name, category, modifier, arrays, readable] in session.texts(sql).await? {
        if readable != "t" {
            warnings.push(format!("the column '{name}' is left out, since this user may not read it"));
            continue;
        }
        let arrays: u8 = arrays.parse().unwrap_or(0);
        let cast = match type_name.as_str() {
            "money" => "::numeric",
            // Drops the padding, which PostgreSQL itself ignores.
            "bpchar" => "::text",
            _ => "",
        };
        let brackets = if arrays > 0 && !cast.is_empty() { "[]" } else { "" };
        let declared = (0..arrays).fold(declared(&type_name, &category, modifier.parse().unwrap_or(-1)), array_of);
        columns.push(SourceColumn { sql: format!("t.{}{cast}{brackets}", quoted(&name, '"')), name, declared });
    }
    Ok((columns, warnings))
}

fn declared(type_name: &str, category: &str, modifier: i64) -> Declared {
    Declared::Exactly(match type_name {
        "bool" => DataType::Boolean,
        "int2" => DataType::Int16,
        "int4" => DataType::Int32,
        "int8" | "oid" => DataType::Int64,
        "float4" => DataType::Float32,
        "float8" => DataType::Float64,
        "numeric" if modifier >= 4 => return Declared::decimal((modifier - 4) >> 16, (modifier - 4) & 0xffff),
        "numeric" | "money" => return Declared::Number,
        "bytea" => DataType::Binary,
        "date" => DataType::Date,
        "timestamp" | "timestamptz" => DataType::Timestamp,
        "time" | "timetz" => DataType::Other("Time".into()),
        "interval" => DataType::Other("Interval".into()),
        "uuid" | "json" | "jsonb" | "xml" | "char" | "macaddr" | "macaddr8" | "ltree" => DataType::String,
        // Strings, enums, network addresses and bit strings.
        _ if matches!(category, "S" | "E" | "I" | "V") => DataType::String,
        other => DataType::Other(other.into()),
    })
}

fn array_of(element: Declared, _: u8) -> Declared {
    Declared::Exactly(DataType::Array(Box::new(match element {
        Declared::Exactly(data_type) => data_type,
        _ => DataType::Decimal { precision: 38, scale: 18 },
    })))
}

async fn primary_key(session: &mut Session, oid: u32) -> Result<Option<Order>> {
    let sql = format!(
        "SELECT a.attname, has_column_privilege(a.attrelid, a.attnum, 'SELECT')
         FROM pg_constraint k, unnest(k.conkey) WITH ORDINALITY AS u (number, place), pg_attribute a
         WHERE k.conrelid = {oid} AND k.contype = 'p' AND a.attrelid = {oid} AND a.attnum = u.number ORDER BY u.place"
    );
    let key = session.texts(sql).await?;
    let column = |[name, readable]: &[String; 2]| {
        (readable == "t").then(|| KeyColumn { sql: format!("t.{}", quoted(name, '"')), literal })
    };
    let columns: Option<Vec<_>> = key.iter().map(column).collect();
    Ok(columns.filter(|columns| !columns.is_empty()).map(|columns| Order::Key { columns, as_row: true }))
}

/// Means the same whatever `standard_conforming_strings` is.
fn literal(text: &[u8]) -> String {
    format!("E{}", quoted(&String::from_utf8_lossy(text).replace('\\', r"\\"), '\''))
}
