//! Turns the files below a datastore's root into containers.

mod listing;
mod names;
mod naming;
mod patterns;
mod set_aside;
mod sniff;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use futures::StreamExt;
use model::{ContainerDef, FileFormat, Selector};
use percent_encoding::percent_decode_str;

pub(crate) use self::listing::{Listing, files_of};
use self::names::Kind;
use self::naming::Found;
use self::patterns::{Group, path};
use crate::files::{Warnings, in_parallel};
use crate::stores::{Pinned, Root};
use crate::{Discovery, Error, Result};

pub(crate) async fn discover(root: &Root, known: &[ContainerDef]) -> Result<Discovery> {
    let warnings = Warnings::default();
    let mut listed = listing::list(root, "").await?;
    let mut unread = Vec::new();
    for (path, cause) in root.skipped().into_iter().filter(|(path, _)| !names::is_hidden(path)) {
        warnings.about(&path).add(format!("skipped: {cause}"));
        unread.push(path);
    }
    let delta = listing::delta_folders(root, &listed);
    listing::keep_data(&mut listed, &delta);
    listed.retain(|file| file.size > 0);
    let is_matched = |def: &&ContainerDef| match &def.selector {
        Selector::Glob { glob } => listing::glob_matcher(glob)
            .is_ok_and(|glob| listed.iter().any(|file| glob.is_match(file.location.as_ref()))),
        _ => false,
    };
    let globs: Vec<_> = known.iter().filter(is_matched).cloned().collect();
    let files = listed.into_iter().map(|file| Pinned::new(root.store.clone(), file)).collect();

    let delta = delta.into_iter().collect::<BTreeSet<_>>().into_iter();
    let mut found: Vec<Found> = delta.map(|path| (Selector::Delta { path }, FileFormat::Delta)).collect();
    let (files, unrecognised) = with_formats(files, &warnings).await;
    unread.extend(unrecognised);
    let (folders, groups) = gather(files);
    found.extend(folders.into_iter().map(|(path, format)| (Selector::Folder { path }, format)));
    for group in groups {
        let format = group.format;
        let (pattern, alone) = group.divide(known).await;
        found.extend(pattern.map(|pattern| (pattern, format)));
        for file in alone {
            found.extend(single(&file, format, known).await.into_iter().map(|selector| (selector, format)));
        }
    }
    let location = root.locate("");
    let root_name = percent_decode_str(names::split(location.trim_end_matches('/')).1).decode_utf8_lossy();
    let mut containers = naming::name_all(found, known, if root_name.is_empty() { "data" } else { &root_name });
    containers.extend(globs);
    containers.sort_by(|a, b| a.name.cmp(&b.name));
    let found: HashSet<_> = containers.iter().map(|def| &def.name).collect();
    let is_unseen = |def: &&ContainerDef| {
        !found.contains(&def.name) && unread.iter().any(|path| set_aside::may_hold(path, &def.selector))
    };
    let out_of_sight = known.iter().filter(is_unseen).map(|def| def.name.clone()).collect();
    Ok(Discovery { containers, warnings: warnings.list(), out_of_sight })
}

pub(crate) async fn define_glob(root: &Root, name: &str, glob: &str) -> Result<ContainerDef> {
    let selector = Selector::Glob { glob: glob.to_owned() };
    let format = Some(recognise(root, &selector).await?.1);
    let (detected, overrides) = Default::default();
    Ok(ContainerDef { name: name.to_owned(), selector, format, detected, overrides })
}

/// The container of one file, or one for each sheet of a workbook with several.
pub(crate) async fn define_file(root: &Root, path: &str) -> Result<Vec<ContainerDef>> {
    let (file, format) = recognise(root, &Selector::File { path: path.to_owned() }).await?;
    let found = single(&file, format, &[]).await.into_iter().map(|selector| (selector, format));
    Ok(naming::name_all(found.collect(), &[], ""))
}

/// The first file that a selector names, and the one format of them all.
async fn recognise(root: &Root, selector: &Selector) -> Result<(Pinned, FileFormat)> {
    let files = files_of(root, selector, None).await?.files;
    let files = files.into_iter().map(|file| Pinned::new(root.store.clone(), file)).collect();
    let warnings = Warnings::default();
    let (files, _) = with_formats(files, &warnings).await;
    let Some((first, format)) = files.first() else { return Err(Error::new(warnings.list().join("; "))) };
    if let Some((other, _)) = files.iter().find(|(_, other)| other != format) {
        let (first, other) = (path(first), path(other));
        return Err(Error::new(format!("{first} and {other} differ in format; narrow the glob to one format")));
    }
    Ok((first.clone(), *format))
}

