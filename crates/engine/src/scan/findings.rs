//! From a check's merged result to its outcome and findings: coverage, roll-up and messages.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use model::{AnomalyType, CellLocation, CheckOutcome, FailedCheck, FieldPath, Finding, Message, PartitionFailures};

use super::data::{Data, in_partitions, partition_value};
use super::itemise::Record;
use super::merge::{CheckResult, Merged};
use super::planned::{Planned, guarded_async, source_record_limit};
use super::row::Explanation;
use super::rows::unit_and_offset;
use crate::check::{Breach, Need, Share, Test};
use crate::metered::charged_async;
use crate::pass::Reading;
use crate::values::shape_fingerprint;
use crate::{Error, Result};

const MISSING_FIELDS_NAMED: usize = 5;

pub(super) struct Findings<'a> {
    pub data: &'a Data,
    pub reading: &'a Arc<Reading>,
    pub merged: &'a Merged,
    /// The checks that each row is reported singly for, by position.
    pub singles: BTreeMap<u64, Vec<FailedCheck>>,
    pub shapes: Vec<Finding>,
}

impl<'a> Findings<'a> {
    /// `index` is the check's in the pass. Whether the scan covered all its data is for the caller to say.
    pub async fn conclude(&mut self, check: &Planned, index: usize) -> Result<CheckOutcome> {
        let result = &self.merged.checks[index];
        let absent = |need: &&Need| self.merged.lacking(&need.path).count() == self.merged.absent.len().max(1);
        // In a part of the container, a column that the files lack is just NULL.
        let read_all = self.reading.partitions.len() == self.data.table.partitions().len() && !self.reading.limited;
        if let Some(need) = check.needs().find(absent).filter(|_| read_all) {
            return Err(Error::new(format!("The field '{}' is no longer in the data", need.name)));
        }
        let mut outcome = CheckOutcome {
            check_id: check.check.id,
            evaluated: result.totals.rows,
            failed: result.failed,
            error: result.error.clone(),
            by_row: check.by_row(),
            tests_rows: matches!(check.test, Test::ByRow(_)) || !check.test_needs.is_empty(),
            lacks_field: check.needs().any(|need| self.merged.lacking(&need.path).next().is_some()),
            ..CheckOutcome::default()
        };
        let mut all_held_found = false;
        match &check.test {
            Test::ByRow(test) => {
                let values = result.totals.values;
                outcome.measurement =
                    (values > 0).then(|| result.totals.float_sum / values as f64).filter(|m| m.is_finite());
                let shape = |share| test.shape_message(share);
                match check.gives_records() {
                    true => all_held_found = self.report_singly(check, index, shape, &mut outcome),
                    false => self.report_coverage(check, index, shape, &mut outcome),
                }
            }
            Test::ByDataset(_) if result.error.is_some() => {}
            Test::ByDataset(_) if result.failed > 0 => {
                let names: BTreeSet<_> = check.needs().map(|need| need.name.as_str()).collect();
                let names = names.into_iter().collect::<Vec<_>>().join(", ");
                let text =
                    format!("For the field '{names}', {} have values that do not fit their type", result.share());
                let breach =
                    Breach { anomalous_records: Some(result.failed), ..Breach::new(text, result.failed as f64) };
                self.add_shape(check, index, breach, &result.first, &mut outcome);
            }
            Test::ByDataset(test) => {
                let inputs = check.inputs(self.data, self.reading);
                let judged = charged_async(check.budget.clone(), test.judge(&inputs, &result.totals));
                let judgement = guarded_async(judged).await?;
                outcome.measurement = judgement.measurement;
                if let Some(breach) = judgement.breach {
                    outcome.failed = breach.anomalous_records.unwrap_or(0);
                    self.add_shape(check, index, breach, &[], &mut outcome);
                }
            }
        }
        outcome.failing_partitions = self.failing_partitions(check, result, all_held_found);
        outcome.error = outcome.error.or_else(|| check.gap.get().map(|gap| gap.message.clone()));
        Ok(outcome)
    }

