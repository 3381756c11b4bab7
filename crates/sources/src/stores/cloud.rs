//! What the connections to object stores have in common.
//!
//! A store that is built without credentials asks the machine's metadata service for some. So each service has an
//! enum of complete credentials, and only its `Ambient` variant, which needs the operator's consent, gets that far.

use std::sync::Arc;

use model::{ConnectionSpec, Invalid, Secrets};
use object_store::ObjectStore;
use object_store::client::SpawnedReqwestConnector;
use object_store::path::Path;
use url::Url;

use super::azure::Azure;
use super::gcs::Gcs;
use super::network::Patience;
use super::s3::S3;
use super::validate::is_name;
use super::{Access, Parameters, explain, object_path, policy, runtime, text};
use crate::{Error, Result};

/// A folder in a bucket, and how to sign in.
#[derive(Clone, Debug)]
pub(super) struct Cloud {
    /// The `uri` down to the bucket.
    origin: String,
    pub prefix: Path,
    service: Service,
}

#[derive(Clone, Debug)]
pub(super) enum Service {
    S3(S3),
    Azure(Azure),
    Gcs(Gcs),
}

/// The parts of a connection that every service reads.
pub(super) struct Request<'a> {
    /// What stands between `://` and the next slash.
    pub authority: &'a str,
    pub access_key: Option<&'a str>,
    pub secrets: &'a Secrets,
    pub parameters: Parameters<'a>,
    pub endpoint: Option<String>,
    pub authentication: Authentication,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Authentication {
    SharedKey,
    ServicePrincipal,
    Ambient,
}

impl Cloud {
    pub fn parse(spec: &ConnectionSpec, secrets: &Secrets, access: &Access) -> Result<Self, Invalid> {
        let (schemes, example, keys): (&[&str], _, &[&str]) = match spec.kind.as_str() {
            "s3" => (&["s3", "s3a", "s3n"], "s3://bucket", &["region", "role_arn", "external_id"]),
            "gcs" => (&["gs", "gcs"], "gs://bucket", &[]),
            _ => (
                &["abfss", "abfs", "wasbs", "wasb", "az"],
                "abfss://container@account.dfs.core.windows.net",
                &["tenant_id", "client_id"],
            ),
        };
        let bad_uri = || Invalid::new(&["uri"], format!("give the address as {example}"));
        let (scheme, rest) = text(&spec.uri).and_then(|uri| uri.split_once("://")).ok_or_else(bad_uri)?;
        let (authority, prefix) = rest.split_once('/').unwrap_or((rest, ""));
        let most_names = if spec.kind == "abfs" { 2 } else { 1 };
        if !schemes.contains(&scheme) || !authority.splitn(most_names, '@').all(is_name) || prefix.contains('?') {
            return Err(bad_uri());
        }
        let parameters = Parameters::new(spec, &[&["authentication_type", "endpoint"], keys].concat())?;
        let endpoint = parameters.get("endpoint")?.map(endpoint).transpose()?;
        let authentication = authentication(&parameters, &spec.kind, access)?;
        if authentication == Authentication::Ambient && endpoint.is_some() {
            return Err(Parameters::invalid(
                "endpoint",
                "the server's own identity is never sent to a custom endpoint",
            ));
        }
        let request =
            Request { authority, access_key: text(&spec.access_key), secrets, parameters, endpoint, authentication };
        let service = match spec.kind.as_str() {
            "s3" => Service::S3(S3::parse(&request)?),
            "gcs" => Gcs::parse(&request)?,
            _ => Service::Azure(Azure::parse(&request)?),
        };
        let prefix = object_path(prefix).map_err(|_| bad_uri())?;
        Ok(Self { origin: format!("{scheme}://{authority}"), prefix, service })
    }

    pub fn url(&self) -> String {
        format!("{}/{}", self.origin, self.prefix).trim_end_matches('/').to_owned()
    }

    /// Finds out what the connection leaves open.
    pub async fn complete(&mut self) {
        if let Service::S3(s3) = &mut self.service {
            s3.find_region().await;
        }
    }

    /// The whole bucket, which can be written to.
    pub fn build(&self, patience: Patience) -> Result<Arc<dyn ObjectStore>> {
        Ok(match &self.service {
            Service::S3(s3) => Arc::new(s3.build(patience)?),
            Service::Azure(azure) => Arc::new(azure.build(patience)?),
            Service::Gcs(gcs) => Arc::new(gcs.build(patience)?),
        })
    }
}

fn endpoint(written: &str) -> Result<String, Invalid> {
    let invalid = |message: &str| Parameters::invalid("endpoint", message);
    let url = Url::parse(written).map_err(|_| invalid("give a URL, such as https://storage.example.com:9000"))?;
    policy::check_url(&url).map_err(|refusal| invalid(&refusal.message))?;
    let plain = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "-._~/:[]%".contains(c));
    if !plain(url.as_str()) {
        return Err(invalid("give a host, port and path alone, without a user name, password or query"));
    }
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

fn authentication(parameters: &Parameters, kind: &str, access: &Access) -> Result<Authentication, Invalid> {
    let invalid = |message: &str| Err(Parameters::invalid("authentication_type", message));
    match parameters.get("authentication_type")?.map(str::to_ascii_uppercase).as_deref() {
        None | Some("SHARED_KEY") => Ok(Authentication::SharedKey),
        Some("SERVICE_PRINCIPAL") if kind == "abfs" => Ok(Authentication::ServicePrincipal),
        Some("IAM_ROLE") if access.ambient_credentials => Ok(Authentication::Ambient),
        Some("IAM_ROLE") => invalid(
            "IAM_ROLE uses the server's own cloud identity, which is off; give keys, \
             or start the server with --ambient-credentials",
        ),
        Some(_) => invalid("use SHARED_KEY, IAM_ROLE or, for abfs, SERVICE_PRINCIPAL"),
    }
}

/// The one client outside the address policy. It fetches the machine's own credentials, from addresses that only the
/// operator's environment chooses.
pub(super) fn identity_connector() -> SpawnedReqwestConnector {
    SpawnedReqwestConnector::new(runtime().clone())
}

pub(super) fn unusable(error: object_store::Error) -> Error {
    Error::new(format!("the connection's settings cannot be used: {}", explain(&error)))
}
