//! One attempt at an operation: its lease, its progress and how it ends.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use engine::Progress;
use model::Unreadable;
use store::containers::{self, StoredContainer};
use store::queue::{Claim, Counters, Ending, Job, Lease, Outcome, Stop};
use store::results::catalogue;
use store::{Transaction, word};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use crate::error::Halt;
use crate::{Error, Runner, enrichment, profile, scan, sync};

const ATTEMPTS: i32 = 3;
const HEARTBEAT: Duration = Duration::from_millis(500);

pub(crate) struct Operation {
    pub runner: Runner,
    pub lease: Lease,
    pub datastore_id: i64,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    stored: Outcome,
    /// Of the container that is being read.
    progress: Progress,
    is_profile: bool,
    finished_containers: Vec<i64>,
    /// By check, for those that a scan ran on new data only.
    skipped: HashMap<i64, Skipped>,
}

/// The files and rows that a scan did not judge again.
#[derive(Clone, Default)]
pub(crate) struct Skipped {
    pub files: Arc<HashSet<(String, String)>>,
    pub bound: Option<sources::NewerThan>,
}

pub(crate) async fn run(runner: Runner, claim: Claim, hand_back: CancellationToken) {
    let Claim { lease, datastore_id, job, attempt } = claim;
    let operation = Arc::new(Operation { runner, lease, datastore_id, tally: Mutex::default() });
    let (kind, start) = (job.as_ref().map_or("unknown", Job::kind), Instant::now());
    metrics::counter!("fieldwarden_operation_retries_total").increment(u64::from(attempt > 1));
    let ended = match job {
        Ok(job) if attempt <= ATTEMPTS => {
            tracing::info!(kind, datastore_id, attempt, "started");
            // A task of its own, so that neither its computing nor its panic reaches the heartbeat.
            let work = AbortOnDropHandle::new(tokio::spawn(operation.clone().work(job).in_current_span()));
            tokio::select! {
                ended = work => Some(ended.unwrap_or_else(|panic| Err(Error::Data(format!("Internal error: {panic}")).into()))),
                stop = operation.keep_lease() => Some(Err(stop.into())),
                () = hand_back.cancelled() => None,
            }
        }
        Ok(_) => Some(Err(Error::Data(format!(
            "The worker stopped during each of {ATTEMPTS} attempts. If it ran out of memory, set --memory-limit"
        ))
        .into())),
        Err(error) => Some(Err(error.into())),
    };
    let concluded = match ended {
        Some(ended) => operation.conclude(ended, attempt, kind, start).await,
        None => operation.lease.release(true).await,
    };
    if let Err(error) = concluded {
        tracing::warn!(%error, "the operation will be taken up again when its lease ends");
    }
}

impl Operation {
    pub fn skip(&self, check_id: i64, skipped: Skipped) {
        self.tally().skipped.insert(check_id, skipped);
    }

    pub fn skipped(&self, check_id: i64) -> Skipped {
        self.tally().skipped.get(&check_id).cloned().unwrap_or_default()
    }

    async fn work(self: Arc<Self>, job: Job) -> Result<(), Halt> {
        self.tally().is_profile = matches!(job, Job::Profile(_));
        match job {
            Job::Sync(job) => sync::run(&self, &job).await,
            Job::Profile(job) => profile::run(&self, &job).await,
            Job::Scan(job) => {
                scan::run(&self, &job).await?;
                enrichment::after_scan(&self, &job).await
            }
            Job::Materialize(job) => enrichment::materialize(&self, &job).await,
            Job::Export(job) => enrichment::export(&self, &job).await,
        }
    }

