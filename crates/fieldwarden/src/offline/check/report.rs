//! The result of a run, from which every format is written. As JSON it is `--format json`.

use std::time::Duration;

use checks_file::{Check, Omission, Place, Severity};
use model::{AnomalyType, CheckOutcome, ScanReport, Verdict, shortened};
use serde::Serialize;

use super::anomaly::{Anomaly, examples};
use super::pairing::Group;
use crate::offline::terminal::{counted, grouped};

#[derive(Serialize)]
pub struct Report {
    pub verdict: Verdict,
    pub path: String,
    pub started: chrono::DateTime<chrono::Utc>,
    pub seconds: f64,
    pub redacted: bool,
    pub summary: Summary,
    pub warnings: Vec<String>,
    pub containers: Vec<ContainerResult>,
}

/// How many checks have each status.
#[derive(Default, Serialize)]
pub struct Summary {
    pub passed: u64,
    pub failed: u64,
    pub warned: u64,
    pub error: u64,
    pub skipped: u64,
}

#[derive(Serialize)]
pub struct ContainerResult {
    pub name: String,
    /// None if it was not read.
    pub rows: Option<u64>,
    /// What keeps it from passing, whatever its checks say.
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    pub checks: Vec<CheckResult>,
    anomalies: Vec<Anomaly>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Failed,
    Warned,
    /// Until it has been evaluated.
    #[default]
    Error,
    Skipped,
}

#[derive(Default, Serialize)]
pub struct CheckResult {
    /// None for a contract's rule that is no check.
    pub id: Option<i64>,
    pub status: Status,
    pub title: String,
    rule_type: Option<String>,
    fields: Vec<String>,
    pub description: Option<String>,
    pub meaning: Option<String>,
    severity: Severity,
    pub file: String,
    pub line: usize,
    evaluated: u64,
    failed: u64,
    /// What its first anomaly says, or the one that sums up its rows.
    pub message: Option<String>,
    /// The message is about the rows together, so the examples do not repeat it.
    #[serde(skip)]
    pub is_shape: bool,
    /// Why it was not evaluated, in whole or in part.
    pub reason: Option<String>,
    pub warnings: Vec<String>,
    pub examples: Vec<String>,
}

impl Report {
    pub fn new(path: &str, redacted: bool) -> Self {
        let (summary, warnings, containers) = Default::default();
        // The query of an address may hold a signature.
        let path = if path.contains("://") { path.split('?').next().unwrap_or(path) } else { path }.to_owned();
        Self {
            verdict: Verdict::Incomplete,
            path,
            started: chrono::Utc::now(),
            seconds: 0.0,
            redacted,
            summary,
            warnings,
            containers,
        }
    }

    pub fn conclude(&mut self, elapsed: Duration) {
        self.seconds = elapsed.as_millis() as f64 / 1000.0;
        self.summary = Summary::of(self.containers.iter().flat_map(|container| &container.checks));
        let Summary { passed, failed, warned, error, .. } = self.summary;
        let has_errors = |containers: &[ContainerResult]| {
            error > 0 || containers.iter().any(|container| !container.errors.is_empty())
        };
        if let Some(first) = (passed + failed + warned == 0 && !has_errors(&self.containers))
            .then(|| self.containers.first_mut())
            .flatten()
        {
            first.errors.push("Every check was skipped, so nothing is known of the data".into());
        }
        self.verdict = match failed {
            _ if has_errors(&self.containers) => Verdict::Incomplete,
            0 => Verdict::Passed,
            _ => Verdict::Failed,
        };
    }
}

impl Summary {
    pub fn of<'a>(checks: impl Iterator<Item = &'a CheckResult> + Clone) -> Self {
        let count = |status| checks.clone().filter(|check| check.status == status).count() as u64;
        let [passed, failed, warned, error, skipped] =
            [Status::Passed, Status::Failed, Status::Warned, Status::Error, Status::Skipped].map(count);
        Self { passed, failed, warned, error, skipped }
    }

    /// Such as `2 failed, 7 passed`.
    pub fn words(&self) -> String {
        let counts = [
            (self.error, "not evaluated"),
            (self.failed, "failed"),
            (self.warned, "warned"),
            (self.passed, "passed"),
            (self.skipped, "skipped"),
        ];
        let parts = counts.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}"));
        parts.collect::<Vec<_>>().join(", ")
    }
}

impl Status {
    pub fn label(self) -> &'static str {
        match self {
            Self::Passed => "pass",
            Self::Failed => "FAIL",
            Self::Warned => "WARN",
            Self::Error => "ERROR",
            Self::Skipped => "skip",
        }
    }
}

