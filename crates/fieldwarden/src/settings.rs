//! The flags that several commands share.

use std::ffi::OsStr;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{BoolishValueParser, TypedValueParser};
use engine::EngineSettings;
use sources::Access;
use store::{Key, PgConnectOptions};
use url::Url;
use worker::alerts::{Alerts, Mailer};

/// Where the service keeps its state.
#[derive(clap::Args)]
pub struct StateArgs {
    /// The folder of the key, the admin token and the private Postgres
    #[arg(long, env = "FIELDWARDEN_DATA_DIR", value_name = "DIR", default_value = ".fieldwarden")]
    pub data_dir: PathBuf,
    /// Use this Postgres instead of a private one
    #[arg(long, env = "FIELDWARDEN_DATABASE_URL", hide_env_values = true, value_name = "URL", value_parser = Secret(database_url))]
    pub database_url: Option<PgConnectOptions>,
    /// The key that signs tokens and seals secrets, as 64 hexadecimal digits [default: the file `key` in the data folder]
    #[arg(long, env = "FIELDWARDEN_KEY", hide_env_values = true, value_name = "HEX", value_parser = Secret(key))]
    pub key: Option<Key>,
    /// The folder of `initdb` and `postgres` [default: the installed ones, else a downloaded copy]
    #[arg(long, env = "FIELDWARDEN_POSTGRES_BIN", value_name = "DIR")]
    pub postgres_bin: Option<PathBuf>,
}

/// What a process that reads users' data may reach and use.
#[derive(clap::Args)]
pub struct EngineArgs {
    /// A folder that `file` connections may read. Repeat the flag, or separate folders with `:`
    #[arg(long, env = "FIELDWARDEN_ALLOW_DIR", value_name = "DIR", value_delimiter = ':', value_parser = folder)]
    pub allow_dir: Vec<PathBuf>,
    /// Let connections use this machine's own cloud identity
    #[arg(long, env = "FIELDWARDEN_AMBIENT_CREDENTIALS", value_parser = BoolishValueParser::new())]
    pub ambient_credentials: bool,
    /// The memory that scans and profiles share, such as `4GiB`. Joins and sorts spill to disk beyond it
    #[arg(long, env = "FIELDWARDEN_MEMORY_LIMIT", value_name = "SIZE", value_parser = size)]
    pub memory_limit: Option<usize>,
    /// The processor time that one check may take, beyond what the size of its data allows [default: 30]
    #[arg(long, env = "FIELDWARDEN_CHECK_TIME_LIMIT", value_name = "SECONDS", value_parser = seconds)]
    pub check_time_limit: Option<Duration>,
}

impl EngineArgs {
    pub fn settings(&self, spill_dir: PathBuf) -> EngineSettings {
        EngineSettings {
            memory_limit: self.memory_limit,
            check_time_limit: self.check_time_limit,
            spill_dir: Some(spill_dir),
        }
    }

    pub fn access(&self, data_dir: &Path) -> Access {
        Access {
            allowed_dirs: self.allow_dir.clone(),
            denied_dirs: vec![data_dir.to_owned()],
            ambient_credentials: self.ambient_credentials,
        }
    }
}

/// How a server or worker runs operations.
#[derive(clap::Args)]
pub struct ReadArgs {
    #[command(flatten)]
    pub engine: EngineArgs,
    /// Send large scans and profiles to this `fieldwarden-cluster scheduler`. Needs a build with the feature `cluster`
    #[arg(long, env = "FIELDWARDEN_SCHEDULER", value_name = "HOST:PORT", value_parser = scheduler)]
    pub scheduler: Option<String>,
    /// The size of files from which a scan or profile is large. With 0, all are
    #[arg(long, env = "FIELDWARDEN_CLUSTER_THRESHOLD", value_name = "SIZE", default_value = "1GiB", value_parser = threshold)]
    pub cluster_threshold: u64,
    /// How many operations run at a time. Those of one datastore always run in order
    #[arg(long, env = "FIELDWARDEN_CONCURRENCY", value_name = "N", default_value = "4")]
    pub concurrency: NonZeroUsize,
}

/// How alerts reach people, and people the server.
#[derive(clap::Args)]
pub struct AlertArgs {
    /// Where people reach the server, for links and for signing in [default: the address that it listens on]
    #[arg(long, env = "FIELDWARDEN_PUBLIC_URL", value_name = "URL")]
    pub public_url: Option<Url>,
    /// The server for alerts by email, as `smtps://user:password@host` or `smtp://host:587?tls=required`
    #[arg(long, env = "FIELDWARDEN_SMTP_URL", hide_env_values = true, value_name = "URL", requires = "mail_from")]
    smtp_url: Option<String>,
    /// The sender of alerts by email
    #[arg(long, env = "FIELDWARDEN_MAIL_FROM", value_name = "ADDRESS", requires = "smtp_url")]
    mail_from: Option<String>,
}

