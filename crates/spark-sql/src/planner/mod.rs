//! The typed pass: one walk from the syntax tree to DataFusion expressions, with Spark's names, types and casts.

mod closure;
mod forms;
mod lambdas;
mod literals;
mod names;
mod query;
mod size;

use std::collections::HashMap;

use datafusion::logical_expr::Expr;
use model::FieldPath;
use sqlparser::ast::{self, FunctionArg, FunctionArgExpr, FunctionArguments};

pub use self::names::Reads;
use self::names::{Column, Frame};
use crate::call::Call;
use crate::columns::Columns;
use crate::error::{Result, SqlError};
use crate::relation::Step;
use crate::typed::Typed;
use crate::{Scope, budget, functions, ops, syntax};

pub struct Planner<'a> {
    scope: &'a Scope,
    pub columns: Columns,
    pub reads: Reads,
    pub deterministic: bool,
    /// The query being planned, or the row.
    frame: Frame,
    /// The frames around it, the outermost first.
    outer: Vec<Frame>,
    /// The parameters of the lambdas around this place.
    variables: Vec<Column>,
    /// Calls planned so far, where equal calls must be recognized: kernels are equal only to themselves.
    planned: Option<HashMap<Identity, Typed>>,
    /// The tables that `WITH` has defined around this place.
    with_names: Vec<(String, query::Table)>,
}

/// A function with its argument types, and the arguments.
type Identity = (String, Vec<Expr>);

/// A value, and the field of the row that it is if nothing has been computed from it yet.
type Reached = (Typed, Option<FieldPath>);

impl<'a> Planner<'a> {
    pub fn new(scope: &'a Scope) -> Self {
        let mut columns = Columns::default();
        let frame = Frame::of_row(&scope.row, &mut columns);
        let (reads, outer, variables, with_names) = Default::default();
        Self { scope, columns, reads, deterministic: true, frame, outer, variables, planned: None, with_names }
    }

    /// An expression on the row, and the steps that its subqueries need first.
    pub fn row_expr(&mut self, expr: &ast::Expr) -> Result<(Typed, Vec<Step>)> {
        Ok((self.expr(expr)?, std::mem::take(&mut self.frame.clause.steps)))
    }

    fn expr(&mut self, expr: &ast::Expr) -> Result<Typed> {
        let (value, path) = self.reach(expr)?;
        self.reads.whole(path);
        Ok(value)
    }

    fn exprs(&mut self, exprs: &[&ast::Expr]) -> Result<Vec<Typed>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    /// Like [`Self::expr`], but leaves it to the caller to note how much of the field is read.
    fn reach(&mut self, expr: &ast::Expr) -> Result<Reached> {
        let reached = match expr {
            ast::Expr::CompoundIdentifier(parts) => self.resolve(parts),
            ast::Expr::Value(value) => literals::plain(&value.value).map(|value| (value, None)),
            ast::Expr::Named { expr, .. } => self.reach(expr),
            ast::Expr::Subquery(query) => self.scalar_subquery(query).map(|value| (value, None)),
            ast::Expr::Function(call) => self.call(call),
            ast::Expr::Lambda(_) => Err(SqlError::new("this function takes no lambda in this place")),
            _ => Err(SqlError::new(format!("{expr} cannot stand here"))),
        };
        reached.map_err(|error| error.at(syntax::position_of(expr)))
    }

    fn call(&mut self, call: &ast::Function) -> Result<Reached> {
        let (name, args) = (syntax::dotted(&call.name), arguments(call));
        if let Some(value) = self.call_over_rows(&name, &args, call)? {
            return Ok((value, None));
        }
        let value = match (name.as_str(), &args[..]) {
            ("." | "[]", [value, key]) => return self.access(&name, value, key),
            ("size" | "cardinality" | "array_size" | "isnull" | "isnotnull", [value]) => {
                let value = self.outline(value)?.0;
                self.apply(&name, vec![value], vec![None])?
            }
            ("array_contains", [ast::Expr::Subquery(query), value]) => self.subquery_contains(query, value)?,
            ("exists query", [ast::Expr::Subquery(query)]) => self.exists(query)?,
            ("in query", [value, ast::Expr::Subquery(query)]) => self.in_subquery(value, query)?,
            _ => match lambdas::lookup(&name) {
                Some(function) => function(self, &args).map_err(|error| in_function(&name, error))?,
                None => {
                    let (values, labels) = self.labelled(&args)?;
                    size::check_repeats(&name, &values)?;
                    self.apply(&name, values, labels)?
                }
            },
        };
        size::check(&value)?;
        budget::check()?;
        Ok((Typed { written: false, ..value }, None))
    }

