//! Computed containers and fields: Spark SQL whose result is read like any other table.

mod fields;
mod query;
mod result;

pub(crate) use self::fields::with_fields_at;
pub use self::fields::{ComputedField, plan_field, with_fields};
pub use self::query::{Computed, quote_name};
