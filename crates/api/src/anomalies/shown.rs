//! Renders stored anomalies for one reader.

use std::collections::{BTreeSet, HashMap};

use model::MASK;
use serde::Serialize;
use store::Db;
use store::anomalies::AnomalyBase;
use store::checks::{self, CheckStub};
use store::comments::Comment;
use utoipa::ToSchema;

use crate::auth::Caller;
use crate::checks::conceal;
use crate::masking::{Mask, Masks, Reveal};
use crate::{ApiResult, limits};

#[derive(Serialize, ToSchema)]
pub struct Anomaly {
    #[serde(flatten)]
    pub base: AnomalyBase,
    /// The messages of the failed checks, joined.
    pub message: String,
    /// What a user wrote, or else the message.
    pub description: String,
    pub failed_checks: Vec<FailedCheck>,
    /// Only when one anomaly is read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comments: Option<Vec<Comment>>,
}

#[derive(Serialize, ToSchema)]
pub struct FailedCheck {
    pub quality_check: CheckStub,
    message: String,
    /// Always null.
    suggested_value: Option<String>,
    locations: Vec<Location>,
}

/// An offending cell.
#[derive(Serialize, ToSchema)]
#[schema(as = CellLocation)]
pub struct Location {
    /// Such as `line_items.quantity`.
    field: String,
    /// With array positions from 0, such as `line_items[1].quantity`.
    path: String,
    value: serde_json::Value,
    /// Which of the anomaly's source records holds the cell, from 0.
    record: usize,
}

pub fn locations(failed: &model::FailedCheck, mask: &Mask) -> Vec<Location> {
    let show = |cell: &model::CellLocation| Location {
        field: cell.field.clone(),
        path: cell.path.clone(),
        value: if mask.hides(&cell.field) { MASK.into() } else { cell.value.clone() },
        record: cell.record,
    };
    failed.locations.iter().map(show).collect()
}

impl Anomaly {
    /// The anomaly's own container, and those that its checks refer to.
    pub fn containers(&self) -> Vec<i64> {
        containers(self.base.container.id, self.failed_checks.iter().map(|failed| &failed.quality_check))
    }
}

fn containers<'a>(own: i64, checks: impl Iterator<Item = &'a CheckStub>) -> Vec<i64> {
    checks.flat_map(|check| check.reads_containers.iter().copied()).chain([own]).collect()
}

/// Takes two queries, however many anomalies there are.
pub async fn render(
    db: &mut Db,
    caller: &Caller,
    reveal: Reveal,
    anomalies: Vec<AnomalyBase>,
) -> ApiResult<Vec<Anomaly>> {
    if anomalies.is_empty() {
        return Ok(Vec::new());
    }
    let ids: BTreeSet<i64> = anomalies.iter().flat_map(|anomaly| &anomaly.finding.check_ids).copied().collect();
    let checks = checks::stubs(db, &Vec::from_iter(ids)).await?;
    let referenced = checks.iter().flat_map(|check| check.reads_containers.iter().copied());
    let container_ids: BTreeSet<i64> = anomalies.iter().map(|anomaly| anomaly.container.id).chain(referenced).collect();
    let masks = Masks::load(db, &Vec::from_iter(container_ids)).await?;
    let checks = checks.into_iter().map(|check| (check.id, check)).collect();
    Ok(anomalies.into_iter().map(|anomaly| render_one(caller, reveal, &masks, &checks, anomaly)).collect())
}

fn render_one(
    caller: &Caller,
    reveal: Reveal,
    masks: &Masks,
    checks: &HashMap<i64, CheckStub>,
    mut base: AnomalyBase,
) -> Anomaly {
    let finding = std::mem::take(&mut base.finding);
    let own_checks = finding.check_ids.iter().filter_map(|id| checks.get(id));
    let mask = masks.of(caller, reveal, &containers(base.container.id, own_checks));
    let barred = masks.barred(caller, &[base.container.id]);
    let show = |failed: &model::FailedCheck| {
        let mut check = checks.get(&failed.check_id).filter(|check| finding.check_ids.contains(&check.id))?.clone();
        let (holds_values, is_foreign) =
            (conceal::stub(caller, &barred, &mut check), conceal::is_foreign(caller, &check));
        let message = worker::safe_message(failed, &check, holds_values, is_foreign, |field| mask.hides(field));
        Some(FailedCheck { quality_check: check, message, suggested_value: None, locations: locations(failed, &mask) })
    };
    let failed_checks: Vec<FailedCheck> = finding.failed_checks.iter().filter_map(show).collect();
    let message = failed_checks.iter().map(|failed| failed.message.as_str()).collect::<Vec<_>>().join(";\n");
    base.partition.name = mask.path(&base.partition.name);
    base.partition.location = mask.path(&base.partition.location);
    // Clients send it back with their changes, so it must be a text that a request may hold.
    let as_text = || store::text(&message).chars().take(limits::TEXT_CHARS).collect();
    let description = finding.description.unwrap_or_else(as_text);
    Anomaly { base, message, description, failed_checks, comments: None }
}
