//! All of a task's values, merged as helm would merge them. They reach helm as one document on its standard input.

mod merge;
mod sources;

use manifest::chart_values::{Path, overlay, path_text, value_at};
use serde_json::Value;

pub(crate) use self::merge::{is_same, over_defaults};
pub use self::sources::Sources;
use crate::command::Command;
use crate::flags::OldValues;

/// What the chart is to be given.
#[derive(Clone)]
pub struct Values {
    /// A mapping. A null in it removes one of the chart's defaults.
    pub(crate) merged: Value,
    /// Those that the chart must see as integers. helm makes a float of any number in a file, and 10000000 would
    /// render as `1e+07`.
    whole_numbers: Vec<(Path, i64)>,
}

impl Values {
    pub(crate) fn add_to(&self, command: Command) -> Command {
        if self.is_empty() {
            return command;
        }
        let command = command.flag("values=-").input(as_yaml(&self.merged));
        self.whole_numbers
            .iter()
            .fold(command, |command, (path, number)| command.whole_number(&path_text(path), *number))
    }

    /// The places of the integers, which change what is rendered and do not show in a release's values.
    pub(crate) fn places_of_whole_numbers(&self) -> Vec<String> {
        let mut places: Vec<_> = self.whole_numbers.iter().map(|(path, _)| path_text(path)).collect();
        places.sort();
        places
    }

    /// Whether an upgrade would leave a release's `stored` values as they are.
    pub(crate) fn leave_unchanged(&self, stored: &Value, old_values: OldValues) -> bool {
        let after = match old_values {
            OldValues::Reuse | OldValues::ResetThenReuse => overlay(stored.clone(), self.merged.clone()),
            OldValues::KeepIfNone if self.is_empty() => return true,
            OldValues::Reset | OldValues::KeepIfNone => self.merged.clone(),
        };
        // Two large integers may be one float.
        let is_stored = |(path, number): &(Path, i64)| value_at(stored, path).and_then(Value::as_i64) == Some(*number);
        is_same(&after, stored) && self.whole_numbers.iter().all(is_stored)
    }

    /// The same integers among other values.
    pub(crate) fn with_merged(&self, merged: Value) -> Self {
        Self { merged, whole_numbers: self.whole_numbers.clone() }
    }

    fn is_empty(&self) -> bool {
        self.merged.as_object().is_none_or(serde_json::Map::is_empty)
    }
}

/// JSON, but for the characters that YAML refuses or reads as line breaks. It has no escape for a surrogate pair.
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
    use manifest::chart_values::Step;
    use serde_json::json;

    use super::*;

    #[test]
    fn what_an_upgrade_would_store_depends_on_the_old_values() {
        let stored = json!({"a": {"b": 1, "c": 2}});
        let leaves = |merged, old| Values { merged, whole_numbers: Vec::new() }.leave_unchanged(&stored, old);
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
        let values =
            Values { merged: json!({"n": number}), whole_numbers: vec![(vec![Step::Key("n".into())], number)] };
        assert!(values.leave_unchanged(&json!({"n": number}), OldValues::Reset));
        assert!(!values.leave_unchanged(&json!({"n": number - 1}), OldValues::Reset));
    }
}
