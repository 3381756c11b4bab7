//! What a scan proves. Nothing is called gone, or passing, on less than proof.

use std::collections::{HashMap, HashSet};

use model::{AnomalyType, CheckOutcome};
use store::checks::Caveat;
use store::results::anomalies::{Earlier, Variables};

use super::ledger::Ledger;
use super::plan::{Plan, Planned};
use super::read::Reading;

pub(super) struct Evidence<'a> {
    plan: &'a Plan<'a>,
    /// The ledger before this scan, and after it.
    before: &'a Ledger,
    pub after: Ledger,
    /// The files that exist, whether or not they could be opened.
    present: HashSet<&'a str>,
    read: HashSet<&'a str>,
    pub checks: HashMap<i64, Witness<'a>>,
}

/// One check's part in the scan.
pub(super) struct Witness<'a> {
    pub check: &'a Planned,
    pub outcome: &'a CheckOutcome,
    /// It had no error and no record limit, so its silence means something.
    pub is_sound: bool,
    /// Files with failing rows that it may have left out of its Record findings.
    not_itemised: HashSet<&'a str>,
    /// Between them, this scan and earlier ones have judged every file as it is now.
    covers_all: bool,
    /// It skipped only the rows of a table that it had judged before.
    follows_mark: bool,
    /// A file, as it is now, failed in this scan or an earlier one.
    has_failed_file: bool,
}

impl<'a> Evidence<'a> {
    pub fn new(plan: &'a Plan<'a>, reading: &'a Reading) -> Self {
        let (report, listed) = (&reading.report, reading.listing.iter().map(|file| file.path.as_str()));
        let mut evidence = Self {
            plan,
            before: &reading.ledger,
            after: reading.ledger.clone(),
            present: listed.chain(report.unreadable.iter().map(|file| file.path.as_str())).collect(),
            read: report.partitions_read.iter().map(|file| file.path.as_str()).collect(),
            checks: HashMap::new(),
        };
        let planned: HashMap<_, _> = plan.checks.iter().map(|check| (check.stored.id, check)).collect();
        for outcome in &report.outcomes {
            if let Some(check) = planned.get(&outcome.check_id) {
                let witness = evidence.hear(check, outcome);
                evidence.checks.insert(outcome.check_id, witness);
            }
        }
        evidence
    }

