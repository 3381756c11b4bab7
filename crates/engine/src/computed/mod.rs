//! Computed containers and fields: Spark SQL whose result is read like any other table.

mod fields;
mod query;
mod result;

pub use self::fields::{ComputedField, plan_field};
pub use self::query::{Computed, quote_name};
