//! The metrics of the whole installation. Each scrape reads them anew, so every process gives the same.

use metrics::{Label, describe_gauge, gauge};
use metrics_exporter_prometheus::PrometheusBuilder;
use store::vitals::{DatastoreVitals, Vitals};

/// None if the database did not answer.
pub(super) fn render(vitals: Option<&Vitals>) -> String {
    // A recorder of its own, so that a deleted datastore leaves no series behind.
    let recorder = PrometheusBuilder::new().build_recorder();
    metrics::with_local_recorder(&recorder, || {
        set("database_up", "Whether the database answered this scrape", &[], f64::from(vitals.is_some()));
        if let Some(vitals) = vitals {
            installation(vitals);
            vitals.datastores.iter().for_each(datastore);
        }
    });
    recorder.handle().render()
}

fn set(name: &str, help: &'static str, labels: &[(&'static str, &str)], value: f64) {
    let name = format!("fieldwarden_{name}");
    let labels: Vec<_> = labels.iter().map(|&(key, value)| Label::new(key, value.to_owned())).collect();
    describe_gauge!(name.clone(), help);
    gauge!(name, labels).set(value);
}

fn installation(vitals: &Vitals) {
    for (name, help, value) in [
        ("workers", "Workers that are listening for operations", vitals.workers),
        ("operations_queued", "Operations that have not started", vitals.queued),
        ("operations_running", "Operations that have started and not ended", vitals.running),
        ("longest_queued_seconds", "The age of the oldest queued operation", vitals.longest_wait),
        ("longest_running_seconds", "The time since the oldest running operation started", vitals.longest_run),
        ("schedule_delay_seconds", "How far the most overdue schedule is past its time", vitals.schedule_delay),
        ("flow_events_waiting", "Results that flows have yet to look at", vitals.unheard_events),
        ("alerts_unsent", "Alerts that are still being tried", vitals.unsent_alerts),
        ("longest_unsent_seconds", "The age of the oldest such alert", vitals.oldest_unsent_alert),
        ("alerts_abandoned", "Alerts that were given up in the last 24 hours", vitals.abandoned_alerts),
        ("flows_silenced", "Flows whose owner is deactivated or may not read their data", vitals.silenced_flows),
        ("database_size_bytes", "The size of the database", vitals.database_bytes),
    ] {
        set(name, help, &[], value);
    }
}

fn datastore(vitals: &DatastoreVitals) {
    let id = vitals.id.to_string();
    let datastore = ("datastore", id.as_str());
    set("open_anomalies", "Active and Acknowledged anomalies", &[datastore], vitals.open_anomalies);
    set("checks_in_error", "Active checks that their last scan could not run", &[datastore], vitals.broken_checks);
    for (caveat, count) in &vitals.caveats {
        let help = "Active checks whose result does not speak for all the data";
        set("checks_with_caveat", help, &[datastore, ("caveat", caveat)], *count);
    }
    for (verdict, count) in &vitals.verdicts {
        let help = "Containers with an Active check, by the verdict of their last scan";
        set("containers", help, &[datastore, ("verdict", verdict)], *count);
    }
    if let Some(time) = vitals.stalest_scan {
        let help = "The last scan of the checked container that has gone longest without one, or 0";
        set("stalest_scan_timestamp_seconds", help, &[datastore], time);
    }
    for (kind, result, time) in &vitals.last_operations {
        let help = "When the last operation of this type and result ended, or 0";
        set("last_operation_timestamp_seconds", help, &[datastore, ("type", kind), ("result", result)], *time);
    }
}
