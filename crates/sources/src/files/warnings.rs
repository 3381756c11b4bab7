use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Outlines;
use crate::FileWarning;

const MAX_SHOWN: usize = 100;

/// Collects a table's warnings from all of its readers. What many files have in common is said once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Warnings {
    file: Option<Arc<str>>,
    all: Arc<Mutex<Collected>>,
    /// Where the file's warnings are remembered, and under which version.
    memory: Option<(Outlines, Arc<str>)>,
}

#[derive(Debug, Default)]
struct Collected {
    warnings: Vec<Warning>,
    overflowed: bool,
}

#[derive(Debug)]
struct Warning {
    text: String,
    files: std::collections::BTreeSet<Arc<str>>,
}

impl Warnings {
    /// The same collection, for warnings about one file.
    pub fn about(&self, file: &str) -> Self {
        Self { file: Some(file.into()), all: self.all.clone(), memory: None }
    }

    /// Also notes each warning in the outline of this version of the file.
    pub fn remembered(self, outlines: Option<&Outlines>, version: &str) -> Self {
        Self { memory: outlines.map(|outlines| (outlines.clone(), version.into())), ..self }
    }

    pub fn add(&self, text: String) {
        if let (Some(file), Some((outlines, version))) = (&self.file, &self.memory) {
            outlines.note_warning(file, version, &text);
        }
        let mut all = self.lock();
        if let Some(same) = all.warnings.iter_mut().find(|warning| warning.text == text) {
            same.files.extend(self.file.clone());
        } else if all.warnings.len() < MAX_SHOWN {
            all.warnings.push(Warning { text, files: self.file.iter().cloned().collect() });
        } else {
            all.overflowed = true;
        }
    }

    pub fn list(&self) -> Vec<String> {
        let all = self.lock();
        let line = |Warning { text, files }: &Warning| match (files.first(), files.len()) {
            (None, _) => text.clone(),
            (Some(file), 1) => format!("{file}: {text}"),
            (Some(file), count) => format!("{file} and {} more: {text}", count - 1),
        };
        let mut lines: Vec<_> = all.warnings.iter().map(line).collect();
        lines.sort();
        lines.extend(all.overflowed.then(|| format!("only the first {MAX_SHOWN} warnings are shown")));
        lines
    }

    pub fn by_file(&self) -> Vec<FileWarning> {
        let mut found = Vec::new();
        for Warning { text, files } in &self.lock().warnings {
            found.extend(files.iter().map(|path| FileWarning { path: path.to_string(), text: text.clone() }));
        }
        found
    }

    fn lock(&self) -> MutexGuard<'_, Collected> {
        self.all.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
