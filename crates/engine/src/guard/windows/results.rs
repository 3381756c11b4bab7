//! Counts a window's results as they are made, since one long value may be that of a great many rows.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use arrow::array::ArrayRef;
use arrow::datatypes::{FieldRef, SchemaRef};
use datafusion::common::{ScalarValue, exec_err, internal_err};
use datafusion::error::Result;
use datafusion::execution::memory_pool::MemoryReservation;
use datafusion::logical_expr::window_state::WindowAggState;
use datafusion::logical_expr::{Accumulator, LimitEffect, PartitionEvaluator, Volatility, create_udaf};
use datafusion::physical_expr::aggregate::{AggregateExprBuilder, AggregateFunctionExpr};
use datafusion::physical_expr::window::{
    PlainAggregateWindowExpr, SlidingAggregateWindowExpr, StandardWindowExpr, StandardWindowFunctionExpr, WindowExpr,
};
use spark_sql::bytes_of;

use super::COPIES;
use crate::guard::runs::Exprs;
use crate::guard::widths::varies;

/// The pool is asked for so much at a time.
const CLAIM_STEP: usize = 64 << 10;

#[derive(Debug)]
pub(super) struct Results {
    memory: MemoryReservation,
    bytes: AtomicUsize,
    overflowed: AtomicBool,
    in_sight: Arc<AtomicUsize>,
}

impl Results {
    /// `in_sight` is told how many rows a function has before it.
    pub fn new(memory: MemoryReservation, in_sight: Arc<AtomicUsize>) -> Arc<Self> {
        Arc::new(Self { memory, bytes: 0.into(), overflowed: false.into(), in_sight })
    }

    /// The same calls, but counted here.
    pub fn counted(
        self: &Arc<Self>,
        calls: &[Arc<dyn WindowExpr>],
        input: &SchemaRef,
    ) -> Result<Vec<Arc<dyn WindowExpr>>> {
        calls.iter().map(|call| self.call(call, input)).collect()
    }

    /// For when the results so far have been handed on.
    pub fn clear(&self) {
        self.bytes.store(0, Relaxed);
        self.memory.free();
    }

    pub fn overflowed(&self) -> bool {
        self.overflowed.load(Relaxed)
    }

    fn call(self: &Arc<Self>, call: &Arc<dyn WindowExpr>, input: &SchemaRef) -> Result<Arc<dyn WindowExpr>> {
        let (keys, order, frame) = (call.partition_by(), call.order_by(), call.get_window_frame().clone());
        if let Some(standard) = call.as_any().downcast_ref::<StandardWindowExpr>() {
            let function = Counted { inner: standard.get_standard_func_expr().clone(), results: self.clone() };
            Ok(Arc::new(StandardWindowExpr::new(Arc::new(function), keys, order, frame)))
        } else if !varies(call.field()?.data_type()) {
            Ok(call.clone())
        } else if let Some(plain) = call.as_any().downcast_ref::<PlainAggregateWindowExpr>() {
            let is_whole = frame.start_bound.is_unbounded() && frame.end_bound.is_unbounded();
            let make = AggregateFunctionExpr::create_accumulator;
            let aggregate = self.aggregate(plain.get_aggregate_expr(), make, is_whole, input)?;
            Ok(Arc::new(PlainAggregateWindowExpr::new(aggregate, keys, order, frame, None)))
        } else if let Some(sliding) = call.as_any().downcast_ref::<SlidingAggregateWindowExpr>() {
            let make = AggregateFunctionExpr::create_sliding_accumulator;
            let aggregate = self.aggregate(sliding.get_aggregate_expr(), make, false, input)?;
            Ok(Arc::new(SlidingAggregateWindowExpr::new(aggregate, keys, order, frame, None)))
        } else {
            internal_err!("the window function {} is of an unknown kind", call.name())
        }
    }

    /// A frame that `is_whole` is evaluated once for all of its rows.
    fn aggregate(
        self: &Arc<Self>,
        aggregate: &AggregateFunctionExpr,
        make: fn(&AggregateFunctionExpr) -> Result<Box<dyn Accumulator>>,
        is_whole: bool,
        input: &SchemaRef,
    ) -> Result<Arc<AggregateFunctionExpr>> {
        let (original, results, args) = (aggregate.clone(), self.clone(), aggregate.expressions());
        let takes = args.iter().map(|arg| arg.data_type(input)).collect::<Result<_>>()?;
        let gives = Arc::new(aggregate.field().data_type().clone());
        let function = create_udaf(
            aggregate.fun().name(),
            takes,
            gives,
            Volatility::Immutable,
            Arc::new(move |_| {
                let counted = Counted { inner: make(&original)?, results: results.clone() };
                Ok(Box::new(Accumulating { counted, rows: is_whole.then_some(0) }))
            }),
            Arc::default(),
        );
        let builder = AggregateExprBuilder::new(Arc::new(function), args);
        Ok(Arc::new(builder.schema(input.clone()).alias(aggregate.name()).build()?))
    }

