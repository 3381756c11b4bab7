//! Queries: `WITH` and `VALUES` here, and their other parts in the modules below.

mod aggregates;
mod evaluators;
mod frames;
mod from;
mod generators;
mod grouping;
mod grouping_sets;
mod over_rows;
mod select;
mod sets;
mod statistics;
mod subqueries;
mod windows;

use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder, SortExpr, ident};
use sqlparser::ast::{self, NamedWindowDefinition, Query, SetExpr, SetQuantifier, TableAlias};

use super::Planner;
use super::names::Column;
use crate::coerce::{Widen, common_type_of};
use crate::columns::Definition;
use crate::error::{Result, refuse};
use crate::relation::{Relation, Step, column_names, lower, project};
use crate::typed::Typed;
use crate::{budget, types};

/// `WITH` names that use each other can double a query at every step.
const MAX_STEPS: usize = 1000;
/// So can `*, *` its columns.
const MAX_COLUMNS: usize = 20_000;

/// A query's rows and what its columns are called.
#[derive(Clone)]
pub struct Table {
    relation: Relation,
    columns: Vec<Column>,
    /// From `ORDER BY`, on columns of their own. It matters to `LIMIT`, `first` and `collect_list` further out.
    order: Vec<SortExpr>,
}

/// What the clause being planned allows, and what its expressions have asked for.
#[derive(Default)]
pub struct Clause {
    /// To run before the clause's expressions: their subqueries and windows.
    pub steps: Vec<Step>,
    /// Present where aggregates are allowed.
    grouping: Option<Grouping>,
    /// Present where window functions are allowed.
    windows: Option<Vec<NamedWindowDefinition>>,
    sets: Option<grouping_sets::Sets>,
    input_order: Vec<SortExpr>,
}

#[derive(Default)]
struct Grouping {
    /// To run before the aggregates.
    steps: Vec<Step>,
    values: Vec<Definition>,
}

pub fn function_families() -> [(&'static str, Vec<&'static str>); 3] {
    [
        ("Aggregates", aggregates::names().chain(["grouping", "grouping_id"]).collect()),
        ("Window functions", windows::NAMES.into()),
        ("Generators", generators::NAMES.into()),
    ]
}

fn one_row() -> Result<Relation> {
    Ok(Relation::new(LogicalPlanBuilder::empty(true).build()?))
}

