//! Stores one container's scan, in the transaction that holds the container.

use std::collections::{HashMap, HashSet};

use model::{Measurement, ScanReport, Verdict};
use sources::NewerThan;
use store::checks::CheckStatus;
use store::queue::{Counters, Outcome};
use store::results::anomalies::{self, Writer};
use store::results::catalogue::{self, Sighting};
use store::results::memory::{self, HighWaterMark};
use store::results::scans::{self, CheckResult, CheckState, NewScan};
use store::{Db, Result};

use super::changes::Case;
use super::evidence::{Evidence, Witness};
use super::pairing::pair;
use super::plan::{METRIC, Plan};
use super::read::Reading;
use crate::inferred::{Suite, VOLUMETRIC};
use crate::operation::{failed, notes_on};

pub(super) async fn save(db: &mut Db, operation_id: i64, plan: &Plan<'_>, mut reading: Reading) -> Result<Outcome> {
    let (container_id, job) = (plan.container.id, plan.job);
    let states: HashMap<_, _> = scans::check_states(db, container_id).await?.into_iter().map(|s| (s.id, s)).collect();
    let edited = drop_outdated(&mut reading.report, plan, &states);
    let (reading, report) = (&reading, &reading.report);

    let evidence = Evidence::new(plan, reading);
    let earlier = anomalies::earlier(db, container_id, job.reactivate_recurring_anomalies).await?;
    let pairs = pair(&report.findings, &earlier, &evidence);
    let case = Case { job, reading, evidence: &evidence, earlier: &earlier, pairs };
    let messages = anomalies::failed_checks(db, &case.keeping_messages()).await?;
    let changes = case.decide(&messages);

    let mut results = Vec::new();
    for (id, witness) in &evidence.checks {
        let state = states.get(id);
        let failed_earlier = state.is_some_and(|state| state.has_failed) || changes.still_open.contains(id);
        results.push(CheckResult {
            outcome: witness.outcome,
            revision: witness.check.stored.revision,
            is_passing: witness.is_passing(failed_earlier),
            caveats: witness.caveats(state.and_then(|state| state.caveats.as_ref()).map(|caveats| &caveats.0[..])),
        });
    }
    let mut outcome = outcome(plan, reading, &edited);
    outcome.counters.anomalies_identified = changes.raised();
    // Else running an incremental scan a second time would turn a failure into a pass.
    if job.incremental
        && results.iter().any(|it| it.is_passing == Some(false) && changes.still_open.contains(&it.outcome.check_id))
    {
        outcome.verdict = outcome.verdict.max(Some(Verdict::Failed));
    }

    let records_total = report.records_total.filter(|_| report.unreadable.is_empty());
    let scan = NewScan {
        operation_id,
        container_id,
        start_time: plan.start_time,
        records_total,
        outcome: &outcome,
        results: &results,
    };
    let scan_id = scans::insert(db, scan).await?;
    let inheritance = anomalies::inheritance(db, container_id).await?;
    changes.store(db, &Writer { container_id, scan_id, inheritance }).await?;
    remember(db, plan, reading, &evidence).await?;
    if let Some(records) = records_total {
        refit_volumetric(db, plan, &evidence, records).await?;
    }
    scans::save_results(db, scan_id, &results).await?;

    let last_modified = reading.listing.iter().filter_map(|file| file.modified).max();
    let available = reading.failure.is_none();
    let sighting = Sighting { available, last_modified, records: records_total, ..Sighting::default() };
    catalogue::record(db, container_id, sighting).await?;
    Ok(outcome)
}

/// Takes out the results of checks that changed while the scan ran, and gives those that are still Active.
fn drop_outdated(report: &mut ScanReport, plan: &Plan<'_>, states: &HashMap<i64, CheckState>) -> Vec<i64> {
    let active_revision = |id: i64| states.get(&id).filter(|state| state.is_active).map(|state| state.revision);
    let stored = plan.checks.iter().map(|check| &check.stored);
    let outdated: Vec<_> = stored.filter(|c| active_revision(c.id) != Some(c.revision)).map(|c| c.id).collect();
    if !outdated.is_empty() {
        report.outcomes.retain(|outcome| !outdated.contains(&outcome.check_id));
        report.findings.retain_mut(|finding| {
            finding.failed_checks.retain(|failed| !outdated.contains(&failed.check_id));
            !finding.failed_checks.is_empty()
        });
    }
    outdated.into_iter().filter(|&id| active_revision(id).is_some()).collect()
}

