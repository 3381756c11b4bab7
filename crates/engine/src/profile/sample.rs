//! A uniform sample of whole rows, for what needs several fields at once or may be approximate.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::counts::is_full_enough;
use super::identity::mix;

const MOST_ROWS: usize = 100_000;
const FEWEST_ROWS: usize = 500;
/// A wide table gets fewer rows.
const CELLS: usize = 3_200_000;

/// Each row draws a ticket from its position, and the lowest tickets win. The rows stay in read order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sample {
    room: usize,
    /// A higher ticket can no longer win.
    ceiling: u64,
    tickets: Vec<u64>,
    /// The hash of each row's file.
    files: Vec<u64>,
    /// For each field: a number, a time in milliseconds, or else the value's hash. NaN is NULL.
    pub columns: Vec<Vec<f64>>,
}

impl Sample {
    pub fn new(fields: usize) -> Self {
        let room = (CELLS / fields.max(1)).clamp(FEWEST_ROWS, MOST_ROWS);
        Self { room, ceiling: u64::MAX, tickets: Vec::new(), files: Vec::new(), columns: vec![Vec::new(); fields] }
    }

    pub fn rows(&self) -> usize {
        self.tickets.len()
    }

    pub fn ceiling(&self) -> u64 {
        self.ceiling
    }

    /// Lets through a share of so many rows that fills the room, by six standard deviations.
    pub fn expect_rows(&mut self, rows: u64) {
        let wanted = self.room as f64 + 6.0 * (self.room as f64).sqrt();
        self.lower_ceiling((wanted / rows as f64 * u64::MAX as f64) as u64);
    }

    pub fn is_full_enough(&self) -> bool {
        self.ceiling == u64::MAX || is_full_enough(self.rows(), self.room, self.share(), self.room)
    }

    fn share(&self) -> f64 {
        self.ceiling as f64 / u64::MAX as f64
    }

    /// Puts the rows in the order of their files, given each file's place by its hash.
    pub fn arrange(&mut self, places: &HashMap<u64, usize>) {
        let mut runs: Vec<_> = Vec::new();
        for run in self.files.chunk_by(|a, b| a == b) {
            let start = runs.last().map_or(0, |(_, rows): &(_, std::ops::Range<usize>)| rows.end);
            runs.push((places.get(&run[0]), start..start + run.len()));
        }
        if !runs.is_sorted_by_key(|(place, _)| *place) {
            runs.sort_by_key(|(place, _)| *place);
            self.pick(&runs.into_iter().flat_map(|(_, rows)| rows).collect::<Vec<_>>());
        }
    }

    /// Which of the rows from position `first` on are wanted. The caller then adds their cells.
    pub fn draw(&mut self, file: u64, first: u64, rows: usize) -> Vec<u32> {
        self.make_room();
        let mut drawn = Vec::new();
        for row in 0..rows as u32 {
            let ticket = mix(first.wrapping_add(row.into()));
            if ticket <= self.ceiling {
                self.tickets.push(ticket);
                drawn.push(row);
            }
        }
        self.files.resize(self.rows(), file);
        drawn
    }

    pub fn merge(&mut self, mut later: Self) {
        self.lower_ceiling(later.ceiling);
        later.lower_ceiling(self.ceiling);
        self.tickets.extend(later.tickets);
        self.files.extend(later.files);
        for (column, more) in self.columns.iter_mut().zip(later.columns) {
            column.extend(more);
        }
        self.make_room();
    }

    /// Leaves at most this many rows, and no more than there is room for.
    pub fn trim(&mut self, rows: usize) {
        let rows = rows.min(self.room);
        if self.rows() > rows {
            let first_loser = *self.tickets.clone().select_nth_unstable(rows).1;
            self.lower_ceiling(first_loser.saturating_sub(1));
        }
    }

    fn make_room(&mut self) {
        if self.rows() > self.room + self.room / 4 {
            self.trim(self.room);
        }
    }

    pub fn lower_ceiling(&mut self, ceiling: u64) {
        if ceiling < self.ceiling {
            self.ceiling = ceiling;
            let winners: Vec<_> = (0..self.rows()).filter(|&row| self.tickets[row] <= ceiling).collect();
            if winners.len() < self.rows() {
                self.keep(&winners);
            }
        }
    }

    /// Like [`Self::pick`] for ascending rows, which can move within their columns.
    fn keep(&mut self, rows: &[usize]) {
        fn of<T: Copy>(column: &mut Vec<T>, rows: &[usize]) {
            rows.iter().enumerate().for_each(|(place, &row)| column[place] = column[row]);
            column.truncate(rows.len());
        }
        of(&mut self.tickets, rows);
        of(&mut self.files, rows);
        self.columns.iter_mut().for_each(|column| of(column, rows));
    }

    fn pick(&mut self, rows: &[usize]) {
        fn of<T: Copy>(column: &mut Vec<T>, rows: &[usize]) {
            *column = rows.iter().map(|&row| column[row]).collect();
        }
        of(&mut self.tickets, rows);
        of(&mut self.files, rows);
        self.columns.iter_mut().for_each(|column| of(column, rows));
    }
}
