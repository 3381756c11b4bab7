//! Spark's built-in scalar functions. A name that is not listed here is unknown, whatever DataFusion may call so.

mod cells;
mod collections;
mod conditionals;
mod dates;
mod hashes;
mod json;
mod maths;
mod random;
mod rows;
mod text;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use datafusion::logical_expr::ScalarUDF;

use self::cells::Kind;
use self::collections::{arrays, maps, order, search, sequence, sets, structs, vectors};
use self::dates::{arithmetic, convert, fields, make, truncate};
use self::maths::{bits, decimal_format, picture, real, rounding};
use self::text::{build, characters, encodings, parts, printf, regex, urls};
use crate::call::{Call, Function};
use crate::error::Result;
use crate::typed::Typed;

/// A function's names, with spaces between them, and how to plan a call of it.
type Entry = (&'static str, Function);

const FAMILIES: &[(&str, &[&[Entry]])] = &[
    ("Conditionals", &[conditionals::FUNCTIONS]),
    ("Strings", &[characters::FUNCTIONS, parts::FUNCTIONS, text::search::FUNCTIONS, build::FUNCTIONS]),
    ("Regular expressions", &[regex::FUNCTIONS]),
    ("Formatting", &[printf::FUNCTIONS, decimal_format::FUNCTIONS, picture::FUNCTIONS]),
    ("Maths", &[real::FUNCTIONS, rounding::FUNCTIONS, bits::FUNCTIONS]),
    (
        "Dates and times",
        &[fields::FUNCTIONS, arithmetic::FUNCTIONS, truncate::FUNCTIONS, make::FUNCTIONS, convert::FUNCTIONS],
    ),
    ("Arrays", &[arrays::FUNCTIONS, search::FUNCTIONS, sets::FUNCTIONS, order::FUNCTIONS, sequence::FUNCTIONS]),
    ("Maps and structs", &[maps::FUNCTIONS, structs::FUNCTIONS]),
    ("Vectors", &[vectors::FUNCTIONS]),
    ("JSON", &[json::FUNCTIONS, json::variant::FUNCTIONS]),
    ("Hashes and encodings", &[hashes::FUNCTIONS, encodings::FUNCTIONS]),
    ("URLs", &[urls::FUNCTIONS]),
    ("Random values", &[random::FUNCTIONS]),
];

static BY_NAME: LazyLock<BTreeMap<&str, Function>> =
    LazyLock::new(|| FAMILIES.iter().flat_map(|(_, lists)| entries(lists)).collect());

fn entries(lists: &'static [&[Entry]]) -> impl Iterator<Item = (&'static str, Function)> {
    lists.iter().copied().flatten().flat_map(|&(names, function)| names.split(' ').map(move |name| (name, function)))
}

/// `name` is in lower case.
pub fn lookup(name: &str) -> Option<Function> {
    BY_NAME.get(name).copied()
}

pub fn names() -> impl Iterator<Item = &'static str> {
    BY_NAME.keys().copied()
}

/// The title of each family of built-in functions, and the names in it.
pub fn function_families() -> Vec<(&'static str, Vec<&'static str>)> {
    FAMILIES.iter().map(|&(title, lists)| (title, entries(lists).map(|(name, _)| name).collect())).collect()
}

/// Plans a call of one argument with a DataFusion kernel that agrees with Spark.
fn reuse<Takes: Kind, Returns: Kind>(call: &Call, function: Arc<ScalarUDF>) -> Result<Typed> {
    crate::kernel::borrowed(function, call.cast_to(1, &[Takes::data_type()])?, Returns::data_type())
}