    fn hear(&mut self, check: &'a Planned, outcome: &'a CheckOutcome) -> Witness<'a> {
        let is_sound = outcome.error.is_none() && !self.plan.has_record_limit();
        let by_file = is_sound && self.judges_by_file(outcome);
        let failing = outcome.failing_partitions.iter().filter(|file| outcome.violated && file.failed > 0);
        let failing: HashSet<_> = failing.map(|file| file.path.as_str()).collect();
        if by_file {
            for path in &self.read {
                if !self.skipped(check, path) {
                    self.after.set(path, check.stamp, Some(!failing.contains(path)));
                }
            }
        } else {
            // An earlier pass no longer stands for these, and this reading was not good enough to replace it.
            failing.iter().for_each(|path| self.after.set(path, check.stamp, None));
        }
        let not_itemised = outcome.failing_partitions.iter().filter(|file| !file.itemised);
        Witness {
            check,
            outcome,
            is_sound,
            not_itemised: not_itemised.map(|file| file.path.as_str()).collect(),
            covers_all: by_file && self.listing_is_whole() && self.after.results(check.stamp).all(|r| r.is_some()),
            follows_mark: is_sound && self.plan.is_table() && self.listing_is_whole(),
            has_failed_file: self.after.results(check.stamp).any(|passed| passed == Some(false)),
        }
    }

    fn judges_by_file(&self, outcome: &CheckOutcome) -> bool {
        outcome.by_row && !self.plan.is_table()
    }

    fn listing_is_whole(&self) -> bool {
        self.plan.newer_than().is_none()
    }

    fn skipped(&self, check: &Planned, path: &str) -> bool {
        self.plan.job.incremental && self.before.passed(path, check.stamp).is_some()
    }

    fn has_read(&self, witness: &Witness<'_>, path: &str) -> bool {
        let this_file = self.read.contains(path) && !self.skipped(witness.check, path);
        witness.outcome.complete || (self.judges_by_file(witness.outcome) && this_file)
    }

    fn has_vanished(&self, path: &str) -> bool {
        self.listing_is_whole() && !self.present.contains(path)
    }

    /// Whether an equal row in another file may be the anomaly's own row, moved. If its file was not looked at, the
    /// row is still there, and the other is a second one.
    pub fn may_have_moved(&self, anomaly: &Earlier, check_id: i64) -> bool {
        let path = anomaly.partition.as_deref().unwrap_or_default();
        self.has_vanished(path) || self.checks.get(&check_id).is_some_and(|witness| self.has_read(witness, path))
    }

    /// Whether the check would have found the anomaly again, were it still there.
    pub fn would_find(&self, anomaly: &Earlier, check_id: i64) -> bool {
        let Some(witness) = self.checks.get(&check_id) else { return false };
        let (check, outcome) = (witness.check, witness.outcome);
        let same = |name| anomaly.variables.get(name).is_none_or(|value| check.variables.get(name) == Some(value));
        if !witness.is_sound || !check.placeholders.iter().all(same) {
            return false;
        }
        if (outcome.complete && !outcome.violated) || (witness.covers_all && !witness.has_failed_file) {
            return true;
        }
        match (anomaly.kind, anomaly.partition.as_deref()) {
            (AnomalyType::Shape, _) => outcome.complete,
            (AnomalyType::Record, Some(path)) if self.present.contains(path) => {
                self.after.passed(path, check.stamp) == Some(true)
                    || (self.has_read(witness, path) && !witness.not_itemised.contains(path))
            }
            (AnomalyType::Record, _) => (outcome.complete || witness.covers_all) && witness.not_itemised.is_empty(),
        }
    }

    /// Whether the check's failures are in files new to it, and so come on top of those that it skipped.
    pub fn adds_failures(&self, check_id: i64) -> bool {
        let Some(witness) = self.checks.get(&check_id) else { return false };
        let failed_before = self.before.results(witness.check.stamp).any(|passed| passed == Some(false));
        self.plan.job.incremental && witness.is_sound && failed_before
    }

    /// The variables that these checks ran with.
    pub fn variables(&self, check_ids: impl Iterator<Item = i64>) -> Variables {
        check_ids.filter_map(|id| self.checks.get(&id)).flat_map(|witness| witness.check.variables.clone()).collect()
    }
}

impl Witness<'_> {
    /// `failed_earlier`: a failure is known from before, in data that this scan may not have read.
    pub fn is_passing(&self, failed_earlier: bool) -> Option<bool> {
        match self.outcome {
            CheckOutcome { error: Some(_), .. } => None,
            CheckOutcome { violated: true, .. } => Some(false),
            CheckOutcome { complete: true, .. } => Some(true),
            _ => Some(!self.has_failed_file && (self.covers_all || !failed_earlier)),
        }
    }

    /// `earlier`: those of the check's last result, which still hold for the data that this scan did not read.
    pub fn caveats(&self, earlier: Option<&[Caveat]>) -> Vec<Caveat> {
        let outcome = self.outcome;
        let earlier = earlier.filter(|_| !outcome.complete);
        let had = |caveat| earlier.map(|caveats| caveats.contains(&caveat));
        let caveats = [
            (Caveat::Partial, !(outcome.complete || self.covers_all || self.follows_mark)),
            (Caveat::NoRows, outcome.tests_rows && outcome.evaluated == 0 && had(Caveat::NoRows).unwrap_or(true)),
            (Caveat::MissingField, outcome.lacks_field || had(Caveat::MissingField).unwrap_or(false)),
        ];
        caveats.into_iter().filter_map(|(caveat, applies)| applies.then_some(caveat)).collect()
    }
}
