mod action;
mod body;

use axum::response::NoContent;
use chrono::Utc;
use serde::Serialize;
use store::Page;
use store::flows::notifications::{self, NotificationFilter, UserNotification};
use store::flows::outbox::{self, Execution, ExecutionFilter};
use store::flows::{self, Flow, FlowFilter};
use store::people::Role;
use utoipa::ToSchema;
use utoipa_axum::routes;
use worker::alerts::{Parcel, next_run};

use self::action::ActionBody;
use self::body::FlowBody;
use crate::auth::{Caller, Need};
use crate::extract::{Json, Paging, Path, Query};
use crate::operations::schedules::Deactivation;
use crate::{ApiError, ApiResult, App, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(list, create))
        .routes(routes!(get, update, delete))
        .routes(routes!(deactivate))
        .routes(routes!(execute))
        .routes(routes!(list_executions))
        .routes(routes!(test_action))
        .routes(routes!(list_notifications))
        .routes(routes!(acknowledge))
}

/// A webhook's path and query are often its only credential, so they are for those who may change the flow.
fn limit(caller: &Caller, flow: &mut Flow) {
    flow.filter_datastores.retain(|datastore| caller.knows_of(datastore.id));
    if !caller.has(Need::Role(Role::Manager)) {
        for url in flow.definition.actions.iter_mut().filter_map(|action| action.parameters.url.as_mut()) {
            let origin = url::Url::parse(url.trim()).map(|url| url.origin().ascii_serialization());
            *url = format!("{}/{}", origin.unwrap_or_default(), model::MASK);
        }
    }
}

/// List flows
#[utoipa::path(get, path = "/flows", params(FlowFilter, Paging), responses((status = 200, body = Page<Flow>)))]
async fn list(
    app: App,
    caller: Caller,
    Query(filter): Query<FlowFilter>,
    paging: Paging,
) -> ApiResult<Json<Page<Flow>>> {
    let mut page = flows::list(&mut *app.db().await?, &filter, paging.into()).await?;
    page.items.iter_mut().for_each(|flow| limit(&caller, flow));
    Ok(Json(page))
}

/// Get a flow
#[utoipa::path(get, path = "/flows/{id}", responses((status = 200, body = Flow)))]
async fn get(app: App, caller: Caller, Path(id): Path<i64>) -> ApiResult<Json<Flow>> {
    let mut flow = store::get(&mut *app.db().await?, id).await?;
    limit(&caller, &mut flow);
    Ok(Json(flow))
}

/// Create a flow
#[utoipa::path(post, path = "/flows", responses((status = 200, body = Flow)))]
async fn create(app: App, caller: Caller, Json(body): Json<FlowBody>) -> ApiResult<Json<Flow>> {
    save(&app, &caller, None, body).await.map(Json)
}

/// Change a flow
///
/// The caller becomes its owner, so it goes on to announce only what they may see.
#[utoipa::path(put, path = "/flows/{id}", responses((status = 200, body = Flow)))]
async fn update(app: App, caller: Caller, Path(id): Path<i64>, Json(body): Json<FlowBody>) -> ApiResult<Json<Flow>> {
    save(&app, &caller, Some(id), body).await.map(Json)
}

async fn save(app: &App, caller: &Caller, id: Option<i64>, body: FlowBody) -> ApiResult<Flow> {
    caller.require(Need::Role(Role::Manager))?;
    let (mut tx, mut stored) = (app.begin().await?, None);
    if let Some(id) = id {
        store::lock::<Flow>(&mut tx, id).await?;
        stored = Some(store::get(&mut tx, id).await?);
    }
    let data = body.apply(app, &mut tx, caller, stored).await?;
    let id = flows::save(&mut tx, &app.key, id, &data).await?;
    let flow = store::get(&mut tx, id).await?;
    store::commit(tx).await?;
    Ok(flow)
}

