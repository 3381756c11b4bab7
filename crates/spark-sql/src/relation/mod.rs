//! A query as a list of steps, whose expressions may read the columns of the queries around it.
//!
//! DataFusion runs few kinds of correlated subquery, so it never sees one: `lower` turns them all into joins.

mod correlate;
mod lower;

use std::collections::HashSet;

use datafusion::logical_expr::{Expr, JoinType, LogicalPlan, SortExpr};

pub use self::correlate::{Side, side};
pub use self::lower::{lower, project};
use crate::columns::Definition;

#[derive(Clone, Debug)]
pub struct Relation {
    pub source: LogicalPlan,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// Keeps the rows for which all the conditions hold.
    Filter(Vec<Expr>),
    /// Adds columns.
    Extend(Vec<Definition>),
    /// Replaces all the columns.
    Project(Vec<Definition>),
    /// Without keys it gives exactly one row. There an aggregate over no rows may be NULL, even a count.
    Aggregate {
        keys: Vec<String>,
        values: Vec<Definition>,
    },
    Window(Definition),
    Limit {
        order: Vec<SortExpr>,
        skip: usize,
        fetch: Option<usize>,
    },
    /// A row for each element of an array column. With `outer`, an array without any gives one row with NULL.
    Unnest {
        column: String,
        outer: bool,
    },
    /// `right` may read the columns so far.
    Join {
        right: Relation,
        kind: JoinType,
        on: Vec<Expr>,
    },
    /// Adds the one row of a subquery that ends in an aggregate without keys, and perhaps a projection of just that.
    /// Where the aggregate has no rows, all the columns may be NULL.
    Lookup(Relation),
    /// Adds the rows of a relation with the same columns.
    Union(Relation),
}

impl Step {
    fn inner(&self) -> Option<&Relation> {
        match self {
            Self::Join { right: inner, .. } | Self::Lookup(inner) | Self::Union(inner) => Some(inner),
            _ => None,
        }
    }

    fn definitions(&self) -> &[Definition] {
        match self {
            Self::Extend(columns) | Self::Project(columns) | Self::Aggregate { values: columns, .. } => columns,
            Self::Window(column) => std::slice::from_ref(column),
            _ => &[],
        }
    }

    /// Every expression in the step, and in the relations inside it.
    pub fn exprs(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Filter(conditions) => conditions.iter_mut().collect(),
            Self::Extend(columns) | Self::Project(columns) | Self::Aggregate { values: columns, .. } => {
                columns.iter_mut().map(|(_, expr)| expr).collect()
            }
            Self::Window((_, expr)) => vec![expr],
            Self::Limit { order, .. } => order.iter_mut().map(|sort| &mut sort.expr).collect(),
            Self::Unnest { .. } => Vec::new(),
            Self::Join { right, on, .. } => right.steps.iter_mut().flat_map(Self::exprs).chain(on).collect(),
            Self::Lookup(inner) | Self::Union(inner) => inner.steps.iter_mut().flat_map(Self::exprs).collect(),
        }
    }

    /// Whether it reads any column for which `test` holds.
    pub fn reads(&mut self, test: impl Fn(&str) -> bool) -> bool {
        self.exprs().iter().any(|expr| expr.column_refs().iter().any(|column| test(&column.name)))
    }
}

impl Relation {
    pub fn new(source: LogicalPlan) -> Self {
        Self { source, steps: Vec::new() }
    }

    pub fn then(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    /// Every column that arises anywhere in it. Any other that it reads belongs to a query around it.
    pub fn own_columns(&self) -> HashSet<String> {
        let mut own: HashSet<_> = column_names(&self.source).collect();
        for step in &self.steps {
            own.extend(step.definitions().iter().map(|(name, _)| name.clone()));
            own.extend(step.inner().map(Self::own_columns).unwrap_or_default());
        }
        own
    }

    pub fn size(&self) -> usize {
        1 + self.steps.iter().map(|step| 1 + step.inner().map_or(0, Self::size)).sum::<usize>()
    }
}

pub fn column_names(plan: &LogicalPlan) -> impl Iterator<Item = String> + '_ {
    plan.schema().fields().iter().map(|field| field.name().clone())
}
