//! One `SELECT`, from `WHERE` to `LIMIT`.

use datafusion::logical_expr::SortExpr;
use datafusion::logical_expr::utils::split_conjunction_owned;
use sqlparser::ast::{
    Distinct, Expr, GroupByExpr, LimitClause, OrderByExpr, OrderByKind, Query, Select, SelectItem,
    SelectItemQualifiedWildcardKind, Value, WildcardAdditionalOptions,
};

use super::{Grouping, Table, check_width, generators};
use crate::error::{Result, SqlError, refuse};
use crate::ops;
use crate::planner::names::{Column, find};
use crate::planner::{Planner, arguments, label};
use crate::relation::{Relation, Step};
use crate::syntax::{dotted, position, position_of};
use crate::typed::Typed;
use crate::types;

/// The place in the select list that a whole number means in `GROUP BY` and `ORDER BY`.
pub fn ordinal(expr: &Expr, count: usize) -> Result<Option<usize>> {
    let Expr::Value(ast) = expr else { return Ok(None) };
    let Value::Number(digits, _) = &ast.value else { return Ok(None) };
    match digits.parse::<i32>() {
        Ok(place) if (1..=count).contains(&(place as usize)) => Ok(Some(place as usize - 1)),
        Ok(place) => Err(SqlError::new(format!("the select list has no item {place}")).at(position_of(expr))),
        Err(_) => Ok(None),
    }
}