    fn add(&self, bytes: usize) -> Result<()> {
        self.claim(self.bytes.fetch_add(bytes, Relaxed) + bytes).inspect_err(|_| self.overflowed.store(true, Relaxed))
    }

    fn claim(&self, bytes: usize) -> Result<()> {
        // No column of Arrow's holds more, however large the pool is.
        if i32::try_from(bytes).is_err() {
            return exec_err!("A window's results would exceed the limit of 2 GiB");
        }
        if COPIES * bytes <= self.memory.size() { Ok(()) } else { self.memory.try_resize(COPIES * bytes + CLAIM_STEP) }
    }

    /// Numbers are left out: they are small beside the rows that they belong to.
    fn add_value(&self, value: &ScalarValue, times: usize) -> Result<()> {
        let bytes = match value {
            ScalarValue::Utf8(Some(text)) => text.len(),
            ScalarValue::Binary(Some(bytes)) => bytes.len(),
            ScalarValue::List(list) => bytes_of(&**list, 0..1),
            ScalarValue::Struct(members) => bytes_of(&**members, 0..1),
            ScalarValue::Map(entries) => bytes_of(&**entries, 0..1),
            _ => return Ok(()),
        };
        self.add(bytes * times)
    }
}

#[derive(Debug)]
struct Counted<T> {
    inner: T,
    results: Arc<Results>,
}

impl StandardWindowFunctionExpr for Counted<Arc<dyn StandardWindowFunctionExpr>> {
    fn as_any(&self) -> &dyn Any {
        self
    }

    fn field(&self) -> Result<FieldRef> {
        self.inner.field()
    }

    fn expressions(&self) -> Exprs {
        self.inner.expressions()
    }

    fn name(&self) -> &str {
        self.inner.name()
    }

    fn create_evaluator(&self) -> Result<Box<dyn PartitionEvaluator>> {
        Ok(Box::new(Counted { inner: self.inner.create_evaluator()?, results: self.results.clone() }))
    }

    fn limit_effect(&self) -> LimitEffect {
        self.inner.limit_effect()
    }
}

impl PartitionEvaluator for Counted<Box<dyn PartitionEvaluator>> {
    fn evaluate(&mut self, values: &[ArrayRef], frame: &Range<usize>) -> Result<ScalarValue> {
        self.results.in_sight.store(values.first().map_or(0, |values| values.len()), Relaxed);
        let value = self.inner.evaluate(values, frame)?;
        self.results.add_value(&value, 1).map(|()| value)
    }

    fn evaluate_all(&mut self, values: &[ArrayRef], rows: usize) -> Result<ArrayRef> {
        let all = self.inner.evaluate_all(values, rows)?;
        self.results.add(if varies(all.data_type()) { bytes_of(&all, 0..all.len()) } else { 0 }).map(|()| all)
    }

    fn evaluate_all_with_rank(&self, rows: usize, ranks: &[Range<usize>]) -> Result<ArrayRef> {
        self.inner.evaluate_all_with_rank(rows, ranks)
    }

    fn memoize(&mut self, state: &mut WindowAggState) -> Result<()> {
        self.inner.memoize(state)
    }

    fn get_range(&self, row: usize, rows: usize) -> Result<Range<usize>> {
        self.inner.get_range(row, rows)
    }

    fn is_causal(&self) -> bool {
        self.inner.is_causal()
    }

    fn supports_bounded_execution(&self) -> bool {
        self.inner.supports_bounded_execution()
    }

    fn uses_window_frame(&self) -> bool {
        self.inner.uses_window_frame()
    }

    fn include_rank(&self) -> bool {
        self.inner.include_rank()
    }
}

#[derive(Debug)]
struct Accumulating {
    counted: Counted<Box<dyn Accumulator>>,
    /// How many rows it has had, if each gets the one value that it gives.
    rows: Option<usize>,
}

impl Accumulator for Accumulating {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.rows = self.rows.map(|rows| rows + values.first().map_or(0, |values| values.len()));
        self.counted.inner.update_batch(values)
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let value = self.counted.inner.evaluate()?;
        self.counted.results.add_value(&value, self.rows.unwrap_or(1)).map(|()| value)
    }

    fn size(&self) -> usize {
        self.counted.inner.size()
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        self.counted.inner.state()
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        self.counted.inner.merge_batch(states)
    }

    fn retract_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.counted.inner.retract_batch(values)
    }

    fn supports_retract_batch(&self) -> bool {
        self.counted.inner.supports_retract_batch()
    }
}
