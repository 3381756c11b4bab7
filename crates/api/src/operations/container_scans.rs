//! What a scan found in one container.

use store::Page;
use store::operations::ContainerScan;
use store::people::Permission;
use store::profiles::{self, RunFilter};
use utoipa_axum::routes;

use super::remarks;
use crate::auth::{Caller, Need};
use crate::extract::{Json, Paging, Path, Query};
use crate::{ApiResult, App, Routes};

pub fn routes() -> Routes {
    Routes::default().routes(routes!(list_container_scans)).routes(routes!(get_container_scan))
}

/// List container scans
#[utoipa::path(get, path = "/container-scans", params(RunFilter, Paging), responses((status = 200, body = Page<ContainerScan>)))]
async fn list_container_scans(
    app: App,
    caller: Caller,
    Query(filter): Query<RunFilter>,
    paging: Paging,
) -> ApiResult<Json<Page<ContainerScan>>> {
    let mut db = app.db().await?;
    let page = profiles::list_runs(&mut db, &caller.scope(), &filter, paging.into()).await?;
    remarks::page(&mut db, &caller, page).await
}

/// Get a container scan, with the result of each check
#[utoipa::path(get, path = "/container-scans/{id}", responses((status = 200, body = ContainerScan)))]
async fn get_container_scan(app: App, caller: Caller, Path(id): Path<i64>) -> ApiResult<Json<ContainerScan>> {
    let mut db = app.db().await?;
    let scan: ContainerScan = store::get(&mut db, id).await?;
    caller.require(Need::On(scan.stub.container.datastore_id, Permission::Reporter))?;
    remarks::shown(&mut db, &caller, scan).await
}
