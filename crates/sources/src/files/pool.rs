//! The files of a table's partitions, opened when they are needed and kept open while there is room.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use model::FileFormat;

use super::outlines::{Form, Outline};
use super::{Context, DataFile, Outlines, Warnings, open_file};
use crate::settings::Settings;
use crate::stores::Pinned;
use crate::{Error, Result};

pub(super) const SPLIT_FILES: &str = "split_files";
/// Files stay open until they take this much memory. The rest are opened again when they are read.
const KEPT_BYTES: usize = 128 << 20;
const RECENT_FILES: usize = 32;

type Open = Arc<dyn DataFile>;

#[derive(Debug)]
pub(super) struct OpenFiles {
    format: FileFormat,
    pub context: Context,
    pub outlines: Option<Outlines>,
    files: Vec<Pinned>,
    held: Mutex<Held>,
}

#[derive(Debug, Default)]
struct Held {
    /// By partition.
    kept: Vec<Option<Open>>,
    weight: usize,
    /// The latest of those that there was no room to keep.
    recent: VecDeque<(usize, Open)>,
}

impl OpenFiles {
    pub fn new(format: FileFormat, context: Context, outlines: Option<Outlines>) -> Self {
        Self { format, context, outlines, files: Vec::new(), held: Mutex::default() }
    }

    /// Adds the next partition.
    pub fn push(&mut self, file: Pinned, open: Option<Open>) {
        let held = self.held.get_mut().unwrap_or_else(PoisonError::into_inner);
        held.kept.push(None);
        if let Some(open) = open {
            held.hold(self.files.len(), open);
        }
        self.files.push(file);
    }

    /// Asks for each partition in turn whether it stays.
    pub fn retain(&mut self, mut stays: impl FnMut() -> bool) {
        let held = self.held.get_mut().unwrap_or_else(PoisonError::into_inner);
        let all = std::mem::take(&mut self.files).into_iter().zip(std::mem::take(&mut held.kept));
        (self.files, held.kept) = all.filter(|_| stays()).unzip();
        held.recent.clear();
    }

    pub async fn get(&self, partition: usize) -> Result<Open> {
        let held = || self.held.lock().unwrap_or_else(PoisonError::into_inner);
        let known = held().get(partition);
        if let Some(open) = known {
            return Ok(open);
        }
        let open = self.open(self.file(partition)?).await?;
        held().hold(partition, open.clone());
        Ok(open)
    }

    /// With the file's own types.
    pub async fn outline(&self, partition: usize) -> Result<Outline> {
        let file = self.file(partition)?;
        match self.known(file, true) {
            Some(outline) => Ok(outline),
            None => learn(self.outlines.as_ref(), file, &*self.get(partition).await?, true).await,
        }
    }

    pub fn known(&self, file: &Pinned, with_types: bool) -> Option<Outline> {
        let outline = self.outlines.as_ref()?.get(file.meta.location.as_ref(), &file.version());
        outline.filter(|outline| !with_types || outline.form.schema.is_some())
    }

    pub fn look_into(
        &self,
        file: &Pinned,
        with_types: bool,
    ) -> impl Future<Output = Result<(Outline, Open)>> + Send + use<> {
        let (opening, outlines, file) = (self.open(file), self.outlines.clone(), file.clone());
        async move {
            let open = opening.await?;
            Ok((learn(outlines.as_ref(), &file, &*open, with_types).await?, open))
        }
    }

    /// Gives again the warnings of earlier readings.
    pub fn repeat_warnings(&self) {
        let Some(outlines) = &self.outlines else { return };
        for file in &self.files {
            let path = file.meta.location.as_ref();
            for warning in outlines.warnings(path, &file.version()) {
                self.context.warnings.about(path).add(warning);
            }
        }
    }

    pub fn file(&self, partition: usize) -> Result<&Pinned> {
        self.files.get(partition).ok_or_else(|| Error::new("the table has no such partition"))
    }

    pub fn warnings_about(&self, file: &Pinned) -> Warnings {
        self.context.warnings.about(file.meta.location.as_ref()).remembered(self.outlines.as_ref(), &file.version())
    }

    fn open(&self, file: &Pinned) -> impl Future<Output = Result<Open>> + Send + use<> {
        let mut context = Context { warnings: self.warnings_about(file), ..self.context.clone() };
        // That a file cannot be split shows only on surveying it.
        if self.known(file, false).is_some_and(|outline| outline.form.detected.contains_key(SPLIT_FILES)) {
            context.settings = Arc::new(Settings { split_files: false, ..Settings::clone(&context.settings) });
        }
        let (format, file) = (self.format, file.clone());
        // Boxed once it starts, so that a job that waits its turn stays small.
        async move { Box::pin(open_file(format, file, context)).await }
    }
}

async fn learn(outlines: Option<&Outlines>, file: &Pinned, open: &dyn DataFile, with_types: bool) -> Result<Outline> {
    let (schema, guesses) =
        if with_types { (Some(open.schema().await?), open.guesses().await?) } else { (None, Vec::new()) };
    let outline = Outline { form: Arc::new(Form { detected: open.detected(), schema }), guesses };
    match outlines {
        Some(outlines) if open.was_surveyed_whole() => {
            outlines.put(file.meta.location.as_ref(), &file.version(), &outline)
        }
        Some(outlines) => outlines.forget(file.meta.location.as_ref(), &file.version()),
        None => {}
    }
    Ok(outline)
}

impl Held {
    fn get(&self, partition: usize) -> Option<Open> {
        let recent = || self.recent.iter().find(|open| open.0 == partition).map(|open| open.1.clone());
        self.kept.get(partition).cloned().flatten().or_else(recent)
    }

    fn hold(&mut self, partition: usize, open: Open) {
        // The first is kept whatever its weight.
        let has_room = self.weight == 0 || self.weight + open.weight() <= KEPT_BYTES;
        match self.kept.get_mut(partition).filter(|_| has_room) {
            Some(place) => {
                self.weight += open.weight();
                *place = Some(open);
            }
            None => {
                self.recent.push_front((partition, open));
                self.recent.truncate(RECENT_FILES);
            }
        }
    }
}
