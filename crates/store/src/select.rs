//! Reading resources as the API shows them: one statement for a whole page, nested objects included.

use chrono::NaiveDate;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sqlx::error::BoxDynError;
use sqlx::postgres::PgArguments;
use sqlx::{Arguments, AssertSqlSafe, Encode, Postgres, Type};
use utoipa::ToSchema;

use crate::listing::{Archived, Order, Page, Paging, Scope};
use crate::tags::Tagged;
use crate::{Db, Doc, Error, Result, word};

const FEW_MATCHES: u32 = 2000;

/// Something that the API shows, built from one row of a table.
pub trait Resource: DeserializeOwned + Serialize + ToSchema + Send + Unpin + 'static {
    /// Its name in messages.
    const KIND: &str;
    const TABLE: &str;

    /// The select list that gives its keys. The row is `x`.
    fn columns() -> String;
}

pub async fn get<T: Resource>(db: &mut Db, id: i64) -> Result<T> {
    let sql = format!("SELECT to_json(r) FROM (SELECT {} FROM {} x WHERE x.id = $1) r", T::columns(), T::TABLE);
    let found: Option<Doc<T>> = sqlx::query_scalar(AssertSqlSafe(sql)).bind(id).fetch_optional(db).await?;
    found.map(|found| found.0).ok_or_else(|| Error::not_found(T::KIND, id))
}

/// One for each id, in that order.
pub async fn get_many<T: Resource>(db: &mut Db, ids: &[i64]) -> Result<Vec<T>> {
    let sql = format!(
        "SELECT (SELECT to_json(r) FROM (SELECT {} FROM {} x WHERE x.id = wanted.id) r)
         FROM unnest($1) WITH ORDINALITY wanted (id, position) ORDER BY wanted.position",
        T::columns(),
        T::TABLE
    );
    let rows: Vec<Option<Doc<T>>> = sqlx::query_scalar(AssertSqlSafe(sql)).bind(ids).fetch_all(db).await?;
    rows.into_iter()
        .zip(ids)
        .map(|(row, id)| row.map(|row| row.0).ok_or_else(|| Error::not_found(T::KIND, id)))
        .collect()
}

/// Holds a row until the transaction ends, so that two edits of it cannot undo each other.
pub async fn lock<T: Resource>(db: &mut Db, id: i64) -> Result<()> {
    let sql = format!("SELECT FROM {} WHERE id = $1 FOR NO KEY UPDATE", T::TABLE);
    let found = sqlx::query(AssertSqlSafe(sql)).bind(id).fetch_optional(db).await?;
    found.map(drop).ok_or_else(|| Error::not_found(T::KIND, id))
}

pub async fn delete<T: Resource>(db: &mut Db, ids: &[i64]) -> Result<()> {
    let sql = format!("DELETE FROM {} WHERE id = ANY($1)", T::TABLE);
    sqlx::query(AssertSqlSafe(sql)).bind(ids).execute(db).await?;
    Ok(())
}

/// A nested object: the resource whose id is `id`, or null.
pub(crate) fn one<T: Resource>(id: &str) -> String {
    // The inner row is `x` too, so the outer one's key is taken first.
    format!(
        "(SELECT to_json(r) FROM (SELECT {id} AS id) wanted,
             LATERAL (SELECT {} FROM {} x WHERE x.id = wanted.id) r)",
        T::columns(),
        T::TABLE
    )
}

/// A nested list: the resources whose ids the query `ids` gives, in the order of those ids.
pub(crate) fn many<T: Resource>(ids: &str) -> String {
    format!(
        "ARRAY(SELECT to_json(r) FROM ({ids}) wanted (id),
             LATERAL (SELECT {} FROM {} x WHERE x.id = wanted.id LIMIT 1) r ORDER BY wanted.id)",
        T::columns(),
        T::TABLE
    )
}

/// For a `#[serde(flatten)]` field whose keys the database holds in one column, selected as `flat`.
pub(crate) fn flat<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(row: D) -> Result<T, D::Error> {
    #[derive(Deserialize)]
    struct Row<T> {
        flat: T,
    }
    Row::deserialize(row).map(|row| row.flat)
}

/// The conditions and order of a list. They are our own SQL over the row `x`, where `?` is a bound value.
#[derive(Clone, Default)]
pub(crate) struct Select {
    conditions: Vec<String>,
    order: Vec<String>,
    /// Whether a condition reads through text, which no index helps with.
    searches: bool,
    /// Conditions that divide the rows between them, if each part of a search has an index of its own.
    search_parts: &'static [&'static str],
    arguments: PgArguments,
    error: Option<String>,
}

