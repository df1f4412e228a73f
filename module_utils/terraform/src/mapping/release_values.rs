//! Merges the `values` and the `set` arguments of a `helm_release`. No message quotes one, since it may be a secret.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};
use text::chart_values::{self, Entry, EntryKind, Path, Step, assign, overlay, path_text, value_at};

use super::sets::{self, HashInput, HashedMember};
use crate::error::Cause;
use crate::value::{Entries, Value};

/// What the provider records in the place of a value from `set_sensitive`.
const REDACTED: &str = "(sensitive value)";

/// The values of a release, as the module `helm` takes them.
pub(crate) struct MergedValues {
    pub values: Json,
    /// The entries of the module's `set_values` that keep the integers among the values from becoming floats.
    pub set_values: Vec<Json>,
}

/// Merges in the provider's order. `blocks` names the arguments that were written as blocks.
pub(crate) fn merged(
    arguments: &Entries,
    blocks: &BTreeSet<String>,
    warnings: &mut Vec<String>,
) -> Result<MergedValues, Cause> {
    let mut merger = Merger { values: json!({}), whole_numbers: Vec::new() };
    let listed = |name: &str| match arguments.get(name) {
        // The JSON syntax may write one block as an object.
        Some(single @ Value::Mapping(_)) => Ok(std::slice::from_ref(single)),
        Some(list) => list.items().map_err(|cause| cause.within(name)),
        None => Ok(&[][..]),
    };
    for (index, text) in listed("values")?.iter().enumerate().filter(|(_, text)| !text.is_null()) {
        let name = format!("values[{index}]");
        let text = text.string().map_err(|cause| cause.within(&name))?;
        let documents =
            manifest::load_for_helm(&name, text.as_bytes()).map_err(|error| format!("{error:#}"))?.documents;
        // Terraform installed the release without the later documents, so they are left out here too.
        if documents.len() > 1 {
            warnings.push(format!("the provider reads only the first document of {name}"));
        }
        if let Some(first) = documents.into_iter().next() {
            if !first.is_object() {
                return Err(format!("{name}: it is not a mapping of values").into());
            }
            merger.values = overlay(merger.values, first);
        }
    }
    for name in ["set", "set_list", "set_sensitive"] {
        merger.set_all(name, listed(name)?, blocks.contains(name))?;
    }
    // The write-only entries are merged among themselves first, and only if they have a revision.
    if arguments.get("set_wo_revision").is_some_and(|revision| revision.integer().is_ok_and(|number| number > 0)) {
        let lower = std::mem::replace(&mut merger.values, json!({}));
        merger.set_all("set_wo", listed("set_wo")?, false)?;
        merger.values = overlay(lower, merger.values);
    }
    let Merger { values, whole_numbers } = merger;
    let mut entries = BTreeSet::new();
    for (path, number) in whole_numbers {
        // A later entry may have replaced the number.
        if value_at(&values, &path) == Some(&json!(number)) {
            entries.insert(shell_quoted(format!("{}={number}", path_text(&path))));
        }
    }
    Ok(MergedValues { values, set_values: entries.into_iter().map(|entry| json!({"value": entry})).collect() })
}

/// Quotes an entry of `set_values`, which the module splits as a shell does.
fn shell_quoted(text: String) -> String {
    let is_plain = text.chars().all(|character| character.is_ascii_alphanumeric() || "._-=[]/".contains(character));
    if is_plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// Whether `recorded` is what the provider puts into a release's `metadata` for these `values`.
pub(crate) fn are_recorded_as(values: &Json, recorded: &Json) -> bool {
    match (values, recorded) {
        (_, Json::String(text)) if text == REDACTED => true,
        (Json::Object(_) | Json::Null, Json::Object(entries)) => {
            let mut keys = entries.keys().chain(values.as_object().into_iter().flat_map(|own| own.keys()));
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

/// The values that have been merged so far.
struct Merger {
    values: Json,
    /// The integers that `set` entries gave, each with its path.
    whole_numbers: Vec<(Path, i64)>,
}

impl Merger {
    fn set_all(&mut self, name: &str, given: &[Value], are_blocks: bool) -> Result<(), Cause> {
        let failed = |cause: Cause| cause.within(name);
        let mut entries = given
            .iter()
            .map(|entry| entry_as_strings(entry, are_blocks))
            .collect::<Result<Vec<_>, _>>()
            .map_err(failed)?;
        // Version 2 of the provider holds these as a set, so of two entries for one name the later need not win.
        if are_blocks && name != "set_list" {
            const MEMBERS: &[HashedMember] =
                &[HashedMember::same("name"), HashedMember::same("type"), HashedMember::same("value")];
            let input = HashInput::Block(MEMBERS);
            sets::sort_by_checksum(&mut entries, input);
        }
        entries.iter().try_for_each(|entry| self.set(entry)).map_err(failed)
    }

    fn set(&mut self, entry: &Json) -> Result<(), Cause> {
        let [name, kind, value] = ["name", "type", "value"].map(|field| manifest::text(&entry[field]));
        let kind = match kind {
            "" | "auto" => EntryKind::Raw,
            "string" => EntryKind::Text,
            "literal" => return self.set_literal(name, value),
            _ => return Err("type must be auto, string or literal".into()),
        };
        let entry = Entry { kind, text: format!("{name}={value}") };
        for (path, value) in entry.assignments().map_err(|error| error.to_string())? {
            self.whole_numbers.extend(chart_values::whole_numbers(&path, &value));
            assign(&mut self.values, &path, value).map_err(|error| error.to_string())?;
        }
        Ok(())
    }

    /// Sets an entry of the type `literal`. Unlike with helm's `--set-literal`, the value is YAML, and the name is one
    /// key even if it has dots.
    fn set_literal(&mut self, name: &str, value: &str) -> Result<(), Cause> {
        let loaded = manifest::load_for_helm("", format!("{name}: {value}").as_bytes());
        let document =
            loaded.ok().and_then(|loaded| loaded.documents.into_iter().next()).ok_or("a literal is not valid YAML")?;
        assign(&mut self.values, &[Step::Key(name.into())], document[name].clone())
            .map_err(|error| error.to_string().into())
    }
}

/// An entry's `name`, `type` and `value` as texts. A list is written as `--set` takes it.
fn entry_as_strings(entry: &Value, is_block: bool) -> Result<Json, Cause> {
    let field = |name: &str| entry.entries().map(|entries| entries.get(name).filter(|value| !value.is_null()));
    let text = |name: &str| match field(name)? {
        Some(value) => value.string(),
        None => Ok("".into()),
    };
    let value = match field("value")? {
        Some(Value::Sequence(list)) => {
            // Version 2 of the provider cannot tell an empty string from none.
            let is_dropped = |item: &Value| item.is_null() || (is_block && item.is_empty_string());
            let kept = list.items.iter().filter(|item| !is_dropped(item));
            format!("{{{}}}", kept.map(Value::string).collect::<Result<Vec<_>, _>>()?.join(",")).into()
        }
        _ => text("value")?,
    };
    Ok(json!({"name": *text("name")?, "type": *text("type")?, "value": *value}))
}
