//! Functions of strings.

use regex::{Captures, Regex, RegexBuilder};
use unicode_segmentation::UnicodeSegmentation;

use super::{ANY, Arguments, Function, Outcome, fits};
use crate::value::Value;

pub(super) const ALL: &[Function] = &[
    ("chomp", 1, 1, |it| Ok(it.text(0)?.trim_end_matches(['\r', '\n']).into())),
    ("endswith", 2, 2, |it| Ok(it.text(0)?.ends_with(&*it.text(1)?).into())),
    ("indent", 2, 2, indent),
    ("join", 2, ANY, join),
    ("lower", 1, 1, |it| {
        Ok(it.text(0)?.chars().filter_map(|one| one.to_lowercase().next()).collect::<String>().into())
    }),
    ("regex", 2, 2, |it| matches(it, 1)?.pop().ok_or_else(|| "the pattern does not match".into())),
    ("regexall", 2, 2, |it| matches(it, usize::MAX).map(Value::list)),
    ("replace", 3, 3, replace),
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

/// Go's `\d`, `\w`, `\s` and `\b` know only ASCII, and its braces and nested brackets are often plain characters.
fn compile(pattern: &str) -> Outcome<Regex> {
    let (mut translated, mut in_class, mut rest) = (String::new(), false, pattern);
    while let Some(next) = rest.chars().next() {
        let through = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
        let escaped = rest.strip_prefix('\\').and_then(|after| after.chars().next());
        let (length, replacement) = match (next, escaped) {
            (_, Some('d')) => (2, Some("[0-9]")),
            (_, Some('D')) => (2, Some("[^0-9]")),
            (_, Some('w')) => (2, Some("[0-9A-Za-z_]")),
            (_, Some('W')) => (2, Some("[^0-9A-Za-z_]")),
            (_, Some('s')) => (2, Some("[\\t\\n\\f\\r ]")),
            (_, Some('S')) => (2, Some("[^\\t\\n\\f\\r ]")),
            (_, Some('b')) => (2, Some("(?-u:\\b)")),
            (_, Some('<')) => (2, Some("<")),
            (_, Some('>')) => (2, Some(">")),
            (_, Some('p' | 'P' | 'x')) if rest[2..].starts_with('{') => (through("}"), None),
            (_, Some(other)) => (1 + other.len_utf8(), None),
            ('[', _) if in_class && rest.starts_with("[:") => (through(":]"), None),
            ('[', _) if in_class => (1, Some("\\[")),
            ('[', _) => {
                in_class = true;
                (["[^]", "[]", "["].into_iter().find(|start| rest.starts_with(start)).map_or(1, str::len), None)
            }
            (']', _) => {
                in_class = false;
                (1, None)
            }
            ('&', _) => (1, Some("\\&")),
            ('~', _) => (1, Some("\\~")),
            ('{', _) if !rest[1..].starts_with(|digit: char| digit.is_ascii_digit()) => (1, Some("\\{")),
            _ => (next.len_utf8(), None),
        };
        translated.push_str(replacement.unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    RegexBuilder::new(&translated)
        .size_limit(1 << 20)
        .build()
        .map_err(|_| "the pattern is not a valid regular expression".into())
}

fn matches(it: &Arguments, most: usize) -> Outcome<Vec<Value>> {
    let (pattern, text) = (compile(&it.text(0)?)?, it.text(1)?);
    let names: Vec<_> = pattern.capture_names().flatten().collect();
    if !names.is_empty() && names.len() != pattern.captures_len() - 1 {
        return Err("the pattern mixes named and unnamed groups".into());
    }
    let mut size = 0;
    let describe = |found: Captures| {
        size += pattern.captures_len() * (found[0].len() + 16);
        fits(size)?;
        let groups = found.iter().skip(1).map(|group| group.map_or(Value::Null, |group| group.as_str().into()));
        Ok(match found.len() {
            1 => found[0].into(),
            _ if names.is_empty() => Value::tuple(groups),
            _ => Value::object(names.iter().map(|name| (*name).to_owned()).zip(groups)),
        })
    };
    pattern.captures_iter(&text).take(most).map(describe).collect()
}

fn replace(it: &Arguments) -> Outcome {
    let (text, old, new) = (it.text(0)?, it.text(1)?, it.text(2)?);
    let Some(pattern) = old.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        fits(text.matches(&*old).count().saturating_mul(new.len()))?;
        return Ok(text.replace(&*old, &new).into());
    };
    let (pattern, references) = (compile(pattern)?, new.matches('$').count());
    fits(pattern.find_iter(&text).map(|found| new.len() + references * found.len()).sum())?;
    Ok((*pattern.replace_all(&text, &*new)).into())
}