impl AlertArgs {
    pub fn alerts(&self, own_address: &str) -> anyhow::Result<Alerts> {
        let mailer = self.smtp_url.as_ref().zip(self.mail_from.as_ref()).map(|(url, from)| Mailer::new(url, from));
        let public_url = self.public_url.as_ref().map_or(own_address, Url::as_str).trim_end_matches('/').to_owned();
        Ok(Alerts { public_url, mailer: mailer.transpose().map_err(anyhow::Error::msg)? })
    }
}

/// The identity provider through which people sign in.
#[derive(clap::Args)]
pub struct OidcArgs {
    /// An OpenID Connect provider. Register `<public URL>/api/auth/oidc/callback` with it
    #[arg(long, env = "FIELDWARDEN_OIDC_ISSUER", value_name = "URL", requires = "oidc_client_id", value_parser = issuer)]
    oidc_issuer: Option<String>,
    /// The name of this server at the provider
    #[arg(long, env = "FIELDWARDEN_OIDC_CLIENT_ID", value_name = "ID", requires = "oidc_issuer")]
    oidc_client_id: Option<String>,
    /// Its secret there, unless it is a public client
    #[arg(
        long,
        env = "FIELDWARDEN_OIDC_CLIENT_SECRET",
        hide_env_values = true,
        value_name = "SECRET",
        requires = "oidc_issuer"
    )]
    oidc_client_secret: Option<String>,
}

impl OidcArgs {
    pub fn provider(self) -> Option<api::Provider> {
        Some(api::Provider {
            issuer: self.oidc_issuer?,
            client_id: self.oidc_client_id?,
            client_secret: self.oidc_client_secret.map(Into::into),
        })
    }
}

/// Over plain HTTP, anyone on the way could hand out keys of their own.
fn issuer(text: &str) -> Result<String, String> {
    let is_safe =
        |url: Url| url.scheme() == "https" || matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]"));
    Url::parse(text).is_ok_and(is_safe).then(|| text.to_owned()).ok_or_else(|| "give an https:// address".into())
}

/// Parses a value without quoting it in the error, as clap otherwise does.
#[derive(Clone)]
pub struct Secret<T>(pub fn(&str) -> Option<T>);

impl<T: Clone + Send + Sync + 'static> TypedValueParser for Secret<T> {
    type Value = T;

    fn parse_ref(&self, command: &clap::Command, arg: Option<&clap::Arg>, value: &OsStr) -> Result<T, clap::Error> {
        value.to_str().and_then(self.0).ok_or_else(|| {
            let flag = arg.and_then(clap::Arg::get_long).unwrap_or_default();
            let form = if flag.ends_with("key") {
                "64 hexadecimal digits"
            } else {
                "like postgres://user:password@host/database"
            };
            command.clone().error(clap::error::ErrorKind::InvalidValue, format!("--{flag} must be {form}"))
        })
    }
}

fn database_url(text: &str) -> Option<PgConnectOptions> {
    text.parse().ok().filter(|_| text.starts_with("postgres://") || text.starts_with("postgresql://"))
}

pub fn key(text: &str) -> Option<Key> {
    Key::from_text(text).ok()
}

fn folder(text: &str) -> Result<PathBuf, String> {
    let folder = std::fs::canonicalize(text).map_err(|cause| cause.to_string())?;
    if folder.is_dir() { Ok(folder) } else { Err("it is not a folder".into()) }
}

/// Empty means none, as Compose gives it for a variable that is not set.
fn scheduler(text: &str) -> Result<String, &'static str> {
    #[cfg(feature = "cluster")]
    let checked = text.parse::<cluster::Address>().map(drop);
    #[cfg(not(feature = "cluster"))]
    let checked = Err("this build has no cluster support; build it with `--features cluster`");
    if text.is_empty() { Ok(()) } else { checked }.map(|()| text.to_owned())
}

fn threshold(text: &str) -> Result<u64, String> {
    if text == "0" { Ok(0) } else { size(text).map(|bytes| bytes as u64).map_err(|form| format!("{form}, or 0")) }
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .filter(|&seconds| seconds > 0)
        .map(Duration::from_secs)
        .ok_or("give a whole number of seconds from 1")
}

/// A number of bytes, with an optional unit: `512MiB`, `1.5GB`, `2g`.
pub fn size(text: &str) -> Result<usize, String> {
    let (number, unit) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(text.len()));
    let unit = unit.to_ascii_lowercase();
    let scale = |(power, prefix): (i32, &str)| match unit.strip_prefix(prefix)? {
        "" | "ib" => Some(1024_f64.powi(power)),
        "b" => Some(1000_f64.powi(power)),
        _ => None,
    };
    let bytes = (0..).zip(["", "k", "m", "g", "t"]).find_map(scale).zip(number.trim().parse::<f64>().ok());
    match bytes.map(|(scale, number)| scale * number) {
        Some(bytes) if bytes >= f64::from(1 << 20) => Ok(bytes as usize),
        _ => Err("give a size of at least 1MiB, such as 512MiB or 4GiB".into()),
    }
}
