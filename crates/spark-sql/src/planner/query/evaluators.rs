//! Aggregates over windows, where DataFusion's own way would be wrong or slow.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ListArray, UInt32Array};
use arrow::buffer::OffsetBuffer;
use arrow::compute::{filter, is_not_null, take};
use arrow::datatypes::{DataType, Field, Schema};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{AggregateUDF, Expr, PartitionEvaluator, Volatility, WindowUDF, create_udwf};
use datafusion::physical_expr::aggregate::{AggregateExprBuilder, AggregateFunctionExpr};
use datafusion::physical_expr::expressions::Column;

use super::over_rows::Reducer;
use crate::columns::{Program, fresh_name};
use crate::error::Result;
use crate::typed::Typed;
use crate::{budget, limits};

fn window_function<E: PartitionEvaluator + 'static>(
    input: DataType,
    returns: DataType,
    evaluator: impl Fn() -> E + Send + Sync + 'static,
) -> Arc<WindowUDF> {
    let factory = Arc::new(move || Ok(Box::new(evaluator()) as Box<dyn PartitionEvaluator>));
    Arc::new(create_udwf(&fresh_name(), input, Arc::new(returns), Volatility::Immutable, factory))
}

/// A window function that runs an aggregate anew on each frame.
pub fn afresh(function: Arc<AggregateUDF>, input: &DataType, skip_nulls: bool) -> Result<Arc<WindowUDF>> {
    #[derive(Debug)]
    struct Afresh(AggregateFunctionExpr);

    impl PartitionEvaluator for Afresh {
        fn uses_window_frame(&self) -> bool {
            true
        }

        fn evaluate(&mut self, values: &[ArrayRef], frame: &Range<usize>) -> datafusion::error::Result<ScalarValue> {
            budget::spend(frame.len())?;
            let mut accumulator = self.0.create_accumulator()?;
            accumulator.update_batch(&[values[0].slice(frame.start, frame.len())])?;
            accumulator.evaluate()
        }
    }

    let schema = Arc::new(Schema::new(vec![Field::new("value", input.clone(), true)]));
    let builder = AggregateExprBuilder::new(function, vec![Arc::new(Column::new("value", 0))]);
    let aggregate = builder.schema(schema).alias("frame").with_ignore_nulls(skip_nulls).build()?;
    let returns = aggregate.field().data_type().clone();
    Ok(window_function(input.clone(), returns, move || Afresh(aggregate.clone())))
}

/// Computes a value from the array of a whole partition's values, and repeats it for each row.
#[derive(Debug)]
struct OncePerPartition(Program);

impl PartitionEvaluator for OncePerPartition {
    fn evaluate_all(&mut self, values: &[ArrayRef], rows: usize) -> datafusion::error::Result<ArrayRef> {
        let values = filter(&values[0], &is_not_null(&values[0])?)?;
        let field = Arc::new(Field::new_list_field(values.data_type().clone(), true));
        let array = ListArray::try_new(field, OffsetBuffer::from_lengths([values.len()]), values, None)?;
        let value = self.0.run(vec![Arc::new(array) as ArrayRef], 1)?;
        Ok(if !value.data_type().is_primitive() {
            limits::repeated(&value, rows)?
        } else {
            take(&value, &UInt32Array::from_value(0, rows), None)?
        })
    }
}

impl Reducer<'_> {
    /// If `value` comes from the array of a whole partition, as a median does, spares each row its copy of that array.
    pub fn once_per_partition(&mut self, value: Typed) -> Result<Typed> {
        let [(array, Expr::WindowFunction(call))] = &self.definitions[..] else { return Ok(value) };
        let frame = &call.params.window_frame;
        if call.fun.name() != "array_agg" || !frame.start_bound.is_unbounded() || !frame.end_bound.is_unbounded() {
            return Ok(value);
        }
        let (program, mut call) = (self.columns.program(&value.expr, [array])?, call.clone());
        let input = self.columns.typed(call.params.args[0].clone())?.data_type;
        call.fun = window_function(input, value.data_type, move || OncePerPartition(program.clone())).into();
        call.params.null_treatment = None;
        self.definitions.clear();
        Ok(Typed { units: value.units, ..self.define(Expr::WindowFunction(call))? })
    }
}
