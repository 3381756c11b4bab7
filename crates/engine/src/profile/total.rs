//! The state of a whole container: from what earlier profiles kept, and from reading the other files.
//!
//! Each file's state is kept, so that any file can be replaced. So is their merged state, which spares merging them
//! all again while files are only added.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use model::Unreadable;
use sources::Table;

use super::kept::{Basis, KeptStates, pack, unpack};
use super::order::Profiling;
use super::state::{Gather, State};
use super::{ProfileRequest, identity};
use crate::cluster::Spread;
use crate::pass::Reading;
use crate::{Engine, Progress, Result};

/// States are saved once this many bytes of them wait.
const SAVED_AT_ONCE: usize = 4 << 20;
/// The merged state is saved anew when it lacks more files than this, or than a sixteenth of those it has.
const MOST_UNMERGED: usize = 32;

pub(super) struct Total {
    pub state: State,
    /// The partitions that it covers to their end, as indexes into the table's.
    pub whole: Vec<usize>,
    /// How many of them were not read.
    pub reused: usize,
    pub unreadable: Vec<Unreadable>,
    /// Whether a record limit left rows out.
    pub limited: bool,
}

pub(super) struct Gathering<'a> {
    engine: &'a Engine,
    table: &'a Arc<dyn Table>,
    gather: &'a Arc<Gather>,
    limit: Option<u64>,
    progress: &'a Progress,
    shelf: Option<Shelf<'a>>,
    spread: Option<&'a (Spread, Arc<Profiling>)>,
}

struct Shelf<'a> {
    store: &'a dyn KeptStates,
    /// By partition.
    keys: Vec<u128>,
    merged_key: u128,
}

/// The keys of some files, and their merged state.
type Merged = (Vec<u128>, State);

impl<'a> Gathering<'a> {
    pub fn new(
        engine: &'a Engine,
        request: &'a ProfileRequest,
        gather: &'a Arc<Gather>,
        progress: &'a Progress,
        spread: Option<&'a (Spread, Arc<Profiling>)>,
    ) -> Self {
        let (table, settings) = (&request.table, &request.settings);
        let limit = settings.max_records_per_partition;
        let basis = Basis::of(&**table).filter(|_| limit.is_none());
        let shelf = request.kept.as_deref().zip(basis).map(|(store, basis)| {
            let basis = basis.with((&settings.exclude, gather.most_examples));
            Shelf { store, keys: table.partitions().iter().map(|file| basis.key(file)).collect(), merged_key: basis.0 }
        });
        Self { engine, table, gather, limit, progress, shelf, spread }
    }

    pub async fn run(self) -> Result<Total> {
        let (mut total, mut merged) = self.recall().await;
        self.read_rest(&mut total, true).await?;
        // A kept state holds only what mattered beside the other files of its time, and a broken file has fewer rows
        // than it promised.
        let is_thin = !total.unreadable.is_empty() && !total.state.sample.is_full_enough();
        if is_thin || (total.reused > merged && !total.state.is_full_enough()) {
            self.gather.start_over();
            (total, merged) = (self.nothing(), 0);
            self.read_rest(&mut total, false).await?;
        }
        total.whole.sort_unstable();
        let order = self.table.partitions().iter().map(|file| identity::of_file(&file.path));
        total.state.sample.arrange(&order.zip(0..).collect());

        let Some(Shelf { store, keys, merged_key }) = &self.shelf else { return Ok(total) };
        let is_due = total.unreadable.is_empty() && keys.len() - merged > (merged / 16).clamp(1, MOST_UNMERGED);
        if is_due {
            store.save(vec![(*merged_key, pack(&(keys, &total.state))?)]).await;
        }
        store.drop_all_but(keys.iter().copied().chain((is_due || merged > 0).then_some(*merged_key)).collect()).await;
        Ok(total)
    }

    fn nothing(&self) -> Total {
        Total { state: self.gather.blank(), whole: Vec::new(), reused: 0, unreadable: Vec::new(), limited: false }
    }

