//! Bytes that are equal exactly when two values count as the same.

use model::DataType;
use serde::{Deserialize, Serialize};

use super::plain;
use crate::render::Value;

/// How the values of one field are matched with those of another, or of itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum KeyForm {
    /// Both sides have one type, or are times.
    Native,
    /// Numbers of unlike types.
    Numeric,
    Text,
    /// Text, trimmed and with each run of whitespace as one space.
    Squeezed,
}

impl KeyForm {
    pub fn between(left: &DataType, right: &DataType) -> Self {
        let integer = |t: &DataType| matches!(t, DataType::Int8 | DataType::Int16 | DataType::Int32 | DataType::Int64);
        let (a, b) = (left.field_type(), right.field_type());
        if left == right || (integer(left) && integer(right)) || (a.is_time() && b.is_time()) {
            Self::Native
        } else if a.is_number() && b.is_number() {
            Self::Numeric
        } else {
            Self::Text
        }
    }

    /// Appends a key that cannot run into the next one. NULL is a value, all NaNs are one, and so are both zeros.
    pub fn write(self, value: &Value, key: &mut Vec<u8>) {
        match (self, value) {
            (_, Value::Null) => key.push(0),
            (_, Value::List(elements)) => self.write_all(elements.len(), elements.iter(), key),
            (_, Value::Struct(members)) => self.write_all(members.len(), members.iter().map(|(_, value)| value), key),
            (_, Value::Map(pairs)) => self.write_all(pairs.len(), pairs.iter().flat_map(|(k, v)| [k, v]), key),
            (Self::Squeezed, _) => write_bytes(squeeze(&value.to_string()).as_bytes(), key),
            (_, Value::Text(text)) => write_bytes(text.as_bytes(), key),
            (Self::Text, _) => write_bytes(value.to_string().as_bytes(), key),
            (Self::Numeric, _) => {
                write_bytes(value.exact().map_or_else(|| value.to_string(), |number| plain(&number)).as_bytes(), key)
            }
            (Self::Native, Value::Bytes(bytes)) => write_bytes(bytes, key),
            (Self::Native, Value::Boolean(flag)) => write_integer((*flag).into(), key),
            (Self::Native, Value::Integer(number)) => write_integer((*number).into(), key),
            (Self::Native, Value::Decimal(digits, _)) => write_integer(*digits, key),
            (Self::Native, Value::Date(_) | Value::Timestamp(_)) => {
                write_integer(value.micros().unwrap_or(0).into(), key)
            }
            (Self::Native, Value::Float(_) | Value::Double(_)) => {
                let number = value.approximate().filter(|number| !number.is_nan()).unwrap_or(f64::NAN);
                write_integer((number + 0.0).to_bits().into(), key)
            }
        }
    }

    fn write_all<'v>(self, count: usize, values: impl Iterator<Item = &'v Value<'v>>, key: &mut Vec<u8>) {
        write_integer(count as i128, key);
        values.for_each(|value| self.write(value, key));
    }
}

pub(crate) fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The width, then only the bytes that matter: short keys sort faster and spill less.
fn write_integer(number: i128, key: &mut Vec<u8>) {
    let folded = ((number << 1) ^ (number >> 127)) as u128;
    let unused = folded.leading_zeros() as usize / 8;
    key.push(17 - unused as u8);
    key.extend_from_slice(&folded.to_be_bytes()[unused..]);
}

fn write_bytes(bytes: &[u8], key: &mut Vec<u8>) {
    write_integer(bytes.len() as i128, key);
    key.extend_from_slice(bytes);
}
