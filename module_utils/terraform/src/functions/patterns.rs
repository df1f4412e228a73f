//! Functions of regular expressions.

use regex::{Captures, Regex, RegexBuilder};

use super::definition::{Arguments, CallResult, Function, check_size};
use crate::types::ValueType;
use crate::value::Value;

pub(super) const ALL: &[Function] = &[
    ("regex", 2, 2, |args| matches(args, 1)?.1.pop().ok_or_else(|| "the pattern does not match".into())),
    ("regexall", 2, 2, |args| matches(args, usize::MAX).map(|(member, found)| Value::list(member, found))),
    ("replace", 3, 3, replace),
];

/// Go's `\d`, `\w`, `\s` and `\b` know only ASCII, and its braces and nested brackets are often plain characters.
fn compile(pattern: &str) -> CallResult<Regex> {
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

/// The type of a match, and up to `most` matches.
fn matches(args: &Arguments, most: usize) -> CallResult<(ValueType, Vec<Value>)> {
    let (pattern, text) = (compile(&args.text(0)?)?, args.text(1)?);
    let names: Vec<_> = pattern.capture_names().flatten().collect();
    if !names.is_empty() && names.len() != pattern.captures_len() - 1 {
        return Err("the pattern mixes named and unnamed groups".into());
    }
    let unmatched = Value::null(ValueType::Text);
    // The first group is the whole match.
    let shaped = |mut groups: Vec<Value>| {
        let whole = groups.remove(0);
        match (groups.len(), names.len()) {
            (0, _) => whole,
            (_, 0) => Value::tuple(groups),
            _ => Value::object(names.iter().map(|name| (*name).to_owned()).zip(groups)),
        }
    };
    let mut size = 0;
    let describe = |found: Captures| {
        size += pattern.captures_len() * (found[0].len() + 16);
        check_size(size)?;
        Ok(shaped(found.iter().map(|group| group.map_or(unmatched.clone(), |it| it.as_str().into())).collect()))
    };
    let found = pattern.captures_iter(&text).take(most).map(describe).collect::<CallResult<_>>()?;
    Ok((ValueType::of(&shaped(vec![unmatched; pattern.captures_len()])), found))
}

fn replace(args: &Arguments) -> CallResult {
    let (text, old, new) = (args.text(0)?, args.text(1)?, args.text(2)?);
    let Some(pattern) = old.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        check_size(text.matches(&*old).count().saturating_mul(new.len()))?;
        return Ok(text.replace(&*old, &new).into());
    };
    let (pattern, references) = (compile(pattern)?, new.matches('$').count());
    check_size(pattern.find_iter(&text).map(|found| new.len() + references * found.len()).sum())?;
    Ok((*pattern.replace_all(&text, &*new)).into())
}
