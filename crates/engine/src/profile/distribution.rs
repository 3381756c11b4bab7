//! Statistics of how often values occur, and of their order.

use std::cell::OnceCell;

use super::counts::{Counter, Counts, Key, Sieve};

/// From this many sampled rows on, the row sample tells a value's frequency well enough.
const FREQUENT: usize = 16;

/// A field's sampled values, which stand in where not all of its values were counted.
pub struct Cells<'a> {
    drawn: &'a [f64],
    sorted: OnceCell<Vec<f64>>,
}

impl<'a> Cells<'a> {
    pub fn new(drawn: &'a [f64]) -> Self {
        Self { drawn, sorted: OnceCell::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.drawn.is_empty()
    }

    /// Without NULLs.
    fn sorted(&self) -> &[f64] {
        self.sorted.get_or_init(|| {
            let mut cells: Vec<f64> = self.drawn.iter().copied().filter(|cell| !cell.is_nan()).collect();
            cells.sort_unstable_by(f64::total_cmp);
            cells
        })
    }
}

/// The counts of a share of the distinct values.
pub struct Frequencies {
    counts: Vec<u64>,
    sieve: Sieve,
}

impl Frequencies {
    pub fn of<K: Key>(values: &Counts<K>) -> Self {
        let mut counts: Vec<_> = values.entries().map(|(_, count)| count).collect();
        // Sums of floats must not depend on the order of a hash table.
        counts.sort_unstable();
        Self { counts, sieve: values.sieve() }
    }

    fn is_exact(&self) -> bool {
        self.sieve.is_exact()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Distinct {
    pub count: u64,
    pub exact: bool,
    /// The share of the distinct values that occur once. None if there are no values.
    pub single: Option<f64>,
    pub entropy: Option<f64>,
}

impl Distinct {
    /// The `parts` have no value in common, and `total` occurrences between them.
    pub fn of(parts: &[Frequencies], total: u64, cells: &Cells) -> Self {
        // Each count, and how many distinct values it stands for.
        let weighted = parts.iter().flat_map(|part| part.counts.iter().map(|&n| (n as f64, 1.0 / part.sieve.share())));
        let values: f64 = weighted.clone().map(|(_, weight)| weight).sum();
        let singles = weighted.clone().filter(|&(n, _)| n == 1.0).fold(0.0, |sum, (_, weight)| sum + weight);
        let exact = parts.iter().all(Frequencies::is_exact);
        Self {
            count: (values.round() as u64).min(total),
            exact,
            single: (values > 0.0).then(|| singles / values),
            entropy: (values > 0.0).then(|| entropy(weighted, total as f64, if exact { &[] } else { cells.sorted() })),
        }
    }
}

/// A sample of the distinct values would miss or overweigh the few that fill many rows, so those come from `cells`.
fn entropy(weighted: impl Iterator<Item = (f64, f64)>, total: f64, cells: &[f64]) -> f64 {
    let sampled = cells.len() as f64;
    let frequent =
        cells.chunk_by(|a, b| a == b).filter(|run| run.len() >= FREQUENT).map(|run| run.len() as f64 / sampled);
    let (frequent_share, frequent_bits) = frequent.fold((0.0, 0.0), |(all, bits), p| (all + p, bits - p * p.log2()));

    let rare = weighted.filter(|&(count, _)| count / total * sampled < FREQUENT as f64);
    let (rows, bits) = rare.fold((0.0, 0.0), |(rows, bits), (count, weight)| {
        (rows + count * weight, bits + count * weight * (total / count).log2())
    });
    frequent_bits + if rows > 0.0 { (1.0 - frequent_share) * bits / rows } else { 0.0 }
}

/// Finite values in order, each with the number of occurrences up to and including it.
#[derive(Clone, Debug, Default)]
pub struct Ranks(Vec<(f64, u64)>);

impl Ranks {
    pub fn of_sample(cells: &Cells) -> Self {
        Self(cells.sorted().iter().copied().filter(|cell| cell.is_finite()).zip(1..).collect())
    }

    pub fn new(counted: impl IntoIterator<Item = (f64, u64)>) -> Self {
        let mut values: Vec<_> = counted.into_iter().filter(|(value, _)| value.is_finite()).collect();
        values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut so_far = 0;
        for (_, count) in &mut values {
            so_far += *count;
            *count = so_far;
        }
        Self(values)
    }

    pub fn total(&self) -> u64 {
        self.0.last().map_or(0, |last| last.1)
    }

    /// The smallest value whose rank reaches the fraction.
    pub fn quantile(&self, fraction: f64) -> Option<f64> {
        let rank = (fraction * self.total() as f64).ceil() as u64;
        self.0.get(self.0.partition_point(|&(_, so_far)| so_far < rank)).map(|entry| entry.0)
    }
}
