//! The way in: a datastore's containers, and each one's table.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use model::{ContainerDef, DatastoreLocation, Schema, Selector};

use crate::database::Database;
use crate::files::{FileSet, FileTable};
use crate::stores::{Access, Root, StoreType, store_type};
use crate::{Description, Error, Outlines, Result, Table, discovery};

/// An open datastore.
#[derive(Clone)]
pub struct Source(Kind);

#[derive(Clone)]
enum Kind {
    Files(Root),
    Database(Database),
}

#[derive(Clone, Debug, Default)]
pub struct Discovery {
    pub containers: Vec<ContainerDef>,
    pub warnings: Vec<String>,
    /// The names of the known containers whose data may lie where discovery could not look.
    pub out_of_sight: HashSet<String>,
}

#[derive(Clone, Debug, Default)]
pub struct TableOptions {
    /// These fields keep their types, and stray values are misfits.
    pub profiled: Option<Schema>,
    /// For a scan: text files are not read beforehand to look for new fields or types.
    pub trust_profiled: bool,
    pub newer_than: Option<NewerThan>,
    /// Spares opening the files that it knows, and learns the others.
    pub outlines: Option<Outlines>,
}

/// Files go by their modification time, and database tables by their incremental field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NewerThan {
    Time(DateTime<Utc>),
    Batch(f64),
}

impl Source {
    pub async fn open(location: &DatastoreLocation, access: &Access) -> Result<Self> {
        Ok(Self(match store_type(&location.connection.kind) {
            Some(StoreType::Jdbc) => Kind::Database(Database::open(location, access).await?),
            _ => Kind::Files(Root::open(location, access).await?),
        }))
    }

    /// With the id by which other processes can open it too, which lets its tables describe themselves.
    pub fn known_as(mut self, datastore_id: i64) -> Self {
        if let Kind::Files(root) = &mut self.0 {
            root.datastore_id = Some(datastore_id);
        }
        self
    }

    /// The partitions that another process described, in that order. Nothing is read yet.
    pub fn described(&self, description: Description) -> Result<Arc<dyn Table>> {
        let Kind::Files(root) = &self.0 else { return Err(Error::new("the datastore no longer holds files")) };
        let files = FileTable::described(root, description.files)?;
        Ok(match description.delta {
            Some(delta) => Arc::new(delta.open(root, files)?),
            None => Arc::new(files),
        })
    }

    pub async fn test(&self) -> Result<()> {
        match &self.0 {
            Kind::Files(root) => root.test().await,
            Kind::Database(database) => database.test().await,
        }
    }

    /// `known` are the containers so far. One that is still there comes back under its known name.
    pub async fn discover(&self, known: &[ContainerDef]) -> Result<Discovery> {
        match &self.0 {
            Kind::Files(root) => discovery::discover(root, known).await,
            Kind::Database(database) => database.discover(known).await,
        }
    }

    /// A container of the files that match now or later. Some must match now.
    pub async fn define_glob(&self, name: &str, glob: &str) -> Result<ContainerDef> {
        match &self.0 {
            Kind::Files(root) => discovery::define_glob(root, name, glob).await,
            Kind::Database(_) => Err(Error::new("a glob selects files, and this datastore is a database")),
        }
    }

    /// The container of exactly this file, or one for each sheet of a workbook with several. Nothing is listed.
    pub async fn define_file(&self, path: &str) -> Result<Vec<ContainerDef>> {
        match &self.0 {
            Kind::Files(root) => discovery::define_file(root, path).await,
            Kind::Database(_) => Err(Error::new("this datastore is a database, and has no files")),
        }
    }

    /// Lists the files afresh. Fails if there is none, or none can be opened.
    pub async fn table(&self, def: &ContainerDef, options: &TableOptions) -> Result<Arc<dyn Table>> {
        match &self.0 {
            Kind::Files(root) => file_table(root, def, options).await,
            Kind::Database(database) => database.table(def, options).await,
        }
    }

    /// How far a table's incremental field has come, to be the next scan's `newer_than`. None for files.
    pub async fn high_water_mark(&self, def: &ContainerDef) -> Result<Option<NewerThan>> {
        match &self.0 {
            Kind::Files(_) => Ok(None),
            Kind::Database(database) => database.high_water_mark(def).await,
        }
    }

    /// The folder itself, to write results to.
    pub fn files(&self) -> Result<&Root> {
        match &self.0 {
            Kind::Files(root) => Ok(root),
            Kind::Database(_) => Err(Error::new("Fieldwarden never writes to a database")),
        }
    }

    /// The full URL of a partition.
    pub fn locate(&self, partition_path: &str) -> String {
        match &self.0 {
            Kind::Files(root) => root.locate(partition_path),
            Kind::Database(database) => database.locate(partition_path),
        }
    }
}

async fn file_table(root: &Root, def: &ContainerDef, options: &TableOptions) -> Result<Arc<dyn Table>> {
    let sheet = match &def.selector {
        Selector::Delta { path } => return crate::delta::open(root, path, options).await,
        Selector::Sheet { sheet, .. } => Some(sheet.clone()),
        _ => None,
    };
    let format = def.format.ok_or_else(|| Error::new(format!("{} is not a container of files", def.name)))?;
    let listing = discovery::files_of(root, &def.selector, def.format).await?;
    let (overrides, detected) = (def.overrides.clone(), def.detected.clone());
    let set = FileSet { listing, format, sheet, hive_keys: true, overrides, detected };
    Ok(Arc::new(FileTable::open(root, set, options).await?))
}

/// Opens a local file or folder that holds one container.
pub async fn open_path(path: &Path, options: &TableOptions) -> Result<Arc<dyn Table>> {
    let shown = path.display();
    let path = path.canonicalize().map_err(|error| Error::new(format!("{shown} cannot be read: {error}")))?;
    let (root, containers) = if let (false, Some(folder), Some(name)) = (path.is_dir(), path.parent(), path.file_name())
    {
        let root = Root::local(folder)?;
        (root.clone(), discovery::define_file(&root, &name.to_string_lossy()).await?)
    } else {
        let root = Root::local(&path)?;
        (root.clone(), discovery::discover(&root, &[]).await?.containers)
    };
    match containers.as_slice() {
        [only] => file_table(&root, only, options).await,
        [] => Err(Error::new(format!("{shown} holds no data file"))),
        [first, second, ..] => {
            Err(Error::new(format!("{shown} holds several containers, such as {} and {}", first.name, second.name)))
        }
    }
}
