//! Steps to DataFusion's operators.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, NullHandling, UnnestOptions};
use datafusion::functions_window::row_number::row_number;
use datafusion::logical_expr::{
    BinaryExpr, Expr, JoinType, LogicalPlan, LogicalPlanBuilder as Builder, Operator, Projection, SortExpr,
    binary_expr, ident, lit,
};

use super::correlate::Domain;
use super::{Relation, Step, column_names};
use crate::budget;
use crate::columns::{Columns, Definition, fresh_name, is_plain};
use crate::error::{Result, refuse};

/// A subquery may be written out more than once, and those inside it with it.
const MAX_OPERATORS: usize = 3000;

pub fn lower(relation: Relation, columns: &mut Columns) -> Result<LogicalPlan> {
    let mut lowering = Lowering::new(relation.source, columns);
    relation.steps.into_iter().try_for_each(|step| lowering.step(step))?;
    Ok(lowering.plan)
}

/// A relation's plan so far.
///
/// A correlated relation is computed for all outer rows at once. `keys` tell its rows apart by the outer rows that
/// they belong to, and every step carries them along and works within them.
pub struct Lowering<'a> {
    pub plan: LogicalPlan,
    pub columns: &'a mut Columns,
    pub keys: Vec<String>,
    /// Where `keys` come from, unless they are the relation's own values.
    pub domain: Option<Domain>,
    /// The plan before the latest run of lookups, which has the same rows and costs less to run again.
    before_lookups: Option<LogicalPlan>,
}

/// DataFusion's builder would go through the whole plan for each column.
pub fn project(plan: LogicalPlan, exprs: impl IntoIterator<Item = Expr>) -> Result<LogicalPlan> {
    let qualified = plan.schema().columns().into_iter().filter(|column| column.relation.is_some());
    let qualified: HashMap<_, _> = qualified.map(|column| (column.name.clone(), column)).collect();
    let qualify = |part: Expr| match part.try_as_col().and_then(|column| qualified.get(&column.name)) {
        Some(column) => Ok(Transformed::yes(Expr::Column(column.clone()))),
        None => Ok(Transformed::no(part)),
    };
    let exprs = exprs.into_iter().map(|expr| Ok(expr.transform_up(qualify)?.data)).collect::<Result<_>>()?;
    budget::check()?;
    Ok(LogicalPlan::Projection(Projection::try_new(exprs, Arc::new(plan))?))
}

pub fn join(left: LogicalPlan, right: LogicalPlan, kind: JoinType, mut on: Vec<Expr>) -> Result<LogicalPlan> {
    if on.is_empty() && kind != JoinType::Inner {
        on.push(lit(true));
    }
    Ok(Builder::from(left).join_on(right, kind, on)?.build()?)
}

impl<'a> Lowering<'a> {
    pub fn new(plan: LogicalPlan, columns: &'a mut Columns) -> Self {
        Self { plan, columns, keys: Vec::new(), domain: None, before_lookups: None }
    }

    fn build(&mut self, add: impl FnOnce(Builder) -> datafusion::error::Result<Builder>) -> Result<()> {
        self.plan = add(Builder::from(self.plan.clone()))?.build()?;
        Ok(())
    }

    pub fn step(&mut self, step: Step) -> Result<()> {
        budget::check()?;
        let before_lookups = self.before_lookups.take();
        match step {
            Step::Filter(conditions) => match self.conditions(conditions)?.into_iter().reduce(Expr::and) {
                Some(condition) => self.build(|plan| plan.filter(condition)),
                None => Ok(()),
            },
            Step::Extend(definitions) => self.extend(definitions),
            Step::Project(definitions) => {
                let parameters = self.domain.iter().flat_map(|domain| &domain.parameters).map(|(name, _)| name);
                self.select(self.keys.iter().chain(parameters).cloned().collect(), definitions)
            }
            Step::Aggregate { keys, values } => self.aggregate(keys, values),
            Step::Window((name, call)) => self.window(&name, call),
            Step::Limit { order, skip, fetch } => self.limit(order, skip, fetch),
            Step::Unnest { column, outer } => {
                let nulls = if outer { NullHandling::PreserveAndExpandEmpty } else { NullHandling::Drop };
                let options = UnnestOptions::new().with_null_handling(nulls);
                self.build(|plan| plan.unnest_column_with_options(Column::new_unqualified(column), options))
            }
            Step::Join { right, kind, on } => self.join(right, kind, on),
            Step::Lookup(query) => {
                let rows = before_lookups.unwrap_or_else(|| self.plan.clone());
                self.lookup(query, &rows)?;
                self.before_lookups = Some(rows);
                Ok(())
            }
            Step::Union(other) => {
                let other = match &self.domain {
                    Some(domain) => domain.clone().lower(other, self.columns)?.plan,
                    None => lower(other, self.columns)?,
                };
                let other = project(other, column_names(&self.plan).map(ident))?;
                self.build(|plan| plan.union(other))
            }
        }?;
        self.check_size()
    }

