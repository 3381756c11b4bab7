//! Fieldwarden's REST API: a module per resource, whose handlers authorize, act and answer.

mod anomalies;
mod auth;
mod checks;
mod comments;
mod computed_fields;
mod connections;
mod containers;
mod datastores;
mod enrichment;
mod error;
mod extract;
mod fields;
mod flows;
mod layers;
mod limits;
mod masking;
mod monitor;
mod openapi;
mod operations;
mod people;
mod profiles;
mod retry;
mod scores;
mod sign_in;
mod status;
mod tags;
mod ui;
mod valid;

use std::convert::Infallible;
use std::ops::Deref;
use std::sync::Arc;

use axum::Router;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::middleware::{from_fn, from_fn_with_state};
use axum::response::Redirect;
use axum::routing::get;
use utoipa_axum::router::OpenApiRouter;
use utoipa_swagger_ui::{Config, SwaggerUi};
use worker::Runner;

pub use crate::auth::issue_admin_token;
use crate::error::{ApiError, ApiResult};
pub use crate::limits::Limits;
use crate::limits::rate::{self, Rate};
pub use crate::monitor::Monitor;
use crate::openapi::group;
pub use crate::openapi::openapi;
pub use crate::sign_in::Provider;

pub struct AppConfig {
    pub runner: Runner,
    pub monitor: Monitor,
    pub key: store::Key,
    /// The origins whose pages may call the API, such as `https://portal.example`. `*` allows all.
    pub cors_origins: Vec<String>,
    pub limits: Limits,
    pub provider: Option<Provider>,
}

/// What every handler can ask for.
#[derive(Clone)]
struct App {
    config: Arc<AppConfig>,
    polls: Arc<operations::Polls>,
}

impl Deref for App {
    type Target = AppConfig;

    fn deref(&self) -> &AppConfig {
        &self.config
    }
}

impl App {
    async fn db(&self) -> ApiResult<store::Pooled> {
        Ok(self.runner.store.acquire().await?)
    }

    async fn begin(&self) -> ApiResult<store::Transaction> {
        Ok(self.runner.store.begin().await?)
    }
}

impl FromRequestParts<App> for App {
    type Rejection = Infallible;

    async fn from_request_parts(_: &mut Parts, app: &App) -> Result<Self, Infallible> {
        Ok(app.clone())
    }
}

type Routes = OpenApiRouter<App>;

fn public_routes() -> Routes {
    group("Status", status::routes()).merge(group("Sign-in", sign_in::routes()))
}

fn protected_routes() -> Routes {
    let groups = [
        ("Connections", connections::routes()),
        ("Datastores", datastores::routes()),
        ("Containers", containers::routes()),
        ("Fields", fields::routes()),
        ("Computed fields", computed_fields::routes()),
        ("Profiles", profiles::routes()),
        ("Quality checks", checks::routes()),
        ("Operations", operations::routes()),
        ("Schedules", operations::schedules::routes()),
        ("Enrichment", enrichment::routes()),
        ("Anomalies", anomalies::routes()),
        ("Flows", flows::routes()),
        ("Comments", comments::routes()),
        ("Quality scores", scores::routes()),
        ("Tags", tags::routes()),
        ("Users", people::users::routes()),
        ("Teams", people::teams::routes()),
        ("Tokens", people::tokens::routes()),
        ("Metrics", monitor::routes()),
    ];
    groups.into_iter().fold(Routes::default(), |all, (name, routes)| all.merge(group(name, routes)))
}

/// Every route, under `/api` and without it, the reference page and the web UI.
pub fn router(config: AppConfig) -> Router {
    let app = App { config: Arc::new(config), polls: Arc::default() };
    let protected = Router::from(protected_routes())
        .route_layer(from_fn(retry::after_deadlock))
        .route_layer(from_fn_with_state(app.clone(), auth::authenticate));
    let mut routes = protected.merge(public_routes());
    if let Some(per_minute) = app.limits.requests_per_minute {
        routes = routes.route_layer(from_fn_with_state(Rate::new(app.clone(), per_minute), rate::limit));
    }
    let routes = routes.method_not_allowed_fallback(async || ApiError::method_not_allowed());
    // The page's default validator is an online service.
    let reference = SwaggerUi::new("/api/docs").config(Config::from("/api/openapi.json").validator_url("none"));
    let router = Router::new()
        .nest("/api", routes.clone())
        .merge(routes)
        .merge(reference)
        .route("/docs", get(async || Redirect::temporary("/api/docs/")))
        .merge(ui::routes())
        .fallback(async || ApiError::not_found("No such route. The reference is at /api/docs"));
    layers::wrap(router.with_state(app.clone()), &app.cors_origins)
}
