//! Reads a database connection's settings, and refuses those that cannot or may not be used.

use std::path::PathBuf;

use model::{ConnectionSpec, ContainerDef, DatastoreLocation, Invalid, Secrets};
use secrecy::SecretString;

use crate::stores::{Access, Parameters, local_path, policy, secret, text};

pub(crate) const KINDS: &[&str] = &["postgresql", "timescale", "mysql", "mariadb", "sqlite"];

pub(super) const INCREMENTAL_FIELD: &str = "incremental_field_name";
pub(super) const INCREMENTAL_TYPE: &str = "incremental_identifier_type";
pub(super) const INFER_TYPES: &str = "infer_datatypes";
/// What a user can set on a table's container.
pub(crate) const SETTING_KEYS: &[&str] = &[INCREMENTAL_FIELD, INCREMENTAL_TYPE, INFER_TYPES];

/// How to reach a database server.
#[derive(Clone, Debug)]
pub(super) struct Server {
    pub host: String,
    pub port: u16,
    pub username: String,
    pub password: Option<SecretString>,
    pub tls: Tls,
    /// The certificates to trust, as PEM.
    pub root_certificate: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Tls {
    Disable,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

pub(crate) fn validate_connection(spec: &ConnectionSpec, secrets: &Secrets, access: &Access) -> Result<(), Invalid> {
    if spec.kind == "sqlite" {
        return sqlite_base(spec, access).map(drop);
    }
    // It would not be used, and a password in it would be stored and shown as it is.
    if text(&spec.uri).is_some() {
        return Err(Invalid::new(&["uri"], "give host, port, username and password in its place"));
    }
    Server::parse(spec, secrets).map(drop)
}

pub(crate) fn validate_location(location: &DatastoreLocation, access: &Access) -> Result<(), Invalid> {
    check_names(location)?;
    match location.connection.kind.as_str() {
        "sqlite" => sqlite_path(location, access).map(drop),
        "mysql" | "mariadb" if text(&location.database).or(text(&location.schema)).is_none() => {
            Err(Invalid::new(&["database"], "name the database to read"))
        }
        _ => Ok(()),
    }
}

pub(super) fn check_names(location: &DatastoreLocation) -> Result<(), Invalid> {
    without_nul("database", text(&location.database))?;
    without_nul("schema", text(&location.schema))
}

pub(crate) fn validate_overrides(def: &ContainerDef) -> Result<(), Invalid> {
    for (key, value) in def.overrides.iter().filter(|(_, value)| !value.is_null()) {
        let problem = match key.as_str() {
            INCREMENTAL_FIELD if !value.is_string() => "must be the name of a column",
            INCREMENTAL_TYPE if value != "last-modified" && value != "batch-value" => {
                "use last-modified or batch-value"
            }
            INFER_TYPES if !value.is_boolean() => "must be true or false",
            key if !SETTING_KEYS.contains(&key) => "is a setting of files, and this container is a table",
            _ => continue,
        };
        return Err(Invalid::new(&[key], problem));
    }
    Ok(())
}

impl Server {
    pub fn parse(spec: &ConnectionSpec, secrets: &Secrets) -> Result<Self, Invalid> {
        let required = |key, value| {
            without_nul(key, text(value))?;
            text(value).map(str::to_owned).ok_or_else(|| Invalid::new(&[key], format!("is required for {}", spec.kind)))
        };
        let host = required("host", &spec.host)?;
        policy::check_host(&host).map_err(|refusal| Invalid::new(&["host"], refusal.message))?;
        let parameters = Parameters::new(spec, &["sslmode", "ssl", "sslrootcert"])?;
        let root_certificate = parameters.get("sslrootcert")?.map(str::to_owned);
        if root_certificate.as_ref().is_some_and(|pem| !pem.contains("-----BEGIN CERTIFICATE-----")) {
            return Err(Parameters::invalid("sslrootcert", "give the certificate itself, as PEM, and not a path"));
        }
        let usual_port = if matches!(spec.kind.as_str(), "mysql" | "mariadb") { 3306 } else { 5432 };
        Ok(Self {
            host,
            port: spec.port.unwrap_or(usual_port),
            username: required("username", &spec.username)?,
            password: secret(secrets, "password").cloned(),
            tls: Tls::parse(&parameters, root_certificate.is_some())?,
            root_certificate,
        })
    }
}

impl Tls {
    fn parse(parameters: &Parameters, has_certificate: bool) -> Result<Self, Invalid> {
        let mode = parameters.get("sslmode")?.or(parameters.get("ssl")?);
        match mode.map(|mode| mode.to_ascii_lowercase().replace('_', "-")).as_deref() {
            Some("disable" | "disabled" | "false") => Ok(Self::Disable),
            None | Some("require" | "required" | "true") if has_certificate => Ok(Self::VerifyCa),
            None | Some("allow" | "prefer" | "preferred") => Ok(Self::Prefer),
            Some("require" | "required" | "true") => Ok(Self::Require),
            Some("verify-ca") => Ok(Self::VerifyCa),
            Some("verify-full" | "verify-identity") => Ok(Self::VerifyFull),
            Some(_) => Err(Parameters::invalid("sslmode", "use disable, prefer, require, verify-ca or verify-full")),
        }
    }
}

/// In the protocols a NUL ends a value, so what follows it would be read as another setting.
fn without_nul(key: &str, value: Option<&str>) -> Result<(), Invalid> {
    if value.is_some_and(|value| value.contains('\0')) {
        return Err(Invalid::new(&[key], "must not contain a NUL character"));
    }
    Ok(())
}

/// The database file, or a folder of such files. Clients that have no `uri` for databases send it as `host`.
pub(super) fn sqlite_base(spec: &ConnectionSpec, access: &Access) -> Result<PathBuf, Invalid> {
    let key = if text(&spec.uri).is_none() && text(&spec.host).is_some() { "host" } else { "uri" };
    let path = text(&spec.uri).or(text(&spec.host)).and_then(local_path);
    let message = "give the database file, or its folder, as file:///absolute/path";
    permitted(path.ok_or_else(|| Invalid::new(&[key], message))?, key, access)
}

/// The real path of the database file.
pub(super) fn sqlite_path(location: &DatastoreLocation, access: &Access) -> Result<PathBuf, Invalid> {
    let base = sqlite_base(&location.connection, access)?;
    if !base.is_dir() {
        return Ok(base);
    }
    let file = text(&location.database).map(|name| base.join(name));
    let file = file.map(|file| permitted(file, "database", access)).transpose()?.filter(|file| file.starts_with(&base));
    file.ok_or_else(|| Invalid::new(&["database"], "name a database file in the connection's folder"))
}

fn permitted(path: PathBuf, key: &str, access: &Access) -> Result<PathBuf, Invalid> {
    access
        .permit(&path)
        .map_err(|refusal| Invalid::new(&[key], format!("{} cannot be read: {refusal}", path.display())))
}
