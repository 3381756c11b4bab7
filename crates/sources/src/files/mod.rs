//! A container of files, whatever their format.

mod describe;
mod format;
mod guard;
mod hive;
mod open;
mod outlines;
mod pool;
mod rows;
mod schema;
mod table;
mod warnings;

pub(crate) use describe::FilesDescription;
pub(crate) use format::{Context, DataFile, Piece, Wanted, open as open_file};
pub(crate) use guard::{in_parallel, threads};
pub(crate) use hive::is_partition_folder;
pub(crate) use open::FileSet;
pub use outlines::Outlines;
pub(crate) use rows::pick_rows;
pub(crate) use table::FileTable;
pub(crate) use warnings::Warnings;
