//! Links that sign a browser in. An address ends up in histories and terminals, so it holds no token, but a code
//! that works once. The code is in the fragment, which a browser sends to no server.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use store::people::links::{self, Entrant};
use utoipa::ToSchema;

use super::{expiry, issue_token};
use crate::auth::Caller;
use crate::extract::Json;
use crate::{ApiError, ApiResult, App};

const LINK_LIFE: TimeDelta = TimeDelta::minutes(30);

#[derive(Serialize, ToSchema)]
pub struct SignInLink {
    /// What follows the server's address: `/ui/#link=<code>`.
    pub path: String,
    expiration: DateTime<Utc>,
}

pub async fn issue(app: &App, entrant: Entrant) -> ApiResult<SignInLink> {
    let code = [(); 2].map(|()| uuid::Uuid::new_v4().simple().to_string()).concat();
    let mut db = app.db().await?;
    let expiration = expiry(&mut db, entrant, LINK_LIFE).await?;
    links::insert(&mut db, entrant, &code, expiration).await?;
    Ok(SignInLink { path: format!("/ui/#link={code}"), expiration })
}

/// Make a link that signs a browser in as the caller
///
/// It works once, within 30 minutes. The token that it gives expires and is revoked with the caller's, if not before.
#[utoipa::path(post, path = "/user-tokens/link", responses((status = 200, body = SignInLink)))]
pub async fn make_link(app: App, caller: Caller) -> ApiResult<Json<SignInLink>> {
    Ok(Json(issue(&app, caller.entrant()).await?))
}

#[derive(Deserialize, ToSchema)]
pub struct LinkCode {
    code: String,
}

#[derive(Serialize, ToSchema)]
pub struct SignedIn {
    token_id: i64,
    /// Lasts 30 days, and no longer than the token that made the link.
    bearer_token: String,
}

/// Trade the code of a sign-in link for a token
#[utoipa::path(post, path = "/auth/link", responses((status = 200, body = SignedIn)))]
pub async fn redeem_link(app: App, Json(body): Json<LinkCode>) -> ApiResult<Json<SignedIn>> {
    let mut tx = app.begin().await?;
    let spent = || ApiError::not_found("This sign-in link has been used, or has expired");
    let entrant = links::take(&mut tx, &body.code).await?.ok_or_else(spent)?;
    let (token_id, bearer_token) = issue_token(&mut tx, &app, entrant, "browser").await?;
    store::commit(tx).await?;
    Ok(Json(SignedIn { token_id, bearer_token }))
}
