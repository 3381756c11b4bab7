//! A container's filtered rows as a DataFusion plan: one side of a join or grouping.

use std::sync::{Arc, OnceLock};

use arrow::array::{ArrayRef, BinaryBuilder, BooleanArray, RecordBatch, RecordBatchOptions, UInt64Array};
use arrow::compute::filter_record_batch;
use arrow::datatypes::{DataType, Field as ArrowField, Schema as ArrowSchema, SchemaRef};
use datafusion::functions::core::expr_ext::FieldAccessor;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, TableSource, ident};
use model::{Field, FieldPath, Schema};
use serde::{Deserialize, Serialize};
use sources::{Batch, ReadRequest, arrow_schema};

use super::data::unreadable;
use super::rows::{Rows, position, spoils};
use crate::check::{Need, Sql, read_request};
use crate::column::Leaf;
use crate::pass::{Projection, Reading, projected};
use crate::render::Value;
use crate::values::KeyForm;
use crate::{Error, Result};

/// The hidden columns.
pub(crate) const POSITION: &str = "__fieldwarden_position";
pub(crate) const KEY: &str = "__fieldwarden_key";

#[derive(Clone, Debug)]
pub(crate) struct Side {
    pub reading: Arc<Reading>,
    pub filter: Option<Arc<Sql>>,
    pub gaps: Gaps,
}

/// What to do about a file or value that cannot be read.
#[derive(Clone, Debug)]
pub(crate) enum Gaps {
    /// The scanned rows. The pass itself fails each row with a misfit, so such rows are left out here.
    Scanned(Arc<OnceLock<Error>>),
    /// The scanned container in a subquery. The check goes on, but cannot pass.
    Noted(Arc<OnceLock<Error>>),
    /// A reference, where a gap would make good rows look bad.
    Fatal,
}

impl Gaps {
    fn report(&self, gap: Error) -> Result<()> {
        match self {
            Self::Scanned(noted) | Self::Noted(noted) => {
                noted.get_or_init(|| gap);
                Ok(())
            }
            Self::Fatal => Err(gap),
        }
    }
}

/// The columns that a side offers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Columns {
    pub values: Schema,
    /// Add [`POSITION`].
    pub position: bool,
    /// Add [`KEY`], made of these fields.
    pub key: Option<Vec<(Field, KeyForm)>>,
    /// Give every row, those with misfits too.
    pub every_row: bool,
}

impl Side {
    pub fn source(&self, columns: Columns) -> Arc<dyn TableSource> {
        projected(&self.reading, self.projection(columns, 0))
    }

    /// Positions count the reading's units from `first_unit`.
    pub fn projection(&self, columns: Columns, first_unit: usize) -> Arc<dyn Projection> {
        let mut fields = arrow_schema(&columns.values).fields().to_vec();
        fields.extend(columns.position.then(|| Arc::new(ArrowField::new(POSITION, DataType::UInt64, false))));
        fields.extend(columns.key.as_ref().map(|_| Arc::new(ArrowField::new(KEY, DataType::Binary, false))));
        let leaves = |column: &model::Column| {
            let fields = Schema::new(vec![column.clone()]).fields();
            let is_leaf =
                |field: &&Field| !matches!(field.data_type.innermost().0, model::DataType::Struct(m) if !m.is_empty());
            fields.iter().filter(is_leaf).map(Need::values).collect()
        };
        let column_needs = columns.values.columns.iter().map(leaves).collect();
        let schema = Arc::new(ArrowSchema::new(fields));
        Arc::new(SideProjection { side: self.clone(), columns, column_needs, schema, first_unit })
    }

    pub fn plan(&self, name: &str, columns: Columns) -> Result<LogicalPlan> {
        Ok(LogicalPlanBuilder::scan(name, self.source(columns), None)?.build()?)
    }

    /// Each row's [`POSITION`] and [`KEY`], after the `carried` fields.
    pub fn keyed(&self, name: &str, key: Vec<(Field, KeyForm)>, carried: &[FieldPath]) -> Result<LogicalPlan> {
        let values = self.reading.table.schema().select(carried);
        self.plan(name, Columns { values, position: true, key: Some(key), every_row: false })
    }
}

/// A field outside any array, in a side's plan.
pub(crate) fn column(field: &Field) -> Expr {
    let names = field.path.names();
    names[1..].iter().fold(ident(&names[0]), |parent, name| parent.field(name.as_str()))
}

#[derive(Debug)]
pub(super) struct SideProjection {
    pub side: Side,
    pub columns: Columns,
    first_unit: usize,
    column_needs: Vec<Vec<Need>>,
    schema: SchemaRef,
}

impl SideProjection {
    fn needs(&self, columns: &[usize]) -> Vec<Need> {
        let values = columns.iter().filter_map(|&column| self.column_needs.get(column)).flatten().cloned();
        let key = self.columns.key.iter().flatten().map(|(field, _)| Need::values(field));
        values.chain(key).chain(self.side.filter.iter().flat_map(|filter| filter.needs.clone())).collect()
    }

    fn keys(&self, rows: &Rows) -> Result<ArrayRef> {
        let parts = self
            .columns
            .key
            .iter()
            .flatten()
            .map(|(field, form)| Ok((Leaf::of(&rows.batch().rows, &field.path)?.whole()?, *form)));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        let (mut keys, mut key) = (BinaryBuilder::with_capacity(rows.len(), 8 * rows.len()), Vec::new());
        for row in 0..rows.len() {
            key.clear();
            parts.iter().for_each(|(values, form)| form.write(&Value::at(values, row), &mut key));
            keys.append_value(&key);
        }
        Ok(Arc::new(keys.finish()))
    }
}

impl Projection for SideProjection {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn request(&self, columns: &[usize]) -> ReadRequest {
        read_request(&self.needs(columns))
    }

    fn project(&self, batch: &Batch, unit: usize, offset: u64, columns: &[usize]) -> Result<RecordBatch> {
        let rows = Rows::new(batch, unit, offset);
        let mut kept = rows.kept_by(self.side.filter.as_deref())?;
        let needs = if batch.misfits.is_empty() || self.columns.every_row { Vec::new() } else { self.needs(columns) };
        match (&self.side.gaps, batch.misfits.iter().find(|misfit| spoils(misfit, &needs))) {
            (_, None) => {}
            (Gaps::Scanned(_), _) => kept = rows.spoiled(&needs).map_or(kept.clone(), |spoiled| &kept & &!&spoiled),
            (gaps, Some(misfit)) => {
                let (file, field) = (&self.side.reading.partition(unit).path, &misfit.path);
                gaps.report(Error::new(format!(
                    "A value of the field '{field}' in {file} does not fit the field's type"
                )))?;
            }
        }
        let column = |&index: &usize| match self.columns.values.columns.get(index) {
            Some(column) => Ok(rows.narrowed(&Schema::new(vec![column.clone()]))?.column(0).clone()),
            None if self.schema.field(index).name() == KEY => self.keys(&rows),
            None => {
                let positions = (0..rows.len()).map(|row| position(self.first_unit + unit, rows.offset(row)));
                Ok(Arc::new(UInt64Array::from_iter_values(positions)) as ArrayRef)
            }
        };
        let arrays = columns.iter().map(column).collect::<Result<_>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
        let all = RecordBatch::try_new_with_options(Arc::new(self.schema.project(columns)?), arrays, &options)?;
        Ok(filter_record_batch(&all, &BooleanArray::new(kept, None))?)
    }

    fn unreadable(&self, path: &str, cause: &str) -> Result<()> {
        self.side.gaps.report(unreadable(path, cause))
    }
}
