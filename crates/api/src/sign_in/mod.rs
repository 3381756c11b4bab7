//! Signing in from a browser, with a link, a token or an OIDC provider. The result is a new token.

pub mod link;
mod oidc;
mod page;

use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use store::Db;
use store::people::links::Entrant;
use store::people::tokens;
use url::Url;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

pub use self::oidc::Provider;
use crate::auth;
use crate::extract::{Json, Query, Raw};
use crate::{ApiError, ApiResult, App, Routes};

const TOKEN_LIFE: TimeDelta = TimeDelta::days(30);

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(methods))
        .routes(routes!(link::redeem_link))
        .routes(routes!(authorize, authorize_by_token))
        .routes(routes!(oidc::start))
        .routes(routes!(oidc::callback))
}

/// The end of `life` from now, or of the token that vouches for the entrant if that comes first.
async fn expiry(db: &mut Db, entrant: Entrant, life: TimeDelta) -> ApiResult<DateTime<Utc>> {
    let wanted = Utc::now() + life;
    let Some(id) = entrant.token_id else { return Ok(wanted) };
    let gone = || ApiError::unauthorized("The token that this sign-in comes from has expired or was revoked");
    tokens::within_life(db, id, wanted).await?.ok_or_else(gone)
}

/// The id and the text of a sign-in's token.
async fn issue_token(db: &mut Db, app: &App, entrant: Entrant, place: &str) -> ApiResult<(i64, String)> {
    let (name, expiration) = (format!("Sign-in from {place}"), expiry(db, entrant, TOKEN_LIFE).await?);
    let (id, bearer) = auth::issue_numbered(db, &app.key, entrant.user_id, &name, Some(expiration)).await?;
    if let Some(parent_id) = entrant.token_id {
        tokens::set_parent(db, id, parent_id).await?;
    }
    Ok((id, bearer))
}

#[derive(Serialize, ToSchema)]
struct SignInMethods {
    /// Whether the server has an identity provider.
    oidc: bool,
}

/// The ways to sign in, besides a token or a link
#[utoipa::path(get, path = "/auth/methods", responses((status = 200, body = SignInMethods)))]
async fn methods(app: App) -> Json<SignInMethods> {
    Json(SignInMethods { oidc: app.provider.is_some() })
}

/// The command-line tool that waits for the token.
#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
struct Waiting {
    /// On this machine: `http://127.0.0.1:<port>/callback`.
    redirect_uri: Option<String>,
    /// Sent back as it is.
    state: Option<String>,
    /// Names the token.
    hostname: Option<String>,
}

impl Waiting {
    /// A token only ever goes to the machine that the browser is on.
    fn callback(&self) -> ApiResult<Url> {
        let url = self.redirect_uri.as_deref().and_then(|text| Url::parse(text).ok());
        let is_local = |url: &Url| {
            url.scheme() == "http"
                && matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]"))
                && url.username().is_empty()
        };
        url.filter(is_local).ok_or_else(|| {
            ApiError::invalid(&["query", "redirect_uri"], "Expected an address like http://127.0.0.1:8123/callback")
        })
    }

    fn answer(&self, key: &str, value: &str) -> ApiResult<Response> {
        let mut url = self.callback()?;
        url.query_pairs_mut().append_pair("state", self.state.as_deref().unwrap_or_default()).append_pair(key, value);
        Ok(([(header::CACHE_CONTROL, "no-store")], Redirect::to(url.as_str())).into_response())
    }

    /// Makes the user a token and hands it to the tool. With none waiting, it signs them in to the web UI.
    async fn admit(&self, app: &App, entrant: Entrant) -> ApiResult<Response> {
        if self.redirect_uri.is_none() {
            let link = link::issue(app, entrant).await?;
            return Ok(([(header::CACHE_CONTROL, "no-store")], Redirect::to(&link.path)).into_response());
        }
        let host: String =
            self.hostname.as_deref().unwrap_or("a tool").chars().filter(|c| !c.is_control()).take(100).collect();
        let mut tx = app.begin().await?;
        let (_, token) = issue_token(&mut tx, app, entrant, &host).await?;
        store::commit(tx).await?;
        self.answer("token", &token)
    }

    fn query(&self) -> String {
        let pairs = [("redirect_uri", &self.redirect_uri), ("state", &self.state), ("hostname", &self.hostname)];
        form_urlencoded::Serializer::new(String::new())
            .extend_pairs(pairs.iter().filter_map(|(key, value)| Some((key, value.as_ref()?))))
            .finish()
    }
}

/// Sign a command-line tool in
///
/// It shows a page to sign in on, and then redirects to `redirect_uri` with `state` and `token`. A request that
/// already has a bearer token is redirected at once.
#[utoipa::path(get, path = "/cli/authorize", params(Waiting), responses((status = 200, content_type = "text/html", body = String, description = "The page"), (status = 303, description = "To the tool")))]
async fn authorize(app: App, Query(waiting): Query<Waiting>, headers: HeaderMap) -> ApiResult<Response> {
    waiting.callback()?;
    let Some(bearer) = auth::bearer(&headers) else { return Ok(page::sign_in(&app, &waiting, None)) };
    match auth::identify(&app, bearer).await {
        Ok(caller) => waiting.admit(&app, caller.entrant()).await,
        Err(ApiError::Plain(StatusCode::UNAUTHORIZED, cause)) => waiting.answer("error", &cause),
        Err(error) => Err(error),
    }
}

/// Take the token that was typed into the sign-in page
#[utoipa::path(post, path = "/cli/authorize", params(Waiting), request_body(content = String, content_type = "application/x-www-form-urlencoded"), responses((status = 303, description = "To the tool"), (status = 401, content_type = "text/html", body = String, description = "The page again")))]
async fn authorize_by_token(app: App, Query(waiting): Query<Waiting>, Raw(form): Raw) -> ApiResult<Response> {
    waiting.callback()?;
    let typed =
        form_urlencoded::parse(&form).find(|(key, _)| key == "token").map(|(_, token)| token).unwrap_or_default();
    match auth::identify(&app, typed.trim()).await {
        Ok(caller) => waiting.admit(&app, caller.entrant()).await,
        Err(ApiError::Plain(status @ StatusCode::UNAUTHORIZED, cause)) => {
            Ok((status, page::sign_in(&app, &waiting, Some(&cause))).into_response())
        }
        Err(error) => Err(error),
    }
}
