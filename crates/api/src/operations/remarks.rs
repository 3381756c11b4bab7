//! The warnings and errors of a run may quote a value, so where a field is masked only Editors read them.
//! The error of a check may also tell of its reference.

use store::operations::{CheckResult, ContainerScan, Operation};
use store::profiles::ContainerProfile;
use store::{Db, Page};

use crate::ApiResult;
use crate::auth::Caller;
use crate::checks::conceal;
use crate::extract::Json;
use crate::masking::Remarks;

pub trait Remarked {
    fn container_ids(&self) -> Vec<i64>;
    fn remarks(&mut self) -> Vec<&mut Option<String>>;

    fn checks(&mut self) -> &mut [CheckResult] {
        &mut []
    }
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
    let errors = runs.iter_mut().flat_map(T::checks).filter(|result| result.error.is_some());
    let check_ids: Vec<i64> = errors.map(|result| result.check_id).collect();
    let mut foreign = if check_ids.is_empty() { Vec::new() } else { store::checks::stubs(db, &check_ids).await? };
    foreign.retain(|check| conceal::is_foreign(caller, check));
    for run in runs {
        for result in run.checks().iter_mut().filter(|result| foreign.iter().any(|check| check.id == result.check_id)) {
            result.error = result.error.take().map(|_| conceal::FOREIGN_ERROR.into());
        }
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

    fn checks(&mut self) -> &mut [CheckResult] {
        &mut self.checks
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
