//! Hides secrets in a text.

use std::collections::BTreeMap;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

/// What stands in the place of a secret.
pub const MASK: &str = "********";
/// A word is searched for by this many bytes, and then compared whole. A search for whole keys takes long to build.
const BEGINNING: usize = 16;

/// Each place at which one of `words` stands in `text`, in one pass however many words there are.
pub fn places_of<'a>(words: impl IntoIterator<Item = &'a String>, text: &str) -> Vec<Range<usize>> {
    Finder::new(words, text.len()).places(text)
}

/// A search for many words, which can be used on many texts.
pub(crate) struct Finder<'w> {
    /// The search for the words' first bytes; `None` if those are too many for it, which takes billions of bytes.
    beginnings: Option<AhoCorasick>,
    /// The words that have each beginning, in the same order.
    words: Vec<Vec<&'w str>>,
}

impl<'w> Finder<'w> {
    /// A search for those of `words` that have at most `longest` bytes.
    pub fn new(words: impl IntoIterator<Item = &'w String>, longest: usize) -> Self {
        let mut by_beginning = BTreeMap::<_, Vec<_>>::new();
        for word in words.into_iter().filter(|word| !word.is_empty() && word.len() <= longest) {
            by_beginning.entry(&word.as_bytes()[..word.len().min(BEGINNING)]).or_default().push(word.as_str());
        }
        // The other kinds take longer to build than one search saves.
        let beginnings =
            AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(by_beginning.keys());
        Self { beginnings: beginnings.ok(), words: by_beginning.into_values().collect() }
    }

    pub fn places(&self, text: &str) -> Vec<Range<usize>> {
        // Where nothing can be searched for, the safe answer is to hide the whole text.
        let Some(beginnings) = &self.beginnings else { return std::iter::once(0..text.len()).collect() };
        let mut places = Vec::new();
        for found in beginnings.find_overlapping_iter(text) {
            let start = found.start();
            let whole = self.words[found.pattern()].iter().filter(|word| text[start..].starts_with(**word));
            places.extend(whole.map(|word| start..start + word.len()));
        }
        places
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_that_begin_alike_are_told_apart() {
        let words =
            ["a-long-beginning-\u{e9}-one", "a-long-beginning-\u{e9}-two", "a-long-beginnin\u{e9}"].map(String::from);
        let text = "a-long-beginning-\u{e9}-two, a-long-beginning-\u{e9}-six, a-long-beginnin\u{e8}";
        assert_eq!(cover(text, places_of(&words, text), &[]), text.replace(&words[1], MASK));
    }
}
