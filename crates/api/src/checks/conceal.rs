//! What of a check its reader may not see.

use model::MASK;
use store::Db;
use store::checks::{Check, CheckStub};
use store::history::Change;
use store::people::Permission;

use crate::ApiResult;
use crate::auth::{Caller, Need};
use crate::masking::{Mask, Masks, Remarks};

/// Whether the check refers to a container that the caller may not read.
pub fn is_foreign(caller: &Caller, check: &CheckStub) -> bool {
    check.reads_datastores.iter().any(|&id| !caller.has(Need::On(id, Permission::Reporter)))
}

/// Stands in for the error of such a check.
pub const FOREIGN_ERROR: &str = "The details are hidden, as they may tell of a container that you may not read";

/// Hides the bounds and lists that a profile took from masked fields, and says whether there were any. It also
/// leaves out the name of a reference that the caller may not read.
pub fn stub(caller: &Caller, barred: &Mask, check: &mut CheckStub) -> bool {
    if barred.hides_any(&check.reads_fields) {
        // A metric's scans write it.
        check.properties.retain(|key, _| key != "last_value");
    }
    let holds_values = worker::holds_masked_values(check, |field| barred.hides(field));
    if !holds_values && !is_foreign(caller, check) {
        return false;
    }
    let summary = engine::rule_type(&check.rule_type).map(|rule| rule.summary.to_string()).unwrap_or_default();
    if holds_values {
        let values = check.properties.values_mut().filter(|value| !value.is_boolean() && !value.is_null());
        values.for_each(|value| *value = MASK.into());
        check.description.clone_from(&summary);
    }
    check.meaning = summary;
    holds_values
}

/// The same for whole checks. True if any had values hidden.
pub async fn checks(db: &mut Db, caller: &Caller, checks: &mut [Check]) -> ApiResult<bool> {
    let container_id = |check: &Check| check.container.as_ref().map(|container| container.id);
    let masks = Masks::load(db, &checks.iter().filter_map(container_id).collect::<Vec<_>>()).await?;
    let failed = checks.iter().filter(|check| check.last_error.is_some());
    let remarks = Remarks::load(db, &failed.filter_map(container_id).collect::<Vec<_>>()).await?;
    let mut any = false;
    for check in checks {
        let barred = masks.barred(caller, container_id(check).as_slice());
        if stub(caller, &barred, &mut check.stub) {
            check.warnings.clear();
            any = true;
        }
        if is_foreign(caller, &check.stub) {
            check.warnings.clear();
            check.last_error = check.last_error.take().map(|_| FOREIGN_ERROR.into());
        }
        remarks.hide(caller, container_id(check).as_slice(), &mut check.last_error);
    }
    Ok(any)
}

/// A check of a masked field may have been inferred once, so its earlier values are hidden whatever it is now.
pub async fn history(db: &mut Db, caller: &Caller, check: &Check, changes: &mut [Change]) -> ApiResult<()> {
    let Some(container) = &check.container else { return Ok(()) };
    if Masks::load(db, &[container.id]).await?.barred(caller, &[container.id]).hides_any(&check.stub.reads_fields) {
        let differences = changes.iter_mut().flat_map(|change| &mut change.changes);
        for (_, difference) in differences.filter(|(key, _)| matches!(key.as_str(), "properties" | "description")) {
            (difference.from, difference.to) = (MASK.into(), MASK.into());
        }
    }
    Ok(())
}
