//! The rows that an anomaly keeps.

use axum::http::header;
use axum::response::{IntoResponse, Response};
use chrono::{DateTime, Utc};
use model::inert;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use store::people::Permission;
use utoipa::{IntoParams, ToSchema};

use super::{Anomaly, find};
use crate::auth::{Caller, Need};
use crate::extract::{Json, Path, Query};
use crate::masking::{Mask, Members, Reveal};
use crate::{ApiError, ApiResult, App, checks};

const DEFAULT_LIMIT: u32 = 10;

#[derive(Deserialize, IntoParams)]
pub struct Limit {
    /// The most rows to give. By default 10 as JSON, and all as CSV.
    limit: Option<u32>,
}

#[derive(Serialize, ToSchema)]
pub struct SourceRecords {
    /// The JSON text of an array of row objects.
    source_record: String,
    created: DateTime<Utc>,
}

/// The anomaly, and the JSON text of each of its rows.
async fn load(app: &App, caller: &Caller, id: &str, limit: u32, reveal: Reveal) -> ApiResult<(Anomaly, Vec<String>)> {
    let mut db = app.db().await?;
    let anomaly = find(&mut db, caller, reveal, id).await?;
    caller.require(Need::On(anomaly.base.datastore.id, Permission::Viewer))?;
    for failed in &anomaly.failed_checks {
        checks::require_rows_of_references(caller, &failed.quality_check)?;
    }
    let mask = Mask::load(&mut db, caller, reveal, &anomaly.containers()).await?;
    let stored = store::anomalies::source_records(&mut db, anomaly.base.id).await?;
    let rows: Vec<&RawValue> = serde_json::from_slice(&stored).map_err(ApiError::internal)?;
    let rows = rows.iter().take(limit as usize).map(|row| mask.row(row.get())).collect();
    Ok((anomaly, rows))
}

/// Get an anomaly's source records
#[utoipa::path(get, path = "/anomalies/{id}/source-record", params(Limit, Reveal), responses((status = 200, body = SourceRecords)))]
pub async fn source_records(
    app: App,
    caller: Caller,
    Path(id): Path<String>,
    Query(query): Query<Limit>,
    Query(reveal): Query<Reveal>,
) -> ApiResult<Json<SourceRecords>> {
    let (anomaly, rows) = load(&app, &caller, &id, query.limit.unwrap_or(DEFAULT_LIMIT), reveal).await?;
    Ok(Json(SourceRecords { source_record: format!("[{}]", rows.join(",")), created: anomaly.base.created }))
}

/// Get an anomaly's source records as CSV
///
/// Text that a spreadsheet would run as a formula starts with an apostrophe.
#[utoipa::path(get, path = "/anomalies/{id}/source-record/csv", params(Limit, Reveal), responses((status = 200, body = String, content_type = "text/csv")))]
pub async fn source_records_as_csv(
    app: App,
    caller: Caller,
    Path(id): Path<String>,
    Query(query): Query<Limit>,
    Query(reveal): Query<Reveal>,
) -> ApiResult<Response> {
    let (anomaly, rows) = load(&app, &caller, &id, query.limit.unwrap_or(u32::MAX), reveal).await?;
    let attachment = format!("attachment; filename=\"anomaly-{}.csv\"", anomaly.base.id);
    let headers =
        [(header::CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()), (header::CONTENT_DISPOSITION, attachment)];
    Ok((headers, to_csv(&rows).map_err(ApiError::internal)?).into_response())
}

/// The columns are those of all rows, in the order in which they first appear. Nested values stay JSON.
fn to_csv(rows: &[String]) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let rows = rows.iter().map(|row| serde_json::from_str(row)).collect::<Result<Vec<Members>, _>>()?;
    let mut columns: Vec<&str> = Vec::new();
    let mut positions = std::collections::HashMap::new();
    for (name, _) in rows.iter().flat_map(|row| &row.0) {
        positions.entry(name).or_insert_with(|| {
            columns.push(name);
            columns.len() - 1
        });
    }
    if columns.is_empty() {
        return Ok(Vec::new());
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(columns.iter().map(|name| inert(name)))?;
    for row in &rows {
        let mut cells = vec![String::new(); columns.len()];
        for (name, value) in &row.0 {
            cells[positions[name]] = match serde_json::from_str::<Option<String>>(value.get()) {
                Ok(text) => inert(&text.unwrap_or_default()),
                Err(_) => value.get().to_owned(),
            };
        }
        writer.write_record(cells)?;
    }
    Ok(writer.into_inner()?)
}
