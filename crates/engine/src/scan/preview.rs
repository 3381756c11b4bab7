//! The first rows of a container, to look at.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::UInt64Type;
use datafusion::logical_expr::{LogicalPlanBuilder, ident};
use futures::TryStreamExt;
use model::{ContainerInfo, Field, ScanSettings};
use sources::Table;

use super::data::{Data, unreadable};
use super::inputs::Inputs;
use super::rows::{Rows, position};
use super::side::{Columns, POSITION, column};
use crate::check::{Gives, Setting, find_field, read_request};
use crate::metered::charged_async;
use crate::{CheckContext, Engine, Error, NoCatalog, Progress, Result};

impl Engine {
    /// The JSON text of the first rows that pass `filter`. Each entry of `sort` is a field, with ` desc` to reverse it.
    pub async fn preview(
        &self,
        table: Arc<dyn Table>,
        filter: Option<String>,
        sort: Vec<String>,
        limit: usize,
    ) -> Result<Vec<String>> {
        let engine = self.clone();
        self.run(async move {
            let container =
                ContainerInfo { name: "preview".into(), schema: table.schema().clone(), ..ContainerInfo::default() };
            let context = CheckContext { container, others: Vec::new() };
            let data = Data::new(&engine, table, Arc::new(NoCatalog), &context, ScanSettings::default());
            let known = context.container.schema.fields();
            let setting = Setting {
                context: &context,
                known: &known,
                variables: Some(&data.settings.variables),
                now: data.settings.now,
            };
            let filter = filter
                .filter(|text| !text.trim().is_empty())
                .map(|text| setting.sql(&text, Gives::Boolean, &context.container));
            let filter = filter.transpose().map_err(Error::new)?.map(Arc::new);
            let order =
                sort.iter().map(|entry| sort_key(entry, &known, &context.container)).collect::<Result<Vec<_>>>()?;

            let reading = data.whole(data.container_id).await?;
            let inputs = Inputs { data: &data, reading: &reading, filter, gap: Arc::default(), check: None };
            let find = async {
                if let Some(filter) = &inputs.filter {
                    inputs.join_subqueries(filter, &inputs.target()).await?;
                }
                if order.is_empty() {
                    first_rows(&inputs, limit).await
                } else {
                    least_rows(&inputs, &order, limit).await
                }
            };
            let positions = charged_async(engine.budget("filter"), find).await?;
            inputs.records(&positions, |_| None).await
        })
        .await
    }
}

/// The field, and whether it ascends.
fn sort_key(entry: &str, known: &[Field], container: &ContainerInfo) -> Result<(Field, bool)> {
    let directed = entry.rsplit_once([' ', ':']).filter(|_| known.iter().all(|field| field.name != entry));
    let (name, ascending) = match directed.map(|(name, direction)| (name, direction.to_lowercase())) {
        Some((name, direction)) if direction == "asc" || direction == "desc" => (name, direction == "asc"),
        _ => (entry, true),
    };
    let field = find_field(&[], name, known, container).map_err(|invalid| Error::new(invalid.message))?;
    match field.field_type() {
        complex if complex.is_complex() => {
            Err(Error::new(format!("Rows cannot be sorted by '{name}', which is of type {complex}")))
        }
        _ => Ok((field, ascending)),
    }
}

async fn first_rows(inputs: &Inputs<'_>, limit: usize) -> Result<Vec<u64>> {
    let mut positions = Vec::new();
    for unit in 0..inputs.reading.units.len() {
        let mut reader = inputs.reading.reader(unit, Progress::default());
        reader.open(&read_request(inputs.filter.iter().flat_map(|filter| &filter.needs)));
        while positions.len() < limit
            && let (start, Some(batch)) = (reader.rows(), reader.next_for_check().await?)
        {
            let kept = Rows::new(&batch, unit, start).kept_by(inputs.filter.as_deref())?;
            positions.extend(kept.set_indices().map(|row| position(unit, start + row as u64)));
        }
        if positions.len() >= limit {
            break;
        }
        if let Some(cause) = reader.take_error().filter(|_| positions.is_empty()) {
            return Err(unreadable(&inputs.reading.partition(unit).path, &cause));
        }
    }
    positions.truncate(limit);
    Ok(positions)
}

async fn least_rows(inputs: &Inputs<'_>, order: &[(Field, bool)], limit: usize) -> Result<Vec<u64>> {
    let paths: Vec<_> = order.iter().map(|(field, _)| field.path.clone()).collect();
    let columns =
        Columns { values: inputs.data.table.schema().select(&paths), position: true, key: None, every_row: true };
    let by = order.iter().map(|(field, ascending)| column(field).sort(*ascending, false));
    let plan = LogicalPlanBuilder::from(inputs.target().plan("rows", columns)?)
        .sort(by.chain([ident(POSITION).sort(true, false)]))?
        .limit(0, Some(limit))?
        .project([ident(POSITION)])?;
    let batches: Vec<_> = inputs.run(plan.build()?).await?.try_collect().await?;
    Ok(batches.iter().flat_map(|batch| batch.column(0).as_primitive::<UInt64Type>().values().to_vec()).collect())
}
