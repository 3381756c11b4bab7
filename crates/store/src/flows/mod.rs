//! Flows: what to announce, to whom, and the outbox that gets it there.

mod definition;
pub mod events;
pub mod notifications;
pub mod outbox;

use chrono::{DateTime, Utc};
pub use definition::*;
use model::Secrets;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::datastores::DatastoreStub;
use crate::people::users::UserStub;
use crate::select::{Select, flat, many, one};
use crate::{Db, Doc, Key, Order, Page, Paging, Resource, Result};

const DATASTORE_IDS: &str = "SELECT json_array_elements_text(x.definition -> 'datastore_ids')::bigint";

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct FlowStub {
    pub id: i64,
    pub name: String,
}

impl Resource for FlowStub {
    const KIND: &str = "Flow";
    const TABLE: &str = "flows";

    fn columns() -> String {
        "x.id, x.name".into()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Flow {
    pub id: i64,
    pub created: DateTime<Utc>,
    pub name: String,
    pub deactivated: bool,
    /// Whoever saved it last. It announces only what they may see.
    pub owner: UserStub,
    pub filter_datastores: Vec<DatastoreStub>,
    pub next_trigger: Option<DateTime<Utc>>,
    #[serde(flatten, deserialize_with = "flat")]
    pub definition: FlowDefinition,
}

impl Resource for Flow {
    const KIND: &str = "Flow";
    const TABLE: &str = "flows";

    fn columns() -> String {
        let (owner, datastores) = (one::<UserStub>("x.owner_id"), many::<DatastoreStub>(DATASTORE_IDS));
        format!(
            "x.id, x.created, x.name, x.deactivated, x.next_trigger, x.definition AS flat, {owner} AS owner, {datastores} AS filter_datastores"
        )
    }
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
pub struct FlowFilter {
    pub name: Option<String>,
    /// Flows that cover every datastore match too.
    pub datastore: Vec<i64>,
    pub sort_name: Option<Order>,
    pub sort_created: Option<Order>,
}

pub async fn list(db: &mut Db, filter: &FlowFilter, paging: Paging) -> Result<Page<Flow>> {
    let covers = format!("ARRAY({DATASTORE_IDS}) && ? OR NOT EXISTS ({DATASTORE_IDS})");
    let select = Select::new().contains("x.name", &filter.name).any(&covers, &filter.datastore);
    select.sort("x.name", filter.sort_name).sort("x.created", filter.sort_created).page(db, paging).await
}

pub async fn active(db: &mut Db) -> Result<Vec<Flow>> {
    Select::new().when(true, "NOT x.deactivated").all(db).await
}

pub struct FlowData {
    pub name: String,
    pub deactivated: bool,
    pub owner_id: i64,
    pub definition: FlowDefinition,
    pub next_trigger: Option<DateTime<Utc>>,
    /// By the uuid of their action.
    pub secrets: Secrets,
}

pub(crate) fn sealed_for(id: i64) -> String {
    format!("flow {id}")
}

/// Adds a flow, or with an `id` rewrites it.
pub async fn save(db: &mut Db, key: &Key, id: Option<i64>, data: &FlowData) -> Result<i64> {
    let id: i64 =
        sqlx::query_scalar("SELECT coalesce($1, nextval('flows_id_seq'))").bind(id).fetch_one(&mut *db).await?;
    sqlx::query(
        "INSERT INTO flows (id, owner_id, name, deactivated, definition, next_trigger, secrets) VALUES ($1, $2, $3, $4, $5, $6, $7)
         ON CONFLICT (id) DO UPDATE SET (owner_id, name, deactivated, definition, next_trigger, secrets) = ($2, $3, $4, $5, $6, $7)",
    )
    .bind(id)
    .bind(data.owner_id)
    .bind(&data.name)
    .bind(data.deactivated)
    .bind(Doc(&data.definition))
    .bind(data.next_trigger)
    .bind((!data.secrets.is_empty()).then(|| key.seal(&data.secrets, &sealed_for(id))).transpose()?)
    .execute(db)
    .await?;
    Ok(id)
}

pub async fn secrets(db: &mut Db, key: &Key, id: i64) -> Result<Secrets> {
    let select = sqlx::query_scalar("SELECT secrets FROM flows WHERE id = $1 AND secrets IS NOT NULL");
    let sealed = select.bind(id).fetch_optional(db).await?;
    sealed.map_or_else(|| Ok(Secrets::new()), |sealed: Vec<u8>| key.unseal(&sealed, &sealed_for(id)))
}

pub async fn set_state(db: &mut Db, id: i64, deactivated: bool, next_trigger: Option<DateTime<Utc>>) -> Result<()> {
    let update = sqlx::query("UPDATE flows SET deactivated = $2, next_trigger = $3 WHERE id = $1");
    update.bind(id).bind(deactivated).bind(next_trigger).execute(db).await?;
    Ok(())
}

/// A flow whose time has come, and the database's clock. It is held until the transaction ends.
pub async fn take_due(db: &mut Db) -> Result<Option<(Flow, DateTime<Utc>)>> {
    let due = "SELECT id, now() FROM flows WHERE next_trigger <= now() AND NOT deactivated LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED";
    let Some((id, now)) = sqlx::query_as(due).fetch_optional(&mut *db).await? else { return Ok(None) };
    Ok(Some((crate::get(db, id).await?, now)))
}
