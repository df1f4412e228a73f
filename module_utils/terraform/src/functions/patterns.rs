//! Functions of regular expressions.

use regex::{Match, Regex, RegexBuilder};

use super::definition::{Arguments, CallResult, Function, List, check_size};
use crate::types::ValueType;
use crate::value::Value;

pub(super) const ALL: &[Function] = &[
    ("regex", 2, 2, |args| matches(args, 1)?.items.pop().ok_or_else(|| "the pattern does not match".into())),
    ("regexall", 2, 2, |args| matches(args, usize::MAX).map(|found| Value::list(found.member, found.items))),
    ("replace", 3, 3, replace),
];

/// Compiles a pattern in Go's syntax. There `\d`, `\w`, `\s` and `\b` know only ASCII, and braces and nested brackets
/// are often plain characters.
fn compile(pattern: &str) -> CallResult<Regex> {
    let mut translated = String::new();
    let mut in_class = false;
    let mut rest = pattern;
    while let Some(next) = rest.chars().next() {
        let through = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
        let escaped = rest.strip_prefix('\\').and_then(|after| after.chars().next());
        // How many bytes of the pattern come next, and what the regex crate needs in their place, if anything.
        let (length, replacement) = match (next, escaped) {
            (_, Some('d')) => (2, Some("[0-9]")),
            (_, Some('D')) => (2, Some("[^0-9]")),
            (_, Some('w')) => (2, Some("[0-9A-Za-z_]")),
            (_, Some('W')) => (2, Some("[^0-9A-Za-z_]")),
            (_, Some('s')) => (2, Some("[\\t\\n\\f\\r ]")),
            (_, Some('S')) => (2, Some("[^\\t\\n\\f\\r ]")),
            (_, Some('b')) => (2, Some("(?-u:\\b)")),
            // The regex crate takes these two for word boundaries.
            (_, Some('<')) => (2, Some("<")),
            (_, Some('>')) => (2, Some(">")),
            (_, Some('p' | 'P' | 'x')) if rest[2..].starts_with('{') => (through("}"), None),
            (_, Some(other)) => (1 + other.len_utf8(), None),
            ('[', _) if in_class && rest.starts_with("[:") => (through(":]"), None),
            ('[', _) if in_class => (1, Some("\\[")),
            ('[', _) => {
                in_class = true;
                // A `]` that comes first in a class is a member, and does not close it.
                (["[^]", "[]", "["].into_iter().find(|start| rest.starts_with(start)).map_or(1, str::len), None)
            }
            (']', _) => {
                in_class = false;
                (1, None)
            }
            // Within a class, the regex crate takes `&&` and `~~` for operations on sets.
            ('&', _) => (1, Some("\\&")),
            ('~', _) => (1, Some("\\~")),
            ('{', _) if !rest[1..].starts_with(|digit: char| digit.is_ascii_digit()) => (1, Some("\\{")),
            _ => (next.len_utf8(), None),
        };
        translated.push_str(replacement.unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    // The error of the regex crate quotes the pattern, which may be a secret.
    RegexBuilder::new(&translated)
        .size_limit(1 << 20)
        .build()
        .map_err(|_| "the pattern is not a valid regular expression".into())
}

/// Up to `most` matches. Each is a string, or a tuple or an object of its groups if the pattern has any.
fn matches(args: &Arguments, most: usize) -> CallResult<List> {
    let pattern = compile(&args.string(0)?)?;
    let text = args.string(1)?;
    let names: Vec<_> = pattern.capture_names().flatten().collect();
    if !names.is_empty() && names.len() != pattern.captures_len() - 1 {
        return Err("the pattern mixes named and unnamed groups".into());
    }
    let unmatched = Value::null(ValueType::String);
    // The first group is the whole match.
    let shaped = |mut groups: Vec<Value>| {
        let whole = groups.remove(0);
        match (groups.len(), names.len()) {
            (0, _) => whole,
            (_, 0) => Value::tuple(groups),
            _ => Value::object(names.iter().map(|name| (*name).to_owned()).zip(groups)),
        }
    };
    let group_value = |group: Option<Match>| match group {
        Some(group) => group.as_str().into(),
        None => unmatched.clone(),
    };
    let mut items = Vec::new();
    let mut size = 0;
    for found in pattern.captures_iter(&text).take(most) {
        size += pattern.captures_len() * (found[0].len() + 16);
        check_size(size)?;
        items.push(shaped(found.iter().map(group_value).collect()));
    }
    let member = ValueType::of(&shaped(vec![unmatched; pattern.captures_len()]));
    Ok(List { member, items })
}

fn replace(args: &Arguments) -> CallResult {
    let text = args.string(0)?;
    let old = args.string(1)?;
    let new = args.string(2)?;
    // Only a substring between slashes is a regular expression.
    let Some(pattern) = old.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        check_size(text.matches(&*old).count().saturating_mul(new.len()))?;
        return Ok(text.replace(&*old, &new).into());
    };
    let pattern = compile(pattern)?;
    let references = new.matches('$').count();
    // Each `$` in the replacement may stand for the whole match.
    check_size(pattern.find_iter(&text).map(|found| new.len() + references * found.len()).sum())?;
    Ok((*pattern.replace_all(&text, &*new)).into())
}
