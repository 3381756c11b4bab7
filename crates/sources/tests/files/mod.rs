//! Discovery and the file formats.

mod avro;
mod cases;
mod csv;
mod csv_types;
mod discovery;
mod grammar;
mod json;
mod lake;
mod large;
mod limits;
mod many_files;
mod nested;
mod parquet;
mod short_values;
mod snappy;
