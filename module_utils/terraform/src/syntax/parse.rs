//! Runs hcl-edit's parser on a text that Terraform would accept.

use std::borrow::Cow;

use hcl_edit::{Ident, parser};

use super::lines::LineIndex;
use super::prepare::{self, Syntax, SyntaxError};
use crate::error::{Location, Result};

/// The most repeated keys in one file. Each costs one more pass over it, and a file without any is parsed once.
const MAX_REPEATED_KEYS: usize = 100;
const MAX_REPEATED_KEY_BYTES: usize = 1000;

/// What `parser` makes of `text`, and the text that its spans refer to, which has the same lines.
pub(super) fn parse<'a, T>(
    text: &'a str,
    start: &Location,
    syntax: Syntax,
    parser: fn(&str) -> Result<T, parser::Error>,
) -> Result<(T, Cow<'a, str>)> {
    let mut text = Cow::from(text);
    let mut repeated = 0;
    loop {
        // The parser's own rendering quotes the line, which may hold a secret.
        let failed =
            |offset, cause: &str| LineIndex::new(&text, start).location(offset).error_in("syntax error", cause.into());
        let prepared =
            prepare::for_parser(&text, syntax).map_err(|SyntaxError { offset, cause }| failed(offset, cause))?;
        let error = match parser(&prepared) {
            Ok(parsed) => return Ok((parsed, text)),
            Err(error) => error,
        };
        let offset = error.location().offset();
        if !is_repeated_key(&error) {
            return Err(failed(offset, error.message()));
        }
        repeated += 1;
        let respelled = with_unique_key(&text, offset, repeated).ok_or_else(|| failed(offset, error.message()))?;
        if repeated > MAX_REPEATED_KEYS {
            return Err(failed(offset, &format!("more than {MAX_REPEATED_KEYS} keys are repeated")));
        }
        text = respelled.into();
    }
}

/// Whether the parser stopped at a key that its object has already. hcl-edit's error has a message, and no kind.
fn is_repeated_key(error: &parser::Error) -> bool {
    error.message().contains("redefined object key")
}

/// `text` with the key at `offset` written as an expression that has the same value, and that `number` makes unique.
///
/// hcl-edit 0.10 refuses `{ a = 1, a = 2 }`, of which Terraform takes the later item.
fn with_unique_key(text: &str, offset: usize, number: usize) -> Option<String> {
    let (before, rest) = text.split_at_checked(offset)?;
    // A key may hold `=` or `:` itself, so it ends at the first of them that follows a whole expression.
    let mut ends = rest.match_indices(['=', ':']).map(|(end, _)| end).take_while(|end| *end < MAX_REPEATED_KEY_BYTES);
    let end = ends.find(|end| parser::parse_expr(rest[..*end].trim_end()).is_ok())?;
    let key = rest[..end].trim_end();
    // Within brackets a bare name would be a reference.
    let quote = if Ident::try_new(key).is_ok() { "\"" } else { "" };
    Some(format!("{before}([{quote}{key}{quote}, {number}][0]) {}", &rest[end..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A case that hcl-edit has come to read correctly fails here, and its workaround can then go.
    #[test]
    fn each_workaround_is_for_an_input_that_hcl_edit_gets_wrong() {
        for (text, attributes) in [
            ("a = [!\nb]\n", 1),
            ("a = {for k in b\n.c : k => 1}\n", 1),
            ("a = <<END\nx\nEND x\nEND\n", 1),
            ("a = <<END\nEND\nb = <<END\nx\nEND\n", 2),
            ("a = { b = 1, b = 2 }\n", 1),
        ] {
            let unaided = parser::parse_body(text).ok().map(|body| body.attributes().count());
            assert_ne!(unaided, Some(attributes), "{text}");
            let (body, _) = parse(text, &Location::without_line("main.tf"), Syntax::Code, parser::parse_body).unwrap();
            assert_eq!(body.attributes().count(), attributes, "{text}");
        }
    }
}
