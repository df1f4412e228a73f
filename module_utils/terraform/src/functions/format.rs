//! `format` and `formatlist`.

use num_traits::Signed;
use unicode_segmentation::UnicodeSegmentation;

use super::definition::{Arguments, CallResult, Function, NO_LIMIT, check_size};
use super::json_writer::to_json;
use crate::error::Cause;
use crate::value::Value;

pub(super) const ALL: &[Function] = &[
    ("format", 1, NO_LIMIT, |args| format(&args.string(0)?, &args.values[1..]).map(Value::from)),
    ("formatlist", 1, NO_LIMIT, format_list),
];

const MAX_DIGITS: usize = 1000;
/// The exponent from which `%g` without a precision turns to scientific notation.
const SCIENTIFIC_FROM: i64 = 6;

fn format_list(args: &Arguments) -> CallResult {
    let pattern = args.string(0)?;
    let values = &args.values[1..];
    let lengths: Vec<_> = values.iter().filter_map(|value| value.items().ok()).map(<[_]>::len).collect();
    if lengths.iter().any(|length| *length != lengths[0]) {
        return Err("the lists differ in length".into());
    }
    let mut lines = Vec::new();
    let mut size = 0;
    for index in 0..lengths.first().copied().unwrap_or(1) {
        // An argument that is no list is repeated in every line.
        let in_this_line = |value: &Value| match value.items() {
            Ok(items) => items[index].clone(),
            Err(_) => value.clone(),
        };
        let line = format(&pattern, &values.iter().map(in_this_line).collect::<Vec<_>>())?;
        size += line.len() + pattern.len();
        check_size(size)?;
        lines.push(line);
    }
    Ok(Value::strings(lines))
}

/// One placeholder of a format, such as `%-8.2f`.
struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    letter: char,
}

/// Cuts from the start of `rest` the characters that `belongs` accepts, and returns them.
fn take<'a>(rest: &mut &'a str, belongs: fn(char) -> bool) -> &'a str {
    let (taken, after) = rest.split_at(rest.find(|next| !belongs(next)).unwrap_or(rest.len()));
    *rest = after;
    taken
}

/// Cuts a number from the start of `rest`. It is 0 without digits, and the largest there is on overflow.
fn take_number(rest: &mut &str) -> usize {
    let digits = take(rest, |next| next.is_ascii_digit());
    if digits.is_empty() { 0 } else { digits.parse().unwrap_or(usize::MAX) }
}

/// Cuts `mark` from the start of `rest`, and says whether it was there.
fn skip(rest: &mut &str, mark: char) -> bool {
    let Some(after) = rest.strip_prefix(mark) else { return false };
    *rest = after;
    true
}

fn format(pattern: &str, values: &[Value]) -> CallResult<String> {
    let mut text = String::new();
    let mut rest = pattern;
    let mut next_argument = 0;
    let mut used = 0;
    loop {
        text.push_str(take(&mut rest, |next| next != '%'));
        if !skip(&mut rest, '%') {
            return if used < values.len() { Err("there are more arguments than verbs".into()) } else { Ok(text) };
        }
        if skip(&mut rest, '%') {
            text.push('%');
            continue;
        }
        let flags = take(&mut rest, |next| "0#-+ ".contains(next));
        let width = take_number(&mut rest);
        let precision = if skip(&mut rest, '.') { Some(take_number(&mut rest)) } else { None };
        // `%[2]s` names its argument, counting from 1, and the verbs after it go on from there.
        if skip(&mut rest, '[') {
            let position = take_number(&mut rest);
            if position == 0 || !skip(&mut rest, ']') {
                return Err("an index is invalid".into());
            }
            next_argument = position - 1;
        }
        let letter = rest.chars().next().ok_or("the format ends inside a verb")?;
        rest = &rest[letter.len_utf8()..];
        check_size(text.len().saturating_add(width))?;
        let argument = values.get(next_argument).ok_or("there are too few arguments")?;
        text += &Verb { flags, width, precision, letter }.apply(argument)?;
        next_argument += 1;
        used = used.max(next_argument);
    }
}

