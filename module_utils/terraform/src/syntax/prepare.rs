//! Hides from hcl-edit what it would read otherwise than Terraform does. No offset moves.
//!
//! Terraform ignores a line break anywhere within brackets or a `for`, and hcl-edit only in some places, so those
//! become spaces. hcl-edit finds the wrong end of some heredocs, so each becomes a string of blanks, and is read from
//! the original text afterwards.

use std::ops::Range;

/// Each level is prepared and parsed once more.
const DEEPEST_HEREDOC: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Inside<'a> {
    /// An object or a block, where a line break ends an item.
    Braces,
    /// Brackets, parentheses, an interpolation or a `for`.
    Brackets,
    Quotes,
    Template,
    Heredoc {
        marker: &'a str,
        start: usize,
    },
}

/// The offset of a fault, and its cause.
pub(super) type Fault = (usize, &'static str);

pub(super) fn for_parser(text: &str, is_template: bool) -> Result<String, Fault> {
    if !is_template && text.contains('\r') && !text.contains('\n') {
        return Err((0, "its lines end in CR alone; save it with LF or CRLF"));
    }
    let mut scanner = Scanner { text, prepared: text.into(), at: 0, open: Vec::new(), heredocs: 0 };
    let outermost = if is_template { Inside::Template } else { Inside::Braces };
    while scanner.at < text.len() {
        scanner.at += match scanner.open.last().copied().unwrap_or(outermost) {
            inside @ (Inside::Braces | Inside::Brackets) => scanner.code(inside == Inside::Brackets)?,
            inside => scanner.literal(inside),
        };
    }
    for inside in scanner.open {
        if let Inside::Heredoc { start, .. } = inside {
            return Err((start, "the heredoc has no end"));
        }
    }
    Ok(String::from_utf8_lossy(&scanner.prepared).into_owned())
}

struct Scanner<'a> {
    text: &'a str,
    prepared: Vec<u8>,
    at: usize,
    open: Vec<Inside<'a>>,
    heredocs: usize,
}

impl<'a> Scanner<'a> {
    /// Takes what comes next outside a string, and returns its length.
    fn code(&mut self, joins_lines: bool) -> Result<usize, Fault> {
        let rest = &self.text[self.at..];
        if let Some(length) = comment_length(rest).or(rest.starts_with(['\r', '\n']).then_some(1)) {
            if joins_lines {
                self.blank(self.at..self.at + length);
            }
            return Ok(length);
        }
        if rest.starts_with("<<") {
            let (marker, length) = heredoc_opening(rest).ok_or((self.at, "a heredoc's marker must end its line"))?;
            self.heredocs += 1;
            if self.heredocs > DEEPEST_HEREDOC {
                return Err((self.at, "heredocs are nested too deeply"));
            }
            self.open.push(Inside::Heredoc { marker, start: self.at });
            return Ok(length);
        }
        match rest.as_bytes()[0] {
            b'"' => self.open.push(Inside::Quotes),
            b'{' if !begins_for(&rest[1..]) => self.open.push(Inside::Braces),
            b'{' | b'[' | b'(' => self.open.push(Inside::Brackets),
            b'}' | b']' | b')' => drop(self.open.pop()),
            _ => {}
        }
        Ok(rest.ceil_char_boundary(1))
    }

    /// Takes what comes next in a string or a template, and returns its length.
    fn literal(&mut self, inside: Inside) -> usize {
        let rest = &self.text[self.at..];
        let starts = |marks: [&str; 2]| marks.iter().any(|mark| rest.starts_with(mark));
        match inside {
            Inside::Heredoc { marker, start } if rest.starts_with('\n') => {
                let line = rest[1..].lines().next().unwrap_or_default();
                if line.trim() != marker {
                    return 1;
                }
                self.open.pop();
                self.heredocs -= 1;
                let end = self.at + 1 + line.len();
                self.blank(start..end);
                (self.prepared[start], self.prepared[end - 1]) = (b'"', b'"');
                return end - self.at;
            }
            Inside::Quotes if starts(["\\\\", "\\\""]) => return 2,
            Inside::Quotes if rest.starts_with('"') => drop(self.open.pop()),
            _ if starts(["$${", "%%{"]) => return 3,
            _ if starts(["${", "%{"]) => {
                self.open.push(Inside::Brackets);
                return 2;
            }
            _ => {}
        }
        rest.ceil_char_boundary(1)
    }

    fn blank(&mut self, range: Range<usize>) {
        self.prepared[range].fill(b' ');
    }
}

fn comment_length(text: &str) -> Option<usize> {
    if text.starts_with('#') || text.starts_with("//") {
        return Some(text.find('\n').unwrap_or(text.len()));
    }
    Some(text.strip_prefix("/*")?.find("*/").map_or(text.len(), |end| end + 4))
}

/// The marker of the heredoc that `text` begins with, and the length up to the line feed after it.
fn heredoc_opening(text: &str) -> Option<(&str, usize)> {
    let named = text.strip_prefix("<<-").or_else(|| text.strip_prefix("<<"))?;
    let after = named.trim_start_matches(|next: char| next.is_alphanumeric() || "_-".contains(next));
    let (marker, line_feed) = (&named[..named.len() - after.len()], after.strip_prefix('\r').unwrap_or(after));
    (!marker.is_empty() && line_feed.starts_with('\n')).then_some((marker, text.len() - line_feed.len()))
}

fn begins_for(text: &str) -> bool {
    let mut text = text.trim_start();
    while let Some(length) = comment_length(text) {
        text = text[length..].trim_start();
    }
    let after = text.strip_prefix("for").filter(|after| after.starts_with(char::is_whitespace));
    after.is_some_and(|after| after.trim_start().starts_with(|next: char| next.is_alphabetic() || next == '_'))
}
