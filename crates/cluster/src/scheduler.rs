//! Ballista's scheduler, with our codec and two pages. It holds no key, and reads no data.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use axum::extract::{Path, State};
use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use ballista_core::JobId;
use ballista_core::serde::protobuf::scheduler_grpc_server::SchedulerGrpcServer;
use ballista_scheduler::cluster::{BallistaCluster, JobState};
use ballista_scheduler::config::{SchedulerConfig, TaskDistributionPolicy};
use ballista_scheduler::scheduler_process::create_scheduler;
use ballista_scheduler::scheduler_server::{JobIdGenerator, SchedulerServer};
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use engine::{Error, Result};
use tokio::net::TcpListener;
use tonic::service::Routes;

use crate::codec::Codec;
use crate::status::{ExecutorStatus, JobReport, Status};
use crate::{LARGEST_MESSAGE, VERSION, audit, session_config};

/// A job that its worker has not asked about for this long is cancelled.
const ABANDONED_AFTER: Duration = Duration::from_secs(30);
/// Its worker fetches a finished job's results at once, and then has them deleted.
const RESULTS_KEPT_SECONDS: u64 = 3600;
const JOBS_KEPT_SECONDS: u64 = 60;

struct Scheduler {
    server: SchedulerServer<LogicalPlanNode, PhysicalPlanNode>,
    finished: Arc<dyn JobState>,
    last_asked: Mutex<HashMap<JobId, Instant>>,
}

/// Serves until the future is dropped. An executor that is silent for `executor_timeout` is taken for lost.
pub async fn serve(listener: TcpListener, executor_timeout: Duration) -> Result<()> {
    let address = listener.local_addr()?;
    let config = SchedulerConfig {
        bind_port: address.port(),
        task_distribution: TaskDistributionPolicy::RoundRobin,
        executor_timeout_seconds: executor_timeout.as_secs(),
        expire_dead_executor_interval_seconds: 1,
        // A worker gives up long before this.
        no_executors_grace_period_seconds: executor_timeout.as_secs() + 600,
        finished_job_data_clean_up_interval_seconds: RESULTS_KEPT_SECONDS,
        finished_job_state_clean_up_interval_seconds: JOBS_KEPT_SECONDS,
        override_config_producer: Some(Arc::new(session_config)),
        override_physical_codec: Some(Arc::new(Codec::default())),
        job_id_generator: Some(Arc::new(RandomIds)),
        ..SchedulerConfig::default()
    };
    let failed = |error| Error::new(format!("the scheduler cannot start: {error}"));
    let cluster = BallistaCluster::new_from_config(&config).await.map_err(failed)?;
    let finished = cluster.job_state();
    let server = create_scheduler(cluster, Arc::new(config)).await.map_err(failed)?;
    let calls = SchedulerGrpcServer::new(server.clone());
    let calls = calls.max_decoding_message_size(LARGEST_MESSAGE).max_encoding_message_size(LARGEST_MESSAGE);
    let scheduler = Arc::new(Scheduler { server, finished, last_asked: Mutex::default() });
    let pages = Router::new().route("/status", get(status)).route("/jobs/{id}", get(job)).with_state(scheduler.clone());
    let routes = Routes::new(calls).into_axum_router().merge(pages);
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    tracing::info!("scheduler {VERSION} listening on {address}");
    tokio::select! {
        ended = axum::serve(listener, routes.into_make_service_with_connect_info::<std::net::SocketAddr>()) => Ok(ended?),
        () = scheduler.watch() => Ok(()),
    }
}

async fn status(State(scheduler): State<Arc<Scheduler>>) -> Json<Status> {
    let (executors, running_jobs) = (scheduler.executors().await, scheduler.server.running_job_number());
    Json(Status { version: VERSION.to_owned(), executors, running_jobs })
}

async fn job(State(scheduler): State<Arc<Scheduler>>, Path(id): Path<String>) -> Json<JobReport> {
    let id = JobId::new(id);
    let mut report = JobReport { executors: scheduler.executors().await.len(), ..JobReport::default() };
    if let Some(running) = scheduler.server.state.task_manager.get_running_job_cache().get(&id) {
        scheduler.last_asked().insert(id, Instant::now());
        let graph = running.execution_graph.read().await;
        (report.done, report.is_sound) =
            (audit::done(graph.stages()), graph.is_successful().then(|| audit::is_sound(graph.stages())));
    } else if let Ok(Some(graph)) = scheduler.finished.get_execution_graph(&id).await {
        (report.done, report.is_sound) = (1.0, Some(audit::is_sound(graph.stages())));
    }
    Json(report)
}

impl Scheduler {
    async fn executors(&self) -> Vec<ExecutorStatus> {
        let known = self.server.state.executor_manager.get_executors_state().await.unwrap_or_default();
        let mut executors = Vec::new();
        for (executor, ..) in known {
            let address = format!("{}:{}", executor.host, executor.port);
            executors.push(ExecutorStatus { address, slots: executor.specification.vcores as usize });
        }
        executors.sort_by(|a, b| a.address.cmp(&b.address));
        executors
    }

    /// Logs the coming and going of executors, and cancels the jobs of workers that have died.
    async fn watch(&self) {
        let mut before = Vec::new();
        loop {
            let now: Vec<_> = self.executors().await.into_iter().map(|executor| executor.address).collect();
            now.iter()
                .filter(|&at| !before.contains(at))
                .for_each(|address| tracing::info!(address, "an executor joined"));
            before
                .iter()
                .filter(|&at| !now.contains(at))
                .for_each(|address| tracing::info!(address, "an executor left"));
            before = now;

            let running = self.server.state.task_manager.get_running_job_cache();
            self.last_asked().retain(|id, _| running.contains_key(id));
            for id in running.keys() {
                if self.last_asked().entry(id.clone()).or_insert_with(Instant::now).elapsed() > ABANDONED_AFTER {
                    tracing::warn!(job = %id, "cancelling a job whose worker has gone");
                    let _ = self.server.cancel_job(id.clone()).await;
                }
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    fn last_asked(&self) -> MutexGuard<'_, HashMap<JobId, Instant>> {
        self.last_asked.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An executor gives a job's rows to whoever knows its id, and Ballista's own ids follow the clock.
struct RandomIds;

#[async_trait]
impl JobIdGenerator for RandomIds {
    async fn next_id(&self) -> String {
        uuid::Uuid::new_v4().simple().to_string()
    }
}