impl Verb<'_> {
    fn apply(&self, value: &Value) -> CallResult<String> {
        let text = match (self.letter, value) {
            ('v', Value::String(text)) if !self.flags.contains('#') => text.to_string(),
            ('v', Value::Number(number)) if !self.flags.contains('#') => general(&number.to_string(), SCIENTIFIC_FROM),
            ('v', _) => to_json(value)?,
            ('t', _) => return Ok(value.boolean()?.to_string()),
            ('s' | 'q', _) => {
                let most = self.precision.filter(|most| *most > 0).unwrap_or(usize::MAX);
                let cut: String = value.string()?.graphemes(true).take(most).collect();
                if self.letter == 'q' { to_json(&cut.into())? } else { cut }
            }
            _ => return self.number(value),
        };
        Ok(self.pad("", &text))
    }

    fn number(&self, value: &Value) -> CallResult<String> {
        let number = value.number()?;
        let places = self.precision.unwrap_or(6);
        if places > MAX_DIGITS {
            return Err(Cause::too_large());
        }
        let whole = |radix| {
            if !number.exact().is_integer() {
                return Err("expected a whole number");
            }
            Ok(format!("{:0>1$}", number.exact().numer().abs().to_str_radix(radix), self.precision.unwrap_or(0)))
        };
        let size = number.float().abs();
        let (prefix, digits) = match self.letter.to_ascii_lowercase() {
            'd' => ("", whole(10)?),
            'b' => ("0b", whole(2)?),
            'o' => ("0", whole(8)?),
            'x' => ("0x", whole(16)?),
            'f' => ("", number.fixed(places as i64).replace('-', "")),
            'e' => ("", signed_exponent(&format!("{size:.places$e}"))),
            'g' => match self.precision.map(|digits| digits.max(1)) {
                Some(digits) => {
                    let rounded: f64 = format!("{size:.*e}", digits - 1).parse().unwrap_or(size);
                    ("", general(&rounded.to_string(), digits as i64))
                }
                None => ("", general(&number.to_string().replace('-', ""), SCIENTIFIC_FROM)),
            },
            _ => return Err("the format has an unknown verb".into()),
        };
        // A whole number is printed without the sign of a zero.
        let is_float_verb = "fegFEG".contains(self.letter);
        let is_negative = if is_float_verb { number.is_negative() } else { number.exact().is_negative() };
        let sign = if is_negative {
            "-"
        } else if self.flags.contains('+') {
            "+"
        } else if self.flags.contains(' ') {
            " "
        } else {
            ""
        };
        let prefix = if self.flags.contains('#') { prefix } else { "" };
        let text = self.pad(&format!("{sign}{prefix}"), &digits);
        Ok(if self.letter.is_uppercase() { text.to_uppercase() } else { text })
    }

    /// Fills up to the verb's width. Zeros go between the `sign` and the `text`, and spaces outside both.
    fn pad(&self, sign: &str, text: &str) -> String {
        let missing = self.width.saturating_sub(sign.len() + text.graphemes(true).count());
        if self.flags.contains('-') {
            format!("{sign}{text}{}", " ".repeat(missing))
        } else if self.flags.contains('0') {
            format!("{sign}{}{text}", "0".repeat(missing))
        } else {
            format!("{}{sign}{text}", " ".repeat(missing))
        }
    }
}

/// Turns Rust's `1.5e3` into Go's `1.5e+03`.
fn signed_exponent(scientific: &str) -> String {
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    format!("{mantissa}e{:+03}", exponent.parse::<i64>().unwrap_or(0))
}

/// Go's `%g`: the `decimal` as it is, unless its exponent is below -4 or reaches `limit`.
pub(super) fn general(decimal: &str, limit: i64) -> String {
    let (sign, size) = decimal.split_at(usize::from(decimal.starts_with('-')));
    let digits = size.replace('.', "");
    let zeros = digits.len() - digits.trim_start_matches('0').len();
    let exponent = size.find('.').unwrap_or(size.len()) as i64 - zeros as i64 - 1;
    match digits.trim_matches('0').split_at_checked(1) {
        Some((first, rest)) if exponent < -4 || exponent >= limit => {
            format!("{sign}{first}{}{rest}e{exponent:+03}", if rest.is_empty() { "" } else { "." })
        }
        _ => decimal.into(),
    }
}
