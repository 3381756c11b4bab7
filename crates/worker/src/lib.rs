//! Runs queued operations and stores their results.

pub mod alerts;
mod clock;
mod computed;
mod enrichment;
mod error;
mod inferred;
mod kept;
mod masks;
mod operation;
mod profile;
mod runner;
mod scan;
mod scores;
mod service;
mod sync;
mod upkeep;

pub use clock::next_trigger;
pub use computed::check_sources;
pub use error::{Error, Result};
pub use masks::{holds_masked_values, masked_path, safe_message};
pub use runner::{Runner, check_context, definition};
pub use service::work;
pub use upkeep::keep_up;