/// Pause a flow, or let it fire again
#[utoipa::path(patch, path = "/flows/{id}/deactivated", responses((status = 200, body = Flow)))]
async fn deactivate(
    app: App,
    caller: Caller,
    Path(id): Path<i64>,
    Json(body): Json<Deactivation>,
) -> ApiResult<Json<Flow>> {
    caller.require(Need::Role(Role::Manager))?;
    let mut db = app.db().await?;
    let next = next_run(&store::get::<Flow>(&mut db, id).await?.definition, Utc::now())?;
    flows::set_state(&mut db, id, body.deactivated, next.filter(|_| !body.deactivated)).await?;
    Ok(Json(store::get(&mut db, id).await?))
}

/// Delete a flow, with the alerts that it has yet to deliver
#[utoipa::path(delete, path = "/flows/{id}", responses((status = 204)))]
async fn delete(app: App, caller: Caller, Path(id): Path<i64>) -> ApiResult<NoContent> {
    caller.require(Need::Role(Role::Manager))?;
    let mut db = app.db().await?;
    store::lock::<Flow>(&mut db, id).await?;
    store::delete::<Flow>(&mut db, &[id]).await?;
    Ok(NoContent)
}

/// Fire a flow now
#[utoipa::path(post, path = "/flows/{id}/execute", responses((status = 200, body = Execution)))]
async fn execute(app: App, caller: Caller, Path(id): Path<i64>) -> ApiResult<Json<Execution>> {
    caller.require(Need::Role(Role::Manager))?;
    let mut db = app.db().await?;
    let flow: Flow = store::get(&mut db, id).await?;
    if flow.deactivated {
        return Err(ApiError::conflict(format!("Flow id: {id} is deactivated")));
    }
    let execution = outbox::execute(&mut db, &flow, &app.runner.alerts.plain_notice("manual", &flow.name)).await?;
    Ok(Json(store::get(&mut db, execution).await?))
}

/// List the times that flows fired, and how their alerts fared
#[utoipa::path(get, path = "/flows/executions", params(ExecutionFilter, Paging), responses((status = 200, body = Page<Execution>)))]
async fn list_executions(
    app: App,
    caller: Caller,
    Query(filter): Query<ExecutionFilter>,
    paging: Paging,
) -> ApiResult<Json<Page<Execution>>> {
    Ok(Json(outbox::list(&mut *app.db().await?, &caller.scope(), &filter, paging.into()).await?))
}

#[derive(Serialize, ToSchema)]
struct ActionTest {
    success: bool,
    delivery_response: String,
}

/// Send a test alert through an action, without saving it
#[utoipa::path(post, path = "/flows/actions/notifications/test", responses((status = 200, body = ActionTest)))]
async fn test_action(app: App, caller: Caller, Json(body): Json<ActionBody>) -> ApiResult<Json<ActionTest>> {
    caller.require(Need::Role(Role::Manager))?;
    let (action, secret) = body.apply(&app, None)?;
    let (id, notice) = (uuid::Uuid::new_v4(), app.runner.alerts.plain_notice("test", "Test"));
    let parcel = Parcel {
        id,
        flow_id: 0,
        action: &action,
        secret: secret.as_deref(),
        notice: &notice,
        audience: vec![caller.id()],
    };
    let sent = parcel.send(&app.runner).await;
    Ok(Json(ActionTest { success: sent.is_ok(), delivery_response: sent.unwrap_or_else(|failure| failure.cause) }))
}

/// List the caller's in-app alerts
#[utoipa::path(get, path = "/user-notifications", params(NotificationFilter, Paging), responses((status = 200, body = Page<UserNotification>)))]
async fn list_notifications(
    app: App,
    caller: Caller,
    Query(filter): Query<NotificationFilter>,
    paging: Paging,
) -> ApiResult<Json<Page<UserNotification>>> {
    Ok(Json(notifications::list(&mut *app.db().await?, caller.id(), &caller.scope(), &filter, paging.into()).await?))
}

/// Mark an in-app alert as read
#[utoipa::path(put, path = "/user-notifications/acknowledge/{id}", responses((status = 200, body = UserNotification)))]
async fn acknowledge(app: App, caller: Caller, Path(id): Path<i64>) -> ApiResult<Json<UserNotification>> {
    Ok(Json(notifications::acknowledge(&mut *app.db().await?, caller.id(), &caller.scope(), id).await?))
}
