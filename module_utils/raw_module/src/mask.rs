//! Hides secrets in a text.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

/// What stands in the place of a secret.
pub const MASK: &str = "********";

/// Each place at which one of `words` stands in `text`, in one pass however many words there are.
pub fn places_of<'a>(words: impl IntoIterator<Item = &'a String>, text: &str) -> Vec<Range<usize>> {
    Finder::new(words, text.len()).places(text)
}

/// A search for many words, which can be used on many texts. It has none where they are billions of bytes.
pub(crate) struct Finder(Option<AhoCorasick>);

impl Finder {
    /// It leaves out each word of more than `longest` bytes.
    pub fn new<'a>(words: impl IntoIterator<Item = &'a String>, longest: usize) -> Self {
        let possible = words.into_iter().filter(|word| !word.is_empty() && word.len() <= longest);
        // The other kinds take longer to build than one search saves.
        Self(AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(possible).ok())
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.0.as_ref().is_none_or(|words| words.find_overlapping_iter(text).next().is_some())
    }

    pub fn places(&self, text: &str) -> Vec<Range<usize>> {
        match &self.0 {
            Some(words) => words.find_overlapping_iter(text).map(|found| found.range()).collect(),
            // To hide all is the safe answer.
            None => std::iter::once(0..text.len()).collect(),
        }
    }
}

/// `text` with a mask over each of the `secret` places, except one that lies within a `readable` place.
pub fn cover(text: &str, mut secret: Vec<Range<usize>>, readable: &[Range<usize>]) -> String {
    // For each byte, the furthest end of a readable place that has begun by then.
    let mut readable_until = vec![0; text.len() + 1];
    for place in readable {
        readable_until[place.start] = readable_until[place.start].max(place.end);
    }
    for index in 1..readable_until.len() {
        readable_until[index] = readable_until[index].max(readable_until[index - 1]);
    }
    secret.retain(|place| readable_until[place.start] < place.end);
    secret.sort_by_key(|place| place.start);

    let mut masked = String::new();
    let mut done = 0;
    for place in secret {
        // Secrets that overlap share a mask.
        if place.start >= done {
            masked += &text[done..place.start];
            masked += MASK;
        }
        done = done.max(place.end);
    }
    masked + &text[done..]
}
