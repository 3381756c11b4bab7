//! Values that differ from row to row. A seed is refused: Spark's numbers for one depend on how it splits the data.

use rand::Rng;
use rand::distr::{Alphanumeric, SampleString};

use super::Entry;
use super::cells::{Cell, Double, Kind, Text, collect};
use crate::call::Call;
use crate::error::{Result, refuse};
use crate::kernel::volatile_kernel;
use crate::limits;
use crate::typed::Typed;

pub const FUNCTIONS: &[Entry] = &[
    ("rand random", |call| draw::<Double, _>(&call, 0, rand::random::<f64>)),
    ("randn", |call| draw::<Double, _>(&call, 0, normal)),
    ("uuid", |call| draw::<Text, _>(&call, 0, || uuid::Uuid::new_v4().to_string())),
    ("randstr", |call| {
        let Some(length @ 0..) = call.args.first().and_then(Typed::constant_integer) else {
            refuse!("the length of randstr must be a constant from 0 up");
        };
        let length = limits::growth(length as usize)?;
        draw::<Text, _>(&call, 1, move || Alphanumeric.sample_string(&mut rand::rng(), length))
    }),
];

fn draw<K: Kind, T: Cell<K>>(
    call: &Call,
    arguments: usize,
    next: impl Fn() -> T + Send + Sync + 'static,
) -> Result<Typed> {
    if call.args.len() > arguments {
        refuse!("{} takes no seed here, since it would not give Spark's values", call.name);
    }
    Ok(volatile_kernel(&call.name, [], K::data_type(), move |_, rows| collect::<K, _>(rows, |_| next())))
}

/// The Box-Muller transform.
fn normal() -> f64 {
    let (radius, angle): (f64, f64) = rand::rng().random();
    (-2.0 * (1.0 - radius).ln()).sqrt() * (std::f64::consts::TAU * angle).cos()
}
