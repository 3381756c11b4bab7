//! Checks and scans, on real files.

mod cases;
mod crowding;
mod dataset_rules;
mod dirty;
mod documented;
mod exports;
mod history;
mod near_misses;
mod partitions;
mod property;
mod reference_page;
mod row_rules;
mod runaway;
mod support;
mod validation;
mod wide_rows;
