//! All of a task's values, merged as helm would merge them. They reach helm as one private file.

mod file;
mod merge;
mod sources;

use anyhow::Result;
use serde_json::Value;
use text::chart_values::{Path, overlay, path_text, value_at};

pub(crate) use self::merge::{is_same, over_defaults, without_nulls};
pub use self::sources::Sources;
use crate::command::Command;
use crate::flags::OldValues;
use crate::program::Helm;

/// The values that a task gives its chart.
#[derive(Clone)]
pub struct Values {
    /// All the values as one mapping. A null in it removes one of the chart's defaults.
    merged: Value,
    /// The mapping as Helm 4 reads it, if that differs by the line break at the end of a file. A release that has
    /// either is unchanged, so that no password gains a line break with a new version of helm.
    for_helm_4: Option<Value>,
    /// The values that the chart must see as integers. helm makes a float of any number in a file, and 10000000 would
    /// render as `1e+07`, so these are also passed by `--set`.
    integers: Vec<(Path, i64)>,
}

impl Values {
    /// `command` with the values, in a private file.
    pub(crate) async fn add_to(&self, helm: &Helm, command: Command) -> Result<Command> {
        if is_empty(&self.merged) {
            return Ok(command);
        }
        let values = match &self.for_helm_4 {
            Some(values) if helm.version().await?.reads_values_by_document() => values,
            _ => &self.merged,
        };
        let file = helm.private_file("values.yaml", as_yaml(values))?;
        let mut command = command.values_file(&file.to_string_lossy());
        for (path, number) in &self.integers {
            command = command.set_integer(&path_text(path), *number);
        }
        Ok(command)
    }

    /// The sorted paths of the integers. Being an integer changes how a value renders, and does not show in the
    /// release's stored values.
    pub(crate) fn integer_paths(&self) -> Vec<String> {
        let mut paths: Vec<_> = self.integers.iter().map(|(path, _)| path_text(path)).collect();
        paths.sort();
        paths
    }

    /// Whether an upgrade would leave a release's `stored` values as they are.
    pub(crate) fn leave_unchanged(&self, stored: &Value, old_values: OldValues) -> bool {
        let after = |values| after_upgrade(values, stored, old_values);
        // Two large integers may be the same float, so these are compared exactly.
        let is_stored = |(path, number): &(Path, i64)| value_at(stored, path).and_then(Value::as_i64) == Some(*number);
        let mut readings = [&self.merged].into_iter().chain(&self.for_helm_4);
        readings.any(|values| is_same(&after(values), stored)) && self.integers.iter().all(is_stored)
    }

    /// The values that an upgrade would give a release that has the `stored` ones.
    pub(crate) fn over_stored(&self, stored: &Value, old_values: OldValues) -> Self {
        self.with_merged(after_upgrade(&self.merged, stored, old_values))
    }

    /// Whether these values differ from `stored`, but only in nulls that remove none of `defaults`.
    pub(crate) fn differ_only_in_unused_nulls(&self, stored: &Value, defaults: &Value) -> bool {
        let seen = |values: &Value| without_nulls(over_defaults(defaults.clone(), values.clone()));
        !is_same(&self.merged, stored)
            && is_same(&without_nulls(self.merged.clone()), &without_nulls(stored.clone()))
            && is_same(&seen(&self.merged), &seen(stored))
    }

    /// All the values as JSON text, which may hold secrets.
    pub(crate) fn to_json(&self) -> String {
        self.merged.to_string()
    }

    /// The values in `merged`, with the integers of these.
    pub(crate) fn with_merged(&self, merged: Value) -> Self {
        Self { merged, for_helm_4: None, integers: self.integers.clone() }
    }
}

fn is_empty(values: &Value) -> bool {
    values.as_object().is_none_or(serde_json::Map::is_empty)
}

fn after_upgrade(values: &Value, stored: &Value, old_values: OldValues) -> Value {
    match old_values {
        OldValues::Reuse | OldValues::ResetThenReuse => overlay(stored.clone(), values.clone()),
        OldValues::KeepIfNone if is_empty(values) => stored.clone(),
        OldValues::Reset | OldValues::KeepIfNone => values.clone(),
    }
}

/// `values` as JSON, with escapes for the characters that YAML refuses or reads as line breaks. The rest stays UTF-8,
/// since helm's parser refuses the escapes of a surrogate pair.
fn as_yaml(values: &Value) -> String {
    let escape = |character: char| match character {
        '\u{7F}'..='\u{9F}' | '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}' => {
            format!("\\u{:04x}", character as u32)
        }
        other => other.into(),
    };
    values.to_string().chars().map(escape).collect::<String>() + "\n"
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use text::chart_values::Step;

    use super::*;

    #[test]
    fn what_an_upgrade_would_store_depends_on_the_old_values() {
        let stored = json!({"a": {"b": 1, "c": 2}});
        let leaves =
            |merged, old| Values { merged, for_helm_4: None, integers: Vec::new() }.leave_unchanged(&stored, old);
        for (merged, if_reset, if_reused, if_neither) in [
            (json!({"a": {"c": 2.0, "b": 1}}), true, true, true),
            (json!({"a": {"b": 1}}), false, true, false),
            (json!({}), false, true, true),
            (json!({"a": {"b": null}}), false, false, false),
        ] {
            let found =
                [OldValues::Reset, OldValues::Reuse, OldValues::KeepIfNone].map(|old| leaves(merged.clone(), old));
            assert_eq!(found, [if_reset, if_reused, if_neither], "{merged}");
        }
    }

    #[test]
    fn two_integers_that_are_one_float_differ() {
        let number = (1 << 53) + 1;
        let values = Values {
            merged: json!({"n": number}),
            for_helm_4: None,
            integers: vec![(vec![Step::Key("n".into())], number)],
        };
        assert!(values.leave_unchanged(&json!({"n": number}), OldValues::Reset));
        assert!(!values.leave_unchanged(&json!({"n": number - 1}), OldValues::Reset));
    }
}
