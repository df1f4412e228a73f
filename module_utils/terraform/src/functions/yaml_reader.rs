//! `yamldecode`, whose scalars follow other rules than kubectl's: `n` is false, `017` is 17 and a date is a timestamp.

use std::collections::HashMap;
use std::sync::LazyLock;

use granit_parser::{Event, Parser, ScalarStyle};
use regex::Regex;

use super::definition::CallResult;
use super::time;
use crate::error::Cause;
use crate::number::Number;
use crate::types::ValueType;
use crate::value::{Entries, MAX_VALUE_DEPTH, MAX_VALUE_SIZE, Value};

const MERGE_KEY: &str = "<<";
/// The id that the parser gives a node without an anchor.
const NO_ANCHOR: usize = 0;

pub(super) fn one_document(text: &str) -> CallResult {
    let mut documents = all_documents(text)?;
    match documents.len() {
        0 => Err("the text holds no YAML document".into()),
        1 => Ok(documents.swap_remove(0)),
        _ => Err("the text holds more than one YAML document".into()),
    }
}

fn all_documents(text: &str) -> CallResult<Vec<Value>> {
    let options = granit_parser::options! { emit_comments: false, block_scalar_eof_without_line_feed: true };
    let mut documents = Vec::new();
    let mut anchors = HashMap::<usize, Value>::new();
    let mut copied = 0;
    // The collections that have begun and not ended, each with its anchor. A mapping's keys and values alternate.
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
                let (anchor, items) = open.pop().ok_or("invalid YAML")?;
                (anchor, Value::tuple(items))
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
                    Some(None) => return Err(Cause::unsupported("the text has a tag that is not supported")),
                };
                (anchor, if is_typed { plain(&text) } else { Value::from(&*text) })
            }
            Event::Alias(anchor) => {
                let value = anchors.get(&anchor).ok_or("an alias refers to a node that holds it")?;
                copied += value.summary().size;
                (NO_ANCHOR, value.clone())
            }
            _ => continue,
        };
        // Aliases of aliases make a short text grow exponentially.
        if copied > MAX_VALUE_SIZE || value.summary().depth > MAX_VALUE_DEPTH {
            return Err(Cause::too_large());
        }
        if anchor != NO_ANCHOR {
            anchors.insert(anchor, value.clone());
        }
        match open.last_mut() {
            Some((_, members)) => members.push(value),
            None => documents.push(value),
        }
    }
    Ok(documents)
}

fn mapping(members: &[Value]) -> CallResult {
    let mut entries = Entries::new();
    for pair in members.chunks_exact(2) {
        match &*pair[0].string()? {
            MERGE_KEY => entries.extend(pair[1].entries()?.clone()),
            key => {
                entries.insert(key.into(), pair[1].clone());
            }
        }
    }
    Ok(Value::object(entries))
}

/// The value of a scalar that is not in quotes.
fn plain(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::null(ValueType::Any),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => false.into(),
        _ => {
            if let Some(number) = number(text) {
                Value::Number(number)
            } else {
                timestamp(text).as_deref().unwrap_or(text).into()
            }
        }
    }
}

fn number(text: &str) -> Option<Number> {
    let based = |prefix, radix| Some(i64::from_str_radix(text.strip_prefix(prefix)?, radix).ok()?.into());
    based("0x", 16).or_else(|| based("0o", 8)).or_else(|| Number::parse(text))
}

/// The RFC 3339 form of `text`, if that is a YAML timestamp. Go lets every field but the year have one digit.
pub(super) fn timestamp(text: &str) -> Option<String> {
    const TIME: &str = "[0-9]{1,2}:[0-9]{1,2}:[0-9]{1,2}([.,][0-9]+)?";
    static FORM: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(&format!(
            "^[0-9]{{4}}-[0-9]{{1,2}}-[0-9]{{1,2}}( +{TIME}|[Tt]{TIME}(?<zone>Z|[+-][0-9]{{2}}:[0-9]{{2}}))?$"
        ))
        .ok()
    });
    // This spares most texts the pattern, and most runs the cost of compiling it.
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let zone = FORM.as_ref()?.captures(text)?.name("zone").map_or("", |zone| zone.as_str());
    // The fields that are left out are zero, and a fraction of a second is dropped.
    let mut fields = text[..text.len() - zone.len()]
        .split(|character: char| !character.is_ascii_digit())
        .filter(|field| !field.is_empty());
    let [year, month, day, hour, minute, second] =
        [(); 6].map(|()| format!("{:0>2}", fields.next().unwrap_or_default()));
    let zone = if zone.is_empty() { "Z" } else { zone };
    let parsed = time::parse(&format!("{year}-{month}-{day}T{hour}:{minute}:{second}{zone}")).ok()?;
    Some(time::rfc3339(&parsed))
}
