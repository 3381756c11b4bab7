//! From a check as the user wrote it to a test that can run.

mod binding;
mod need;
mod properties;
mod rule;
mod sql;
mod template;
mod test;
mod validate;
mod variables;

pub(crate) use self::binding::{Check, Setting, find_field, nearest};
pub(crate) use self::need::{Need, Part, read_request};
pub(crate) use self::properties::{
    DURATION_COMPARATOR, Kind, NUMERIC_COMPARATOR, Properties, Property, STRING_COMPARATOR,
};
pub(crate) use self::rule::{Accepts, PER_PARTITION, Rule, is_text};
pub use self::rule::{ArrayMode, CoverageMode, FieldCount, RuleType};
pub(crate) use self::sql::{Gives, Sql, columns_read, empty_table};
pub use self::template::template_meaning;
pub(crate) use self::test::{Breach, Built, DatasetTest, Judgement, RowTest, Share, Test, Totals, Traits};
pub use self::validate::{References, ValidCheck, references, validate, validate_template};
pub use self::variables::quote_text;
