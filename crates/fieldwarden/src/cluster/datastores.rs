//! An executor gets a datastore's address and secrets from the database, as a worker does. A plan has only its id.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use engine::Datastores;
use model::DatastoreLocation;
use sources::{Access, Source};
use store::Store;
use tokio::runtime::Handle;

/// Tasks share a store's connections for this long, unless its settings change.
const KEPT_OPEN: Duration = Duration::from_secs(300);

pub struct Stored {
    store: Store,
    access: Access,
    service: Handle,
    open: Mutex<HashMap<i64, (DatastoreLocation, Source, Instant)>>,
}

impl Stored {
    /// Call this on the runtime that serves the store's connections.
    pub fn new(store: Store, access: Access) -> Self {
        Self { store, access, service: Handle::current(), open: Mutex::default() }
    }

    fn kept(&self) -> MutexGuard<'_, HashMap<i64, (DatastoreLocation, Source, Instant)>> {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|_, (.., since)| since.elapsed() < KEPT_OPEN);
        open
    }
}

#[async_trait]
impl Datastores for Stored {
    async fn open(&self, id: i64) -> Result<Source, String> {
        let store = self.store.clone();
        let load = async move { store::datastores::location(&mut *store.acquire().await?, store.key(), id).await };
        let location = self.service.spawn(load).await.map_err(|error| error.to_string())?;
        let location = location.map_err(|error| error.to_string())?;
        if let Some((_, source, _)) = self.kept().get(&id).filter(|(known, ..)| *known == location) {
            return Ok(source.clone());
        }
        let source = Source::open(&location, &self.access).await.map_err(|error| error.message)?;
        self.kept().insert(id, (location, source.clone(), Instant::now()));
        Ok(source)
    }
}
