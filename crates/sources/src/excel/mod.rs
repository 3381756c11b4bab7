//! Workbooks: xlsx, xlsb, xls and ods. A sheet is read into memory, and its cells are handed over as text.

mod cell;
mod column;
mod grid;
mod workbook;

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, StringBuilder};
use arrow::datatypes::{DataType as Arrow, Field};
use async_trait::async_trait;
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use model::{JsonObject, Schema};

use self::cell::Kind;
use self::column::Contents;
use self::grid::{Cell, Grid};
use self::workbook::Workbook;
use crate::conform::batch_of;
use crate::files::{Context, DataFile, Piece, Wanted};
use crate::limits::BATCH_ROWS;
use crate::stores::{Pinned, runtime};
use crate::text::{Guess, Layout};
use crate::{Batch, Error, Result};

const LARGEST_FILE: u64 = 1 << 30;
/// How many rows are looked at to find the header.
const TOP_ROWS: usize = 100;
const PIECE_ROWS: usize = 8 * BATCH_ROWS;
const BATCH_CELLS: usize = 1 << 21;

/// The names of the sheets that hold data.
pub(crate) async fn sheets(file: &Pinned) -> Result<Vec<String>> {
    with_workbook(file, Workbook::sheets_with_data).await
}

pub(crate) async fn open(file: Pinned, context: Context) -> Result<Arc<dyn DataFile>> {
    let sheet = with_workbook(&file, move |workbook| {
        let name = match &context.sheet {
            Some(name) => name.clone(),
            None => workbook.sheets_with_data()?.into_iter().next().ok_or_else(|| Error::new("no sheet holds data"))?,
        };
        Sheet::new(Grid::load(workbook, &name)?, context)
    });
    Ok(Arc::new(sheet.await?))
}

/// Parsing can take a minute and cannot pause, so it gets a thread of its own.
async fn with_workbook<T: Send + 'static>(
    file: &Pinned,
    work: impl FnOnce(&mut Workbook) -> Result<T> + Send + 'static,
) -> Result<T> {
    if file.meta.size > LARGEST_FILE {
        return Err(Error::new(format!("it is larger than the limit of {} GiB for a workbook", LARGEST_FILE >> 30)));
    }
    let bytes = file.range(0..file.meta.size).await?;
    let outcome = runtime().spawn_blocking(move || work(&mut Workbook::open(bytes)?)).await;
    outcome.unwrap_or_else(|_| Err(Error::new("the workbook is damaged in a way that stopped its decoder")))
}

#[derive(Debug)]
struct Sheet {
    grid: Grid,
    context: Context,
    layout: Layout,
    /// The sheet's column of each of the schema's.
    columns: Vec<u32>,
    /// The cells of each row of data. Empty rows are left out.
    rows: Vec<Range<usize>>,
    schema: Schema,
    guesses: Vec<(String, Guess)>,
}

impl Sheet {
    fn new(grid: Grid, context: Context) -> Result<Self> {
        let (layout, columns) = find_table(&grid, &context)?;
        let mut start = grid.start_of(layout.first_data_row());
        let mut rows = Vec::new();
        for cells in grid.cells[start..].chunk_by(|a, b| a.row == b.row) {
            if cells.iter().any(|cell| !grid.text(cell).trim().is_empty()) {
                rows.push(start..start + cells.len());
            }
            start += cells.len();
        }
        let mut sheet = Self { grid, context, layout, columns, rows, schema: Schema::default(), guesses: Vec::new() };
        sheet.infer_types();
        Ok(sheet)
    }

    fn infer_types(&mut self) {
        let mut contents: Vec<Contents> = self.columns.iter().map(|_| Contents::default()).collect();
        for cell in self.rows.iter().flat_map(|cells| &self.grid.cells[cells.clone()]) {
            if let (Ok(at), Some(text)) = (self.columns.binary_search(&cell.column), self.value(cell)) {
                contents[at].see(cell.row, cell.kind, text);
            }
        }
        for (name, contents) in self.layout.names.iter().zip(contents) {
            if let Some((row, text)) = &contents.first_error {
                let what = if text.starts_with('=') { "a formula that was saved without its result" } else { text };
                self.context
                    .warnings
                    .add(format!("column '{name}' has {what} in place of a value, first in row {}", row + 1));
            }
            if contents.may_be_dates(name) {
                let doubt = "is read as numbers; if they are dates, give its cells a date format";
                self.context.warnings.add(format!("column '{name}' {doubt}"));
            }
            if contents.is_ambiguous() {
                let doubt = "mixes number cells with numbers typed as text, whose comma may part thousands or decimals";
                self.context.warnings.add(format!("column '{name}' {doubt}"));
            }
            let (column, guess) = contents.column(name);
            self.schema.columns.push(column);
            self.guesses.extend(guess.map(|guess| (name.clone(), guess)));
        }
    }

