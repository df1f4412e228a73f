//! Splits text as Python does, since playbooks were written against that.

use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use serde::{Serialize, Serializer};

/// The words of a command, as `shlex.split` finds them. The shlex crate differs: it drops what follows a `#`, and
/// the backslash of `"\$"`.
pub fn split(command: &str) -> Result<Vec<String>> {
    let mut words = Vec::new();
    // `None` between words, so that `''` can be a word of its own.
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut characters = command.chars();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (None, ' ' | '\t' | '\r' | '\n') => words.extend(word.take()),
            (None, '\'' | '"') => {
                quote = Some(character);
                word.get_or_insert_default();
            }
            (Some(open), _) if open == character => quote = None,
            (None | Some('"'), '\\') => {
                let escaped = characters.next().context("command ends with a backslash")?;
                let word = word.get_or_insert_default();
                // Inside double quotes, a backslash escapes only a quote or another backslash.
                if quote.is_some() && !matches!(escaped, '"' | '\\') {
                    word.push('\\');
                }
                word.push(escaped);
            }
            _ => word.get_or_insert_default().push(character),
        }
    }
    ensure!(quote.is_none(), "command has no closing quotation mark");
    words.extend(word);
    ensure!(!words.is_empty(), "command is empty");
    Ok(words)
}

/// A command's output or a log, as text. Bytes that are not UTF-8 become U+FFFD.
pub struct Text(Rc<String>);

/// The lines of a [`Text`]. They are cut while the reply is written, since a list would take many times the memory.
pub enum Lines {
    /// The lines that `str.splitlines` finds.
    AtAnyBreak(Rc<String>),
    /// The parts that `str.split("\n")` finds, with an empty one after a final newline.
    AtNewlines(Rc<String>),
}

impl Text {
    pub fn new(bytes: Vec<u8>) -> Self {
        let text = String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
        Self(Rc::new(text))
    }

    pub fn lines(&self) -> Lines {
        Lines::AtAnyBreak(self.0.clone())
    }

    pub fn split_at_newlines(&self) -> Lines {
        Lines::AtNewlines(self.0.clone())
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

impl Serialize for Lines {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::AtAnyBreak(text) => serializer.collect_seq(lines(text)),
            Self::AtNewlines(text) => serializer.collect_seq(text.split('\n')),
        }
    }
}

/// `str.splitlines`, which knows more line breaks than [`str::lines`].
fn lines(mut rest: &str) -> impl Iterator<Item = &str> {
    const BREAKS: [char; 10] = ['\n', '\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}'];
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let (line, after) = rest.split_at(rest.find(BREAKS).unwrap_or(rest.len()));
        rest = after.strip_prefix("\r\n").or_else(|| after.strip_prefix(BREAKS)).unwrap_or(after);
        Some(line)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_those_of_python() -> Result<()> {
        assert_eq!(split(r#" a #b '' c\ d"e"'\' "\$x\"\\" "#)?, ["a", "#b", "", r"c de\", r#"\$x"\"#]);
        assert!(["a 'b", "a\\", " "].into_iter().all(|command| split(command).is_err()));
        Ok(())
    }

    #[test]
    fn lines_are_those_of_python() {
        assert_eq!(Vec::from_iter(lines("a\r\n\nb\rc\n")), ["a", "", "b", "c"]);
        assert_eq!(Vec::from_iter(lines("\r\r\n\u{2028}a")), ["", "", "", "a"]);
        assert_eq!(lines("").count(), 0);
    }
}
