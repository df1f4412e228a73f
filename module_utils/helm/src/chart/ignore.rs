//! A chart's `.helmignore`, by the rules of helm's loader. Its patterns are Go's, which no glob crate reads alike:
//! `[^a]` negates, `[!a]` and `{a,b}` are plain characters, and `\` escapes anywhere.

use std::ops::RangeInclusive;
use std::path::Path;
use std::str::Chars;

use anyhow::{Context, Result};

/// The rule that helm adds after the chart's own: hidden files directly in `templates/`.
const DEFAULT_RULE: &str = "templates/.?*";

/// The rules of one `.helmignore`.
pub struct IgnoreRules(Vec<Rule>);

struct Rule {
    /// The tokens of each name between the pattern's slashes.
    pattern: Vec<Vec<Token>>,
    /// Whether the pattern has a slash. One that has none is matched with the last name of a path, at any depth.
    is_about_whole_path: bool,
    /// Whether the pattern ends in a slash.
    is_for_folders: bool,
    /// Whether the pattern begins with `!`. In helm, unlike git, that ignores all that does not match.
    is_negated: bool,
}

enum Token {
    /// `*`, which matches any number of characters.
    AnyText,
    /// One character that is, or is not, in these ranges.
    Character { ranges: Vec<RangeInclusive<char>>, is_negated: bool },
}

impl IgnoreRules {
    /// Reads the `.helmignore` in the folder `chart`, which need not have one.
    pub fn of(chart: &Path) -> Result<Self> {
        let bytes = std::fs::read(chart.join(".helmignore")).unwrap_or_default();
        Self::parse(&String::from_utf8_lossy(&bytes))
    }

    fn parse(text: &str) -> Result<Self> {
        let lines = text.strip_prefix('\u{FEFF}').unwrap_or(text).lines().map(str::trim).chain([DEFAULT_RULE]);
        let mut rules = Vec::new();
        for (number, line) in (1..).zip(lines).filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
            let refusal = || format!(".helmignore, line {number}: helm takes neither ** nor an unfinished [ or \\");
            rules.push(Rule::parse(line).with_context(refusal)?);
        }
        Ok(Self(rules))
    }

    /// Whether helm ignores `path`, which is relative to the chart.
    pub fn matches(&self, path: &str, is_folder: bool) -> bool {
        let names: Vec<Vec<char>> = path.split('/').map(|name| name.chars().collect()).collect();
        self.0.iter().any(|rule| rule.matches(&names, is_folder) != rule.is_negated)
    }
}

impl Rule {
    fn parse(line: &str) -> Option<Self> {
        if line.contains("**") {
            return None;
        }
        let positive = line.strip_prefix('!').unwrap_or(line);
        let pattern = positive.strip_suffix('/').unwrap_or(positive);
        Some(Self {
            pattern: tokens(pattern.strip_prefix('/').unwrap_or(pattern))?,
            is_about_whole_path: pattern.contains('/'),
            is_for_folders: positive.ends_with('/'),
            is_negated: line.starts_with('!'),
        })
    }

    fn matches(&self, names: &[Vec<char>], is_folder: bool) -> bool {
        let names = if self.is_about_whole_path { names } else { &names[names.len() - 1..] };
        (is_folder || !self.is_for_folders)
            && names.len() == self.pattern.len()
            && names.iter().zip(&self.pattern).all(|(name, pattern)| name_matches(name, pattern))
    }
}

/// The tokens of each name in `pattern`; `None` for a pattern that Go's `filepath.Match` refuses.
fn tokens(pattern: &str) -> Option<Vec<Vec<Token>>> {
    let exactly = |character| Token::Character { ranges: vec![character..=character], is_negated: false };
    let mut names = vec![Vec::new()];
    let mut rest = pattern.chars();
    while let Some(character) = rest.next() {
        let token = match character {
            '/' => {
                names.push(Vec::new());
                continue;
            }
            '*' => Token::AnyText,
            '?' => Token::Character { ranges: Vec::new(), is_negated: true },
            '[' => character_class(&mut rest)?,
            '\\' => exactly(rest.next()?),
            other => exactly(other),
        };
        names.last_mut()?.push(token);
    }
    Some(names)
}

/// Reads what follows a `[`, up to and with its `]`.
fn character_class(rest: &mut Chars) -> Option<Token> {
    let take = |rest: &mut Chars, expected: char| rest.as_str().starts_with(expected) && rest.next().is_some();
    let member = |rest: &mut Chars| match rest.next()? {
        '-' | ']' => None,
        '\\' => rest.next(),
        other => Some(other),
    };
    let is_negated = take(rest, '^');
    let mut ranges = Vec::new();
    // A class has at least one member.
    while ranges.is_empty() || !take(rest, ']') {
        let low = member(rest)?;
        let high = if take(rest, '-') { member(rest)? } else { low };
        ranges.push(low..=high);
    }
    Some(Token::Character { ranges, is_negated })
}

fn name_matches(name: &[char], pattern: &[Token]) -> bool {
    // `matches_up_to[n]` says whether the tokens so far match the first `n` characters. Backtracking could take
    // exponential time on a pattern with many `*`.
    let mut matches_up_to = vec![false; name.len() + 1];
    matches_up_to[0] = true;
    for token in pattern {
        let Some(shortest) = matches_up_to.iter().position(|matches| *matches) else { return false };
        match token {
            Token::AnyText => matches_up_to[shortest..].fill(true),
            Token::Character { ranges, is_negated } => {
                for (index, character) in name.iter().enumerate().rev() {
                    let fits = ranges.iter().any(|range| range.contains(character)) != *is_negated;
                    matches_up_to[index + 1] = matches_up_to[index] && fits;
                }
                matches_up_to[0] = false;
            }
        }
    }
    matches_up_to[name.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_helm_ignores_is_ignored() {
        let ignored =
            IgnoreRules::parse("# drafts\r\n*.swp\n.git/\n/ci\n\n{a,b}.txt\n*.[Dd]ump\n[^a-c]x\n[!q]y\n\\*z").unwrap();
        for (path, is_folder, expected) in [
            ("templates/a.swp", false, true),
            ("templates/.hidden", false, true),
            ("templates/deep/.hidden", false, false),
            ("charts/part/.git", true, true),
            (".git", false, false),
            ("ci", true, true),
            ("templates/ci", true, false),
            ("a.txt", false, false),
            ("{a,b}.txt", false, true),
            ("db.Dump", false, true),
            ("dx", false, true),
            ("bx", false, false),
            ("qy", false, true),
            ("ay", false, false),
            ("*z", false, true),
            ("az", false, false),
        ] {
            assert_eq!(ignored.matches(path, is_folder), expected, "{path}");
        }
    }

    #[test]
    fn a_negation_ignores_all_else_and_a_faulty_pattern_is_refused_by_its_line() {
        let ignored = IgnoreRules::parse("!*.yaml").unwrap();
        assert!(!ignored.matches("a.yaml", false));
        assert!(ignored.matches("a.txt", false));
        for pattern in ["a/**", "[a", "[]a]", "a\\"] {
            assert!(
                IgnoreRules::parse(&format!("\n{pattern}")).err().unwrap().to_string().contains("line 2"),
                "{pattern}"
            );
        }
    }
}
