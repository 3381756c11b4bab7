//! The statistics that a finished tally yields.

use arrow::datatypes::i256;
use model::{DataType, FieldType};
use serde_json::Number;
use sources::parse;

use super::counts::{Counter, Counts, Key};
use super::decode;
use super::distribution::{Cells, Distinct, Frequencies, Ranks};
use super::moments::Moments;
use super::numbers::{Floats, Whole, Wholes};
use super::tally::{Tally, Values};
use super::texts::{Parsed, Texts};
use crate::render::Value;

#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub entries: u64,
    /// Not NULL. Misfits count.
    pub present: u64,
    /// The values that do not fit the type.
    pub misfits: u64,
    pub non_finite: u64,
    pub distinct: Option<Distinct>,
    /// For numbers and times.
    pub magnitudes: Option<Magnitudes>,
    /// For strings, in characters.
    pub lengths: Option<(u64, u64)>,
    /// Values as text with their counts, most frequent first. Of text, a random choice if there are too many.
    pub examples: Vec<(String, u64)>,
    /// The type that the strings of an array parse as.
    pub parsed_type: Option<FieldType>,
}

/// Times are in milliseconds.
#[derive(Clone, Debug, Default)]
pub struct Magnitudes {
    pub min: Option<Number>,
    pub max: Option<Number>,
    pub sum: Option<Number>,
    pub mean: Option<f64>,
    pub std_dev: f64,
    pub moments: Moments,
    pub ranks: Ranks,
}

impl Magnitudes {
    pub fn range(&self) -> Option<(f64, f64)> {
        self.min.as_ref()?.as_f64().zip(self.max.as_ref()?.as_f64())
    }
}

impl Summary {
    /// `cells` are the sampled values, where the entries are rows. Numbers are listed only up to `most_listed`.
    pub fn of(tally: &Tally, data_type: &DataType, cells: &[f64], most_listed: usize) -> Self {
        let mut summary = Self {
            entries: tally.entries,
            present: tally.typed + tally.misfit_count,
            misfits: tally.misfit_count,
            ..Self::default()
        };
        let cells = &Cells::new(cells);
        let frequencies = match &tally.values {
            Values::Wholes(wholes) => summary.take_wholes(wholes, tally.typed, data_type, cells, most_listed),
            Values::WideDecimals(wholes) => summary.take_wholes(wholes, tally.typed, data_type, cells, most_listed),
            Values::Floats(floats) => summary.take_floats(floats, tally.typed, data_type, cells, most_listed),
            Values::Texts(texts) => summary.take_texts(texts, data_type),
            Values::Nested(counts) => Frequencies::of(counts),
            Values::Skipped => return summary,
        };
        let of_misfits = Frequencies::of(&tally.misfits.counts);
        summary.distinct = Some(Distinct::of(&[frequencies, of_misfits], summary.present, cells));
        summary.examples.extend(tally.misfits.examples());
        summary.examples.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        summary
    }

    pub fn nulls(&self) -> u64 {
        self.entries.saturating_sub(self.present)
    }

    /// Every value with its count, if the examples hold them all.
    pub fn listing(&self) -> Option<&[(String, u64)]> {
        self.distinct.filter(|all| all.exact && all.count == self.examples.len() as u64).map(|_| &self.examples[..])
    }

    fn take_wholes<K: Whole>(
        &mut self,
        wholes: &Wholes<K>,
        count: u64,
        of: &DataType,
        cells: &Cells,
        most: usize,
    ) -> Frequencies {
        if wholes.counts.kept() <= most {
            let entries = wholes.counts.sorted().into_iter();
            self.examples = entries.map(|(key, n)| (decode::value(key.into(), of).to_string(), n)).collect();
        }
        if let Some((least, greatest)) = wholes.extremes.0.filter(|_| *of != DataType::Boolean) {
            let sum = decode::json(wholes.sum(), of).filter(|_| of.field_type().is_number());
            self.magnitudes = Some(Magnitudes {
                min: decode::json(i256::from_i128(least.into()), of),
                max: decode::json(i256::from_i128(greatest.into()), of),
                mean: sum.as_ref().and_then(Number::as_f64).map(|sum| sum / count as f64),
                sum,
                std_dev: wholes.moments.std_dev() * decode::magnitude(1, of),
                moments: wholes.moments,
                ranks: ranks(&wholes.counts, |key| decode::magnitude(key.into(), of), cells),
            });
        }
        Frequencies::of(&wholes.counts)
    }

