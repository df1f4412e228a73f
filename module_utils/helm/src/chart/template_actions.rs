//! Splits a Go template into its actions, which are the parts between `{{` and `}}`, and finds the YAML keys that each
//! can affect.

use anyhow::Result;
use regex::Regex;

/// The pattern of a string literal. One in an action may hold braces.
pub const STRING: &str = r#""(?:\\.|[^"\\])*"|`[^`]*`"#;
/// The keywords that open a block which may or may not be printed.
const CONDITIONS: [&str; 3] = ["if", "range", "with"];

/// One `{{ ... }}` of a template.
pub struct Action<'a> {
    /// What is between the braces, without the marks that trim space.
    pub code: &'a str,
    /// The name of the `define` or the `block` that the action lies in.
    pub definition: Option<&'a str>,
    /// The YAML keys beneath which all the action's effects lie; `None` if they may lie anywhere.
    pub keys: Option<Vec<&'a str>>,
}

/// An `if`, a `define` or the like, whose `end` has not come yet.
struct OpenBlock<'a> {
    /// The definition that the block's body lies in.
    definition: Option<&'a str>,
    /// The offset at which the block's body begins.
    start: usize,
    /// The indexes of the actions that decide what the block prints.
    conditions: Vec<usize>,
}

/// The compiled pattern of an action.
pub struct Splitter(Regex);

impl Splitter {
    pub fn new() -> Result<Self> {
        Ok(Self(Regex::new(&format!(r"(?s)\{{\{{(?:-?\s*/\*.*?\*/\s*-?|(?:{STRING}|.)*?)\}}\}}"))?))
    }

    /// The actions of `template` in their order, without those that print nothing and decide nothing.
    pub fn actions<'a>(&self, template: &'a str) -> Vec<Action<'a>> {
        let mut actions: Vec<Action> = Vec::new();
        let mut open: Vec<OpenBlock> = Vec::new();
        for found in self.0.find_iter(template) {
            let code = code_of(found.as_str());
            let definition = open.last().and_then(|block| block.definition);
            let mut keys = None;
            match first_word(code) {
                // A comment prints nothing, and `fail` ends the render.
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
                "else" => {
                    if let Some(block) = open.last_mut() {
                        block.conditions.push(actions.len());
                    }
                }
                "end" => {
                    let Some(block) = open.pop() else { continue };
                    let keys = keys_of_block(&template[block.start..found.start()]);
                    for index in block.conditions {
                        actions[index].keys.clone_from(&keys);
                    }
                }
                // A variable can be used anywhere, so an assignment has no keys.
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
    let has_space_after_colon = rest.is_empty() || rest.starts_with(' ');
    if is_plain && !key.is_empty() && has_space_after_colon { Some(key) } else { None }
}

/// The keys in the `body` of a block, if that holds whole entries of one mapping and nothing else.
fn keys_of_block(body: &str) -> Option<Vec<&str>> {
    let (rest_of_first_line, lines) = body.split_once('\n')?;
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
    // A block with `kind` in it holds a whole object, and so decides whether that exists.
    if keys.contains(&"kind") { None } else { Some(keys) }
}

/// Whether `line` is empty, or is one action that only steers the template.
fn prints_nothing(line: &str) -> bool {
    if !line.starts_with("{{") || !line.ends_with("}}") || line.matches("{{").count() > 1 {
        return line.is_empty();
    }
    let code = code_of(line);
    CONDITIONS.contains(&first_word(code))
        || matches!(first_word(code), "else" | "end" | "fail")
        || code.starts_with("/*")
}

/// The indentation of what `line` prints. For an action that is the number after `indent` or `nindent`, and `None` if
/// it has neither.
fn indent_of(line: &str) -> Option<usize> {
    if line.trim_start().starts_with("{{") {
        return code_of(line.trim()).rsplit_once("indent ")?.1.parse().ok();
    }
    Some(line.len() - line.trim_start().len())
}