    /// A warning of the fields that a check reads and a file lacks. Most rules pass NULL, and so say nothing.
    pub fn missing_fields(&self, checks: &[Planned], outcomes: &[CheckOutcome]) -> Option<String> {
        let ids: BTreeSet<_> = outcomes.iter().filter(|it| it.lacks_field).map(|it| it.check_id).collect();
        let checks = checks.iter().filter(|check| ids.contains(&check.check.id));
        let paths: BTreeMap<_, _> = checks.flat_map(Planned::needs).map(|need| (&need.name, &need.path)).collect();
        let describe = |(name, path): (&&String, &&FieldPath)| {
            let mut lacking = self.merged.lacking(path);
            let first = &self.data.table.partitions()[lacking.next()?].path;
            let rows = if self.reading.limited { "the first rows of " } else { "" };
            Some(format!("'{name}' from {rows}{first}{}", and_more(lacking.count(), "file")))
        };
        let mut missing = paths.iter().filter_map(describe);
        let named = missing.by_ref().take(MISSING_FIELDS_NAMED).collect::<Vec<_>>().join("; ");
        let others = and_more(missing.count(), "field");
        (!named.is_empty()).then(|| format!("Checked fields are missing, and count as NULL: {named}{others}"))
    }

    /// Up to the roll-up threshold, new rows come before those that earlier anomalies hold, which are
    /// reported too so that they count as seen. Tells whether every such earlier row was found.
    fn report_singly(
        &mut self,
        check: &Planned,
        index: usize,
        shape: impl Fn(Share) -> String,
        outcome: &mut CheckOutcome,
    ) -> bool {
        let (result, threshold) = (&self.merged.checks[index], self.data.settings.rollup_threshold);
        let (mut held, mut new, mut rest) = (check.check.held.clone(), 0, Vec::new());
        for &at in &result.first {
            let Some((record, explanation)) = self.explained(at, index) else { continue };
            match held.get_mut(&record.fingerprint).filter(|count| **count > 0) {
                Some(count) => *count -= 1,
                None if new < threshold => new += 1,
                None => {
                    rest.push(at);
                    continue;
                }
            }
            let (message, locations) = (explanation.message.clone(), locations(explanation, 0).collect());
            self.singles.entry(at).or_default().push(FailedCheck { check_id: check.check.id, message, locations });
        }
        outcome.violated = result.failed > 0;
        if result.failed > threshold {
            let breach = Breach::new(shape(result.share()), result.failed as f64);
            let breach = Breach { anomalous_records: Some(result.failed - threshold), ..breach };
            self.add_shape(check, index, breach, if rest.is_empty() { &result.first } else { &rest }, outcome);
        }
        held.values().all(|count| *count == 0)
    }

    fn report_coverage(
        &mut self,
        check: &Planned,
        index: usize,
        shape: impl Fn(Share) -> String,
        outcome: &mut CheckOutcome,
    ) {
        let (result, coverage) = (&self.merged.checks[index], check.check.spec.coverage);
        let partitions = self.data.table.partitions();
        let (mut share, mut place, mut rows) = (result.share(), None, result.first.clone());
        let mut partition = None;
        if check.per_partition {
            let mut values = BTreeMap::<String, Share>::new();
            for (&partition, &share) in &result.partitions {
                *values.entry(partition_value(&partitions[partition])).or_default() += share;
            }
            values.retain(|_, share| share.misses(coverage));
            let Some(first) = values.keys().next() else { return };
            place = Some((first.clone(), values.len()));
            share = Share::default();
            values.values().for_each(|failing| share += *failing);
            let at_fault = |partition: &model::Partition| values.contains_key(&partition_value(partition));
            rows.retain(|&at| at_fault(self.reading.partition(unit_and_offset(at).0)));
            partition = result.partitions.keys().map(|&p| &partitions[p]).find(|p| at_fault(p)).map(|p| p.path.clone());
        }
        if share.misses(coverage) {
            let by_count = coverage >= 1.0 || check.per_partition;
            let mut breach = Breach::new(shape(share), if by_count { share.failed as f64 } else { share.fraction() });
            if let Some((first, count)) = place {
                breach.message = in_partitions(breach.message, &first, count);
            }
            self.add_shape(
                check,
                index,
                Breach { anomalous_records: Some(share.failed), partition, ..breach },
                &rows,
                outcome,
            );
        }
    }

