//! An expression together with its Spark type.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::{DataType, Schema};
use datafusion::common::tree_node::TreeNode;
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::{Expr, lit};
use datafusion::physical_expr::{PhysicalExpr, create_physical_expr};

use crate::error::Result;
use crate::limits;
use crate::types::{self, Unit};

/// A larger value is computed with the rows, where memory is counted.
const LARGEST_FOLDED: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Typed {
    pub expr: Expr,
    pub data_type: DataType,
    /// An interval's first and last field, as in `DAY TO SECOND`. What depends on them is refused if they are unknown.
    pub units: Option<(Unit, Unit)>,
    /// An integer literal, which has only the digits that it needs when it meets a decimal.
    pub written: bool,
}

impl Typed {
    /// `expr` must give exactly `data_type`. If all its operands are constants, it becomes a constant too.
    pub fn new(expr: Expr, data_type: DataType) -> Self {
        let expr = fold(&expr).map_or(expr, lit);
        Self { expr, data_type, units: None, written: false }
    }

    pub fn literal(value: impl Into<ScalarValue>) -> Self {
        let value = value.into();
        Self { data_type: value.data_type(), expr: lit(value), units: None, written: false }
    }

    pub fn null(data_type: &DataType) -> Result<Self> {
        Ok(Self::literal(ScalarValue::try_new_null(data_type)?))
    }

    pub fn with_units(self, first: Unit, last: Unit) -> Self {
        Self { units: Some((first, last)), ..self }
    }

    /// The value, if it is the same for every row.
    pub fn constant(&self) -> Option<&ScalarValue> {
        self.expr.as_literal()
    }

    /// The value, if it is a constant string that is not NULL.
    pub fn constant_text(&self) -> Option<&str> {
        self.constant()?.try_as_str()?
    }

    /// The value, if it is a constant integer that is not NULL.
    pub fn constant_integer(&self) -> Option<i64> {
        match self.constant()? {
            ScalarValue::Int8(value) => value.map(i64::from),
            ScalarValue::Int16(value) => value.map(i64::from),
            ScalarValue::Int32(value) => value.map(i64::from),
            ScalarValue::Int64(value) => *value,
            _ => None,
        }
    }

    /// The precision and scale of this number beside a decimal.
    pub fn as_decimal(&self) -> Option<(u8, i8)> {
        match self.constant_integer() {
            Some(value) if self.written => Some((value.unsigned_abs().max(1).ilog10() as u8 + 1, 0)),
            _ => types::as_decimal(&self.data_type),
        }
    }

    /// The type as Spark's `typeof` writes it.
    pub fn type_name(&self) -> String {
        match self.units {
            Some((first, last)) if first == last => format!("interval {}", first.name()).to_lowercase(),
            Some((first, last)) => format!("interval {} to {}", first.name(), last.name()).to_lowercase(),
            None => types::name(&self.data_type),
        }
    }
}

/// The fields that span those of all the `operands` that are intervals of type `data_type`.
pub fn common_units<'a>(data_type: &DataType, operands: impl IntoIterator<Item = &'a Typed>) -> Option<(Unit, Unit)> {
    let intervals = operands.into_iter().filter(|operand| operand.data_type == *data_type);
    intervals.map(|operand| operand.units).reduce(|a, b| a.zip(b).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))))?
}

pub fn physical(expr: &Expr, schema: &DFSchema) -> Result<Arc<dyn PhysicalExpr>> {
    Ok(create_physical_expr(expr, schema, &ExecutionProps::new(), &Default::default())?)
}

/// A failure is left for the rows to meet, since a condition may keep all of them away from it.
fn fold(expr: &Expr) -> Option<ScalarValue> {
    let mut operands = Vec::new();
    expr.apply_children(|operand| {
        operands.push(operand.as_literal().is_some());
        Ok(datafusion::common::tree_node::TreeNodeRecursion::Continue)
    })
    .ok()?;
    if operands.is_empty() || operands.contains(&false) || expr.is_volatile_node() {
        return None;
    }
    let options = RecordBatchOptions::new().with_row_count(Some(1));
    let row = RecordBatch::try_new_with_options(Arc::new(Schema::empty()), Vec::new(), &options).ok()?;
    let value = physical(expr, &DFSchema::empty()).ok()?.evaluate(&row).ok()?.into_array(1).ok()?;
    (limits::bytes_of(&value, 0..1) <= LARGEST_FOLDED).then(|| ScalarValue::try_from_array(&value, 0).ok())?
}
