//! Functions of strings.

use unicode_segmentation::UnicodeSegmentation;

use super::definition::{ANY, Arguments, Function, Outcome, fits};
use crate::value::Value;

pub(super) const ALL: &[Function] = &[
    ("chomp", 1, 1, |it| Ok(it.text(0)?.trim_end_matches(['\r', '\n']).into())),
    ("endswith", 2, 2, |it| Ok(it.text(0)?.ends_with(&*it.text(1)?).into())),
    ("indent", 2, 2, indent),
    ("join", 2, ANY, join),
    ("lower", 1, 1, |it| {
        Ok(it.text(0)?.chars().filter_map(|one| one.to_lowercase().next()).collect::<String>().into())
    }),
    ("split", 2, 2, split),
    ("startswith", 2, 2, |it| Ok(it.text(0)?.starts_with(&*it.text(1)?).into())),
    ("strcontains", 2, 2, |it| Ok(it.text(0)?.contains(&*it.text(1)?).into())),
    ("strrev", 1, 1, |it| Ok(it.text(0)?.graphemes(true).rev().collect::<String>().into())),
    ("substr", 3, 3, substr),
    ("title", 1, 1, title),
    ("trim", 2, 2, |it| Ok(it.text(0)?.trim_matches(&*it.text(1)?.chars().collect::<Vec<_>>()).into())),
    ("trimprefix", 2, 2, |it| Ok(Value::Text(it.text(0)?.strip_prefix(&*it.text(1)?).map_or(it.text(0)?, Into::into)))),
    ("trimspace", 1, 1, |it| Ok(it.text(0)?.trim().into())),
    ("trimsuffix", 2, 2, |it| Ok(Value::Text(it.text(0)?.strip_suffix(&*it.text(1)?).map_or(it.text(0)?, Into::into)))),
    ("upper", 1, 1, |it| Ok(it.text(0)?.chars().map(upper).collect::<String>().into())),
];

/// Go maps one character to one, so it leaves a sharp s alone.
fn upper(letter: char) -> char {
    let mut upper = letter.to_uppercase();
    if upper.len() == 1 { upper.next().unwrap_or(letter) } else { letter }
}

fn title(it: &Arguments) -> Outcome {
    let separates = |one: char| if one.is_ascii() { !one.is_alphanumeric() && one != '_' } else { one.is_whitespace() };
    let text = it.text(0)?;
    let letters = std::iter::once(' ').chain(text.chars()).zip(text.chars());
    Ok(letters.map(|(before, one)| if separates(before) { upper(one) } else { one }).collect::<String>().into())
}

fn indent(it: &Arguments) -> Outcome {
    let (width, text) = (usize::try_from(it[0].whole()?).map_err(|_| "the width is negative")?, it.text(1)?);
    fits(width.saturating_mul(text.matches('\n').count() + 1))?;
    Ok(text.replace('\n', &format!("\n{}", " ".repeat(width))).into())
}

fn join(it: &Arguments) -> Outcome {
    let (separator, mut parts) = (it.text(0)?, Vec::new());
    for list in &it.values[1..] {
        parts.extend(list.items()?.iter().map(Value::text).collect::<Outcome<Vec<_>>>()?);
    }
    fits(parts.iter().map(|part| part.len() + separator.len()).sum())?;
    Ok(parts.join(&separator).into())
}

fn split(it: &Arguments) -> Outcome {
    let (separator, text) = (it.text(0)?, it.text(1)?);
    fits(4 * text.matches(&*separator).count())?;
    Ok(Value::list(text.split(&*separator).filter(|part| !separator.is_empty() || !part.is_empty()).map(Value::from)))
}

fn substr(it: &Arguments) -> Outcome {
    let (text, offset, length) = (it.text(0)?, it[1].whole()?, it[2].whole()?);
    let start = if offset < 0 { offset + text.graphemes(true).count() as i64 } else { offset };
    let length = usize::try_from(length).unwrap_or(usize::MAX);
    Ok(text.graphemes(true).skip(start.max(0) as usize).take(length).collect::<String>().into())
}
