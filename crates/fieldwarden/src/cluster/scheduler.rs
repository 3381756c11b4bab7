use std::time::Duration;

use anyhow::{Context, Result};
use clap::value_parser;
use tokio::net::TcpListener;

use crate::shutdown::Shutdown;

#[derive(clap::Args)]
pub struct Args {
    /// Where workers and executors reach it. The port asks for no password, so keep it on a private network
    #[arg(long, env = "FIELDWARDEN_SCHEDULER_LISTEN", value_name = "HOST:PORT", default_value = "127.0.0.1:50050")]
    listen: String,
    /// How long an executor may be silent before its tasks go to others
    #[arg(long, env = "FIELDWARDEN_EXECUTOR_TIMEOUT", value_name = "SECONDS", default_value = "15", value_parser = value_parser!(u32).range(3..=3600))]
    executor_timeout: u32,
}

pub async fn run(args: Args) -> Result<()> {
    let shutdown = Shutdown::on_signal(Duration::ZERO)?;
    let listener = TcpListener::bind(&args.listen).await;
    let listener = listener.with_context(|| format!("cannot listen on {} (set with --listen)", args.listen))?;
    let serving = cluster::scheduler::serve(listener, Duration::from_secs(args.executor_timeout.into()));
    Ok(shutdown.asked.run_until_cancelled(serving).await.unwrap_or(Ok(()))?)
}
