//! How Helm puts a chart's values together, from documents and from `--set`.

mod entry;

use serde_json::Value;

pub use self::entry::{Entry, EntryKind, Path, Step, assign, path_text, value_at, whole_numbers};

/// Mappings merge at any depth, and anything else in `upper` wins, a null included.
pub fn overlay(lower: Value, upper: Value) -> Value {
    match (lower, upper) {
        (Value::Object(mut merged), Value::Object(upper)) => {
            for (key, value) in upper {
                let beneath = merged.remove(&key).unwrap_or_default();
                merged.insert(key, overlay(beneath, value));
            }
            merged.into()
        }
        (_, upper) => upper,
    }
}
