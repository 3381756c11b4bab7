//! What an operator's monitoring reads: whether this process is ready, and Prometheus metrics.

mod vitals;

use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{MatchedPath, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, NoContent, Response};
use axum::routing::get;
use metrics::{counter, describe_counter, describe_gauge, describe_histogram, gauge, histogram};
use metrics_exporter_prometheus::{BuildError, Matcher, PrometheusBuilder, PrometheusHandle};
use store::Store;
use tokio_util::sync::CancellationToken;
use utoipa_axum::routes;

use crate::auth::{Caller, Need};
use crate::{ApiError, ApiResult, App, Routes};

/// A probe gets its answer in this time, whatever the database does.
const PATIENCE: Duration = Duration::from_secs(3);
const UPKEEP: Duration = Duration::from_secs(5);
const REQUEST_SECONDS: &str = "fieldwarden_http_request_duration_seconds";
const OPERATION_SECONDS: &str = "fieldwarden_operation_duration_seconds";

#[derive(Clone)]
pub struct Monitor {
    store: Store,
    own: PrometheusHandle,
    stopping: CancellationToken,
}

impl Monitor {
    /// Starts recording this process's metrics. It is not ready once `stopping` is cancelled.
    pub fn start(store: Store, stopping: CancellationToken) -> Result<Self, BuildError> {
        let own = PrometheusBuilder::new()
            .set_buckets_for_metric(Matcher::Full(REQUEST_SECONDS.into()), &[0.005, 0.025, 0.1, 0.5, 2.5, 10.0])?
            .set_buckets_for_metric(Matcher::Full(OPERATION_SECONDS.into()), &[1.0, 10.0, 60.0, 600.0, 3600.0])?
            .install_recorder()?;
        describe();
        start_at_zero();
        gauge!("fieldwarden_build_info", "version" => env!("CARGO_PKG_VERSION")).set(1);
        // Samples pile up between scrapes, and there may never be one.
        let samples = own.clone();
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(UPKEEP).await;
                samples.run_upkeep();
            }
        });
        Ok(Self { store, own, stopping })
    }

    /// `/metrics`, `/health` and `/live` with no token, for an address of their own.
    pub fn router(self) -> Router {
        Router::new()
            .route("/metrics", get(async |State(monitor): State<Self>| monitor.metrics().await))
            .route("/health", get(async |State(monitor): State<Self>| monitor.ready().await))
            .route("/live", get(async || NoContent))
            .with_state(self)
    }

    pub(crate) async fn database_answers(&self) -> bool {
        matches!(tokio::time::timeout(PATIENCE, self.store.ping()).await, Ok(Ok(())))
    }

    pub(crate) async fn ready(&self) -> ApiResult<NoContent> {
        let not = |why: &str| Err(ApiError::Plain(StatusCode::SERVICE_UNAVAILABLE, why.into()));
        if self.stopping.is_cancelled() {
            not("The server is stopping")
        } else if !self.database_answers().await {
            not("The database is unavailable")
        } else {
            Ok(NoContent)
        }
    }

    async fn metrics(&self) -> Response {
        let pool = self.store.pool();
        gauge!("fieldwarden_database_connections_busy").set(f64::from(pool.size()) - pool.num_idle() as f64);
        let vitals = match tokio::time::timeout(PATIENCE, store::vitals::read(&self.store)).await {
            Ok(read) => read.inspect_err(|error| tracing::warn!(%error, "the metrics could not be read")).ok(),
            Err(_) => None,
        };
        let text = self.own.render() + &vitals::render(vitals.as_ref());
        ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text).into_response()
    }
}

fn describe() {
    describe_gauge!("fieldwarden_build_info", "The version of this process");
    describe_gauge!("fieldwarden_database_connections_busy", "The connections that this process is using");
    describe_counter!("fieldwarden_http_requests_total", "Requests answered");
    describe_histogram!(REQUEST_SECONDS, "The time until an answer began");
    describe_counter!("fieldwarden_operations_total", "Operations that ended in this process");
    describe_histogram!(OPERATION_SECONDS, "How long the last attempt at an operation took");
    describe_counter!("fieldwarden_operation_retries_total", "Operations taken up again after a fault");
    describe_counter!("fieldwarden_records_processed_total", "Rows that ended operations have read");
    describe_counter!("fieldwarden_alert_attempts_total", "Attempts to deliver an alert");
    describe_counter!("fieldwarden_retention_deleted_total", "Records that retention has deleted");
}

/// `increase` cannot see a series' first count unless it was there before.
fn start_at_zero() {
    for kind in ["sync", "profile", "scan"] {
        counter!("fieldwarden_records_processed_total", "type" => kind).increment(0);
        for result in ["success", "failure", "aborted"] {
            counter!("fieldwarden_operations_total", "type" => kind, "result" => result).increment(0);
        }
    }
    counter!("fieldwarden_operation_retries_total").increment(0);
    for result in ["success", "failure"] {
        counter!("fieldwarden_alert_attempts_total", "result" => result).increment(0);
    }
}

pub fn routes() -> Routes {
    Routes::default().routes(routes!(prometheus))
}

/// Get the metrics, in the text format of Prometheus
#[utoipa::path(get, path = "/metrics", responses((status = 200, body = String, content_type = "text/plain")))]
async fn prometheus(app: App, caller: Caller) -> ApiResult<Response> {
    caller.require(Need::Role(store::people::Role::Admin))?;
    Ok(app.monitor.metrics().await)
}

/// Counts a request under its route's pattern. No label holds anything that a client chose.
pub async fn count(request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str);
    let route = route.strip_prefix("/api").unwrap_or(route).to_owned();
    let method = ["GET", "POST", "PUT", "PATCH", "DELETE"].into_iter().find(|name| request.method() == name);
    let (method, start) = (method.unwrap_or("other"), Instant::now());
    let response = next.run(request).await;
    let status = response.status().as_u16().to_string();
    histogram!(REQUEST_SECONDS, "route" => route.clone()).record(start.elapsed());
    counter!("fieldwarden_http_requests_total", "method" => method, "route" => route, "status" => status).increment(1);
    response
}
