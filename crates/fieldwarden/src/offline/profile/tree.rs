//! A profile for a person to read: a line for each field, members below their parent.

use chrono::DateTime;
use model::{Bucket, DataType, Field, FieldMetrics, FieldType, ProfileReport, shortened};
use serde_json::Number;

use crate::offline::terminal::{Colour, aligned, counted, grouped, printable};

const HEADINGS: [&str; 8] = ["Field", "Type", "Filled", "Distinct", "Min", "Max", "Mean", "Notes"];
const COMMON_VALUES: usize = 3;

pub fn render(name: &str, report: &ProfileReport) -> String {
    let mut size = counted(report.records_count, "row");
    if report.partitions_read.len() > 1 {
        size += &format!(" in {}", counted(report.partitions_read.len() as u64, "file"));
    }
    if report.records_processed < report.records_count {
        size += &format!(", of which {} were read", grouped(report.records_processed));
    }
    let (fields, nothing) = (report.schema.fields(), FieldMetrics::default());
    let mut rows = vec![HEADINGS.map(String::from)];
    for (index, field) in fields.iter().enumerate() {
        let profile = report.fields.iter().find(|profile| profile.name == field.name);
        rows.push(row(
            branch(field, &fields[index + 1..]),
            field,
            profile.map_or(&nothing, |profile| &profile.metrics),
        ));
    }
    let mut lines: Vec<_> = aligned(rows, &[2, 3, 4, 5, 6]).iter().map(|row| format!("  {}", row.trim_end())).collect();
    lines[0] = Colour::Dim.paint(&lines[0]);
    format!("{}  {size}\n{}\n", Colour::Bold.paint(&printable(name)), lines.join("\n"))
}

/// The field's own name, after the lines that join it to its parent.
fn branch(field: &Field, later: &[Field]) -> String {
    let names = field.path.names();
    let has_more = |depth: usize| {
        later.iter().any(|other| other.path.names().len() == depth + 1 && other.path.names()[..depth] == names[..depth])
    };
    let line = |depth| match (depth + 1 == names.len(), has_more(depth)) {
        (true, true) => "├ ",
        (true, false) => "└ ",
        (false, true) => "│ ",
        (false, false) => "  ",
    };
    (1..names.len()).map(line).collect::<String>() + &shortened(names.last().map_or("", String::as_str), 40)
}

fn row(label: String, field: &Field, metrics: &FieldMetrics) -> [String; 8] {
    let (kind, (innermost, arrays)) = (field.value_type(), field.data_type.innermost());
    let own_arrays = arrays.saturating_sub(field.parent_arrays);
    let name =
        if let DataType::Other(_) | DataType::Binary = innermost { innermost.to_string() } else { kind.to_string() };
    let type_name = format!("{}{name}{}", "Array[".repeat(own_arrays), "]".repeat(own_arrays));
    let (distinct, min, max, buckets) = match field.is_array() {
        true => (
            metrics.element_approx_distinct_count,
            &metrics.element_min,
            &metrics.element_max,
            &metrics.element_histogram_buckets,
        ),
        false => (metrics.approximate_distinct_values, &metrics.min, &metrics.max, &metrics.histogram_buckets),
    };
    let range = |low: Option<u64>, high: Option<u64>, unit: &str| match low.zip(high)? {
        (low, high) if low == high => Some(counted(low, unit)),
        (low, high) => Some(format!("{low} to {}", counted(high, unit))),
    };
    let sizes = range(metrics.min_length, metrics.max_length, "element").filter(|_| own_arrays > 0);
    let (shortest, longest) = if field.is_array() {
        (metrics.element_min_length, metrics.element_max_length)
    } else {
        (metrics.min_length, metrics.max_length)
    };
    let texts = match kind {
        FieldType::String | FieldType::Boolean => common(buckets).or_else(|| range(shortest, longest, "character")),
        _ => None,
    };
    let bound = |number: &Option<Number>| number.as_ref().map(|number| value(number, kind)).unwrap_or_default();
    [
        label,
        type_name,
        metrics.completeness.map(percent).unwrap_or_default(),
        distinct.filter(|_| !kind.is_complex()).map(grouped).unwrap_or_default(),
        bound(min),
        bound(max),
        metrics.mean.filter(|_| kind.is_number() && !field.is_array()).map(rounded).unwrap_or_default(),
        sizes.into_iter().chain(texts).collect::<Vec<_>>().join("; "),
    ]
}

/// The most frequent values, if they are a good part of the whole.
fn common(buckets: &[Bucket]) -> Option<String> {
    let mut top: Vec<_> = buckets.iter().filter(|bucket| bucket.count > 1 && bucket.ratio >= 0.1).collect();
    top.sort_by_key(|bucket| std::cmp::Reverse(bucket.count));
    let shown = top
        .iter()
        .take(COMMON_VALUES)
        .map(|bucket| format!("{} {:.0}%", shortened(&bucket.value, 16), bucket.ratio * 100.0));
    (!top.is_empty()).then(|| shown.collect::<Vec<_>>().join(", "))
}

/// Rounded down, so that 100% means all.
fn percent(share: f64) -> String {
    format!("{}%", (share * 1000.0 + 1e-9).floor().min(if share < 1.0 { 999.0 } else { 1000.0 }) / 10.0)
}

fn value(number: &Number, kind: FieldType) -> String {
    let time = number.as_f64().and_then(|millis| DateTime::from_timestamp_millis(millis as i64));
    match (kind, time) {
        (FieldType::Date, Some(time)) => time.format("%Y-%m-%d").to_string(),
        (FieldType::Timestamp, Some(time)) => time.format("%Y-%m-%d %H:%M").to_string(),
        _ => number.as_f64().filter(|_| number.is_f64()).map_or_else(|| number.to_string(), rounded),
    }
}

fn rounded(number: f64) -> String {
    match number.abs() {
        0.0 => "0".into(),
        size if !(1e-3..1e15).contains(&size) => format!("{number:.2e}"),
        size => {
            let decimals = if size < 1.0 { 4 } else { 2 };
            format!("{number:.decimals$}").trim_end_matches('0').trim_end_matches('.').to_owned()
        }
    }
}
