mod body;
mod container_scans;
mod polls;
pub mod remarks;
pub mod schedules;

use axum::response::NoContent;
use body::RunBody;
pub use body::record_limit;
pub use polls::Polls;
use store::containers::{self, ContainerFilter};
use store::operations::{self, Operation, OperationFilter, OperationResult};
use store::people::Permission;
use store::queue::{self, Job, NewOperation};
use store::{Db, Page, Scope, Transaction};
use utoipa_axum::routes;

use crate::auth::{Caller, Need};
use crate::extract::{Json, Paging, Path, Query};
use crate::{ApiError, ApiResult, App, Routes};

/// How soon to ask again. When a place comes free is not known.
const FULL_QUEUE_SECONDS: u64 = 30;

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(list))
        .routes(routes!(run))
        .routes(routes!(get, delete))
        .routes(routes!(abort))
        .routes(routes!(rerun))
        .routes(routes!(resume))
        .merge(container_scans::routes())
}

fn new_operation(caller: &Caller, datastore_id: i64, job: Job, container_ids: Vec<i64>) -> NewOperation {
    let triggered_by = caller.user().email.clone();
    NewOperation { datastore_id, job, container_ids, container_tags: Vec::new(), triggered_by }
}

/// Queues an operation that follows from another request. No containers means all.
pub async fn enqueue(
    app: &App,
    tx: &mut Transaction,
    caller: &Caller,
    datastore_id: i64,
    job: Job,
    container_ids: Vec<i64>,
) -> ApiResult<i64> {
    require_room(app, tx, datastore_id).await?;
    Ok(queue::enqueue(tx, new_operation(caller, datastore_id, job, container_ids)).await?)
}

/// Refuses to make a datastore's queue longer than its limit.
async fn require_room(app: &App, tx: &mut Transaction, datastore_id: i64) -> ApiResult<()> {
    let waiting = operations::hold_queue(tx, datastore_id).await?;
    if waiting < i64::from(app.limits.queued_operations.get()) {
        return Ok(());
    }
    Err(ApiError::TooMany {
        detail: format!("Datastore id: {datastore_id} has {waiting} operations waiting. Let them run, or abort some"),
        retry_seconds: FULL_QUEUE_SECONDS,
    })
}

/// Queues what the request itself asks for, and answers with it.
async fn start(app: &App, caller: &Caller, mut tx: Transaction, new: NewOperation) -> ApiResult<Json<Operation>> {
    require_room(app, &mut tx, new.datastore_id).await?;
    let id = queue::enqueue(&mut tx, new).await?;
    let operation = store::get(&mut tx, id).await?;
    store::commit(tx).await?;
    app.polls.note_answer(caller.id(), id);
    Ok(Json(operation))
}

/// The ids of the containers that a request picks. A choice that matches nothing must not come to mean all.
async fn choose(db: &mut Db, body: &RunBody) -> ApiResult<Vec<i64>> {
    let mut filter = ContainerFilter { datastore: vec![body.datastore_id], ..ContainerFilter::default() };
    let (names, ids) = (body.container_names.iter().flatten(), body.container_ids.iter().flatten());
    let mut chosen = Vec::new();
    if names.clone().next().is_some() || ids.clone().next().is_some() {
        let all = containers::listing(db, &Scope::All, &filter).await?;
        let unknown = |what: String| {
            ApiError::not_found(format!("Container {what} not found in datastore id: {}", body.datastore_id))
        };
        for name in names {
            let found = all.iter().find(|container| &container.stub.name == name);
            chosen.push(found.ok_or_else(|| unknown(format!("name: {name}")))?.stub.id);
        }
        for id in ids {
            let found = all.iter().find(|container| container.stub.id == *id);
            chosen.push(found.ok_or_else(|| unknown(format!("id: {id}")))?.stub.id);
        }
    }
    filter.tag = body.container_tags.clone().unwrap_or_default();
    if !filter.tag.is_empty() {
        chosen.extend(containers::listing(db, &Scope::All, &filter).await?.iter().map(|container| container.stub.id));
        if chosen.is_empty() {
            return Err(ApiError::body("container_tags", "No container of the datastore has any of these tags"));
        }
    }
    chosen.sort_unstable();
    chosen.dedup();
    Ok(chosen)
}

