//! How often each value occurs: exactly while there is room, and then for a random share of the distinct values.
//!
//! A value is kept if its hash is under a ceiling, so the counts that remain are exact, and the result does not
//! depend on how the rows were split or in what order the parts were merged.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::identity::mix;

/// The most distinct values that are counted exactly.
pub const EXACT_VALUES: usize = 100_000;
/// The most that are kept beyond that, which gives a standard error of about 0.5%.
const SAMPLED_VALUES: usize = 50_000;

pub trait Key: Copy + Ord + Serialize + DeserializeOwned {
    fn hash(self) -> u64;

    /// Bits of the hash that the table uses neither for its buckets nor for its tags.
    fn rank(self) -> u32 {
        (self.hash() >> 24) as u32
    }
}

impl Key for i64 {
    fn hash(self) -> u64 {
        mix(self as u64)
    }
}

impl Key for i128 {
    fn hash(self) -> u64 {
        mix(self as u64 ^ mix((self >> 64) as u64))
    }
}

/// Which values a counter keeps.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sieve {
    pub room: usize,
    ceiling: u32,
}

impl Sieve {
    pub const OPEN: Self = Self { room: EXACT_VALUES, ceiling: u32::MAX };

    pub fn with_room(self, room: usize) -> Self {
        Self { room, ..self }
    }

    pub fn is_exact(self) -> bool {
        self.ceiling == u32::MAX
    }

    /// The share of the distinct values that pass.
    pub fn share(self) -> f64 {
        (f64::from(self.ceiling) + 1.0) / (f64::from(u32::MAX) + 1.0)
    }

    pub fn is_full_enough(self, kept: usize) -> bool {
        self.is_exact() || is_full_enough(kept, self.limit(), self.share(), self.room)
    }

    fn limit(self) -> usize {
        if self.is_exact() { self.room } else { self.room.min(SAMPLED_VALUES) }
    }
}

/// Whether what is kept of a `share` is at least half of its `limit`, and surely stands for more than `room`.
pub fn is_full_enough(kept: usize, limit: usize, share: f64, room: usize) -> bool {
    2 * kept >= limit && kept as f64 / share > 1.02 * room as f64
}

/// A counter with keys of any type, for sharing out memory.
pub trait Counter {
    fn sieve(&self) -> Sieve;

    fn kept(&self) -> usize;

    /// Keeps only what passes this sieve too.
    fn narrow(&mut self, sieve: Sieve);
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Counts<K: Key> {
    sieve: Sieve,
    #[serde(serialize_with = "write_table", deserialize_with = "read_table")]
    table: HashTable<(K, u64)>,
}

impl<K: Key> Default for Counts<K> {
    fn default() -> Self {
        Self { sieve: Sieve::OPEN, table: HashTable::new() }
    }
}

impl<K: Key> Counts<K> {
    /// Whether the value is new and passed the sieve.
    #[inline(always)]
    pub fn add(&mut self, key: K, count: u64) -> bool {
        if key.rank() > self.sieve.ceiling {
            return false;
        }
        match self.table.entry(key.hash(), |entry| entry.0 == key, hash_of) {
            Entry::Occupied(entry) => {
                entry.into_mut().1 += count;
                false
            }
            Entry::Vacant(entry) => {
                entry.insert((key, count));
                if self.table.len() > self.sieve.limit() {
                    self.thin();
                }
                true
            }
        }
    }

    /// Sifts first and counts afterwards, so that no branch depends on which values pass.
    pub fn add_all(&mut self, values: impl Iterator<Item = (K, u64)>) {
        const RUN: usize = 1024;
        let (mut values, mut passed) = (values.peekable(), Vec::new());
        while let Some(&first) = values.peek() {
            passed.resize(RUN + 1, first);
            let mut count = 0;
            for value in values.by_ref().take(RUN) {
                passed[count] = value;
                count += usize::from((value.0.rank() <= self.sieve.ceiling) & (value.1 > 0));
            }
            for &(key, times) in &passed[..count] {
                self.add(key, times);
            }
        }
    }

    pub fn get(&self, key: K) -> Option<u64> {
        self.table.find(key.hash(), |entry| entry.0 == key).map(|entry| entry.1)
    }

    pub fn merge(&mut self, other: Self) {
        self.narrow(other.sieve);
        // In the order of another table's buckets, a growing table would fill up unevenly.
        self.table.reserve(other.table.len().saturating_sub(self.table.len()), hash_of);
        self.add_all(other.table.into_iter());
    }

    /// In no order.
    pub fn entries(&self) -> impl Iterator<Item = (K, u64)> {
        self.table.iter().copied()
    }

    pub fn sorted(&self) -> Vec<(K, u64)> {
        let mut entries: Vec<_> = self.entries().collect();
        entries.sort_unstable();
        entries
    }

    #[cold]
    fn thin(&mut self) {
        let mut entries: Vec<_> = std::mem::take(&mut self.table).into_iter().collect();
        loop {
            entries.retain(|entry| entry.0.rank() <= self.sieve.ceiling);
            if entries.len() <= self.sieve.limit() || self.sieve.ceiling == 0 {
                break;
            }
            self.sieve.ceiling = self.sieve.ceiling / 4 * 3;
        }
        let capacity = if entries.is_empty() { 0 } else { self.sieve.limit() + 1 };
        self.table = table_of(entries, capacity);
    }
}

impl<K: Key> Counter for Counts<K> {
    fn sieve(&self) -> Sieve {
        self.sieve
    }

    fn kept(&self) -> usize {
        self.table.len()
    }

    fn narrow(&mut self, sieve: Sieve) {
        let before = self.sieve;
        self.sieve = Sieve { room: before.room.min(sieve.room), ceiling: before.ceiling.min(sieve.ceiling) };
        if self.sieve.ceiling < before.ceiling || self.table.len() > self.sieve.limit() {
            self.thin();
        }
    }
}

fn hash_of<K: Key>(entry: &(K, u64)) -> u64 {
    entry.0.hash()
}

fn table_of<K: Key>(entries: Vec<(K, u64)>, capacity: usize) -> HashTable<(K, u64)> {
    let mut table = HashTable::with_capacity(capacity.max(entries.len()));
    for entry in entries {
        table.insert_unique(hash_of(&entry), entry, hash_of);
    }
    table
}

fn write_table<K: Key, S: Serializer>(table: &HashTable<(K, u64)>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(table.iter())
}

fn read_table<'de, K: Key, D: Deserializer<'de>>(deserializer: D) -> Result<HashTable<(K, u64)>, D::Error> {
    Ok(table_of(Vec::deserialize(deserializer)?, 0))
}
