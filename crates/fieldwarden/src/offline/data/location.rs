//! From what the user typed to a store and the containers in it.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use model::{ConnectionSpec, ContainerDef, DatastoreLocation, Selector};
use sources::{Access, Source};

use super::DataArgs;

const GLOB_SIGNS: [char; 4] = ['*', '?', '[', '{'];

/// What a path holds.
pub struct Found {
    pub source: Source,
    pub containers: Vec<ContainerDef>,
    pub warnings: Vec<String>,
    /// The last name of the folder that holds the containers.
    pub folder_name: String,
    /// The path is itself one container, rather than a folder of them.
    pub is_container: bool,
}

/// `path` is a file, a folder or a glob, on this machine or in an object store.
pub async fn find(path: &str, args: &DataArgs) -> Result<Found> {
    let (origin, path) = match path.split_once("://") {
        Some(("file", path)) => (None, path.to_owned()),
        Some((scheme, rest)) => {
            let (authority, key) = rest.split_once('/').unwrap_or((rest, ""));
            (Some((scheme, authority)), format!("/{key}"))
        }
        None => (None, path.to_owned()),
    };
    let open = async |folder: &str| -> Result<(Source, String)> {
        let (location, folder) = match origin {
            Some((scheme, authority)) => (in_store(scheme, authority, folder, args)?, format!("{authority}{folder}")),
            None => on_disk(folder)?,
        };
        let access = Access {
            allowed_dirs: vec!["/".into()],
            denied_dirs: Vec::new(),
            ambient_credentials: args.ambient_credentials,
        };
        let name = folder.trim_end_matches('/').rsplit('/').next().unwrap_or_default().to_owned();
        Ok((Source::open(&location, &access).await?, name))
    };
    let split_before = |end: usize| path.split_at(path[..end].rfind('/').map_or(0, |slash| slash + 1));
    let exists = origin.is_none() && Path::new(&path).exists();
    if let Some(sign) = path.find(GLOB_SIGNS).filter(|_| !exists) {
        let (folder, glob) = split_before(sign);
        let (source, folder_name) = open(folder).await?;
        let containers = vec![source.define_glob(glob, glob).await?];
        return Ok(Found { source, containers, warnings: Vec::new(), folder_name, is_container: true });
    }
    if origin.is_none() {
        Path::new(&path).metadata().with_context(|| format!("{path} cannot be read"))?;
    }
    let (folder, name) = split_before(path.len());
    let mut as_file = None;
    if !name.is_empty() && (origin.is_some() || !Path::new(&path).is_dir()) {
        let (source, folder_name) = open(folder).await?;
        match source.define_file(name).await {
            Ok(containers) => {
                let is_container = containers.len() == 1;
                return Ok(Found { source, containers, warnings: Vec::new(), folder_name, is_container });
            }
            // A store does not tell a folder from a file that is missing.
            Err(error) if origin.is_some() => as_file = Some(error),
            Err(error) => return Err(error.into()),
        }
    }
    let (source, folder_name) = open(&path).await?;
    let sources::Discovery { containers, warnings, .. } = source.discover(&[]).await?;
    let is_container = match containers.as_slice() {
        [] => return Err(as_file.map_or_else(|| anyhow!("{path} holds no data file"), Into::into)),
        [only] => only.selector.relative_path().is_empty() || matches!(only.selector, Selector::Pattern { .. }),
        _ => false,
    };
    Ok(Found { source, containers, warnings, folder_name, is_container })
}

fn on_disk(folder: &str) -> Result<(DatastoreLocation, String)> {
    let real = Path::new(".").join(folder).canonicalize().with_context(|| format!("{folder} cannot be read"))?;
    let real = real.to_str().context("the folder's name is not UTF-8")?.to_owned();
    let connection = ConnectionSpec { kind: "file".into(), uri: Some(real.clone()), ..ConnectionSpec::default() };
    Ok((DatastoreLocation { connection, ..DatastoreLocation::default() }, real))
}

/// Takes credentials from the variables that each cloud's own tools read. With none, the store must be public.
fn in_store(scheme: &str, authority: &str, folder: &str, args: &DataArgs) -> Result<DatastoreLocation> {
    let variable =
        |names: &[&str]| names.iter().find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()));
    let (mut secrets, mut parameters) = (Vec::new(), vec![("endpoint", args.endpoint.clone())]);
    let (kind, access_key) = match scheme {
        "s3" | "s3a" | "s3n" => {
            secrets.push(("secret_key", variable(&["AWS_SECRET_ACCESS_KEY"])));
            secrets.push(("credentials_payload", variable(&["AWS_SESSION_TOKEN"])));
            parameters.push(("region", variable(&["AWS_REGION", "AWS_DEFAULT_REGION"])));
            if args.endpoint.is_none() && !args.ambient_credentials {
                parameters.push(("endpoint", variable(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"])));
            }
            ("s3", variable(&["AWS_ACCESS_KEY_ID"]))
        }
        "gs" | "gcs" => {
            let key_file = variable(&["GOOGLE_APPLICATION_CREDENTIALS"]).map(std::fs::read_to_string).transpose();
            secrets.push(("credentials_payload", key_file.context("GOOGLE_APPLICATION_CREDENTIALS cannot be read")?));
            ("gcs", None)
        }
        "abfs" | "abfss" | "wasb" | "wasbs" | "az" => {
            let key = variable(&["AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY", "AZURE_STORAGE_SAS_TOKEN"]);
            let client_secret = variable(&["AZURE_CLIENT_SECRET"]).filter(|_| key.is_none());
            if client_secret.is_some() {
                parameters.push(("authentication_type", Some("SERVICE_PRINCIPAL".into())));
                parameters.push(("tenant_id", variable(&["AZURE_TENANT_ID"])));
                parameters.push(("client_id", variable(&["AZURE_CLIENT_ID"])));
            }
            secrets.push(("secret_key", key.or(client_secret)));
            (
                "abfs",
                variable(&["AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME"]).filter(|_| !authority.contains('@')),
            )
        }
        _ => bail!("{scheme}:// is not a store that can be read; use s3://, gs://, abfss:// or a local path"),
    };
    parameters.push(("authentication_type", args.ambient_credentials.then(|| "IAM_ROLE".into())));
    let connection = ConnectionSpec {
        kind: kind.into(),
        uri: Some(format!("{scheme}://{authority}")),
        access_key,
        parameters: parameters.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.into()))).collect(),
        ..ConnectionSpec::default()
    };
    let secrets = secrets.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.into()))).collect();
    Ok(DatastoreLocation { connection, secrets, root_path: Some(folder.to_owned()), ..DatastoreLocation::default() })
}
