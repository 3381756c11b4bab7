//! The worker's side: submits a job, follows it, and runs it again if the cluster lets it down.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use ballista_core::config::BALLISTA_JOB_NAME;
use ballista_core::serde::protobuf::scheduler_grpc_client::SchedulerGrpcClient;
use ballista_core::serde::protobuf::{
    CancelJobParams, CleanJobDataParams, ExecuteQueryParams, GetJobStatusParams, KeyValuePair, PartitionLocation,
    execute_query_params, execute_query_result, job_status,
};
use ballista_core::version::insert_version_header;
use datafusion::arrow::array::RecordBatch;
use engine::{Cluster, Error, Failure, Job};
use futures::stream::BoxStream;
use tokio::runtime::Handle;
use tonic::transport::Channel;

use crate::failure::Setback;
use crate::status::{Pages, Refusal};
use crate::{Address, LARGEST_MESSAGE, job_name, plans, results, terms};

const ATTEMPTS: usize = 4;
/// How long to wait for a scheduler with executors: before any work, and when there is work to lose.
const PATIENCE: Duration = Duration::from_secs(3);
const PATIENCE_IN_A_JOB: Duration = Duration::from_secs(30);
/// A job is unknown for a moment after it is submitted, and for good if the scheduler has started anew.
const UNKNOWN_FOR: Duration = Duration::from_secs(5);
const POLL: std::ops::Range<Duration> = Duration::from_millis(3)..Duration::from_millis(200);
const REPORT_EVERY: Duration = Duration::from_millis(500);

type Batches = BoxStream<'static, engine::Result<RecordBatch>>;

#[derive(Debug)]
pub struct Client {
    pages: Pages,
    calls: SchedulerGrpcClient<Channel>,
    service: Handle,
    threshold: u64,
    job_name: String,
    spool_dir: PathBuf,
}

impl Client {
    /// Connects only when there is work. Call this on a runtime that outlives the engine's work.
    pub fn new(scheduler: Address, threshold: u64, key_id: &str, spool_dir: PathBuf) -> engine::Result<Self> {
        let calls = SchedulerGrpcClient::new(scheduler.endpoint().connect_lazy());
        let calls = calls.max_decoding_message_size(LARGEST_MESSAGE).max_encoding_message_size(LARGEST_MESSAGE);
        let (pages, service) = (Pages::new(scheduler)?, Handle::current());
        Ok(Self { pages, calls, service, threshold, job_name: job_name(key_id), spool_dir })
    }

    async fn wait_for_slots(&self, patience: Duration) -> Result<usize, String> {
        let start = Instant::now();
        loop {
            let why = match self.pages.status().await {
                Ok(status) if status.executors.is_empty() => self.no_executor(),
                Ok(status) => return Ok(status.executors.iter().map(|executor| executor.slots).sum::<usize>().max(1)),
                Err(Refusal::OtherVersion(why)) => return Err(why),
                Err(Refusal::Unreachable(why)) => why,
            };
            if start.elapsed() > patience {
                return Err(why);
            }
            tokio::time::sleep(POLL.end).await;
        }
    }

    fn no_executor(&self) -> String {
        format!("The scheduler at {} has no executor", self.pages.address)
    }

    async fn attempt(&self, job: &Job, plan: Vec<u8>) -> Result<Batches, Setback> {
        let mut submitted = Submitted { client: self, id: self.submit(job, plan).await?, has_ended: false };
        let places = self.follow(job, &submitted.id).await?;
        submitted.has_ended = true;
        results::fetch(job, places, &self.spool_dir).await
    }

