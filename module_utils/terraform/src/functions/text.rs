//! Functions of strings.

use unicode_segmentation::UnicodeSegmentation;

use super::definition::{Arguments, CallResult, Function, NO_LIMIT, check_size};
use crate::types::ValueType;
use crate::value::Value;

pub(super) const ALL: &[Function] = &[
    ("chomp", 1, 1, |args| Ok(args.text(0)?.trim_end_matches(['\r', '\n']).into())),
    ("endswith", 2, 2, |args| Ok(args.text(0)?.ends_with(&*args.text(1)?).into())),
    ("indent", 2, 2, indent),
    ("join", 2, NO_LIMIT, join),
    ("lower", 1, 1, |args| {
        Ok(args.text(0)?.chars().filter_map(|one| one.to_lowercase().next()).collect::<String>().into())
    }),
    ("split", 2, 2, split),
    ("startswith", 2, 2, |args| Ok(args.text(0)?.starts_with(&*args.text(1)?).into())),
    ("strcontains", 2, 2, |args| Ok(args.text(0)?.contains(&*args.text(1)?).into())),
    ("strrev", 1, 1, |args| Ok(args.text(0)?.graphemes(true).rev().collect::<String>().into())),
    ("substr", 3, 3, substr),
    ("title", 1, 1, title),
    ("trim", 2, 2, |args| Ok(args.text(0)?.trim_matches(&*args.text(1)?.chars().collect::<Vec<_>>()).into())),
    ("trimprefix", 2, 2, |args| {
        Ok(Value::Text(args.text(0)?.strip_prefix(&*args.text(1)?).map_or(args.text(0)?, Into::into)))
    }),
    ("trimspace", 1, 1, |args| Ok(args.text(0)?.trim().into())),
    ("trimsuffix", 2, 2, |args| {
        Ok(Value::Text(args.text(0)?.strip_suffix(&*args.text(1)?).map_or(args.text(0)?, Into::into)))
    }),
    ("upper", 1, 1, |args| Ok(args.text(0)?.chars().map(upper).collect::<String>().into())),
];

/// Go maps one character to one, so it leaves a sharp s alone.
fn upper(letter: char) -> char {
    let mut upper = letter.to_uppercase();
    if upper.len() == 1 { upper.next().unwrap_or(letter) } else { letter }
}

/// Four characters that each hold two letters have a form of their own for the start of a word.
fn capital(letter: char) -> char {
    match upper(letter) {
        'Ǆ' => 'ǅ',
        'Ǉ' => 'ǈ',
        'Ǌ' => 'ǋ',
        'Ǳ' => 'ǲ',
        other => other,
    }
}

fn title(args: &Arguments) -> CallResult {
    let separates = |one: char| if one.is_ascii() { !one.is_alphanumeric() && one != '_' } else { one.is_whitespace() };
    let text = args.text(0)?;
    let letters = std::iter::once(' ').chain(text.chars()).zip(text.chars());
    Ok(letters.map(|(before, one)| if separates(before) { capital(one) } else { one }).collect::<String>().into())
}

fn indent(args: &Arguments) -> CallResult {
    let (width, text) = (usize::try_from(args[0].integer()?).map_err(|_| "the width is negative")?, args.text(1)?);
    check_size(width.saturating_mul(text.matches('\n').count() + 1))?;
    Ok(text.replace('\n', &format!("\n{}", " ".repeat(width))).into())
}

fn join(args: &Arguments) -> CallResult {
    let (separator, mut parts) = (args.text(0)?, Vec::new());
    for position in 1..args.values.len() {
        parts.extend(args.list(position, ValueType::Text)?.1.iter().map(Value::text).collect::<CallResult<Vec<_>>>()?);
    }
    check_size(parts.iter().map(|part| part.len() + separator.len()).sum())?;
    Ok(parts.join(&separator).into())
}

fn split(args: &Arguments) -> CallResult {
    let (separator, text) = (args.text(0)?, args.text(1)?);
    check_size(4 * text.matches(&*separator).count())?;
    Ok(Value::texts(text.split(&*separator).filter(|part| !separator.is_empty() || !part.is_empty())))
}

fn substr(args: &Arguments) -> CallResult {
    let (text, offset, length) = (args.text(0)?, args[1].integer()?, args[2].integer()?);
    let start = if offset < 0 { offset + text.graphemes(true).count() as i64 } else { offset };
    // From the end, Terraform takes a length of zero for all the rest.
    let length = usize::try_from(length).ok().filter(|length| *length > 0 || offset >= 0).unwrap_or(usize::MAX);
    Ok(text.graphemes(true).skip(start.max(0) as usize).take(length).collect::<String>().into())
}
