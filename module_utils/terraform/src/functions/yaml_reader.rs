//! `yamldecode`, whose scalars follow other rules than kubectl's: `n` is false, `017` is 17 and a date is a timestamp.

use std::collections::HashMap;
use std::sync::LazyLock;

use granit_parser::{Event, Parser, ScalarStyle};
use regex::Regex;

use super::definition::CallResult;
use super::time;
use crate::error::TOO_LARGE;
use crate::number::Number;
use crate::types::ValueType;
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

fn all_documents(text: &str) -> CallResult<Vec<Value>> {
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
        "" | "~" | "null" | "Null" | "NULL" => Value::null(ValueType::Any),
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

/// The time in the form of RFC 3339. Go lets every field but the year have one digit.
pub(super) fn timestamp(text: &str) -> Option<String> {
    const TIME: &str = "[0-9]{1,2}:[0-9]{1,2}:[0-9]{1,2}([.,][0-9]+)?";
    static FORM: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(&format!(
            "^[0-9]{{4}}-[0-9]{{1,2}}-[0-9]{{1,2}}( +{TIME}|[Tt]{TIME}(?<zone>Z|[+-][0-9]{{2}}:[0-9]{{2}}))?$"
        ))
        .ok()
    });
    // Most texts need no pattern.
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let zone = FORM.as_ref()?.captures(text)?.name("zone").map_or("", |zone| zone.as_str());
    let mut fields =
        text[..text.len() - zone.len()].split(|letter: char| !letter.is_ascii_digit()).filter(|it| !it.is_empty());
    let [year, month, day, hour, minute, second] =
        [(); 6].map(|()| format!("{:0>2}", fields.next().unwrap_or_default()));
    let zone = if zone.is_empty() { "Z" } else { zone };
    time::parse(&format!("{year}-{month}-{day}T{hour}:{minute}:{second}{zone}")).ok().as_ref().map(time::rfc3339)
}
