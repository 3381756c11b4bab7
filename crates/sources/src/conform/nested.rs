//! Structs, lists, maps and unions.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, ListArray, MapArray, StructArray, UInt32Array, UnionArray, new_null_array,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{cast, interleave, nullif, take};
use arrow::datatypes::{DataType as Arrow, Field, Fields};
use model::{Column, DataType};

use super::{Fit, element_of};
use crate::{Misfit, Result, arrow_type};

impl Fit {
    /// Each misfit's row and path are relative to `array`.
    pub(super) fn array(self, array: &ArrayRef, to: &DataType, misfits: &mut Vec<Misfit>) -> Result<ArrayRef> {
        match (array.data_type(), to) {
            (Arrow::Null, _) => Ok(new_null_array(&arrow_type(to), array.len())),
            (Arrow::Union(..), _) => self.union(array.as_union(), to, misfits),
            (Arrow::Struct(_), DataType::Struct(members)) => {
                let (array, rows) = (array.as_struct(), array.len());
                let given = Members { fields: array.fields(), arrays: array.columns(), rows };
                let (fields, arrays) = given.fit(members, array.nulls(), |_| self, misfits)?;
                Ok(Arc::new(StructArray::try_new_with_length(fields, arrays, array.nulls().cloned(), rows)?))
            }
            (Arrow::List(_), DataType::Array(element)) => self.list(array.as_list(), element, misfits),
            (list, DataType::Array(_)) if let Some(element) = element_of(list) => {
                let element = Arc::new(element.as_ref().clone().with_nullable(true));
                self.array(&cast(array, &Arrow::List(element))?, to, misfits)
            }
            (Arrow::Map(..), DataType::Map(key, value)) => self.map(array.as_map(), key, value, misfits),
            _ => self.scalars(array, to, misfits),
        }
    }

    fn list(self, list: &ListArray, element: &DataType, misfits: &mut Vec<Misfit>) -> Result<ArrayRef> {
        let (offsets, values) = used_values(list.offsets(), list.nulls(), list.values())?;
        let known = misfits.len();
        let values = self.array(&values, element, misfits)?;
        lift(&mut misfits[known..], &offsets);
        let field = Arc::new(Field::new_list_field(values.data_type().clone(), true));
        Ok(Arc::new(ListArray::try_new(field, offsets, values, list.nulls().cloned())?))
    }

    fn map(self, map: &MapArray, key: &DataType, value: &DataType, misfits: &mut Vec<Misfit>) -> Result<ArrayRef> {
        let entries: ArrayRef = Arc::new(map.entries().clone());
        let (offsets, entries) = used_values(map.offsets(), map.nulls(), &entries)?;
        let (plain, known) = (Self { compact: false, ..self }, misfits.len());
        let keys = plain.array(entries.as_struct().column(0), key, misfits)?;
        let values = plain.array(entries.as_struct().column(1), value, misfits)?;
        lift_into_map(&mut misfits[known..], &offsets);
        let fields = vec![Field::new("key", arrow_type(key), false), Field::new("value", arrow_type(value), true)];
        let entries = StructArray::try_new(fields.into(), vec![keys, values], None)?;
        let field = Arc::new(Field::new("entries", entries.data_type().clone(), false));
        Ok(Arc::new(MapArray::try_new(field, offsets, entries, map.nulls().cloned(), false)?))
    }

    fn union(self, union: &UnionArray, to: &DataType, misfits: &mut Vec<Misfit>) -> Result<ArrayRef> {
        let ids: Vec<i8> = union.fields().iter().map(|(id, _)| id).collect();
        let mut branches = Vec::new();
        for &id in &ids {
            let own_rows =
                (0..union.len()).map(|row| (union.type_id(row) == id).then(|| union.value_offset(row) as u32));
            let branch = take(union.child(id), &own_rows.collect::<UInt32Array>(), None)?;
            branches.push(Self { compact: false, ..self }.array(&branch, to, misfits)?);
        }
        let branch_of = |row| ids.iter().position(|&id| id == union.type_id(row)).unwrap_or_default();
        let picks: Vec<_> = (0..union.len()).map(|row| (branch_of(row), row)).collect();
        Ok(interleave(&branches.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &picks)?)
    }
}

