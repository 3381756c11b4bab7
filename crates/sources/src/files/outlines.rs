//! What opening a container's files showed, kept so that a later table need not open those that have not changed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use model::{JsonObject, Partition, Schema};
use serde::{Deserialize, Serialize};

use crate::text::Guess;

/// Raise it when a reader would outline the same file differently.
const FORMAT: u32 = 2;
/// Files come in runs of one form, so only the latest few are compared.
const RECENT_FORMS: usize = 8;

/// Clones share one set, to which a table adds what it learns.
#[derive(Clone, Debug, Default)]
pub struct Outlines(Arc<Mutex<Known>>);

#[derive(Debug, Default, Serialize, Deserialize)]
struct Known {
    /// The settings that the files were opened with.
    recipe: String,
    forms: Vec<Arc<Form>>,
    files: HashMap<String, Entry>,
    #[serde(skip)]
    changed: bool,
}

/// What many files have in common.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Form {
    pub detected: JsonObject,
    /// None for a text file whose values were not surveyed.
    pub schema: Option<Schema>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Outline {
    pub form: Arc<Form>,
    pub guesses: Vec<(String, Guess)>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Entry {
    version: String,
    /// An index into [`Known::forms`].
    form: Option<usize>,
    guesses: Vec<(String, Guess)>,
    rows: Option<u64>,
    warnings: Vec<String>,
}

impl Outlines {
    /// Bytes that cannot be read give no outlines.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let known = zstd::decode_all(bytes).ok().and_then(|json| serde_json::from_slice(&json).ok());
        Self(Arc::new(Mutex::new(known.unwrap_or_default())))
    }

    /// None if nothing has changed.
    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        let known = &mut *self.lock();
        if !known.changed {
            return None;
        }
        let (all, mut renumbered) = (std::mem::take(&mut known.forms), HashMap::new());
        for entry in known.files.values_mut() {
            entry.form = entry.form.and_then(|at| {
                let form = all.get(at)?;
                Some(*renumbered.entry(at).or_insert_with(|| {
                    known.forms.push(form.clone());
                    known.forms.len() - 1
                }))
            });
        }
        zstd::bulk::compress(&serde_json::to_vec(known).ok()?, 1).ok()
    }

    /// The number of rows, if this version was once read to its end.
    pub fn rows(&self, partition: &Partition) -> Option<u64> {
        self.lock().entry(&partition.path, &partition.version)?.rows
    }

    pub fn note_rows(&self, partition: &Partition, rows: u64) {
        self.change(&partition.path, &partition.version, |entry| entry.rows.replace(rows) != Some(rows));
    }

    /// Forgets all but these versions of these files, as opened with these settings.
    pub(super) fn align(&self, recipe: &str, listing: impl Iterator<Item = (String, String)>) {
        let (known, recipe) = (&mut *self.lock(), format!("{FORMAT} {} {recipe}", env!("CARGO_PKG_VERSION")));
        if known.recipe != recipe {
            *known = Known { recipe, changed: true, ..Known::default() };
        }
        let mut earlier = std::mem::take(&mut known.files);
        for (path, version) in listing {
            let entry = earlier.remove(&path).filter(|entry| entry.version == version);
            known.changed |= entry.is_none();
            known.files.insert(path, entry.unwrap_or(Entry { version, ..Entry::default() }));
        }
        known.changed |= !earlier.is_empty();
    }

    pub(super) fn get(&self, path: &str, version: &str) -> Option<Outline> {
        let known = self.lock();
        let entry = known.entry(path, version)?;
        Some(Outline { form: known.forms.get(entry.form?)?.clone(), guesses: entry.guesses.clone() })
    }

    pub(super) fn put(&self, path: &str, version: &str, outline: &Outline) {
        let form = {
            let forms = &mut self.lock().forms;
            let back = forms.iter().rev().take(RECENT_FORMS).position(|form| *form == outline.form);
            forms.extend(back.is_none().then(|| outline.form.clone()));
            forms.len() - 1 - back.unwrap_or(0)
        };
        self.change(path, version, |entry| {
            (entry.form, entry.guesses) = (Some(form), outline.guesses.clone());
            true
        });
    }

    pub(super) fn forget(&self, path: &str, version: &str) {
        self.change(path, version, |entry| {
            *entry = Entry { version: version.to_owned(), ..Entry::default() };
            true
        });
    }

    pub(super) fn warnings(&self, path: &str, version: &str) -> Vec<String> {
        self.lock().entry(path, version).map(|entry| entry.warnings.clone()).unwrap_or_default()
    }

    pub(super) fn note_warning(&self, path: &str, version: &str, text: &str) {
        self.change(path, version, |entry| {
            let is_new = !entry.warnings.iter().any(|known| known == text);
            entry.warnings.extend(is_new.then(|| text.to_owned()));
            is_new
        });
    }

    /// `edit` tells whether it changed anything.
    fn change(&self, path: &str, version: &str, edit: impl FnOnce(&mut Entry) -> bool) {
        let known = &mut *self.lock();
        known.changed |= known.files.get_mut(path).filter(|entry| entry.version == version).is_some_and(edit);
    }

    fn lock(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Known {
    fn entry(&self, path: &str, version: &str) -> Option<&Entry> {
        self.files.get(path).filter(|entry| entry.version == version)
    }
}
