//! Spellings that kubectl and helm take although YAML 1.2 forbids them, and the strict spelling of each.
//!
//! Both read YAML with a port of libyaml. Rust's safe port of it panics on some input, so the strict parser is used,
//! and the one place that it refuses is spelt anew.

use std::ops::Range;

use granit_parser::{ErrorKind, ScanError};

/// Rewrites the place in `text` that `error` is about. Returns false if kubectl and helm refuse it too.
pub(crate) fn respell(text: &mut String, error: &ScanError) -> bool {
    let Some(at) = error.marker().byte_offset() else { return false };
    let Some((range, spelling)) = strict_spelling(text, at, error.kind()) else { return false };
    text.replace_range(range, &spelling);
    true
}

/// The part of `text` to replace for an error of this `kind` at the offset `at`, and its replacement.
fn strict_spelling(text: &str, at: usize, kind: &ErrorKind) -> Option<(Range<usize>, String)> {
    let space_at = |place: usize| (place..place, " ".to_owned());
    match kind {
        // "text"# comment
        ErrorKind::CommentNotSeparated => Some(space_at(at)),
        // [-]
        ErrorKind::PlainScalarStartsWithDashFlowIndicator => Some((at..at + 1, "'-'".into())),
        // "it\'s"
        ErrorKind::UnknownQuotedScalarEscape => escaped_apostrophe(text, at).map(|at| (at..at + 2, "'".into())),
        ErrorKind::SimpleKeyExpected => level_block_header(text, at).or_else(|| alias_colon(text, at)).map(space_at),
        ErrorKind::UnknownAnchor => alias_colon(text, at).map(space_at),
        _ => None,
    }
}

/// Where `\'` is within the double-quoted scalar that begins at `start`.
fn escaped_apostrophe(text: &str, start: usize) -> Option<usize> {
    let mut characters = text.get(start..)?.char_indices().skip(1);
    while let Some((offset, character)) = characters.next() {
        if character == '"' {
            break;
        }
        if character == '\\' && characters.next()?.1 == '\'' {
            return Some(start + offset);
        }
    }
    None
}

/// `at`, if a `|` or a `>` begins its line there, beneath a key that lacks its value. `toYaml | nindent` leaves one so.
fn level_block_header(text: &str, at: usize) -> Option<usize> {
    let (before, rest) = text.split_at_checked(at)?;
    let begins_line = before.trim_end_matches(' ').ends_with('\n');
    let mut earlier_lines = before.lines().rev().map(|line| line.split(" #").next().unwrap_or(line).trim());
    let previous = earlier_lines.find(|line| !line.is_empty() && !line.starts_with('#'))?;
    let is_block_header = rest.starts_with(['|', '>']) && begins_line && previous.ends_with([':', '-']);
    if is_block_header { Some(at) } else { None }
}

/// Where the colon of `*name:` is, which YAML 1.2 takes for a part of the name.
fn alias_colon(text: &str, at: usize) -> Option<usize> {
    let name = text.get(at..)?.strip_prefix('*')?;
    let length = name.find(|letter: char| !letter.is_ascii_alphanumeric() && !"-_".contains(letter))?;
    if length > 0 && name[length..].starts_with(':') { Some(at + 1 + length) } else { None }
}
