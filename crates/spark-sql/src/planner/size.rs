//! Bounds on an expression once forms such as `BETWEEN` have repeated their operands.

use arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::Expr;

use crate::error::{Result, refuse};
use crate::typed::Typed;

const MAX_OPERATIONS: usize = 100_000;
const MAX_MEMBERS: usize = 100_000;
/// A constant text is copied wherever it is repeated.
const BYTES_AS_ONE_OPERATION: usize = 256;

/// The operations of some expressions together.
#[derive(Default)]
pub struct Size(usize);

impl Size {
    pub fn add(&mut self, value: &Typed, times: usize) -> Result<()> {
        value.expr.apply(|part| {
            let bytes = match part {
                Expr::Literal(text @ (ScalarValue::Utf8(_) | ScalarValue::Binary(_)), _) => text.size(),
                _ => 0,
            };
            self.0 += times * (1 + bytes / BYTES_AS_ONE_OPERATION);
            Ok(if self.0 > MAX_OPERATIONS { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue })
        })?;
        if self.0 > MAX_OPERATIONS {
            refuse!("the expression is too large: written out, it has more than {MAX_OPERATIONS} operations");
        }
        Ok(())
    }
}

pub fn check(value: &Typed) -> Result<()> {
    // Each `struct(x, x)` doubles a type, at no cost in operations if `x` is a name.
    if members_left(&value.data_type, MAX_MEMBERS).is_none() {
        refuse!("the expression is too large: its type has more than {MAX_MEMBERS} members");
    }
    Size::default().add(value, 1)
}

/// Refuses a call that would compare too large a first argument with each of the others, before it does.
pub fn check_repeats(name: &str, args: &[Typed]) -> Result<()> {
    let [first, others @ ..] = args else { return Ok(()) };
    let times = match name {
        "in" => others.iter().filter(|other| other.constant().is_none()).count(),
        "case of" | "decode" => others.len() / 2,
        "elt" | "like any" | "like all" | "ilike any" | "ilike all" => others.len(),
        _ => return Ok(()),
    };
    Size::default().add(first, times)
}

fn members_left(data_type: &DataType, left: usize) -> Option<usize> {
    match data_type {
        DataType::List(inner) | DataType::Map(inner, _) => members_left(inner.data_type(), left),
        DataType::Struct(members) => {
            members.iter().try_fold(left, |left, member| members_left(member.data_type(), left.checked_sub(1)?))
        }
        _ => Some(left),
    }
}
