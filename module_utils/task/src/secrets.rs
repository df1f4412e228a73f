//! The texts that must not be shown, in each form in which a message may repeat them.

use std::collections::BTreeSet;
use std::ops::Range;

use serde_json::Value;

use crate::mask;

/// Masking a shorter secret would garble messages and give the secret away by its gaps.
const SHORTEST_SECRET: usize = 4;

/// A set of secrets, which can be found in a text.
#[derive(Default)]
pub struct Secrets {
    forms: BTreeSet<String>,
}

impl Secrets {
    /// Adds `secret`, and each of its lines.
    pub fn add(&mut self, secret: &str) {
        for part in secret.lines().chain([secret]).map(str::trim) {
            if part.len() < SHORTEST_SECRET {
                continue;
            }
            self.forms.insert(part.to_owned());
            // Servers quote what they refuse, with JSON's escapes.
            let quoted = Value::from(part).to_string();
            self.forms.insert(quoted[1..quoted.len() - 1].to_owned());
        }
    }

    /// Adds `secret` with its `encoded` form, which is longer, and is left out where the secret is too short to mask.
    pub fn add_with_encoding(&mut self, secret: &str, encoded: &str) {
        if secret.len() >= SHORTEST_SECRET {
            self.add(secret);
            self.add(encoded);
        }
    }

    /// Each place at which a secret stands in `text`.
    pub fn places_in(&self, text: &str) -> Vec<Range<usize>> {
        mask::places_of(&self.forms, text)
    }

    /// The part of `excerpt` that is left without the end of a secret at its start, and the start of one at its end.
    /// The range is reversed where those two overlap.
    pub(crate) fn between_cut_secrets(&self, excerpt: &str) -> Range<usize> {
        let mut start = 0;
        let mut end = excerpt.len();
        for secret in &self.forms {
            for (cut, _) in secret.char_indices() {
                let (head, tail) = secret.split_at(cut);
                // A whole line counts however short it is, since it is no accident that the excerpt begins with it.
                let is_whole_line = head.ends_with('\n') && excerpt.lines().next() == tail.lines().next();
                if excerpt.starts_with(tail) && (tail.len() >= SHORTEST_SECRET || is_whole_line) {
                    start = start.max(tail.len());
                }
                if head.len() >= SHORTEST_SECRET && excerpt.ends_with(head) {
                    end = end.min(excerpt.len() - head.len());
                }
            }
        }
        start..end
    }

    pub(crate) fn forms(&self) -> &BTreeSet<String> {
        &self.forms
    }
}
