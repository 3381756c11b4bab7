//! Discovery and the file formats.

mod allocations;
mod avro;
mod cases;
mod csv;
mod csv_types;
mod damage;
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