fn outcome(plan: &Plan<'_>, reading: &Reading, edited: &[i64]) -> Outcome {
    let (name, report) = (&plan.container.def.name, &reading.report);
    if let Some(cause) = &reading.failure {
        return Outcome { verdict: Some(Verdict::Incomplete), ..failed(name, cause) };
    }
    let mut warnings = report.warnings.clone();
    // An unreadable file is every check's error, and is told once.
    let is_own = |error: &&String| !report.unreadable.iter().any(|file| error.contains(&file.path));
    warnings.extend(report.outcomes.iter().filter_map(|outcome| {
        let (id, error) = (outcome.check_id, outcome.error.as_ref().filter(is_own)?);
        // Not everyone who reads this note may know of what is in the other datastore.
        let cause = if plan.reads_another_datastore(id) { "its last_error says why" } else { error.as_str() };
        Some(format!("check {id} was not asserted: {cause}"))
    }));
    warnings.extend(edited.iter().map(|id| format!("check {id} was edited during the scan, so it has no result")));
    let counters = Counters {
        containers_analyzed: 1,
        records_processed: report.records_processed,
        partitions_scanned: report.partitions_read.len() as u64,
        ..Counters::default()
    };
    let verdict = if edited.is_empty() { report.verdict() } else { Verdict::Incomplete };
    let (notes, unchecked) = (notes_on(name, &report.unreadable, &warnings), report.outcomes.is_empty().into());
    Outcome { counters, verdict: Some(verdict), notes, failures: 0, unchecked }
}

/// Leaves for the next scan what need not be read again, and what was measured.
async fn remember(db: &mut Db, plan: &Plan<'_>, reading: &Reading, evidence: &Evidence<'_>) -> Result<()> {
    let (changed, gone) = evidence.after.changes(&plan.ledger);
    memory::save_files(db, plan.container.id, &changed, &gone).await?;
    crate::kept::save_outlines(db, plan.container.id, plan.outlines.as_ref()).await?;

    let (time, batch) = match reading.mark {
        Some(NewerThan::Time(time)) => (Some(time), None),
        Some(NewerThan::Batch(batch)) => (None, Some(batch)),
        None => (None, None),
    };
    let mut marks = Vec::new();
    for Witness { check, outcome, is_sound, .. } in evidence.checks.values() {
        let left_no_gap = *is_sound && plan.newer_than().is_none();
        if reading.mark.is_some() && left_no_gap && outcome.by_row && !check.reads_whole_container() {
            marks.push(HighWaterMark { check_id: check.stored.id, stamp: check.stamp, time, batch });
        }
        if let Some(value) = outcome.measurement.filter(|value| value.is_finite() && check.spec().rule == METRIC) {
            memory::save_measurement(db, &check.stored, Measurement { at: plan.start_time, value }).await?;
        }
    }
    memory::save_marks(db, &marks).await
}

async fn refit_volumetric(db: &mut Db, plan: &Plan<'_>, evidence: &Evidence<'_>, records: u64) -> Result<()> {
    let volumes = [&plan.volumes[..], &[Measurement { at: plan.start_time, value: records as f64 }]].concat();
    let Some(proposal) = engine::infer::volumetric(&volumes) else { return Ok(()) };
    if !memory::tracks_volume(db, plan.container.id).await? {
        return Ok(());
    }
    let passed = evidence.checks.values().filter(|witness| {
        witness.check.spec().rule == VOLUMETRIC && witness.outcome.error.is_none() && !witness.outcome.violated
    });
    let passed: HashSet<_> = passed.map(|witness| (witness.check.stored.id, witness.check.stored.revision)).collect();
    Suite::load(db, plan.container.id, passed).await?.adopt(db, &proposal, &plan.context, CheckStatus::Active).await
}
