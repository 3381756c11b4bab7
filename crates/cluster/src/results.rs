//! A finished job's rows, from the executors that hold them.
//!
//! All are on the worker's disk before the first is used, so that a job can run again with nothing counted twice.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufReader, BufWriter, Seek};
use std::path::Path;
use std::time::Duration;

use ballista_core::client::BallistaClient;
use ballista_core::serde::protobuf::PartitionLocation;
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::ipc::reader::StreamReader;
use datafusion::arrow::ipc::writer::StreamWriter;
use datafusion::physical_plan::ExecutionPlanProperties;
use engine::{Error, Failure, Job};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};

use crate::LARGEST_MESSAGE;
use crate::failure::Setback;

const SILENCE: Duration = Duration::from_secs(30);

pub(crate) async fn fetch(
    job: &Job,
    places: Vec<PartitionLocation>,
    spool_dir: &Path,
) -> Result<BoxStream<'static, engine::Result<RecordBatch>>, Setback> {
    // Ballista also lists what a lost executor held. The last entry for a partition is that of its last run.
    let places: BTreeMap<_, _> =
        places.into_iter().filter_map(|place| Some((place.partition_id.as_ref()?.partition_id, place))).collect();
    let expected = job.plan.output_partitioning().partition_count();
    if !places.keys().map(|&partition| partition as usize).eq(0..expected) {
        return Err(format!("the job has {} of its {expected} results", places.len()).into());
    }
    let file = tempfile::tempfile_in(spool_dir).map_err(on_disk)?;
    let mut spool = StreamWriter::try_new(BufWriter::new(file), &job.plan.schema()).map_err(on_disk)?;
    let mut clients = HashMap::new();
    for place in places.into_values() {
        copy(place, &mut clients, &mut spool).await?;
    }
    let mut file = spool.into_inner().map_err(on_disk)?.into_inner().map_err(on_disk)?;
    file.rewind().map_err(on_disk)?;
    let batches = StreamReader::try_new(BufReader::new(file), None).map_err(on_disk)?;
    Ok(stream::iter(batches).map_err(Error::from).boxed())
}

async fn copy(
    place: PartitionLocation,
    clients: &mut HashMap<String, BallistaClient>,
    spool: &mut StreamWriter<BufWriter<File>>,
) -> Result<(), Setback> {
    let layout = place.layout();
    let PartitionLocation {
        partition_id: Some(id),
        executor_meta: Some(at),
        partition_stats: Some(stats),
        file_id,
        ..
    } = place
    else {
        return Err("the scheduler did not say where a result is".to_owned().into());
    };
    let executor = format!("{}:{}", at.host, at.port);
    let mut client = match clients.get(&at.id) {
        Some(client) => client.clone(),
        None => {
            from(
                &executor,
                BallistaClient::try_new(
                    &at.host,
                    at.port as u16,
                    LARGEST_MESSAGE,
                    false,
                    None,
                    1,
                    0,
                    64 << 20,
                    16 << 20,
                ),
            )
            .await?
        }
    };
    let mut batches = from(&executor, client.fetch_partition(&at.id, &id.into(), file_id, layout, false)).await?;
    clients.insert(at.id, client);
    let mut rows = 0;
    while let Some(batch) = from(&executor, batches.try_next()).await? {
        rows += batch.num_rows() as i64;
        spool.write(&batch).map_err(on_disk)?;
    }
    if rows != stats.num_rows {
        return Err(format!("the executor at {executor} sent {rows} of {} rows", stats.num_rows).into());
    }
    Ok(())
}

async fn from<T, E: ToString>(executor: &str, answer: impl Future<Output = Result<T, E>>) -> Result<T, String> {
    let answer = tokio::time::timeout(SILENCE, answer).await;
    let answer =
        answer.map_or_else(|_| Err("it does not answer".into()), |answer| answer.map_err(|cause| cause.to_string()));
    answer.map_err(|cause| format!("the worker cannot fetch results from the executor at {executor}: {cause}"))
}

fn on_disk(cause: impl std::fmt::Display) -> Setback {
    Setback::Lasting(Failure::Failed(format!("The cluster's results cannot be kept on the worker's disk: {cause}")))
}
