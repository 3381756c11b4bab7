//! The `fieldwarden-cluster` command, and a worker's link to it.

mod datastores;
mod executor;
mod scheduler;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use clap::Parser;
use engine::Engine;
use store::Key;

use crate::logging;

/// At `info`, Ballista logs every plan. It also warns of each stage that has no metrics.
const LOG_FILTER: &str = "info,sqlx=warn,ballista=warn,ballista_scheduler::state::execution_stage=error";
/// Decoding a plan recurses.
const STACK_SIZE: usize = 32 << 20;

/// Runs Fieldwarden's large scans and profiles on many machines.
#[derive(Parser)]
#[command(name = "fieldwarden-cluster", version = cluster::VERSION)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    logging: logging::Args,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Run the one process that deals tasks out to executors
    Scheduler(scheduler::Args),
    /// Run tasks for a scheduler. It needs the workers' database and key
    Executor(Box<executor::Args>),
}

pub fn main() -> ExitCode {
    let Cli { command, logging } = Cli::parse();
    crate::launch(|| {
        logging.start(LOG_FILTER)?;
        let runtime = tokio::runtime::Builder::new_multi_thread().thread_stack_size(STACK_SIZE).enable_all().build()?;
        runtime.spawn(crate::keepalive::keep_alive());
        let ended = match command {
            Command::Scheduler(args) => runtime.block_on(scheduler::run(args)),
            Command::Executor(args) => runtime.block_on(executor::run(*args)),
        };
        runtime.shutdown_background();
        ended.map(|()| ExitCode::SUCCESS)
    })
}

/// The engine, sending data of at least `threshold` bytes to the scheduler.
pub(crate) fn linked(engine: Engine, scheduler: &str, threshold: u64, key: &Key, spool_dir: &Path) -> Result<Engine> {
    let address = scheduler.parse().map_err(|why| anyhow!("--scheduler: {why}"))?;
    tracing::info!(threshold, "large scans and profiles go to the scheduler at {address}");
    Ok(engine.with_cluster(Arc::new(cluster::Client::new(address, threshold, &key_id(key), spool_dir.to_owned())?)))
}

fn key_id(key: &Key) -> String {
    key.id().iter().map(|byte| format!("{byte:02x}")).collect()
}
