//! The engine's errors on their way from an executor. Ballista passes on only text, inside much text of its own.

use ballista_core::error::BallistaError;
use datafusion::arrow::error::ArrowError;
use datafusion::error::DataFusionError;
use engine::Failure;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const OPENING: &str = "fieldwarden<";
const CLOSING: char = '>';

/// Why one attempt at a job gave no result.
pub(crate) enum Setback {
    /// The cluster's fault, so another attempt may succeed.
    Passing(String),
    Lasting(Failure),
}

impl From<String> for Setback {
    fn from(cause: String) -> Self {
        Self::Passing(cause)
    }
}

impl Setback {
    pub fn of_job(error: &str) -> Self {
        let marked = error.split_once(OPENING).and_then(|(_, rest)| rest.split_once(CLOSING));
        let failure =
            marked.and_then(|(text, _)| serde_json::from_str(&percent_decode_str(text).decode_utf8().ok()?).ok());
        failure.map_or_else(|| Self::Passing(error.chars().take(500).collect()), Self::Lasting)
    }
}

/// Marks an error of the data or the check. One of the network or a disk stays as it is, and is retried.
pub(crate) fn sorted_out(error: DataFusionError) -> DataFusionError {
    let may_pass = match error.find_root() {
        DataFusionError::IoError(_) => true,
        DataFusionError::External(cause) => cause.is::<BallistaError>(),
        DataFusionError::ArrowError(cause, _) => {
            matches!(**cause, ArrowError::IpcError(_) | ArrowError::IoError(..) | ArrowError::ExternalError(_))
        }
        _ => false,
    };
    if may_pass { error } else { marked(&error.into()) }
}

pub(crate) fn marked(failure: &Failure) -> DataFusionError {
    let json = serde_json::to_string(failure).unwrap_or_default();
    DataFusionError::Execution(format!("{OPENING}{}{CLOSING}", utf8_percent_encode(&json, NON_ALPHANUMERIC)))
}
