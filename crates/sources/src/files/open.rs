//! Opens a container's files and makes a table of them.

use std::collections::HashMap;
use std::sync::Arc;

use futures::StreamExt;
use model::{Column, DataType, FileFormat, JsonObject, Partition, Schema, Unreadable};
use object_store::ObjectMeta;

use super::describe::Origin;
use super::outlines::Outline;
use super::pool::{OpenFiles, SPLIT_FILES};
use super::schema::SchemaBuilder;
use super::table::{FileTable, Shared};
use super::{Context, Warnings, hive, in_parallel, threads};
use crate::discovery::Listing;
use crate::limits::{MAX_COLUMNS, too_many_columns};
use crate::merge::keep_profiled;
use crate::settings::Settings;
use crate::stores::{Pinned, Root};
use crate::text::{Spelling, Spellings};
use crate::{Error, NewerThan, Result, TableOptions};

const HAS_HEADER: &str = "has_header";

/// The files of a container, and how to read them.
pub(crate) struct FileSet {
    pub listing: Listing,
    pub format: FileFormat,
    pub sheet: Option<String>,
    pub hive_keys: bool,
    pub overrides: JsonObject,
    pub detected: JsonObject,
}

impl FileTable {
    /// Just these files: their paths add no columns.
    pub async fn of_files(
        root: &Root,
        files: Vec<ObjectMeta>,
        format: FileFormat,
        options: &TableOptions,
    ) -> Result<Self> {
        let (listing, (overrides, detected)) = (Listing { files, ..Listing::default() }, Default::default());
        Self::open(root, FileSet { listing, format, sheet: None, hive_keys: false, overrides, detected }, options).await
    }

    pub async fn open(root: &Root, set: FileSet, options: &TableOptions) -> Result<Self> {
        let mut chosen = set.overrides.clone();
        // That a file cannot be split shows only on reading all of it, so a scan goes by what the last profile found.
        if let Some(split) = set.detected.get(SPLIT_FILES).filter(|_| options.trust_profiled) {
            chosen.entry(SPLIT_FILES).or_insert_with(|| split.clone());
        }
        let settings = Arc::new(Settings::parse(&chosen).map_err(|invalid| Error::new(invalid.message))?);
        let context = Context { settings: settings.clone(), sheet: set.sheet.clone(), warnings: Warnings::default() };
        let earlier =
            set.detected.get("column_formats").and_then(|formats| serde_json::from_value(formats.clone()).ok());
        let profiled = options.profiled.as_ref();
        let trusted = options.trust_profiled
            && profiled.is_some()
            && (set.format == FileFormat::Json || (set.format == FileFormat::Csv && earlier.is_some()));

        let is_new = |modified| !matches!(options.newer_than, Some(NewerThan::Time(time)) if modified <= time);
        set.listing.skipped.into_iter().for_each(|file| context.warnings.about(&file.path).add(file.text));
        let mut files: Vec<_> =
            set.listing.files.into_iter().map(|file| Pinned::new(root.store.clone(), file)).collect();
        let recipe = serde_json::json!([root.locate(""), set.format, set.sheet, set.overrides]).to_string();
        if let Some(outlines) = &options.outlines {
            outlines.align(&recipe, files.iter().map(|file| (file.meta.location.to_string(), file.version())));
        }
        // With no profile to go by, the older files have a say in the types too.
        files.retain(|file| profiled.is_none() || is_new(file.meta.last_modified));
        let mut opened = Opened::new(OpenFiles::new(set.format, context.clone(), options.outlines.clone()));
        opened.add_all(files, trusted, set.hive_keys).await?;
        // A scan tells only of the files that it reads.
        if !options.trust_profiled {
            opened.files.repeat_warnings();
        }

        let Opened { mut files, mut partitions, mut unreadable, builder, mut detected } = opened;
        unreadable.extend(set.listing.unreadable);
        let (mut schema, found) = builder.finish(&settings, profiled, &context.warnings);
        let keys = hive::columns(&partitions);
        let partition_keys = keys.iter().map(|key| key.name.clone()).collect();
        let new_keys: Vec<_> =
            keys.into_iter().filter(|key| schema.columns.iter().all(|c| c.name != key.name)).collect();
        schema.columns.extend(new_keys);
        match profiled {
            Some(profiled) if trusted => {
                schema = profiled.clone();
                read_untyped_as_text(&mut schema.columns);
            }
            Some(profiled) => {
                let is_partial = options.trust_profiled || options.newer_than.is_some();
                keep_profiled(&mut schema.columns, &profiled.columns, is_partial);
            }
            None => {
                let mut keep = partitions.iter().map(|partition| partition.modified.is_none_or(is_new));
                files.retain(|| keep.next().unwrap_or(true));
                partitions.retain(|partition| partition.modified.is_none_or(is_new));
            }
        }
        if schema.fields().len() > MAX_COLUMNS {
            let first = partitions.first().map_or("", |partition| &partition.path);
            return Err(Error::new(format!("{first} and the files beside it: {}", too_many_columns())));
        }

        let spellings = spellings(&schema, set.format, &settings, found, earlier.unwrap_or_default());
        if matches!(set.format, FileFormat::Csv | FileFormat::Excel) {
            let mut special: Vec<_> = spellings.columns.iter().filter(|column| *column.1 != Spelling::Plain).collect();
            special.sort_by_key(|(name, _)| *name);
            let special = special.into_iter().map(|(name, spelling)| (name.clone(), serde_json::json!(spelling)));
            detected.insert("column_formats".into(), special.collect());
        }
        let recipe = format!("{recipe}{:?}", detected.get("column_formats"));
        let shared = Shared::new(schema, spellings, files);
        Ok(Self {
            shared: Arc::new(shared),
            partitions,
            unreadable,
            detected,
            partition_keys,
            recipe,
            is_remote: root.is_remote(),
            origin: root.datastore_id.map(|datastore_id| Origin {
                datastore_id,
                url: root.locate(""),
                format: set.format,
                sheet: set.sheet,
                settings: chosen,
            }),
        })
    }
}

