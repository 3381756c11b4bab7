use async_trait::async_trait;
use bigdecimal::{BigDecimal, RoundingMode};
use chrono::TimeDelta;
use model::{Dimension, Invalid, Message};

use super::shared::limits::{Limits, MAX, MIN, MODE, Mode};
use super::shared::partition_size::{breach_of, sizes};
use crate::Result;
use crate::check::{Breach, Built, Check, DatasetTest, Judgement, Kind, PER_PARTITION, Property, Rule, Totals};
use crate::render::Value;
use crate::scan::{Inputs, in_partitions};
use crate::values::plain;

pub(super) const RULE: Rule = Rule {
    name: "volumetric",
    documentation: "The container's row count, or its change, stays within limits.\n\n\
        A change is measured against the mean of the counts of the last `window_size` days, and passes when \
        there are none. With `per_partition`, each partition value's own count is tested, as an `Absolute Value`.",
    weight: 2,
    dimension: Some(Dimension::Volumetrics),
    per_partition: true,
    properties: &[
        MODE,
        Property::required("window_size", Kind::Count, "The days over which earlier counts are averaged."),
        MIN,
        MAX,
    ],
    example: r#"{"properties": {"comparison": "Percentage Change", "window_size": 7, "min": -0.1, "max": 0.5}}"#,
    build,
    ..Rule::BY_CONTAINER
};

fn build(check: &Check) -> Result<Built, Invalid> {
    let (limits, days) = (Limits::of(&check.properties)?, check.properties.count("window_size"));
    let per_partition = check.properties.flag(PER_PARTITION.name);
    if limits.mode != Mode::Value && days == 0 {
        return Err(Invalid::new(&["properties", "window_size"], "A change needs a window of at least 1 day"));
    }
    if limits.mode != Mode::Value && per_partition {
        return Err(Invalid::new(
            &["properties", PER_PARTITION.name],
            "Partitions have no history. Use the comparison Absolute Value",
        ));
    }
    let window = TimeDelta::try_days(days as i64).unwrap_or(TimeDelta::MAX);
    let recent = check.history.iter().filter(|measurement| check.setting.now - measurement.at <= window);
    let counts: Vec<_> = recent.filter_map(|measurement| Value::Double(measurement.value).exact()).collect();
    let usual = (!counts.is_empty()).then(|| counts.iter().sum::<BigDecimal>() / counts.len() as u64);
    let meaning = limits.meaning("the row count", &format!("from its mean over {days} days"));
    Ok(Built::by_dataset(
        meaning,
        Volumetric { container: check.container().name.clone(), limits, usual, per_partition },
    ))
}

#[derive(Debug)]
struct Volumetric {
    container: String,
    limits: Limits,
    usual: Option<BigDecimal>,
    per_partition: bool,
}

impl Volumetric {
    fn message(&self, amount: &BigDecimal) -> String {
        let (mode, amount) = (self.limits.mode_words(), plain(&amount.with_scale_round(6, RoundingMode::HalfUp)));
        format!(
            "In '{}', the {mode} of the record count is {amount}, which falls outside the declared limits",
            self.container
        )
    }
}

#[async_trait]
impl DatasetTest for Volumetric {
    async fn judge(&self, inputs: &Inputs<'_>, _: &Totals) -> Result<Judgement> {
        let count: u64 = inputs.data.row_counts().await?.iter().sum();
        let breach = if self.per_partition {
            let mut at_fault = sizes(inputs, true).await?;
            at_fault.retain(|size| self.limits.excess(&size.rows.into()).is_some());
            breach_of(&at_fault, |first| {
                in_partitions(Message::new(self.message(&first.rows.into())), &first.name, at_fault.len())
            })
        } else {
            let amount = self.limits.amount(count.into(), self.usual.as_ref());
            amount.and_then(|amount| Some(Breach::new(self.message(&amount), self.limits.excess(&amount)?)))
        };
        Ok(Judgement { breach, measurement: Some(count as f64) })
    }
}
