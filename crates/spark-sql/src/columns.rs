//! The columns that expressions refer to. Those of the row keep their names; all others get names of their own, so
//! that a name means the same column in any subquery or lambda.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow::datatypes::{DataType, Field, FieldRef, Schema, SchemaRef};
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema, ExprSchema, plan_datafusion_err};
use datafusion::logical_expr::{ColumnarValue, Expr, ExprSchemable, ident};
use datafusion::physical_expr::PhysicalExpr;

use crate::error::Result;
use crate::kernel::{LARGEST_CONSTANT, value_kernel, volatile_kernel};
use crate::limits;
use crate::names::next_number;
use crate::typed::{Typed, physical};

/// A column and the expression that computes it.
pub type Definition = (String, Expr);

pub fn fresh_name() -> String {
    format!("\u{1f}c{}", next_number())
}

/// Whether it is a column or a small constant, and so needs no computing.
pub fn is_plain(expr: &Expr) -> bool {
    matches!(expr, Expr::Column(_)) || expr.as_literal().is_some_and(|value| value.size() <= LARGEST_CONSTANT)
}

/// The type of every column by its name.
#[derive(Clone, Debug, Default)]
pub struct Columns(HashMap<String, FieldRef>);

impl ExprSchema for Columns {
    fn field_from_column(&self, column: &Column) -> datafusion::error::Result<&FieldRef> {
        self.0.get(&column.name).ok_or_else(|| plan_datafusion_err!("a column cannot be used in this place"))
    }
}

impl Columns {
    pub fn declare(&mut self, name: &str, data_type: &DataType) -> Typed {
        self.0.insert(name.into(), Arc::new(Field::new(name, data_type.clone(), true)));
        Typed::new(ident(name), data_type.clone())
    }

    pub fn fresh(&mut self, data_type: &DataType) -> (String, Typed) {
        let name = fresh_name();
        let column = self.declare(&name, data_type);
        (name, column)
    }

    /// Adds a column for `value` to `definitions`, and returns what refers to it.
    pub fn define(&mut self, value: Typed, definitions: &mut Vec<Definition>) -> Typed {
        let (name, column) = self.fresh(&value.data_type);
        definitions.push((name, value.expr));
        Typed { units: value.units, ..column }
    }

    pub fn typed(&self, expr: Expr) -> Result<Typed> {
        let data_type = expr.get_type(self)?;
        Ok(Typed::new(expr, data_type))
    }

    /// Replaces each largest part of `expr` that reads only `outer` columns by a new column, defined in `hoisted`.
    pub fn hoist(&mut self, expr: Expr, outer: &dyn Fn(&str) -> bool, hoisted: &mut Vec<Definition>) -> Result<Expr> {
        let rewritten = expr.transform_down(|part| {
            let read = part.column_refs();
            let per_row = !part.is_volatile() && !matches!(part, Expr::AggregateFunction(_) | Expr::WindowFunction(_));
            if read.is_empty() || !per_row || !read.iter().all(|column| outer(&column.name)) {
                return Ok(Transformed::no(part));
            }
            let column = match hoisted.iter().find(|(_, known)| *known == part) {
                Some((name, _)) => ident(name),
                None => self.define(self.typed(part)?, hoisted).expr,
            };
            Ok(Transformed::new(column, true, TreeNodeRecursion::Jump))
        });
        Ok(rewritten?.data)
    }

    /// `expr` as a function of the columns `names`.
    pub fn program<'a>(&self, expr: &Expr, names: impl IntoIterator<Item = &'a String>) -> Result<Program> {
        let fields = names.into_iter().map(|name| self.field_from_column(&Column::new_unqualified(name)).cloned());
        let schema = Arc::new(Schema::new(fields.collect::<Result<Vec<_>, _>>()?));
        Program::new(expr, schema)
    }

    /// Hides `expr` from DataFusion's optimizer, some of whose rewrites turn a NULL into false.
    pub fn seal(&self, expr: Expr) -> Result<Expr> {
        if is_plain(&expr) {
            return Ok(expr);
        }
        let mut names: Vec<_> = expr.column_refs().into_iter().map(|column| column.name.clone()).collect();
        names.sort();
        let args = names.iter().map(|name| self.typed(ident(name))).collect::<Result<Vec<_>>>()?;
        let program = self.program(&expr, &names)?;
        // Without arguments it would become a constant of any size, which DataFusion repeats for each row.
        let kernel = if expr.is_volatile() || args.is_empty() { volatile_kernel } else { value_kernel };
        let sealed = kernel("sql", args, expr.get_type(self)?, move |args: &[ColumnarValue], rows| {
            program.run(args.iter().map(|arg| arg.to_array(rows)).collect::<Result<_, _>>()?, rows)
        });
        Ok(sealed.expr)
    }
}

/// An expression that is ready to run.
#[derive(Clone, Debug)]
pub struct Program {
    expr: Arc<dyn PhysicalExpr>,
    schema: SchemaRef,
    /// Few if it has a large constant, which `CASE` would repeat for each.
    rows_at_once: usize,
}

impl Program {
    pub(crate) fn new(expr: &Expr, schema: SchemaRef) -> Result<Self> {
        let mut largest = 0;
        expr.apply(|part| {
            largest = largest.max(part.as_literal().map_or(0, |value| value.size()));
            Ok(TreeNodeRecursion::Continue)
        })?;
        let rows_at_once = if largest > LARGEST_CONSTANT { limits::rows_at_once(largest) } else { usize::MAX };
        Ok(Self { expr: physical(expr, &DFSchema::try_from(schema.clone())?)?, schema, rows_at_once })
    }

    pub(crate) fn run(&self, columns: Vec<ArrayRef>, rows: usize) -> Result<ArrayRef> {
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        self.evaluate(&RecordBatch::try_new_with_options(self.schema.clone(), columns, &options)?)
    }

    /// Its value for each row.
    pub fn evaluate(&self, batch: &RecordBatch) -> Result<ArrayRef> {
        let evaluate = |rows: std::ops::Range<usize>| {
            let part = (rows.len() < batch.num_rows()).then(|| batch.slice(rows.start, rows.len()));
            Ok(self.expr.evaluate(part.as_ref().unwrap_or(batch))?.into_array(rows.len())?)
        };
        limits::in_parts(batch.num_rows(), self.rows_at_once, |rows| limits::evaluation(rows, &evaluate))
    }
}
