//! The way from a text to something that runs: parse it once, then compile it against a row and its tables.

use std::sync::Arc;
use std::time::Duration;

use arrow::datatypes::{DataType, Schema, SchemaRef};
use chrono::{DateTime, Utc};
use datafusion::common::DFSchema;
use datafusion::logical_expr::{EmptyRelation, LogicalPlan, TableSource, ident};
use model::FieldPath;
use sqlparser::ast;

use crate::budget::Budget;
use crate::columns::{Columns, Program, fresh_name};
use crate::error::{Result, refuse};
use crate::planner::{Planner, Reads};
use crate::relation::{Relation, Step, lower};
use crate::syntax::{self, Tables};
use crate::typed::Typed;

/// The name that stands for the scanned container in subqueries.
pub const SELF_TABLE: &str = "_qualytics_self";

/// A table that subqueries may read under any of its names.
#[derive(Clone)]
pub struct TableRef {
    pub names: Vec<String>,
    pub source: Arc<dyn TableSource>,
}

/// Everything that an expression can refer to.
#[derive(Clone)]
pub struct Scope {
    pub row: SchemaRef,
    pub tables: Vec<TableRef>,
    pub now: DateTime<Utc>,
}

/// Runs `work` with enough stack for the deepest text that is allowed, whatever thread calls, and with little time.
fn planning<T>(work: impl FnOnce() -> T) -> T {
    const SECONDS: u64 = 5;
    let complaint =
        format!("planning the text and working out its constants takes more than the limit of {SECONDS} seconds");
    stacker::maybe_grow(16 << 20, 32 << 20, || Budget::new(Duration::from_secs(SECONDS), complaint).enter(work))
}

/// Parses exactly one expression.
pub fn parse(text: &str) -> Result<Parsed> {
    let (expr, tables) = planning(|| syntax::parse_expression(text))?;
    Ok(Parsed { expr: Arc::new(expr), tables })
}

#[derive(Clone, Debug)]
pub struct Parsed {
    expr: Arc<ast::Expr>,
    tables: Tables,
}

impl Parsed {
    pub fn has_subquery(&self) -> bool {
        self.tables.has_query
    }

    /// The tables that subqueries name, as written. Names that `WITH` defines are among them.
    pub fn table_names(&self) -> Vec<String> {
        self.tables.names.clone()
    }

    pub fn compile(&self, scope: &Scope) -> Result<Compiled> {
        planning(|| {
            let mut planner = Planner::new(scope);
            let (value, steps) = planner.row_expr(&self.expr)?;
            let Planner { columns, reads, deterministic, .. } = planner;
            let compiled = Compiled { value, steps, row: scope.row.clone(), columns, reads, deterministic };
            if self.has_subquery() {
                // Some mistakes show only when subqueries become joins, and they should show now.
                let schema = Arc::new(DFSchema::try_from(scope.row.clone())?);
                compiled.lower(LogicalPlan::EmptyRelation(EmptyRelation { produce_one_row: false, schema }), None)?;
            }
            Ok(compiled)
        })
    }

    /// An expression of aggregates over the whole of `input`, as a plan of one row and one column.
    pub fn aggregate(&self, scope: &Scope, input: LogicalPlan) -> Result<LogicalPlan> {
        planning(|| Planner::new(scope).reduction(&self.expr, input))
    }
}

/// Plans one whole `SELECT` over `tables`.
pub fn plan_query(text: &str, tables: Vec<TableRef>, now: DateTime<Utc>) -> Result<LogicalPlan> {
    let scope = Scope { row: Arc::new(Schema::empty()), tables, now };
    planning(|| Planner::new(&scope).statement(&syntax::parse_query(text)?.0))
}

#[derive(Clone, Debug)]
pub struct Compiled {
    value: Typed,
    /// The lookups that add the columns of the subqueries.
    steps: Vec<Step>,
    row: SchemaRef,
    columns: Columns,
    reads: Reads,
    deterministic: bool,
}

impl Compiled {
    pub fn data_type(&self) -> &DataType {
        &self.value.data_type
    }

    /// What it reads of the row. It also compiles against a row that has only these and [`Self::outline_fields`].
    pub fn fields(&self) -> &[FieldPath] {
        &self.reads.whole
    }

    /// Arrays and structs of which it uses only the nullness or the size, so that any one leaf below them will do.
    pub fn outline_fields(&self) -> &[FieldPath] {
        &self.reads.outlines
    }

    /// Whether the same rows always give the same values.
    pub fn is_deterministic(&self) -> bool {
        self.deterministic
    }

    /// For an expression without subqueries: what evaluates it on batches of the scope's row.
    pub fn program(&self) -> Result<Program> {
        if !self.steps.is_empty() {
            refuse!("a subquery cannot be used here");
        }
        planning(|| Program::new(&self.value.expr, self.row.clone()))
    }

    /// A plan with the row id and the value for each row of `input`, which has the row's columns and `row_id`.
    pub fn plan(&self, input: LogicalPlan, row_id: &str) -> Result<LogicalPlan> {
        planning(|| self.lower(input, Some(row_id)))
    }

    fn lower(&self, input: LogicalPlan, row_id: Option<&str>) -> Result<LogicalPlan> {
        let outputs = row_id.map(|name| (name.to_owned(), ident(name)));
        let outputs = outputs.into_iter().chain([(fresh_name(), self.value.expr.clone())]).collect();
        let relation = Relation { source: input, steps: self.steps.clone() }.then(Step::Project(outputs));
        lower(relation, &mut self.columns.clone())
    }
}
