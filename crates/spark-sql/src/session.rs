//! The DataFusion session in which our plans give Spark's results.

use std::sync::Arc;

use datafusion::common::tree_node::Transformed;
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::execution::SessionStateBuilder;
use datafusion::logical_expr::LogicalPlan;
use datafusion::optimizer::{Optimizer, OptimizerConfig, OptimizerRule};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::prelude::SessionConfig;

use crate::budget;

/// Joins sort and merge, since a hash join cannot spill. DataFusion does so only with two partitions or more, so
/// whoever replaces this configuration must keep both settings.
pub fn session_builder() -> SessionStateBuilder {
    let mut config = SessionConfig::new();
    let options = config.options_mut();
    options.optimizer.prefer_hash_join = false;
    options.execution.target_partitions = options.execution.target_partitions.max(2);
    let logical = Optimizer::new().rules.into_iter().flat_map(|rule| [Arc::new(WithinBudget) as _, rule]);
    let physical = PhysicalOptimizer::new().rules.into_iter().flat_map(|rule| [Arc::new(WithinBudget) as _, rule]);
    SessionStateBuilder::new()
        .with_config(config)
        .with_optimizer_rules(logical.collect())
        .with_physical_optimizer_rules(physical.collect())
}

/// Stands between the optimizer's rules, which take minutes together on a plan of many wide steps.
#[derive(Debug)]
struct WithinBudget;

impl OptimizerRule for WithinBudget {
    fn name(&self) -> &str {
        "within_budget"
    }

    fn rewrite(&self, plan: LogicalPlan, _: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        budget::check()?;
        Ok(Transformed::no(plan))
    }
}

impl PhysicalOptimizerRule for WithinBudget {
    fn name(&self) -> &str {
        "within_budget"
    }

    fn optimize(&self, plan: Arc<dyn ExecutionPlan>, _: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        budget::check()?;
        Ok(plan)
    }

    fn schema_check(&self) -> bool {
        false
    }
}
