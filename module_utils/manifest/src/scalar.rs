//! The type of a YAML scalar.
//!
//! The rule is kubectl's, except where PyYAML keeps text that kubectl would convert (`y`, `n`, `089`, `12e03`):
//! a playbook that works with kubernetes.core must go on sending the same.

use anyhow::{Result, anyhow, bail, ensure};
use base64::prelude::*;
use serde_json::Value;

/// The value of an unquoted, untagged scalar.
pub(crate) fn plain(text: &str) -> Result<Value> {
    if matches!(text.trim_start_matches(['+', '-']), ".inf" | ".Inf" | ".INF" | ".nan" | ".NaN" | ".NAN") {
        bail!("JSON has no infinity or NaN; put the value in quotes");
    }
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => true.into(),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => false.into(),
        _ => number(text).unwrap_or_else(|| text.into()),
    })
}

/// The value of an unquoted, untagged scalar by helm's rule, which is kubectl's without the exceptions for PyYAML.
pub(crate) fn plain_for_helm(text: &str) -> Result<Value> {
    let is_numeric = text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first));
    let is_infinite = matches!(text.strip_prefix(['+', '-']).unwrap_or(text), ".inf" | ".Inf" | ".INF");
    Ok(match text {
        "y" | "Y" => true.into(),
        "n" | "N" => false.into(),
        _ if !is_numeric || is_infinite || matches!(text, ".nan" | ".NaN" | ".NAN") => plain(text)?,
        _ => go_number(text).unwrap_or_else(|| text.into()),
    })
}

/// The value of a scalar that is tagged as a number or a boolean, for helm.
pub(crate) fn tagged_for_helm(text: &str) -> Result<Value> {
    let value = plain_for_helm(text)?;
    ensure!(value.is_number() || value.is_boolean(), "the value does not fit its tag");
    Ok(value)
}

/// An integer of 64 bits as Go writes it, or else a decimal fraction.
fn go_number(text: &str) -> Option<Value> {
    // After a leading point, Go takes an underscore between two digits alone.
    let is_between_digits = |(at, _): (usize, &str)| {
        text[..at].ends_with(|last: char| last.is_ascii_digit())
            && text[at + 1..].starts_with(|next: char| next.is_ascii_digit())
    };
    if text.starts_with('.') && !text.match_indices('_').all(is_between_digits) {
        return None;
    }
    let digits = text.replace('_', "").to_ascii_lowercase();
    let is_decimal = digits.chars().all(|character| character.is_ascii_digit() || "+-.e".contains(character));
    match number(&digits) {
        Some(integer) if !integer.is_f64() => Some(integer),
        _ if is_decimal => digits.parse().ok().and_then(from_float),
        _ => None,
    }
}

/// Whether helm and kubectl read `text`, without quotes, as a string.
pub fn is_text_for_helm(text: &str) -> bool {
    plain_for_helm(text).is_ok_and(|value| value.is_string())
}

/// The value of a scalar with a `!!tag`.
pub(crate) fn tagged(tag: &str, text: &str) -> Result<Value> {
    let value = match tag {
        "int" => number(text).filter(|number| !number.is_f64()),
        "float" => text.parse().ok().and_then(from_float),
        "bool" => plain(text).ok().filter(Value::is_boolean),
        "null" => Some(Value::Null),
        "binary" => {
            let bytes = BASE64_STANDARD.decode(text.split_whitespace().collect::<String>());
            bytes.ok().and_then(|bytes| String::from_utf8(bytes).ok()).map(Value::from)
        }
        _ => Some(text.into()),
    };
    value.ok_or_else(|| anyhow!("the value does not fit its tag !!{tag}"))
}

/// A number in one of YAML 1.1's forms, in which a leading zero means octal.
fn number(text: &str) -> Option<Value> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return None;
    }
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let digits = unsigned.replace('_', "");
    let (radix, body) = match digits.as_bytes() {
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', b'o', ..] => (8, &digits[2..]),
        [b'0', b'b', ..] => (2, &digits[2..]),
        bytes if bytes.contains(&b'.') => return from_float(fraction(&digits)? * f64::from(sign)),
        [b'0', _, ..] => (8, &digits[1..]),
        _ => (10, digits.as_str()),
    };
    if !body.chars().all(|digit| digit.is_digit(radix)) {
        return None;
    }
    let magnitude = i128::from_str_radix(body, radix).ok();
    match magnitude.and_then(|magnitude| serde_json::Number::from_i128(magnitude * i128::from(sign))) {
        Some(exact) => Some(exact.into()),
        // A decimal integer of more than 64 bits becomes a float, as in kubectl.
        None if radix == 10 => from_float(body.parse::<f64>().ok()? * f64::from(sign)),
        None => None,
    }
}

/// A number with a decimal point. PyYAML wants a sign in an exponent, so `1.5e3` is text.
fn fraction(digits: &str) -> Option<f64> {
    let signed_exponent = digits.split_once(['e', 'E']).is_none_or(|(_, exponent)| exponent.starts_with(['+', '-']));
    if signed_exponent { digits.parse().ok() } else { None }
}

/// `number` as JSON. A whole float becomes an integer, because the server refuses `replicas: 1.0`.
pub(crate) fn from_float(number: f64) -> Option<Value> {
    const LARGEST_EXACT: f64 = (1u64 << 53) as f64;
    if number.fract() == 0.0 && number.abs() <= LARGEST_EXACT {
        return Some((number as i64).into());
    }
    serde_json::Number::from_f64(number).map(Value::Number)
}
