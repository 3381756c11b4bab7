use axum::response::NoContent;
use chrono::{TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use store::Db;
use store::people::Role;
use store::people::tokens::{self, Token};
use store::people::users::{UserStub, UserType};
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::auth::{self, Caller, Need};
use crate::extract::{Json, Path};
use crate::{ApiError, ApiResult, App, Routes, valid};

pub fn routes() -> Routes {
    Routes::default()
        .routes(routes!(list, create))
        .routes(routes!(of_services))
        .routes(routes!(crate::sign_in::link::make_link))
        .routes(routes!(revoke, delete))
}

/// List the caller's tokens
#[utoipa::path(get, path = "/user-tokens", responses((status = 200, body = Vec<Token>)))]
async fn list(app: App, caller: Caller) -> ApiResult<Json<Vec<Token>>> {
    Ok(Json(tokens::of_user(&mut *app.db().await?, caller.id()).await?))
}

/// List the tokens of all service users
#[utoipa::path(get, path = "/user-tokens/service", responses((status = 200, body = Vec<Token>)))]
async fn of_services(app: App, caller: Caller) -> ApiResult<Json<Vec<Token>>> {
    caller.require(Need::Role(Role::Admin))?;
    Ok(Json(tokens::of_service_users(&mut *app.db().await?).await?))
}

#[derive(Deserialize, ToSchema)]
struct NewToken {
    name: String,
    /// Null never expires.
    #[schema(minimum = 1, maximum = 365)]
    expires_in_days: Option<u32>,
    /// A service user to make the token for. It takes the Admin role.
    user_id: Option<i64>,
}

#[derive(Serialize, ToSchema)]
struct IssuedToken {
    #[serde(flatten)]
    token: Token,
    /// Shown this once.
    bearer_token: String,
}

/// Create a token
#[utoipa::path(post, path = "/user-tokens", responses((status = 200, body = IssuedToken)))]
async fn create(app: App, caller: Caller, Json(body): Json<NewToken>) -> ApiResult<Json<IssuedToken>> {
    let mut db = app.db().await?;
    let user_id = body.user_id.unwrap_or(caller.id());
    if user_id != caller.id() {
        caller.require(Need::Role(Role::Admin))?;
        if store::get::<UserStub>(&mut db, user_id).await?.user_type != UserType::Service {
            return Err(ApiError::body("user_id", "Tokens can be made for service users only. People make their own"));
        }
    }
    let name = valid::name("name", Some(body.name))?;
    let days = valid::within("expires_in_days", body.expires_in_days, 1..=365)?;
    let expiration = days.map(|days| Utc::now() + TimeDelta::days(days.into()));
    let (id, bearer_token) = auth::issue(&mut db, &app.key, user_id, &name, expiration).await?;
    Ok(Json(IssuedToken { token: store::get(&mut db, id).await?, bearer_token }))
}

/// A token of the caller's, or for an Admin one of a service user. Not even an Admin sees another person's.
async fn manageable(db: &mut Db, caller: &Caller, id: i64) -> ApiResult<Token> {
    let token: Token = store::get(db, id).await?;
    match token.user.user_type {
        _ if token.user.id == caller.id() => Ok(token),
        UserType::Service => caller.require(Need::Role(Role::Admin)).map(|()| token),
        UserType::Human => Err(store::Error::not_found("Token", id).into()),
    }
}

#[derive(Deserialize, ToSchema)]
struct Revocation {
    /// True by default. False restores the token.
    revoke: Option<bool>,
}

/// Revoke or restore a token
///
/// Revoking it also revokes the sign-ins that were made with it.
#[utoipa::path(put, path = "/user-tokens/{id}", responses((status = 200, body = Token)))]
async fn revoke(app: App, caller: Caller, Path(id): Path<i64>, Json(body): Json<Revocation>) -> ApiResult<Json<Token>> {
    let mut tx = app.begin().await?;
    manageable(&mut tx, &caller, id).await?;
    tokens::set_revoked(&mut tx, id, body.revoke.unwrap_or(true)).await?;
    let token = store::get(&mut tx, id).await?;
    store::commit(tx).await?;
    Ok(Json(token))
}

/// Delete a revoked token
#[utoipa::path(delete, path = "/user-tokens/{id}", responses((status = 204)))]
async fn delete(app: App, caller: Caller, Path(id): Path<i64>) -> ApiResult<NoContent> {
    let mut db = app.db().await?;
    if manageable(&mut db, &caller, id).await?.active {
        return Err(ApiError::conflict(format!("Token id: {id} is active. Revoke it first")));
    }
    store::delete::<Token>(&mut db, &[id]).await?;
    Ok(NoContent)
}
