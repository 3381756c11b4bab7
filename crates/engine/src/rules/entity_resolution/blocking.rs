//! Chaining matches into entities, without comparing all pairs of a large block.

use std::time::Duration;

use spark_sql::budget::{Budget, spend};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::target::{Cell, Matching, Rarity, Target};
use crate::Result;

/// Up to this many different rows, every pair is compared.
const SMALL_BLOCK: usize = 1500;
/// How many of the rows that sort after it a row is compared with.
const NEIGHBOURS: usize = 6;
/// How many groupings by shared letter groups are tried. Each is another chance for two texts to meet.
const BANDS: u64 = 12;
/// A threshold of 0.7 is met by 7 of 10 letters, whatever floats make of that.
const ROUNDING: f64 = 1e-9;
/// A row has a bounded number of pairs, so each may add to the check's time. It is ample for names and addresses.
const TIME_FOR_A_PAIR: Duration = Duration::from_micros(25);
const STEPS_OF_A_PAIR: usize = 256;

/// Each row's entity, as the index of one of its rows. None for a row that matches nothing, itself included.
pub(super) async fn cluster(rows: &[&[Cell]], targets: &[Target], threshold: f64) -> Result<Vec<Option<usize>>> {
    let rarities = (0..targets.len()).map(|target| rarity(rows, target, &targets[target])).collect();
    let mut block = Block { rows, targets, rarities, threshold, parents: (0..rows.len()).collect() };
    if rows.len() <= SMALL_BLOCK {
        block.compare_neighbours((0..rows.len()).map(|row| ((), row)).collect(), rows.len(), |_, _| true).await?;
    } else {
        for (target, _) in targets.iter().enumerate().filter(|(_, target)| !target.is_exact() && target.weight > 0.0) {
            block.compare_likely(target).await?;
        }
    }
    Ok((0..rows.len()).map(|row| block.matches(row, row).then(|| block.root(row))).collect())
}

struct Block<'a> {
    rows: &'a [&'a [Cell]],
    targets: &'a [Target],
    rarities: Vec<Rarity<'a>>,
    threshold: f64,
    parents: Vec<usize>,
}

impl<'a> Block<'a> {
    async fn compare_likely(&mut self, target: usize) -> Result<()> {
        let cells = || self.rows.iter().enumerate().map(move |(row, cells)| (&cells[target], row));
        let numbers =
            cells().filter_map(
                |(cell, row)| if let Cell::Number(number) = cell { Some((sortable(*number), row)) } else { None },
            );
        let texts =
            cells().filter_map(
                |(cell, row)| if let Cell::Text { text, sound, .. } = cell { Some((text, sound, row)) } else { None },
            );
        let (numbers, texts): (Vec<_>, Vec<(&'a String, &'a String, usize)>) = (numbers.collect(), texts.collect());
        self.compare_neighbours(numbers, NEIGHBOURS, |_, _| true).await?;

        // A slip near one end of a text leaves it next to its original when sorted from the other.
        let forwards = texts.iter().map(|&(text, _, row)| (text, row)).collect();
        self.compare_neighbours(forwards, NEIGHBOURS, |_, _| true).await?;
        let backwards = texts.iter().map(|&(text, _, row)| (text.chars().rev().collect::<String>(), row)).collect();
        self.compare_neighbours(backwards, NEIGHBOURS, |_, _| true).await?;
        let sounds =
            texts.iter().filter(|(_, sound, _)| !sound.is_empty()).map(|&(_, sound, row)| (sound, row)).collect();
        self.compare_neighbours(sounds, NEIGHBOURS, |a, b| a == b).await?;
        for band in 0..BANDS {
            let hashed = texts
                .iter()
                .map(|&(text, _, row)| (([2 * band, 2 * band + 1].map(|seed| min_hash(text, seed)), text), row));
            self.compare_neighbours(hashed.collect(), NEIGHBOURS, |a, b| a.0 == b.0).await?;
        }
        if matches!(self.targets[target].matching, Matching::Fuzzy { substrings: true, .. }) {
            // A text sorts just before the ends of the others that start with it.
            let tails = texts.iter().flat_map(|&(text, _, row)| {
                text.match_indices(' ').map(|(at, _)| at + 1).chain([0]).map(move |at| (&text[at..], row))
            });
            self.compare_neighbours(tails.collect(), 4 * NEIGHBOURS, |a, b| b.starts_with(a)).await?;
        }
        Ok(())
    }

    /// Sorts the rows by a key, and compares each with the next few while `related` holds for their keys.
    async fn compare_neighbours<K: Ord>(
        &mut self,
        mut keyed: Vec<(K, usize)>,
        window: usize,
        related: impl Fn(&K, &K) -> bool,
    ) -> Result<()> {
        keyed.sort_unstable();
        let budget = Budget::current();
        for (index, (key, a)) in keyed.iter().enumerate() {
            for (_, b) in keyed[index + 1..].iter().take(window).take_while(|(other, _)| related(key, other)) {
                budget.iter().for_each(|budget| budget.earn(TIME_FOR_A_PAIR));
                spend(STEPS_OF_A_PAIR)?;
                let roots = (self.root(*a), self.root(*b));
                if roots.0 != roots.1 && self.matches(*a, *b) {
                    self.parents[roots.0.max(roots.1)] = roots.0.min(roots.1);
                }
            }
            // Lets an abort through.
            tokio::task::coop::consume_budget().await;
        }
        Ok(())
    }

    fn matches(&self, a: usize, b: usize) -> bool {
        let scored = || self.targets.iter().enumerate().filter(|(_, target)| !target.is_exact() && target.weight > 0.0);
        let total: f64 = scored().map(|(_, target)| target.weight).sum();
        let mut spare = total * (1.0 - self.threshold + ROUNDING);
        scored().all(|(index, target)| {
            let score = target.score(
                &self.rows[a][index],
                &self.rows[b][index],
                &self.rarities[index],
                1.0 - spare / target.weight,
            );
            spare -= target.weight * (1.0 - score);
            spare >= 0.0
        })
    }

    fn root(&mut self, mut row: usize) -> usize {
        while self.parents[row] != row {
            self.parents[row] = self.parents[self.parents[row]];
            row = self.parents[row];
        }
        row
    }
}

fn rarity<'a>(rows: &[&'a [Cell]], index: usize, target: &Target) -> Rarity<'a> {
    let mut words = Rarity::default();
    if matches!(target.matching, Matching::Fuzzy { term_frequency: true, .. }) {
        let texts =
            rows.iter().filter_map(|cells| if let Cell::Text { text, .. } = &cells[index] { Some(text) } else { None });
        texts.flat_map(|text| text.split_whitespace()).for_each(|word| *words.entry(word).or_default() += 1.0);
        words.values_mut().for_each(|uses| *uses = (1.0 + rows.len() as f64 / *uses).ln().powi(2));
    }
    words
}

/// The least hash of any three bytes in a row. Texts agree on it as often as they share such groups.
fn min_hash(text: &str, seed: u64) -> u64 {
    text.as_bytes().windows(3.min(text.len()).max(1)).map(|group| xxh3_64_with_seed(group, seed)).min().unwrap_or(0)
}

fn sortable(number: f64) -> i64 {
    let bits = number.to_bits() as i64;
    bits ^ (((bits >> 63) as u64) >> 1) as i64
}
