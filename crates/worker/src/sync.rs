//! Finds a datastore's containers and reads their schemas.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, Utc};
use futures::{StreamExt, stream};
use model::{ContainerDef, JsonObject, Schema, Selector};
use sources::{Outlines, Source, Table, TableOptions};
use store::queue::{Counters, Outcome, SyncJob};
use store::results::catalogue::{self, Sighting};
use store::{Db, containers, datastores};

use crate::error::Halt;
use crate::kept;
use crate::operation::{Operation, failed, notes_on, own_failure};

const OPEN_AT_ONCE: usize = 4;
/// This many containers are stored in one commit.
const BATCH: usize = 32;

/// A container that the store has.
struct Known {
    id: i64,
    def: ContainerDef,
    profiled: Option<Schema>,
    is_deleted: bool,
}

pub(crate) async fn run(operation: &Operation, job: &SyncJob) -> Result<(), Halt> {
    let (runner, datastore_id) = (&operation.runner, operation.datastore_id);
    let known = known(&mut *runner.store.acquire().await?, datastore_id).await?;
    let discover = async {
        let source = runner.source(datastore_id).await?;
        let defs: Vec<_> = known.iter().map(|container| container.def.clone()).collect();
        Ok::<_, crate::Error>((source.discover(&defs).await?, source))
    };
    let discovered = discover.await;
    datastores::set_connected(&mut *runner.store.acquire().await?, datastore_id, discovered.is_ok()).await?;
    let (discovery, source) = discovered?;
    discovery.warnings.into_iter().for_each(|warning| operation.note(warning));

    let by_name: HashMap<_, _> = known.iter().map(|container| (&container.def.name, container)).collect();
    let found = discovery.containers.iter().map(|def| (def, by_name.get(&def.name).copied()));
    let wanted = |(def, known): &(&ContainerDef, Option<&Known>)| {
        is_included(def, job) && (job.recreate || !known.is_some_and(|known| known.is_deleted))
    };
    let found: Vec<_> = found.filter(wanted).collect();
    operation.expect_containers(found.len());
    for batch in found.chunks(BATCH) {
        store_batch(operation, &source, batch).await?;
    }

    let names: HashSet<_> = discovery.containers.iter().map(|def| &def.name).collect();
    let is_missing = |one: &&Known| !one.is_deleted && !names.contains(&one.def.name) && is_included(&one.def, job);
    let missing: Vec<_> = known.iter().filter(is_missing).collect();
    // A disk that is not mounted looks like an empty folder.
    let is_suspect = names.is_empty() && missing.len() > 1;
    if is_suspect {
        operation.note("The datastore seems to have lost all its data at once, so `prune` deletes nothing");
    }
    for container in missing {
        let fate = match discovery.out_of_sight.contains(&container.def.name) {
            true => Fate::OutOfSight,
            false if job.prune && !is_suspect => Fate::Pruned,
            false => Fate::Kept,
        };
        retire(operation, &source, container, fate).await?;
    }
    Ok(())
}

async fn known(db: &mut Db, datastore_id: i64) -> store::Result<Vec<Known>> {
    let live = containers::load_all(db, datastore_id)
        .await?
        .into_iter()
        .filter(|one| one.def.selector.computation().is_none());
    let live = live.map(|one| Known { id: one.id, def: one.def, profiled: one.profiled_schema, is_deleted: false });
    let deleted = catalogue::deleted(db, datastore_id).await?.into_iter();
    Ok(live.chain(deleted.map(|(id, def)| Known { id, def, profiled: None, is_deleted: true })).collect())
}

fn is_included(def: &ContainerDef, job: &SyncJob) -> bool {
    match def.selector {
        Selector::Table { is_view, .. } => {
            job.include.is_empty() || job.include.iter().any(|kind| kind == if is_view { "view" } else { "table" })
        }
        _ => true,
    }
}

