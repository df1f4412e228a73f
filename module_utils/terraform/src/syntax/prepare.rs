//! Hides from hcl-edit the line breaks and the heredocs that it reads otherwise than Terraform does. No offset moves,
//! so its spans fit the original text.

use std::ops::Range;

/// How deeply heredocs may be nested. Each level is prepared and parsed once more.
const MAX_HEREDOC_DEPTH: usize = 16;

/// What the scanner is inside of.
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

/// What a text begins as.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    /// A body or an expression.
    Code,
    /// A template that is not in quotes.
    Template,
}

pub(super) struct SyntaxError {
    pub offset: usize,
    pub cause: &'static str,
}

/// The text to give hcl-edit in the place of `text`.
pub(super) fn for_parser(text: &str, syntax: Syntax) -> Result<String, SyntaxError> {
    // Such a file is one line, so one that begins with a comment would be read as empty.
    if syntax == Syntax::Code && text.contains('\r') && !text.contains('\n') {
        return Err(SyntaxError { offset: 0, cause: "its lines end in CR alone; save it with LF or CRLF" });
    }
    let mut scanner = Scanner { text, prepared: text.into(), at: 0, open: Vec::new(), heredocs: 0 };
    let outermost = match syntax {
        Syntax::Code => Inside::Braces,
        Syntax::Template => Inside::Template,
    };
    while scanner.at < text.len() {
        scanner.at += match scanner.open.last().copied().unwrap_or(outermost) {
            inside @ (Inside::Braces | Inside::Brackets) => scanner.code(inside)?,
            inside => scanner.literal(inside),
        };
    }
    for inside in scanner.open {
        if let Inside::Heredoc { start, .. } = inside {
            return Err(SyntaxError { offset: start, cause: "the heredoc has no end" });
        }
    }
    Ok(scanner.prepared)
}

struct Scanner<'a> {
    text: &'a str,
    prepared: String,
    /// The offset of what comes next.
    at: usize,
    /// What has begun and not ended, outermost first.
    open: Vec<Inside<'a>>,
    /// How many of `open` are heredocs.
    heredocs: usize,
}

impl<'a> Scanner<'a> {
    /// Takes what comes next outside a string, and returns its length.
    fn code(&mut self, inside: Inside) -> Result<usize, SyntaxError> {
        let rest = &self.text[self.at..];
        let comment_or_break = if rest.starts_with(['\r', '\n']) { Some(1) } else { comment_length(rest) };
        if let Some(length) = comment_or_break {
            // Terraform ignores a line break anywhere within brackets or a `for`. hcl-edit 0.10 refuses one after a
            // unary operator, as in `[!\nb]`, and before a `.` in an object's `for`, as in `{for k in b\n.c : k => 1}`.
            if inside == Inside::Brackets {
                self.blank(self.at..self.at + length);
            }
            return Ok(length);
        }
        if rest.starts_with("<<") {
            let (marker, length) = heredoc_opening(rest)
                .ok_or(SyntaxError { offset: self.at, cause: "a heredoc's marker must end its line" })?;
            self.heredocs += 1;
            if self.heredocs > MAX_HEREDOC_DEPTH {
                return Err(SyntaxError { offset: self.at, cause: "heredocs are nested too deeply" });
            }
            self.open.push(Inside::Heredoc { marker, start: self.at });
            return Ok(length);
        }
        match rest.as_bytes()[0] {
            b'"' => self.open.push(Inside::Quotes),
            b'{' if !begins_for(&rest[1..]) => self.open.push(Inside::Braces),
            b'{' | b'[' | b'(' => self.open.push(Inside::Brackets),
            b'}' | b']' | b')' => {
                self.open.pop();
            }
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
                // hcl-edit 0.10 ends a heredoc at a line such as `END x`, which only begins with the marker, and lets
                // an empty one run on to the end of the next. So it gets a string of blanks, and `native` reads the
                // heredoc itself.
                self.blank(start..end);
                self.prepared.replace_range(start..start + 1, "\"");
                self.prepared.replace_range(end - 1..end, "\"");
                return end - self.at;
            }
            Inside::Quotes if starts(["\\\\", "\\\""]) => return 2,
            Inside::Quotes if rest.starts_with('"') => {
                self.open.pop();
            }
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
        let blanks = " ".repeat(range.len());
        self.prepared.replace_range(range, &blanks);
    }
}

/// The length of the comment that `text` begins with, if it begins with one.
fn comment_length(text: &str) -> Option<usize> {
    if text.starts_with('#') || text.starts_with("//") {
        return Some(text.find('\n').unwrap_or(text.len()));
    }
    let after_opening = text.strip_prefix("/*")?;
    match after_opening.find("*/") {
        Some(end) => Some("/*".len() + end + "*/".len()),
        None => Some(text.len()),
    }
}

/// The marker of the heredoc that `text` begins with, and the length up to the line feed after it.
fn heredoc_opening(text: &str) -> Option<(&str, usize)> {
    let named = text.strip_prefix("<<-").or_else(|| text.strip_prefix("<<"))?;
    let after = named.trim_start_matches(|next: char| next.is_alphanumeric() || "_-".contains(next));
    let marker = &named[..named.len() - after.len()];
    let from_line_feed = after.strip_prefix('\r').unwrap_or(after);
    if marker.is_empty() || !from_line_feed.starts_with('\n') {
        return None;
    }
    Some((marker, text.len() - from_line_feed.len()))
}

/// Whether `text`, which follows a `{`, begins a `for` expression, and not an object whose first key is `for`.
fn begins_for(text: &str) -> bool {
    let mut text = text.trim_start();
    while let Some(length) = comment_length(text) {
        text = text[length..].trim_start();
    }
    let after = text.strip_prefix("for").filter(|after| after.starts_with(char::is_whitespace));
    after.is_some_and(|after| after.trim_start().starts_with(|next: char| next.is_alphabetic() || next == '_'))
}
