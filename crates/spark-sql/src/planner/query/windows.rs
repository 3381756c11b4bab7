//! `OVER`: window definitions, and the functions that exist only there.

use std::sync::Arc;

use arrow::datatypes::DataType;
use datafusion::functions_window as df;
use datafusion::logical_expr::expr::{NullTreatment, WindowFunction};
use datafusion::logical_expr::{AggregateUDF, Expr, SortExpr, WindowFrame, WindowFunctionDefinition, lit};
use sqlparser::ast::{NamedWindowExpr, WindowSpec, WindowType};

use super::aggregates::converted;
use super::evaluators::afresh;
use super::over_rows::Reducer;
use crate::call::Call;
use crate::error::{Result, SqlError, refuse};
use crate::ops;
use crate::planner::Planner;
use crate::relation::Step;
use crate::typed::Typed;
use crate::types::same_name;

pub const NAMES: [&str; 9] =
    ["row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "ntile", "lag", "lead", "nth_value"];

pub struct Window {
    partition: Vec<Expr>,
    order: Vec<SortExpr>,
    frame: WindowFrame,
}

impl Window {
    pub fn call(&self, function: impl Into<WindowFunctionDefinition>, args: Vec<Expr>, skip_nulls: bool) -> Expr {
        let mut call = WindowFunction::new(function, args);
        call.params.partition_by.clone_from(&self.partition);
        call.params.order_by.clone_from(&self.order);
        call.params.window_frame = self.frame.clone();
        call.params.null_treatment = skip_nulls.then_some(NullTreatment::IgnoreNulls);
        call.into()
    }

    /// DataFusion slides a frame by taking values out again, which a NaN or a rounding error does not allow.
    pub fn aggregate(
        &self,
        function: Arc<AggregateUDF>,
        args: Vec<Typed>,
        nulls: Option<NullTreatment>,
    ) -> Result<Expr> {
        let exprs = args.iter().map(|arg| arg.expr.clone()).collect();
        // Ours bounds the memory of an array that grows from row to row.
        let grows = function.name() == "array_agg" && !self.frame.end_bound.is_unbounded();
        match &args[..] {
            _ if self.frame.start_bound.is_unbounded() && !grows => Ok(self.call(function, exprs, nulls.is_some())),
            [value] => Ok(self.call(afresh(function, &value.data_type, nulls.is_some())?, exprs, false)),
            _ => refuse!("it needs a frame that starts at UNBOUNDED PRECEDING"),
        }
    }
}

pub fn function(rows: &mut Reducer, call: Call) -> Result<Typed> {
    let Some(window) = rows.window.take().filter(|window| !window.order.is_empty()) else {
        refuse!("its window needs an ORDER BY");
    };
    let constant = |index: usize, least: i64| match call.args.get(index).map(Typed::constant_integer) {
        None => Ok(lit(1_i64)),
        Some(Some(value)) if (least..=i32::MAX.into()).contains(&value) => Ok(lit(value)),
        Some(_) => Err(SqlError::new(format!("argument {} must be a constant int of at least {least}", index + 1))),
    };
    let (function, args, returns) = match call.name.as_str() {
        "lag" | "lead" => {
            return call.arity(1..=3).and_then(|()| shifted(rows, &window, &call, constant(1, -i64::from(i32::MAX))?));
        }
        "nth_value" => {
            let [value, _] = call.exactly()?;
            let skip_nulls = std::mem::take(&mut rows.ignore_nulls);
            return rows.define(window.call(
                df::nth_value::nth_value_udwf(),
                vec![value.expr, constant(1, 1)?],
                skip_nulls,
            ));
        }
        "ntile" => (df::ntile::ntile_udwf(), vec![constant(0, 1)?], DataType::Int32),
        "row_number" => (df::row_number::row_number_udwf(), Vec::new(), DataType::Int32),
        "rank" => (df::rank::rank_udwf(), Vec::new(), DataType::Int32),
        "dense_rank" => (df::rank::dense_rank_udwf(), Vec::new(), DataType::Int32),
        "percent_rank" => (df::rank::percent_rank_udwf(), Vec::new(), DataType::Float64),
        _ => (df::cume_dist::cume_dist_udwf(), Vec::new(), DataType::Float64),
    };
    call.arity(0..=args.len())?;
    Ok(converted(rows.define(window.call(function, args, false))?, returns))
}

/// `lag` and `lead`. The default may differ from row to row, so it is put in afterwards.
fn shifted(rows: &mut Reducer, window: &Window, call: &Call, offset: Expr) -> Result<Typed> {
    let function = if call.name == "lag" { df::lead_lag::lag_udwf() } else { df::lead_lag::lead_udwf() };
    let skip_nulls = std::mem::take(&mut rows.ignore_nulls);
    let mut shift = |value: Expr| rows.define(window.call(function.clone(), vec![value, offset.clone()], skip_nulls));
    let value = Typed { units: call.args[0].units, ..shift(call.args[0].expr.clone())? };
    let Some(default) = call.args.get(2) else { return Ok(value) };
    let reached = if skip_nulls { value.clone() } else { shift(ops::is_null(call.args[0].clone()).expr)? };
    ops::case(vec![(ops::is_null(reached), default.clone().implicit(&value.data_type)?)], Some(value))
}

impl Planner<'_> {
    pub(super) fn window(&mut self, over: &WindowType) -> Result<Window> {
        let spec = &match over {
            WindowType::WindowSpec(spec) if spec.window_name.is_none() => spec.clone(),
            WindowType::WindowSpec(_) => refuse!("a window cannot build on a named one"),
            WindowType::NamedWindow(name) => self.named_window(&name.value)?,
        };
        let partition = spec.partition_by.iter().map(|key| ops::key(self.expr(key)?)).collect::<Result<Vec<_>>>()?;
        let mut order = self.sort_keys(&spec.order_by, &[])?;
        let frame = self.window_frame(spec.window_frame.as_ref(), &mut order)?;
        let mut keys = Vec::new();
        let partition = partition.into_iter().map(|key| self.columns.define(key, &mut keys).expr).collect();
        for sort in &mut order {
            sort.expr = self.columns.define(self.columns.typed(sort.expr.clone())?, &mut keys).expr;
        }
        self.frame.clause.steps.push(Step::Extend(keys));
        Ok(Window { partition, order, frame })
    }

    fn named_window(&self, name: &str) -> Result<WindowSpec> {
        let defined = self.frame.clause.windows.iter().flatten();
        match defined.clone().find(|window| same_name(&window.0.value, name)).map(|window| &window.1) {
            Some(NamedWindowExpr::WindowSpec(spec)) if spec.window_name.is_none() => Ok(spec.clone()),
            _ => Err(SqlError::unknown("window", name, defined.map(|window| &window.0.value))),
        }
    }
}
