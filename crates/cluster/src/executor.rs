//! Ballista's executor, with our codec, threads and memory.

use std::net::{IpAddr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use ballista_executor::executor_server::TERMINATING;
use ballista_executor::metrics::ExecutorMetricCollectionPolicy;
use engine::{Datastores, Engine, Error, Result};
use tokio_util::sync::CancellationToken;

use crate::codec::Codec;
use crate::stage::Stages;
use crate::status::{Pages, Refusal};
use crate::{Address, LARGEST_MESSAGE, VERSION, job_name, session_config};

/// While one task waits for the store or the scheduler, another has the thread.
const SLOTS_PER_THREAD: usize = 2;
const RETRY: Duration = Duration::from_secs(1);
/// The results of its tasks leave with an executor, so there is little to wait for.
const LEAVING: Duration = Duration::from_secs(2);
const SWEEP_SECONDS: u64 = 3600;
/// For the files of a job whose scheduler died before it could have them deleted.
const FILES_KEPT_SECONDS: u64 = 2 * 24 * 3600;

pub struct Executor {
    pub scheduler: Address,
    /// Serves results on this port, and takes tasks on the next. With port 0, on any two.
    pub listen: SocketAddr,
    /// The host by which others reach it, if that is not where its connections come from.
    pub advertise: Option<String>,
    /// For shuffle files. Nothing else may use it.
    pub work_dir: PathBuf,
    pub engine: Engine,
    pub datastores: Arc<dyn Datastores>,
    pub key_id: String,
}

impl Executor {
    /// Works for the scheduler until `shutdown`, which SIGTERM must cancel. Waits for a scheduler that is away.
    pub async fn run(&self, shutdown: CancellationToken) -> Result<()> {
        let pages = Pages::new(self.scheduler.clone())?;
        while let Some(found) = shutdown.run_until_cancelled(wait_for(&pages)).await {
            found?;
            let config = self.config()?;
            let (scheduler, port, task_port, slots) = (&self.scheduler, config.port, config.grpc_port, config.vcores);
            tracing::info!(port, task_port, slots, "executor {VERSION} joining the scheduler at {scheduler}");
            TERMINATING.store(false, Ordering::Release);
            let ended = tokio::select! {
                ended = start_executor_process(Arc::new(config)) => ended,
                () = async { shutdown.cancelled().await; tokio::time::sleep(LEAVING).await } => Ok(()),
            };
            match ended {
                _ if shutdown.is_cancelled() => break,
                Err(error) if pages.status().await.is_ok() => {
                    return Err(Error::new(format!(
                        "cannot join the scheduler at {scheduler}, which must reach this executor's ports (see --listen and --advertise): {error}"
                    )));
                }
                _ => tracing::warn!("lost the scheduler"),
            }
            shutdown.run_until_cancelled(tokio::time::sleep(RETRY)).await;
        }
        Ok(())
    }

    fn config(&self) -> Result<ExecutorProcessConfig> {
        let ((port, grpc_port), endpoint) = (self.ports()?, self.scheduler.endpoint());
        let (engine, performer) = (self.engine.clone(), self.engine.performer(self.datastores.clone()));
        let runtime = engine.session().runtime_env();
        Ok(ExecutorProcessConfig {
            bind_host: match self.listen.ip() {
                IpAddr::V4(address) => address.to_string(),
                IpAddr::V6(address) => format!("[{address}]"),
            },
            external_host: self.advertise.clone().or_else(|| match self.listen.ip() {
                address if address.is_unspecified() => None,
                IpAddr::V4(address) => Some(address.to_string()),
                IpAddr::V6(address) => Some(format!("[{address}]")),
            }),
            port,
            grpc_port,
            scheduler_host: self.scheduler.host.clone(),
            scheduler_port: self.scheduler.port,
            // The scheduler names itself in each task, by a host that need not lead to it from here.
            override_create_grpc_client_endpoint: Some(Arc::new(move |_| Ok(endpoint.clone()))),
            vcores: SLOTS_PER_THREAD * engine.threads(),
            work_dir: Some(self.work_dir.to_string_lossy().into_owned()),
            job_data_clean_up_interval_seconds: SWEEP_SECONDS,
            job_data_ttl_seconds: FILES_KEPT_SECONDS,
            grpc_max_decoding_message_size: LARGEST_MESSAGE as u32,
            grpc_max_encoding_message_size: LARGEST_MESSAGE as u32,
            executor_heartbeat_interval_seconds: 1,
            metric_collection_policy: ExecutorMetricCollectionPolicy::Off,
            // Tasks share the engine's pool instead.
            memory_pool_size: Some(0),
            override_runtime_producer: Some(Arc::new(move |_| Ok(runtime.clone()))),
            override_config_producer: Some(Arc::new(session_config)),
            override_physical_codec: Some(Arc::new(Codec::default())),
            override_execution_engine: Some(Arc::new(Stages { engine, performer, job_name: job_name(&self.key_id) })),
            ..ExecutorProcessConfig::default()
        })
    }

    /// Ballista would not say which port is taken, nor which it got for port 0.
    fn ports(&self) -> Result<(u16, u16)> {
        let bind = |port: u16| {
            let address = SocketAddr::new(self.listen.ip(), port);
            TcpListener::bind(address)
                .map_err(|cause| Error::new(format!("cannot listen on {address} (set with --listen): {cause}")))
        };
        let first = self.listen.port();
        let (results, tasks) = (bind(first)?, bind(if first == 0 { 0 } else { first.saturating_add(1) })?);
        Ok((results.local_addr()?.port(), tasks.local_addr()?.port()))
    }
}

async fn wait_for(pages: &Pages) -> Result<()> {
    let mut said = String::new();
    loop {
        match pages.status().await {
            Ok(_) => return Ok(()),
            Err(Refusal::OtherVersion(why)) => return Err(Error::new(why)),
            Err(Refusal::Unreachable(why)) if why != said => {
                tracing::warn!("{why}. Waiting for it");
                said = why;
            }
            Err(Refusal::Unreachable(_)) => {}
        }
        tokio::time::sleep(RETRY).await;
    }
}
