//! Reads a file of `KEY=value` lines as `kubectl create --from-env-file` does.

use anyhow::{Result, anyhow, bail, ensure};

use crate::keys;

/// One line that sets a key.
#[derive(Debug, PartialEq)]
pub struct Line<'a> {
    /// The line's number, from 1.
    pub number: usize,
    /// What stands before the first `=`.
    pub key: &'a str,
    /// All that follows, with its quotes and spaces. `None` without a `=`: the variable of that name is meant.
    pub value: Option<&'a str>,
}

/// The lines that are neither blank nor comments. Errors begin with `origin`, and quote no value.
pub fn parse<'a>(origin: &str, bytes: &'a [u8]) -> Result<Vec<Line<'a>>> {
    let text = str::from_utf8(bytes).map_err(|_| anyhow!("{origin} is not UTF-8; save it in that encoding"))?;
    // kubectl takes such a file for one line, and loses the other keys.
    let has_old_breaks = !text.trim_end().contains('\n') && text.trim_end().contains('\r');
    ensure!(!has_old_breaks, "{origin} ends its lines with CR alone; save it with LF or CRLF");
    let mut lines = Vec::new();
    for (line, number) in text.strip_prefix('\u{feff}').unwrap_or(text).split('\n').zip(1..) {
        let line = line.strip_suffix('\r').unwrap_or(line).trim_start();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let mut parts = line.splitn(2, '=');
        let key = parts.next().unwrap_or_default();
        let value = parts.next();
        if !keys::is_allowed(key) || key.starts_with(|first: char| first.is_ascii_digit()) {
            // With nothing but base64's padding behind it, the line may be a piece of the value above.
            if value.is_none_or(|value| value.trim_matches('=').is_empty()) {
                bail!("{origin}, line {number}: it does not begin with a key; a value cannot span several lines");
            }
            bail!(
                "{origin}, line {number}: the key {key:?} is not allowed; a key has letters, digits, '-', '_' and '.', \
                 and begins with no digit"
            );
        }
        lines.push(Line { number, key, value });
    }
    Ok(lines)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_piece_of_a_value_is_not_quoted() {
        for piece in ["-----END KEY-----", "c2Vj/cmV0==", "9secret"] {
            let message = parse("a.env", format!("KEY=first\n{piece}").as_bytes()).unwrap_err().to_string();
            assert_eq!(message, "a.env, line 2: it does not begin with a key; a value cannot span several lines");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_value_comes_back_however_the_file_was_saved(
            pairs in prop::collection::vec(("[A-Z_][A-Z0-9_.-]{0,6}", "[ -~é]{0,12}"), 0..5),
            mark in "\u{feff}?",
            ending in "\r?\n( *(#[ -~]*)?\r?\n)?[ \t]?",
        ) {
            let text: String = pairs.iter().map(|(key, value)| format!("{key}={value}{ending}")).collect();
            let text = mark + &text;
            let read: Vec<_> = parse("a.env", text.as_bytes()).unwrap().iter().map(|line| (line.key, line.value)).collect();
            prop_assert_eq!(read, Vec::from_iter(pairs.iter().map(|(key, value)| (&**key, Some(&**value)))));
        }
    }
}
