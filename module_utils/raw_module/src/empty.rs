//! The keyword `x-empty`, which omits or refuses an option that [`is_blank`].

use serde_json::{Value, json};
use text::is_blank;

/// What `x-empty` makes of a blank text, be it the option's value or an entry of its list.
enum Rule {
    Omit,
    Refuse,
}

impl Rule {
    fn of(option: &Value) -> Option<Self> {
        match option["x-empty"].as_str()? {
            "omit" => Some(Self::Omit),
            // A misspelt rule refuses, which is the safe side, and so does not go unnoticed.
            _ => Some(Self::Refuse),
        }
    }
}

/// `value` after the `x-empty` of its `option`; `None` where it counts as omitted.
///
/// A blank text that is to be refused becomes `""`, for the `minLength` of [`add_rule`] to find.
pub(crate) fn apply(value: Value, option: &Value) -> Option<Value> {
    let Some(rule) = Rule::of(option) else { return Some(value) };
    match value {
        Value::String(text) if is_blank(&text) => match rule {
            Rule::Omit => None,
            Rule::Refuse => Some("".into()),
        },
        // An empty list says that there are none, which is not the same as to say nothing.
        Value::Array(entries) if !entries.is_empty() => {
            let kept: Vec<Value> = entries.into_iter().filter_map(|entry| apply(entry, option)).collect();
            if kept.is_empty() { None } else { Some(kept.into()) }
        }
        other => Some(other),
    }
}

/// States `x-empty: refuse` in JSON Schema's terms. An option without a type may be given a text or a list.
pub(crate) fn add_rule(option: &mut Value) {
    if !matches!(Rule::of(option), Some(Rule::Refuse)) {
        return;
    }
    if option["type"] != "array" {
        option["minLength"] = json!(1);
    }
    if option["type"] != "string" {
        option["items"]["minLength"] = json!(1);
    }
}
