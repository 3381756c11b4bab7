//! Spark SQL expressions on DataFusion, with the results of Spark 4 in UTC and with ANSI mode off.
//!
//! Text goes through `syntax` to a tree, and through `planner` to typed expressions made of `ops`, `cast` and
//! `functions`. Subqueries become a `relation`, which is then turned into joins.

pub mod budget;
mod calendar;
mod call;
mod cast;
mod coerce;
mod columns;
mod compiled;
mod decimal;
mod error;
mod functions;
mod kernel;
mod limits;
mod names;
mod ops;
mod planner;
mod regex;
mod relation;
mod session;
mod syntax;
mod typed;
mod types;

pub use self::columns::Program;
pub use self::compiled::{Compiled, Parsed, SELF_TABLE, Scope, TableRef, parse, plan_query};
pub use self::error::SqlError;
pub use self::functions::function_families;
pub use self::limits::{MAX_HELD_BYTES, bytes_of, side_by_side};
pub use self::names::{is_repeatable_name, with_repeatable_names};
pub use self::planner::planned_functions;
pub use self::regex::JavaRegex;
pub use self::session::session_builder;
pub use self::syntax::{MAX_DEPTH, MAX_LENGTH};
pub use self::types::name as type_name;
