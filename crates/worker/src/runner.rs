//! Opens what the store describes: datastores as sources, and containers as tables.

use std::collections::BTreeSet;
use std::sync::Arc;

use async_trait::async_trait;
use chrono::{DateTime, Utc};
use engine::{Catalog, CheckContext, Engine, ScanRequest, ValidCheck};
use model::{CheckSpec, ContainerDef, ScanCheck, ScanSettings};
use sources::{Access, NewerThan, Source, Table, TableOptions};
use store::checks::{Definition, overlap_hash};
use store::containers::{self, StoredContainer};
use store::{Db, Store, datastores};
use tokio::runtime::Handle;

use crate::Result;
use crate::alerts::Alerts;
use crate::kept::StoredStates;

#[derive(Clone)]
pub struct Runner {
    pub store: Store,
    pub engine: Engine,
    pub access: Access,
    pub alerts: Alerts,
    service: Handle,
}

impl Runner {
    /// Call this on the runtime that serves the store's connections.
    pub fn new(store: Store, engine: Engine, access: Access) -> Self {
        Self { store, engine, access, alerts: Alerts::default(), service: Handle::current() }
    }

    pub fn with_alerts(self, alerts: Alerts) -> Self {
        Self { alerts, ..self }
    }

    pub async fn source(&self, datastore_id: i64) -> Result<Source> {
        let location = datastores::location(&mut *self.store.acquire().await?, self.store.key(), datastore_id).await?;
        Ok(Source::open(&location, &self.access).await?.known_as(datastore_id))
    }

    /// The container's data as it is now, with the types that its checks were written for.
    pub async fn table(&self, container_id: i64) -> Result<Arc<dyn Table>> {
        let container = containers::load(&mut *self.store.acquire().await?, container_id).await?;
        let source = self.source(container.datastore_id).await?;
        self.open(&source, Some(container.id), &container.def, scan_options(&container, None)).await
    }

    /// All that the engine needs to run these checks on a stored container.
    pub async fn scan_request(
        &self,
        container_id: i64,
        checks: Vec<ScanCheck>,
        settings: ScanSettings,
    ) -> Result<ScanRequest> {
        let specs: Vec<_> = checks.iter().map(|check| check.spec.clone()).collect();
        let context = check_context(&mut *self.store.acquire().await?, container_id, &specs).await?;
        let container = containers::load(&mut *self.store.acquire().await?, container_id).await?;
        let mut options = scan_options(&container, None);
        options.trust_profiled &= untyped_fields(&container).next().is_none();
        let source = self.source(container.datastore_id).await?;
        let table = self.open(&source, Some(container_id), &container.def, options).await?;
        Ok(ScanRequest { context, table, catalog: Arc::new(self.clone()), checks, settings })
    }

    pub(crate) fn kept_states(&self, container_id: i64) -> Arc<dyn engine::KeptStates> {
        Arc::new(StoredStates { store: self.store.clone(), service: self.service.clone(), container_id })
    }

    /// A container's data, with the computed fields of the stored container `id`.
    pub(crate) async fn open(
        &self,
        source: &Source,
        id: Option<i64>,
        def: &ContainerDef,
        mut options: TableOptions,
    ) -> Result<Arc<dyn Table>> {
        let computed = match id {
            Some(id) => store::computed_fields::columns(&mut *self.store.acquire().await?, id).await?,
            None => Vec::new(),
        };
        if let Some(profiled) = &mut options.profiled {
            profiled.columns.retain(|column| computed.iter().all(|computed| computed.name != column.name));
        }
        // Opening a text file may read all of it, which is work for the engine's threads.
        let table = match def.selector.computation() {
            Some(computation) => self.compute(id, &def.name, computation, options).await?,
            None => {
                let (source, def) = (source.clone(), def.clone());
                self.engine.run(async move { Ok(source.table(&def, &options).await?) }).await?
            }
        };
        if computed.is_empty() {
            return Ok(table);
        }
        let engine = self.engine.clone();
        Ok(self.engine.run(async move { Ok(engine.with_fields(table, &computed)) }).await?)
    }
}

#[async_trait]
impl Catalog for Runner {
    async fn open(&self, container_id: i64) -> Result<Arc<dyn Table>, String> {
        // The engine calls this on its own runtime, where a new database connection must not come to live.
        let runner = self.clone();
        let table = self.service.spawn(async move { runner.table(container_id).await }).await;
        table.map_err(|error| error.to_string())?.map_err(|error| error.to_string())
    }
}

pub(crate) fn scan_options(container: &StoredContainer, newer_than: Option<NewerThan>) -> TableOptions {
    let profiled = Some(container.schema()).filter(|schema| !schema.columns.is_empty());
    TableOptions { trust_profiled: profiled.is_some(), profiled, newer_than, outlines: None }
}

/// The fields in which the profile saw no value. Only the files can tell their types.
pub(crate) fn untyped_fields(container: &StoredContainer) -> impl Iterator<Item = String> {
    let fields = container.schema().fields().into_iter();
    fields.filter(|field| *field.data_type.innermost().0 == model::DataType::Null).map(|field| field.name)
}

/// An operation's two `greater_than_` settings as one.
pub(crate) fn newer_than(time: Option<DateTime<Utc>>, batch: Option<f64>) -> Option<NewerThan> {
    time.map(NewerThan::Time).or(batch.map(NewerThan::Batch))
}

/// A container, with the others that these checks may read. One that no longer exists is left out.
pub async fn check_context(db: &mut Db, container_id: i64, specs: &[CheckSpec]) -> Result<CheckContext> {
    let container = containers::load(db, container_id).await?;
    context_of(db, &container, specs, false).await
}

pub(crate) async fn context_of(
    db: &mut Db,
    container: &StoredContainer,
    specs: &[CheckSpec],
    with_siblings: bool,
) -> Result<CheckContext> {
    let references: Vec<_> = specs.iter().map(engine::references).collect();
    let mut others = Vec::new();
    if with_siblings || references.iter().any(|reference| reference.siblings) {
        others = containers::load_all(db, container.datastore_id).await?;
    }
    for id in references.iter().filter_map(|reference| reference.container_id).collect::<BTreeSet<_>>() {
        if others.iter().all(|other| other.id != id) {
            match containers::load(db, id).await {
                Err(store::Error::NotFound(_)) => {}
                other => others.push(other?),
            }
        }
    }
    let others = others.iter().filter(|other| other.id != container.id).map(StoredContainer::info).collect();
    Ok(CheckContext { container: container.info(), others })
}

/// A validated check, as the store keeps it.
pub fn definition(valid: ValidCheck) -> Definition {
    Definition {
        rule_weight: engine::rule_type(&valid.spec.rule).map_or(1, |rule| rule.weight),
        overlap_hash: Some(overlap_hash(&valid.overlap_key)),
        spec: valid.spec,
        meaning: valid.meaning,
        warnings: valid.warnings,
        reads_fields: valid.reads_fields,
        reads_containers: valid.reads_containers,
    }
}
