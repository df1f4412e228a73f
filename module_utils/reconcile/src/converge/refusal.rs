//! Words the server's refusal of a write: the object, the cause, and the way out where there is one.

use anyhow::Error;
use manifest::Object;
use manifest::schema::Type;
use plan::removal;
use serde_json::Value;

use crate::intent::{Intent, Method};

/// Whether the server refused a write because a field can never change.
pub fn is_immutable(error: &cluster::Error) -> bool {
    error.is(422) && error.causes.iter().any(|cause| removal::is_immutable(&cause.field, &cause.message))
}

/// The failure to bring an object that `existed`, or did not, to `desired`.
pub fn explain(intent: &Intent, desired: &Value, existed: bool, error: cluster::Error) -> Error {
    let verb = match intent.method(existed) {
        Method::Create => "create",
        Method::Patch => "patch",
        Method::Apply => "apply",
        Method::Replace => "replace",
        Method::Delete => "delete",
    };
    let way_out = way_out(intent, desired, &error);
    Error::new(error.with_suffix(&way_out)).context(format!("{}: Failed to {verb} object", desired.id()))
}

fn way_out(intent: &Intent, desired: &Value, error: &cluster::Error) -> String {
    if error.cause("FieldManagerConflict").is_some() {
        return "; set force_conflicts to take these fields".into();
    }
    if is_immutable(error) && matches!(intent, Intent::Present { .. }) {
        return format!("; set recreate: true to replace the {}", desired.kind());
    }
    // A server-side apply names an unknown field as `.spec.replica: field not declared in schema`.
    if error.message.contains("not declared in schema")
        && let Some(path) = error.message.split(": ").find(|part| part.starts_with('.'))
        && let Some(root) = Type::of(desired)
    {
        return manifest::validate::hint_for(path, root);
    }
    String::new()
}
