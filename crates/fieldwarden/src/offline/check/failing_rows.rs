//! Every failing row of every check, in one file. A row comes once for each check that it fails.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Seek, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use arrow::array::{ArrayRef, RecordBatch, StringArray};
use arrow::datatypes::{DataType, Field, Schema};
use engine::{Progress, RowFormat};
use futures::TryStreamExt;
use model::{CheckOutcome, ScanCheck};
use parquet::arrow::ArrowWriter;
use serde_json::value::RawValue;

use super::scan::{Opened, Scanner};
use crate::offline::output::OutputFile;
use crate::offline::terminal::grouped;

const LABELS: [&str; 2] = ["_container", "_check"];
const ROWS_AT_ONCE: usize = 8192;

pub struct FailingRows {
    output: OutputFile,
    format: RowFormat,
    /// The rows as JSON Lines, until all of their columns are known.
    spool: BufWriter<File>,
    columns: Vec<String>,
}

type Cells = HashMap<String, Box<RawValue>>;

impl FailingRows {
    pub fn create(path: &Path, inputs: &[&Path]) -> Result<Self> {
        let format = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("csv") => RowFormat::Csv,
            Some("jsonl" | "ndjson" | "json") => RowFormat::JsonLines,
            Some("parquet") => RowFormat::Parquet,
            _ => bail!("--failing-rows takes a file whose name ends in .csv, .jsonl or .parquet"),
        };
        let (output, spool) = (OutputFile::create(path, inputs)?, BufWriter::new(tempfile::tempfile()?));
        Ok(Self { output, format, spool, columns: LABELS.map(String::from).into() })
    }

    /// Adds the rows of a check that has failed. Gives a warning if they are not all there.
    pub async fn add(
        &mut self,
        scanner: &Scanner<'_>,
        opened: &Opened,
        check: ScanCheck,
        outcome: &CheckOutcome,
        labels: [&str; 2],
    ) -> Result<Option<String>> {
        let [container, title] = labels.map(serde_json::Value::from);
        let opening = format!("{{\"{}\":{container},\"{}\":{title}", LABELS[0], LABELS[1]);
        let mut request = scanner.request(opened, vec![check]);
        let again = scanner.request(opened, request.checks.clone());
        // Only a rule that judges each row can stream them.
        if let Ok(mut pieces) = scanner.engine.failing_rows(again, RowFormat::JsonLines, Vec::new()).await {
            self.know(opened.table.schema().columns.iter().map(|column| &column.name));
            while let Some(piece) = pieces.try_next().await? {
                String::from_utf8_lossy(&piece).lines().try_for_each(|record| self.push(&opening, record))?;
            }
            return Ok(None);
        }
        if outcome.failed == 0 {
            return Ok(None);
        }
        // The others give them as the source records of their anomaly.
        request.settings.source_record_limit = outcome.failed;
        let findings = scanner.engine.scan(request, Progress::default()).await?.findings;
        let mut written = 0;
        for record in findings.iter().flat_map(|finding| &finding.source_records) {
            self.know(serde_json::from_str::<model::JsonObject>(record)?.keys());
            self.push(&opening, record)?;
            written += 1;
        }
        Ok((written < outcome.failed)
            .then(|| format!("The file of failing rows has only {} of its rows", grouped(written))))
    }

    fn know<'a>(&mut self, names: impl Iterator<Item = &'a String>) {
        for name in names {
            if !self.columns.contains(name) {
                self.columns.push(name.clone());
            }
        }
    }

    /// Joins the labels to the record's own text, which keeps every digit of its numbers.
    fn push(&mut self, opening: &str, record: &str) -> std::io::Result<()> {
        let members = record.trim().strip_prefix('{').unwrap_or("}");
        writeln!(self.spool, "{opening}{}{members}", if members == "}" { "" } else { "," })
    }

    pub fn finish(mut self) -> Result<()> {
        let mut spool = self.spool.into_inner()?;
        spool.rewind()?;
        let mut spool = BufReader::new(spool);
        let rows = |spool: BufReader<File>| {
            spool.lines().map(|line| Ok::<Cells, anyhow::Error>(serde_json::from_str(&line?)?))
        };
        match self.format {
            RowFormat::JsonLines => _ = std::io::copy(&mut spool, &mut self.output)?,
            RowFormat::Csv => write_csv(&self.columns, rows(spool), &mut self.output)?,
            RowFormat::Parquet => write_parquet(&self.columns, rows(spool), &mut self.output)?,
        }
        self.output.finish()
    }
}

/// None for NULL, and JSON for what is nested.
fn text(cell: &RawValue) -> Option<String> {
    serde_json::from_str(cell.get()).unwrap_or_else(|_| Some(cell.get().to_owned()))
}

fn write_csv(columns: &[String], rows: impl Iterator<Item = Result<Cells>>, output: impl Write) -> Result<()> {
    let mut file = csv::Writer::from_writer(output);
    file.write_record(columns.iter().map(|name| model::inert(name)))?;
    for row in rows {
        let row = row?;
        let cell =
            |raw: &RawValue| text(raw).map(|text| if raw.get().starts_with('"') { model::inert(&text) } else { text });
        file.write_record(columns.iter().map(|name| row.get(name).and_then(|raw| cell(raw)).unwrap_or_default()))?;
    }
    Ok(file.flush()?)
}

/// Every column is text: a failing value may not fit its type, and containers may disagree on a column's.
fn write_parquet(
    columns: &[String],
    mut rows: impl Iterator<Item = Result<Cells>>,
    output: impl Write + Send,
) -> Result<()> {
    let schema =
        Arc::new(Schema::new(columns.iter().map(|name| Field::new(name, DataType::Utf8, true)).collect::<Vec<_>>()));
    let mut file = ArrowWriter::try_new(output, schema.clone(), None)?;
    loop {
        let batch = rows.by_ref().take(ROWS_AT_ONCE).collect::<Result<Vec<_>>>()?;
        if batch.is_empty() {
            return Ok(file.close().map(drop)?);
        }
        let column =
            |name: &String| Arc::new(batch.iter().map(|row| text(row.get(name)?)).collect::<StringArray>()) as ArrayRef;
        file.write(&RecordBatch::try_new(schema.clone(), columns.iter().map(column).collect())?)?;
    }
}
