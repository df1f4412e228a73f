//! Looks for a line in a log that comes in pieces.

use anyhow::{Result, anyhow};
use regex::bytes::Regex;

/// A regular expression that one line is to match, anywhere in it.
pub struct Pattern(Regex);

impl Pattern {
    /// The syntax is the regex crate's, which has no look-around and no backreferences.
    pub fn new(text: &str) -> Result<Self> {
        Regex::new(text).map(Self).map_err(|error| {
            // The lines before the last draw the place of the fault.
            let words = error.to_string();
            let cause = words.lines().last().unwrap_or_default().trim_start_matches("error: ");
            anyhow!("{text} is not a regular expression that can be used: {cause}")
        })
    }

    pub(super) fn as_str(&self) -> &str {
        self.0.as_str()
    }

    fn is_in(&self, line: &[u8]) -> bool {
        self.0.is_match(line.strip_suffix(b"\r").unwrap_or(line))
    }
}

/// A log, up to its first line that matches.
#[derive(Default)]
pub struct Search {
    pub log: Vec<u8>,
    pub is_found: bool,
    /// Where the line begins that has not ended yet.
    line_start: usize,
}

impl Search {
    pub fn add(&mut self, piece: &[u8], pattern: &Pattern) {
        for part in piece.split_inclusive(|byte| *byte == b'\n') {
            if self.is_found {
                return;
            }
            self.log.extend_from_slice(part);
            if let Some(line) = self.log[self.line_start..].strip_suffix(b"\n") {
                self.is_found = pattern.is_in(line);
                self.line_start = self.log.len();
            }
        }
    }

    /// The log has ended, so a last line without a break counts.
    pub fn end(&mut self, pattern: &Pattern) {
        let last = &self.log[self.line_start..];
        self.is_found |= !last.is_empty() && pattern.is_in(last);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_found_wherever_the_pieces_are_cut() {
        let (log, pattern) = (b"not ready\nready?\n\xff\nready\r\nlater\n", Pattern::new("^ready$").unwrap());
        for size in 1..=log.len() {
            let mut search = Search::default();
            log.chunks(size).for_each(|piece| search.add(piece, &pattern));
            assert_eq!((search.is_found, search.log.as_slice()), (true, &log[..log.len() - 6]), "by {size}");
        }
    }

    #[test]
    fn a_line_without_a_break_counts_only_at_the_end() {
        let (mut search, pattern) = (Search::default(), Pattern::new("^(ready)?$").unwrap());
        search.add(b"a\n", &pattern);
        search.end(&pattern);
        search.add(b"ready", &pattern);
        assert!(!search.is_found);
        search.end(&pattern);
        assert!(search.is_found);
    }
}
