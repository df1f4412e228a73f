//! Functions of timestamps.

use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Zoned};

use super::definition::{Arguments, CallResult, Function};
use crate::value::Value;

pub(super) const ALL: &[Function] = &[
    ("formatdate", 2, 2, format_date),
    ("timeadd", 2, 2, add),
    ("timecmp", 2, 2, |args| Ok(Value::Number((parse(&args.text(0)?)?.cmp(&parse(&args.text(1)?)?) as i64).into()))),
];

pub(super) fn parse(text: &str) -> CallResult<Zoned> {
    let parsed = Pieces::parse(text).ok().and_then(|pieces| {
        pieces.date().to_datetime(pieces.time()?).to_zoned(TimeZone::fixed(pieces.to_numeric_offset()?)).ok()
    });
    parsed.ok_or_else(|| "expected an RFC 3339 timestamp".into())
}

pub(super) fn rfc3339(time: &Zoned) -> String {
    time.strftime(if time.offset() == Offset::UTC { "%Y-%m-%dT%H:%M:%SZ" } else { "%Y-%m-%dT%H:%M:%S%:z" }).to_string()
}

/// Go takes the parts in any order, and jiff only from the largest unit down.
fn duration(text: &str) -> Option<SignedDuration> {
    let is_numeric = |letter: char| letter.is_ascii_digit() || letter == '.';
    let (mut rest, mut total) = (text.strip_prefix(['+', '-']).unwrap_or(text), SignedDuration::ZERO);
    if rest == "0" {
        return Some(total);
    }
    loop {
        let (number, after) = rest.split_at(rest.find(|letter| !is_numeric(letter)).filter(|at| *at > 0)?);
        let (unit, later) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        ["ns", "us", "µs", "ms", "s", "m", "h"].contains(&unit).then_some(())?;
        total = total.checked_add(format!("0{}{unit}", number.trim_end_matches('.')).parse().ok()?)?;
        rest = later;
        if rest.is_empty() {
            return if text.starts_with('-') { total.checked_neg() } else { Some(total) };
        }
    }
}

fn add(args: &Arguments) -> CallResult {
    let duration = duration(&args.text(1)?).ok_or("expected a duration such as 1h30m")?;
    Ok(rfc3339(&parse(&args.text(0)?)?.checked_add(duration).map_err(|_| "the result is out of range")?).into())
}

fn format_date(args: &Arguments) -> CallResult {
    let (pattern, time) = (args.text(0)?, parse(&args.text(1)?)?);
    let (mut text, mut letters, mut is_quoted) = (String::new(), pattern.chars().peekable(), false);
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