    /// `rows` are the positions of the failing rows that may serve as its source records.
    fn add_shape(&mut self, check: &Planned, index: usize, breach: Breach, rows: &[u64], outcome: &mut CheckOutcome) {
        let limit = source_record_limit(self.data);
        let shown: Vec<_> = rows.iter().filter_map(|&at| self.explained(at, index)).take(limit).collect();
        let cells = shown.iter().enumerate().flat_map(|(record, (_, explanation))| locations(explanation, record));
        let own = breach.locations.into_iter().map(|cell| CellLocation { record: shown.len() + cell.record, ..cell });
        let cells = cells.chain(own.filter(|cell| cell.record < limit));
        let message: Message = check.with_filter(breach.message);
        let records = shown.iter().map(|(record, _)| record.json.clone()).chain(breach.source_records);
        let first_file = rows.first().map(|&at| self.reading.partition(unit_and_offset(at).0).path.clone());
        (outcome.violated, outcome.severity) =
            (true, if breach.severity.is_finite() { breach.severity } else { f64::MAX });
        self.shapes.push(Finding {
            kind: AnomalyType::Shape,
            fingerprint: shape_fingerprint(check.check.id),
            partition: breach.partition.or(first_file),
            row: None,
            anomalous_records: breach.anomalous_records,
            failed_checks: vec![FailedCheck { check_id: check.check.id, message, locations: cells.collect() }],
            source_records: records.take(limit).collect(),
        });
    }

    fn explained(&self, at: u64, index: usize) -> Option<(&'a Record, &'a Explanation)> {
        let record = self.merged.records.get(&at)?;
        Some((record, record.explanations.get(&index)?))
    }

    fn failing_partitions(
        &self,
        check: &Planned,
        result: &CheckResult,
        all_held_found: bool,
    ) -> Vec<PartitionFailures> {
        let mut named = BTreeMap::<usize, u64>::new();
        for &at in &result.first {
            *named.entry(self.reading.units[unit_and_offset(at).0].work.partition).or_default() += 1;
        }
        let describe = |(partition, share): (&usize, &Share)| PartitionFailures {
            path: self.data.table.partitions()[*partition].path.clone(),
            failed: share.failed,
            itemised: check.gives_records() && (all_held_found || named.get(partition) == Some(&share.failed)),
        };
        result.partitions.iter().filter(|(_, share)| share.failed > 0).map(describe).collect()
    }

    pub fn finish(self) -> Vec<Finding> {
        let single = |(at, mut failed_checks): (u64, Vec<FailedCheck>)| {
            let ((unit, offset), record) = (unit_and_offset(at), &self.merged.records[&at]);
            failed_checks.sort_by_key(|failed| failed.check_id);
            Finding {
                kind: AnomalyType::Record,
                fingerprint: record.fingerprint,
                partition: Some(self.reading.partition(unit).path.clone()),
                row: self.merged.rows_before[unit].map(|before| before + offset + 1),
                anomalous_records: Some(1),
                failed_checks,
                source_records: vec![record.json.clone()],
            }
        };
        self.singles.into_iter().map(single).chain(self.shapes).collect()
    }
}

fn and_more(count: usize, noun: &str) -> String {
    match count {
        0 => String::new(),
        1 => format!(" and 1 more {noun}"),
        _ => format!(" and {count} more {noun}s"),
    }
}

fn locations(explanation: &Explanation, record: usize) -> impl Iterator<Item = CellLocation> {
    explanation.cells.iter().map(move |cell| CellLocation {
        field: cell.field.clone(),
        path: cell.path.clone(),
        value: serde_json::from_str(&cell.value).unwrap_or_default(),
        record,
    })
}
