//! Paths such as `spec.containers[0].env` and `metadata.annotations[example.com/key]`.

use anyhow::{Result, anyhow};
use serde_json::Value;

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
        for path in &self.0 {
            remove(object, path);
        }
    }
}

/// The keys and indexes along `path`.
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

/// Returns whether the removal left `value` empty.
fn remove(value: &mut Value, path: &[String]) -> bool {
    let Some((step, rest)) = path.split_first() else { return false };
    let is_to_go = |member: Option<&mut Value>| member.is_some_and(|member| rest.is_empty() || remove(member, rest));
    match (value, step.parse::<usize>()) {
        (Value::Object(entries), _) => {
            if !is_to_go(entries.get_mut(step)) {
                return false;
            }
            entries.remove(step);
            entries.is_empty()
        }
        (Value::Array(items), Ok(index)) => {
            if !is_to_go(items.get_mut(index)) {
                return false;
            }
            items.remove(index);
            items.is_empty()
        }
        _ => false,
    }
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
}
