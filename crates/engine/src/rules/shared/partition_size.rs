//! minPartitionSize and maxPartitionSize.

use std::collections::BTreeMap;

use async_trait::async_trait;
use model::{Dimension, Invalid, Message};
use serde_json::json;

use super::length::Limit;
use crate::Result;
use crate::check::{
    Breach, Built, Check, CoverageMode, DatasetTest, Judgement, Kind, PER_PARTITION, Property, Rule, Totals,
};
use crate::scan::{Inputs, partition_value};

pub(crate) const PARTITION_SIZE: Rule = Rule {
    weight: 2,
    dimension: Some(Dimension::Volumetrics),
    coverage: CoverageMode::Ignored,
    per_partition: true,
    properties: &[Property::required("value", Kind::Count, "The number of rows, which itself passes.")],
    example: r#"{"properties": {"value": 1000}}"#,
    ..Rule::BY_CONTAINER
};

pub(crate) fn limit_size(check: &Check, limit: Limit) -> Result<Built, Invalid> {
    let (value, by_value) = (check.properties.count("value"), check.properties.flag(PER_PARTITION.name));
    let (bound, fault) = match limit {
        Limit::Least => ("at least", "fewer"),
        Limit::Most => ("at most", "more"),
    };
    let message = format!("In '{}', {fault} than {value} records were loaded", check.container().name);
    let meaning = if by_value {
        format!("there are {bound} {value} rows")
    } else {
        format!("each file or table holds {bound} {value} rows")
    };
    Ok(Built::by_dataset(meaning, PartitionSize { limit, value, by_value, message }))
}

/// The rows of one file, or of the files that share a partition value.
pub(crate) struct Size {
    pub name: String,
    pub first_file: String,
    pub rows: u64,
}

pub(crate) async fn sizes(inputs: &Inputs<'_>, by_value: bool) -> Result<Vec<Size>> {
    let (data, mut sizes) = (inputs.data, BTreeMap::new());
    let counts = data.row_counts().await?;
    for &index in &data.chosen {
        let file = &data.table.partitions()[index];
        let name = if by_value { partition_value(file) } else { file.path.clone() };
        sizes.entry(name.clone()).or_insert(Size { name, first_file: file.path.clone(), rows: 0 }).rows +=
            counts[index];
    }
    Ok(sizes.into_values().collect())
}

/// A breach that lists the partitions at fault as its source records. None if there are none.
pub(crate) fn breach_of(at_fault: &[Size], message: impl FnOnce(&Size) -> Message) -> Option<Breach> {
    let first = at_fault.first()?;
    Some(Breach {
        partition: Some(first.first_file.clone()),
        source_records: at_fault
            .iter()
            .map(|size| json!({"partition": size.name, "records": size.rows}).to_string())
            .collect(),
        message: message(first),
        severity: at_fault.len() as f64,
        ..Breach::default()
    })
}

#[derive(Debug)]
struct PartitionSize {
    limit: Limit,
    value: u64,
    by_value: bool,
    message: String,
}

#[async_trait]
impl DatasetTest for PartitionSize {
    async fn judge(&self, inputs: &Inputs<'_>, _: &Totals) -> Result<Judgement> {
        let mut at_fault = sizes(inputs, self.by_value).await?;
        at_fault.retain(|size| match self.limit {
            Limit::Least => size.rows < self.value,
            Limit::Most => size.rows > self.value,
        });
        Ok(breach_of(&at_fault, |_| Message::new(&self.message)).into())
    }
}
