//! OpenID Connect's authorization code flow, with PKCE.

use std::time::Duration;

use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use reqwest::RequestBuilder;
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use store::people::links::Entrant;
use store::people::users;
use url::Url;
use utoipa::IntoParams;

use super::{Waiting, page};
use crate::extract::Query;
use crate::{ApiError, ApiResult, App};

const COOKIE: &str = "fieldwarden_sign_in";
const PURPOSE: &str = "sign-in";
const ATTEMPT_SECONDS: i64 = 600;
const TIMEOUT: Duration = Duration::from_secs(10);

/// The operator's identity provider.
#[derive(Clone)]
pub struct Provider {
    pub issuer: String,
    pub client_id: String,
    /// None for a public client.
    pub client_secret: Option<SecretString>,
}

#[derive(Deserialize)]
struct Endpoints {
    issuer: String,
    authorization_endpoint: Url,
    token_endpoint: Url,
    jwks_uri: Url,
}

/// One attempt to sign in. The browser keeps it in a signed cookie, so any server can finish it.
#[derive(Serialize, Deserialize)]
struct Attempt {
    state: String,
    nonce: String,
    verifier: String,
    waiting: Waiting,
    exp: i64,
}

#[derive(Deserialize)]
struct Identity {
    sub: String,
    nonce: Option<String>,
    email: Option<String>,
    /// Some providers send it as text.
    email_verified: Option<serde_json::Value>,
    name: Option<String>,
}

#[derive(Deserialize, IntoParams)]
pub(super) struct Answer {
    code: Option<String>,
    state: Option<String>,
    error: Option<String>,
}

fn provider(app: &App) -> ApiResult<&Provider> {
    app.provider
        .as_ref()
        .ok_or_else(|| ApiError::not_found("This server has no identity provider. Start it with --oidc-issuer"))
}

fn callback_url(app: &App) -> String {
    format!("{}/api/auth/oidc/callback", app.runner.alerts.public_url)
}

fn cookie(app: &App, value: &str, seconds: i64) -> [(header::HeaderName, String); 1] {
    let secure = if app.runner.alerts.public_url.starts_with("https:") { "; Secure" } else { "" };
    [(header::SET_COOKIE, format!("{COOKIE}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"))]
}

/// Start signing in through the identity provider
#[utoipa::path(get, path = "/auth/oidc/start", params(Waiting), responses((status = 303, description = "To the provider"), (status = 502, content_type = "text/html", body = String, description = "The provider does not answer")))]
pub(super) async fn start(app: App, Query(waiting): Query<Waiting>) -> ApiResult<Response> {
    let provider = provider(&app)?;
    if waiting.redirect_uri.is_some() {
        waiting.callback()?;
    }
    let mut url = match provider.endpoints().await {
        Ok(endpoints) => endpoints.authorization_endpoint,
        Err(cause) => return Ok((StatusCode::BAD_GATEWAY, page::refusal(&cause)).into_response()),
    };
    let [state, nonce, verifier] = [(); 3].map(|()| store::Key::generate().to_text());
    url.query_pairs_mut().extend_pairs([
        ("response_type", "code"),
        ("scope", "openid email profile"),
        ("client_id", &provider.client_id),
        ("redirect_uri", &callback_url(&app)),
        ("state", &state),
        ("nonce", &nonce),
        ("code_challenge", &URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier))),
        ("code_challenge_method", "S256"),
    ]);
    let attempt = Attempt { state, nonce, verifier, waiting, exp: chrono::Utc::now().timestamp() + ATTEMPT_SECONDS };
    let key = EncodingKey::from_secret(&app.key.derive(PURPOSE));
    let signed = key
        .and_then(|key| jsonwebtoken::encode(&Header::new(Algorithm::HS256), &attempt, &key))
        .map_err(ApiError::internal)?;
    Ok((cookie(&app, &signed, ATTEMPT_SECONDS), Redirect::to(url.as_str())).into_response())
}

/// Finish signing in. The identity provider sends the browser here
#[utoipa::path(get, path = "/auth/oidc/callback", params(Answer), responses((status = 303, description = "To the web UI, or to the tool that waits"), (status = 403, content_type = "text/html", body = String, description = "Why it failed")))]
pub(super) async fn callback(app: App, Query(answer): Query<Answer>, headers: HeaderMap) -> ApiResult<Response> {
    let provider = provider(&app)?;
    let refuse = |cause: &str| (StatusCode::FORBIDDEN, page::refusal(cause)).into_response();
    let Some(attempt) = attempt(&app, &headers).filter(|attempt| answer.state.as_ref() == Some(&attempt.state)) else {
        return Ok(refuse("This sign-in was not started in this browser, or took too long. Start again"));
    };
    let user = match provider.identify(&app, &attempt, answer).await {
        Ok(identity) => enrol(&app, provider, identity).await?,
        Err(cause) => Err(cause),
    };
    let response = match user {
        Ok(user_id) => attempt.waiting.admit(&app, Entrant { user_id, token_id: None }).await?,
        Err(cause) if attempt.waiting.redirect_uri.is_some() => attempt.waiting.answer("error", &cause)?,
        Err(cause) => refuse(&cause),
    };
    Ok((cookie(&app, "", 0), response).into_response())
}