    fn take_floats(&mut self, floats: &Floats, count: u64, of: &DataType, cells: &Cells, most: usize) -> Frequencies {
        let float = |key: i64| f64::from_bits(key as u64);
        if floats.counts.kept() <= most {
            let mut values: Vec<_> = floats.counts.entries().map(|(key, n)| (float(key), n)).collect();
            values.sort_by(|a, b| a.0.total_cmp(&b.0));
            let shown =
                |value| if *of == DataType::Float32 { Value::Float(value as f32) } else { Value::Double(value) };
            self.examples = values.iter().map(|&(value, n)| (shown(value).to_string(), n)).collect();
        }
        self.non_finite = floats.non_finite;
        self.magnitudes = floats.extremes.0.map(|(least, greatest)| Magnitudes {
            min: Number::from_f64(decode::as_written(least, of) + 0.0),
            max: Number::from_f64(decode::as_written(greatest, of) + 0.0),
            sum: Number::from_f64(floats.sum()),
            mean: Some(floats.sum() / (count - floats.non_finite) as f64),
            std_dev: floats.moments.std_dev(),
            moments: floats.moments,
            ranks: ranks(&floats.counts, float, cells),
        });
        Frequencies::of(&floats.counts)
    }

    fn take_texts(&mut self, texts: &Texts, of: &DataType) -> Frequencies {
        self.examples = texts.examples();
        self.lengths = texts.lengths.0.filter(|_| *of == DataType::String);
        if let Some(parsed) = &texts.parsed {
            self.take_parsed(parsed);
        }
        Frequencies::of(&texts.counts)
    }

    fn take_parsed(&mut self, parsed: &Parsed) {
        let field_type = parsed.field_type();
        self.parsed_type = Some(field_type).filter(|&found| found != FieldType::Unknown);
        if field_type != FieldType::String {
            self.misfits += parsed.unfit;
        }
        let whole = |of: DataType| {
            let json = |whole: i64| decode::json(i256::from(whole), &of);
            parsed.wholes.0.map(|(least, greatest)| (json(least), json(greatest)))
        };
        let (range, magnitude): (_, fn(&str) -> Option<f64>) = match field_type {
            FieldType::Integral => (whole(DataType::Int64), parse::fractional),
            FieldType::Date | FieldType::Timestamp => {
                (whole(DataType::Timestamp), |text| parse::timestamp(text).map(|micros| micros as f64 / 1000.0))
            }
            FieldType::Fractional => {
                // Values that came before the first fraction were taken for integers.
                let mut all = parsed.fractions;
                for whole in parsed.wholes.0.into_iter().flat_map(<[i64; 2]>::from) {
                    all.see(whole as f64);
                }
                let range = all.0.map(|(least, greatest)| (Number::from_f64(least), Number::from_f64(greatest)));
                (range, parse::fractional)
            }
            _ => return,
        };
        let ranks = Ranks::new(self.examples.iter().filter_map(|(text, count)| Some((magnitude(text)?, *count))));
        self.magnitudes = range.map(|(min, max)| Magnitudes { min, max, ranks, ..Magnitudes::default() });
    }
}

/// From the counts if they are whole, and else from the sampled rows if there are any.
fn ranks<K: Key>(counts: &Counts<K>, magnitude: impl Fn(K) -> f64, cells: &Cells) -> Ranks {
    match counts.sieve().is_exact() || cells.is_empty() {
        true => Ranks::new(counts.entries().map(|(key, count)| (magnitude(key), count))),
        false => Ranks::of_sample(cells),
    }
}
