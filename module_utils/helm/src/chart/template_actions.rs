//! Splits a Go template into its actions, which are the parts between `{{` and `}}`.

use anyhow::Result;
use regex::Regex;

/// A string in an action may hold braces.
pub const STRING: &str = r#""(?:\\.|[^"\\])*"|`[^`]*`"#;
const OPENERS: [&str; 5] = ["if", "range", "with", "define", "block"];

pub struct Action<'a> {
    /// What is between the braces, without the marks that trim space.
    pub code: &'a str,
    /// The name of the `define` or the `block` that it lies in.
    pub definition: Option<&'a str>,
    /// The YAML key with which its line begins, if that is plain text.
    pub key: Option<&'a str>,
}

impl Action<'_> {
    /// Whether it prints something, and neither steers the template nor sets a variable.
    pub fn is_output(&self) -> bool {
        let mut words = self.code.split(|letter: char| letter.is_whitespace() || letter == '(');
        let first = words.next().unwrap_or_default();
        let is_assignment = first.starts_with('$') && self.code.contains('=');
        !OPENERS.contains(&first) && first != "else" && !is_assignment
    }
}

pub struct Splitter(Regex);

impl Splitter {
    pub fn new() -> Result<Self> {
        Ok(Self(Regex::new(&format!(r"(?s)\{{\{{(?:-?\s*/\*.*?\*/\s*-?|(?:{STRING}|.)*?)\}}\}}"))?))
    }

    pub fn actions<'a>(&self, template: &'a str) -> Vec<Action<'a>> {
        let mut actions = Vec::new();
        // For each block that is open, the definition that its inside lies in.
        let mut open: Vec<Option<&str>> = Vec::new();
        for found in self.0.find_iter(template) {
            let inside = &template[found.start() + 2..found.end() - 2];
            let code = inside.trim_start_matches('-').trim_end_matches('-').trim();
            let definition = open.last().copied().flatten();
            match code.split(|letter: char| !letter.is_ascii_alphabetic()).next().unwrap_or_default() {
                _ if code.starts_with("/*") => continue,
                "end" => drop(open.pop()),
                "define" | "block" => open.push(code.split('"').nth(1)),
                word if OPENERS.contains(&word) => open.push(definition),
                _ => {}
            }
            actions.push(Action { code, definition, key: key_before(&template[..found.start()]) });
        }
        actions
    }
}

/// The key of the last line of `text`, such as `name` in `  - name: web-`.
fn key_before(text: &str) -> Option<&str> {
    let line = text.rsplit('\n').next()?.trim_start_matches([' ', '-']);
    let (key, rest) = line.split_once(':')?;
    let key = key.trim_matches(['"', '\'']);
    let is_plain = key.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./".contains(letter));
    (is_plain && !key.is_empty() && (rest.is_empty() || rest.starts_with(' '))).then_some(key)
}
