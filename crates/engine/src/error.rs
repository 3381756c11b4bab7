use std::any::Any;

use datafusion::error::DataFusionError;

/// Why a check, scan or profile could not run, in words for the user.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub message: String,
}

const LACK_OF_MEMORY: &str = "The memory limit was reached; raise --memory-limit or narrow the check.";

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into() }
    }

    pub(crate) fn is_lack_of_memory(&self) -> bool {
        self.message.starts_with(LACK_OF_MEMORY)
    }

    pub(crate) fn from_panic(panic: &(dyn Any + Send)) -> Self {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Self::new(format!("Internal error: {}", cause.unwrap_or("unknown cause")))
    }
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        match error.find_root() {
            DataFusionError::External(cause) => Self::new(cause.to_string()),
            DataFusionError::Execution(cause) => Self::new(cause),
            DataFusionError::ResourcesExhausted(cause) => Self::new(format!("{LACK_OF_MEMORY} {cause}")),
            other => Self::new(other.strip_backtrace()),
        }
    }
}

impl From<Error> for DataFusionError {
    fn from(error: Error) -> Self {
        Self::External(Box::new(error))
    }
}

macro_rules! from_display {
    ($($source:ty),*) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self::new(error.to_string())
            }
        }
    )*};
}

from_display!(
    arrow::error::ArrowError,
    parquet::errors::ParquetError,
    postcard::Error,
    serde_json::Error,
    sources::Error,
    spark_sql::SqlError,
    std::io::Error
);
