//! Runs hcl-edit's parser on a text that Terraform would accept.

use std::borrow::Cow;

use hcl_edit::{Ident, parser};

use super::lines::LineIndex;
use super::prepare;
use crate::error::{Place, Result};

/// Each costs one more pass over the file.
const MOST_REPEATED_KEYS: usize = 100;
const LONGEST_REPEATED_KEY: usize = 1000;

/// What `parser` makes of `text`, and the text that its spans refer to, which has the same lines.
pub(super) fn parse<'a, T>(
    text: &'a str,
    start: &Place,
    is_template: bool,
    parser: fn(&str) -> Result<T, parser::Error>,
) -> Result<(T, Cow<'a, str>)> {
    let (mut text, mut repeated) = (Cow::from(text), 0);
    loop {
        // The parser's own rendering quotes the line, which may hold a secret.
        let failed =
            |offset, cause: &str| LineIndex::new(&text, start).place(offset).error(format!("syntax error: {cause}"));
        let prepared = prepare::for_parser(&text, is_template).map_err(|(offset, cause)| failed(offset, cause))?;
        let error = match parser(&prepared) {
            Ok(parsed) => return Ok((parsed, text)),
            Err(error) => error,
        };
        let offset = error.location().offset();
        repeated += 1;
        let respelled = error.message().contains("redefined object key").then(|| respelled(&text, offset, repeated));
        let respelled = respelled.flatten().ok_or_else(|| failed(offset, error.message()))?;
        if repeated > MOST_REPEATED_KEYS {
            return Err(failed(offset, &format!("more than {MOST_REPEATED_KEYS} keys are repeated")));
        }
        text = respelled.into();
    }
}

/// hcl-edit refuses a key that an object has already, where Terraform takes the later one. So the key at `offset` is
/// written as an expression that has the same value, and that `number` makes unlike any other.
fn respelled(text: &str, offset: usize, number: usize) -> Option<String> {
    let (before, rest) = text.split_at_checked(offset)?;
    let mut ends = rest.match_indices(['=', ':']).map(|(end, _)| end).take_while(|end| *end < LONGEST_REPEATED_KEY);
    let (key, after) = rest.split_at(ends.find(|end| parser::parse_expr(rest[..*end].trim_end()).is_ok())?);
    let quote = if Ident::try_new(key.trim_end()).is_ok() { "\"" } else { "" };
    Some(format!("{before}([{quote}{}{quote}, {number}][0]) {after}", key.trim_end()))
}