    async fn submit(&self, job: &Job, plan: Vec<u8>) -> Result<String, Setback> {
        let settings = [
            (BALLISTA_JOB_NAME, self.job_name.clone()),
            ("datafusion.execution.target_partitions", job.partitions.to_string()),
            (terms::KEY, serde_json::to_string(&job.terms).map_err(|error| error.to_string())?),
        ];
        let mut request = tonic::Request::new(ExecuteQueryParams {
            query: Some(execute_query_params::Query::PhysicalPlan(plan)),
            settings: settings.map(|(key, value)| KeyValuePair { key: key.into(), value: Some(value) }).into(),
            session_id: "fieldwarden".into(),
            operation_id: String::new(),
        });
        insert_version_header(request.metadata_mut());
        let answer = self.calls.clone().execute_query(request).await.map_err(|error| self.pages.unreachable(&error))?;
        match answer.into_inner().result {
            Some(execute_query_result::Result::Success(job)) => Ok(job.job_id),
            refusal => Err(format!("the scheduler refused the job: {refusal:?}").into()),
        }
    }

    /// Where the results are, once the job has succeeded.
    async fn follow(&self, job: &Job, id: &str) -> Result<Vec<PartitionLocation>, Setback> {
        let start = Instant::now();
        let (mut known, mut reported, mut staffed) = (start, start, start);
        loop {
            let answer = self.calls.clone().get_job_status(GetJobStatusParams { job_id: id.to_owned() }).await;
            let answer = answer.map_err(|error| self.pages.unreachable(&error))?.into_inner();
            match answer.status.and_then(|job| job.status) {
                Some(job_status::Status::Failed(failed)) => return Err(Setback::of_job(&failed.error)),
                Some(job_status::Status::Successful(done)) => match self.pages.job(id).await?.is_sound {
                    Some(true) => {
                        (job.progress)(1.0);
                        return Ok(done.partition_location);
                    }
                    Some(false) => return Err("after a retry, its stages did not fit together".to_owned().into()),
                    None => {}
                },
                Some(_) => known = Instant::now(),
                None => {}
            }
            if known.elapsed() > UNKNOWN_FOR {
                return Err("the scheduler no longer knows the job".to_owned().into());
            }
            if reported.elapsed() > REPORT_EVERY {
                let report = self.pages.job(id).await?;
                (job.progress)(report.done);
                reported = Instant::now();
                if report.executors > 0 {
                    staffed = reported;
                } else if staffed.elapsed() > PATIENCE_IN_A_JOB {
                    return Err(Setback::Lasting(Failure::Failed(self.no_executor())));
                }
            }
            tokio::time::sleep((start.elapsed() / 20).clamp(POLL.start, POLL.end)).await;
        }
    }
}

#[async_trait]
impl Cluster for Client {
    fn threshold(&self) -> u64 {
        self.threshold
    }

    async fn slots(&self) -> engine::Result<usize> {
        self.wait_for_slots(PATIENCE).await.map_err(Error::new)
    }

    async fn run(&self, job: &Job) -> Result<Batches, Failure> {
        let plan = plans::rehearse(job).map_err(|why| Failure::Unfit(Error::from(why).message))?;
        let mut attempt = 1;
        loop {
            match self.attempt(job, plan.clone()).await {
                Ok(batches) => return Ok(batches),
                Err(Setback::Lasting(failure)) => return Err(failure),
                Err(Setback::Passing(cause)) if attempt == ATTEMPTS => {
                    return Err(Failure::Failed(format!("A job on the cluster failed {ATTEMPTS} times: {cause}")));
                }
                Err(Setback::Passing(cause)) => tracing::warn!(cause, attempt, "running a job on the cluster again"),
            }
            attempt += 1;
            self.wait_for_slots(PATIENCE_IN_A_JOB).await.map_err(Failure::Failed)?;
        }
    }
}

/// When dropped, it has the job cancelled or its files deleted. The scheduler sees to that itself if the call is lost.
struct Submitted<'a> {
    client: &'a Client,
    id: String,
    has_ended: bool,
}

impl Drop for Submitted<'_> {
    fn drop(&mut self) {
        let (mut calls, job_id, has_ended) = (self.client.calls.clone(), std::mem::take(&mut self.id), self.has_ended);
        self.client.service.spawn(async move {
            if has_ended {
                drop(calls.clean_job_data(CleanJobDataParams { job_id, remove_stage_ids: Vec::new() }).await);
            } else {
                drop(calls.cancel_job(CancelJobParams { job_id }).await);
            }
        });
    }
}