/// A field in which a profile saw no value takes whatever comes later.
fn read_untyped_as_text(columns: &mut [Column]) {
    for column in columns {
        let mut inner = column.data_type.innermost_mut();
        while let DataType::Map(_, value) = inner {
            inner = value.innermost_mut();
        }
        match inner {
            DataType::Null => *inner = DataType::String,
            DataType::Struct(members) => read_untyped_as_text(members),
            _ => {}
        }
    }
}

/// The user's word comes first, then what the values show now, then what they showed before.
fn spellings(
    schema: &Schema,
    format: FileFormat,
    settings: &Settings,
    found: HashMap<String, Spelling>,
    earlier: HashMap<String, Spelling>,
) -> Spellings {
    if !matches!(format, FileFormat::Csv | FileFormat::Excel) {
        return Spellings { columns: HashMap::new(), others: Spellings::others_in(format) };
    }
    let of = |Column { name, data_type, .. }: &Column| {
        let chosen = match data_type.field_type() {
            // A workbook's numbers are written by us, not by the user.
            number if number.is_number() => settings.numbers.filter(|_| format == FileFormat::Csv),
            time if time.is_time() => settings.dates,
            // One stray value makes a column text, but a scan still reads it as it was profiled.
            _ => return Some((name.clone(), *earlier.get(name)?)),
        };
        let detected = found.get(name).or(earlier.get(name)).copied();
        Some((name.clone(), settings.column_formats.get(name).copied().or(chosen).or(detected)?))
    };
    Spellings { columns: schema.columns.iter().filter_map(of).collect(), others: Spelling::Plain }
}

struct Opened {
    files: OpenFiles,
    partitions: Vec<Partition>,
    unreadable: Vec<Unreadable>,
    builder: SchemaBuilder,
    detected: JsonObject,
}

impl Opened {
    fn new(files: OpenFiles) -> Self {
        let (partitions, unreadable, builder, detected) = Default::default();
        Self { files, partitions, unreadable, builder, detected }
    }

    /// Columns are matched by name, so such a file's values would escape every check.
    fn differs_in_header(&self, detected: &JsonObject) -> bool {
        self.detected.get(HAS_HEADER).zip(detected.get(HAS_HEADER)).is_some_and(|(first, own)| first != own)
    }

    /// With `trusted`, the files' own types are not needed.
    async fn add_all(&mut self, files: Vec<Pinned>, trusted: bool, hive_keys: bool) -> Result<()> {
        let known: Vec<_> = files.iter().map(|file| self.files.known(file, !trusted)).collect();
        let unknown = files.iter().zip(&known).filter(|(_, known)| known.is_none());
        let jobs = unknown.map(|(file, _)| self.files.look_into(file, !trusted)).collect();
        let mut results = in_parallel(jobs, (2 * threads()).max(16));
        for (file, known) in files.into_iter().zip(known) {
            let path = file.meta.location.to_string();
            let looked = match known {
                Some(outline) => Some(Ok((outline, None))),
                None => results.next().await.map(|looked| looked.map(|(outline, open)| (outline, Some(open)))),
            };
            match looked {
                Some(Ok((outline, _))) if self.differs_in_header(&outline.form.detected) => {
                    let first = self.partitions.first().map_or("", |partition| &partition.path);
                    let cause = format!("only one of it and {first} seems to have a header; see has_header");
                    self.unreadable.push(Unreadable { path, cause });
                }
                Some(Ok((Outline { form, guesses }, open))) => {
                    if let Some(schema) = form.schema.as_ref().filter(|_| !trusted) {
                        self.builder.add(&path, schema, guesses);
                    }
                    if self.partitions.is_empty() {
                        self.detected = form.detected.clone();
                    } else if let Some(split) = form.detected.get(SPLIT_FILES) {
                        self.detected.insert(SPLIT_FILES.into(), split.clone());
                    }
                    let values = if hive_keys { hive::values(&path) } else { Vec::new() };
                    let (size, modified) = (file.meta.size, Some(file.meta.last_modified));
                    self.partitions.push(Partition { path, version: file.version(), size, modified, values });
                    self.files.push(file, open);
                }
                Some(Err(error)) => self.unreadable.push(Unreadable { path, cause: error.message }),
                None => break,
            }
        }
        match self.unreadable.as_slice() {
            [first, others @ ..] if self.partitions.is_empty() => {
                let others = if others.is_empty() { String::new() } else { format!(" (and {} more)", others.len()) };
                Err(Error::new(format!("{} cannot be read{others}: {}", first.path, first.cause)))
            }
            _ => Ok(()),
        }
    }
}