    async fn keep_lease(&self) -> Stop {
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            match self.lease.heartbeat(self.counters()).await {
                Ok(Ok(())) => {}
                Ok(Err(stop)) => return stop,
                Err(error) => tracing::warn!(%error, "the lease could not be renewed"),
            }
        }
    }

    async fn conclude(
        &self,
        ended: Result<(), Halt>,
        attempt: i32,
        kind: &'static str,
        start: Instant,
    ) -> store::Result<()> {
        let (mut outcome, containers) = {
            let tally = self.tally();
            (tally.stored.clone(), tally.finished_containers.clone())
        };
        let may_retry = |error: &Error| matches!(error, Error::Store(store::Error::Database(_))) && attempt < ATTEMPTS;
        let ending = match ended {
            Ok(()) => {
                outcome.counters.percent_complete = 100.0;
                outcome.result()
            }
            Err(Halt::Stopped(Stop::Aborted)) => Ending::Aborted,
            Err(Halt::Stopped(lost)) => {
                tracing::warn!("{lost}");
                return Ok(());
            }
            Err(Halt::Failed(error)) if may_retry(&error) => return self.retry(&error).await,
            Err(Halt::Failed(error)) => {
                outcome.notes.insert(0, error.to_string());
                Ending::Failure
            }
        };
        if let Err(error) = self.runner.rescore_containers(self.datastore_id, Some(&containers)).await {
            if may_retry(&error) {
                return self.retry(&error).await;
            }
            outcome.notes.push(format!("The quality scores were not updated: {error}"));
        }
        self.lease.finish(ending, &outcome).await?;
        let records = outcome.counters.records_processed;
        tracing::info!(result = word(ending), records, "ended");
        metrics::counter!("fieldwarden_operations_total", "type" => kind, "result" => word(ending)).increment(1);
        metrics::counter!("fieldwarden_records_processed_total", "type" => kind).increment(records);
        metrics::histogram!("fieldwarden_operation_duration_seconds", "type" => kind).record(start.elapsed());
        Ok(())
    }

    async fn retry(&self, error: &Error) -> store::Result<()> {
        tracing::warn!(%error, "trying again");
        self.lease.release(false).await
    }

    /// The containers that are still to do. What earlier attempts stored is counted.
    pub async fn remaining_containers(&self) -> Result<Vec<i64>, Halt> {
        let steps = self.lease.steps().await?;
        self.expect_containers(steps.len());
        if steps.is_empty() {
            self.note("There is no container to read. Run a sync first");
        }
        let remaining = steps.into_iter().filter_map(|step| match step.outcome {
            Some(outcome) => {
                self.count(Some(step.container_id), outcome);
                None
            }
            None => Some(step.container_id),
        });
        Ok(remaining.collect())
    }

    /// None if it has been deleted since the operation started.
    pub async fn container(&self, id: i64) -> Result<Option<StoredContainer>, Halt> {
        match containers::load(&mut *self.runner.store.acquire().await?, id).await {
            Err(store::Error::NotFound(_)) => Ok(self.deleted(id)),
            other => Ok(Some(other?)),
        }
    }

    /// The transaction for a container's results. None if the container has been deleted meanwhile.
    pub async fn begin_container(&self, id: i64) -> Result<Option<Transaction>, Halt> {
        let mut transaction = self.lease.begin(&[id]).await?;
        Ok(if catalogue::exists(&mut transaction, id).await? { Some(transaction) } else { self.deleted(id) })
    }

    fn deleted<T>(&self, container_id: i64) -> Option<T> {
        self.note(format!("Container {container_id} was deleted meanwhile, and has no result"));
        None
    }

    /// Makes a container's results visible, all at once.
    pub async fn commit_container(&self, mut transaction: Transaction, id: i64, outcome: Outcome) -> Result<(), Halt> {
        self.lease.finish_step(&mut transaction, id, &outcome).await?;
        self.lease.commit(transaction).await??;
        self.count(Some(id), outcome);
        Ok(())
    }

    pub fn expect_containers(&self, count: usize) {
        self.tally().stored.counters.total_containers = count as u64;
    }

    pub fn note(&self, note: impl Into<String>) {
        self.tally().stored.notes.push(note.into());
    }

    /// Adds what has been stored. A container that is named is scored again at the end.
    pub fn count(&self, container_id: Option<i64>, outcome: Outcome) {
        let mut tally = self.tally();
        tally.stored.add(outcome);
        tally.progress = Progress::default();
        tally.finished_containers.extend(container_id);
    }

    /// For the engine to report on the current container.
    pub fn progress(&self) -> Progress {
        self.tally().progress.clone()
    }

    fn counters(&self) -> Counters {
        let Tally { stored, progress, is_profile, .. } = &*self.tally();
        let mut counters = stored.counters;
        counters.records_processed += progress.rows();
        *if *is_profile { &mut counters.partitions_analyzed } else { &mut counters.partitions_scanned } +=
            progress.partitions();
        let done = (counters.containers_analyzed + stored.failures) as f64 + progress.fraction().min(1.0);
        counters.percent_complete = (100.0 * done / counters.total_containers.max(1) as f64).floor().min(99.0);
        counters
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Keeps the cause of a failure that is the container's own, and passes on one that is the service's.
pub(crate) fn own_failure<T>(result: crate::Result<T>) -> Result<Result<T, String>, Halt> {
    match result {
        Ok(value) => Ok(Ok(value)),
        Err(Error::Data(cause) | Error::Store(store::Error::Key(cause))) => Ok(Err(cause)),
        Err(error) => Err(error.into()),
    }
}

/// What to tell the user of a container that was read, or read in part.
pub(crate) fn notes_on(container: &str, unreadable: &[Unreadable], warnings: &[String]) -> Vec<String> {
    let unreadable = unreadable.iter().map(|file| format!("{} could not be read: {}", file.path, file.cause));
    let named = |note: String| if note.starts_with(container) { note } else { format!("{container}: {note}") };
    unreadable.chain(warnings.iter().cloned()).map(named).collect()
}

/// The outcome of a container of which nothing could be read.
pub(crate) fn failed(container: &str, cause: &str) -> Outcome {
    Outcome { notes: notes_on(container, &[], &[cause.to_owned()]), failures: 1, ..Outcome::default() }
}
