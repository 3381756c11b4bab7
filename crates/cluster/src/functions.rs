//! Functions that were made again from their recipe. Each keeps that, so that the scheduler can pass it on.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use datafusion::arrow::datatypes::{DataType, FieldRef};
use datafusion::error::Result;
use datafusion::logical_expr::function::{PartitionEvaluatorArgs, WindowUDFFieldArgs};
use datafusion::logical_expr::{
    ColumnarValue, PartitionEvaluator, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, WindowUDF,
    WindowUDFImpl,
};
use engine::Functions;

const RECIPES_KEPT: usize = 32;

/// The latest recipes' functions, since each call in each task names its recipe.
#[derive(Debug, Default)]
pub(crate) struct Kitchen(Mutex<VecDeque<Arc<Functions>>>);

impl Kitchen {
    pub fn make(&self, recipe: &[u8]) -> Result<Arc<Functions>> {
        let kept = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = kept().iter().find(|known| known.recipe == recipe) {
            return Ok(known.clone());
        }
        let mut made = Functions::rebuild(recipe)?;
        for function in made.scalars.values_mut() {
            *function =
                Arc::new(ScalarUDF::new_from_impl(Remade { recipe: made.recipe.clone(), function: function.clone() }));
        }
        for function in made.windows.values_mut() {
            *function =
                Arc::new(WindowUDF::new_from_impl(Remade { recipe: made.recipe.clone(), function: function.clone() }));
        }
        let (made, mut kept) = (Arc::new(made), kept());
        kept.push_front(made.clone());
        kept.truncate(RECIPES_KEPT);
        Ok(made)
    }
}

#[derive(PartialEq, Eq)]
pub(crate) struct Remade<F> {
    pub recipe: Bytes,
    function: Arc<F>,
}

impl<F: std::fmt::Debug> std::fmt::Debug for Remade<F> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.function.fmt(f)
    }
}

impl<F: Hash> Hash for Remade<F> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.function.hash(state);
    }
}

impl ScalarUDFImpl for Remade<ScalarUDF> {
    fn name(&self) -> &str {
        self.function.name()
    }

    fn signature(&self) -> &Signature {
        self.function.signature()
    }

    fn coerce_types(&self, types: &[DataType]) -> Result<Vec<DataType>> {
        self.function.coerce_types(types)
    }

    fn return_type(&self, types: &[DataType]) -> Result<DataType> {
        self.function.return_type(types)
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        self.function.invoke_with_args(call)
    }
}

impl WindowUDFImpl for Remade<WindowUDF> {
    fn name(&self) -> &str {
        self.function.name()
    }

    fn signature(&self) -> &Signature {
        self.function.signature()
    }

    fn partition_evaluator(&self, args: PartitionEvaluatorArgs) -> Result<Box<dyn PartitionEvaluator>> {
        self.function.partition_evaluator_factory(args)
    }

    fn field(&self, args: WindowUDFFieldArgs) -> Result<FieldRef> {
        self.function.field(args)
    }
}
