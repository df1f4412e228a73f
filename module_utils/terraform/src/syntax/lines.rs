//! Turns offsets in a text into lines.

use crate::error::Location;

/// Finds the line of an offset in a text that begins at a known place.
pub(super) struct LineIndex<'a> {
    pub text: &'a str,
    pub start: &'a Location,
    /// The offset of each line feed.
    breaks: Vec<usize>,
}

impl<'a> LineIndex<'a> {
    pub fn new(text: &'a str, start: &'a Location) -> Self {
        Self { text, start, breaks: text.match_indices('\n').map(|(offset, _)| offset).collect() }
    }

    pub fn location(&self, offset: usize) -> Location {
        Location {
            file: self.start.file.clone(),
            line: self.start.line + self.breaks.partition_point(|at| *at < offset),
        }
    }
}
