//! Makes what a file holds fit the container's schema: by name, in normal form, and with nothing lost in silence.

mod nested;
mod scalars;
mod types;

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow::datatypes::{DataType as Arrow, Fields, Schema as ArrowSchema};
use model::{DataType, FieldPath, Schema};

pub(crate) use nested::{lift, lift_into_map, place_in};
pub(crate) use types::element_of;
pub use types::schema_of;

use crate::text::{Spelling, Spellings};
use crate::{Batch, Error, Misfit, ReadRequest, Result};

/// An array in any encoding, in the normal form of its type.
pub fn normalize(array: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    let mut misfits = Vec::new();
    let normal = Fit { compact: false, spelling: Spelling::Plain }.array(array, to, &mut misfits)?;
    if misfits.is_empty() { Ok(normal) } else { Err(Error::new(format!("a value does not fit the type {to}"))) }
}

/// How values are converted.
#[derive(Clone, Copy)]
struct Fit {
    compact: bool,
    spelling: Spelling,
}

/// The batches that a request asks for.
#[derive(Debug)]
pub(crate) struct Shape {
    rows: Schema,
    text: Option<Schema>,
    fields: Vec<FieldPath>,
    compact: bool,
    spellings: Arc<Spellings>,
}

impl Shape {
    pub fn new(schema: &Schema, request: &ReadRequest) -> Self {
        let text = (!request.text_fields.is_empty()).then(|| {
            let mut text = schema.select(&request.text_fields);
            for path in &request.text_fields {
                if let Some(column) = text.column_mut(path) {
                    *column.data_type.innermost_mut() = DataType::String;
                }
            }
            text
        });
        let only_as_text =
            request.text_fields.iter().filter(|path| !request.fields.iter().any(|f| path.starts_with(f)));
        let (fields, compact) = (request.fields.iter().chain(only_as_text).cloned().collect(), request.compact);
        Self { rows: schema.select(&request.fields), text, fields, compact, spellings: Arc::default() }
    }

    /// Whole rows in normal form, with the text of every field that is stored as text.
    pub fn whole(schema: &Schema) -> Self {
        let fields = schema.columns.iter().map(|column| FieldPath::column(&column.name)).collect();
        let text_fields = schema.fields().into_iter().filter(|field| field.stored_as_text).map(|field| field.path);
        Self::new(schema, &ReadRequest { fields, text_fields: text_fields.collect(), ..ReadRequest::default() })
    }

    pub fn spelled(self, spellings: Arc<Spellings>) -> Self {
        Self { spellings, ..self }
    }

    pub fn apply(&self, raw: Batch) -> Result<Batch> {
        let mut misfits = raw.misfits;
        misfits.retain(|misfit| self.rows.column(&misfit.path).is_some());
        let rows = self.columns(&raw.rows, &self.rows, &mut misfits)?;
        misfits.sort_by_key(|misfit| misfit.row);
        let text = self.text.as_ref().map(|text| self.columns(&raw.rows, text, &mut Vec::new())).transpose()?;
        let present = raw.rows.schema_ref().fields();
        let absent = self.fields.iter().filter(|path| !has_field(present, path.names())).cloned().collect();
        Ok(Batch { rows, text, misfits, absent, source: raw.source })
    }

    fn columns(&self, raw: &RecordBatch, schema: &Schema, misfits: &mut Vec<Misfit>) -> Result<RecordBatch> {
        let fit = |name: &str| Fit { compact: self.compact, spelling: self.spellings.of(name) };
        let given = nested::Members { fields: raw.schema_ref().fields(), arrays: raw.columns(), rows: raw.num_rows() };
        let (fields, arrays) = given.fit(&schema.columns, None, fit, misfits)?;
        batch_of(fields, arrays, raw.num_rows())
    }
}

/// A batch that has a row count even with no columns.
pub(crate) fn batch_of(fields: Fields, arrays: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(Arc::new(ArrowSchema::new(fields)), arrays, &options)?)
}

fn has_field(fields: &Fields, path: &[String]) -> bool {
    let Some((name, rest)) = path.split_first() else { return true };
    fields.find(name).is_some_and(|(_, field)| has_member(field.data_type(), rest))
}

fn has_member(data_type: &Arrow, path: &[String]) -> bool {
    match data_type {
        _ if path.is_empty() => true,
        Arrow::Struct(members) => has_field(members, path),
        Arrow::Union(branches, _) => branches.iter().any(|(_, branch)| has_member(branch.data_type(), path)),
        other => element_of(other).is_some_and(|element| has_member(element.data_type(), path)),
    }
}
