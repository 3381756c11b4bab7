//! What the scheduler tells over plain HTTP, beside Ballista's own calls.

use std::error::Error;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Address, VERSION};

const TIMEOUT: Duration = Duration::from_secs(10);

/// `GET /status`. Whatever else changes, `version` must stay.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Status {
    pub version: String,
    pub executors: Vec<ExecutorStatus>,
    pub running_jobs: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ExecutorStatus {
    pub address: String,
    pub slots: usize,
}

/// `GET /jobs/{id}`. Asking also says that the job is still wanted.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct JobReport {
    /// From 0 to 1.
    pub done: f64,
    pub executors: usize,
    /// Once it has succeeded: whether each stage read exactly what the one before wrote.
    pub is_sound: Option<bool>,
}

pub(crate) enum Refusal {
    /// This may pass.
    Unreachable(String),
    OtherVersion(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Pages {
    pub address: Address,
    http: reqwest::Client,
}

impl Pages {
    pub fn new(address: Address) -> engine::Result<Self> {
        let http = reqwest::Client::builder().no_proxy().tls_built_in_root_certs(false).timeout(TIMEOUT);
        let http = http.redirect(reqwest::redirect::Policy::none()).build();
        Ok(Self { address, http: http.map_err(|error| engine::Error::new(error.to_string()))? })
    }

    pub async fn status(&self) -> Result<Status, Refusal> {
        let status: Status = self.get("status").await.map_err(Refusal::Unreachable)?;
        if status.version != VERSION {
            let (address, theirs) = (&self.address, status.version.escape_debug());
            return Err(Refusal::OtherVersion(format!(
                "The scheduler at {address} is version {theirs}, but this process is {VERSION}. Run one build on all machines"
            )));
        }
        Ok(status)
    }

    pub async fn job(&self, id: &str) -> Result<JobReport, String> {
        self.get(&format!("jobs/{id}")).await
    }

    pub fn unreachable(&self, error: &dyn Error) -> String {
        let cause = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
        format!("The scheduler at {} cannot be reached: {cause}", self.address)
    }

    async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, String> {
        let request = self.http.get(format!("http://{}/{path}", self.address));
        let answer = request.send().await.map_err(|error| self.unreachable(&error))?;
        let strange = |_| format!("What listens at {} is not a Fieldwarden scheduler", self.address);
        answer.error_for_status().map_err(strange)?.json().await.map_err(strange)
    }
}
