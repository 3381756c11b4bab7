use arrow::array::AsArray;
use arrow::datatypes::Int64Type;
use async_trait::async_trait;
use bigdecimal::{BigDecimal, ToPrimitive};
use datafusion::functions_aggregate::expr_fn::count;
use datafusion::logical_expr::{Expr, LogicalPlanBuilder, ident, lit};
use model::{Field, Invalid};

use super::shared::comparison::{COMPARISON, Comparison};
use crate::check::{Breach, Built, Check, DatasetTest, Judgement, Kind, Need, Property, Rule, Totals};
use crate::render::Value;
use crate::scan::{Inputs, KEY};
use crate::values::{KeyForm, plain};
use crate::{Error, Result};

pub(super) const RULE: Rule = Rule {
    name: "distinctCount",
    documentation: "The number of distinct values compares with `value` as stated.\n\n\
        The count is exact, and leaves NULL out.",
    properties: &[
        Property::required("comparison", COMPARISON, "How the count must compare with `value`."),
        Property::required("value", Kind::Number, "The number to compare with."),
    ],
    example: r#"{"fields": ["customer.country"], "properties": {"comparison": "eq", "value": 6}}"#,
    build,
    ..Rule::BY_DATASET
};

fn build(check: &Check) -> Result<Built, Invalid> {
    let (field, comparison, value) =
        (check.field().clone(), Comparison::of(&check.properties), check.properties.number("value"));
    let meaning =
        format!("the number of distinct values of {} is {} {}", field.name, comparison.words(), plain(&value));
    Ok(Built::by_dataset(meaning, DistinctCount { field, comparison, value }))
}

#[derive(Debug)]
struct DistinctCount {
    field: Field,
    comparison: Comparison,
    value: BigDecimal,
}

#[async_trait]
impl DatasetTest for DistinctCount {
    fn needs(&self) -> Vec<Need> {
        vec![Need::values(&self.field)]
    }

    async fn judge(&self, inputs: &Inputs<'_>, _: &Totals) -> Result<Judgement> {
        let mut null = Vec::new();
        KeyForm::Native.write(&Value::Null, &mut null);
        let rows = inputs.target().keyed("rows", vec![(self.field.clone(), KeyForm::Native)], &[])?;
        let distinct = LogicalPlanBuilder::from(rows)
            .filter(ident(KEY).not_eq(lit(null)))?
            .aggregate([ident(KEY)], Vec::<Expr>::new())?
            .aggregate(Vec::<Expr>::new(), [count(lit(1))])?;
        let counted = inputs.value_of(distinct.build()?, None).await?;
        let count = counted.ok_or_else(|| Error::new("Internal error: no count"))?.as_primitive::<Int64Type>().value(0);

        let (name, words, value) = (&self.field.name, self.comparison.words(), plain(&self.value));
        let message = format!("The distinct count of values in '{name}' is {count} which is not {words} {value}");
        let off_by = (BigDecimal::from(count) - &self.value).abs().to_f64().unwrap_or(f64::MAX);
        Ok((!self.comparison.holds(BigDecimal::from(count).cmp(&self.value)))
            .then(|| Breach::new(message, off_by))
            .into())
    }
}
