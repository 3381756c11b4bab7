//! The tables of Fieldwarden's own records that an enrichment store gets.

use std::collections::BTreeSet;

use model::DataType::{self, Boolean, Float64, Int64, Timestamp};
use model::{Column, JsonObject, MASK, Schema};
use serde_json::{Value, json};
use store::Db;
use store::enrichment::{self, Anomalies, AnomalyRow, CheckRow, ProfileRow};

use crate::Result;
use crate::masks::{MaskedChecks, Masks, masked_path};

const TEXT: DataType = DataType::String;

#[derive(Clone, Copy)]
pub(super) enum Sheet<'a> {
    /// With the id of their container.
    Anomalies(Anomalies, i64),
    FailedChecks(Anomalies, i64),
    Checks {
        container_id: i64,
        with_archived: bool,
    },
    Templates(&'a [i64]),
    Profiles {
        container_id: i64,
    },
}

impl Sheet<'_> {
    pub fn schema(self) -> Schema {
        let groups: &[(DataType, &str)] = match self {
            Self::Anomalies(..) => &[
                (Int64, "id container_id container_scan_id weight anomalous_records_count fingerprint partition_row"),
                (TEXT, "uuid container_name type status partition_path message"),
                (Timestamp, "created"),
            ],
            Self::FailedChecks(..) => &[
                (Int64, "anomaly_id quality_check_id container_id container_scan_id"),
                (TEXT, "anomaly_uuid container_name message cells"),
                (Timestamp, "created"),
            ],
            Self::Checks { .. } | Self::Templates(_) => &[
                (Int64, "id container_id template_id"),
                (TEXT, "container_name rule_type description status fields properties filter"),
                (Float64, "coverage"),
                (Boolean, "inferred is_passing template_locked"),
                (Timestamp, "created last_asserted"),
            ],
            Self::Profiles { .. } => &[
                (Int64, "id container_id approximate_distinct_values min_length max_length"),
                (TEXT, "container_name name field_type histogram_buckets"),
                (
                    Float64,
                    "completeness unique_distinct_ratio entropy min max sum mean std_dev q1 median q3 skewness kurtosis",
                ),
                (Timestamp, "created"),
            ],
        };
        Schema::new(
            groups
                .iter()
                .flat_map(|(kind, names)| names.split(' ').map(|name| Column::new(name, kind.clone())))
                .collect(),
        )
    }

    /// The next rows after the record with the id `after`, and the id of the last record that they came from.
    pub async fn page(self, db: &mut Db, after: i64) -> Result<(Vec<Value>, Option<i64>)> {
        Ok(match self {
            Self::Anomalies(which, container_id) | Self::FailedChecks(which, container_id) => {
                let found = enrichment::anomalies(db, which, after).await?;
                let check_ids: BTreeSet<_> = found.iter().flat_map(|row| &row.check_ids).copied().collect();
                let checks = MaskedChecks::load(db, container_id, &Vec::from_iter(check_ids)).await?;
                let rows = match self {
                    Self::Anomalies(..) => found.iter().map(|row| anomaly(row, &checks)).collect(),
                    _ => found.iter().flat_map(|row| failed_checks(row, &checks)).collect(),
                };
                (rows, found.last().map(|row| row.id))
            }
            Self::Checks { container_id, with_archived } => {
                let (found, masks) = (
                    enrichment::checks(db, container_id, with_archived, after).await?,
                    Masks::load(db, &[container_id]).await?,
                );
                (found.iter().map(|row| check(row, &masks)).collect(), found.last().map(|row| row.id))
            }
            Self::Templates(ids) => {
                let (found, masks) = (enrichment::templates(db, ids, after).await?, Masks { paths: Vec::new() });
                (found.iter().map(|row| check(row, &masks)).collect(), found.last().map(|row| row.id))
            }
            Self::Profiles { container_id } => {
                let (found, masks) =
                    (enrichment::profiles(db, container_id, after).await?, Masks::load(db, &[container_id]).await?);
                (found.iter().map(|row| profile(row, container_id, &masks)).collect(), found.last().map(|row| row.id))
            }
        })
    }
}

fn with(columns: &JsonObject, more: Value) -> Value {
    columns.clone().into_iter().chain(more.as_object().cloned().unwrap_or_default()).collect()
}

fn anomaly(row: &AnomalyRow, checks: &MaskedChecks) -> Value {
    let path = row.columns.get("partition_path").and_then(Value::as_str);
    let path = path.map(|path| masked_path(path, |key| checks.masks.hides(key)));
    let messages = checks.messages(&row.failed_checks, &row.check_ids, |_| true);
    let message = messages.into_iter().map(|(_, message)| message).collect::<Vec<_>>().join(";\n");
    with(&row.columns, json!({"id": row.id, "partition_path": path, "message": message}))
}

fn failed_checks(row: &AnomalyRow, checks: &MaskedChecks) -> impl Iterator<Item = Value> {
    checks.messages(&row.failed_checks, &row.check_ids, |_| true).into_iter().map(|(failed, message)| {
        let cells = json!(failed.locations.iter().map(|cell| &cell.path).collect::<Vec<_>>()).to_string();
        let uuid = row.columns.get("uuid");
        with(&row.columns, json!({"anomaly_id": row.id, "anomaly_uuid": uuid, "quality_check_id": failed.check_id, "message": message, "cells": cells}))
    })
}

/// The bounds and lists of a check on a masked field are values of that field.
fn check(row: &CheckRow, masks: &Masks) -> Value {
    let mut own = json!({"id": row.id, "inferred": row.inferred});
    if row.reads_fields.iter().any(|field| masks.hides(field)) {
        (own["properties"], own["filter"], own["description"]) = (MASK.into(), MASK.into(), MASK.into());
    }
    with(&row.columns, own)
}

fn profile(row: &ProfileRow, container_id: i64, masks: &Masks) -> Value {
    let mut metrics = row.metrics.clone();
    if masks.hides(&row.name) {
        metrics.hide_values();
    }
    let own = json!({
        "id": row.id, "created": row.created, "container_id": container_id, "container_name": row.container_name,
        "name": row.name, "field_type": row.field_type, "histogram_buckets": json!(metrics.histogram_buckets).to_string(),
    });
    with(json!(metrics).as_object().unwrap_or(&JsonObject::new()), own)
}
