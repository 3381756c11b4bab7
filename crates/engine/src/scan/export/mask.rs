//! Keeps the values of masked fields out of rows.

use model::{FieldPath, MASK, Schema};

use crate::render::Value;

pub(super) struct Mask {
    fields: Vec<FieldPath>,
}

impl Mask {
    pub(super) fn new(schema: &Schema, mut fields: Vec<FieldPath>) -> Self {
        // The data may spell a name otherwise than the mask knows it.
        let paths = schema.fields().into_iter().map(|field| field.path);
        let spelled: Vec<_> = paths.filter(|path| fields.contains(&path.known())).collect();
        fields.extend(spelled);
        Self { fields }
    }

    /// Whether the field is masked, lies in a masked one or holds one.
    pub(super) fn touches(&self, path: &FieldPath) -> bool {
        self.fields.iter().any(|hidden| path.starts_with(hidden) || hidden.starts_with(path))
    }

    pub(super) fn apply(&self, record: &mut Value) {
        for path in &self.fields {
            hide(record, path.names());
        }
    }
}

fn hide(value: &mut Value, names: &[String]) {
    match (value, names) {
        (Value::Null, _) => {}
        (Value::List(elements), [_, ..]) => elements.iter_mut().for_each(|element| hide(element, names)),
        (Value::Struct(members), [first, rest @ ..]) => {
            members.iter_mut().filter(|(name, _)| name == first).for_each(|(_, member)| hide(member, rest));
        }
        // A misfit on the way may spell out the hidden member.
        (value, _) => *value = Value::Text(MASK),
    }
}