    /// The arguments with `*` spread out, and what each is called.
    fn labelled(&mut self, args: &[&ast::Expr]) -> Result<(Vec<Typed>, Vec<Option<String>>)> {
        let (mut labelled, mut size) = (Vec::new(), size::Size::default());
        for arg in args {
            let known = labelled.len();
            match arg {
                ast::Expr::Wildcard(_) => {
                    labelled.extend(self.star(None)?.into_iter().map(|c| (c.value, Some(c.name))))
                }
                _ => labelled.push((self.expr(arg)?, label(arg))),
            }
            labelled[known..].iter().try_for_each(|(value, _)| size.add(value, 1))?;
        }
        Ok(labelled.into_iter().unzip())
    }

    /// Calls a function or an operator on values.
    fn apply(&mut self, name: &str, args: Vec<Typed>, labels: Vec<Option<String>>) -> Result<Typed> {
        let Some(function) = forms::lookup(name).or_else(|| functions::lookup(name)) else {
            return Err(SqlError::unknown("function", name, function_names()));
        };
        let identity = self.planned.is_some().then(|| {
            let types: Vec<_> = args.iter().map(|arg| (arg.type_name(), arg.written)).collect();
            let labels = if name == "struct" { &labels[..] } else { &[] };
            (format!("{name}{types:?}{labels:?}"), args.iter().map(|arg| arg.expr.clone()).collect())
        });
        let call = Call { name: name.into(), args, labels, now: self.scope.now };
        match self.recall(identity.as_ref()) {
            Some(known) => Ok(known),
            None => Ok(self.remember(identity, function(call).map_err(|error| in_function(name, error))?)),
        }
    }

    fn recall(&self, identity: Option<&Identity>) -> Option<Typed> {
        self.planned.as_ref()?.get(identity?).cloned()
    }

    fn remember(&mut self, identity: Option<Identity>, value: Typed) -> Typed {
        if value.expr.is_volatile() {
            self.deterministic = false;
        } else if let Some((planned, identity)) = self.planned.as_mut().zip(identity) {
            planned.insert(identity, value.clone());
        }
        value
    }

    fn apply_to(&mut self, name: &str, args: impl Into<Vec<Typed>>) -> Result<Typed> {
        let args = args.into();
        let labels = vec![None; args.len()];
        self.apply(name, args, labels)
    }

    fn access(&mut self, form: &str, value: &ast::Expr, key: &ast::Expr) -> Result<Reached> {
        let (value, key) = (self.reach(value)?, self.expr(key)?);
        self.step_into(form, value, key)
    }

    /// A member narrows the field that is read, an index leaves it as it is, and a map is read whole.
    fn step_into(&mut self, form: &str, (value, mut path): Reached, key: Typed) -> Result<Reached> {
        match key.constant_text() {
            _ if crate::types::entry_of(&value.data_type).is_some() => self.reads.whole(path.take()),
            Some(name) => path = path.zip(ops::member_name(&value.data_type, name)).map(|(path, m)| path.child(m)),
            None => {}
        }
        Ok((self.apply_to(form, [value, key])?, path))
    }

    /// A value of which only the nullness and the sizes of arrays are used, unless the caller reads more of the path.
    fn outline(&mut self, expr: &ast::Expr) -> Result<Reached> {
        let (value, path) = self.reach(expr)?;
        match value.data_type {
            arrow::datatypes::DataType::List(_) | arrow::datatypes::DataType::Struct(_) => {
                self.reads.outline(path.clone())
            }
            _ => self.reads.whole(path.clone()),
        }
        Ok((value, path))
    }
}

fn arguments(call: &ast::Function) -> Vec<&ast::Expr> {
    let FunctionArguments::List(list) = &call.args else { return Vec::new() };
    list.args.iter().filter_map(argument).collect()
}

fn argument(arg: &FunctionArg) -> Option<&ast::Expr> {
    if let FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) = arg { Some(expr) } else { None }
}

/// The name that a value has as a column or a member: its alias, or the last name in it.
fn label(expr: &ast::Expr) -> Option<String> {
    match expr {
        ast::Expr::Named { name, .. } => Some(name.value.clone()),
        ast::Expr::CompoundIdentifier(parts) => parts.last().map(|name| name.value.clone()),
        ast::Expr::Function(call) if syntax::dotted(&call.name) == "." => match arguments(call).last()? {
            ast::Expr::Value(name) => name.value.clone().into_string(),
            _ => None,
        },
        _ => None,
    }
}

fn is_word(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn in_function(name: &str, error: SqlError) -> SqlError {
    let named = error.position.is_some() || !is_word(name) || error.message.starts_with(name);
    if named { error } else { SqlError::new(format!("{name}: {}", error.message)) }
}

/// The functions that the planner knows itself, by family.
pub fn planned_functions() -> Vec<(&'static str, Vec<&'static str>)> {
    let mut families = vec![
        ("Operators and casts", forms::names().filter(|name| is_word(name)).collect()),
        ("Higher-order functions", lambdas::names().collect()),
    ];
    families.extend(query::function_families());
    families
}

fn function_names() -> impl Iterator<Item = &'static str> {
    functions::names().chain(planned_functions().into_iter().flat_map(|(_, names)| names))
}
