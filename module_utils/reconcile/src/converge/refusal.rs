//! Words the server's refusal of a write: the object, the cause, and advice where there is some.

use anyhow::Error;
use manifest::Object;
use manifest::validate::{Rules, faults, messages};
use plan::Update;
use serde_json::Value;

use crate::engine::Engine;
use crate::intent::{Intent, Method};
use crate::rejection::Rejection;

/// The failure to bring an object that `existed`, or did not, to `desired`.
pub fn explain(engine: &Engine, intent: &Intent, desired: &Value, existed: bool, error: cluster::Error) -> Error {
    let verb = match intent.method(existed) {
        Method::Create => "create",
        Method::Patch => "patch",
        Method::Apply => "apply",
        Method::Replace => "replace",
        Method::Delete => "delete",
    };
    let wrong_types = wrong_types(engine, desired, &error);
    let advice = advice(intent, desired, &error);
    Error::new(error.with_suffix(&advice)).context(format!("{}: Failed to {verb} object{wrong_types}", desired.id()))
}

/// The values of a wrong type, by their paths in the schema. The server names only a field of its Go types, and no key
/// or list item.
fn wrong_types(engine: &Engine, desired: &Value, error: &cluster::Error) -> String {
    const MOST_SHOWN: usize = 5;
    // An object with an unknown field cannot be decoded either, and may have wrong types as well.
    if !matches!(Rejection::of(error), Rejection::Undecodable | Rejection::UnknownField) {
        return String::new();
    }
    let Some(schema) = engine.schemas.cached(desired.api_version(), desired.kind()) else { return String::new() };
    let found = faults(desired, schema.root(), Rules { unknown_fields: false, missing_fields: false });
    let Some(first) = found.first() else { return String::new() };
    let hint = if first.needs_text { "; put text in quotes" } else { "" };
    let mut shown = messages(found);
    shown.truncate(MOST_SHOWN);
    format!(": {}{hint}. The server says", shown.join("; "))
}

/// The end of the message: the option that would get past `error`, if there is one.
fn advice(intent: &Intent, desired: &Value, error: &cluster::Error) -> String {
    if error.cause("FieldManagerConflict").is_some() {
        return "; set force_conflicts to take these fields".into();
    }
    if Rejection::of(error) == Rejection::ImmutableField && matches!(intent, Intent::Present { .. }) {
        return format!("; set recreate: true to replace the {}", desired.kind());
    }
    if error.cause("FieldValueDuplicate").is_some() && matches!(intent.update(), Some(Update::Patch(_))) {
        return "; lists are merged with the live ones unless merge_type is merge alone".into();
    }
    String::new()
}
