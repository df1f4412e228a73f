//! Splits a Go template into its actions, which are the parts between `{{` and `}}`, and finds the YAML keys that each
//! can affect.

use anyhow::Result;
use regex::Regex;

/// A string in an action may hold braces.
pub const STRING: &str = r#""(?:\\.|[^"\\])*"|`[^`]*`"#;
const CONDITIONS: [&str; 3] = ["if", "range", "with"];

pub struct Action<'a> {
    /// What is between the braces, without the marks that trim space.
    pub code: &'a str,
    /// The name of the `define` or the `block` that it lies in.
    pub definition: Option<&'a str>,
    /// The keys beneath which all its effects lie; `None` if they may lie anywhere.
    pub keys: Option<Vec<&'a str>>,
}

/// An `if`, a `define` or the like, whose `end` has not come yet.
struct OpenBlock<'a> {
    /// The definition that its inside lies in.
    definition: Option<&'a str>,
    /// Where its inside begins.
    start: usize,
    /// The numbers of the actions that decide what it prints.
    conditions: Vec<usize>,
}

pub struct Splitter(Regex);

impl Splitter {
    pub fn new() -> Result<Self> {
        Ok(Self(Regex::new(&format!(r"(?s)\{{\{{(?:-?\s*/\*.*?\*/\s*-?|(?:{STRING}|.)*?)\}}\}}"))?))
    }

    pub fn actions<'a>(&self, template: &'a str) -> Vec<Action<'a>> {
        let mut actions: Vec<Action> = Vec::new();
        let mut open: Vec<OpenBlock> = Vec::new();
        for found in self.0.find_iter(template) {
            let code = code_of(found.as_str());
            let definition = open.last().and_then(|block| block.definition);
            let mut keys = None;
            match first_word(code) {
                // Neither prints anything.
                _ if code.starts_with("/*") => continue,
                "fail" => continue,
                "define" | "block" => {
                    open.push(OpenBlock {
                        definition: code.split('"').nth(1),
                        start: found.end(),
                        conditions: Vec::new(),
                    });
                }
                word if CONDITIONS.contains(&word) => {
                    open.push(OpenBlock { definition, start: found.end(), conditions: vec![actions.len()] });
                }
                "else" => open.last_mut().into_iter().for_each(|block| block.conditions.push(actions.len())),
                "end" => {
                    let Some(block) = open.pop() else { continue };
                    let keys = keys_of_block(&template[block.start..found.start()]);
                    block.conditions.into_iter().for_each(|number| actions[number].keys.clone_from(&keys));
                }
                _ if code.starts_with('$') && code.contains('=') => {}
                _ => {
                    let line = template[..found.start()].rsplit('\n').next().unwrap_or_default();
                    keys = key_of(line.trim_start_matches([' ', '-'])).map(|key| vec![key]);
                }
            }
            actions.push(Action { code, definition, keys });
        }
        actions
    }
}

fn code_of(action: &str) -> &str {
    action.trim_start_matches(['{', '-']).trim_end_matches(['}', '-']).trim()
}

fn first_word(code: &str) -> &str {
    code.split(|letter: char| !letter.is_ascii_alphabetic()).next().unwrap_or_default()
}

/// The key with which `line` begins, if that is plain text.
fn key_of(line: &str) -> Option<&str> {
    let (key, rest) = line.split_once(':')?;
    let key = key.trim_matches(['"', '\'']);
    let is_plain = key.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./".contains(letter));
    (is_plain && !key.is_empty() && (rest.is_empty() || rest.starts_with(' '))).then_some(key)
}

/// The keys of a block that holds whole entries of one mapping, and nothing else.
fn keys_of_block(inside: &str) -> Option<Vec<&str>> {
    let (rest_of_first_line, lines) = inside.split_once('\n')?;
    let (lines, start_of_last_line) = lines.rsplit_once('\n').unwrap_or(("", lines));
    if !rest_of_first_line.trim().is_empty() || !start_of_last_line.trim().is_empty() {
        return None;
    }
    let mut keys = Vec::new();
    let mut indent_of_keys = None;
    for line in lines.lines().filter(|line| !prints_nothing(line.trim())) {
        let indent = indent_of(line)?;
        let indent_of_keys = *indent_of_keys.get_or_insert(indent);
        if indent < indent_of_keys {
            return None;
        }
        // The items of a list may be level with their key.
        let is_item = !keys.is_empty() && line.trim_start().starts_with("- ");
        if indent == indent_of_keys && !is_item {
            keys.push(key_of(line.trim())?);
        }
    }
    // With its kind, the block holds a whole object.
    (!keys.contains(&"kind")).then_some(keys)
}

fn prints_nothing(line: &str) -> bool {
    if !line.starts_with("{{") || !line.ends_with("}}") || line.matches("{{").count() > 1 {
        return line.is_empty();
    }
    let code = code_of(line);
    CONDITIONS.contains(&first_word(code))
        || matches!(first_word(code), "else" | "end" | "fail")
        || code.starts_with("/*")
}

/// That of what the line prints; `None` if that cannot be told.
fn indent_of(line: &str) -> Option<usize> {
    if line.trim_start().starts_with("{{") {
        return code_of(line.trim()).rsplit_once("indent ")?.1.parse().ok();
    }
    Some(line.len() - line.trim_start().len())
}