impl Planner<'_> {
    /// `query` has the `ORDER BY` and the `LIMIT` that belong to this select.
    pub(super) fn select(&mut self, select: &Select, query: Option<&Query>) -> Result<Table> {
        let planned = self.planned.take();
        let table = self.clauses(select, query);
        self.planned = planned;
        table.map_err(|error| error.at(position(select.select_token.0.span.start)))
    }

    fn clauses(&mut self, select: &Select, query: Option<&Query>) -> Result<Table> {
        let foreign = select.top.is_some() || select.into.is_some() || matches!(select.distinct, Some(Distinct::On(_)));
        if foreign || !(select.cluster_by.is_empty() && select.distribute_by.is_empty() && select.sort_by.is_empty()) {
            refuse!("TOP, INTO, DISTINCT ON, CLUSTER BY, DISTRIBUTE BY and SORT BY are not supported");
        }
        let Table { mut relation, columns, order } = self.source(select)?;
        (self.frame.columns, self.frame.clause.input_order) = (columns, order);
        if let Some(condition) = &select.selection {
            relation.steps.extend(self.filter(condition)?);
        }
        self.planned = Some(Default::default());
        let mut keys = self.group_keys(select)?;
        relation.steps.append(&mut self.frame.clause.steps);

        self.frame.clause.grouping = Some(Grouping::default());
        self.frame.clause.windows = Some(select.named_window.clone());
        for item in &select.projection {
            let columns = self.select_item(item)?;
            self.frame.aliases.extend(columns);
            check_width(&self.frame.aliases)?;
        }
        let outputs = self.frame.aliases.clone();
        let item_steps = std::mem::take(&mut self.frame.clause.steps);
        let mut later = select.having.as_ref().map_or(Ok(Vec::new()), |condition| self.having(condition, &keys))?;
        later.extend(item_steps);
        later.extend(select.qualify.as_ref().map_or(Ok(Vec::new()), |condition| self.filter(condition))?);

        if matches!(select.group_by, GroupByExpr::All(_)) {
            keys = self.without_aggregates(&outputs);
        }
        let grouped = |planner: &Self| planner.has_aggregates() || select.having.is_some() || !keys.is_empty();
        let distinct = select.distinct == Some(Distinct::Distinct);
        if grouped(self) || distinct {
            self.frame.clause.input_order.clear();
        }
        let (mut table, projection) = self.outputs(relation, outputs, query, distinct)?;
        later.extend(projection);
        table.relation.steps.extend(if grouped(self) { self.grouped(keys, later)? } else { later });
        self.limited(table, query)
    }

    /// `ORDER BY` and `LIMIT` on a set operation or a query in brackets.
    pub(super) fn ordered(&mut self, table: Table, query: &Query) -> Result<Table> {
        (self.frame.columns, self.frame.clause.input_order) = (table.columns.clone(), table.order);
        let (mut table, projection) = self.outputs(table.relation, table.columns, Some(query), false)?;
        table.relation.steps.extend(projection);
        self.limited(table, Some(query))
    }

    pub(super) fn condition(&mut self, condition: &Expr) -> Result<Typed> {
        self.expr(condition)?.boolean().map_err(|error| error.at(position_of(condition)))
    }

    /// Conditions that need no subquery go first, so that subqueries run for fewer rows.
    pub(super) fn filter(&mut self, condition: &Expr) -> Result<Vec<Step>> {
        let conditions = split_conjunction_owned(self.condition(condition)?.expr);
        let mut steps = std::mem::take(&mut self.frame.clause.steps);
        let added = Relation { steps: steps.clone(), ..super::one_row()? }.own_columns();
        // A window must see the rows that its own clause will drop.
        let has_window = self.frame.clause.windows.is_some();
        let (late, early): (Vec<_>, Vec<_>) = conditions
            .into_iter()
            .partition(|one| has_window || one.column_refs().iter().any(|column| added.contains(&column.name)));
        steps.splice(..0, (!early.is_empty()).then_some(Step::Filter(early)));
        steps.extend((!late.is_empty()).then_some(Step::Filter(late)));
        Ok(steps)
    }

    pub(super) fn select_item(&mut self, item: &SelectItem) -> Result<Vec<Column>> {
        let (expr, names) = match item {
            SelectItem::Wildcard(options) => return self.star_except(None, options),
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(table), options) => {
                return self.star_except(Some(&dotted(table)), options);
            }
            SelectItem::QualifiedWildcard(..) => refuse!("only a name can stand before .*"),
            SelectItem::UnnamedExpr(expr) => (expr, &[][..]),
            SelectItem::ExprWithAlias { expr, alias } => (expr, std::slice::from_ref(alias)),
            SelectItem::ExprWithAliases { expr, aliases } => (expr, &aliases[..]),
        };
        let columns = match expr {
            Expr::Function(call) if generators::NAMES.contains(&dotted(&call.name).as_str()) => {
                self.generate(&dotted(&call.name), &arguments(call), false).map_err(|e| e.at(position_of(expr)))?
            }
            _ => vec![Column::new(label(expr).unwrap_or_else(|| expr.to_string()), self.expr(expr)?)],
        };
        generators::named(columns, names)
    }

    fn star_except(&mut self, table: Option<&str>, options: &WildcardAdditionalOptions) -> Result<Vec<Column>> {
        let mut columns = self.star(table)?;
        let names =
            options.opt_except.iter().flat_map(|list| list.additional_elements.iter().chain([&list.first_element]));
        for name in names {
            if find(&columns, None, &name.value)?.is_none() {
                return Err(SqlError::unknown("column", &name.value, columns.iter().map(|column| &column.name)));
            }
            columns.retain(|column| !types::same_name(&column.name, &name.value));
        }
        Ok(columns.into_iter().map(|column| Column::new(column.name, column.value)).collect())
    }

    /// The table of `outputs` in the order of `query`, and the steps that compute its columns from the relation's.
    fn outputs(
        &mut self,
        relation: Relation,
        mut outputs: Vec<Column>,
        query: Option<&Query>,
        distinct: bool,
    ) -> Result<(Table, Vec<Step>)> {
        self.frame.first_aliases.clone_from(&outputs);
        let order = match query.and_then(|query| query.order_by.as_ref()).map(|order| &order.kind) {
            Some(OrderByKind::Expressions(items)) => self.sort_keys(items, &outputs)?,
            Some(OrderByKind::All(_)) => refuse!("ORDER BY ALL is not supported"),
            None => self.frame.clause.input_order.clone(),
        };
        outputs.iter_mut().for_each(|column| column.table = None);
        let values = outputs.iter().map(|column| column.value.clone()).collect();
        let mut table = self.copy(Table { relation, columns: outputs, order })?;
        let mut steps = std::mem::take(&mut self.frame.clause.steps);
        let projection = table.relation.steps.pop().into_iter().collect();
        steps.extend(if distinct { self.distinct(values, projection)? } else { projection });
        Ok((table, steps))
    }

    /// NULLs come first in ascending order, and last in descending order.
    pub(super) fn sort_keys(&mut self, items: &[OrderByExpr], outputs: &[Column]) -> Result<Vec<SortExpr>> {
        let mut sort_key = |item: &OrderByExpr| {
            let place = if outputs.is_empty() { None } else { ordinal(&item.expr, outputs.len())? };
            let value = place.map_or_else(|| self.expr(&item.expr), |place| Ok(outputs[place].value.clone()))?;
            let ascending = item.options.asc.unwrap_or(true);
            Ok(ops::key(value)?.expr.sort(ascending, item.options.nulls_first.unwrap_or(ascending)))
        };
        items.iter().map(&mut sort_key).collect()
    }

    fn limited(&mut self, table: Table, query: Option<&Query>) -> Result<Table> {
        let (limit, offset) = match query.and_then(|query| query.limit_clause.as_ref()) {
            None => return Ok(table),
            Some(LimitClause::LimitOffset { limit, offset, .. }) => (limit.as_ref(), offset.as_ref().map(|o| &o.value)),
            Some(_) => refuse!("write LIMIT n OFFSET m"),
        };
        let mut count = |expr: &Expr| match self.expr(expr)?.constant_integer().map(usize::try_from) {
            Some(Ok(count)) if count <= i32::MAX as usize => Ok(count),
            _ => Err(SqlError::new("LIMIT and OFFSET take a constant int that is not negative").at(position_of(expr))),
        };
        let (fetch, skip) = (limit.map(&mut count).transpose()?, offset.map(&mut count).transpose()?.unwrap_or(0));
        Ok(Table { relation: table.relation.then(Step::Limit { order: table.order.clone(), skip, fetch }), ..table })
    }
}
