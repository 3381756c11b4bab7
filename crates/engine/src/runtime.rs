//! The threads and memory that all scans and profiles of a process share.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use datafusion::execution::memory_pool::{MemoryConsumer, MemoryPool, MemoryReservation};
use datafusion::execution::runtime_env::{RuntimeEnv, RuntimeEnvBuilder};
use datafusion::prelude::SessionContext;
use spark_sql::budget::Budget;
use tokio::runtime::{Handle, Runtime};
use tokio_util::task::AbortOnDropHandle;

use crate::memory::{Share, SplitPool};
use crate::metered::charged_async;
use crate::{Cluster, Error, Result};

const DEFAULT_MEMORY_LIMIT: usize = 2 << 30;
const DEFAULT_CHECK_TIME_LIMIT: Duration = Duration::from_secs(30);
/// Left unbounded, one merge of spilled runs takes the memory that the others need.
const FILES_MERGED_AT_ONCE: usize = 8;
/// Planning recurses over expressions and nested types.
const STACK_SIZE: usize = 32 << 20;

#[derive(Clone, Debug, Default)]
pub struct EngineSettings {
    /// Bytes for sorts, joins and kept state, past which they spill to disk. 2 GiB by default.
    pub memory_limit: Option<usize>,
    /// Where they spill. The system's temporary folder by default.
    pub spill_dir: Option<PathBuf>,
    /// The processor time that one check may take beyond what the size of its data allows. 30 seconds by default.
    pub check_time_limit: Option<Duration>,
}

/// Runs scans and profiles on threads of its own, so that its callers never wait behind CPU work.
///
/// Its methods may be awaited from any runtime. Dropping such a future stops the work.
#[derive(Clone, Debug)]
pub struct Engine {
    handle: Handle,
    env: Arc<RuntimeEnv>,
    pool: Arc<SplitPool>,
    threads: usize,
    memory_limit: usize,
    spill_dir: PathBuf,
    cluster: Option<Arc<dyn Cluster>>,
    check_time_limit: Duration,
    _runtime: Arc<Threads>,
}

#[derive(Debug)]
struct Threads(Option<Runtime>);

impl Drop for Threads {
    fn drop(&mut self) {
        // A plain drop would block, which panics inside another runtime.
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

/// An aborted task ends only where it awaits, so this also tells the loops that keep a thread for long.
struct StopOnDrop(Option<Budget>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.iter().for_each(Budget::stop);
    }
}

/// Lets the API and Postgres go first when the cores are busy. Only on Linux does this concern one thread alone.
fn give_way() {
    #[cfg(target_os = "linux")]
    // SAFETY: the call takes no pointer.
    unsafe {
        nix::libc::nice(10);
    }
}

impl Engine {
    pub fn new(settings: EngineSettings) -> Result<Self> {
        Self::with_threads(settings, std::thread::available_parallelism().map_or(1, usize::from))
    }

    pub fn with_threads(settings: EngineSettings, threads: usize) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(threads)
            .thread_name("engine")
            .thread_stack_size(STACK_SIZE)
            .on_thread_start(give_way)
            .enable_all()
            .build()?;
        let (handle, runtime) = (runtime.handle().clone(), Arc::new(Threads(Some(runtime))));
        let memory_limit = settings.memory_limit.unwrap_or(DEFAULT_MEMORY_LIMIT);
        // The rest is left for decoded batches, which the pool does not see.
        let pool = Arc::new(SplitPool::new(memory_limit / 10 * 7));
        let mut env = RuntimeEnvBuilder::new().with_max_spill_merge_fan_in(FILES_MERGED_AT_ONCE);
        if let Some(folder) = &settings.spill_dir {
            std::fs::create_dir_all(folder)?;
            env = env.with_temp_file_path(folder);
        }
        let spill_dir = settings.spill_dir.unwrap_or_else(std::env::temp_dir);
        let check_time_limit = settings.check_time_limit.unwrap_or(DEFAULT_CHECK_TIME_LIMIT);
        Ok(Self {
            handle,
            env: env.build_arc()?,
            pool,
            spill_dir,
            check_time_limit,
            threads,
            memory_limit,
            cluster: None,
            _runtime: runtime,
        })
    }

    /// The same engine, but sending large work to `cluster`.
    pub fn with_cluster(self, cluster: Arc<dyn Cluster>) -> Self {
        Self { cluster: Some(cluster), ..self }
    }

    pub(crate) fn cluster(&self) -> Option<&Arc<dyn Cluster>> {
        self.cluster.as_ref()
    }

    /// Starts `work` on the engine's threads at once. A panic becomes an error.
    pub fn run<T, W>(&self, work: W) -> impl Future<Output = Result<T>> + Send + use<T, W>
    where
        T: Send + 'static,
        W: Future<Output = Result<T>> + Send + 'static,
    {
        // Its caller's stop must reach it at once: to drop an aborted caller takes a thread, and this may hold them all.
        let budget = Budget::stoppable();
        let task = AbortOnDropHandle::new(self.handle.spawn(charged_async(budget.clone(), work)));
        let unfinished = StopOnDrop(Some(budget));
        async move {
            let (mut unfinished, ended) = (unfinished, task.await);
            // What it made may be used by later work.
            unfinished.0.take();
            ended.unwrap_or_else(|failure| match failure.try_into_panic() {
                Ok(panic) => Err(Error::from_panic(&*panic)),
                Err(_) => Err(Error::new("The engine is shutting down")),
            })
        }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    pub(crate) fn memory_limit(&self) -> usize {
        self.memory_limit
    }

    pub(crate) fn check_time_limit(&self) -> Duration {
        self.check_time_limit
    }

    /// A file that is deleted when it is dropped.
    pub(crate) fn temporary_file(&self, suffix: &str) -> Result<tempfile::NamedTempFile> {
        Ok(tempfile::Builder::new().prefix("rows").suffix(suffix).tempfile_in(&self.spill_dir)?)
    }

    /// An empty claim on the process's memory pool.
    pub(crate) fn reservation(&self, purpose: &str) -> MemoryReservation {
        MemoryConsumer::new(purpose).register(&(Arc::new(Share::new(&self.pool)) as Arc<dyn MemoryPool>))
    }

    pub(crate) fn pool(&self) -> &Arc<SplitPool> {
        &self.pool
    }

    /// Under a small limit, a merge must still have room for a few batches of each run.
    pub(crate) fn batch_size(&self) -> usize {
        (self.memory_limit / (4096 * self.threads)).clamp(512, 8192)
    }

    /// A session with no tables, for plans built from our own providers.
    pub fn session(&self) -> SessionContext {
        self.session_with(Share::of_plan(&self.pool))
    }

    pub(crate) fn session_with(&self, share: Arc<Share>) -> SessionContext {
        let env = RuntimeEnv { memory_pool: share, ..RuntimeEnv::clone(&self.env) };
        let mut state = spark_sql::session_builder().with_runtime_env(Arc::new(env)).build();
        let execution = &mut state.config_mut().options_mut().execution;
        // With one partition DataFusion chooses hash joins, which cannot spill.
        execution.target_partitions = self.threads.max(2);
        execution.sort_spill_reservation_bytes = (self.memory_limit / (16 * self.threads)).min(16 << 20);
        *state.config_mut() = state.config().clone().with_batch_size(self.batch_size());
        SessionContext::new_with_state(state)
    }
}