/// The files that are data, and the paths of those that could not be recognised.
///
/// Part files whose names state no format take that of the first such file in their folder.
async fn with_formats(files: Vec<Pinned>, warnings: &Warnings) -> (Vec<(Pinned, FileFormat)>, Vec<String>) {
    let (mut recognised, mut unknown) = (Vec::new(), BTreeMap::<String, Vec<Pinned>>::new());
    for file in files {
        let name = path(&file);
        let is_part = listing::is_in_folder(name, names::home(name), false);
        match names::kind(name) {
            Kind::Data(format) => recognised.push((file, format)),
            Kind::Archive => warnings.about(name).add("skipped: unpack it, or compress it with gzip or zstd".into()),
            _ => unknown
                .entry(if is_part { names::join(names::home(name), "/") } else { name.into() })
                .or_default()
                .push(file),
        }
    }
    let job = |alike: &Vec<Pinned>| {
        let some: Vec<_> = alike.iter().take(8).cloned().collect();
        async move {
            let mut format = Ok(None);
            for file in some {
                format = sniff::format_of(&file).await;
                if matches!(format, Ok(Some(_))) {
                    break;
                }
            }
            format
        }
    };
    let formats: Vec<_> = in_parallel(unknown.values().map(job).collect(), 16).collect().await;
    let mut unrecognised = Vec::new();
    for (alike, format) in unknown.into_values().zip(formats) {
        match format.and_then(|format| format.ok_or_else(|| Error::new("it is in no format that can be read"))) {
            Ok(format) => recognised.extend(alike.into_iter().map(|file| (file, format))),
            Err(error) => {
                warnings.about(path(&alike[0])).add(format!("skipped: {error}"));
                unrecognised.extend(alike.iter().map(|file| path(file).to_owned()));
            }
        }
    }
    recognised.sort_by(|a, b| path(&a.0).cmp(path(&b.0)));
    (recognised, unrecognised)
}

/// The folders that are containers, and the other files by pattern.
fn gather(files: Vec<(Pinned, FileFormat)>) -> (BTreeSet<(String, FileFormat)>, Vec<Group>) {
    let partitioned = files.iter().filter(|(file, _)| names::is_partitioned(path(file)));
    let partitioned: HashSet<_> =
        partitioned.map(|(file, format)| (names::home(path(file)).to_owned(), *format)).collect();
    let (mut folders, mut groups) = (BTreeSet::new(), BTreeMap::new());
    for (file, format) in files {
        let (name, home) = (path(&file), names::home(path(&file)));
        let above =
            names::folders_above(name).map(|folder| (folder.to_owned(), format)).find(|it| partitioned.contains(it));
        if let Some(folder) = above {
            folders.insert(folder);
        } else if listing::is_in_folder(name, home, false) {
            folders.insert((home.to_owned(), format));
        } else {
            let key = (home.to_owned(), names::pattern_key(names::split(name).1), format);
            let folder = home.to_owned();
            groups.entry(key).or_insert(Group { folder, format, files: Vec::new() }).files.push(file);
        }
    }
    (folders, groups.into_values().collect())
}

/// A file that stands alone, or each sheet of a workbook.
async fn single(file: &Pinned, format: FileFormat, known: &[ContainerDef]) -> Vec<Selector> {
    let whole = Selector::File { path: path(file).to_owned() };
    if format != FileFormat::Excel {
        return vec![whole];
    }
    let workbook = file.clone();
    let sheets = in_parallel(vec![async move { crate::excel::sheets(&workbook).await }], 1).next().await;
    let Some(Ok(sheets)) = sheets else {
        // A workbook that cannot be opened keeps its containers, or is one all the same. They then say why.
        let is_own = |sheet: &&Selector| matches!(sheet, Selector::Sheet { path: book, .. } if book == path(file));
        let sheets: Vec<_> = known.iter().map(|def| &def.selector).filter(is_own).cloned().collect();
        return if sheets.is_empty() { vec![whole] } else { sheets };
    };
    let sheets: Vec<_> =
        sheets.into_iter().map(|sheet| Selector::Sheet { path: path(file).to_owned(), sheet }).collect();
    let is_known = |sheet: &Selector| known.iter().any(|def| def.selector == *sheet);
    if sheets.len() == 1 && !is_known(&sheets[0]) { vec![whole] } else { sheets }
}
