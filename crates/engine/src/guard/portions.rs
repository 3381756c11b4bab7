//! How many rows each operator of a plan takes at a time.

use std::sync::{Arc, OnceLock};

use datafusion::error::DataFusionError;
use serde::{Deserialize, Serialize};

use crate::Error;

/// What a reader gives at a time.
pub(super) const USUAL_ROWS: usize = 8192;
/// Each new portion is at least so many times smaller, so that a plan starts over only a few times.
const STEP: usize = 8;
/// Later portions hold for the whole plan, or each of its branches might make it start over in turn.
const LOCAL_PORTIONS: usize = 8;

/// Holds for one operator and for those above it that gather rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Portion {
    path: Vec<usize>,
    rows: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Portions(Vec<Portion>);

impl Portions {
    pub fn add(&mut self, portion: Portion) {
        tracing::debug!(rows = portion.rows, "a plan starts over with fewer rows at a time");
        self.0.push(portion);
    }

    pub(super) fn rows_at(&self, path: &[usize], gathers: bool) -> usize {
        let holds = |(index, portion): &(usize, &Portion)| {
            *index >= LOCAL_PORTIONS || portion.path == path || gathers && portion.path.starts_with(path)
        };
        self.0.iter().enumerate().filter(holds).map(|(_, portion)| portion.rows).fold(USUAL_ROWS, usize::min)
    }
}

/// One operator in one attempt.
#[derive(Debug)]
pub(super) struct Place {
    /// Which input leads to it at each step from the top of the plan.
    pub path: Vec<usize>,
    pub rows: usize,
    pub wanted: Arc<OnceLock<Portion>>,
}

impl Place {
    /// Asks for another attempt, with at most `rows` at a time. There is none after a single row.
    fn ask(&self, path: Vec<usize>, rows: usize) {
        if self.rows > 1 {
            self.wanted.get_or_init(|| Portion { path, rows: rows.min(self.rows / STEP).max(1) });
        }
    }

    /// The memory that a merge lacks is mostly taken by the sort below it.
    pub fn ask_with_input_for(&self, rows: usize) {
        self.ask([&self.path[..], &[0]].concat(), rows);
    }

    pub fn ask_for_fewer(&self) {
        self.ask(self.path.clone(), self.rows);
    }

    /// The error that ends this attempt.
    pub fn start_over(&self, rows: usize) -> DataFusionError {
        self.ask(self.path.clone(), rows);
        Error::new(format!("The rows of a query are too large to be taken {} at a time", self.rows)).into()
    }
}
