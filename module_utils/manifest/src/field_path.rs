//! Paths such as `spec.containers[0].env` and `metadata.annotations[example.com/key]`.

use anyhow::{Result, anyhow};
use serde_json::Value;

use crate::{LAST_APPLIED, Object, canonical, secret, text};

/// Fields to leave out of a result.
#[derive(Clone, Debug, Default)]
pub struct HiddenFields(Vec<Vec<String>>);

impl HiddenFields {
    /// Parses the items of a `hidden_fields` option.
    pub fn parse(paths: &[String]) -> Result<Self> {
        let parse = |path: &String| steps(path).ok_or_else(|| anyhow!("hidden_fields: '{path}' has an unclosed ["));
        paths.iter().map(parse).collect::<Result<_>>().map(Self)
    }

    /// Whether nothing is hidden.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Removes the fields from `object`, and any mapping or list that this leaves empty.
    pub fn hide(&self, object: &mut Value) {
        if self.is_empty() {
            return;
        }
        remove(object, &self.0.iter().map(Vec::as_slice).collect::<Vec<_>>(), Index::Exact);
        self.hide_in_last_applied(object);
    }

    /// Hides the fields in the last-applied annotation too, which repeats them.
    fn hide_in_last_applied(&self, object: &mut Value) {
        let Ok(recorded) = serde_json::from_str::<Value>(text(&object["metadata"]["annotations"][LAST_APPLIED])) else {
            return;
        };
        let mut paths = self.0.clone();
        // kubectl records a Secret's values as they were given.
        if secret::is_secret(object) {
            let in_data = self.0.iter().filter_map(|path| path.strip_prefix(&["data".to_owned()]));
            paths.extend(in_data.map(|below| [&["stringData".to_owned()], below].concat()));
        }
        let mut shown = recorded.clone();
        remove(&mut shown, &paths.iter().map(Vec::as_slice).collect::<Vec<_>>(), Index::Any);
        if shown != recorded {
            object
                .mapping_at(&["metadata", "annotations"])
                .insert(LAST_APPLIED.into(), canonical::to_json(&shown).into());
        }
    }
}

/// What an index in a path stands for.
#[derive(Clone, Copy, PartialEq)]
enum Index {
    /// The item with that index.
    Exact,
    /// Every item. Others may have added to a live list, so its indexes say nothing of the list that was applied.
    Any,
}

/// The keys and indexes along `path`; `None` if a `[` is not closed.
pub fn steps(path: &str) -> Option<Vec<String>> {
    let mut steps = Vec::new();
    let mut rest = path.trim();
    while !rest.is_empty() {
        let (step, after) = match rest.strip_prefix('[') {
            Some(bracketed) => bracketed.split_once(']')?,
            None => rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())),
        };
        if !step.is_empty() {
            steps.push(step.trim_matches(['"', '\'']).to_owned());
        }
        rest = after.strip_prefix('.').unwrap_or(after);
    }
    Some(steps)
}

/// Removes all `paths` in one pass, so that each index means the list as it was. Returns whether that left
/// `value` empty.
fn remove(value: &mut Value, paths: &[&[String]], index: Index) -> bool {
    match value {
        Value::Object(entries) if !entries.is_empty() => {
            entries.retain(|key, member| !remove_within(member, paths, index, &|step| step == key));
            entries.is_empty()
        }
        Value::Array(items) if !items.is_empty() => {
            let mut positions = 0usize..;
            items.retain_mut(|item| {
                let position = positions.next();
                let names_item =
                    |step: &str| step.parse().is_ok_and(|given| index == Index::Any || Some(given) == position);
                !remove_within(item, paths, index, &names_item)
            });
            items.is_empty()
        }
        _ => false,
    }
}

/// Follows those of `paths` whose first step `names_member`. Returns whether `member` is to go, because a path ends at
/// it or has left it empty.
fn remove_within(member: &mut Value, paths: &[&[String]], index: Index, names_member: &dyn Fn(&str) -> bool) -> bool {
    let mut paths_below = Vec::new();
    for (step, rest) in paths.iter().filter_map(|path| path.split_first()) {
        if !names_member(step) {
            continue;
        }
        if rest.is_empty() {
            return true;
        }
        paths_below.push(rest);
    }
    !paths_below.is_empty() && remove(member, &paths_below, index)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn keys_indexes_and_dotted_keys_are_hidden() {
        let mut object = json!({"metadata": {"name": "a", "annotations": {"x.io/y": "1"}}, "list": [{"a": 1, "b": 2}, 3], "empty": {}});
        let paths = ["metadata.annotations[x.io/y]", "list[0].a", "list[1]", "list[9]", "empty.nothing", "missing.too"];
        HiddenFields::parse(&paths.map(String::from)).unwrap().hide(&mut object);
        assert_eq!(object, json!({"metadata": {"name": "a"}, "list": [{"b": 2}], "empty": {}}));
    }

    fn hidden(paths: &[&str], mut object: Value) -> Value {
        HiddenFields::parse(&paths.iter().map(|path| path.to_string()).collect::<Vec<_>>()).unwrap().hide(&mut object);
        object
    }

    #[test]
    fn each_index_means_the_list_as_it_was() {
        assert_eq!(hidden(&["a[0]", "a[1]"], json!({"a": [0, 1, 2]})), json!({"a": [2]}));
        assert_eq!(hidden(&["a[0].b", "a[1].b"], json!({"a": [{"b": 0}, {"b": 1, "c": 1}]})), json!({"a": [{"c": 1}]}));
    }

    #[test]
    fn a_hidden_field_is_hidden_in_the_record_of_an_apply_too() {
        let record = |kind: &str, paths: &[&str], recorded: &str| {
            let object =
                json!({"apiVersion": "v1", "kind": kind, "metadata": {"annotations": {LAST_APPLIED: recorded}}});
            hidden(paths, object)["metadata"]["annotations"][LAST_APPLIED].take()
        };
        let both = r#"{"data": {"a": "x", "b": "y"}, "stringData": {"a": "z"}}"#;
        assert_eq!(record("Secret", &["data.a"], both), r#"{"data":{"b":"y"}}"#);
        assert_eq!(record("Secret", &["type"], both), both);
        assert_eq!(
            record("Pod", &["list[1].env"], r#"{"list": [{"env": 1, "name": "a"}]}"#),
            r#"{"list":[{"name":"a"}]}"#
        );
    }
}
