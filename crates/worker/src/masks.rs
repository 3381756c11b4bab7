//! What a reader may not learn from a finding: masked values, and anything of a datastore that is closed to them.
//!
//! Whatever leaves the service unasked, in an alert or an enrichment store, holds no masked value.

use std::collections::HashMap;

use model::{FailedCheck, FieldPath, MASK};
use percent_encoding::percent_decode_str;
use store::Db;
use store::checks::{self, CheckStub};

use crate::Result;

/// The rules with a reference whose messages quote nothing of it. Those of the others name it, or give a figure from it.
const SILENT_ON_REFERENCE: [&str; 2] = ["existsIn", "notExistsIn"];

/// Whether a profile took the check's bounds or list from a field that `hides` picks.
pub fn holds_masked_values(check: &CheckStub, hides: impl Fn(&str) -> bool) -> bool {
    check.inferred
        && check.reads_fields.iter().any(|field| hides(field))
        && check.properties.values().any(|value| !value.is_boolean() && !value.is_null())
        && engine::rule_type(&check.rule_type).is_some_and(|rule| rule.reads_values)
}

/// The message of a failed check, or a stand-in where it would quote the check's masked values or its closed reference.
pub fn safe_message(
    failed: &FailedCheck,
    check: &CheckStub,
    holds_masked_values: bool,
    reference_is_closed: bool,
    hides: impl Fn(&str) -> bool,
) -> String {
    let rule = check.rule_type.as_str();
    if holds_masked_values {
        format!("A masked field fails the inferred {rule} check")
    } else if reference_is_closed && !SILENT_ON_REFERENCE.contains(&rule) {
        format!("The {rule} check fails against a container that you may not read")
    } else {
        failed.message.render(hides)
    }
}

/// A file's path, without the values of the partition keys that `hides` picks.
pub fn masked_path(path: &str, hides: impl Fn(&str) -> bool) -> String {
    let step = |step: &str| match step.split_once('=') {
        Some((key, _)) if hides(&model::known_name(&percent_decode_str(key).decode_utf8_lossy())) => {
            format!("{key}={MASK}")
        }
        _ => step.to_owned(),
    };
    path.split('/').map(step).collect::<Vec<_>>().join("/")
}

pub(crate) struct Masks {
    pub paths: Vec<FieldPath>,
}

impl Masks {
    pub async fn load(db: &mut Db, container_ids: &[i64]) -> Result<Self> {
        let masked = store::fields::masked(db, container_ids).await?;
        Ok(Self { paths: masked.into_values().flat_map(|(_, paths)| paths).collect() })
    }

    pub fn hides(&self, field: &str) -> bool {
        self.paths.iter().any(|path| path.overlaps(field))
    }
}

/// Some checks of one container, with the masks on all that they read.
pub(crate) struct MaskedChecks {
    pub masks: Masks,
    checks: HashMap<i64, CheckStub>,
}

impl MaskedChecks {
    pub async fn load(db: &mut Db, container_id: i64, check_ids: &[i64]) -> Result<Self> {
        let checks = checks::stubs(db, check_ids).await?;
        let read: Vec<_> =
            checks.iter().flat_map(|check| check.reads_containers.clone()).chain([container_id]).collect();
        let masks = Masks::load(db, &read).await?;
        Ok(Self { masks, checks: checks.into_iter().map(|check| (check.id, check)).collect() })
    }

    /// An anomaly's failures of the checks that it still has, each with its message. `sees` tells the open datastores.
    pub fn messages<'a>(
        &self,
        failed_checks: &'a [FailedCheck],
        check_ids: &[i64],
        sees: impl Fn(i64) -> bool,
    ) -> Vec<(&'a FailedCheck, String)> {
        let hides = |field: &str| self.masks.hides(field);
        let tell = |failed: &'a FailedCheck| {
            let check = self.checks.get(&failed.check_id).filter(|check| check_ids.contains(&check.id))?;
            let is_closed = !check.reads_datastores.iter().all(|&id| sees(id));
            Some((failed, safe_message(failed, check, holds_masked_values(check, hides), is_closed, hides)))
        };
        failed_checks.iter().filter_map(tell).collect()
    }

    pub fn description(&self, check_id: i64) -> Option<&str> {
        let check = self.checks.get(&check_id)?;
        Some(if holds_masked_values(check, |field| self.masks.hides(field)) {
            MASK
        } else {
            check.description.as_str()
        })
    }
}
