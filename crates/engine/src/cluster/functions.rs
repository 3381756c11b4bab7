//! The functions in a plan of users' SQL.
//!
//! Most are closures that planning made, which no registry knows by name. So the SQL travels with the plan, and
//! whoever decodes it plans that again, under the same names.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::{DataType, Field, Schema as ArrowSchema};
use bytes::Bytes;
use chrono::{DateTime, Utc};
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{
    Expr, LogicalPlan, LogicalPlanBuilder, LogicalTableSource, ScalarUDF, TableSource, WindowFunctionDefinition,
    WindowUDF,
};
use model::Schema;
use serde::{Deserialize, Serialize};
use sources::arrow_schema;
use spark_sql::{Scope, TableRef, is_repeatable_name, with_repeatable_names};
use xxhash_rust::xxh3::xxh3_64;

use super::order::{pack, unpack};
use crate::check::empty_table;
use crate::scan::POSITION;
use crate::{Error, Result};

/// All that decides the plan of a piece of SQL over a container's rows.
#[derive(Serialize, Deserialize)]
pub(crate) struct Query {
    pub text: String,
    pub now: DateTime<Utc>,
    pub row: Schema,
    /// What its subqueries read, each with the names it goes by.
    pub tables: Vec<(Vec<String>, Schema)>,
    /// It gives one value for all rows, and not each row's [`POSITION`] and value.
    pub is_aggregate: bool,
}

impl Query {
    pub fn plan(&self, rows: Arc<dyn TableSource>, tables: Vec<Arc<dyn TableSource>>) -> Result<LogicalPlan> {
        let input = LogicalPlanBuilder::scan("rows", rows, None)?.build()?;
        let tables =
            self.tables.iter().zip(tables).map(|((names, _), source)| TableRef { names: names.clone(), source });
        let scope = Scope { row: arrow_schema(&self.row), tables: tables.collect(), now: self.now };
        let parsed = spark_sql::parse(&self.text)?;
        Ok(with_repeatable_names(|| match self.is_aggregate {
            true => parsed.aggregate(&scope, input),
            false => parsed.compile(&scope)?.plan(input, POSITION),
        })?)
    }
}

/// The functions that were made for one query, by name.
#[derive(Debug, Default)]
pub struct Functions {
    /// What [`Functions::rebuild`] makes them from.
    pub recipe: Bytes,
    pub scalars: HashMap<String, Arc<ScalarUDF>>,
    pub windows: HashMap<String, Arc<WindowUDF>>,
}

impl Functions {
    pub(crate) fn of(query: &Query, plan: &LogicalPlan) -> Result<Self> {
        Self::found_in(plan, pack(&(query, fingerprint(plan)))?.into())
    }

    /// Fails unless this process plans the query exactly as the worker did.
    pub fn rebuild(recipe: &[u8]) -> Result<Self> {
        let (query, expected): (Query, u64) = unpack(recipe)?;
        let mut fields = arrow_schema(&query.row).fields().to_vec();
        fields.extend((!query.is_aggregate).then(|| Arc::new(Field::new(POSITION, DataType::UInt64, false))));
        let rows = Arc::new(LogicalTableSource::new(Arc::new(ArrowSchema::new(fields))));
        let plan = query.plan(rows, query.tables.iter().map(|(_, schema)| empty_table(schema)).collect())?;
        if fingerprint(&plan) != expected {
            return Err(Error::new("the SQL is not planned the same way twice"));
        }
        Self::found_in(&plan, Bytes::copy_from_slice(recipe))
    }

    fn found_in(plan: &LogicalPlan, recipe: Bytes) -> Result<Self> {
        let mut found = Self { recipe, ..Self::default() };
        let mut note = |expr: &Expr| {
            match expr {
                Expr::ScalarFunction(call) if is_repeatable_name(call.name()) => {
                    found.scalars.insert(call.name().to_owned(), call.func.clone());
                }
                Expr::WindowFunction(call)
                    if let WindowFunctionDefinition::WindowUDF(function) = &call.fun
                        && is_repeatable_name(function.name()) =>
                {
                    found.windows.insert(function.name().to_owned(), function.clone());
                }
                _ => {}
            }
            Ok(TreeNodeRecursion::Continue)
        };
        plan.apply_with_subqueries(|node| node.apply_expressions(|expr| expr.apply(&mut note)))?;
        Ok(found)
    }
}

fn fingerprint(plan: &LogicalPlan) -> u64 {
    xxh3_64(plan.display_indent_schema().to_string().as_bytes())
}
