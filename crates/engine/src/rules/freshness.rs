use arrow::buffer::BooleanBuffer;
use arrow::temporal_conversions::MICROSECONDS_IN_DAY;
use async_trait::async_trait;
use model::{Dimension, Invalid, Message};

use super::shared::time_text;
use crate::check::{Accepts, Breach, Built, Check, DatasetTest, Judgement, Kind, Need, Property, Rule, Totals};
use crate::render::Value;
use crate::scan::{Inputs, Rows};
use crate::{Error, Result};

pub(super) const RULE: Rule = Rule {
    name: "freshness",
    documentation: "The data was last updated at most `value` milliseconds ago.\n\n\
        For files that is the newest modification time. For a table it comes from the database's catalogue, or \
        else from the highest value of its incremental field. With `field_name` it is the latest time in that \
        field instead, so a job that rewrites stale data does not pass. Times more than a day ahead are left \
        out, since one mistyped year would hide staleness for good.",
    weight: 2,
    dimension: Some(Dimension::Timeliness),
    properties: &[
        Property::required("value", Kind::Amount, "The greatest age that passes, in milliseconds."),
        Property::optional("field_name", Kind::Field, "A time field whose latest value is the last update."),
    ],
    example: r#"{"properties": {"value": 86400000, "field_name": "placed_at"}}"#,
    build,
    ..Rule::BY_CONTAINER
};

fn build(check: &Check) -> Result<Built, Invalid> {
    let name = Some(check.properties.text("field_name")).filter(|name| !name.is_empty());
    let field =
        name.map(|name| check.other_field("field_name", name, Accepts::Times, check.container())).transpose()?;
    let age = crate::values::plain(&check.properties.number("value"));
    let meaning = format!("the latest {} is at most {age} ms old", name.unwrap_or("update"));
    let (container, now) = (check.container().name.clone(), check.setting.now.timestamp_micros());
    let millis = check.properties.float("value");
    Ok(Built::by_dataset(meaning, Freshness { container, field: field.as_ref().map(Need::values), millis, age, now }))
}

#[derive(Debug)]
struct Freshness {
    container: String,
    field: Option<Need>,
    millis: f64,
    age: String,
    now: i64,
}

#[async_trait]
impl DatasetTest for Freshness {
    fn needs(&self) -> Vec<Need> {
        self.field.iter().cloned().collect()
    }

    fn gather(&self, rows: &Rows, kept: &BooleanBuffer, totals: &mut Totals) -> Result<()> {
        if let Some(field) = &self.field {
            let (values, horizon) = (rows.leaf(field)?.values, self.now + MICROSECONDS_IN_DAY);
            let times = kept.set_indices().filter_map(|row| Value::at(&values, row).micros());
            totals.greatest = totals.greatest.max(times.filter(|time| *time <= horizon).max());
        }
        Ok(())
    }

    async fn judge(&self, inputs: &Inputs<'_>, totals: &Totals) -> Result<Judgement> {
        let updated = match &self.field {
            Some(field) => totals.greatest.ok_or_else(|| format!("The field '{}' holds no past time", field.name)),
            None => (inputs.data.table.last_updated().await?.map(|time| time.timestamp_micros()))
                .ok_or_else(|| "The source keeps no time of last update. Set the check's field_name".to_owned()),
        };
        let updated = updated.map_err(Error::new)?;
        let opening = Message::new(format!("In '{}', the data was last updated at ", self.container));
        let message = match &self.field {
            Some(field) => opening.value(&field.name, time_text(updated)),
            None => opening.text(time_text(updated)),
        };
        let message = message.text(format!(", which is older than the maximum age of {} ms", self.age));
        // Data only gets older, so a dismissed anomaly returns when newer data has gone stale in its turn.
        let breach = Breach { message, severity: updated as f64, ..Breach::default() };
        Ok(((self.now.saturating_sub(updated) as f64) > self.millis * 1000.0).then_some(breach).into())
    }
}
