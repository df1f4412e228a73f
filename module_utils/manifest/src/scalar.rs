//! The type of a YAML scalar.
//!
//! The rule is kubectl's, except where PyYAML keeps text that kubectl would convert (`y`, `n`, `089`, `12e03`):
//! a playbook that works with kubernetes.core must go on sending the same.

use anyhow::{Result, anyhow, bail};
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

/// The same by helm's rule, which is kubectl's without the exceptions.
pub(crate) fn plain_for_helm(text: &str) -> Result<Value> {
    let digits = text.replace('_', "");
    let is_decimal = text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first))
        && digits.chars().all(|character| character.is_ascii_digit() || "+-.eE".contains(character));
    Ok(match (text, plain(text)?) {
        ("y" | "Y", _) => true.into(),
        ("n" | "N", _) => false.into(),
        (_, Value::String(text)) if is_decimal => digits.parse().ok().and_then(from_float).unwrap_or(text.into()),
        (_, value) => value,
    })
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
    match i128::from_str_radix(body, radix).ok().and_then(|size| serde_json::Number::from_i128(size * i128::from(sign)))
    {
        Some(exact) => Some(exact.into()),
        None if radix == 10 => from_float(body.parse::<f64>().ok()? * f64::from(sign)),
        None => None,
    }
}

/// PyYAML wants a sign in an exponent, so `1.5e3` is text.
fn fraction(digits: &str) -> Option<f64> {
    let signed_exponent = digits.split_once(['e', 'E']).is_none_or(|(_, exponent)| exponent.starts_with(['+', '-']));
    if signed_exponent { digits.parse().ok() } else { None }
}

/// A whole float becomes an integer: the server refuses `replicas: 1.0`.
pub(crate) fn from_float(number: f64) -> Option<Value> {
    const LARGEST_EXACT: f64 = (1u64 << 53) as f64;
    if number.fract() == 0.0 && number.abs() <= LARGEST_EXACT {
        return Some((number as i64).into());
    }
    serde_json::Number::from_f64(number).map(Value::Number)
}
