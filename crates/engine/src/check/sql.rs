//! A piece of a check's SQL: compiled against a container, then evaluated on its batches.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, OnceLock};

use arrow::array::{Array, ArrayRef, AsArray, Int32Array, RecordBatch, new_null_array};
use arrow::compute::{concat, take};
use arrow::datatypes::{DataType, Int32Type};
use chrono::{DateTime, Utc};
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder, LogicalTableSource, TableSource};
use model::{ContainerInfo, Field, FieldPath, Schema};
use sources::arrow_schema;
use spark_sql::{Parsed, Program, SELF_TABLE, Scope, TableRef};

use super::{Need, Part};
use crate::scan::Rows;
use crate::{CheckContext, Error, Result};

/// What a piece of SQL must give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gives {
    Boolean,
    Number,
    Time,
    /// One number for all the rows.
    Aggregate,
    Anything,
}

#[derive(Default)]
pub(crate) struct Sql {
    /// As the user wrote it, placeholders and all.
    pub written: String,
    /// With its variables substituted.
    pub text: String,
    /// The fields of its own container that it reads.
    pub fields: Vec<Field>,
    pub needs: Vec<Need>,
    /// The containers that its subqueries read, each with the names it goes by.
    pub tables: Vec<(i64, Vec<String>)>,
    /// The container's schema, narrowed to `needs`.
    pub row: Schema,
    /// None while it cannot be compiled for want of a variable's value.
    parsed: Option<Parsed>,
    /// With the row that it was planned for.
    by_row: Option<(Program, Schema)>,
    deterministic: bool,
    /// With a subquery: its value for each row of each work unit, worked out before the pass.
    joined: OnceLock<Vec<Option<ArrayRef>>>,
}

impl fmt::Debug for Sql {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Sql").field(&self.written).finish()
    }
}

impl Sql {
    /// `text` has its variables substituted. `over` is the scanned container, or a reference.
    pub fn compile(
        text: &str,
        gives: Gives,
        over: &ContainerInfo,
        context: &CheckContext,
        now: DateTime<Utc>,
    ) -> Result<Self> {
        let parsed = spark_sql::parse(text)?;
        let known = if parsed.has_subquery() { table_names(context) } else { Vec::new() };
        let scope = |row: &Schema| {
            let table = |(container, names): &(&ContainerInfo, Vec<String>)| TableRef {
                names: names.clone(),
                source: empty_table(&container.schema),
            };
            Scope { row: arrow_schema(row), tables: known.iter().map(table).collect(), now }
        };
        let mut sql = Self::default();
        if gives == Gives::Aggregate {
            let rows = empty_table(&over.schema);
            let input = LogicalPlanBuilder::scan("rows", rows.clone(), None)?.build()?;
            let plan = parsed.aggregate(&scope(&over.schema), input)?;
            gives.require(plan.schema().field(0).data_type())?;
            let read = columns_read(&plan, &[rows])?.into_iter().flatten().flatten();
            sql.read(&over.schema, &read.map(FieldPath::column).collect::<Vec<_>>(), &[]);
        } else {
            let compiled = parsed.compile(&scope(&over.schema))?;
            gives.require(compiled.data_type())?;
            sql.read(&over.schema, compiled.fields(), compiled.outline_fields());
            sql.deterministic = compiled.is_deterministic();
            if !parsed.has_subquery() {
                let row = sql.without_unused_text();
                sql.by_row = Some((parsed.compile(&scope(&row))?.program()?, row));
            }
        }
        let named: Vec<_> = parsed.table_names().iter().map(|name| name.to_lowercase()).collect();
        let is_named = |names: &[String]| names.iter().any(|name| named.contains(&name.to_lowercase()));
        sql.tables = known.into_iter().filter(|(_, names)| is_named(names)).map(|(c, names)| (c.id, names)).collect();
        Ok(Self { text: text.to_owned(), parsed: Some(parsed), ..sql })
    }

    fn read(&mut self, schema: &Schema, values: &[FieldPath], outlines: &[FieldPath]) {
        let fields = schema.fields();
        let parts =
            values.iter().map(|path| (path, Part::Values)).chain(outlines.iter().map(|path| (path, Part::Outline)));
        for (path, part) in parts {
            if let Some(field) = fields.iter().find(|field| &field.path == path) {
                self.needs.push(Need::new(field, part));
                self.fields.push(field.clone());
            }
        }
        self.row = schema.select(&self.needs.iter().map(|need| need.read.clone()).collect::<Vec<_>>());
    }

    /// Text that is read only for the sizes and NULLs above it need not be unpacked.
    fn without_unused_text(&self) -> Schema {
        let (mut row, of) = (self.row.clone(), |part| self.needs.iter().filter(move |need| need.part == part));
        for outline in
            of(Part::Outline).filter(|outline| !of(Part::Values).any(|used| outline.read.starts_with(&used.path)))
        {
            let leaf = row.column_mut(&outline.read).filter(|_| outline.in_array() || outline.read != outline.path);
            if let Some(kind @ model::DataType::String) = leaf.map(|leaf| leaf.data_type.innermost_mut()) {
                *kind = model::DataType::Null;
            }
        }
        row
    }

    /// Stands in for SQL whose meaning depends on variables that only a scan supplies.
    pub fn unresolved() -> Self {
        Self::default()
    }

    pub fn written_as(self, written: &str) -> Self {
        Self { written: written.to_owned(), ..self }
    }

    pub fn has_subquery(&self) -> bool {
        self.parsed.as_ref().is_some_and(Parsed::has_subquery)
    }