    /// An equality stays in view, so that DataFusion can join on it.
    pub fn conditions(&self, conditions: Vec<Expr>) -> Result<Vec<Expr>> {
        let seal = |condition| match condition {
            Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::Eq | Operator::IsNotDistinctFrom), right }) => {
                Ok(binary_expr(self.columns.seal(*left)?, op, self.columns.seal(*right)?))
            }
            other => self.columns.seal(other),
        };
        conditions.into_iter().map(seal).collect()
    }

    pub fn extend(&mut self, definitions: Vec<Definition>) -> Result<()> {
        self.select(column_names(&self.plan).collect(), definitions)
    }

    fn select(&mut self, kept: Vec<String>, definitions: Vec<Definition>) -> Result<()> {
        let added = definitions.into_iter().map(|(name, expr)| Ok(self.columns.seal(expr)?.alias(name)));
        let exprs = kept.into_iter().map(|name| Ok(ident(name))).chain(added).collect::<Result<Vec<_>>>()?;
        self.plan = project(self.plan.clone(), exprs)?;
        Ok(())
    }

    /// The call of an aggregate or a window function, under `name`.
    fn call(&self, name: &str, call: Expr) -> Result<Expr> {
        Ok(call.map_children(|arg| Ok(Transformed::yes(self.columns.seal(arg)?)))?.data.alias(name))
    }

    /// Groups by the carried keys and by `keys`.
    fn group(&mut self, keys: Vec<String>, values: Vec<Definition>) -> Result<()> {
        let calls = values.into_iter().map(|(name, call)| self.call(&name, call)).collect::<Result<Vec<_>>>()?;
        let keys: Vec<_> = self.keys.iter().chain(&keys).map(ident).collect();
        self.build(|plan| plan.aggregate(keys, calls))
    }

    fn aggregate(&mut self, keys: Vec<String>, values: Vec<Definition>) -> Result<()> {
        let one_row_each = keys.is_empty();
        let names: Vec<_> = values.iter().map(|(name, _)| ident(name)).collect();
        self.group(keys, values)?;
        let Some(domain) = self.domain.clone() else { return Ok(()) };
        if !one_row_each {
            return self.extend(domain.parameters);
        }
        // An outer row that no row belongs to has no group, but is owed its one row.
        let renamed: Vec<_> = self.keys.iter().map(|key| (key, fresh_name())).collect();
        let groups = project(self.plan.clone(), renamed.iter().map(|(key, new)| ident(*key).alias(new)).chain(names))?;
        let on = renamed.iter().map(|(key, new)| ident(*key).eq(ident(new))).collect();
        self.plan = join(domain.plan, groups, JoinType::Left, on)?;
        Ok(())
    }

    fn window(&mut self, name: &str, mut call: Expr) -> Result<()> {
        let mut computed = Vec::new();
        if let Expr::WindowFunction(window) = &mut call {
            window.params.partition_by.splice(..0, self.keys.iter().map(ident));
            // As columns, they are computed a batch at a time, and can be weighed before the window repeats them.
            for arg in window.params.args.iter_mut().filter(|arg| !is_plain(arg)) {
                *arg = self.columns.define(self.columns.typed(arg.clone())?, &mut computed).expr;
            }
        }
        if !computed.is_empty() {
            self.extend(computed)?;
        }
        let call = self.call(name, call)?;
        self.build(|plan| plan.window([call]))
    }

    fn limit(&mut self, order: Vec<SortExpr>, skip: usize, fetch: Option<usize>) -> Result<()> {
        if self.keys.is_empty() {
            return self.build(|plan| if order.is_empty() { Ok(plan) } else { plan.sort(order) }?.limit(skip, fetch));
        }
        let (place, mut call) = (fresh_name(), row_number());
        if let Expr::WindowFunction(window) = &mut call {
            window.params.order_by = order;
        }
        self.window(&place, call)?;
        let last = fetch.map_or(u64::MAX, |fetch| skip.saturating_add(fetch) as u64);
        self.build(|plan| plan.filter(ident(&place).gt(lit(skip as u64)).and(ident(&place).lt_eq(lit(last)))))
    }

    fn check_size(&self) -> Result<()> {
        let mut operators = 0;
        self.plan.apply(|_| {
            operators += 1;
            Ok(TreeNodeRecursion::Continue)
        })?;
        if operators > MAX_OPERATORS {
            refuse!("the subqueries are too many or too deeply nested: they need more than {MAX_OPERATORS} steps");
        }
        Ok(())
    }
}