impl ContainerResult {
    /// Its first checks are the group's, in order.
    pub fn new(group: &Group, allow_unsupported: bool) -> Self {
        let checks = group.checks.iter().map(|(id, check)| CheckResult::of_check(*id, check));
        let omissions = group.omissions.iter().map(|omission| CheckResult::of_omission(omission, allow_unsupported));
        let (errors, warnings, anomalies) = Default::default();
        Self {
            name: group.name.clone(),
            rows: None,
            errors,
            warnings,
            checks: checks.chain(omissions).collect(),
            anomalies,
        }
    }

    /// `only_file` holds the rows that a finding does not place.
    pub fn take_in(&mut self, scan: &ScanReport, only_file: Option<String>, most_examples: usize, redact: bool) {
        for outcome in &scan.outcomes {
            let Some(check) = self.checks.iter_mut().find(|check| check.id == Some(outcome.check_id)) else { continue };
            check.judge(outcome);
            let found = scan
                .findings
                .iter()
                .flat_map(|finding| finding.failed_checks.iter().map(move |failed| (finding, failed)));
            for (finding, failed) in found.filter(|(_, failed)| failed.check_id == outcome.check_id) {
                // A roll-up only counts the rows that were not listed one by one.
                let is_first = check.message.is_none();
                if is_first {
                    (check.message, check.is_shape) =
                        (Some(failed.message.render(|_| redact)), finding.kind == AnomalyType::Shape);
                }
                if check.examples.len() < most_examples && (is_first || finding.kind == AnomalyType::Record) {
                    check.examples.extend(examples(finding, failed, &check.fields, only_file.as_ref(), redact));
                }
            }
            check.examples.truncate(most_examples);
        }
        self.anomalies =
            scan.findings.iter().map(|finding| Anomaly::new(finding, only_file.as_ref(), redact)).collect();
    }
}

impl CheckResult {
    fn at(place: &Place, title: String) -> Self {
        Self { title, file: place.file().to_owned(), line: place.line, ..Self::default() }
    }

    fn of_check(id: i64, check: &Check) -> Self {
        let mut result = Self {
            id: Some(id),
            rule_type: Some(check.spec.rule.clone()),
            fields: check.spec.fields.clone(),
            description: check.description.clone(),
            severity: check.severity,
            ..Self::at(check.place(), check.title())
        };
        if !check.is_active() {
            result.set_aside(Status::Skipped, &format!("Its status is {}", check.status));
        }
        result
    }

    fn of_omission(omission: &Omission, is_allowed: bool) -> Self {
        let mut result = Self::at(&omission.place, omission.title.clone());
        result
            .set_aside(if omission.is_prose || is_allowed { Status::Skipped } else { Status::Error }, &omission.reason);
        result
    }

    pub fn set_aside(&mut self, status: Status, reason: &str) {
        (self.status, self.reason) = (status, Some(reason.to_owned()));
    }

    fn judge(&mut self, outcome: &CheckOutcome) {
        (self.evaluated, self.failed, self.reason) = (outcome.evaluated, outcome.failed, outcome.error.clone());
        self.status = match (outcome.violated, self.severity) {
            _ if outcome.error.is_some() => Status::Error,
            (false, _) => Status::Passed,
            (true, Severity::Error) => Status::Failed,
            (true, Severity::Warn) => Status::Warned,
        };
    }

    /// Such as `3 of 1,000 rows`. Empty if no row fails.
    pub fn tally(&self) -> String {
        match self.failed {
            0 => String::new(),
            failed if failed <= self.evaluated => format!("{} of {}", grouped(failed), counted(self.evaluated, "row")),
            failed => counted(failed, "row"),
        }
    }

    /// What there is to say below its title.
    pub fn details(&self) -> Vec<String> {
        let meaning = self.meaning.as_ref().filter(|_| !self.is_shape && self.message.is_some());
        let mut lines: Vec<_> = self
            .reason
            .iter()
            .cloned()
            .chain(meaning.map(|words| format!("Expected: {}", shortened(words, 200))))
            .collect();
        lines.extend(self.message.clone().filter(|_| self.is_shape));
        lines.extend(self.examples.iter().cloned());
        let unlisted = self.failed.saturating_sub(self.examples.len() as u64);
        lines.extend((unlisted > 0 && !self.examples.is_empty()).then(|| format!("and {} more", grouped(unlisted))));
        lines
    }
}
