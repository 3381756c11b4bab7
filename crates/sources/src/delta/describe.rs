//! A snapshot as another process opens it, without replaying the log.

use std::sync::Arc;

use delta_kernel::actions::deletion_vector::DeletionVectorDescriptor;
use model::{Partition, Schema};
use serde::{Deserialize, Serialize};

use super::engine::confined_engine;
use super::mapping::Mapping;
use super::part::Part;
use super::table::{DeltaTable, Shared};
use crate::files::FileTable;
use crate::stores::{Root, object_path, subfolder};
use crate::{Description, Error, Result, Table};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct DeltaDescription {
    folder: String,
    schema: Schema,
    logical: Schema,
    physical: Schema,
    stored: Schema,
    parts: Vec<(Partition, Option<Deletions>)>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Deletions {
    storage: String,
    place: String,
    offset: Option<i32>,
    bytes: i32,
    rows: i64,
}

impl DeltaTable {
    pub fn description(&self, partitions: &[usize]) -> Option<Description> {
        let Shared { mapping, stored, files, parts, .. } = &*self.shared;
        let deletions = |vector: &DeletionVectorDescriptor| Deletions {
            storage: vector.storage_type.to_string(),
            // An address may end in a signature. Inline vectors are Z85, in which `?` is a digit.
            place: match vector.path_or_inline_dv.split_once('?') {
                Some((address, _)) if vector.storage_type.to_string() == "p" => address.to_owned(),
                _ => vector.path_or_inline_dv.clone(),
            },
            offset: vector.offset,
            bytes: vector.size_in_bytes,
            rows: vector.cardinality,
        };
        let part = |&at: &usize| (self.partitions[at].clone(), parts[at].deletions.as_ref().map(deletions));
        let delta = DeltaDescription {
            folder: self.folder.clone(),
            schema: self.schema.clone(),
            logical: mapping.logical.clone(),
            physical: mapping.physical.clone(),
            stored: stored.clone(),
            parts: partitions.iter().map(part).collect(),
        };
        Some(Description { delta: Some(delta), ..files.describe(partitions)? })
    }
}

impl DeltaDescription {
    pub fn open(self, root: &Root, files: FileTable) -> Result<impl Table + use<>> {
        let Self { folder, schema, logical, physical, stored, parts: described } = self;
        let vector = |Deletions { storage, place, offset, bytes, rows }| {
            Result::<_>::Ok(DeletionVectorDescriptor {
                storage_type: storage.parse().map_err(|_| Error::new("its deleted rows are kept in an unknown way"))?,
                path_or_inline_dv: place,
                offset,
                size_in_bytes: bytes,
                cardinality: rows,
            })
        };
        let (mut partitions, mut parts) = (Vec::new(), Vec::new());
        for (partition, deletions) in described {
            parts.push(Part::new(partition.values.clone(), deletions.map(vector).transpose()?));
            partitions.push(partition);
        }
        let engine = confined_engine(subfolder(root.store.clone(), object_path(&folder)?));
        let shared = Arc::new(Shared { engine, mapping: Mapping { logical, physical }, stored, files, parts });
        let (unreadable, partition_keys, last_commit) = Default::default();
        Ok(DeltaTable { shared, folder, schema, partitions, unreadable, partition_keys, last_commit })
    }
}
