use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// What stands in for the value of a masked field.
pub const MASK: &str = "***";

/// The most of a value that a message or a location quotes.
pub const QUOTED_BYTES: usize = 10_000;

/// The text, or if it is longer than `bytes`, its start and how much follows.
pub fn excerpt(text: &str, bytes: usize) -> Cow<'_, str> {
    match text.split_at(text.floor_char_boundary(bytes)) {
        (_, "") => text.into(),
        (start, rest) => format!("{start}… ({} more characters)", rest.chars().count()).into(),
    }
}

/// The text in at most `most` characters.
pub fn shortened(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        Some(_) => text.chars().take(most - 1).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// Text for a cell of a CSV file. What a spreadsheet would run as a formula gets an apostrophe in front.
pub fn inert(text: &str) -> String {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) || text.trim_start_matches(' ').starts_with(['\t', '\r']);
    if is_formula { format!("'{text}") } else { text.to_owned() }
}

fn quoted(value: String) -> String {
    if value.len() > QUOTED_BYTES { excerpt(&value, QUOTED_BYTES).into_owned() } else { value }
}

/// An anomaly's text, with scanned values kept apart so that masking a field covers old anomalies too.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Message(pub Vec<MessagePart>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MessagePart {
    Text(String),
    Value {
        field: String,
        text: String,
    },
    /// A value worked out from several fields.
    Derived {
        fields: Vec<String>,
        text: String,
    },
}

impl Message {
    pub fn new(text: impl Into<String>) -> Self {
        Self::default().text(text)
    }

    pub fn text(mut self, text: impl Into<String>) -> Self {
        self.0.push(MessagePart::Text(text.into()));
        self
    }

    pub fn value(mut self, field: impl Into<String>, text: impl Into<String>) -> Self {
        self.0.push(MessagePart::Value { field: field.into(), text: quoted(text.into()) });
        self
    }

    pub fn derived(mut self, fields: Vec<String>, text: impl Into<String>) -> Self {
        self.0.push(MessagePart::Derived { fields, text: quoted(text.into()) });
        self
    }

    /// The text, with the values of the fields that `hidden` picks replaced by [`MASK`].
    pub fn render(&self, hidden: impl Fn(&str) -> bool) -> String {
        let parts = self.0.iter().map(|part| match part {
            MessagePart::Value { field, .. } if hidden(field) => MASK,
            MessagePart::Derived { fields, .. } if fields.iter().any(|field| hidden(field)) => MASK,
            MessagePart::Text(text) | MessagePart::Value { text, .. } | MessagePart::Derived { text, .. } => text,
        });
        parts.collect()
    }
}

impl std::fmt::Display for Message {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.render(|_| false))
    }
}
