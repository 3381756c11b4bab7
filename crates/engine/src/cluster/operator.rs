//! The operator that carries an order through a cluster's plans.

use std::fmt;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use bytes::Bytes;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, Partitioning, PlanProperties,
};
use futures::stream::BoxStream;

/// Carries out an order on one partition of the operator's input.
pub type Performer =
    Arc<dyn Fn(Bytes, SendableRecordBatchStream) -> BoxStream<'static, Result<RecordBatch>> + Send + Sync>;

/// Only an executor looks into its order, and no log shows it.
#[derive(Clone)]
pub struct TaskExec {
    order: Bytes,
    input: Arc<dyn ExecutionPlan>,
    properties: Arc<PlanProperties>,
    performer: Option<Performer>,
}

impl TaskExec {
    pub fn new(order: Bytes, input: Arc<dyn ExecutionPlan>, gives: SchemaRef) -> Self {
        let properties = PlanProperties::new(
            EquivalenceProperties::new(gives),
            Partitioning::UnknownPartitioning(input.output_partitioning().partition_count()),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        Self { order, input, properties: Arc::new(properties), performer: None }
    }

    pub fn order(&self) -> &[u8] {
        &self.order
    }

    pub fn performed_by(self, performer: Performer) -> Self {
        Self { performer: Some(performer), ..self }
    }
}

impl fmt::Debug for TaskExec {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl DisplayAs for TaskExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for TaskExec {
    fn name(&self) -> &str {
        "TaskExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.input]
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        let input = children.pop().ok_or_else(|| DataFusionError::Internal("TaskExec needs a child".into()))?;
        Ok(Arc::new(Self { performer: self.performer.clone(), ..Self::new(self.order.clone(), input, self.schema()) }))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let perform = self.performer.as_ref().ok_or_else(|| DataFusionError::Internal("not an executor".into()))?;
        let batches = perform(self.order.clone(), self.input.execute(partition, context)?);
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
    }
}
