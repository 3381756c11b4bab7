//! Finds and reads the data in folders, object stores and databases.

mod avro;
mod conform;
mod csv;
mod database;
mod delta;
mod description;
mod discovery;
mod error;
mod excel;
mod files;
mod json;
mod limits;
mod merge;
mod orc;
mod parquet;
pub mod parse;
mod settings;
mod source;
mod stores;
mod table;
mod text;
mod types;
mod varint;

pub use conform::{normalize, schema_of};
pub use description::{Description, FileWarning};
pub use error::{Error, Result};
pub use files::Outlines;
pub use settings::{SETTING_KEYS, validate_overrides};
pub use source::{Discovery, NewerThan, Source, TableOptions, open_path};
pub use stores::{Access, Root, StoreType, policy, store_type, validate_connection, validate_location};
pub use table::*;
pub use types::*;
