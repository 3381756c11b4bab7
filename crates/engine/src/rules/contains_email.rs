use super::shared::each_value::Words;
use super::shared::patterns::{CONTAINS, contains_by};
use crate::check::Rule;
use crate::values::Screen;

pub(super) const RULE: Rule = Rule {
    name: "containsEmail",
    documentation: "A text holds an email address anywhere in it.\n\n\
        Only the form is tested: a local part, `@` and a dotted domain. NULL passes, and an empty string \
        fails. On an array the check gives one Shape anomaly.",
    example: r#"{"fields": ["customer.email"]}"#,
    build: |check| {
        contains_by(
            check,
            Some(Screen::Email),
            has_address,
            Words {
                meaning: "contains an email address",
                record: "does not contain an email address",
                shape: "do not contain email addresses",
            },
        )
    },
    ..CONTAINS
};

/// Finds `[A-Za-z0-9._%+-]+@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}`, looking only around each `@`.
fn has_address(text: &str) -> bool {
    let text = text.as_bytes();
    let ends_local_part = |byte: u8| byte.is_ascii_alphanumeric() || b"._%+-".contains(&byte);
    memchr::memchr_iter(b'@', text)
        .any(|at| at > 0 && ends_local_part(text[at - 1]) && starts_with_domain(&text[at + 1..]))
}

fn starts_with_domain(text: &[u8]) -> bool {
    let mut label = 0;
    for (at, byte) in text.iter().enumerate() {
        match byte {
            b'.' if label == 0 => return false,
            b'.' if text.get(at + 1..at + 3).is_some_and(|next| next.iter().all(u8::is_ascii_alphabetic)) => {
                return true;
            }
            b'.' => label = 0,
            _ if byte.is_ascii_alphanumeric() || *byte == b'-' => label += 1,
            _ => return false,
        }
    }
    false
}