    /// What is kept of the files as they are now, and how many of them came merged.
    async fn recall(&self) -> (Total, usize) {
        let mut total = self.nothing();
        let Some(Shelf { store, keys, merged_key }) = &self.shelf else { return (total, 0) };
        let mut wanted: HashMap<u128, usize> = keys.iter().copied().zip(0..).collect();
        let merged = store.load(vec![*merged_key]).next().await.and_then(|(_, bytes)| unpack::<Merged>(&bytes));
        if let Some((covered, state)) = merged
            && covered.iter().all(|key| wanted.contains_key(key))
            && state.suits(&total.state)
        {
            total.whole.extend(covered.iter().filter_map(|key| wanted.remove(key)));
            total.state.merge(state);
        }
        let merged = total.whole.len();
        let mut states = store.load(wanted.keys().copied().collect());
        while let Some((key, bytes)) = states.next().await {
            if let Some(state) = unpack::<State>(&bytes).filter(|state| state.suits(&total.state))
                && let Some(partition) = wanted.remove(&key)
            {
                total.whole.push(partition);
                total.state.merge(state);
            }
        }
        total.reused = total.whole.len();
        self.progress.add_rows(total.state.rows);
        (total, merged)
    }

    async fn read_rest(&self, total: &mut Total, trusts_row_counts: bool) -> Result<()> {
        let (partitions, covered) = (self.table.partitions(), total.whole.iter().collect::<HashSet<_>>());
        let rest = (0..partitions.len()).filter(|partition| !covered.contains(partition)).collect();
        let reading = Reading::of(self.table.clone(), rest, self.limit).await;
        let known_rows = reading.units.iter().filter_map(|unit| unit.limit.or(unit.work.rows));
        if trusts_row_counts {
            self.gather.expect_rows(known_rows.fold(total.state.rows, u64::saturating_add));
        }
        self.gather.anticipate(&mut total.state);

        let (mut broken, mut file, mut unsaved) = (BTreeMap::new(), None::<State>, Unsaved::default());
        let reservation = self.engine.reservation("profile");
        let mut units = match self.spread.filter(|(spread, _)| spread.takes(&[&reading])) {
            Some((spread, errand)) => spread.fold(&reading, errand.clone(), self.progress).await?,
            None => self.engine.fold(&reading, self.gather.clone(), self.progress)?,
        };
        while let Some(unit) = units.try_next().await? {
            let partition = reading.units[unit.unit].work.partition;
            if let Some(cause) = unit.error {
                broken.entry(partition).or_insert(cause);
            }
            let mut state = match file.take() {
                Some(mut earlier) => {
                    earlier.merge(unit.state);
                    earlier
                }
                None => unit.state,
            };
            reservation.resize(total.state.bytes() + state.bytes());
            if !reading.ends_partition(unit.unit) {
                self.gather.anticipate(file.insert(state));
                continue;
            }
            if !broken.contains_key(&partition) {
                if let Some(outlines) = self.table.outlines().filter(|_| self.limit.is_none()) {
                    outlines.note_rows(&partitions[partition], state.rows);
                }
                if let Some(shelf) = &self.shelf {
                    state.narrow_to(&mut total.state);
                    unsaved.add(shelf.keys[partition], pack(&state)?);
                    unsaved.save(shelf.store, SAVED_AT_ONCE).await;
                }
            }
            total.state.merge(state);
            self.gather.anticipate(&mut total.state);
        }
        if let Some(shelf) = &self.shelf {
            unsaved.save(shelf.store, 1).await;
        }

        total.whole.extend(reading.partitions.iter().filter(|partition| !broken.contains_key(partition)));
        let broken = broken.into_iter().map(|(at, cause)| Unreadable { path: partitions[at].path.clone(), cause });
        total.unreadable = reading.unreadable.iter().cloned().chain(broken).collect();
        total.limited = reading.limited;
        Ok(())
    }
}

#[derive(Default)]
struct Unsaved {
    states: Vec<(u128, Vec<u8>)>,
    bytes: usize,
}

impl Unsaved {
    fn add(&mut self, key: u128, state: Vec<u8>) {
        self.bytes += state.len();
        self.states.push((key, state));
    }

    async fn save(&mut self, store: &dyn KeptStates, from_bytes: usize) {
        if self.bytes >= from_bytes {
            store.save(std::mem::take(self).states).await;
        }
    }
}