pub(crate) trait Value<'a>: Encode<'a, Postgres> + Type<Postgres> {}
impl<'a, T: Encode<'a, Postgres> + Type<Postgres>> Value<'a> for T {}

impl Select {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn when(mut self, applies: bool, condition: &str) -> Self {
        self.conditions.extend(applies.then(|| format!("({condition})")));
        self
    }

    pub fn with<'a>(mut self, condition: &str, value: impl Value<'a>) -> Self {
        if let Err(error) = self.arguments.add(value) {
            self.error = Some(error.to_string());
        }
        let placeholder = format!("${}", self.arguments.len());
        self.when(true, &condition.replace('?', &placeholder))
    }

    pub fn maybe<'a>(self, condition: &str, value: Option<impl Value<'a>>) -> Self {
        match value {
            Some(value) => self.with(condition, value),
            None => self,
        }
    }

    /// No values means no condition.
    pub fn any<'a, T>(self, condition: &str, values: &'a [T]) -> Self
    where
        &'a [T]: Value<'a>,
    {
        self.maybe(condition, (!values.is_empty()).then_some(values))
    }

    pub fn any_word(self, column: &str, variants: &[impl Serialize]) -> Self {
        self.any(&format!("{column} = ANY(?)"), &variants.iter().map(word).collect::<Vec<_>>())
    }

    pub fn contains(self, column: &str, text: &Option<String>) -> Self {
        self.lower_case_contains(&format!("lower({column})"), text)
    }

    /// For a column that is kept in lower case.
    pub fn lower_case_contains(mut self, column: &str, text: &Option<String>) -> Self {
        self.searches |= text.is_some();
        self.maybe(&format!("strpos({column}, lower(?)) > 0"), text.as_ref())
    }

    pub fn searching_in_parts(self, search_parts: &'static [&'static str]) -> Self {
        Self { search_parts, ..self }
    }

    pub fn tagged(self, kind: Tagged, id: &str, names: &[String]) -> Self {
        let owners = format!("SELECT l.owner_id FROM {} l JOIN tags t ON t.id = l.tag_id", kind.table());
        self.any(&format!("{id} IN ({owners} WHERE t.name = ANY(?))"), names)
    }

    /// Both ends are included.
    pub fn created(self, start: Option<NaiveDate>, end: Option<NaiveDate>, on: Option<NaiveDate>) -> Self {
        self.maybe("x.created >= ?", start)
            .maybe("x.created < ? + 1", end)
            .maybe("x.created >= ? AND x.created < ? + 1", on)
    }

    pub fn archived(self, is_archived: &str, archived: Option<Archived>) -> Self {
        self.when(archived.is_none(), &format!("NOT ({is_archived})"))
            .when(archived == Some(Archived::Only), is_archived)
    }

    /// Rows of the datastores that are both in `scope` and, if any are named, in `datastores`.
    pub fn in_datastores(self, datastore_id: &str, scope: &Scope, datastores: &[i64]) -> Self {
        self.maybe(&format!("{datastore_id} = ANY(?)"), scope.narrow(datastores))
    }

    /// The same for rows that belong to a container, with a filter on that too.
    pub fn in_containers(self, container_id: &str, scope: &Scope, datastores: &[i64], containers: &[i64]) -> Self {
        let condition = format!("{container_id} IN (SELECT id FROM containers WHERE datastore_id = ANY(?))");
        self.maybe(&condition, scope.narrow(datastores)).any(&format!("{container_id} = ANY(?)"), containers)
    }

    pub fn sort(mut self, column: &str, order: Option<Order>) -> Self {
        self.order.extend(order.map(|order| format!("{column} {}", word(order))));
        self
    }

    /// `FROM table x WHERE ...`
    pub fn rows(&self, table: &str) -> String {
        let conditions = if self.conditions.is_empty() { "true".into() } else { self.conditions.join(" AND ") };
        format!("FROM {table} x WHERE {conditions}")
    }

    fn order(&self) -> String {
        self.order.iter().map(String::as_str).chain(["x.id"]).collect::<Vec<_>>().join(", ")
    }

    /// Makes the conditions so far, which are about rows of `table`, into one: `id` is that of such a row.
    pub fn through(mut self, id: &str, table: &str) -> Self {
        if !self.conditions.is_empty() {
            self.conditions = vec![format!("{id} IN (SELECT x.id {})", self.rows(table))];
        }
        self
    }

    /// The ids of the rows of `table` that meet the conditions. None if there are no conditions.
    pub async fn ids_if_filtered(self, db: &mut Db, table: &str) -> Result<Option<Vec<i64>>> {
        if self.conditions.is_empty() {
            return Ok(None);
        }
        let sql = format!("SELECT ARRAY(SELECT x.id {})", self.rows(table));
        Ok(Some(self.fetch::<(Vec<i64>,)>(db, sql).await?.0))
    }

    /// Runs a statement that holds these conditions and gives one row.
    pub async fn fetch<R>(self, db: &mut Db, sql: String) -> Result<R>
    where
        R: for<'r> sqlx::FromRow<'r, sqlx::postgres::PgRow> + Send + Unpin,
    {
        if let Some(error) = self.error {
            return Err(sqlx::Error::Encode(BoxDynError::from(error)).into());
        }
        // Not prepared: the best plan depends on the values.
        Ok(sqlx::query_as_with(AssertSqlSafe(sql), self.arguments).persistent(false).fetch_one(db).await?)
    }

    /// The query for the ids of the rows that `window` leaves.
    fn ids<T: Resource>(&self, window: &str) -> String {
        format!("SELECT x.id {} ORDER BY {} {window}", self.rows(T::TABLE), self.order())
    }

    async fn window<T: Resource>(self, db: &mut Db, window: &str) -> Result<Vec<T>> {
        let sql = format!("SELECT {}", items::<T>(&self.ids::<T>(window)));
        let (items,): (Vec<Doc<T>>,) = self.fetch(db, sql).await?;
        Ok(items.into_iter().map(|item| item.0).collect())
    }

    pub async fn all<T: Resource>(self, db: &mut Db) -> Result<Vec<T>> {
        self.window(db, "").await
    }

    pub async fn first<T: Resource>(self, db: &mut Db) -> Result<Option<T>> {
        Ok(self.window(db, "LIMIT 1").await?.pop())
    }

    pub async fn page<T: Resource>(self, db: &mut Db, paging: Paging) -> Result<Page<T>> {
        let (rows, window) = (self.rows(T::TABLE), paging.window());
        let in_order = self.ids::<T>(&window);
        let sql = if self.searches {
            // Among many matches, a walk in order soon has its page. For few, it would search all the text again.
            let (table, order) = (T::TABLE, self.order());
            let page = items::<T>(&format!(
                "SELECT unnest(CASE WHEN total > {FEW_MATCHES} THEN ARRAY({in_order})
                     ELSE ARRAY(SELECT x.id FROM {table} x WHERE x.id = ANY(found.ids) ORDER BY {order} {window}) END)
                 FROM found"
            ));
            let parts = if self.search_parts.is_empty() { &["true"] } else { self.search_parts };
            let matches: Vec<_> = parts.iter().map(|part| format!("SELECT x.id {rows} AND {part}")).collect();
            let matches = matches.join(" UNION ALL ");
            format!(
                "WITH found AS MATERIALIZED (SELECT count(*) AS total, array_agg(id) AS ids FROM ({matches}) x)
                 SELECT (SELECT total FROM found), {page}"
            )
        } else {
            format!("SELECT (SELECT count(*) {rows}), {}", items::<T>(&in_order))
        };
        self.fetch_page(db, sql, paging).await
    }

    /// Runs a statement that gives a total and [`items`].
    pub async fn fetch_page<T: Resource>(self, db: &mut Db, sql: String, paging: Paging) -> Result<Page<T>> {
        let (total, items): (i64, Vec<Doc<T>>) = self.fetch(db, sql).await?;
        Ok(Page::new(items.into_iter().map(|item| item.0).collect(), total, paging))
    }
}

/// The resources whose ids the query `ids` gives, in its order. Nested objects are built for these alone.
pub(crate) fn items<T: Resource>(ids: &str) -> String {
    format!(
        "ARRAY(SELECT to_json(r) FROM unnest(ARRAY({ids})) WITH ORDINALITY wanted (id, position),
             LATERAL (SELECT {} FROM {} x WHERE x.id = wanted.id LIMIT 1) r ORDER BY wanted.position)",
        T::columns(),
        T::TABLE
    )
}
