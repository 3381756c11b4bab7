//! Which flows an event fires, and what each then says. However much a scan found, that is one digest.

use model::{Verdict, shortened};
use serde_json::{Value, json};
use store::flows::events::{self, Digest, Event};
use store::flows::outbox::{self, Notice};
use store::flows::{self, Flow, Trigger};
use store::operations::{OperationResult, OperationType};
use store::people::users::{self, Principal};
use store::{Db, word};

use super::Alerts;
use crate::Result;
use crate::masks::{MaskedChecks, Masks};

const LONGEST_LINE: usize = 500;
const MOST_WARNINGS: usize = 5;

pub(crate) async fn announce(db: &mut Db, alerts: &Alerts, event: &Event) -> Result<()> {
    for flow in flows::active(db).await?.iter().filter(|flow| listens(flow, event)) {
        let owner = users::principals(db, &[flow.owner.id]).await?.pop();
        let Some(owner) = owner.filter(|owner| owner.sees(event.datastore_id)) else { continue };
        let digest = events::digest(db, event, &flow.definition).await?;
        if let Some(notice) = compose(db, alerts, flow, &owner, event, &digest).await? {
            outbox::execute(db, flow, &notice).await?;
        }
    }
    Ok(())
}

fn listens(flow: &Flow, event: &Event) -> bool {
    let flow = &flow.definition;
    let in_datastore = flow.datastore_ids.is_empty() || flow.datastore_ids.contains(&event.datastore_id);
    let tagged = flow.tags.is_empty() || flow.tags.iter().any(|tag| event.tags.contains(tag));
    in_datastore
        && match (flow.trigger_type, &event.ending) {
            // Its tags are matched with each anomaly's.
            (Trigger::Anomaly, Some(ending)) => ending.r#type == OperationType::Scan,
            (Trigger::Operation, Some(ending)) => {
                tagged
                    && (flow.filter_operation_type.is_empty() || flow.filter_operation_type.contains(&ending.r#type))
                    && flow.filter_operation_result.is_none_or(|result| result == ending.result)
            }
            (Trigger::ContainerScan | Trigger::PartitionScan, None) => tagged && !event.scans.is_empty(),
            _ => false,
        }
}

impl Alerts {
    /// What a flow says when nothing but a person or the clock fired it.
    pub fn plain_notice(&self, event: &str, flow_name: &str) -> Notice {
        let title = if event == "test" {
            "A test alert from Fieldwarden".to_owned()
        } else {
            format!("The flow '{flow_name}' was run")
        };
        let values = [("flow_name", json!(flow_name)), ("target_link", json!(self.link("alerts/history")))];
        Notice {
            event: event.into(),
            title,
            values: values.map(|(name, value)| (name.into(), value)).into(),
            is_alarm: true,
            ..Notice::default()
        }
    }

    /// A page of the web UI.
    fn link(&self, path: &str) -> String {
        format!("{}/ui/{path}", self.public_url)
    }
}

async fn compose(
    db: &mut Db,
    alerts: &Alerts,
    flow: &Flow,
    owner: &Principal,
    event: &Event,
    digest: &Digest,
) -> Result<Option<Notice>> {
    let (ending, trigger) = (event.ending.as_ref(), flow.definition.trigger_type);
    let verdict = ending.map_or(event.scans.first().map(|scan| scan.verdict), |ending| ending.verdict);
    let (is_incomplete, has_failed) =
        (verdict == Some(Verdict::Incomplete), ending.is_some_and(|e| e.result == OperationResult::Failure));
    let is_all_clear = verdict.is_some() && !is_incomplete && digest.open == 0 && !digest.has_unread;
    // Trouble also ends with no anomaly resolved by this scan: a file can be read again, or a person closed them.
    let has_cleared = is_all_clear
        && outbox::last_notice(db, flow.id, event.datastore_id).await?.is_some_and(|last| !last.is_all_clear);
    let kind = match trigger {
        Trigger::Anomaly if digest.raised > 0 => "anomalies",
        Trigger::Anomaly if is_incomplete => "incomplete",
        Trigger::Anomaly if digest.resolved > 0 || has_cleared => "recovery",
        Trigger::Anomaly => return Ok(None),
        Trigger::Operation => "operation",
        _ => "scan",
    };
    let warnings =
        ending.map_or(event.scans.first().and_then(|scan| scan.message.clone()), |ending| ending.message.clone());
    let has_masks = warnings.is_some() && !Masks::load(db, &event.reach).await?.paths.is_empty();
    let warnings = warnings
        .map(|text| if has_masks { "The warnings may quote masked values; see the operation".into() } else { text });

    // A team's members are only known to read the datastore that the alert is about.
    let all_see = |id| owner.sees(id) && (id == event.datastore_id || flow.definition.team_ids.is_empty());
    let mut lines = Vec::new();
    let mut values: Vec<(&str, Value)> = Vec::new();
    for example in &digest.examples {
        let checks = MaskedChecks::load(db, example.container_id, &example.check_ids).await?;
        let messages = checks.messages(&example.failed_checks, &example.check_ids, all_see);
        let message = messages.into_iter().map(|(_, message)| message).collect::<Vec<_>>().join("; ");
        let message = shortened(&message, LONGEST_LINE);
        if lines.is_empty() {
            values.extend([("anomaly_type", json!(example.r#type)), ("anomaly_message", json!(message))]);
            let description = example.check_ids.first().and_then(|&id| checks.description(id));
            values.extend([("anomaly_id", json!(example.id)), ("check_description", json!(description))]);
        }
        lines.push(format!("{}: {message}", example.container_name));
    }
    let unquoted = digest.raised.saturating_sub(lines.len() as u64);
    lines.extend((unquoted > 0).then(|| format!("And {unquoted} more")));
    lines.extend(
        warnings.iter().flat_map(|text| text.lines()).take(MOST_WARNINGS).map(|line| shortened(line, LONGEST_LINE)),
    );

    let container = digest.examples.first().map(|example| (example.container_id, &example.container_name));
    if let Some((id, name)) = container.or(event.scans.first().map(|scan| (scan.container_id, &scan.container_name))) {
        values.extend([
            ("container_name", json!(name)),
            ("container_link", json!(alerts.link(&format!("containers/{id}")))),
        ]);
    }
    let operation = event.operation_id.unwrap_or_default();
    let target =
        if digest.raised > 0 { format!("anomalies?operation={operation}") } else { format!("operations/{operation}") };
    values.extend([
        ("flow_name", json!(flow.name)),
        ("datastore_name", json!(event.datastore_name)),
        ("datastore_link", json!(alerts.link(&format!("datastores/{}", event.datastore_id)))),
        ("target_link", json!(alerts.link(&target))),
        ("operation_id", json!(event.operation_id)),
        ("operation_type", json!(ending.map_or(OperationType::Scan, |ending| ending.r#type))),
        ("operation_result", json!(ending.map_or(OperationResult::Running, |ending| ending.result))),
        ("operation_message", json!(warnings.map(|text| shortened(&text, 4 * LONGEST_LINE)))),
        ("verdict", json!(verdict)),
        ("new_anomalies", json!(digest.raised)),
        ("resolved_anomalies", json!(digest.resolved)),
    ]);
    Ok(Some(Notice {
        event: kind.into(),
        title: title(event, digest, is_incomplete, has_cleared),
        lines,
        datastore_id: Some(event.datastore_id),
        values: values.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
        is_alarm: digest.raised > 0 || is_incomplete || has_failed,
        is_all_clear,
    }))
}

/// `The scan of shop ended: 23 new anomalies, 2 resolved`.
fn title(event: &Event, digest: &Digest, is_incomplete: bool, has_cleared: bool) -> String {
    let opening = match (&event.ending, event.scans.first()) {
        (Some(ending), _) if ending.result == OperationResult::Success => {
            format!("The {} of {} ended", word(ending.r#type), event.datastore_name)
        }
        (Some(ending), _) => {
            format!("The {} of {} ended as {}", word(ending.r#type), event.datastore_name, word(ending.result))
        }
        (None, scan) => format!(
            "{} in {} was scanned",
            scan.map_or("A container", |scan| &scan.container_name),
            event.datastore_name
        ),
    };
    let news = [
        (digest.raised > 0)
            .then(|| format!("{} new {}", digest.raised, if digest.raised == 1 { "anomaly" } else { "anomalies" })),
        (digest.resolved > 0).then(|| format!("{} resolved", digest.resolved)),
        is_incomplete.then(|| "not all data or checks could be evaluated".to_owned()),
        has_cleared.then(|| "all clear".to_owned()),
    ];
    let news = news.into_iter().flatten().collect::<Vec<_>>().join(", ");
    if news.is_empty() { opening } else { format!("{opening}: {news}") }
}