async fn store_batch(
    operation: &Operation,
    source: &Source,
    batch: &[(&ContainerDef, Option<&Known>)],
) -> Result<(), Halt> {
    let ids: Vec<_> = batch.iter().filter_map(|(_, known)| Some((*known)?.id)).collect();
    let mut computed = HashMap::new();
    for &id in &ids {
        computed.insert(id, store::computed_fields::columns(&mut *operation.runner.store.acquire().await?, id).await?);
    }
    let looks: Vec<_> = batch.iter().map(|(def, known)| look_at(operation, source, def, *known)).collect();
    let looks: Vec<_> = stream::iter(looks).buffered(OPEN_AT_ONCE).collect().await;

    let mut transaction = operation.lease.begin(&ids).await?;
    let mut outcome = Outcome::default();
    for (&(def, known), look) in batch.iter().zip(looks) {
        let id = match known {
            Some(known) => {
                if known.is_deleted {
                    catalogue::recreate(&mut transaction, known.id).await?;
                }
                catalogue::redefine(&mut transaction, known.id, def).await?;
                known.id
            }
            None => match containers::insert(&mut transaction, operation.datastore_id, def, None).await? {
                Some(id) => id,
                None => continue,
            },
        };
        outcome.add(match own_failure(look)? {
            Ok(look) => {
                // A schema that missed a change to the computed fields would undo it.
                let is_current = match computed.get(&id) {
                    Some(seen) => *seen == store::computed_fields::columns(&mut transaction, id).await?,
                    None => true,
                };
                let synced_schema = is_current.then_some(&look.schema);
                catalogue::record(&mut transaction, id, Sighting { synced_schema, ..look.sighting() }).await?;
                kept::save_outlines(&mut transaction, id, look.outlines.as_ref()).await?;
                let counters = Counters { containers_analyzed: 1, ..Counters::default() };
                Outcome { counters, notes: look.notes, ..Outcome::default() }
            }
            Err(cause) => {
                catalogue::record(&mut transaction, id, Sighting::default()).await?;
                failed(&def.name, &cause)
            }
        });
    }
    operation.lease.commit(transaction).await??;
    operation.count(None, outcome);
    Ok(())
}

async fn look_at(
    operation: &Operation,
    source: &Source,
    def: &ContainerDef,
    known: Option<&Known>,
) -> crate::Result<Look> {
    let overrides = known.map_or(&def.overrides, |known| &known.def.overrides).clone();
    let outlines = match known {
        Some(known) => kept::outlines(&mut *operation.runner.store.acquire().await?, known.id).await?,
        None => Outlines::default(),
    };
    let profiled = known.and_then(|known| known.profiled.clone());
    let options = TableOptions { profiled, outlines: Some(outlines.clone()), ..TableOptions::default() };
    let def = ContainerDef { overrides, ..def.clone() };
    let table = operation.runner.open(source, known.map(|known| known.id), &def, options).await?;
    Ok(Look::at(&def, &*table, Some(outlines)))
}

/// What an opened table says of its container. The table itself may hold a connection, so it is not kept.
pub(crate) struct Look {
    schema: Schema,
    detected: JsonObject,
    overrides: JsonObject,
    last_modified: Option<DateTime<Utc>>,
    notes: Vec<String>,
    pub outlines: Option<Outlines>,
}

impl Look {
    pub fn at(def: &ContainerDef, table: &dyn Table, outlines: Option<Outlines>) -> Self {
        Self {
            outlines,
            schema: table.schema().clone(),
            detected: table.detected(),
            overrides: def.overrides.clone(),
            last_modified: table.partitions().iter().filter_map(|partition| partition.modified).max(),
            notes: notes_on(&def.name, table.unreadable(), &table.warnings()),
        }
    }

    pub fn sighting(&self) -> Sighting<'_> {
        let detected = Some(&self.detected).filter(|detected| !detected.is_empty());
        let (last_modified, overrides) = (self.last_modified, Some(&self.overrides));
        Sighting { available: true, last_modified, detected, overrides, ..Sighting::default() }
    }
}

/// What becomes of a container that discovery did not find.
enum Fate {
    /// Its data may be there still.
    OutOfSight,
    Kept,
    Pruned,
}

/// A container that can be opened after all is left alone.
async fn retire(operation: &Operation, source: &Source, container: &Known, fate: Fate) -> Result<(), Halt> {
    let Err(cause) = own_failure(look_at(operation, source, &container.def, Some(container)).await)? else {
        return Ok(());
    };
    let mut transaction = operation.lease.begin(&[container.id]).await?;
    match fate {
        Fate::Pruned => catalogue::prune(&mut transaction, &[container.id]).await?,
        Fate::OutOfSight | Fate::Kept => catalogue::record(&mut transaction, container.id, Sighting::default()).await?,
    }
    operation.lease.commit(transaction).await??;
    let (state, outlook) = match fate {
        Fate::OutOfSight => ("cannot be reached", "It is kept, since its data may still be there"),
        Fate::Kept => ("is gone", "It is kept until it is deleted or pruned"),
        Fate::Pruned => ("is gone", "It was deleted, with its checks and anomalies"),
    };
    operation.note(format!("{} {state} ({cause}). {outlook}", container.def.name));
    Ok(())
}
