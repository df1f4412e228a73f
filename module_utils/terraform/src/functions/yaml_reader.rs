//! `yamldecode`, whose scalars follow other rules than kubectl's: `n` is false, `017` is 17 and a date is a timestamp.

use std::collections::HashMap;

use granit_parser::{Event, Parser, ScalarStyle};
use jiff::civil::DateTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};

use super::definition::{CallResult, TOO_LARGE};
use super::time;
use crate::number::Number;
use crate::value::{DEEPEST_VALUE, Entries, LARGEST_VALUE, Value};

const MERGE_KEY: &str = "<<";

pub(super) fn one_document(text: &str) -> CallResult {
    let mut documents = all_documents(text)?;
    match documents.len() {
        0 => Err("the text holds no YAML document".into()),
        1 => Ok(documents.swap_remove(0)),
        _ => Err("the text holds more than one YAML document".into()),
    }
}

pub(super) fn all_documents(text: &str) -> CallResult<Vec<Value>> {
    let options = granit_parser::options! { emit_comments: false, block_scalar_eof_without_line_feed: true };
    let (mut documents, mut anchors, mut copied) = (Vec::new(), HashMap::<usize, Value>::new(), 0);
    let mut open: Vec<(usize, Vec<Value>)> = Vec::new();
    for event in Parser::new_from_str_with_options(text, options) {
        let (event, _) =
            event.map_err(|error| format!("line {} of the text is not valid YAML", error.marker().line()))?;
        let (anchor, value) = match event {
            Event::SequenceStart(_, anchor, _) | Event::MappingStart(_, anchor, _) => {
                open.push((anchor, Vec::new()));
                continue;
            }
            Event::SequenceEnd => {
                open.pop().map(|(anchor, items)| (anchor, Value::tuple(items))).ok_or("invalid YAML")?
            }
            Event::MappingEnd => {
                let (anchor, members) = open.pop().ok_or("invalid YAML")?;
                (anchor, mapping(&members)?)
            }
            Event::Scalar(text, style, anchor, tag) => {
                let is_typed = match tag.as_deref().map(|tag| tag.core_suffix()) {
                    None => style == ScalarStyle::Plain,
                    Some(Some("str")) => false,
                    Some(Some(_)) => true,
                    Some(None) => return Err("the text has a tag that is not supported".into()),
                };
                (anchor, if is_typed { plain(&text) } else { Value::from(&*text) })
            }
            Event::Alias(anchor) => {
                let value = anchors.get(&anchor).ok_or("an alias refers to a node that holds it")?;
                copied += value.summary().size;
                (0, value.clone())
            }
            _ => continue,
        };
        // Aliases of aliases make a short text grow exponentially.
        if copied > LARGEST_VALUE || value.summary().depth > DEEPEST_VALUE {
            return Err(TOO_LARGE.into());
        }
        if anchor != 0 {
            anchors.insert(anchor, value.clone());
        }
        open.last_mut().map_or(&mut documents, |(_, members)| members).push(value);
    }
    Ok(documents)
}

fn mapping(members: &[Value]) -> CallResult {
    let mut entries = Entries::new();
    for pair in members.chunks_exact(2) {
        match &*pair[0].text()? {
            MERGE_KEY => entries.extend(pair[1].entries()?.clone()),
            key => drop(entries.insert(key.into(), pair[1].clone())),
        }
    }
    Ok(Value::object(entries))
}

fn plain(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => false.into(),
        _ => {
            number(text).map(Value::Number).or_else(|| timestamp(text).map(Value::from)).unwrap_or_else(|| text.into())
        }
    }
}

fn number(text: &str) -> Option<Number> {
    let based = |prefix, radix| Some(i64::from_str_radix(text.strip_prefix(prefix)?, radix).ok()?.into());
    based("0x", 16).or_else(|| based("0o", 8)).or_else(|| Number::parse(text))
}

fn timestamp(text: &str) -> Option<String> {
    // jiff would also read a date without dashes.
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let pieces = Pieces::parse(text).ok()?;
    let has_offset = pieces.to_numeric_offset().is_some();
    // With a T it needs an offset, and with a space it takes none.
    if has_offset != text.contains(['T', 't']) || (pieces.time().is_some() && text.matches(':').count() < 2) {
        return None;
    }
    let zone = TimeZone::fixed(pieces.to_numeric_offset().unwrap_or(Offset::UTC));
    Some(time::rfc3339(&DateTime::from_parts(pieces.date(), pieces.time().unwrap_or_default()).to_zoned(zone).ok()?))
}