    pub fn is_deterministic(&self) -> bool {
        self.deterministic
    }

    /// Errs on the side of yes.
    pub fn may_read_clock(&self) -> bool {
        const WORDS: &str =
            "now today yesterday tomorrow curdate current_date current_timestamp localtimestamp unix_timestamp";
        let mut words = self.written.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.any(|word| WORDS.split(' ').any(|known| word.eq_ignore_ascii_case(known)))
    }

    pub fn joined(&self) -> Option<&[Option<ArrayRef>]> {
        self.joined.get().map(Vec::as_slice)
    }

    pub fn set_joined(&self, values: Vec<Option<ArrayRef>>) {
        self.joined.get_or_init(|| values);
    }

    /// Its value for each of the rows.
    pub fn evaluate(&self, rows: &Rows) -> Result<ArrayRef> {
        let Some((expression, row)) = &self.by_row else {
            let values = self.joined.get().and_then(|units| units.get(rows.unit())?.as_ref());
            return rows.pick(values.ok_or_else(|| Error::new("The data changed between two reads of it"))?);
        };
        let run = |batch: &RecordBatch| Ok::<_, Error>(expression.evaluate(batch)?);
        if let Some(values) = self.on_dictionary(rows, run) {
            return Ok(values);
        }
        run(&rows.narrowed(row)?)
    }

    /// SQL over one dictionary column runs once for each of its few values.
    fn on_dictionary(&self, rows: &Rows, run: impl Fn(&RecordBatch) -> Result<ArrayRef>) -> Option<ArrayRef> {
        let [column] = self.row.columns.as_slice() else { return None };
        let dictionary = rows.batch().rows.column_by_name(&column.name)?.as_dictionary_opt::<Int32Type>()?;
        let values = dictionary.values();
        if !self.deterministic || values.len() * 4 > rows.len() {
            return None;
        }
        let with_null = concat(&[values, &new_null_array(values.data_type(), 1)]).ok()?;
        let results = run(&RecordBatch::try_new(arrow_schema(&self.row), vec![with_null]).ok()?).ok()?;
        match dictionary.keys() {
            keys if keys.null_count() == 0 => take(&results.slice(0, values.len()), keys, None).ok(),
            keys => {
                let keys = Int32Array::from_iter_values(keys.iter().map(|key| key.unwrap_or(values.len() as i32)));
                take(&results, &keys, None).ok()
            }
        }
    }
}

impl Gives {
    fn require(self, found: &DataType) -> Result<()> {
        let (fits, wanted) = match self {
            Self::Boolean => (*found == DataType::Boolean, "true or false, as a comparison such as `total > 0` does"),
            Self::Number | Self::Aggregate => (found.is_numeric(), "a number"),
            Self::Anything => (true, ""),
            Self::Time => (matches!(found, DataType::Date32 | DataType::Timestamp(..)), "a date or a timestamp"),
        };
        if fits || *found == DataType::Null {
            return Ok(());
        }
        Err(Error::new(format!("The expression must give {wanted}, but it gives {}", spark_sql::type_name(found))))
    }
}

pub(crate) fn empty_table(schema: &Schema) -> Arc<dyn TableSource> {
    Arc::new(LogicalTableSource::new(arrow_schema(schema)))
}

/// For each table, the top-level columns that a plan takes from it. None if the plan does not read it at all.
pub(crate) fn columns_read(
    plan: &LogicalPlan,
    tables: &[Arc<dyn TableSource>],
) -> Result<Vec<Option<BTreeSet<String>>>> {
    let mut read = vec![None::<BTreeSet<String>>; tables.len()];
    let optimized = spark_sql::session_builder().build().optimize(plan)?;
    // The optimizer drops a table whose rows cannot matter, but the plan still needs it to be planned.
    for (plan, with_columns) in [(plan, false), (&optimized, true)] {
        plan.apply_with_subqueries(|node| {
            if let LogicalPlan::TableScan(scan) = node
                && let Some(table) = tables.iter().position(|table| Arc::ptr_eq(table, &scan.source))
            {
                let names = scan.projected_schema.fields().iter().map(|field| field.name().clone());
                read[table].get_or_insert_default().extend(names.filter(|_| with_columns));
            }
            Ok(TreeNodeRecursion::Continue)
        })?;
    }
    Ok(read)
}

/// The containers of the datastore, each by its name and, where no other shares it, by that without the extension.
fn table_names(context: &CheckContext) -> Vec<(&ContainerInfo, Vec<String>)> {
    let own = &context.container;
    let siblings = context.others.iter().filter(|other| other.datastore_id == own.datastore_id && other.id != own.id);
    let containers: Vec<_> = std::iter::once(own).chain(siblings).collect();
    let mut uses = foldhash::HashMap::<String, usize>::default();
    for container in &containers {
        *uses.entry(stem(&container.name).to_lowercase()).or_default() += 1;
    }
    let names = |container: &ContainerInfo| {
        let stem = stem(&container.name);
        let short = (stem != container.name && uses[&stem.to_lowercase()] == 1).then_some(stem);
        let names = [(container.id == own.id).then_some(SELF_TABLE), Some(&container.name), short];
        names.into_iter().flatten().map(str::to_owned).collect()
    };
    containers.iter().map(|&container| (container, names(container))).collect()
}

fn stem(name: &str) -> &str {
    let name = [".gz", ".zst"].iter().find_map(|packing| name.strip_suffix(packing)).unwrap_or(name);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
