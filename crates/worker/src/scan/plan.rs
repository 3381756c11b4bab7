//! What the store knows of a container before its scan.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, Utc};
use engine::CheckContext;
use model::{AnomalyType, CheckSpec, Measurement, ScanCheck, ScanSettings, Selector};
use sources::{NewerThan, Outlines};
use store::Db;
use store::checks::{self, CheckStatus, StoredCheck};
use store::containers::StoredContainer;
use store::queue::ScanJob;
use store::results::anomalies::{self, Standing, Variables};
use store::results::memory;

use super::ledger::Ledger;
use crate::Result;
use crate::inferred::VOLUMETRIC;
use crate::runner::{context_of, newer_than};

pub(super) const METRIC: &str = "metric";
const WHOLE_CONTAINER: &str = "_qualytics_self";

pub(super) struct Plan<'a> {
    pub job: &'a ScanJob,
    pub start_time: DateTime<Utc>,
    pub container: StoredContainer,
    pub context: CheckContext,
    /// The Active ones.
    pub checks: Vec<Planned>,
    pub ledger: Ledger,
    pub volumes: Vec<Measurement>,
    /// For an incremental scan only: a full one opens every file.
    pub outlines: Option<Outlines>,
}

pub(super) struct Planned {
    pub stored: StoredCheck,
    /// Those of the scan's variables that the check uses.
    pub variables: Variables,
    /// The names in all of its placeholders.
    pub placeholders: HashSet<String>,
    /// Equal between two scans only if the check would judge the same file in the same way.
    pub stamp: i64,
    /// For a table: the check has judged the rows up to here.
    pub mark: Option<NewerThan>,
    held: HashMap<u64, u32>,
    history: Vec<Measurement>,
}

impl<'a> Plan<'a> {
    pub async fn load(db: &mut Db, job: &'a ScanJob, container: StoredContainer) -> Result<Self> {
        let (id, start_time) = (container.id, Utc::now());
        let mut stored = checks::load_all(db, id).await?;
        stored.retain(|check| check.data.status == CheckStatus::Active);
        let specs: Vec<_> = stored.iter().map(|check| check.data.definition.spec.clone()).collect();
        let context = context_of(db, &container, &specs, false).await?;
        let mut checks: Vec<_> = stored.into_iter().map(|check| Planned::new(check, job, &container)).collect();

        let (mut held, volumes) = (held(db, id).await?, memory::volumes(db, id).await?);
        let measured = match specs.iter().any(|spec| spec.rule == METRIC) {
            true => memory::measurements(db, id).await?,
            false => HashMap::new(),
        };
        let (files, marks) = match container.def.selector {
            Selector::Table { .. } => (Vec::new(), memory::marks(db, id).await?),
            _ => (memory::files(db, id).await?, Vec::new()),
        };
        for check in &mut checks {
            check.held = held.remove(&check.stored.id).unwrap_or_default();
            check.history = match check.spec().rule.as_str() {
                VOLUMETRIC => volumes.clone(),
                _ => measured.get(&check.stored.id).copied().into_iter().collect(),
            };
            let mark = marks.iter().find(|mark| (mark.check_id, mark.stamp) == (check.stored.id, check.stamp));
            check.mark = mark.and_then(|mark| newer_than(mark.time, mark.batch));
        }
        let outlines = if job.incremental { Some(crate::kept::outlines(db, id).await?) } else { None };
        Ok(Self { job, start_time, container, context, checks, ledger: Ledger::new(files), volumes, outlines })
    }

    pub fn is_table(&self) -> bool {
        matches!(self.container.def.selector, Selector::Table { .. })
    }

    /// The user's own bound on the files or rows to read.
    pub fn newer_than(&self) -> Option<NewerThan> {
        newer_than(self.job.greater_than_time, self.job.greater_than_batch)
    }

    pub fn reads_another_datastore(&self, check_id: i64) -> bool {
        let foreign = || self.context.others.iter().filter(|other| other.datastore_id != self.container.datastore_id);
        let mut checks = self.checks.iter().map(|check| &check.stored).filter(|check| check.id == check_id);
        checks.any(|check| foreign().any(|other| check.data.definition.reads_containers.contains(&other.id)))
    }

    pub fn has_record_limit(&self) -> bool {
        self.job.max_records_analyzed_per_partition.is_some()
    }

    pub fn settings(&self) -> ScanSettings {
        ScanSettings {
            rollup_threshold: self.job.high_count_rollup_threshold,
            source_record_limit: self.job.enrichment_source_record_limit,
            max_records_per_partition: self.job.max_records_analyzed_per_partition,
            variables: self.job.check_variables.clone(),
            partition_filter: self.job.partition_filter.clone(),
            use_statistics: self.job.use_statistics,
            now: self.start_time,
        }
    }
}

impl Planned {
    fn new(stored: StoredCheck, job: &ScanJob, container: &StoredContainer) -> Self {
        let placeholders = placeholders(&stored.data.definition.spec);
        let mut variables = job.check_variables.clone();
        variables.retain(|name, _| placeholders.contains(name));
        let basis = serde_json::json!([stored.id, stored.revision, variables, container.def.overrides]);
        let stamp = xxhash_rust::xxh3::xxh3_64(basis.to_string().as_bytes()).cast_signed();
        Self { stored, variables, placeholders, stamp, mark: None, held: HashMap::new(), history: Vec::new() }
    }

    pub fn spec(&self) -> &CheckSpec {
        &self.stored.data.definition.spec
    }

    /// A subquery on the container must see all of it, so such a check never gets only the new rows of a table.
    pub fn reads_whole_container(&self) -> bool {
        self.placeholders.contains(WHOLE_CONTAINER)
    }

    pub fn for_engine(&self) -> ScanCheck {
        let check = ScanCheck::new(self.stored.id, self.spec().clone());
        ScanCheck { held: self.held.clone(), history: self.history.clone(), ..check }
    }
}

fn placeholders(spec: &CheckSpec) -> HashSet<String> {
    let texts = spec.filter.as_deref().into_iter().chain(spec.properties.values().filter_map(|value| value.as_str()));
    let openings = texts.flat_map(|text| text.rsplit("{{"));
    openings.filter_map(|rest| Some(rest.split_once("}}")?.0.trim().to_owned())).collect()
}

/// For each check, the rows that are already reported or dismissed. They do not use up its rollup threshold.
async fn held(db: &mut Db, container_id: i64) -> Result<HashMap<i64, HashMap<u64, u32>>> {
    let mut held: HashMap<i64, HashMap<u64, u32>> = HashMap::new();
    for anomaly in anomalies::earlier(db, container_id, false).await? {
        if anomaly.kind == AnomalyType::Record && anomaly.standing != Standing::Resolved && !anomaly.is_copy {
            for check_id in anomaly.check_ids {
                *held.entry(check_id).or_default().entry(anomaly.fingerprint).or_default() += 1;
            }
        }
    }
    Ok(held)
}
