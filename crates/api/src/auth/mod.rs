//! Who is calling, and whether they may.

mod token;

use std::sync::Arc;

use axum::extract::{FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use axum::middleware::Next;
use axum::response::Response;
use store::people::links::Entrant;
use store::people::users::{Principal, UserStub};
use store::people::{Permission, Role, tokens};
use store::{Db, Scope};
pub use token::{issue, issue_admin_token, issue_numbered};

use crate::{ApiError, ApiResult, App};

/// What an action takes. An Admin has every permission on every datastore.
#[derive(Clone, Copy)]
pub enum Need {
    Role(Role),
    /// A team permission on the datastore with this id.
    On(i64, Permission),
}

#[derive(Clone)]
pub struct Caller(Arc<Principal>);

impl From<Principal> for Caller {
    fn from(principal: Principal) -> Self {
        Self(Arc::new(principal))
    }
}

impl Caller {
    /// The one place that decides what a user may do.
    pub fn require(&self, need: Need) -> ApiResult<()> {
        let role = self.user().role;
        match need {
            Need::Role(needed) if role < needed => Err(ApiError::forbidden(format!("This needs the {needed:?} role"))),
            Need::On(id, needed) if role < Role::Admin && self.0.grants.get(&id) < Some(&needed) => {
                Err(ApiError::forbidden(format!("This needs the {needed:?} team permission on datastore id: {id}")))
            }
            _ => Ok(()),
        }
    }

    pub fn has(&self, need: Need) -> bool {
        self.require(need).is_ok()
    }

    /// Requires a permission on the container's datastore, and gives that datastore's id.
    pub async fn require_on_container(&self, db: &mut Db, id: i64, permission: Permission) -> ApiResult<i64> {
        let datastore_id = store::containers::datastore_id(db, id).await?;
        self.require(Need::On(datastore_id, permission))?;
        Ok(datastore_id)
    }

    /// The datastores whose content the caller may read. Lists filter by it in SQL.
    pub fn scope(&self) -> Scope {
        if self.has(Need::Role(Role::Admin)) {
            Scope::All
        } else {
            Scope::Only(self.0.grants.keys().copied().collect())
        }
    }

    /// A Manager knows of every datastore, though not of what is in it.
    pub fn knows_of(&self, datastore_id: i64) -> bool {
        self.has(Need::Role(Role::Manager)) || self.has(Need::On(datastore_id, Permission::Reporter))
    }

    pub fn user(&self) -> &UserStub {
        &self.0.user
    }

    pub fn id(&self) -> i64 {
        self.user().id
    }

    /// The caller as one who signs in on the strength of their token.
    pub fn entrant(&self) -> Entrant {
        Entrant { user_id: self.id(), token_id: self.0.token_id }
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        parts.extensions.get().cloned().ok_or_else(|| ApiError::internal("the route is not behind authentication"))
    }
}

/// Lets a request through if it has a good token.
pub async fn authenticate(app: App, mut request: Request, next: Next) -> ApiResult<Response> {
    let missing = || ApiError::unauthorized("Send a token in the header 'Authorization: Bearer <token>'");
    let token = bearer(request.headers()).ok_or_else(missing)?.to_owned();
    request.extensions_mut().insert(identify(&app, &token).await?);
    Ok(next.run(request).await)
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// Whether this server made the token. It may have been revoked since.
pub fn is_signed(app: &App, bearer: &str) -> bool {
    token::verify(&app.key, bearer).is_ok()
}

/// Whose token it is, if this server signed it and it is still good in the database.
pub async fn identify(app: &App, bearer: &str) -> ApiResult<Caller> {
    token::verify(&app.key, bearer)?;
    let principal = tokens::authenticate(&mut *app.db().await?, bearer).await?;
    let gone = || ApiError::unauthorized("The token has expired or was revoked, or its user was deactivated");
    Ok(principal.ok_or_else(gone)?.into())
}
