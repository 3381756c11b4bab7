//! What each fuzz target does with an input. A panic is a finding.

mod expressions;
mod files;

pub use self::expressions::{date_pattern, pattern, sql};
pub use self::files::{avro, csv, json, orc, parquet};

/// A checks file or a data contract.
pub fn checks_file(text: &str) {
    for name in ["checks.yaml", "checks.json"] {
        match checks_file::parse(name, text) {
            Ok(suite) => suite.checks.iter().for_each(|check| assert!(!check.title().is_empty())),
            Err(mistakes) => assert!(mistakes.to_string().contains(name), "{mistakes}"),
        }
    }
}
