//! Writing result files below a root. A file appears whole or not at all.

use std::io::Write;
use std::path::PathBuf;

use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use object_store::buffered::BufWriter;
use object_store::{ObjectStore, ObjectStoreExt};
use tokio::io::AsyncWriteExt;

use super::folder::Folder;
use super::root::Backend;
use super::{Root, explain, object_path};
use crate::{Error, Result};

impl Root {
    /// Writes `folder/name`, in place of any file of that name.
    pub async fn write(&self, folder: &str, name: &str, mut content: BoxStream<'_, Result<Bytes>>) -> Result<()> {
        let path = object_path(&format!("{folder}/{name}"))?;
        let failed =
            |cause: String| Error::new(format!("{} could not be written: {cause}", self.locate(path.as_ref())));
        let store = match &self.backend {
            Backend::Cloud { writable, .. } => writable,
            Backend::Folder(local) => {
                let dir = make_dir(local, folder).map_err(|error| failed(error.to_string()))?;
                let mut file = tempfile::NamedTempFile::new_in(&dir).map_err(|error| failed(error.to_string()))?;
                while let Some(bytes) = content.try_next().await? {
                    file.write_all(&bytes).map_err(|error| failed(error.to_string()))?;
                }
                return keep(file, dir.join(name)).map_err(|error| failed(error.to_string()));
            }
        };
        let mut upload = BufWriter::new(store.clone(), path.clone());
        while let Some(bytes) = content.next().await {
            let sent = match bytes {
                Ok(bytes) => upload.put(bytes).await.map_err(|error| failed(explain(&error))),
                Err(error) => Err(error),
            };
            if sent.is_err() {
                // The parts of an upload that is left open would cost storage for good.
                let _ = upload.abort().await;
                return sent;
            }
        }
        upload
            .shutdown()
            .await
            .map_err(|error| failed(error.downcast().map_or_else(|other| other.to_string(), |cause| explain(&cause))))
    }

    /// Deletes the files in `folder` whose names `is_old` picks.
    pub async fn remove(&self, folder: &str, is_old: impl Fn(&str) -> bool) -> Result<()> {
        let failed = |cause: String| {
            Error::new(format!("the old files in {} could not be deleted: {cause}", self.locate(folder)))
        };
        let store = match &self.backend {
            Backend::Cloud { writable, .. } => writable,
            Backend::Folder(local) => {
                let files =
                    make_dir(local, folder).and_then(std::fs::read_dir).map_err(|error| failed(error.to_string()))?;
                let mut old = files.flatten().filter(|file| is_old(&file.file_name().to_string_lossy()));
                return old
                    .try_for_each(|file| std::fs::remove_file(file.path()))
                    .map_err(|error| failed(error.to_string()));
            }
        };
        let listed =
            store.list_with_delimiter(Some(&object_path(folder)?)).await.map_err(|error| failed(explain(&error)))?;
        for file in listed.objects.iter().filter(|file| file.location.filename().is_some_and(&is_old)) {
            store.delete(&file.location).await.map_err(|error| failed(explain(&error)))?;
        }
        Ok(())
    }
}

/// The root must exist and be allowed, and the folder must not be a link that leads out of what is allowed.
fn make_dir(root: &Folder, folder: &str) -> std::io::Result<PathBuf> {
    let dir = root.real_path(&object_store::path::Path::default())?.join(folder);
    match std::fs::create_dir(&dir) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => root.real_path(&object_path(folder).map_err(std::io::Error::other)?),
    }
}

fn keep(file: tempfile::NamedTempFile, path: PathBuf) -> std::io::Result<()> {
    // Other tools read these files, and a temporary file is its owner's alone.
    file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|error| error.error)
}
