//! `yamlencode` and `manifest_encode`. Their text ends up in ConfigMaps and checksums, so every quote and fold counts.

use super::definition::{CallResult, check_size};
use super::format::general;
use super::json_writer::to_json;
use super::yaml_style::{Quotes, Style, is_break, is_printable};
use crate::value::Value;

/// The column after which a string is folded at its next space.
const WIDTH: usize = 80;
/// A longer key is written after `? `.
const MAX_SIMPLE_KEY_BYTES: usize = 128;

pub(super) fn document(value: &Value, style: Style) -> CallResult<String> {
    check_size(value.summary().size / 4)?;
    let mut writer = Writer { style, text: String::new(), column: 0 };
    writer.node(value, 0, false)?;
    writer.start_line(0);
    // A document that is one plain scalar ends in a marker.
    if matches!(value, Value::Null(_) | Value::Bool(_) | Value::Number(_)) {
        writer.write("...\n");
    }
    Ok(writer.text)
}

struct Writer {
    style: Style,
    text: String,
    column: usize,
}

impl Writer {
    fn write(&mut self, text: &str) {
        self.text.push_str(text);
        self.column = if text.ends_with('\n') { 0 } else { self.column + text.chars().count() };
    }

    fn start_line(&mut self, indent: usize) {
        if self.column > 0 {
            self.write("\n");
        }
        self.write(&" ".repeat(indent));
    }

    /// Writes `value`. `indent` is where the members of a collection begin, and where a scalar continues.
    fn node(&mut self, value: &Value, indent: usize, follows_key: bool) -> CallResult<()> {
        check_size(self.text.len())?;
        match value {
            Value::Sequence(sequence) if !sequence.items.is_empty() => {
                // A list under a key is not indented.
                let indent = if follows_key { indent - 2 } else { indent };
                for (position, item) in sequence.items.iter().enumerate() {
                    if position > 0 || follows_key {
                        self.start_line(indent);
                    }
                    self.write("- ");
                    self.node(item, indent + 2, false)?;
                }
            }
            Value::Mapping(mapping) if !mapping.entries.is_empty() => {
                for (position, (key, member)) in self.style.ordered(&mapping.entries).into_iter().enumerate() {
                    if position > 0 || follows_key {
                        self.start_line(indent);
                    }
                    self.entry(key, member, indent)?;
                }
            }
            _ => {
                self.write(if follows_key { " " } else { "" });
                match value {
                    Value::String(text) => self.string(text, indent.max(2)),
                    // kubectl's library has a 64-bit float here, and prints it as Go's `%g` does.
                    Value::Number(number) if self.style == Style::Kubectl && number.integer().is_none() => {
                        self.write(&general(&number.float().to_string(), 21));
                    }
                    _ => self.write(&to_json(value)?),
                }
            }
        }
        Ok(())
    }

    fn entry(&mut self, key: &str, member: &Value, indent: usize) -> CallResult<()> {
        let is_simple = key.len() <= MAX_SIMPLE_KEY_BYTES && !key.contains(is_break);
        if is_simple {
            self.quoted(key, None);
            self.write(":");
        } else {
            self.write("? ");
            self.string(key, indent + 2);
            self.start_line(indent);
            self.write(": ");
        }
        self.node(member, indent + 2, is_simple)
    }

    /// Writes a string of several lines as a literal block scalar where it can be one, and any other in quotes.
    fn string(&mut self, text: &str, indent: usize) {
        let fits_a_block = text.chars().all(is_printable) && !text.ends_with(' ') && !text.contains(" \n");
        if !text.contains('\n') || !fits_a_block {
            return self.quoted(text, Some(indent));
        }
        // The chomping indicator says whether the string ends in no line feed, in one, or in several.
        let chomping = match text.strip_suffix('\n') {
            None => "-",
            Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+",
            Some(_) => "",
        };
        // A reader would take leading white space for the indentation, so that is then stated.
        let indentation = if text.starts_with([' ', '\n']) { "2" } else { "" };
        self.write(&format!("|{indentation}{chomping}\n"));
        for line in text.split_inclusive('\n') {
            self.start_line(if line == "\n" { 0 } else { indent });
            self.write(line);
        }
    }

    /// Writes `text` in the quotes that it needs. With an indent, a long text is folded at its spaces.
    fn quoted(&mut self, text: &str, indent: Option<usize>) {
        let quotes = self.style.quotes(text);
        let mark = match quotes {
            Quotes::None => "",
            Quotes::Single => "'",
            Quotes::Double => "\"",
        };
        self.write(mark);
        for (at, character) in text.char_indices() {
            let is_followed_by_space = character == ' ' && text[at + 1..].starts_with(' ');
            let may_fold =
                character == ' ' && self.column > WIDTH && at > 0 && at + 1 < text.len() && !text[..at].ends_with(' ');
            // A space at the start of a line would be read as indentation, and only double quotes can escape it.
            if may_fold
                && (quotes == Quotes::Double || !is_followed_by_space)
                && let Some(indent) = indent
            {
                self.start_line(indent);
                self.write(if is_followed_by_space { "\\" } else { "" });
            } else if quotes == Quotes::Single && character == '\'' {
                self.write("''");
            } else if quotes == Quotes::Double
                && (!is_printable(character) || is_break(character) || "\"\\".contains(character))
            {
                self.write(&escape(character));
            } else {
                self.write(character.encode_utf8(&mut [0; 4]));
            }
        }
        self.write(mark);
    }
}

/// The escape sequence for `character` between double quotes.
fn escape(character: char) -> String {
    let name = match character {
        '\0' => '0',
        '\u{7}' => 'a',
        '\u{8}' => 'b',
        '\t' => 't',
        '\n' => 'n',
        '\u{B}' => 'v',
        '\u{C}' => 'f',
        '\r' => 'r',
        '\u{1B}' => 'e',
        '"' | '\\' => character,
        '\u{85}' => 'N',
        '\u{2028}' => 'L',
        '\u{2029}' => 'P',
        ..='\u{FF}' => return format!("\\x{:02X}", u32::from(character)),
        '\u{100}'..='\u{FFFF}' => return format!("\\u{:04X}", u32::from(character)),
        _ => return format!("\\U{:08X}", u32::from(character)),
    };
    format!("\\{name}")
}
