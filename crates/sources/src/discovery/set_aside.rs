//! What lies where a container's files are, and is not read as part of it.

use std::collections::HashSet;

use model::{FileFormat, Selector, Unreadable};
use object_store::ObjectMeta;

use super::listing::{Listing, glob_folder, glob_matcher, is_in_folder};
use super::names::{self, Kind};
use crate::FileWarning;
use crate::files::is_partition_folder;
use crate::stores::Root;

/// Sets aside the files that are empty or in another format. A writer may have failed, or changed its format.
pub(super) fn sort_out(files: Vec<ObjectMeta>, selector: &Selector, format: Option<FileFormat>) -> Listing {
    let is_other = |path: &str| matches!((names::kind(path), format), (Kind::Data(own), Some(ours)) if own != ours);
    let (files, rest): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|file| file.size > 0 && !is_other(file.location.as_ref()));
    let (mut unreadable, mut skipped) = (Vec::new(), Vec::new());
    if rest.is_empty() {
        return Listing { files, unreadable, skipped };
    }
    let read = || files.iter().map(|file| file.location.as_ref());
    let folders: HashSet<&str> = read().flat_map(names::folders_above).collect();
    let stems: HashSet<_> = read().map(stem).collect();
    // Not a manifest beside the data, nor the same rows in a second format.
    let holds_rows = |path: &str| match selector {
        Selector::Folder { path: folder } if is_in_folder(path, folder, false) => {
            let is_alone = names::partition(path).is_some_and(|partition| !folders.contains(partition));
            is_alone || (names::is_engine_output(names::split(path).1) && !stems.contains(&stem(path)))
        }
        _ => matches!(selector, Selector::Glob { .. }),
    };
    for file in rest {
        let path = file.location.to_string();
        let name = names::split(&path).1;
        if file.size == 0 {
            if is_file_name(name) || matches!(selector, Selector::Pattern { .. }) {
                skipped.push(FileWarning { path, text: "skipped: it is empty".into() });
            }
        } else if holds_rows(&path) {
            let cause = "it is in another format than the container; convert it, or use a glob for each format".into();
            unreadable.push(Unreadable { path, cause });
        } else if names::is_partitioned(&path) || names::is_engine_output(name) {
            skipped.push(FileWarning { path, text: "skipped: it is in another format than the container".into() });
        }
    }
    Listing { files, unreadable, skipped }
}

/// The folder, and the name up to its first dot that no number follows.
fn stem(path: &str) -> (&str, &str) {
    let (folder, name) = names::split(path);
    let mut dots = name.match_indices('.').map(|(at, _)| at);
    let end = dots.find(|at| !name[at + 1..].starts_with(|c: char| c.is_ascii_digit()));
    (folder, &name[..end.unwrap_or(name.len())])
}

/// An empty object with another kind of name may be a store's mark for a folder.
fn is_file_name(name: &str) -> bool {
    matches!(names::kind(name), Kind::Data(_))
        || names::is_engine_output(name)
        || (name.contains('.') && !is_partition_folder(name))
}

/// The broken links and closed folders that the last listing met where this container's files would be.
pub(super) fn unlisted(root: &Root, selector: &Selector) -> Vec<Unreadable> {
    let skipped = root.skipped().into_iter().filter(|(path, _)| !names::is_hidden(path) && may_hold(path, selector));
    skipped.map(|(path, cause)| Unreadable { path, cause }).collect()
}

/// Whether a path that could not be read may be one of a container's files, or a folder with some.
pub(super) fn may_hold(path: &str, selector: &Selector) -> bool {
    let covers = |place: &str| place == path || names::below(place, path).is_some();
    let inside = format!("{path}/part-0");
    match selector {
        Selector::File { path: place } | Selector::Sheet { path: place, .. } | Selector::Delta { path: place } => {
            covers(place)
        }
        Selector::Folder { path: folder } => {
            covers(folder) || is_in_folder(path, folder, false) || is_in_folder(&inside, folder, false)
        }
        Selector::Pattern { folder, pattern, .. } => {
            covers(folder)
                || names::home(&inside) == folder
                || (names::home(path) == folder
                    && names::pattern_key(names::split(path).1) == names::pattern_key(pattern))
        }
        Selector::Glob { glob } => {
            let mut levels = names::folders_above(glob).chain([glob.as_str()]);
            covers(glob_folder(glob)) || levels.any(|level| glob_matcher(level).is_ok_and(|glob| glob.is_match(path)))
        }
        Selector::Table { .. } | Selector::Computed { .. } => false,
    }
}
