//! Looks for a line in a log that comes in pieces.

use anyhow::{Result, anyhow};
use regex::bytes::Regex;

/// A regular expression that one line is to match, anywhere in it.
pub struct Pattern(Regex);

impl Pattern {
    /// Compiles `text`. The syntax is the regex crate's, which has no look-around and no backreferences.
    pub fn new(text: &str) -> Result<Self> {
        Regex::new(text).map(Self).map_err(|error| {
            // The regex crate draws the place of the fault over several lines, and names the cause in the last.
            let report = error.to_string();
            let cause = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
            anyhow!("{text} is not a regular expression that can be used: {cause}")
        })
    }

    pub(super) fn as_str(&self) -> &str {
        self.0.as_str()
    }

    fn matches(&self, line: &[u8]) -> bool {
        // A container with a terminal ends its lines with CRLF, which would defeat `$`.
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
    /// Appends the next `piece` of the log, up to the end of the first line that matches.
    pub fn add(&mut self, piece: &[u8], pattern: &Pattern) {
        for part in piece.split_inclusive(|byte| *byte == b'\n') {
            if self.is_found {
                return;
            }
            self.log.extend_from_slice(part);
            if let Some(line) = self.log[self.line_start..].strip_suffix(b"\n") {
                self.is_found = pattern.matches(line);
                self.line_start = self.log.len();
            }
        }
    }

    /// Ends the log, so that a last line without a line break counts too.
    pub fn end(&mut self, pattern: &Pattern) {
        let last = &self.log[self.line_start..];
        self.is_found |= !last.is_empty() && pattern.matches(last);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_found_wherever_the_pieces_are_cut() {
        let log = b"not ready\nready?\n\xff\nready\r\nlater\n";
        let pattern = Pattern::new("^ready$").unwrap();
        for size in 1..=log.len() {
            let mut search = Search::default();
            for piece in log.chunks(size) {
                search.add(piece, &pattern);
            }
            assert_eq!((search.is_found, search.log.as_slice()), (true, &log[..log.len() - 6]), "by {size}");
        }
    }

    #[test]
    fn a_line_without_a_break_counts_only_at_the_end() {
        let mut search = Search::default();
        let pattern = Pattern::new("^(ready)?$").unwrap();
        search.add(b"a\n", &pattern);
        search.end(&pattern);
        search.add(b"ready", &pattern);
        assert!(!search.is_found);
        search.end(&pattern);
        assert!(search.is_found);
    }
}
