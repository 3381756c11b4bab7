//! Arrays of floats as vectors. A NULL element gives NULL.

use std::sync::Arc;

use arrow::array::{Float32Builder, ListBuilder};
use arrow::datatypes::DataType;

use super::Lists;
use crate::call::Call;
use crate::error::{Result, refuse};
use crate::functions::Entry;
use crate::functions::cells::{Float, collect};
use crate::functions::rows::{Column, Operand, batchwise};
use crate::limits;
use crate::typed::Typed;
use crate::types::array_of;

pub const FUNCTIONS: &[Entry] = &[
    ("vector_inner_product", |call| pairwise(call, |a, b| Some(dot(a, b)))),
    ("vector_l2_distance", |call| {
        pairwise(call, |a, b| Some(sum(a.iter().zip(b).map(|(a, b)| (a - b) * (a - b))).sqrt()))
    }),
    ("vector_cosine_similarity", |call| {
        pairwise(call, |a, b| {
            Some((f64::from(dot(a, a)) * f64::from(dot(b, b))).sqrt())
                .filter(|&norms| norms != 0.0)
                .map(|norms| (f64::from(dot(a, b)) / norms) as f32)
        })
    }),
    ("vector_norm", |call| {
        batchwise(&call, with_degree(&call)?, DataType::Float32, |operands, rows| {
            let (vectors, degrees) = (reader(&operands[0])?, operands[1].column::<Float>()?);
            collect::<Float, _>(rows, |row| Some(norm(&vectors(row)?, degrees.get(row)?)))
        })
    }),
    ("vector_normalize", normalize),
];

fn sum(terms: impl Iterator<Item = f32>) -> f32 {
    terms.fold(0.0, |sum, term| sum + term)
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    sum(a.iter().zip(b).map(|(a, b)| a * b))
}

fn norm(vector: &[f32], degree: f32) -> Result<f32> {
    Ok(match degree {
        1.0 => sum(vector.iter().map(|x| x.abs())),
        2.0 => dot(vector, vector).sqrt(),
        f32::INFINITY => vector.iter().fold(0.0, |greatest, x| x.abs().max(greatest)),
        _ => refuse!("the degree of a norm must be 1, 2 or infinity, not {degree}"),
    })
}

fn reader(operand: &Operand) -> Result<impl Fn(usize) -> Option<Vec<f32>>> {
    let lists = Lists::of(operand)?;
    Ok(move |row| {
        let elements = Column::<Float>::of(&lists.values).ok()?;
        lists.get(row)?.map(|index| elements.get(index)).collect()
    })
}

fn exactly(call: &Call, types: [DataType; 2]) -> Result<[Typed; 2]> {
    let args = call.exactly()?;
    match args.iter().zip(&types).find(|(arg, wanted)| arg.data_type != **wanted) {
        Some((arg, wanted)) => refuse!("{} takes {}, not {}", call.name, crate::types::name(wanted), arg.type_name()),
        None => Ok(args),
    }
}

fn with_degree(call: &Call) -> Result<[Typed; 2]> {
    exactly(&call.clone().or(1, [Typed::literal(2f32)])?, [array_of(DataType::Float32), DataType::Float32])
}

fn pairwise(call: Call, measure: fn(&[f32], &[f32]) -> Option<f32>) -> Result<Typed> {
    let args = exactly(&call, [array_of(DataType::Float32), array_of(DataType::Float32)])?;
    batchwise(&call, args, DataType::Float32, move |operands, rows| {
        let (left, right) = (reader(&operands[0])?, reader(&operands[1])?);
        collect::<Float, _>(rows, |row| match left(row).zip(right(row)) {
            Some((a, b)) if a.len() != b.len() => {
                refuse!("vectors of {} and {} elements cannot meet", a.len(), b.len())
            }
            given => Ok(given.and_then(|(a, b)| measure(&a, &b))),
        })
    })
}

fn normalize(call: Call) -> Result<Typed> {
    batchwise(&call, with_degree(&call)?, array_of(DataType::Float32), |operands, rows| {
        let (vectors, degrees) = (reader(&operands[0])?, operands[1].column::<Float>()?);
        let mut result = ListBuilder::new(Float32Builder::new());
        for row in 0..rows {
            let Some((vector, degree)) = vectors(row).zip(degrees.get(row)) else {
                result.append_null();
                continue;
            };
            let norm = norm(&vector, degree)?;
            limits::batch(size_of_val(result.values().values_slice()))?;
            result.append_option((norm != 0.0 || vector.is_empty()).then(|| vector.iter().map(|x| Some(x / norm))));
        }
        Ok(Arc::new(result.finish()))
    })
}
