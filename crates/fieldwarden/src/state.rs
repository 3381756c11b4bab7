//! The data folder, the key and the database, opened as the flags say.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use engine::Engine;
use store::local::{self, LocalPostgres};
use store::people::tokens;
use store::{Db, Key, PgConnectOptions, Store};
use worker::Runner;

use crate::key_file;
use crate::settings::{ReadArgs, StateArgs};

const CLOSE_PATIENCE: Duration = Duration::from_secs(2);

pub struct State {
    pub folder: PathBuf,
    pub store: Store,
    postgres: Option<LocalPostgres>,
}

impl State {
    /// For a server: creates whatever is missing, and runs the private Postgres unless there is a URL.
    pub async fn create(args: &StateArgs) -> Result<Self> {
        let folder = create_folder(&args.data_dir)?;
        let (options, postgres) = start(args).await?;
        let (key, is_new) = match key_file::stored(args)? {
            Some(key) => (key, false),
            None => (key_file::create(&key_file::path(args), &Key::generate())?, true),
        };
        let store = Store::connect(options, key).await;
        if is_new && matches!(store, Err(store::Error::WrongKey)) {
            let _ = fs::remove_file(key_file::path(args));
        }
        let store = explain(store, args)?;
        if is_new && tokens::any(&mut *store.acquire().await?).await? {
            let path = key_file::path(args);
            tracing::warn!("made a new key in {}; tokens of the earlier key no longer work", path.display());
            let _ = fs::remove_file(folder.join("admin.token"));
        }
        Ok(Self { folder, store, postgres })
    }

    /// For a process that joins a server, and so needs that server's key. None if its private Postgres is not running.
    pub async fn join(args: &StateArgs) -> Result<Option<Self>> {
        let Some(key) = key_file::stored(args)? else {
            bail!(
                "there is no key in {}; pass the server's --data-dir, or its key in FIELDWARDEN_KEY",
                args.data_dir.display()
            );
        };
        let Some(options) = running(args)? else { return Ok(None) };
        let store = explain(Store::connect(options, key).await, args)?;
        Ok(Some(Self { folder: create_folder(&args.data_dir)?, store, postgres: None }))
    }

    pub fn runner(&self, args: &ReadArgs) -> Result<Runner> {
        let spill_dir = self.folder.join("spill");
        if self.postgres.is_some() {
            // The folder is ours alone, so whatever is there was left by a crash.
            let _ = fs::remove_dir_all(&spill_dir);
        }
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&spill_dir)
            .with_context(|| cannot("create", &spill_dir))?;
        let engine = Engine::new(args.engine.settings(spill_dir.clone()))?;
        #[cfg(feature = "cluster")]
        let engine = match args.scheduler.as_deref().filter(|address| !address.is_empty()) {
            Some(address) => {
                crate::cluster::linked(engine, address, args.cluster_threshold, self.store.key(), &spill_dir)?
            }
            None => engine,
        };
        Ok(Runner::new(self.store.clone(), engine, args.engine.access(&self.folder)))
    }

    /// A new token of the admin, named after its purpose and the time.
    pub async fn issue_token(&self, purpose: &str) -> Result<String> {
        let name = format!("{purpose} {}", chrono::Utc::now().format("%F %T%.3f"));
        Ok(api::issue_admin_token(&self.store, self.store.key(), &name).await?)
    }

    /// Ends the connections, and then the private Postgres.
    pub async fn close(self) {
        let _ = tokio::time::timeout(CLOSE_PATIENCE, self.store.pool().close()).await;
    }
}

/// One connection, for a command that works on the database as a whole. Nothing is migrated.
pub struct Database {
    pub db: Db,
    _postgres: Option<LocalPostgres>,
}

impl Database {
    pub async fn existing(args: &StateArgs) -> Result<Self> {
        if args.database_url.is_none() {
            require_private_database(args)?;
        }
        Self::any(args).await
    }

    /// Creates the private Postgres if need be, and runs it unless a server does.
    pub async fn any(args: &StateArgs) -> Result<Self> {
        let (options, _postgres) = match running(args)? {
            Some(options) => (options, None),
            None => start(args).await?,
        };
        Ok(Self { db: store::schema::connect(&options).await.context("cannot open the database")?, _postgres })
    }
}

fn running(args: &StateArgs) -> Result<Option<PgConnectOptions>> {
    if args.database_url.is_some() { Ok(args.database_url.clone()) } else { Ok(local::attach(&args.data_dir)?) }
}

async fn start(args: &StateArgs) -> Result<(PgConnectOptions, Option<LocalPostgres>)> {
    if let Some(options) = &args.database_url {
        return Ok((options.clone(), None));
    }
    let postgres = LocalPostgres::start(&create_folder(&args.data_dir)?, args.postgres_bin.as_deref()).await?;
    Ok((postgres.connect_options(), Some(postgres)))
}

pub fn require_private_database(args: &StateArgs) -> Result<()> {
    let folder = &args.data_dir;
    ensure!(folder.join("postgres").exists(), "there is no database in {}; pass --database-url", folder.display());
    Ok(())
}

fn explain(store: store::Result<Store>, args: &StateArgs) -> Result<Store> {
    match store {
        Err(store::Error::WrongKey) if key_file::pending(args).exists() => {
            bail!("a rotation of the key was cut short; run `fieldwarden rotate-key` to finish it")
        }
        Err(error @ store::Error::WrongKey) => bail!(
            "{error}; put the right one in {} or FIELDWARDEN_KEY, or if it is lost run `fieldwarden rotate-key --lost`",
            key_file::path(args).display()
        ),
        other => other.context("cannot open the database"),
    }
}

pub fn create_folder(folder: &Path) -> Result<PathBuf> {
    let create = || {
        if !folder.exists() {
            fs::create_dir_all(folder)?;
            // Under root, Postgres runs as another user, who must be able to pass through.
            let mode = if nix::unistd::geteuid().is_root() { 0o711 } else { 0o700 };
            fs::set_permissions(folder, Permissions::from_mode(mode))?;
        }
        folder.canonicalize()
    };
    create().with_context(|| cannot("create the data folder", folder))
}

pub fn cannot(verb: &str, path: &Path) -> String {
    format!("cannot {verb} {}", path.display())
}
