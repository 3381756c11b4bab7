//! Runs one scan or profile on many machines, on Apache Ballista.
//!
//! A worker hands the engine a [`Client`], which submits its plans to a [`scheduler`]. An [`executor`] runs their tasks.

mod address;
mod audit;
mod client;
mod codec;
pub mod executor;
mod failure;
mod functions;
mod plans;
mod results;
pub mod scheduler;
mod stage;
mod status;
mod terms;

use ballista_core::config::{BALLISTA_CLIENT_GRPC_MAX_MESSAGE_SIZE, BALLISTA_CLIENT_IO_RETRY_WAIT_TIME_MS};
use ballista_core::extension::SessionConfigExt;
use datafusion::prelude::SessionConfig;

pub use self::address::Address;
pub use self::client::Client;

/// Every process of a cluster must have the same.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("SOURCE_HASH"));

/// A job names every file that it reads.
const LARGEST_MESSAGE: usize = 1 << 30;

/// The name of each job. It reaches the executors, which take only jobs of their own version and key.
fn job_name(key_id: &str) -> String {
    format!("Fieldwarden {VERSION} with key {key_id}")
}

/// What the scheduler and executors start each job's settings from.
fn session_config() -> SessionConfig {
    SessionConfig::new_with_ballista()
        .with_option_extension(terms::Setting::default())
        .set_usize(BALLISTA_CLIENT_GRPC_MAX_MESSAGE_SIZE, LARGEST_MESSAGE)
        .set_usize(BALLISTA_CLIENT_IO_RETRY_WAIT_TIME_MS, 200)
        // A task then takes one slot, and a lost one costs least.
        .set_usize(ballista_core::config::BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK, 1)
}