/// The columns of a batch, or the members of a struct.
pub(super) struct Members<'a> {
    pub fields: &'a Fields,
    pub arrays: &'a [ArrayRef],
    pub rows: usize,
}

impl Members<'_> {
    pub fn fit(
        &self,
        to: &[Column],
        parent: Option<&NullBuffer>,
        fit: impl Fn(&str) -> Fit,
        misfits: &mut Vec<Misfit>,
    ) -> Result<(Fields, Vec<ArrayRef>)> {
        let given: HashMap<_, _, foldhash::fast::RandomState> =
            self.fields.iter().map(|field| field.name()).zip(self.arrays).collect();
        let (mut fields, mut arrays) = (Vec::new(), Vec::new());
        for Column { name, data_type, .. } in to {
            let (fit, known) = (fit(name), misfits.len());
            let array = match given.get(name) {
                None => new_null_array(&arrow_type(data_type), self.rows),
                // A union has no NULLs of its own to add the parent's to.
                Some(union) if parent.is_some() && matches!(union.data_type(), Arrow::Union(..)) => {
                    fit.array(&null_under(&fit.array(union, data_type, misfits)?, parent)?, data_type, misfits)?
                }
                Some(array) => fit.array(&null_under(array, parent)?, data_type, misfits)?,
            };
            place_in(&mut misfits[known..], name);
            fields.push(Field::new(name, array.data_type().clone(), true));
            arrays.push(array);
        }
        Ok((fields.into(), arrays))
    }
}

/// Turns the misfits of a member into those of its struct.
pub(crate) fn place_in(misfits: &mut [Misfit], name: &str) {
    misfits.iter_mut().for_each(|misfit| misfit.path.0.insert(0, name.to_owned()));
}

/// Turns the misfits of elements into those of their lists.
pub(crate) fn lift(misfits: &mut [Misfit], offsets: &[i32]) {
    for misfit in misfits {
        let list = offsets.partition_point(|&start| start as usize <= misfit.row) - 1;
        misfit.indexes.insert(0, misfit.row - offsets[list] as usize);
        misfit.row = list;
    }
}

/// What lies inside a map is no field, so its misfits are the map's.
pub(crate) fn lift_into_map(misfits: &mut [Misfit], offsets: &[i32]) {
    lift(misfits, offsets);
    for misfit in misfits {
        misfit.path.0.clear();
        misfit.indexes.clear();
    }
}

fn null_under(member: &ArrayRef, parent: Option<&NullBuffer>) -> Result<ArrayRef> {
    match parent.filter(|parent| parent.null_count() > 0 && member.data_type() != &Arrow::Null) {
        Some(parent) if !member.nulls().is_some_and(|own| own.contains(parent)) => {
            Ok(nullif(member, &BooleanArray::new(!parent.inner(), None))?)
        }
        _ => Ok(member.clone()),
    }
}

/// Offsets from zero, and just the values of the lists that are not NULL.
fn used_values(
    offsets: &OffsetBuffer<i32>,
    nulls: Option<&NullBuffer>,
    values: &ArrayRef,
) -> Result<(OffsetBuffer<i32>, ArrayRef)> {
    let hides_values = |nulls: &&NullBuffer| offsets.lengths().zip(*nulls).any(|(length, valid)| length > 0 && !valid);
    if let Some(nulls) = nulls.filter(hides_values) {
        let kept = nulls.valid_indices().flat_map(|row| offsets[row] as u32..offsets[row + 1] as u32);
        let lengths = offsets.lengths().zip(nulls).map(|(length, valid)| if valid { length } else { 0 });
        return Ok((OffsetBuffer::from_lengths(lengths), take(values, &UInt32Array::from_iter_values(kept), None)?));
    }
    let (first, last) = (offsets[0] as usize, offsets[offsets.len() - 1] as usize);
    let from_zero = || OffsetBuffer::new(offsets.iter().map(|offset| offset - first as i32).collect::<Vec<_>>().into());
    let offsets = if first == 0 { offsets.clone() } else { from_zero() };
    Ok((offsets, values.slice(first, last - first)))
}
