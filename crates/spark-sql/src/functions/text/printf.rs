//! `format_string`, with the conversions of Java's `Formatter` for text and numbers.

use arrow::datatypes::DataType;
use bigdecimal::{BigDecimal, RoundingMode, Zero};

use crate::call::Call;
use crate::error::{Result, refuse};
use crate::functions::Entry;
use crate::functions::cells::{Text, collect};
use crate::functions::maths::{digits, grouped};
use crate::functions::rows::{Prepared, batchwise, columns};
use crate::limits;
use crate::typed::Typed;

pub const FUNCTIONS: &[Entry] = &[("format_string printf", format_string)];

const MAX_PRECISION: usize = 1000;

enum Piece {
    Literal(String),
    Conversion(Conversion),
}

struct Conversion {
    argument: usize,
    flags: String,
    width: usize,
    precision: Option<usize>,
    letter: char,
}

/// Each value travels as text, which loses nothing, along with the type that it had.
fn format_string(call: Call) -> Result<Typed> {
    call.arity(1..=usize::MAX)?;
    let types: Vec<_> = call.args[1..].iter().map(|arg| arg.data_type.clone()).collect();
    let is_plain =
        |given: &DataType| given.is_numeric() || matches!(given, DataType::Utf8 | DataType::Boolean | DataType::Null);
    if let Some(arg) = call.args[1..].iter().find(|arg| !is_plain(&arg.data_type)) {
        refuse!("{} cannot write {}: cast it to a string", call.name, arg.type_name());
    }
    let formats = Prepared::new(&call, 0, parse)?;
    batchwise(&call, call.cast_to(1, &vec![DataType::Utf8; call.args.len()])?, DataType::Utf8, move |operands, rows| {
        let texts = columns::<Text>(operands)?;
        let write = |pieces: &Vec<Piece>, row| {
            pieces.iter().try_fold(String::new(), |result, piece| {
                limits::batch(result.len())?;
                Ok(match piece {
                    Piece::Literal(text) => result + text,
                    Piece::Conversion(conversion) => match types.get(conversion.argument) {
                        Some(data_type) => {
                            result + &conversion.write(texts[conversion.argument + 1].get(row), data_type)?
                        }
                        None => refuse!("the format has more conversions than arguments"),
                    },
                })
            })
        };
        collect::<Text, _>(rows, |row| Some(formats.with(texts[0].get(row)?, |pieces| write(pieces, row))))
    })
}

fn take<'a>(text: &mut &'a str, wanted: &str) -> &'a str {
    let taken;
    (taken, *text) = text.split_at(text.find(|c| !wanted.contains(c)).unwrap_or(text.len()));
    taken
}

fn parse(format: &str) -> Result<Vec<Piece>> {
    const DIGITS: &str = "0123456789";
    let (mut pieces, mut rest, mut ordinal, mut previous) = (Vec::new(), format, 0.., None);
    while let Some((literal, mut spec)) = rest.split_once('%') {
        pieces.push(Piece::Literal(literal.into()));
        let mut ahead = spec;
        let index =
            take(&mut ahead, DIGITS).parse::<usize>().ok().zip(ahead.strip_prefix('$')).map(|(index, after)| {
                spec = after;
                index
            });
        let (flags, width) = (take(&mut spec, "-#+ 0,(<"), take(&mut spec, DIGITS));
        let precision = spec.strip_prefix('.').map(|after| {
            spec = after;
            take(&mut spec, DIGITS).parse().unwrap_or(usize::MAX)
        });
        let letter = spec.chars().next().unwrap_or_default();
        let allowed = match letter {
            '%' | 'n' if flags.is_empty() && width.is_empty() && precision.is_none() => {
                pieces.push(Piece::Literal(if letter == 'n' { "\n" } else { "%" }.into()));
                rest = &spec[1..];
                continue;
            }
            's' | 'S' | 'b' | 'B' => Some("-<"),
            'c' | 'C' if precision.is_none() => Some("-<"),
            'd' if precision.is_none() => Some("-<+ 0,("),
            'x' | 'X' | 'o' if precision.is_none() => Some("-<#0"),
            'f' | 'g' | 'G' => Some("-<+ 0,("),
            'e' | 'E' => Some("-<+ 0("),
            _ => None,
        };
        previous = match index {
            _ if flags.contains('<') => previous,
            Some(index) => index.checked_sub(1),
            None => ordinal.next(),
        };
        let has = |flag| flags.contains(flag);
        let valid = allowed.is_some_and(|allowed| flags.chars().all(|flag| allowed.contains(flag)))
            && !((has('-') || has('0')) && width.is_empty() || has('-') && has('0') || has('+') && has(' '))
            && precision.is_none_or(|precision| precision <= MAX_PRECISION);
        let Some(argument) = previous.filter(|_| valid) else {
            refuse!("the format `{format}` is malformed or not supported")
        };
        let width = limits::growth(if width.is_empty() { 0 } else { width.parse().unwrap_or(usize::MAX) })?;
        pieces.push(Piece::Conversion(Conversion { argument, flags: flags.into(), width, precision, letter }));
        rest = &spec[1..];
    }
    pieces.push(Piece::Literal(rest.into()));
    Ok(pieces)
}