impl Planner<'_> {
    /// A whole query as a plan, with its columns under their own names.
    pub fn statement(&mut self, query: &Query) -> Result<LogicalPlan> {
        let Table { relation, columns, order } = self.query(query)?;
        let mut plan = LogicalPlanBuilder::from(lower(relation, &mut self.columns)?);
        if !order.is_empty() {
            plan = plan.sort(order)?;
        }
        for (index, column) in columns.iter().enumerate() {
            budget::spend(index)?;
            if columns[..index].iter().any(|earlier| types::same_name(&earlier.name, &column.name)) {
                refuse!("two columns are called `{}`; give one an alias", column.name);
            }
        }
        project(plan.build()?, columns.into_iter().map(|column| column.value.expr.alias(column.name)))
    }

    /// Runs `plan` with the names so far as outer ones.
    fn in_new_frame<T>(&mut self, plan: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.outer.push(std::mem::take(&mut self.frame));
        let planned = plan(self);
        self.frame = self.outer.pop().unwrap_or_default();
        planned
    }

    fn query(&mut self, query: &Query) -> Result<Table> {
        let foreign = query.fetch.is_some() || !query.locks.is_empty() || query.for_clause.is_some();
        if foreign || query.with.as_ref().is_some_and(|with| with.recursive) {
            refuse!("FETCH, FOR and WITH RECURSIVE are not supported");
        }
        let known = self.with_names.len();
        for named in query.with.iter().flat_map(|with| &with.cte_tables) {
            let table = self.query(&named.query)?;
            self.with_names.push((named.alias.name.value.clone(), aliased(table, Some(&named.alias))?));
        }
        let table = self.in_new_frame(|planner| match &*query.body {
            SetExpr::Select(select) => planner.select(select, Some(query)),
            body => planner.body_of(body).and_then(|table| planner.ordered(table, query)),
        })?;
        self.with_names.truncate(known);
        check_size(table)
    }

    fn body_of(&mut self, body: &SetExpr) -> Result<Table> {
        match body {
            SetExpr::Select(select) => self.in_new_frame(|planner| planner.select(select, None)),
            SetExpr::Query(query) => self.query(query),
            SetExpr::Values(values) => self.values(values),
            SetExpr::SetOperation { left, op, set_quantifier, right } => {
                let all = match set_quantifier {
                    SetQuantifier::All => true,
                    SetQuantifier::Distinct | SetQuantifier::None => false,
                    other => refuse!("{op} {other} is not supported"),
                };
                let sides = [self.body_of(left)?, self.body_of(right)?];
                check_size(self.set_operation(sides, *op, all)?)
            }
            _ => refuse!("only SELECT and VALUES can be a query"),
        }
    }

    /// The same rows in new columns, so that a table can be used twice.
    fn copy(&mut self, mut table: Table) -> Result<Table> {
        let mut definitions = Vec::new();
        for column in &mut table.columns {
            column.value = self.columns.define(column.value.clone(), &mut definitions);
        }
        for sort in &mut table.order {
            sort.expr = self.columns.define(self.columns.typed(sort.expr.clone())?, &mut definitions).expr;
        }
        table.relation.steps.push(Step::Project(definitions));
        Ok(table)
    }

    /// `plan` as a table whose columns are called `names`.
    fn table_of(&mut self, plan: LogicalPlan, names: Vec<String>) -> Result<Table> {
        let (mut exprs, mut columns) = (Vec::new(), Vec::new());
        for ((old, field), name) in column_names(&plan).zip(plan.schema().fields()).zip(names) {
            let (new, value) = self.columns.fresh(field.data_type());
            exprs.push(ident(old).alias(new));
            columns.push(Column::new(name, value));
        }
        let relation = Relation::new(project(plan, exprs)?);
        Ok(Table { relation, columns, order: Vec::new() })
    }

    fn values(&mut self, values: &ast::Values) -> Result<Table> {
        let rows = values.rows.iter().map(|row| self.exprs(&row.content.iter().collect::<Vec<_>>()));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        let width = rows.first().map_or(0, Vec::len);
        if rows.iter().any(|row| row.len() != width || row.iter().any(|value| value.constant().is_none())) {
            refuse!("the rows of VALUES must be constants, and all of one length");
        }
        let common = (0..width).map(|at| common_type_of(rows.iter().map(|row| &row[at].data_type), Widen::Decimals));
        let common = common.collect::<Result<Vec<_>>>()?;
        let cast = |row: Vec<Typed>| {
            row.into_iter().zip(&common).map(|(value, to)| Ok(value.cast(to)?.expr)).collect::<Result<Vec<_>>>()
        };
        let plan = LogicalPlanBuilder::values(rows.into_iter().map(cast).collect::<Result<_>>()?)?.build()?;
        self.table_of(plan, (1..=width).map(|number| format!("col{number}")).collect())
    }
}

fn check_size(table: Table) -> Result<Table> {
    if table.relation.size() > MAX_STEPS {
        refuse!("the query is too large: written out, it has more than {MAX_STEPS} steps");
    }
    check_width(&table.columns)?;
    Ok(table)
}

/// Planning takes time with the square of the width.
fn check_width(columns: &[Column]) -> Result<()> {
    if columns.len() > MAX_COLUMNS {
        refuse!("the query is too large: it has more than {MAX_COLUMNS} columns");
    }
    budget::check()
}

/// The table under the names that `AS t(a, b)` gives it and its columns.
fn aliased(mut table: Table, alias: Option<&TableAlias>) -> Result<Table> {
    let Some(TableAlias { name, columns, .. }) = alias else { return Ok(table) };
    table.columns.retain(|column| !column.qualified_only);
    if !columns.is_empty() && columns.len() != table.columns.len() {
        refuse!("`{}` has {} columns, but {} names are given", name.value, table.columns.len(), columns.len());
    }
    table.columns.iter_mut().for_each(|column| column.table = Some(name.value.clone()));
    table.columns.iter_mut().zip(columns).for_each(|(column, new)| column.name.clone_from(&new.name.value));
    Ok(table)
}
