//! What a scan found, as JSON and as lines that name the offending cells.

use model::{AnomalyType, CellLocation, FailedCheck, Finding, MASK, shortened};
use serde::Serialize;
use serde_json::Value as Json;
use serde_json::value::RawValue;

const LONGEST_VALUE: usize = 80;
const CELLS_OF_A_ROW: usize = 4;

#[derive(Serialize)]
pub struct Anomaly {
    r#type: AnomalyType,
    partition: Option<String>,
    row: Option<u64>,
    anomalous_records_count: Option<u64>,
    failed_checks: Vec<Complaint>,
    source_records: Vec<Box<RawValue>>,
}

#[derive(Serialize)]
struct Complaint {
    check: i64,
    message: String,
    locations: Vec<Json>,
}

impl Anomaly {
    pub fn new(finding: &Finding, only_file: Option<&String>, redact: bool) -> Self {
        let cell = |cell: &CellLocation| serde_json::json!({"field": cell.field, "path": cell.path, "value": if redact { MASK.into() } else { cell.value.clone() }});
        let complaint = |failed: &FailedCheck| Complaint {
            check: failed.check_id,
            message: failed.message.render(|_| redact),
            locations: failed.locations.iter().map(cell).collect(),
        };
        let records = finding.source_records.iter().filter(|_| !redact);
        Self {
            r#type: finding.kind,
            partition: finding.partition.as_ref().or(only_file).cloned(),
            row: finding.row,
            anomalous_records_count: finding.anomalous_records,
            failed_checks: finding.failed_checks.iter().map(complaint).collect(),
            source_records: records.flat_map(|record| RawValue::from_string(record.clone())).collect(),
        }
    }
}

/// A line for each row of a finding: `orders.parquet row 812: line_items[1].quantity = -1`.
pub fn examples(
    finding: &Finding,
    failed: &FailedCheck,
    fields: &[String],
    only_file: Option<&String>,
    redact: bool,
) -> Vec<String> {
    let value = |value: &Json| if redact { MASK.to_owned() } else { shortened(&value.to_string(), LONGEST_VALUE) };
    let place = match (finding.kind, &finding.partition, finding.row) {
        (_, Some(file), Some(row)) => format!("{file} row {row}: "),
        (AnomalyType::Record, Some(file), None) => format!("{file}: "),
        // The rows of a Shape finding may come from several files.
        _ => only_file.map(|file| format!("{file}: ")).unwrap_or_default(),
    };
    let line = |(index, record): (usize, &String)| {
        let located = failed.locations.iter().filter(|cell| cell.record == index);
        let mut cells: Vec<_> = located.map(|cell| format!("{} = {}", cell.path, value(&cell.value))).collect();
        if cells.is_empty() && finding.kind == AnomalyType::Record {
            cells.push(failed.message.render(|_| redact));
        } else if cells.is_empty() {
            let record: Json = serde_json::from_str(record).ok().filter(|_| !redact)?;
            let find =
                |name: &String| record.get(name).or_else(|| name.split('.').try_fold(&record, |at, step| at.get(step)));
            cells = fields.iter().filter_map(|name| Some(format!("{name} = {}", value(find(name)?)))).collect();
            if cells.is_empty() {
                return Some(shortened(&record.to_string(), 2 * LONGEST_VALUE));
            }
        }
        let more = if cells.len() > CELLS_OF_A_ROW { ", …" } else { "" };
        cells.truncate(CELLS_OF_A_ROW);
        Some(format!("{place}{}{more}", cells.join(", ")))
    };
    finding.source_records.iter().enumerate().filter_map(line).collect()
}