    /// None for what the user has declared to mean NULL.
    fn value(&self, cell: &Cell) -> Option<&str> {
        let text = self.grid.text(cell);
        let is_marker = || self.context.settings.null_values.iter().any(|marker| marker == text);
        (!matches!(cell.kind, Kind::Text | Kind::Error) || !is_marker()).then_some(text)
    }

    /// `wanted` are indexes into the schema.
    fn batch(&self, rows: Range<usize>, wanted: &[usize]) -> Result<Batch> {
        let rows = self.rows.get(rows).ok_or_else(|| Error::new("the sheet has no such rows"))?;
        let column = |&at: &usize| {
            let mut texts = StringBuilder::new();
            for cells in rows.iter().map(|cells| &self.grid.cells[cells.clone()]) {
                let found = cells.binary_search_by_key(&self.columns[at], |cell| cell.column).ok();
                texts.append_option(found.and_then(|found| self.value(&cells[found])));
            }
            (Field::new(&self.layout.names[at], Arrow::Utf8, true), Arc::new(texts.finish()) as ArrayRef)
        };
        let (fields, arrays): (Vec<_>, _) = wanted.iter().map(column).unzip();
        Ok(Batch::new(batch_of(fields.into(), arrays, rows.len())?))
    }
}

/// The layout, and the sheet's column of each of its names. Columns that only a title uses are no part of the table.
fn find_table(grid: &Grid, context: &Context) -> Result<(Layout, Vec<u32>)> {
    let first = context.settings.skip_rows.unwrap_or(0);
    let rows = grid.cells.get(grid.start_of(first)).map_or(0, |cell| cell.row as usize) + TOP_ROWS;
    let mut columns = grid.used_columns(0)?;
    let quietly = Context { warnings: Default::default(), ..context.clone() };
    let mut layout = Layout::find(&grid.top(rows, &columns), &quietly)?;
    let without_titles = grid.used_columns(layout.skip_rows)?;
    if Layout::find(&grid.top(rows, &without_titles), &quietly)?.skip_rows >= layout.skip_rows {
        columns = without_titles;
    }
    layout = Layout::find(&grid.top(rows, &columns), context)?;
    // Values further down may stand in columns that are empty up here.
    while layout.names.len() < columns.len() {
        let mut name = format!("column_{}", layout.names.len() + 1);
        while layout.names.contains(&name) {
            name.push('_');
        }
        layout.names.push(name);
    }
    Ok((layout, columns))
}

#[async_trait]
impl DataFile for Sheet {
    async fn schema(&self) -> Result<Schema> {
        Ok(self.schema.clone())
    }

    async fn guesses(&self) -> Result<Vec<(String, Guess)>> {
        Ok(self.guesses.clone())
    }

    fn detected(&self) -> JsonObject {
        self.layout.detected()
    }

    fn weight(&self) -> usize {
        self.grid.bytes()
    }

    async fn pieces(&self) -> Result<Vec<Piece>> {
        let piece = |start: usize| {
            let range = start as u64..self.rows.len().min(start + PIECE_ROWS) as u64;
            Piece { rows: Some(range.end - range.start), range }
        };
        Ok((0..self.rows.len()).step_by(PIECE_ROWS).map(piece).collect())
    }

    fn read(self: Arc<Self>, piece: Range<u64>, wanted: Arc<Wanted>) -> BoxStream<'static, Result<Batch>> {
        let position = |name| self.layout.names.iter().position(|own| own == name);
        let wanted: Vec<usize> = wanted.schema.columns.iter().filter_map(|column| position(&column.name)).collect();
        let (step, end) = ((BATCH_CELLS / wanted.len().max(1)).min(BATCH_ROWS), piece.end as usize);
        let batch = move |start: usize| self.batch(start..end.min(start + step), &wanted);
        stream::iter((piece.start as usize..end).step_by(step)).map(batch).boxed()
    }
}
