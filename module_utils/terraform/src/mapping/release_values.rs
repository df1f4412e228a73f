//! Merges the `values` and the `set` arguments of a `helm_release`. No message quotes one, since it may be a secret.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};
use text::chart_values::{self, Entry, EntryKind, Path, Step, assign, overlay, path_text, value_at};

use super::sets::{self, HashInput};
use crate::value::{Entries, Value};

/// What the provider records in the place of a value from `set_sensitive`.
const CLOAK: &str = "(sensitive value)";

/// The values, and the entries of the module's `set_values` that keep the integers among them from becoming floats.
pub(crate) fn merged(
    arguments: &Entries,
    blocks: &BTreeSet<String>,
    remarks: &mut Vec<String>,
) -> Result<(Json, Vec<Json>), String> {
    let mut merger = Merger { values: json!({}), whole_numbers: Vec::new() };
    let listed = |name: &str| match arguments.get(name) {
        // The JSON syntax may write one block as an object.
        Some(single @ Value::Mapping(_)) => Ok(std::slice::from_ref(single)),
        Some(list) => list.items().map_err(|cause| format!("{name}: {cause}")),
        None => Ok(&[][..]),
    };
    for (index, text) in listed("values")?.iter().enumerate().filter(|(_, text)| !text.is_null()) {
        let name = format!("values[{index}]");
        let text = text.text().map_err(|cause| format!("{name}: {cause}"))?;
        let documents =
            manifest::load_for_helm(&name, text.as_bytes()).map_err(|error| format!("{error:#}"))?.documents;
        if documents.len() > 1 {
            remarks.push(format!("the provider reads only the first document of {name}"));
        }
        if let Some(first) = documents.into_iter().next() {
            first.as_object().ok_or(format!("{name}: it is not a mapping of values"))?;
            merger.values = overlay(merger.values, first);
        }
    }
    for name in ["set", "set_list", "set_sensitive"] {
        merger.set_all(name, listed(name)?, blocks.contains(name))?;
    }
    // These are put together on their own, and only if they have a revision.
    if arguments.get("set_wo_revision").is_some_and(|revision| revision.integer().is_ok_and(|it| it > 0)) {
        let lower = std::mem::replace(&mut merger.values, json!({}));
        merger.set_all("set_wo", listed("set_wo")?, false)?;
        merger.values = overlay(lower, merger.values);
    }
    let Merger { values, whole_numbers } = merger;
    let kept = whole_numbers.iter().filter(|(path, number)| value_at(&values, path) == Some(&json!(number)));
    // The module splits such an entry as a shell does.
    let quoted = |text: String| {
        let is_plain = text.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-=[]/".contains(letter));
        if is_plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
    };
    let entries: BTreeSet<_> = kept.map(|(path, number)| quoted(format!("{}={number}", path_text(path)))).collect();
    Ok((values, entries.into_iter().map(|entry| json!({"value": entry})).collect()))
}

/// Whether `recorded` is what the provider puts into a release's `metadata` for these `values`.
pub(crate) fn are_recorded_as(values: &Json, recorded: &Json) -> bool {
    match (values, recorded) {
        (_, Json::String(text)) if text == CLOAK => true,
        (Json::Object(_) | Json::Null, Json::Object(entries)) => {
            let mut keys = entries.keys().chain(values.as_object().into_iter().flat_map(|it| it.keys()));
            keys.all(|key| are_recorded_as(&values[key], &recorded[key]))
        }
        (Json::Object(entries), Json::Null) => entries.is_empty(),
        (Json::Array(items), Json::Array(others)) => {
            items.len() == others.len() && items.iter().zip(others).all(|(item, other)| are_recorded_as(item, other))
        }
        (Json::Number(number), Json::Number(other)) => number.as_f64() == other.as_f64(),
        _ => values == recorded,
    }
}

struct Merger {
    values: Json,
    whole_numbers: Vec<(Path, i64)>,
}

impl Merger {
    fn set_all(&mut self, name: &str, given: &[Value], are_blocks: bool) -> Result<(), String> {
        let failed = |cause: String| format!("{name}: {cause}");
        let mut entries =
            given.iter().map(|it| to_text(it, are_blocks)).collect::<Result<Vec<_>, _>>().map_err(failed)?;
        // Version 2 of the provider holds these as a set, so of two entries for one name the later need not win.
        if are_blocks && name != "set_list" {
            let input = HashInput::Block(&[("name", "name", ""), ("type", "type", ""), ("value", "value", "")]);
            sets::sort_by_checksum(&mut entries, input);
        }
        entries.iter().try_for_each(|entry| self.set(entry)).map_err(failed)
    }

    fn set(&mut self, entry: &Json) -> Result<(), String> {
        let [name, kind, value] = ["name", "type", "value"].map(|field| manifest::text(&entry[field]));
        let kind = match kind {
            "" | "auto" => EntryKind::Raw,
            "string" => EntryKind::Text,
            "literal" => return self.set_literal(name, value),
            _ => return Err("type must be auto, string or literal".into()),
        };
        for (path, value) in
            (Entry { kind, text: format!("{name}={value}") }).assignments().map_err(|it| it.to_string())?
        {
            self.whole_numbers.extend(chart_values::whole_numbers(&path, &value));
            assign(&mut self.values, &path, value).map_err(|error| error.to_string())?;
        }
        Ok(())
    }

    /// Unlike with helm's `--set-literal`, the value is YAML, and the name is one key even if it has dots.
    fn set_literal(&mut self, name: &str, value: &str) -> Result<(), String> {
        let loaded = manifest::load_for_helm("", format!("{name}: {value}").as_bytes());
        let document =
            loaded.ok().and_then(|it| it.documents.into_iter().next()).ok_or("a literal is not valid YAML")?;
        assign(&mut self.values, &[Step::Key(name.into())], document[name].clone()).map_err(|error| error.to_string())
    }
}

/// An entry's `name`, `type` and `value` as texts. A list is written as `--set` takes it.
fn to_text(entry: &Value, is_block: bool) -> Result<Json, String> {
    let field = |name: &str| entry.entries().map(|entries| entries.get(name).filter(|it| !it.is_null()));
    let text = |name: &str| field(name)?.map_or(Ok("".into()), Value::text);
    let value = match field("value")? {
        Some(Value::Sequence(list)) => {
            // Version 2 of the provider cannot tell an empty string from none.
            let is_dropped = |item: &Value| item.is_null() || (is_block && item.is_empty_text());
            let kept = list.items.iter().filter(|item| !is_dropped(item));
            format!("{{{}}}", kept.map(Value::text).collect::<Result<Vec<_>, _>>()?.join(",")).into()
        }
        _ => text("value")?,
    };
    Ok(json!({"name": *text("name")?, "type": *text("type")?, "value": *value}))
}
