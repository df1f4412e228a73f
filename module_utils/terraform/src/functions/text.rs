//! Functions of strings.

use unicode_segmentation::UnicodeSegmentation;

use super::definition::{Arguments, CallResult, Function, NO_LIMIT, check_size};
use crate::value::Value;

pub(super) const ALL: &[Function] = &[
    ("chomp", 1, 1, |args| Ok(args.string(0)?.trim_end_matches(['\r', '\n']).into())),
    ("endswith", 2, 2, |args| Ok(args.string(0)?.ends_with(&*args.string(1)?).into())),
    ("indent", 2, 2, indent),
    ("join", 2, NO_LIMIT, join),
    ("lower", 1, 1, |args| Ok(args.string(0)?.chars().map(lower).collect::<String>().into())),
    ("split", 2, 2, split),
    ("startswith", 2, 2, |args| Ok(args.string(0)?.starts_with(&*args.string(1)?).into())),
    ("strcontains", 2, 2, |args| Ok(args.string(0)?.contains(&*args.string(1)?).into())),
    ("strrev", 1, 1, |args| Ok(args.string(0)?.graphemes(true).rev().collect::<String>().into())),
    ("substr", 3, 3, substr),
    ("title", 1, 1, title),
    ("trim", 2, 2, |args| Ok(args.string(0)?.trim_matches(&*args.string(1)?.chars().collect::<Vec<_>>()).into())),
    ("trimprefix", 2, 2, trim_prefix),
    ("trimspace", 1, 1, |args| Ok(args.string(0)?.trim().into())),
    ("trimsuffix", 2, 2, trim_suffix),
    ("upper", 1, 1, |args| Ok(args.string(0)?.chars().map(upper).collect::<String>().into())),
];

fn trim_prefix(args: &Arguments) -> CallResult {
    let text = args.string(0)?;
    Ok(Value::String(text.strip_prefix(&*args.string(1)?).unwrap_or(&text).into()))
}

fn trim_suffix(args: &Arguments) -> CallResult {
    let text = args.string(0)?;
    Ok(Value::String(text.strip_suffix(&*args.string(1)?).unwrap_or(&text).into()))
}

/// The lower case of `character`. Go maps one character to one, so a dotted capital I loses its dot.
fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

/// The upper case of `character`. Go maps one character to one, so it leaves a sharp s alone.
fn upper(character: char) -> char {
    let mut upper = character.to_uppercase();
    if upper.len() == 1 { upper.next().unwrap_or(character) } else { character }
}

/// The title case of `character`. It differs from the upper case for four characters that each hold two letters.
fn capital(character: char) -> char {
    match upper(character) {
        'Ǆ' => 'ǅ',
        'Ǉ' => 'ǈ',
        'Ǌ' => 'ǋ',
        'Ǳ' => 'ǲ',
        other => other,
    }
}

fn title(args: &Arguments) -> CallResult {
    let separates = |one: char| if one.is_ascii() { !one.is_alphanumeric() && one != '_' } else { one.is_whitespace() };
    let text = args.string(0)?;
    let mut titled = String::new();
    let mut starts_word = true;
    for character in text.chars() {
        titled.push(if starts_word { capital(character) } else { character });
        starts_word = separates(character);
    }
    Ok(titled.into())
}

fn indent(args: &Arguments) -> CallResult {
    let width = usize::try_from(args[0].integer()?).map_err(|_| "the width is negative")?;
    let text = args.string(1)?;
    check_size(width.saturating_mul(text.matches('\n').count() + 1))?;
    Ok(text.replace('\n', &format!("\n{}", " ".repeat(width))).into())
}

fn join(args: &Arguments) -> CallResult {
    let separator = args.string(0)?;
    let mut parts = Vec::new();
    for position in 1..args.values.len() {
        parts.extend(args.strings(position)?);
    }
    check_size(parts.iter().map(|part| part.len() + separator.len()).sum())?;
    Ok(parts.join(&separator).into())
}

fn split(args: &Arguments) -> CallResult {
    let separator = args.string(0)?;
    let text = args.string(1)?;
    check_size(4 * text.matches(&*separator).count())?;
    // With an empty separator Rust gives an empty part at each end, and Go does not.
    Ok(Value::strings(text.split(&*separator).filter(|part| !separator.is_empty() || !part.is_empty())))
}

fn substr(args: &Arguments) -> CallResult {
    let text = args.string(0)?;
    let offset = args[1].integer()?;
    let length = args[2].integer()?;
    let start = if offset < 0 { offset + text.graphemes(true).count() as i64 } else { offset };
    // A negative length means all the rest, and so does a length of zero if the offset counts from the end.
    let takes_rest = length < 0 || (length == 0 && offset < 0);
    let length = if takes_rest { usize::MAX } else { length as usize };
    Ok(text.graphemes(true).skip(start.max(0) as usize).take(length).collect::<String>().into())
}