fn attempt(app: &App, headers: &HeaderMap) -> Option<Attempt> {
    let mut cookies =
        headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok()).flat_map(|line| line.split(';'));
    let signed = cookies.find_map(|cookie| cookie.trim().strip_prefix(COOKIE)?.strip_prefix('='))?;
    let key = DecodingKey::from_secret(&app.key.derive(PURPOSE)).ok()?;
    Some(jsonwebtoken::decode(signed, &key, &Validation::new(Algorithm::HS256)).ok()?.claims)
}

/// The user's id, or why they may not sign in. A person who is new becomes a Member.
async fn enrol(app: &App, provider: &Provider, identity: Identity) -> ApiResult<Result<i64, String>> {
    let is_unverified = identity.email_verified.is_some_and(|verified| verified == false || verified == "false");
    let Some(email) =
        identity.email.filter(|email| !is_unverified && email.contains('@') && !email.contains(char::is_control))
    else {
        return Ok(Err("The provider gave no verified email address".into()));
    };
    let (subject, name) = (
        store::text(&format!("{} {}", provider.issuer, identity.sub)),
        store::text(&identity.name.unwrap_or(email.clone())),
    );
    let mut tx = app.begin().await?;
    let id = match users::enrol(&mut tx, &subject, &email.to_lowercase(), &name).await {
        Err(store::Error::Conflict(cause)) => return Ok(Err(cause)),
        id => id?,
    };
    store::commit(tx).await?;
    Ok(Ok(id))
}

impl Provider {
    /// Asked at each sign-in, so that the provider's keys can change at any time.
    async fn endpoints(&self) -> Result<Endpoints, String> {
        let url = format!("{}/.well-known/openid-configuration", self.issuer.trim_end_matches('/'));
        let endpoints: Endpoints = ask("its configuration", |client| client.get(url)).await?;
        match endpoints.issuer.trim_end_matches('/') == self.issuer.trim_end_matches('/') {
            true => Ok(endpoints),
            false => {
                Err(format!("The provider calls itself {}, which is not the server's --oidc-issuer", endpoints.issuer))
            }
        }
    }

    async fn identify(&self, app: &App, attempt: &Attempt, answer: Answer) -> Result<Identity, String> {
        let code = answer
            .code
            .ok_or_else(|| format!("The provider refused: {}", answer.error.as_deref().unwrap_or("it sent no code")))?;
        let (endpoints, callback) = (self.endpoints().await?, callback_url(app));
        let form = [
            ("grant_type", "authorization_code"),
            ("code", &code),
            ("redirect_uri", &callback),
            ("client_id", &self.client_id),
            ("code_verifier", &attempt.verifier),
        ];
        let encoded = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
        let redeem =
            |client: reqwest::Client| match (client.post(endpoints.token_endpoint).form(&form), &self.client_secret) {
                (request, Some(secret)) => {
                    request.basic_auth(encoded(&self.client_id), Some(encoded(secret.expose_secret())))
                }
                (request, None) => request,
            };
        let tokens: serde_json::Value = ask("a token", redeem).await?;
        let keys: serde_json::Value = ask("its keys", |client| client.get(endpoints.jwks_uri)).await?;
        let identity = self.verify(tokens["id_token"].as_str().unwrap_or_default(), &keys, &endpoints.issuer);
        let identity = identity.map_err(|cause| format!("The provider's token is not valid: {cause}"))?;
        Some(identity)
            .filter(|identity| identity.nonce.as_ref() == Some(&attempt.nonce))
            .ok_or("The provider's token is for another sign-in".into())
    }

    fn verify(&self, token: &str, keys: &serde_json::Value, issuer: &str) -> Result<Identity, String> {
        let header = jsonwebtoken::decode_header(token).map_err(|error| error.to_string())?;
        // With a shared secret, whoever can read the published keys could sign.
        if matches!(header.alg, Algorithm::HS256 | Algorithm::HS384 | Algorithm::HS512) {
            return Err("it is not signed with a public key".into());
        }
        let keys = keys["keys"].as_array().into_iter().flatten().filter_map(|key| Jwk::deserialize(key).ok());
        let key = keys
            .into_iter()
            .find(|key| header.kid.is_none() || key.common.key_id == header.kid)
            .ok_or("its key is not published")?;
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[issuer]);
        validation.set_audience(&[&self.client_id]);
        validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        validation.validate_nbf = true;
        let decoded = DecodingKey::from_jwk(&key).and_then(|key| jsonwebtoken::decode(token, &key, &validation));
        decoded.map(|token| token.claims).map_err(|error| error.to_string())
    }
}

async fn ask<T: DeserializeOwned>(
    what: &str,
    request: impl FnOnce(reqwest::Client) -> RequestBuilder,
) -> Result<T, String> {
    let answer = async {
        request(reqwest::Client::builder().timeout(TIMEOUT).build()?).send().await?.error_for_status()?.json().await
    };
    answer.await.map_err(|error: reqwest::Error| format!("The provider did not give {what}: {}", error.without_url()))
}
