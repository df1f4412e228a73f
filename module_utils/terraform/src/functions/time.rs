//! Functions of timestamps.

use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Zoned};

use super::definition::{Arguments, CallResult, Function};
use crate::value::Value;

pub(super) const ALL: &[Function] =
    &[("formatdate", 2, 2, format_date), ("timeadd", 2, 2, add), ("timecmp", 2, 2, compare)];

pub(super) fn parse(text: &str) -> CallResult<Zoned> {
    let parsed = Pieces::parse(text).ok().and_then(|pieces| {
        pieces.date().to_datetime(pieces.time()?).to_zoned(TimeZone::fixed(pieces.to_numeric_offset()?)).ok()
    });
    parsed.ok_or_else(|| "expected an RFC 3339 timestamp".into())
}

pub(super) fn rfc3339(time: &Zoned) -> String {
    time.strftime(if time.offset() == Offset::UTC { "%Y-%m-%dT%H:%M:%SZ" } else { "%Y-%m-%dT%H:%M:%S%:z" }).to_string()
}

/// Parses a duration such as `1h30m`. Go takes the parts in any order, and jiff only from the largest unit down, so
/// each part is parsed alone.
fn duration(text: &str) -> Option<SignedDuration> {
    let is_numeric = |letter: char| letter.is_ascii_digit() || letter == '.';
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    let mut total = SignedDuration::ZERO;
    if rest == "0" {
        return Some(total);
    }
    loop {
        let (number, after) = rest.split_at(rest.find(|letter| !is_numeric(letter)).filter(|at| *at > 0)?);
        let (unit, later) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        if !["ns", "us", "µs", "ms", "s", "m", "h"].contains(&unit) {
            return None;
        }
        // Go takes `.5s` and `5.s`, and jiff wants a digit on each side of the point.
        let part = format!("0{}{unit}", number.trim_end_matches('.'));
        total = total.checked_add(part.parse().ok()?)?;
        rest = later;
        if rest.is_empty() {
            return if text.starts_with('-') { total.checked_neg() } else { Some(total) };
        }
    }
}

fn add(args: &Arguments) -> CallResult {
    let duration = duration(&args.string(1)?).ok_or("expected a duration such as 1h30m")?;
    let sum = parse(&args.string(0)?)?.checked_add(duration).map_err(|_| "the result is out of range")?;
    Ok(rfc3339(&sum).into())
}

fn compare(args: &Arguments) -> CallResult {
    let order = parse(&args.string(0)?)?.cmp(&parse(&args.string(1)?)?);
    Ok(Value::Number((order as i64).into()))
}

fn format_date(args: &Arguments) -> CallResult {
    let pattern = args.string(0)?;
    let time = parse(&args.string(1)?)?;
    let mut text = String::new();
    let mut letters = pattern.chars().peekable();
    let mut is_quoted = false;
    while let Some(letter) = letters.next() {
        if letter == '\'' {
            // Two quotes in a row stand for one.
            if letters.next_if_eq(&'\'').is_some() {
                text.push('\'');
            } else {
                is_quoted = !is_quoted;
            }
        } else if is_quoted || !letter.is_ascii_alphabetic() {
            text.push(letter);
        } else {
            let count = 1 + std::iter::from_fn(|| letters.next_if_eq(&letter)).count();
            let directive = directive(letter, count, time.offset() == Offset::UTC);
            text += &time.strftime(directive.ok_or("the format has an unknown sequence of letters")?).to_string();
        }
    }
    if is_quoted { Err("the format has an unclosed quote".into()) } else { Ok(text.into()) }
}

/// The `strftime` directive for `letter` written `count` times. An empty entry is a count without a meaning.
fn directive(letter: char, count: usize, is_utc: bool) -> Option<&'static str> {
    let by_count: &[&str] = match letter {
        'Y' => &["", "%y", "", "%Y"],
        'M' => &["%-m", "%m", "%b", "%B"],
        'D' => &["%-d", "%d"],
        'E' => &["", "", "%a", "%A"],
        'h' => &["%-H", "%H"],
        'H' => &["%-I", "%I"],
        'A' => &["", "%p"],
        'a' => &["", "%P"],
        'm' => &["%-M", "%M"],
        's' => &["%-S", "%S"],
        'Z' if is_utc => &["Z", "", "UTC", "%z", "%:z"],
        'Z' => &["%:z", "", "%z", "%z", "%:z"],
        _ => &[],
    };
    by_count.get(count - 1).copied().filter(|directive| !directive.is_empty())
}
