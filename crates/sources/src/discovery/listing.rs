//! Which files a container has now.

use std::collections::HashSet;

use futures::TryStreamExt;
use globset::{GlobBuilder, GlobMatcher};
use model::{FileFormat, Selector, Unreadable};
use object_store::{ObjectMeta, ObjectStoreExt};

use super::names::{self, Kind};
use super::set_aside::{sort_out, unlisted};
use crate::stores::{Root, explain, object_path};
use crate::{Error, FileWarning, Result};

/// Everything below a folder, in the order of the paths.
pub(super) async fn list(root: &Root, folder: &str) -> Result<Vec<ObjectMeta>> {
    let prefix = (!folder.is_empty()).then(|| object_path(folder)).transpose()?;
    let listing = root.store.list(prefix.as_ref()).try_collect().await;
    let mut files: Vec<ObjectMeta> = listing.map_err(|error| Error::new(explain(&error)))?;
    files.sort_by(|a, b| a.location.cmp(&b.location));
    Ok(files)
}

/// The folders that hold a Delta table, also if its log could not be listed.
pub(super) fn delta_folders(root: &Root, files: &[ObjectMeta]) -> HashSet<String> {
    let table = |path: &str| {
        let (folder, log) = names::split(path);
        (log == "_delta_log" && !names::is_hidden(&format!("{folder}/file"))).then(|| folder.to_owned())
    };
    let listed = files.iter().filter_map(|file| table(names::split(file.location.as_ref()).0));
    listed.chain(root.skipped().iter().filter_map(|(path, _)| table(path))).collect()
}

/// Leaves out what is hidden, plainly not data, or part of a Delta table.
pub(super) fn keep_data(files: &mut Vec<ObjectMeta>, delta: &HashSet<String>) {
    files.retain(|file| {
        let path = file.location.as_ref();
        let mut folders = names::folders_above(path).chain([""]);
        !names::is_hidden(path)
            && names::kind(path) != Kind::NotData
            && (delta.is_empty() || !folders.any(|folder| delta.contains(folder)))
    });
}

/// A folder's container has its part files and partitions. One with partitions has whatever else lies below it too,
/// unless it is the datastore's root, where other files are tables of their own.
pub(super) fn is_in_folder(path: &str, folder: &str, has_partitions: bool) -> bool {
    let is_part = names::is_partitioned(path) || names::is_engine_output(names::split(path).1);
    (is_part && names::home(path) == folder)
        || (has_partitions && !folder.is_empty() && names::below(path, folder).is_some())
}

pub(super) fn glob_matcher(glob: &str) -> Result<GlobMatcher> {
    let built = GlobBuilder::new(glob.trim_start_matches('/')).literal_separator(true).backslash_escape(true).build();
    Ok(built.map_err(|error| Error::new(format!("the glob is not valid: {}", error.kind())))?.compile_matcher())
}

/// The folder below which all of a glob's matches lie.
pub(super) fn glob_folder(glob: &str) -> &str {
    let glob = glob.trim_start_matches('/');
    names::split(&glob[..glob.find(['*', '?', '[', '{', '\\']).unwrap_or(glob.len())]).0
}

/// What lies where a container's files are.
#[derive(Default)]
pub(crate) struct Listing {
    /// In read order.
    pub files: Vec<ObjectMeta>,
    /// What belongs to the container, and cannot be read as part of it.
    pub unreadable: Vec<Unreadable>,
    /// What is passed over, though it might have been meant as part of it.
    pub skipped: Vec<FileWarning>,
}

/// With a format, the files whose names state another are set aside.
pub(crate) async fn files_of(root: &Root, selector: &Selector, format: Option<FileFormat>) -> Result<Listing> {
    let folder = match selector {
        Selector::File { path } | Selector::Sheet { path, .. } => {
            let cause = match root.store.head(&object_path(path)?).await {
                Ok(file) if file.size > 0 => return Ok(Listing { files: vec![file], ..Listing::default() }),
                Ok(_) => "it is empty".to_owned(),
                Err(error) => explain(&error),
            };
            return Err(Error::new(format!("{path} cannot be read: {cause}")));
        }
        Selector::Folder { path: folder } | Selector::Pattern { folder, .. } => folder,
        Selector::Glob { glob } => glob_folder(glob),
        Selector::Delta { .. } | Selector::Table { .. } | Selector::Computed { .. } => {
            return Err(Error::new("this container is not a set of files"));
        }
    };
    let mut files = list(root, folder).await?;
    let delta = delta_folders(root, &files);
    keep_data(&mut files, &delta);
    match selector {
        Selector::Folder { .. } => {
            let is_partition = |path: &str| names::is_partitioned(path) && names::home(path) == folder;
            let has_partitions = files.iter().any(|file| file.size > 0 && is_partition(file.location.as_ref()));
            files.retain(|file| is_in_folder(file.location.as_ref(), folder, has_partitions));
        }
        Selector::Pattern { pattern, except, .. } => {
            let (key, except): (_, HashSet<&str>) =
                (names::pattern_key(pattern), except.iter().map(String::as_str).collect());
            files.retain(|file| {
                let path = file.location.as_ref();
                names::home(path) == folder
                    && !is_in_folder(path, folder, false)
                    && names::pattern_key(names::split(path).1) == key
                    && !except.contains(path)
            });
        }
        Selector::Glob { glob } => {
            let matcher = glob_matcher(glob)?;
            files.retain(|file| matcher.is_match(file.location.as_ref()));
        }
        _ => {}
    }
    let mut listing = sort_out(files, selector, format);
    if listing.files.is_empty() {
        let place = Some(selector.relative_path()).filter(|path| !path.is_empty());
        return Err(Error::new(format!("no data file was found at {}", place.as_deref().unwrap_or("the root"))));
    }
    listing.unreadable.extend(unlisted(root, selector));
    Ok(listing)
}
