use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{CheckSpec, Finding, Partition};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScanSettings {
    /// The most Record anomalies that one check may raise.
    pub rollup_threshold: u64,
    /// The most source records that a Shape anomaly carries.
    pub source_record_limit: u64,
    pub max_records_per_partition: Option<u64>,
    /// The SQL that stands for each `{{name}}`.
    pub variables: BTreeMap<String, String>,
    /// Spark SQL over the partition keys. Files for which it is not true are not read.
    pub partition_filter: Option<String>,
    /// Whether exact Parquet statistics may prove that a row group passes.
    pub use_statistics: bool,
    pub now: DateTime<Utc>,
}

impl Default for ScanSettings {
    fn default() -> Self {
        Self {
            rollup_threshold: 1000,
            source_record_limit: 10,
            max_records_per_partition: None,
            variables: BTreeMap::new(),
            partition_filter: None,
            use_statistics: true,
            now: Utc::now(),
        }
    }
}

/// A check to evaluate, with what earlier scans left behind.
#[derive(Clone, Debug)]
pub struct ScanCheck {
    pub id: i64,
    pub spec: CheckSpec,
    /// How many earlier Record anomalies of this check, open or dismissed, have each fingerprint.
    pub held: HashMap<u64, u32>,
    /// The `(path, version)` of files that a row rule need not read. Empty in a full scan.
    pub seen: Arc<HashSet<(String, String)>>,
    /// Earlier measurements, oldest first.
    pub history: Vec<Measurement>,
}

impl ScanCheck {
    pub fn new(id: i64, spec: CheckSpec) -> Self {
        Self { id, spec, held: HashMap::new(), seen: Arc::default(), history: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    pub at: DateTime<Utc>,
    pub value: f64,
}

/// What the scan of one container found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ScanReport {
    pub records_processed: u64,
    /// The container's whole row count, when the scan came to know it.
    pub records_total: Option<u64>,
    /// The files that were read to their end, or to the record limit.
    pub partitions_read: Vec<Partition>,
    pub unreadable: Vec<Unreadable>,
    pub warnings: Vec<String>,
    /// One for each check, in the order of the request.
    pub outcomes: Vec<CheckOutcome>,
    /// Record findings in read order, then Shape findings.
    pub findings: Vec<Finding>,
}

impl ScanReport {
    pub fn verdict(&self) -> Verdict {
        if !self.unreadable.is_empty() || self.outcomes.iter().any(|outcome| outcome.error.is_some()) {
            Verdict::Incomplete
        } else if self.outcomes.iter().any(|outcome| outcome.violated) {
            Verdict::Failed
        } else {
            Verdict::Passed
        }
    }
}

/// Ordered from best to worst, so that the verdict of several containers is their maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Passed,
    Failed,
    Incomplete,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unreadable {
    pub path: String,
    pub cause: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CheckOutcome {
    pub check_id: i64,
    /// The rows that the filter left.
    pub evaluated: u64,
    pub failed: u64,
    /// Whether the check has a finding.
    pub violated: bool,
    /// Why the check could not be asserted, in whole or in part. It may have findings all the same.
    pub error: Option<String>,
    /// The check judged every row of the container: no error, no record limit and no file skipped.
    pub complete: bool,
    /// The rule judges each row on its own, so a file that it has read need not be read again.
    pub by_row: bool,
    /// The rule tests what rows hold, so with no row it cannot fail.
    pub tests_rows: bool,
    /// A file that was read lacks a field of the check, which counts as NULL there.
    pub lacks_field: bool,
    /// The files that hold failing rows.
    pub failing_partitions: Vec<PartitionFailures>,
    /// What a `metric` or `volumetric` check measured.
    pub measurement: Option<f64>,
    /// How bad a Shape finding is, comparable between scans of one check. Higher is worse.
    pub severity: f64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PartitionFailures {
    pub path: String,
    pub failed: u64,
    /// Every failing row of the file that an earlier anomaly holds is among the Record findings.
    pub itemised: bool,
}