impl Conversion {
    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn write(&self, value: Option<&str>, data_type: &DataType) -> Result<String> {
        let cut = |text: &str| {
            let units = text.encode_utf16().take(self.precision.unwrap_or(usize::MAX));
            char::decode_utf16(units).map(|c| c.unwrap_or('?')).collect::<String>()
        };
        let text = match (self.letter.to_ascii_lowercase(), value) {
            ('b', Some(value)) if *data_type == DataType::Boolean => cut(value),
            ('b', _) => cut(if value.is_some() { "true" } else { "false" }),
            (_, None) => cut("null"),
            ('s', Some(value)) => cut(value),
            ('c', Some(value)) if *data_type == DataType::Int32 => match value.parse().ok().and_then(char::from_u32) {
                Some(character) => character.into(),
                None => refuse!("%c met a number that is no character"),
            },
            ('d', Some(value)) if data_type.is_integer() => {
                self.signed(value.starts_with('-'), &self.whole(value.trim_start_matches('-')), true)
            }
            (letter @ ('x' | 'o'), Some(value)) if data_type.is_integer() => {
                let unused = 64 - 8 * data_type.primitive_width().unwrap_or(8);
                let bits = (value.parse::<i64>().unwrap_or(0) as u64) << unused >> unused;
                let (prefix, digits) =
                    if letter == 'x' { ("0x", format!("{bits:x}")) } else { ("0", format!("{bits:o}")) };
                self.zero_padded(if self.has('#') { prefix } else { "" }, &digits, "")
            }
            ('f' | 'e' | 'g', Some(value)) if data_type.is_floating() => self.real(value, data_type),
            _ => refuse!("%{} cannot write {}", self.letter, crate::types::name(data_type)),
        };
        let text = if self.letter.is_ascii_uppercase() { text.to_uppercase() } else { text };
        let padding = " ".repeat(self.width.saturating_sub(text.encode_utf16().count()));
        Ok(if self.has('-') { text + &padding } else { padding + &text })
    }

    fn whole(&self, digits: &str) -> String {
        grouped(if digits.is_empty() { "0" } else { digits }, if self.has(',') { 3 } else { 0 })
    }

    fn zero_padded(&self, before: &str, number: &str, after: &str) -> String {
        let missing =
            if self.has('0') { self.width.saturating_sub(before.len() + number.len() + after.len()) } else { 0 };
        [before, &"0".repeat(missing), number, after].concat()
    }

    fn signed(&self, negative: bool, number: &str, pad: bool) -> String {
        let (before, after) = match negative {
            true if self.has('(') => ("(", ")"),
            true => ("-", ""),
            false => (["+", " "].into_iter().find(|sign| self.flags.contains(sign)).unwrap_or(""), ""),
        };
        if pad { self.zero_padded(before, number, after) } else { [before, number, after].concat() }
    }

    fn real(&self, text: &str, data_type: &DataType) -> String {
        let number = match data_type {
            DataType::Float32 => text.parse::<f32>().ok().and_then(|x| crate::functions::maths::shortest(x.into())),
            _ => text.parse::<BigDecimal>().ok(),
        };
        let (negative, precision) = (text.starts_with('-'), self.precision.unwrap_or(6));
        let Some(number) = number else {
            return if text == "NaN" { text.into() } else { self.signed(negative, "Infinity", false) };
        };
        let fixed = |number: &BigDecimal, places| match digits(number, places, RoundingMode::HalfUp) {
            (whole, _) if places == 0 => self.whole(&whole),
            (whole, fraction) => format!("{}.{fraction}", self.whole(&whole)),
        };
        let significant = if self.letter.eq_ignore_ascii_case(&'e') { precision + 1 } else { precision.max(1) };
        let rounded = number.abs().with_prec(significant as u64);
        let exponent = if rounded.is_zero() { 0 } else { rounded.order_of_magnitude() };
        let written = match self.letter.to_ascii_lowercase() {
            'f' => fixed(&number, precision),
            'g' if (-4..significant as i64).contains(&exponent) => {
                fixed(&rounded, (significant as i64 - 1 - exponent) as usize)
            }
            _ => format!("{}e{exponent:+03}", fixed(&(rounded * BigDecimal::new(1.into(), exponent)), significant - 1)),
        };
        self.signed(negative, &written, true)
    }
}
