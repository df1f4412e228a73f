//! The parts of a status that objects of any kind may have, and that are therefore read as JSON.

use manifest::{items, text, to_text};
use serde_json::Value;

use super::verdict::Verdict;

/// The entry of `status.conditions` with this type; null where there is none.
pub fn condition<'a>(object: &'a Value, name: &str) -> &'a Value {
    // Some operators keep a history, in which the last entry is the current one.
    let named = |entry: &&Value| text(&entry["type"]).eq_ignore_ascii_case(name);
    items(&object["status"]["conditions"]).iter().rfind(named).unwrap_or(&Value::Null)
}

/// Whether the `status` of `object` has any field.
pub fn has_status(object: &Value) -> bool {
    object["status"].as_object().is_some_and(|status| !status.is_empty())
}

/// A condition's reason and message.
pub fn explain(condition: &Value) -> String {
    reason_and_message(text(&condition["reason"]), text(&condition["message"]))
}

/// The text `reason (message)`, or whichever of the two is not empty.
pub fn reason_and_message(reason: &str, message: &str) -> String {
    match (reason, message) {
        (only, "") | ("", only) => only.to_owned(),
        (reason, message) => format!("{reason} ({message})"),
    }
}

/// Whether the condition `name` has this status, and this reason if one is given, for the current generation.
pub fn has_condition(object: &Value, name: &str, status: &str, reason: Option<&str>) -> Verdict {
    let found = condition(object, name);
    if found.is_null() {
        return Verdict::Waiting(format!("it has no condition {name}"));
    }
    let actual = to_text(&found["status"]);
    if !actual.eq_ignore_ascii_case(status) || reason.is_some_and(|reason| found["reason"] != reason) {
        let state = format!("condition {name} is {actual}: {}", explain(found));
        // A condition may have neither a reason nor a message.
        return Verdict::Waiting(state.trim_end_matches([':', ' ']).into());
    }
    is_current(object, observed_generation(found).or(observed_generation(&object["status"])))
}

/// The generation that a status, or one condition, was written for. A controller that never fills it in writes 0.
pub fn observed_generation(part: &Value) -> Option<i64> {
    part["observedGeneration"].as_i64().filter(|generation| *generation != 0)
}

/// Whether a status was written for the current spec. One that names no generation is taken as current.
pub fn is_current(object: &Value, observed: Option<i64>) -> Verdict {
    let generation = object["metadata"]["generation"].as_i64();
    let is_stale = observed.zip(generation).is_some_and(|(observed, generation)| observed < generation);
    Verdict::waiting_if(is_stale, || "its controller has not seen the latest change".into())
}

/// [`is_current`] for a kind whose controller always writes `observedGeneration`. A status without one is stale.
pub fn is_observed(object: &Value) -> Verdict {
    is_current(object, Some(observed_generation(&object["status"]).unwrap_or(0)))
}
