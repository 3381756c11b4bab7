//! A folder of files as a datastore, and all that reading one of its tables gives.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::json::writer::{JsonArray, WriterBuilder};
use fieldwarden_sources::{Access, ReadRequest, Source, Table, TableOptions, arrow_schema};
use futures::StreamExt;
use model::{ConnectionSpec, ContainerDef, DatastoreLocation, FieldPath};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use serde_json::Value;
use tempfile::TempDir;

pub struct Lake(TempDir);

impl Lake {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with(path: &str, content: impl AsRef<[u8]>) -> Self {
        let lake = Self::new();
        lake.write(path, content);
        lake
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    pub async fn source(&self) -> Source {
        let uri = url::Url::from_directory_path(self.path()).unwrap().to_string();
        let connection = ConnectionSpec { kind: "file".into(), uri: Some(uri), ..Default::default() };
        let access = Access { allowed_dirs: vec![self.path().to_owned()], ..Default::default() };
        Source::open(&DatastoreLocation { connection, ..Default::default() }, &access).await.unwrap()
    }

    pub async fn containers(&self, known: &[ContainerDef]) -> Vec<ContainerDef> {
        self.source().await.discover(known).await.unwrap().containers
    }

    pub async fn only_container(&self) -> ContainerDef {
        let [only] = self.containers(&[]).await.try_into().unwrap();
        only
    }

    pub async fn open(&self, def: &ContainerDef, options: &TableOptions) -> Arc<dyn Table> {
        self.source().await.table(def, options).await.unwrap()
    }

    pub async fn table(&self) -> Arc<dyn Table> {
        self.open(&self.only_container().await, &TableOptions::default()).await
    }

    pub async fn read(&self) -> Contents {
        Contents::of(self.table().await).await
    }

    pub async fn read_with(&self, overrides: Value) -> Contents {
        let def = ContainerDef { overrides: serde_json::from_value(overrides).unwrap(), ..self.only_container().await };
        Contents::of(self.open(&def, &TableOptions::default()).await).await
    }

    /// Profiles the container, lets `change` alter its files, and reads it as a scan does.
    pub async fn scan_after(&self, change: impl FnOnce(&Self)) -> Contents {
        let def = self.only_container().await;
        let profiled = self.open(&def, &TableOptions::default()).await;
        change(self);
        let options =
            TableOptions { profiled: Some(profiled.schema().clone()), trust_profiled: true, ..Default::default() };
        Contents::of(self.open(&ContainerDef { detected: profiled.detected(), ..def }, &options).await).await
    }

    /// Why the only container cannot be opened, or cannot be read to its end.
    pub async fn failure(&self) -> String {
        match self.source().await.table(&self.only_container().await, &TableOptions::default()).await {
            Ok(table) => Contents::of(table).await.failures.join("; "),
            Err(error) => error.message,
        }
    }
}

pub struct Contents {
    pub table: Arc<dyn Table>,
    pub rows: Vec<Value>,
    /// As `row path[indexes]=text`, with rows counted over the table.
    pub misfits: Vec<String>,
    pub failures: Vec<String>,
    pub units: usize,
}

impl Contents {
    pub async fn of(table: Arc<dyn Table>) -> Self {
        let fields = table.schema().columns.iter().map(|column| FieldPath::column(&column.name)).collect();
        Self::of_request(table, &ReadRequest { fields, ..Default::default() }).await
    }

    pub async fn of_request(table: Arc<dyn Table>, request: &ReadRequest) -> Self {
        let mut failures: Vec<_> =
            table.unreadable().iter().map(|file| format!("{}: {}", file.path, file.cause)).collect();
        let (mut rows, mut misfits, mut units) = (Vec::new(), Vec::new(), 0);
        for (index, partition) in table.partitions().iter().enumerate() {
            let found = table.units(index).await.map_err(|error| failures.push(format!("{}: {error}", partition.path)));
            for unit in found.unwrap_or_default() {
                units += 1;
                for batch in table.read(&unit, request).collect::<Vec<_>>().await {
                    let Ok(batch) = batch.map_err(|error| failures.push(format!("{}: {error}", partition.path))) else {
                        continue;
                    };
                    if !request.compact {
                        assert_eq!(batch.rows.schema(), arrow_schema(&table.schema().select(&request.fields)));
                    }
                    let own = batch.misfits.iter();
                    misfits.extend(own.map(|m| format!("{} {}{:?}={}", rows.len() + m.row, m.path, m.indexes, m.text)));
                    rows.extend(to_json(&batch.rows));
                }
            }
        }
        Self { table, rows, misfits, failures, units }
    }

    pub fn column(&self, name: &str) -> Value {
        self.rows.iter().map(|row| row[name].clone()).collect()
    }

    /// Such as `id: Long, name: String`.
    pub fn types(&self) -> String {
        let columns = self.table.schema().columns.iter();
        columns.map(|column| format!("{}: {}", column.name, column.data_type)).collect::<Vec<_>>().join(", ")
    }

    pub fn warnings(&self) -> String {
        self.table.warnings().join("\n")
    }
}

pub fn to_json(batch: &RecordBatch) -> Vec<Value> {
    let mut writer = WriterBuilder::new().with_explicit_nulls(true).build::<_, JsonArray>(Vec::new());
    writer.write(batch).unwrap();
    writer.finish().unwrap();
    serde_json::from_slice(&writer.into_inner()).unwrap()
}

pub fn paths(dotted: &[&str]) -> Vec<FieldPath> {
    dotted.iter().map(|path| path.split('.').collect()).collect()
}

pub fn parquet_of(columns: Vec<(&str, ArrayRef)>) -> Vec<u8> {
    parquet_with(&RecordBatch::try_from_iter(columns).unwrap(), WriterProperties::default())
}

pub fn parquet_with(batch: &RecordBatch, properties: WriterProperties) -> Vec<u8> {
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

pub fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} should be in: {text}");
}
