use std::sync::LazyLock;

use arrow::array::RecordBatch;
use futures::TryStreamExt;
use model::FieldPath;
use sources::{ReadRequest, Result, Table, TableOptions, WorkUnit, arrow_schema};
use tokio::runtime::{Builder, Runtime};

/// Covers the detection of the encoding, the dialect, the header and the types.
pub fn csv(data: &[u8]) {
    read_text("csv", data);
}

pub fn json(data: &[u8]) {
    read_text("json", data);
}

pub fn parquet(data: &[u8]) {
    drop(read("parquet", data));
}

pub fn avro(data: &[u8]) {
    drop(read("avro", data));
}

pub fn orc(data: &[u8]) {
    drop(read("orc", data));
}

fn read_text(extension: &str, data: &[u8]) {
    let refusal = read(extension, data).err().map(|error| error.message).unwrap_or_default();
    assert!(!refusal.contains("stopped its decoder"), "{refusal}");
}

pub(super) fn read(extension: &str, data: &[u8]) -> Result<Vec<RecordBatch>> {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Builder::new_current_thread().enable_all().build().unwrap());
    let file = tempfile::Builder::new().prefix("fuzz").suffix(&format!(".{extension}")).tempfile().unwrap();
    std::fs::write(&file, data).unwrap();
    RUNTIME.block_on(async {
        let (table, mut all) = (sources::open_path(file.path(), &TableOptions::default()).await?, Vec::new());
        for partition in 0..table.partitions().len() {
            for unit in table.units(partition).await? {
                all.extend(read_unit(&*table, &unit).await?);
            }
        }
        Ok(all)
    })
}

/// However a unit is read, it must have the same rows.
async fn read_unit(table: &dyn Table, unit: &WorkUnit) -> Result<Vec<RecordBatch>> {
    // Honest files may pack millions of rows into a few bytes, which only takes time.
    if unit.rows.is_some_and(|rows| rows > 100_000) {
        return Ok(Vec::new());
    }
    let read = async |request| table.read(unit, &request).map_ok(|batch| batch.rows).try_collect::<Vec<_>>().await;
    let count = |batches: &[RecordBatch]| batches.iter().map(RecordBatch::num_rows).sum::<usize>();
    let fields: Vec<_> = table.schema().columns.iter().map(|column| FieldPath::column(&column.name)).collect();
    let batches = read(ReadRequest { fields: fields.clone(), ..ReadRequest::default() }).await?;
    assert!(batches.iter().all(|batch| batch.schema() == arrow_schema(table.schema())));
    assert_eq!(count(&read(ReadRequest::default()).await?), count(&batches));
    assert_eq!(count(&read(ReadRequest { fields, compact: true, ..ReadRequest::default() }).await?), count(&batches));
    if let Some(last) = count(&batches).checked_sub(1) {
        assert_eq!(table.fetch(unit, &[last as u64]).await?.rows.num_rows(), 1);
    }
    Ok(batches)
}
