//! Delta Lake. The log says which files and rows make up the table; the Parquet reader reads them.

mod describe;
mod engine;
mod log;
mod mapping;
mod part;
mod table;

use std::collections::HashMap;
use std::sync::Arc;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use futures::TryStreamExt;
use model::{FieldPath, FileFormat, Partition, Schema, Unreadable};
use object_store::ObjectMeta;
use percent_encoding::percent_decode_str;
use sha2::{Digest, Sha256};

pub(crate) use self::describe::DeltaDescription;
use self::log::{LiveFile, Log};
use self::part::Part;
use self::table::{DeltaTable, Shared};
use crate::files::FileTable;
use crate::merge::keep_profiled;
use crate::stores::{Root, explain, in_background, object_path, subfolder};
use crate::{Error, NewerThan, Result, Table, TableOptions};

/// `path` is the table's folder.
pub(crate) async fn open(root: &Root, path: &str, options: &TableOptions) -> Result<Arc<dyn Table>> {
    let table = snapshot(root, path, options).await;
    Ok(Arc::new(table.map_err(|cause| Error::new(format!("{} cannot be read: {cause}", root.locate(path))))?))
}

async fn snapshot(root: &Root, path: &str, options: &TableOptions) -> Result<DeltaTable> {
    let folder = object_path(path)?;
    let mut log = in_background(Log::read(subfolder(root.store.clone(), folder.clone()))).await?;
    let listing = root.store.list(Some(&folder)).map_ok(|file| (file.location.to_string(), file));
    let listed: HashMap<String, ObjectMeta> =
        listing.try_collect().await.map_err(|error| Error::new(explain(&error)))?;

    let (mut found, mut live, mut unreadable) = (Vec::new(), HashMap::new(), Vec::new());
    for file in std::mem::take(&mut log.files) {
        match find(root, path, &file, &listed) {
            Ok(meta) => {
                found.push(meta.clone());
                live.insert(meta.location.to_string(), file);
            }
            Err(missing) => unreadable.push(missing),
        }
    }
    if let ([], [first, ..]) = (found.as_slice(), unreadable.as_slice()) {
        return Err(Error::new(format!("{}: {}", first.path, first.cause)));
    }
    if found.len() != live.len() {
        return Err(Error::new("its log includes a file twice"));
    }
    found.retain(|file| !matches!(options.newer_than, Some(NewerThan::Time(time)) if file.last_modified <= time));
    found.sort_by(|a, b| a.location.cmp(&b.location));

    let stored = log.mapping.physical.columns.iter().zip(&log.mapping.logical.columns);
    let stored = stored.filter(|(_, logical)| !log.partition_keys.contains(&logical.name));
    let stored = Schema::new(stored.map(|(physical, _)| physical.clone()).collect());
    // Outlines would take the files that a bound leaves out for gone.
    let outlines = options.outlines.clone().filter(|_| options.newer_than.is_none());
    let as_declared = TableOptions { profiled: Some(stored.clone()), trust_profiled: true, newer_than: None, outlines };
    let files = FileTable::of_files(root, found, FileFormat::Parquet, &as_declared).await?;
    unreadable.extend_from_slice(files.unreadable());

    let columns = Sha256::digest(format!("{:?}", log.mapping));
    let (mut partitions, mut parts) = (Vec::new(), Vec::new());
    for partition in files.partitions() {
        let file = live.remove(&partition.path).ok_or_else(|| Error::new("a file is not in its log"))?;
        let values = partition_values(&log, &file);
        // The same file gives other rows after a delete, and other columns after a rename.
        let deletions = file.deletions.as_ref().map(|vector| vector.unique_id());
        let view = Sha256::new().chain_update(columns).chain_update(format!("{deletions:?}{values:?}")).finalize();
        let version = format!("{}-{}", partition.version, BASE64_URL_SAFE_NO_PAD.encode(&view[..16]));
        parts.push(Part::new(values.clone(), file.deletions));
        partitions.push(Partition { version, values, ..partition.clone() });
    }
    let mut schema = log.mapping.logical.clone();
    if let Some(profiled) = &options.profiled {
        keep_profiled(&mut schema.columns, &profiled.columns, options.trust_profiled);
    }
    let commits = listed.values().filter(|file| is_commit(file));
    let Log { engine, mapping, partition_keys, .. } = log;
    let shared = Arc::new(Shared { engine, mapping, stored, files, parts });
    let last_commit = commits.map(|file| file.last_modified).max();
    Ok(DeltaTable { shared, folder: path.to_owned(), schema, partitions, unreadable, partition_keys, last_commit })
}

fn is_commit(file: &ObjectMeta) -> bool {
    file.location.extension() == Some("json") && file.location.parts().any(|part| part.as_ref() == "_delta_log")
}

/// The file that the log means.
fn find<'a>(
    root: &Root,
    table: &str,
    file: &LiveFile,
    listed: &'a HashMap<String, ObjectMeta>,
) -> Result<&'a ObjectMeta, Unreadable> {
    let decoded = percent_decode_str(&file.path).decode_utf8_lossy();
    let relative = decoded.strip_prefix(&format!("{}/", root.locate(table))).unwrap_or(&decoded);
    let path = if table.is_empty() { relative.to_owned() } else { format!("{table}/{relative}") };
    let cause = match listed.get(&path) {
        Some(meta) if meta.size == file.size => return Ok(meta),
        Some(_) => "its size is not the one in the table's log, so it was changed or cut off",
        None if relative.starts_with(['/', '.']) || relative.contains(":/") => {
            "it lies outside the table's folder, as the files of a shallow clone do"
        }
        None => "the table's log includes it, but it does not exist",
    };
    // An address may end in a signature.
    Err(Unreadable { path: path.split('?').next().unwrap_or_default().to_owned(), cause: cause.into() })
}

/// In a Delta log, the empty text stands for NULL too.
fn partition_values(log: &Log, file: &LiveFile) -> Vec<(String, Option<String>)> {
    let value = |key: &String| {
        let physical = log.mapping.physical_path(&FieldPath::column(key))?;
        file.values.get(physical.names().first()?).filter(|value| !value.is_empty()).cloned()
    };
    log.partition_keys.iter().map(|key| (key.clone(), value(key))).collect()
}
