//! The warnings and errors of a run may quote a value, so where a field is masked only Editors read them.

use store::operations::{ContainerScan, Operation};
use store::profiles::ContainerProfile;
use store::{Db, Page};

use crate::ApiResult;
use crate::auth::Caller;
use crate::extract::Json;
use crate::masking::Remarks;

pub trait Remarked {
    fn container_ids(&self) -> Vec<i64>;
    fn remarks(&mut self) -> Vec<&mut Option<String>>;
}

pub async fn shown<T: Remarked>(db: &mut Db, caller: &Caller, mut run: T) -> ApiResult<Json<T>> {
    hide(db, caller, std::slice::from_mut(&mut run)).await?;
    Ok(Json(run))
}

pub async fn page<T: Remarked>(db: &mut Db, caller: &Caller, mut page: Page<T>) -> ApiResult<Json<Page<T>>> {
    hide(db, caller, &mut page.items).await?;
    Ok(Json(page))
}

async fn hide<T: Remarked>(db: &mut Db, caller: &Caller, runs: &mut [T]) -> ApiResult<()> {
    if runs.iter_mut().flat_map(T::remarks).all(|remark| remark.is_none()) {
        return Ok(());
    }
    let remarks = Remarks::load(db, &runs.iter().flat_map(T::container_ids).collect::<Vec<_>>()).await?;
    for run in runs {
        remarks.hide(caller, &run.container_ids(), run.remarks().into_iter().flatten());
    }
    Ok(())
}

impl Remarked for Operation {
    fn container_ids(&self) -> Vec<i64> {
        self.containers.iter().map(|container| container.id).collect()
    }

    fn remarks(&mut self) -> Vec<&mut Option<String>> {
        self.container_scans.iter_mut().map(|scan| &mut scan.message).chain([&mut self.message]).collect()
    }
}

impl Remarked for ContainerScan {
    fn container_ids(&self) -> Vec<i64> {
        vec![self.stub.container.id]
    }

    fn remarks(&mut self) -> Vec<&mut Option<String>> {
        self.checks.iter_mut().map(|check| &mut check.error).chain([&mut self.stub.message]).collect()
    }
}

impl Remarked for ContainerProfile {
    fn container_ids(&self) -> Vec<i64> {
        vec![self.container.id]
    }

    fn remarks(&mut self) -> Vec<&mut Option<String>> {
        vec![&mut self.message]
    }
}
