use model::Verdict;
use serde::{Deserialize, Serialize};

use super::Counters;

/// A message lists this many warnings, and counts the rest.
const NOTES_SHOWN: usize = 30;

/// What came of one container, or of several added together.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub counters: Counters,
    /// Scans only.
    pub verdict: Option<Verdict>,
    /// Warnings, and the causes of failures.
    pub notes: Vec<String>,
    /// The containers of which nothing could be read.
    pub failures: u64,
    /// The containers that a scan read with no check to run.
    #[serde(default)]
    pub unchecked: u64,
}

impl Outcome {
    pub fn add(&mut self, other: Self) {
        let (sum, more) = (&mut self.counters, other.counters);
        sum.containers_analyzed += more.containers_analyzed;
        sum.records_processed += more.records_processed;
        sum.partitions_scanned += more.partitions_scanned;
        sum.anomalies_identified += more.anomalies_identified;
        sum.partitions_analyzed += more.partitions_analyzed;
        sum.partitions_reused += more.partitions_reused;
        sum.fields_profiled += more.fields_profiled;
        sum.checks_synchronized += more.checks_synchronized;
        self.verdict = self.verdict.max(other.verdict);
        self.notes.extend(other.notes);
        self.failures += other.failures;
        self.unchecked += other.unchecked;
    }

    /// `failure` when there was something to read and none of it could be.
    pub fn result(&self) -> Ending {
        if self.failures > 0 && self.counters.containers_analyzed == 0 { Ending::Failure } else { Ending::Success }
    }

    /// One note a line. None when all went well.
    pub fn message(&self) -> Option<String> {
        let mut lines: Vec<_> = self.notes.iter().take(NOTES_SHOWN).map(|note| crate::text(note)).collect();
        if self.notes.len() > NOTES_SHOWN {
            lines.push(format!("And {} more", self.notes.len() - NOTES_SHOWN));
        }
        // A datastore may well have some such containers, and a warning every night would hide the others.
        if self.unchecked > 0 && self.unchecked == self.counters.containers_analyzed {
            lines.insert(0, "Nothing was checked: no Active check ran".into());
        }
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    Success,
    Failure,
    Aborted,
}
