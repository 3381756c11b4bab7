//! The data that one scan can reach: the scanned rows, the whole container, and other containers.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use foldhash::HashMap;
use futures::{StreamExt, TryStreamExt, stream};
use model::{Message, Partition, ScanSettings, Schema};
use sources::{ReadRequest, Table};
use tokio::sync::{Mutex, OnceCell};

use crate::cluster::order::Order;
use crate::cluster::{Errand, Spread};
use crate::pass::{Fold, Reading, UnitReader};
use crate::{Catalog, CheckContext, Engine, Error, Progress, Result};

/// How many files are asked for their own schema at a time.
const SCHEMAS_AT_ONCE: usize = 8;

pub(crate) struct Data {
    pub engine: Engine,
    pub table: Arc<dyn Table>,
    pub settings: ScanSettings,
    pub container_id: i64,
    /// The partitions that the scan's partition filter leaves.
    pub chosen: Vec<usize>,
    pub spread: Option<Spread>,
    /// The containers, with the schemas that the checks were planned against.
    pub(super) planned_in: OnceLock<CheckContext>,
    catalog: Arc<dyn Catalog>,
    whole: Mutex<HashMap<i64, Arc<Reading>>>,
    schemas: OnceCell<Vec<Schema>>,
    pub(super) row_counts: OnceCell<Vec<u64>>,
}

impl Data {
    pub fn new(
        engine: &Engine,
        table: Arc<dyn Table>,
        catalog: Arc<dyn Catalog>,
        context: &CheckContext,
        settings: ScanSettings,
    ) -> Self {
        let (chosen, container_id) = ((0..table.partitions().len()).collect(), context.container.id);
        let (whole, schemas, row_counts, planned_in) = Default::default();
        let spread = Spread::of(engine);
        Self {
            engine: engine.clone(),
            table,
            settings,
            container_id,
            chosen,
            spread,
            planned_in,
            catalog,
            whole,
            schemas,
            row_counts,
        }
    }

    /// All of a container, whatever the scan's limits. Each is opened once, so that every check sees one version.
    pub async fn whole(&self, container_id: i64) -> Result<Arc<Reading>> {
        let mut opened = self.whole.lock().await;
        if let Some(reading) = opened.get(&container_id) {
            return Ok(reading.clone());
        }
        let table = match container_id == self.container_id {
            true => self.table.clone(),
            false => self.catalog.open(container_id).await.map_err(Error::new)?,
        };
        let reading = Reading::all(table, None).await;
        opened.insert(container_id, reading.clone());
        Ok(reading)
    }

    /// The cluster, if that is where a pass over `reading` goes.
    pub fn spread_of(&self, reading: &Reading) -> Option<&Spread> {
        self.spread.as_ref().filter(|spread| spread.takes(&[reading]))
    }

    /// Each chosen partition with its own columns and types.
    pub async fn partition_schemas(&self) -> Result<impl Iterator<Item = (&Partition, &Schema)>> {
        let read = |partition: usize| {
            let table = self.table.clone();
            self.engine.run(async move { Ok(table.partition_schema(partition).await?) })
        };
        let all = || stream::iter(self.chosen.clone()).map(read).buffered(SCHEMAS_AT_ONCE).try_collect();
        let schemas = self.schemas.get_or_try_init(all).await?;
        Ok(self.chosen.iter().map(|&partition| &self.table.partitions()[partition]).zip(schemas))
    }

    /// The number of rows in each partition of the table, whatever the scan's limits.
    pub async fn row_counts(&self) -> Result<&[u64]> {
        let count = || async {
            let (partitions, outlines) = (self.table.partitions(), self.table.outlines());
            let known: Vec<_> = partitions.iter().map(|partition| outlines?.rows(partition)).collect();
            let unknown = (0..known.len()).filter(|&partition| known[partition].is_none()).collect();
            let reading = Reading::of(self.table.clone(), unknown, None).await;
            if let Some(file) = reading.unreadable.first() {
                return Err(unreadable(&file.path, &file.cause));
            }
            let mut counts: Vec<_> = known.into_iter().map(Option::unwrap_or_default).collect();
            let must_read = reading.units.iter().any(|unit| unit.work.rows.is_none());
            let mut units = match self.spread_of(&reading).filter(|_| must_read) {
                Some(spread) => spread.fold(&reading, Arc::new(CountRows), &Progress::default()).await?,
                None => self.engine.fold(&reading, Arc::new(CountRows), &Progress::default())?,
            };
            while let Some(folded) = units.try_next().await? {
                if let Some(cause) = folded.error {
                    return Err(unreadable(&reading.partition(folded.unit).path, &cause));
                }
                counts[reading.units[folded.unit].work.partition] += folded.rows;
            }
            self.note_rows(reading.partitions.iter().copied(), &counts);
            Ok(counts)
        };
        Ok(self.row_counts.get_or_try_init(count).await?)
    }

    /// Remembers the row counts of these partitions, which were read to their end.
    pub(super) fn note_rows(&self, partitions: impl Iterator<Item = usize>, counts: &[u64]) {
        if let Some(outlines) = self.table.outlines() {
            partitions.for_each(|partition| outlines.note_rows(&self.table.partitions()[partition], counts[partition]));
        }
    }
}

pub(crate) fn unreadable(path: &str, cause: &str) -> Error {
    Error::new(if cause.contains(path) { cause.to_owned() } else { format!("Could not read {path}: {cause}") })
}

/// The name of the partition value that a file belongs to: its Hive keys, or else its own path.
pub(crate) fn partition_value(partition: &Partition) -> String {
    let keys = partition.values.iter().map(|(key, value)| format!("{key}={}", value.as_deref().unwrap_or("null")));
    if partition.values.is_empty() { partition.path.clone() } else { keys.collect::<Vec<_>>().join("/") }
}

/// Ends a message with ` (in the partition hour=03 and 2 more)`. The name holds values of its keys, which may be masked.
pub(crate) fn in_partitions(message: Message, first: &str, count: usize) -> Message {
    let keys = first.split('/').filter_map(|step| Some(model::known_name(step.split_once('=')?.0).into_owned()));
    let end = if count > 1 { format!(" and {} more)", count - 1) } else { ")".into() };
    message.text(" (in the partition ").derived(keys.collect(), first).text(end)
}

#[derive(Debug)]
pub(crate) struct CountRows;

impl Errand for CountRows {
    fn order(&self) -> Result<Order> {
        Ok(Order::Count)
    }
}

#[async_trait]
impl Fold for CountRows {
    type State = ();

    async fn fold(&self, unit: &mut UnitReader) -> Result<()> {
        match unit.unit().work.rows {
            Some(rows) => unit.skip(rows),
            None => unit.open(&ReadRequest::default()),
        }
        while unit.next().await.is_some() {}
        Ok(())
    }
}
