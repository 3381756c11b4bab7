//! A table of files as another process opens it.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use model::{FileFormat, JsonObject, Partition, Schema};
use object_store::ObjectMeta;
use serde::{Deserialize, Serialize};

use super::pool::OpenFiles;
use super::table::{FileTable, Shared};
use super::{Context, Warnings};
use crate::settings::Settings;
use crate::stores::{Pinned, Root, object_path};
use crate::text::Spellings;
use crate::{Description, Error, Result};

/// Where a table's files are, and how they were opened.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Origin {
    pub datastore_id: i64,
    pub url: String,
    pub format: FileFormat,
    pub sheet: Option<String>,
    pub settings: JsonObject,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct FilesDescription {
    origin: Origin,
    schema: Schema,
    spellings: Spellings,
    files: Vec<File>,
}

#[derive(Debug, Serialize, Deserialize)]
struct File {
    partition: Partition,
    modified: DateTime<Utc>,
    e_tag: Option<String>,
    version: Option<String>,
}

impl FileTable {
    pub(super) fn description(&self, partitions: &[usize]) -> Option<Description> {
        let (origin, shared) = (self.origin.clone()?, &self.shared);
        let file = |&at: &usize| {
            let ObjectMeta { last_modified, e_tag, version, .. } = shared.files.file(at).ok()?.meta.clone();
            Some(File { partition: self.partitions[at].clone(), modified: last_modified, e_tag, version })
        };
        let (datastore_id, files) = (origin.datastore_id, partitions.iter().map(file).collect::<Option<_>>()?);
        let (schema, spellings) = (Schema::clone(&shared.schema), Spellings::clone(&shared.spellings));
        let files = FilesDescription { origin, schema, spellings, files };
        Some(Description { datastore_id, computed: None, files, delta: None })
    }

    pub fn described(root: &Root, description: FilesDescription) -> Result<Self> {
        let FilesDescription { origin, schema, spellings, files } = description;
        if origin.url != root.locate("") {
            return Err(Error::new(format!("the datastore is no longer at {}", origin.url)));
        }
        let spellings = Spellings { others: Spellings::others_in(origin.format), ..spellings };
        let settings = Arc::new(Settings::parse(&origin.settings).map_err(|invalid| Error::new(invalid.message))?);
        let context = Context { settings, sheet: origin.sheet, warnings: Warnings::default() };
        let (mut open, mut partitions) = (OpenFiles::new(origin.format, context, None), Vec::new());
        for File { partition, modified, e_tag, version } in files {
            let location = object_path(&partition.path)?;
            let meta = ObjectMeta { location, last_modified: modified, size: partition.size, e_tag, version };
            open.push(Pinned::new(root.store.clone(), meta), None);
            partitions.push(partition);
        }
        let (unreadable, detected, partition_keys, recipe) = Default::default();
        let (shared, is_remote) = (Arc::new(Shared::new(schema, spellings, open)), root.is_remote());
        Ok(Self { shared, partitions, unreadable, detected, partition_keys, recipe, is_remote, origin: None })
    }
}
