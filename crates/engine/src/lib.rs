//! Rules, scans, profiles and check inference. Knows no Postgres and no HTTP.

mod check;
mod cluster;
mod column;
mod computed;
mod error;
mod guard;
pub mod infer;
mod memory;
mod metered;
mod pass;
pub mod profile;
mod progress;
mod render;
mod rules;
mod runtime;
mod scan;
pub mod score;
mod values;

use std::sync::Arc;

use async_trait::async_trait;
use model::ContainerInfo;
use sources::Table;

pub use self::check::{
    ArrayMode, CoverageMode, FieldCount, References, RuleType, ValidCheck, quote_text, references, template_meaning,
    validate, validate_template,
};
pub use self::cluster::{Cluster, Datastores, Failure, Functions, Job, Performer, TaskExec};
pub use self::computed::{Computed, ComputedField, plan_field, quote_name};
pub use self::error::{Error, Result};
pub use self::guard::{Guard, Portion, Terms};
pub use self::profile::*;
pub use self::progress::Progress;
pub use self::rules::{judges_rows, rule_type, rule_types};
pub use self::runtime::{Engine, EngineSettings};
pub use self::scan::{RowFormat, ScanRequest};

/// The container that checks are about, and the others that they may read.
#[derive(Clone, Debug, Default)]
pub struct CheckContext {
    pub container: ContainerInfo,
    pub others: Vec<ContainerInfo>,
}

/// Opens the other containers of a [`CheckContext`], when a check comes to read one.
#[async_trait]
pub trait Catalog: Send + Sync {
    async fn open(&self, container_id: i64) -> Result<Arc<dyn Table>, String>;
}

/// The catalog of a container that stands alone.
pub struct NoCatalog;

#[async_trait]
impl Catalog for NoCatalog {
    async fn open(&self, container_id: i64) -> Result<Arc<dyn Table>, String> {
        Err(format!("Container id: {container_id} not found"))
    }
}
