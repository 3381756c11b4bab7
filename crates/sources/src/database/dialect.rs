//! What differs between the databases.

use std::fmt::Debug;

use async_trait::async_trait;
use chrono::{DateTime, Utc};
use model::DataType;

use super::session::Session;
use crate::{Error, Result};

/// Its methods run on the network runtime. In their SQL, the table has the alias `t`.
#[async_trait]
pub(super) trait Dialect: Debug + Send + Sync {
    async fn connect(&self) -> Result<Session>;

    async fn test(&self) -> Result<()> {
        self.tables(&mut self.connect().await?).await.map(drop)
    }

    /// The name of each table and view that may be read, and whether it is a view.
    async fn tables(&self, session: &mut Session) -> Result<Vec<(String, bool)>>;

    /// The names of those that may not be read, if the catalogue shows them.
    async fn closed_tables(&self, _session: &mut Session) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Describes a table, and leaves the session in a read-only snapshot.
    async fn open(&self, session: &mut Session, table: &str) -> Result<Relation>;

    /// The condition that a column of dates or times is after `time`.
    fn after(&self, column: &str, time: DateTime<Utc>) -> String;

    /// The aggregate that gives the latest of a column of dates or times.
    fn latest(&self, column: &str) -> String;

    /// When the table last changed, as text, if the catalogue knows.
    async fn recorded_update(&self, _session: &mut Session, _table: &str) -> Result<Option<String>> {
        Ok(None)
    }

    fn locate(&self, table: &str) -> String;
}

#[derive(Clone, Debug)]
pub(super) struct Relation {
    /// The table's full name and alias.
    pub from: String,
    pub columns: Vec<SourceColumn>,
    /// None where the rows have no order that a second query would repeat, as in a view.
    pub order: Option<Order>,
    /// The usual size of a row in bytes, or zero if unknown.
    pub row_bytes: u64,
    pub spelling: Spelling,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub(super) struct SourceColumn {
    pub name: String,
    /// The expression that gives its values.
    pub sql: String,
    pub declared: Declared,
}

/// What a column's declaration says about its type.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Declared {
    Exactly(DataType),
    /// Exact numbers whose digits are not limited, or not to the 38 that a decimal has.
    Number,
    /// A small integer, which MySQL uses for booleans too.
    Flag,
    Nothing,
}

impl Declared {
    pub fn decimal(precision: i64, scale: i64) -> Self {
        match (precision, scale) {
            (1..=38, 0..) if scale <= precision => {
                Self::Exactly(DataType::Decimal { precision: precision as u8, scale: scale as i8 })
            }
            _ => Self::Number,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Order {
    /// PostgreSQL's physical order, which needs no index.
    Blocks { count: u64, rows_per_block: u64 },
    /// `as_row`: whether the database uses its index for `(a, b) > (1, 2)`.
    Key { columns: Vec<KeyColumn>, as_row: bool },
}

#[derive(Clone, Debug)]
pub(super) struct KeyColumn {
    pub sql: String,
    /// Writes one of its values as SQL.
    pub literal: fn(&[u8]) -> String,
}

/// How a database writes its values.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spelling {
    /// Binary values come as `\x` and hexadecimal digits.
    pub hex_binary: bool,
    /// The database has no types for decimals and times: it keeps them as floats, of which 15 digits count, and as text.
    pub untyped: bool,
}

pub(super) fn quoted(name: &str, mark: char) -> String {
    format!("{mark}{}{mark}", name.replace(mark, &format!("{mark}{mark}")))
}

pub(super) fn number_literal(digits: &[u8]) -> String {
    digits.iter().filter(|byte| byte.is_ascii_digit() || b"-.".contains(byte)).map(|&byte| char::from(byte)).collect()
}

pub(super) fn time_text(time: DateTime<Utc>) -> String {
    time.format("%Y-%m-%d %H:%M:%S%.6f").to_string()
}

pub(super) fn no_such_table() -> Error {
    Error::new("the table does not exist, or this user may not read it")
}
