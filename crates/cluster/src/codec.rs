//! Plans as bytes: our operator and functions, and Ballista's own operators.

use std::sync::Arc;

use ballista_core::execution_plans::SortShuffleWriterExec;
use ballista_core::serde::BallistaPhysicalExtensionCodec;
use bytes::Bytes;
use datafusion::arrow::datatypes::Schema;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{internal_datafusion_err, internal_err};
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::logical_expr::{ScalarUDF, WindowUDF};
use datafusion::physical_expr::ScalarFunctionExpr;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties, Partitioning};
use datafusion_proto::physical_plan::{AsExecutionPlan, PhysicalExtensionCodec, PhysicalProtoConverterExtension};
use datafusion_proto::protobuf::{self, PhysicalPlanNode};
use engine::{Functions, TaskExec};
use prost::Message;

use crate::functions::{Kitchen, Remade};

#[derive(Clone, PartialEq, Message)]
struct Node {
    /// Given for a [`TaskExec`], whose order is the body. Without it the body is Ballista's.
    #[prost(message, optional, tag = "1")]
    gives: Option<protobuf::Schema>,
    #[prost(bytes = "vec", tag = "2")]
    body: Vec<u8>,
    /// For the functions that a shuffle partitions by, of which Ballista writes only the names.
    #[prost(bytes = "vec", tag = "3")]
    recipe: Vec<u8>,
}

#[derive(Debug, Default)]
pub(crate) struct Codec {
    /// On a worker: those that were made for the plan.
    own: Option<Arc<Functions>>,
    kitchen: Kitchen,
    ballista: BallistaPhysicalExtensionCodec,
}

impl Codec {
    pub fn with(own: Option<Arc<Functions>>) -> Self {
        Self { own, ..Self::default() }
    }

    pub fn write(&self, plan: Arc<dyn ExecutionPlan>) -> Result<Vec<u8>> {
        Ok(PhysicalPlanNode::try_from_physical_plan(plan, self)?.encode_to_vec())
    }

    pub fn read(&self, bytes: &[u8], context: &TaskContext) -> Result<Arc<dyn ExecutionPlan>> {
        <PhysicalPlanNode as AsExecutionPlan>::try_decode(bytes)?.try_into_physical_plan(context, self)
    }

    /// None for a function that every registry knows.
    fn recipe_of(&self, function: &ScalarUDF) -> Option<Bytes> {
        let own = self.own.as_ref().filter(|own| own.scalars.contains_key(function.name())).map(|own| &own.recipe);
        own.or(function.inner().downcast_ref::<Remade<ScalarUDF>>().map(|remade| &remade.recipe)).cloned()
    }

    fn recipe_of_shuffle(&self, node: &Arc<dyn ExecutionPlan>) -> Result<Option<Bytes>> {
        let writer = node.downcast_ref::<SortShuffleWriterExec>();
        let partitioning = writer.map_or(node.output_partitioning(), |writer| writer.shuffle_output_partitioning());
        let (Partitioning::Hash(keys, _), mut recipe) = (partitioning, None) else { return Ok(None) };
        for key in keys {
            key.apply(|part| {
                let call = part.downcast_ref::<ScalarFunctionExpr>();
                recipe = recipe.take().or_else(|| self.recipe_of(call?.fun()));
                Ok(TreeNodeRecursion::Continue)
            })?;
        }
        Ok(recipe)
    }
}

impl PhysicalExtensionCodec for Codec {
    fn try_encode(
        &self,
        node: Arc<dyn ExecutionPlan>,
        bytes: &mut Vec<u8>,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<()> {
        let mut encoded = Node::default();
        if let Some(task) = node.downcast_ref::<TaskExec>() {
            (encoded.gives, encoded.body) = (Some(task.schema().as_ref().try_into()?), task.order().to_vec());
        } else {
            encoded.recipe = self.recipe_of_shuffle(&node)?.unwrap_or_default().into();
            self.ballista.try_encode(node, &mut encoded.body, converter)?;
        }
        bytes.extend(encoded.encode_to_vec());
        Ok(())
    }

    fn try_decode(
        &self,
        bytes: &[u8],
        inputs: &[Arc<dyn ExecutionPlan>],
        context: &TaskContext,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let Node { gives, body, recipe } = Node::decode(bytes).map_err(|error| internal_datafusion_err!("{error}"))?;
        match (gives, inputs) {
            (Some(gives), [input]) => {
                Ok(Arc::new(TaskExec::new(body.into(), input.clone(), Arc::new(Schema::try_from(&gives)?))))
            }
            (Some(_), _) => internal_err!("TaskExec has one child"),
            (None, _) if recipe.is_empty() => self.ballista.try_decode(&body, inputs, context, converter),
            (None, _) => {
                let mut scalars = context.scalar_functions().clone();
                scalars.extend(self.kitchen.make(&recipe)?.scalars.clone());
                let (higher_order, aggregates, windows) = Default::default();
                let (id, config, runtime) =
                    (context.session_id(), context.session_config().clone(), context.runtime_env());
                let context = TaskContext::new(None, id, config, scalars, higher_order, aggregates, windows, runtime);
                self.ballista.try_decode(&body, inputs, &context, converter)
            }
        }
    }

    fn try_encode_udf(&self, function: &ScalarUDF, bytes: &mut Vec<u8>) -> Result<()> {
        bytes.extend_from_slice(&self.recipe_of(function).unwrap_or_default());
        Ok(())
    }

    fn try_decode_udf(&self, name: &str, recipe: &[u8]) -> Result<Arc<ScalarUDF>> {
        let made = if recipe.is_empty() { None } else { self.kitchen.make(recipe)?.scalars.get(name).cloned() };
        made.ok_or_else(|| internal_datafusion_err!("the function {name} is unknown"))
    }

    fn try_encode_udwf(&self, function: &WindowUDF, bytes: &mut Vec<u8>) -> Result<()> {
        let own = self.own.as_ref().filter(|own| own.windows.contains_key(function.name())).map(|own| &own.recipe);
        let recipe = own.or(function.inner().downcast_ref::<Remade<WindowUDF>>().map(|remade| &remade.recipe));
        bytes.extend_from_slice(recipe.map_or(&[], |recipe| recipe));
        Ok(())
    }

    fn try_decode_udwf(&self, name: &str, recipe: &[u8]) -> Result<Arc<WindowUDF>> {
        let made = if recipe.is_empty() { None } else { self.kitchen.make(recipe)?.windows.get(name).cloned() };
        made.ok_or_else(|| internal_datafusion_err!("the window function {name} is unknown"))
    }
}
