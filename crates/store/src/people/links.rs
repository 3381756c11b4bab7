//! Sign-in links. Only the hash of a link's code is kept.

use chrono::{DateTime, Utc};
use sha2::{Digest, Sha256};

use crate::{Db, Result};

/// Who signs in.
#[derive(Clone, Copy, sqlx::FromRow)]
pub struct Entrant {
    pub user_id: i64,
    /// The token that vouches for them. None if the identity provider does.
    pub token_id: Option<i64>,
}

pub async fn insert(db: &mut Db, entrant: Entrant, code: &str, expiration: DateTime<Utc>) -> Result<()> {
    sqlx::query(
        "WITH expired AS (DELETE FROM sign_in_links WHERE expiration < now())
         INSERT INTO sign_in_links (hash, user_id, token_id, expiration) VALUES ($1, $2, $3, $4)",
    )
    .bind(Sha256::digest(code).to_vec())
    .bind(entrant.user_id)
    .bind(entrant.token_id)
    .bind(expiration)
    .execute(db)
    .await?;
    Ok(())
}

/// Uses the link up, and gives its user, unless it has expired or they are deactivated.
pub async fn take(db: &mut Db, code: &str) -> Result<Option<Entrant>> {
    let take = sqlx::query_as(
        "DELETE FROM sign_in_links l USING users u
         WHERE l.hash = $1 AND l.expiration > now() AND u.id = l.user_id AND u.deleted_at IS NULL
         RETURNING l.user_id, l.token_id",
    );
    Ok(take.bind(Sha256::digest(code).to_vec()).fetch_optional(db).await?)
}
