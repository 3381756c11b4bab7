//! One task on an executor: admitted, run on the engine's threads and under its caps, and stopped when cancelled.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use ballista_core::JobId;
use ballista_core::config::BALLISTA_JOB_NAME;
use ballista_core::execution_plans::sort_shuffle::{SortShuffleConfig, SortShuffleWriterExec};
use ballista_core::extension::SessionConfigExt;
use ballista_core::serde::protobuf::ShuffleWritePartition;
use ballista_executor::execution_engine::{DefaultExecutionEngine, ExecutionEngine, QueryStageExecutor};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{exec_datafusion_err, exec_err};
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::metrics::MetricsSet;
use datafusion::physical_plan::{ExecutionPlan, replace_children_if_necessary};
use datafusion::prelude::SessionConfig;
use engine::{Engine, Failure, Guard, Performer, TaskExec};
use futures::{StreamExt, TryStreamExt, stream};
use spark_sql::budget::Budget;
use tokio_util::sync::CancellationToken;

use crate::failure::{marked, sorted_out};
use crate::plans::admit;
use crate::terms::terms_in;

pub(crate) struct Stages {
    pub engine: Engine,
    pub performer: Performer,
    /// The name that the jobs of this executor's own workers have.
    pub job_name: String,
}

impl ExecutionEngine for Stages {
    fn create_query_stage_exec(
        &self,
        job: JobId,
        stage: usize,
        task: usize,
        partitions: Vec<usize>,
        plan: Arc<dyn ExecutionPlan>,
        work_dir: &str,
        config: &SessionConfig,
    ) -> Result<Arc<dyn QueryStageExecutor>> {
        // With another key, a datastore's id would name other data.
        let theirs = config.ballista_config().settings().get(BALLISTA_JOB_NAME).cloned().unwrap_or_default();
        if theirs != self.job_name {
            let ours = &self.job_name;
            return Err(marked(&Failure::Failed(format!(
                "An executor is {ours}, but the worker is {theirs}. Give all the same build, database and key"
            ))));
        }
        // It becomes the name of a folder.
        if !job.as_str().bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return exec_err!("the job's id is not valid");
        }
        admit(&plan)?;
        let stop = Stop { token: CancellationToken::new(), budget: Budget::stoppable() };
        let guard = self.engine.guard_of_task(terms_in(config)?, &stop.budget);
        let plan = plan.transform_up(|node| match node.downcast_ref::<TaskExec>() {
            Some(task) => Ok(Transformed::yes(Arc::new(task.clone().performed_by(self.performer.clone())))),
            None => Ok(Transformed::no(node)),
        });
        let writer = guarded_writer(plan?.data, stage, &guard, &stop)?;
        let inner = DefaultExecutionEngine::new().create_query_stage_exec(
            job.clone(),
            stage,
            task,
            partitions,
            writer,
            work_dir,
            config,
        )?;
        Ok(Arc::new(Task { engine: self.engine.clone(), inner, job, stage, stop }))
    }
}

fn guarded_writer(
    writer: Arc<dyn ExecutionPlan>,
    stage: usize,
    guard: &Guard,
    stop: &Stop,
) -> Result<Arc<dyn ExecutionPlan>> {
    let [input] = writer.children()[..] else { return exec_err!("a stage's writer has one input") };
    let Some(shuffle) = writer.downcast_ref::<SortShuffleWriterExec>() else {
        let rows = stoppable(guard.stage(stage, input.clone())?, guard.clone(), stop.clone());
        return replace_children_if_necessary(writer, vec![rows]);
    };
    let (mut rows, batch_size) = guard.gathered_stage(stage, &writer)?;
    Ok(Arc::new(SortShuffleWriterExec::try_new(
        shuffle.job_id().clone(),
        stage,
        stoppable(rows.swap_remove(0), guard.clone(), stop.clone()),
        String::new(),
        shuffle.shuffle_output_partitioning().clone(),
        SortShuffleConfig { batch_size, ..shuffle.config().clone() },
    )?))
}

/// The token ends a task where it waits, and the budget in the middle of an expression.
#[derive(Clone, Debug)]
struct Stop {
    token: CancellationToken,
    budget: Budget,
}

struct StopOnDrop<'a>(&'a Stop);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.token.cancel();
        self.0.budget.stop();
    }
}

/// Ballista's writer runs detached, so it outlives a cancelled task unless its rows end.
fn stoppable(rows: Arc<dyn ExecutionPlan>, guard: Guard, stop: Stop) -> Arc<dyn ExecutionPlan> {
    let until_stopped: Performer = Arc::new(move |_, rows| {
        let (guard, token) = (guard.clone(), stop.token.clone());
        let explained = move |error| match guard.wanted() {
            Some(portion) => marked(&Failure::TooWide(portion)),
            None => sorted_out(error),
        };
        let rows = rows.map_err(explained).take_until(token.clone().cancelled_owned());
        let working = Working::start();
        let end = stream::once(async move {
            drop(working);
            token.is_cancelled().then(|| exec_err!("the task was cancelled"))
        });
        rows.chain(end.filter_map(std::future::ready)).boxed()
    });
    Arc::new(TaskExec::new(Default::default(), rows.clone(), rows.schema()).performed_by(until_stopped))
}

/// Logs how long a task really holds its operators, which may be past its cancellation.
struct Working;

impl Working {
    fn start() -> Self {
        tracing::debug!("rows started");
        Self
    }
}

impl Drop for Working {
    fn drop(&mut self) {
        tracing::debug!("rows ended");
    }
}

#[derive(Debug)]
struct Task {
    engine: Engine,
    inner: Arc<dyn QueryStageExecutor>,
    job: JobId,
    stage: usize,
    stop: Stop,
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}

#[async_trait]
impl QueryStageExecutor for Task {
    async fn execute_query_stage(&self, task: usize, context: Arc<TaskContext>) -> Result<Vec<ShuffleWritePartition>> {
        let (_stop, start) = (StopOnDrop(&self.stop), Instant::now());
        // Batches and spills are sized for this machine's memory.
        let own = self.engine.session();
        let config = own.copied_config().with_option_extension(context.session_config().ballista_config());
        let context = Arc::new(TaskContext::default().with_session_config(config).with_runtime(own.runtime_env()));
        let (inner, job, stage) = (self.inner.clone(), self.job.as_str(), self.stage);
        tracing::debug!(job, stage, task, "task started");
        let ran = self.engine.run(async move { Ok(inner.execute_query_stage(task, context).await) }).await;
        let written = ran.map_err(|error| exec_datafusion_err!("{error}"))??;
        let (rows, bytes) = written.iter().fold((0, 0), |sum, part| (sum.0 + part.num_rows, sum.1 + part.num_bytes));
        tracing::info!(job, stage, task, rows, bytes, milliseconds = start.elapsed().as_millis() as u64, "task done");
        Ok(written)
    }

    /// Nothing reads them, and Ballista fails a job whose tasks' metrics do not line up with its plan.
    fn collect_plan_metrics(&self) -> Vec<MetricsSet> {
        Vec::new()
    }
}
