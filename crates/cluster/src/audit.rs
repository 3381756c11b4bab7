//! Whether a finished job's stages read exactly what the stages before them wrote.
//!
//! When Ballista starts a stage over, it keeps what the first attempt handed on, and the next stage may read both.

use std::collections::HashMap;

use ballista_core::serde::protobuf::task_status;
use ballista_scheduler::state::execution_stage::{ExecutionStage, StageOutput, SuccessfulStage};

pub(crate) fn is_sound(stages: &HashMap<usize, ExecutionStage>) -> bool {
    let finished = |id: &usize| match stages.get(id) {
        Some(ExecutionStage::Successful(stage)) => Some(stage),
        _ => None,
    };
    let read_all =
        |(id, input): (&usize, &StageOutput)| finished(id).is_some_and(|stage| written(stage) == read(input));
    stages.keys().all(|id| finished(id).is_some_and(|stage| ran_once(stage) && stage.inputs.iter().all(read_all)))
}

/// A piece of a shuffle: its task, partition, executor and size.
type Piece<'a> = (usize, usize, &'a str, Option<u64>);

fn written(stage: &SuccessfulStage) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    for task in &stage.task_infos {
        if let task_status::Status::Successful(done) = &task.task_status {
            let executor = done.executor_id.as_str();
            pieces.extend(
                done.partitions
                    .iter()
                    .map(|part| (task.task_id, part.partition_id as usize, executor, Some(part.num_bytes))),
            );
        }
    }
    pieces.sort_unstable();
    pieces
}

fn read(input: &StageOutput) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    for (partition, places) in &input.partition_locations {
        pieces.extend(places.iter().map(|place| {
            (place.map_partition_id, *partition, place.executor_meta.id.as_str(), place.partition_stats.num_bytes())
        }));
    }
    pieces.sort_unstable();
    pieces
}

fn ran_once(stage: &SuccessfulStage) -> bool {
    let done = stage.task_infos.iter().filter(|task| matches!(task.task_status, task_status::Status::Successful(_)));
    let mut partitions: Vec<_> = done.flat_map(|task| task.global_input_partition_ids.iter().copied()).collect();
    partitions.sort_unstable();
    partitions.into_iter().eq(0..stage.partitions)
}

/// The share of a job's tasks that is done, each stage counting alike.
pub(crate) fn done(stages: &HashMap<usize, ExecutionStage>) -> f64 {
    let of = |stage: &ExecutionStage| match stage {
        ExecutionStage::Successful(_) => 1.0,
        ExecutionStage::Running(stage) => stage.successful_tasks() as f64 / stage.partitions.max(1) as f64,
        _ => 0.0,
    };
    stages.values().map(of).sum::<f64>() / stages.len().max(1) as f64
}
