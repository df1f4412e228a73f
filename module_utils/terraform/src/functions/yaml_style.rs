//! Where the YAML that kubectl's library writes differs from that of `yamlencode`.

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::Regex;

use super::yaml_reader;
use crate::value::{Entries, Value};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// Every string is in double quotes.
    Terraform,
    /// A string is in quotes only where it needs them, and keys are in natural order.
    Kubectl,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quotes {
    None,
    Single,
    Double,
}

impl Style {
    /// The quotes for a string that is not written as a block scalar.
    pub fn quotes(self, text: &str) -> Quotes {
        // YAML 1.1 reads `1:30` as a number.
        static BASE_60: LazyLock<Option<Regex>> =
            LazyLock::new(|| Regex::new(r"^[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?$").ok());
        if self == Self::Terraform
            || text.contains(|character| is_break(character) || !is_printable(character))
            || !manifest::is_text_for_helm(text)
            || yaml_reader::timestamp(text).is_some()
            || BASE_60.as_ref().is_some_and(|pattern| pattern.is_match(text))
        {
            return Quotes::Double;
        }
        let spaced = format!("{text} ");
        let looks_like_syntax = text.starts_with(|first| " #,[]{}&*!|>'\"%@`".contains(first))
            || ["---", "...", "- ", "? "].iter().any(|mark| spaced.starts_with(mark))
            || spaced.contains(": ")
            || text.contains(" #")
            || text.ends_with(' ');
        if looks_like_syntax { Quotes::Single } else { Quotes::None }
    }

    /// The entries in the order in which they are written.
    pub fn ordered(self, entries: &Entries) -> Vec<(&String, &Value)> {
        let mut ordered: Vec<(&String, &Value)> = Vec::new();
        // `sort_by` may panic on an order that is not total, and this one is not.
        for entry in entries {
            let is_before = |(key, _): &(&String, _)| self == Self::Terraform || natural_order(key, entry.0).is_lt();
            ordered.insert(ordered.partition_point(is_before), entry);
        }
        ordered
    }
}

/// The order of keys in kubectl's YAML: letters come after all else, and a run of digits counts as its number.
fn natural_order(one: &str, other: &str) -> Ordering {
    let Some(((at, _), _)) = one.char_indices().zip(other.chars()).find(|((_, left), right)| left != right) else {
        return one.len().cmp(&other.len());
    };
    let mut shared_digits = one[..at].chars().rev().take_while(char::is_ascii_digit);
    // After a shared digit other than zero, a zero is no leading zero, and must count.
    let is_within_number = shared_digits.any(|digit| digit != '0');
    let rank = |text: &str| {
        let first = text.chars().next();
        let digits = text.bytes().take_while(u8::is_ascii_digit);
        let add = |number: u64, digit: u8| number.saturating_mul(10).saturating_add((digit - b'0').into());
        (
            first.is_some_and(char::is_alphabetic),
            digits.clone().fold(is_within_number.into(), add),
            digits.count(),
            first,
        )
    };
    rank(&one[at..]).cmp(&rank(&other[at..]))
}

pub(super) fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

pub(super) fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{A0}'..='\u{FFFD}') && character != '\u{FEFF}'
}
