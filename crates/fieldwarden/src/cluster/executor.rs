use std::fs::{self, DirBuilder, File};
use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use cluster::Address;
use cluster::executor::Executor;
use engine::Engine;
use tempfile::TempDir;

use super::datastores::Stored;
use crate::settings::{EngineArgs, StateArgs};
use crate::shutdown::Shutdown;
use crate::state::{State, cannot};

const FOLDER_PREFIX: &str = "fieldwarden-executor-";

#[derive(clap::Args)]
pub struct Args {
    /// The scheduler to work for
    #[arg(long, env = "FIELDWARDEN_SCHEDULER", value_name = "HOST:PORT", default_value = "127.0.0.1:50050")]
    scheduler: Address,
    /// Where it serves results. It takes tasks on the next port. Neither asks for a password, so keep them on a private network
    #[arg(long, env = "FIELDWARDEN_EXECUTOR_LISTEN", value_name = "IP:PORT", default_value = "127.0.0.1:0")]
    listen: SocketAddr,
    /// The host by which others reach it [default: the address that it listens on, or else connects from]
    #[arg(long, env = "FIELDWARDEN_ADVERTISE", value_name = "HOST")]
    advertise: Option<String>,
    /// How many threads run tasks [default: one for each core]
    #[arg(long, env = "FIELDWARDEN_THREADS", value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Where it keeps shuffled and spilled rows [default: `executors` in the data folder]
    #[arg(long, env = "FIELDWARDEN_WORK_DIR", value_name = "DIR")]
    work_dir: Option<PathBuf>,
    #[command(flatten)]
    state: StateArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

pub async fn run(args: Args) -> Result<()> {
    let shutdown = Shutdown::on_signal(Duration::ZERO)?;
    let state = State::join(&args.state).await?.with_context(|| {
        format!("no server is running in {}; start one, or pass --database-url", args.state.data_dir.display())
    })?;
    let parent = args.work_dir.unwrap_or_else(|| state.folder.join("executors"));
    let (folder, _lock) = own_folder(&parent).with_context(|| cannot("use", &parent))?;
    let work_dir = folder.path().join("shuffle");
    fs::create_dir(&work_dir)?;
    let threads = args.threads.or(std::thread::available_parallelism().ok()).map_or(1, usize::from);
    let mut access = args.engine.access(&state.folder);
    access.denied_dirs.push(folder.path().to_owned());
    let executor = Executor {
        scheduler: args.scheduler,
        listen: args.listen,
        advertise: args.advertise,
        work_dir,
        engine: Engine::with_threads(args.engine.settings(folder.path().join("spill")), threads)?,
        datastores: Arc::new(Stored::new(state.store.clone(), access)),
        key_id: super::key_id(state.store.key()),
    };
    let ended = executor.run(shutdown.asked).await;
    state.close().await;
    Ok(ended?)
}

/// A new folder, locked while the process lives. Those that killed executors left beside it are deleted.
fn own_folder(parent: &Path) -> std::io::Result<(TempDir, File)> {
    DirBuilder::new().recursive(true).mode(0o700).create(parent)?;
    // Or one executor could take another's folder for a leftover in the moment before it is locked.
    let turn = File::open(parent)?;
    turn.lock()?;
    for entry in fs::read_dir(parent)?.flatten() {
        let is_free = || File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok());
        if entry.file_name().to_string_lossy().starts_with(FOLDER_PREFIX) && is_free() {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    let mut builder = tempfile::Builder::new();
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let folder = builder.prefix(FOLDER_PREFIX).permissions(private).tempdir_in(parent)?;
    let lock = File::open(folder.path())?;
    lock.lock()?;
    Ok((folder, lock))
}
