//! Choosing the files of a scan by their Hive keys, before any is opened.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, StringArray};
use arrow::compute::cast;
use model::{ContainerInfo, FieldPath};
use sources::{Batch, arrow_schema};

use super::data::Data;
use super::rows::{Rows, where_it_is};
use crate::check::{Gives, Setting};
use crate::column::valid;
use crate::metered::charged;
use crate::{CheckContext, Error, Result};

pub(super) fn given(data: &Data) -> Option<&str> {
    data.settings.partition_filter.as_deref().filter(|filter| !filter.trim().is_empty())
}

/// The partitions for which `filter` is true.
pub(super) fn choose(filter: &str, context: &CheckContext, data: &Data) -> Result<Vec<usize>> {
    let refuse = |cause: &str| {
        Error::new(format!("The partition_filter cannot be applied to '{}'. {cause}", context.container.name))
    };
    let keys: Vec<_> = data.table.partition_keys().into_iter().map(FieldPath::column).collect();

    let over = ContainerInfo { schema: data.table.schema().select(&keys), ..context.container.clone() };
    let setting = Setting { context, known: &[], variables: Some(&data.settings.variables), now: data.settings.now };
    let sql = setting.sql(filter, Gives::Boolean, &over).map_err(|cause| refuse(&cause))?;
    if sql.has_subquery() {
        return Err(refuse("It may not hold a subquery"));
    }

    let (partitions, schema) = (data.table.partitions(), arrow_schema(&sql.row));
    // A file whose key does not parse is read, since nothing shows that it may be skipped.
    let mut unparsed = arrow::buffer::BooleanBuffer::new_unset(partitions.len());
    let mut columns = Vec::new();
    for field in schema.fields() {
        let values = partitions
            .iter()
            .map(|p| p.values.iter().find(|(key, _)| key == field.name()).and_then(|(_, v)| v.as_deref()));
        let text: ArrayRef = Arc::new(values.collect::<StringArray>());
        let typed = cast(&text, field.data_type())?;
        unparsed |= &(&valid(&text) ^ &valid(&typed));
        columns.push(typed);
    }
    let options = RecordBatchOptions::new().with_row_count(Some(partitions.len()));
    let batch = Batch::new(RecordBatch::try_new_with_options(schema, columns, &options)?);
    let verdicts = charged(&data.engine.budget("partition_filter"), || sql.evaluate(&Rows::new(&batch, 0, 0)))?;
    let chosen = &where_it_is(true, &verdicts) | &unparsed;
    if chosen.count_set_bits() == 0 {
        return Err(refuse("It leaves no file to scan"));
    }
    Ok(chosen.set_indices().collect())
}
