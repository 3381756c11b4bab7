//! The `contains` rules, which look for a form anywhere in a text.

use model::{Dimension, Invalid};
use regex::bytes::RegexBuilder;

use super::each_value::{EachValue, ValueTest, Words};
use crate::check::{Accepts, ArrayMode, Built, Check, Rule};
use crate::values::Screen;

pub(crate) const CONTAINS: Rule = Rule {
    weight: 2,
    dimension: Some(Dimension::Conformity),
    accepts: Accepts::Text,
    arrays: ArrayMode::Automatic,
    ..Rule::BY_ROW
};

/// Passes text in which the ASCII `pattern` occurs.
pub(crate) fn contains(check: &Check, pattern: &str, words: Words) -> Result<Built, Invalid> {
    let regex = RegexBuilder::new(pattern)
        .unicode(false)
        .build()
        .map_err(|error| Invalid::new(&["rule"], error.to_string()))?;
    contains_by(check, None, move |text| regex.is_match(text.as_bytes()), words)
}

pub(crate) fn contains_by(
    check: &Check,
    screen: Option<Screen>,
    found: impl Fn(&str) -> bool + Send + Sync + 'static,
    words: Words,
) -> Result<Built, Invalid> {
    let test = ValueTest::screened_text(screen, move |text| Ok(found(text)));
    let mut test = EachValue::new(check.field(), test, &words);
    test.traits.shape_only = check.field().is_array();
    Ok(test.built(check.field(), words.meaning))
}
