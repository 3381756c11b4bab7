use std::path::{Path as DiskPath, PathBuf};
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use futures::StreamExt;
use model::DatastoreLocation;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{GetOptions, ObjectStore};

use super::cloud::Cloud;
use super::folder::Folder;
use super::network::Patience;
use super::read_only::ReadOnly;
use super::validate::Place;
use super::{Access, explain, in_background, subfolder};
use crate::{Error, Result};

const TEST_TIMEOUT: Duration = Duration::from_secs(10);

/// The folder that holds a datastore's files.
#[derive(Clone, Debug)]
pub struct Root {
    /// For reading only. Its paths are relative to the root.
    pub store: Arc<dyn ObjectStore>,
    pub(crate) datastore_id: Option<i64>,
    url: String,
    pub(super) backend: Backend,
}

#[derive(Clone, Debug)]
pub(super) enum Backend {
    Folder(Folder),
    /// Only the writing of results gets `writable`.
    Cloud {
        cloud: Arc<Cloud>,
        writable: Arc<dyn ObjectStore>,
    },
}

impl Root {
    pub async fn open(location: &DatastoreLocation, access: &Access) -> Result<Self> {
        match Place::of_datastore(location, access).map_err(|invalid| Error::new(invalid.to_string()))? {
            Place::Folder(dir) => Ok(Self::folder(dir, access)),
            Place::Cloud(mut cloud) => {
                cloud.complete().await;
                let (bucket, url) = (cloud.build(Patience::Read)?, cloud.url());
                let store = subfolder(bucket.clone(), cloud.prefix.clone());
                let writable = Arc::new(PrefixStore::new(bucket, cloud.prefix.clone()));
                Ok(Self { store, datastore_id: None, url, backend: Backend::Cloud { cloud: cloud.into(), writable } })
            }
        }
    }

    /// A folder of the person who runs the command, who may read whatever the system lets them.
    pub fn local(dir: &DiskPath) -> Result<Self> {
        let dir = std::path::absolute(DiskPath::new(".").join(dir));
        let dir = dir.map_err(|error| Error::new(format!("the current folder cannot be read: {error}")))?;
        Ok(Self::folder(dir, &Access { allowed_dirs: vec!["/".into()], ..Access::default() }))
    }

    fn folder(dir: PathBuf, access: &Access) -> Self {
        let url = format!("file://{}", dir.to_string_lossy().trim_end_matches('/'));
        let folder = Folder { root: Arc::new(dir), fence: Arc::new(access.fence()), skipped: Default::default() };
        Self { store: Arc::new(ReadOnly(folder.clone())), datastore_id: None, url, backend: Backend::Folder(folder) }
    }

    /// Whether the root can be listed and, in a bucket, a file in it be read. Answers within seconds.
    pub async fn test(&self) -> Result<()> {
        let outcome = match &self.backend {
            Backend::Folder(folder) => match folder.real_path(&Path::default()).and_then(std::fs::read_dir) {
                Ok(_) => Ok(()),
                Err(_) if !folder.root.exists() => Err(Error::new("the folder does not exist")),
                Err(_) if folder.root.is_file() => Err(Error::new("it is a file; give the folder that holds it")),
                Err(error) => Err(Error::new(error.to_string())),
            },
            Backend::Cloud { cloud, .. } => {
                let store = subfolder(cloud.build(Patience::Test)?, cloud.prefix.clone());
                in_background(async move {
                    let outcome = tokio::time::timeout(TEST_TIMEOUT, try_reading(store)).await;
                    let outcome = outcome.map_err(|_| Error::new("the server did not answer in time"))?;
                    outcome.map_err(|error| Error::new(explain(&error)))
                })
                .await
            }
        };
        outcome.map_err(|cause| Error::new(format!("{} cannot be read: {cause}", self.url)))
    }

    pub(crate) fn is_remote(&self) -> bool {
        matches!(self.backend, Backend::Cloud { .. })
    }

    /// The full address of a path below the root.
    pub fn locate(&self, relative: &str) -> String {
        if relative.is_empty() { self.url.clone() } else { format!("{}/{relative}", self.url) }
    }

    /// The paths that listings so far have left out, each with the cause: closed folders, and links that are broken
    /// or lead outside the allowed folders. Data may be missing for them.
    pub fn skipped(&self) -> Vec<(String, String)> {
        let Backend::Folder(folder) = &self.backend else { return Vec::new() };
        folder.skipped.lock().unwrap_or_else(PoisonError::into_inner).clone().into_iter().collect()
    }
}

async fn try_reading(store: Arc<dyn ObjectStore>) -> object_store::Result<()> {
    let mut first_page = store.list(None).ready_chunks(100);
    let files = first_page.next().await.unwrap_or_default();
    let files = files.into_iter().collect::<object_store::Result<Vec<_>>>()?;
    if let Some(file) = files.iter().find(|file| file.size > 0) {
        store.get_opts(&file.location, GetOptions::new().with_range(Some(0..1))).await?;
    }
    Ok(())
}

/// A store's path for exactly this text. `Path::from` would escape some characters and so name another file.
pub fn object_path(path: &str) -> Result<Path> {
    Path::parse(path)
        .map_err(|_| Error::new(format!("'{}' is not a path below the datastore's root", path.escape_debug())))
}