/// Run a sync, a profile, a scan, an export or a materialization
///
/// It answers at once. The operations of one datastore run in order; poll until `end_time` is set.
#[utoipa::path(post, path = "/operations/run", responses((status = 200, body = Operation)))]
async fn run(app: App, caller: Caller, Json(body): Json<RunBody>) -> ApiResult<Json<Operation>> {
    let datastore_id = body.datastore_id;
    caller.require(Need::On(datastore_id, Permission::Editor))?;
    let mut tx = app.begin().await?;
    let datastore = store::datastores::load(&mut tx, datastore_id).await?;
    let (ids, tags) = (choose(&mut tx, &body).await, body.container_tags.clone().unwrap_or_default());
    let new = match body.job(&datastore)? {
        job @ Job::Sync(_) => new_operation(&caller, datastore_id, job, Vec::new()),
        job => NewOperation { container_tags: tags, ..new_operation(&caller, datastore_id, job, ids?) },
    };
    start(&app, &caller, tx, new).await
}

/// List operations
#[utoipa::path(get, path = "/operations", params(OperationFilter, Paging), responses((status = 200, body = Page<Operation>)))]
async fn list(
    app: App,
    caller: Caller,
    Query(filter): Query<OperationFilter>,
    paging: Paging,
) -> ApiResult<Json<Page<Operation>>> {
    let mut db = app.db().await?;
    let page = operations::list(&mut db, &caller.scope(), &filter, paging.into()).await?;
    remarks::page(&mut db, &caller, page).await
}

async fn find(db: &mut Db, caller: &Caller, id: i64, permission: Permission) -> ApiResult<Operation> {
    let operation: Operation = store::get(db, id).await?;
    caller.require(Need::On(operation.datastore.id, permission))?;
    Ok(operation)
}

/// Get an operation
///
/// Asked again within 50 ms about a running operation, it may wait up to 100 ms for that to end.
#[utoipa::path(get, path = "/operations/{id}", responses((status = 200, body = Operation)))]
async fn get(app: App, caller: Caller, Path(id): Path<i64>) -> ApiResult<Json<Operation>> {
    let change = queue::next_change(&app.runner.store).filter(|_| app.polls.is_eager(caller.id(), id));
    let mut db = app.db().await?;
    let mut operation = find(&mut db, &caller, id, Permission::Reporter).await?;
    if let Some(change) = change.filter(|_| operation.result == OperationResult::Running) {
        drop(db);
        tokio::time::timeout(polls::HELD, change).await.unwrap_or(());
        db = app.db().await?;
        operation = find(&mut db, &caller, id, Permission::Reporter).await?;
    }
    app.polls.note_answer(caller.id(), id);
    remarks::shown(&mut db, &caller, operation).await
}

/// Abort an operation
///
/// Containers that it has finished keep their results. An operation that has ended stays as it is.
#[utoipa::path(put, path = "/operations/abort/{id}", responses((status = 200, body = Operation)))]
async fn abort(app: App, caller: Caller, Path(id): Path<i64>) -> ApiResult<Json<Operation>> {
    let mut db = app.db().await?;
    find(&mut db, &caller, id, Permission::Editor).await?;
    queue::abort(&mut db, id).await?;
    Ok(Json(store::get(&mut db, id).await?))
}

/// Run an operation again, as a new one
#[utoipa::path(put, path = "/operations/rerun/{id}", responses((status = 200, body = Operation)))]
async fn rerun(app: App, caller: Caller, Path(id): Path<i64>) -> ApiResult<Json<Operation>> {
    let mut tx = app.begin().await?;
    let old = find(&mut tx, &caller, id, Permission::Editor).await?;
    let new = NewOperation {
        container_tags: old.tags,
        ..new_operation(&caller, old.datastore.id, old.job, old.container_ids)
    };
    start(&app, &caller, tx, new).await
}

/// Resume a failed or aborted operation, for the containers that it did not finish
#[utoipa::path(put, path = "/operations/run/{id}", responses((status = 200, body = Operation)))]
async fn resume(app: App, caller: Caller, Path(id): Path<i64>) -> ApiResult<Json<Operation>> {
    let mut tx = app.begin().await?;
    let datastore_id = find(&mut tx, &caller, id, Permission::Editor).await?.datastore.id;
    require_room(&app, &mut tx, datastore_id).await?;
    if !queue::resume(&mut tx, id).await? {
        return Err(ApiError::conflict(format!(
            "Operation id: {id} did not fail and was not aborted. Rerun it instead"
        )));
    }
    let operation = store::get(&mut tx, id).await?;
    store::commit(tx).await?;
    Ok(Json(operation))
}

/// Delete an operation that has ended
///
/// Its anomalies and profiles stay.
#[utoipa::path(delete, path = "/operations/{id}", responses((status = 204)))]
async fn delete(app: App, caller: Caller, Path(id): Path<i64>) -> ApiResult<NoContent> {
    let mut db = app.db().await?;
    if find(&mut db, &caller, id, Permission::Editor).await?.end_time.is_none() {
        return Err(ApiError::conflict(format!("Operation id: {id} has not ended. Abort it first")));
    }
    store::delete::<Operation>(&mut db, &[id]).await?;
    Ok(NoContent)
}
