//! Functions over whole arrays, as DataFusion expressions that its planner neither coerces nor rewrites.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType, Field};
use datafusion::common::ScalarValue;
use datafusion::config::ConfigOptions;
use datafusion::logical_expr::{
    ColumnarValue, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};

use crate::error::Result;
use crate::names::next_number;
use crate::typed::{Typed, common_units};
use crate::{budget, limits};

/// The bytes of a value that may be repeated for each row of a batch without a thought.
pub const LARGEST_CONSTANT: usize = 1024;

/// Applies `body` to one array for each argument, all of one length. It may capture anything.
///
/// A result in another Arrow encoding of `returns` is converted. An interval result spans the arguments' units.
pub fn kernel(
    name: &str,
    args: impl Into<Vec<Typed>>,
    returns: DataType,
    body: impl Fn(&[ArrayRef]) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Typed {
    value_kernel(name, args, returns, move |values, rows| {
        let arrays = values.iter().map(|value| value.to_array(rows)).collect::<Result<Vec<_>, _>>()?;
        body(&arrays)
    })
}

/// Like [`kernel`], but constants are not repeated for each row. `body` also gets the number of rows to return.
pub fn value_kernel(
    name: &str,
    args: impl Into<Vec<Typed>>,
    returns: DataType,
    body: impl Fn(&[ColumnarValue], usize) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Typed {
    apply(name, args.into(), returns, Volatility::Immutable, Box::new(body))
}

/// Like [`value_kernel`], for a function that must run for every row even if its arguments are constants.
pub fn volatile_kernel(
    name: &str,
    args: impl Into<Vec<Typed>>,
    returns: DataType,
    body: impl Fn(&[ColumnarValue], usize) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Typed {
    apply(name, args.into(), returns, Volatility::Volatile, Box::new(body))
}

/// Runs the kernel of a DataFusion function on arguments that already have the types that it takes.
pub fn borrowed(function: Arc<ScalarUDF>, args: impl Into<Vec<Typed>>, returns: DataType) -> Result<Typed> {
    let args = args.into();
    let arg_fields: Vec<_> = args.iter().map(|arg| Arc::new(Field::new("", arg.data_type.clone(), true))).collect();
    let constants: Vec<_> = args.iter().map(Typed::constant).collect();
    let return_field =
        function.return_field_from_args(ReturnFieldArgs { arg_fields: &arg_fields, scalar_arguments: &constants })?;
    let config_options = Arc::new(ConfigOptions::default());
    let name = function.name().to_owned();
    Ok(value_kernel(&name, args, returns, move |values, number_rows| {
        let result = function.invoke_with_args(ScalarFunctionArgs {
            args: values.to_vec(),
            arg_fields: arg_fields.clone(),
            number_rows,
            return_field: return_field.clone(),
            config_options: config_options.clone(),
        })?;
        Ok(result.into_array(number_rows)?)
    }))
}

type Body = Box<dyn Fn(&[ColumnarValue], usize) -> Result<ArrayRef> + Send + Sync>;

fn apply(name: &str, args: Vec<Typed>, returns: DataType, volatility: Volatility, body: Body) -> Typed {
    let name = format!("{name}#{}", next_number());
    let units = common_units(&returns, &args);
    let signature = if args.is_empty() { Signature::nullary(volatility) } else { Signature::user_defined(volatility) };
    let kernel = Kernel { name, signature, returns: returns.clone(), body };
    let call = ScalarUDF::new_from_impl(kernel).call(args.into_iter().map(|arg| arg.expr).collect());
    Typed { units, ..Typed::new(call, returns) }
}

struct Kernel {
    /// Numbered, because two closures cannot be compared and so must never pass for each other.
    name: String,
    signature: Signature,
    returns: DataType,
    body: Body,
}

impl Kernel {
    /// The body may repeat a constant for each row, so with a large one it gets few rows at a time.
    fn run(&self, args: &[ColumnarValue], rows: usize) -> Result<ArrayRef> {
        let sizes = args.iter().map(|arg| if let ColumnarValue::Scalar(value) = arg { value.size() } else { 0 });
        limits::in_parts(rows, limits::rows_at_once(sizes.sum()), |part| {
            if part.len() == rows {
                return (self.body)(args, rows);
            }
            let slice = |arg: &ColumnarValue| match arg {
                ColumnarValue::Array(array) => array.slice(part.start, part.len()).into(),
                constant => constant.clone(),
            };
            (self.body)(&args.iter().map(slice).collect::<Vec<_>>(), part.len())
        })
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl PartialEq for Kernel {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Kernel {}

impl Hash for Kernel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl ScalarUDFImpl for Kernel {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn coerce_types(&self, types: &[DataType]) -> datafusion::error::Result<Vec<DataType>> {
        Ok(types.to_vec())
    }

    fn return_type(&self, _: &[DataType]) -> datafusion::error::Result<DataType> {
        Ok(self.returns.clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> datafusion::error::Result<ColumnarValue> {
        if call.number_rows == 0 {
            return Ok(ColumnarValue::Array(arrow::array::new_empty_array(&self.returns)));
        }
        budget::check()?;
        let constant = self.signature.volatility == Volatility::Immutable
            && call.args.iter().all(|arg| matches!(arg, ColumnarValue::Scalar(_)));
        let mut result = self.run(&call.args, if constant { 1 } else { call.number_rows })?;
        if *result.data_type() != self.returns {
            result = arrow::compute::cast(&result, &self.returns)?;
        }
        // DataFusion's operators would repeat a large constant without a bound.
        if constant && limits::bytes_of(&result, 0..1) > LARGEST_CONSTANT {
            result = limits::repeated(&result, call.number_rows)?;
        } else if constant {
            return Ok(ColumnarValue::Scalar(ScalarValue::try_from_array(&result, 0)?));
        }
        limits::hold(std::ptr::from_ref(self).addr(), &result)?;
        Ok(result.into())
    }
}
