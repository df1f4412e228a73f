//! `yamlencode` and `manifest_encode`. Their text ends up in ConfigMaps and checksums, so every quote and fold counts.

use super::definition::{CallResult, check_size};
use super::format::general;
use super::json_writer::to_json;
use super::yaml_style::{Quotes, Style, is_break, is_printable};
use crate::value::Value;

const WIDTH: usize = 80;
const LONGEST_SIMPLE_KEY: usize = 128;

pub(super) fn document(value: &Value, style: Style) -> CallResult<String> {
    check_size(value.summary().size / 4)?;
    let mut writer = Writer { style, text: String::new(), column: 0 };
    writer.node(value, 0, false)?;
    writer.start_line(0);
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

    /// `indent` is where the members of a collection begin, and where a scalar continues.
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
                    Value::Text(text) => self.string(text, indent.max(2)),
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
        let is_simple = key.len() <= LONGEST_SIMPLE_KEY && !key.contains(is_break);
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

    fn string(&mut self, text: &str, indent: usize) {
        let fits_a_block = text.chars().all(is_printable) && !text.ends_with(' ') && !text.contains(" \n");
        if !text.contains('\n') || !fits_a_block {
            return self.quoted(text, Some(indent));
        }
        let chomping = match text.strip_suffix('\n') {
            None => "-",
            Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+",
            Some(_) => "",
        };
        self.write(&format!("|{}{chomping}\n", if text.starts_with([' ', '\n']) { "2" } else { "" }));
        for line in text.split_inclusive('\n') {
            self.start_line(if line == "\n" { 0 } else { indent });
            self.write(line);
        }
    }

    /// With an indent, a long text is folded at its spaces.
    fn quoted(&mut self, text: &str, indent: Option<usize>) {
        let quotes = self.style.quotes(text);
        let mark = match quotes {
            Quotes::None => "",
            Quotes::Single => "'",
            Quotes::Double => "\"",
        };
        self.write(mark);
        for (at, letter) in text.char_indices() {
            let is_followed_by_space = letter == ' ' && text[at + 1..].starts_with(' ');
            let may_fold =
                letter == ' ' && self.column > WIDTH && at > 0 && at + 1 < text.len() && !text[..at].ends_with(' ');
            // A space at the start of a line would be read as indentation, and only double quotes can escape it.
            if may_fold
                && (quotes == Quotes::Double || !is_followed_by_space)
                && let Some(indent) = indent
            {
                self.start_line(indent);
                self.write(if is_followed_by_space { "\\" } else { "" });
            } else if quotes == Quotes::Single && letter == '\'' {
                self.write("''");
            } else if quotes == Quotes::Double && (!is_printable(letter) || is_break(letter) || "\"\\".contains(letter))
            {
                self.write(&escape(letter));
            } else {
                self.write(letter.encode_utf8(&mut [0; 4]));
            }
        }
        self.write(mark);
    }
}

fn escape(letter: char) -> String {
    let short = "\0\u{7}\u{8}\t\n\u{B}\u{C}\r\u{1B}\"\\\u{85}\u{2028}\u{2029}".chars().zip("0abtnvfre\"\\NLP".chars());
    match (short.into_iter().find(|(escaped, _)| *escaped == letter), u32::from(letter)) {
        (Some((_, name)), _) => format!("\\{name}"),
        (None, code @ ..=0xFF) => format!("\\x{code:02X}"),
        (None, code @ ..=0xFFFF) => format!("\\u{code:04X}"),
        (None, code) => format!("\\U{code:08X}"),
    }
}
