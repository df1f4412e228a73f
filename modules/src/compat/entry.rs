//! The result of one object.

use std::fmt::Display;

use manifest::ObjectId;
use manifest::field_path::HiddenFields;
use raw_module::Failure;
use reconcile::{Instructions, Intent, Method, Outcome, Report, Skip};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};
use task::Task;

use super::diff::diff_of;
use super::failure::{FailureKeys, failure};

/// What became of one object.
#[derive(JsonSchema, Serialize)]
pub struct Entry {
    /// Whether this task altered an object.
    pub changed: bool,
    /// The object as the server holds it, or the server's answer to its deletion.
    ///
    /// For several objects it has one key, `results`: a list in document order, whose entries have the keys described here.
    #[schemars(with = "Map<String, Value>")]
    pub result: Value,
    /// How the object was written: `create`, `update`, `apply`, `replace`, `recreate` or `delete`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<&'static str>,
    /// The seconds spent waiting.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<u64>,
    /// Why the object was passed over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub msg: Option<String>,
    /// Why this object failed, as `msg` and the server's `reason`, where the task went on or has several objects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Map<String, Value>>,
    /// In an entry of `results`, the warnings that are about its object.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// In diff mode, the object before and after as YAML; a list of these for several objects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<Value>,
    #[serde(flatten)]
    #[schemars(with = "FailureKeys")]
    pub failure: Option<Failure>,
    /// Whether `result` is a deleted object whose only copy it may be, so that nothing may be taken out of it.
    #[serde(skip)]
    pub is_last_copy: bool,
}

/// The entry of a task that did nothing.
impl Default for Entry {
    fn default() -> Self {
        Self {
            changed: false,
            result: json!({}),
            method: None,
            duration: None,
            msg: None,
            error: None,
            warnings: Vec::new(),
            diff: None,
            failure: None,
            is_last_copy: false,
        }
    }
}

impl Entry {
    /// The entry for `report`, without a method. A reason for passing over the object may become a warning of `task`.
    pub fn new(report: Report, hidden: &HiddenFields, task: &Task) -> Self {
        let mut entry = Self {
            changed: report.outcome.is_change(),
            is_last_copy: matches!(report.outcome, Outcome::NotRecreated { .. }),
            diff: if task.diff { diff_of(&report.outcome, hidden, task) } else { None },
            failure: report.error().map(|error| failure(task, error)),
            warnings: report.warnings.iter().map(|warning| task.redact(warning)).collect(),
            ..Self::default()
        };
        match report.outcome {
            Outcome::Unchanged(object) | Outcome::Created(object) | Outcome::Terminating(object) => {
                entry.result = object
            }
            Outcome::Scaled { object, .. } | Outcome::Deleted { answer: Some(object), .. } => entry.result = object,
            Outcome::Updated(change) | Outcome::Recreated(change) => entry.result = change.after,
            Outcome::Skipped(skip) => entry.explain(skip, task),
            Outcome::Deleted { answer: None, .. } | Outcome::Absent => {}
            Outcome::NotRecreated { old, .. } => entry.result = old,
            Outcome::Unsure(_) | Outcome::Failed(_) => {}
        }
        if let Some(waited) = report.waited {
            entry.duration = Some(waited.seconds);
            if let Some(latest) = waited.latest {
                entry.result = latest;
            }
        }
        if !entry.is_last_copy {
            hidden.hide(&mut entry.result);
        }
        entry
    }

    /// The entry for `report` with its `method`, for an object that was created, updated or deleted by `instructions`.
    pub fn converged(report: Report, instructions: &Instructions, task: &Task) -> Self {
        Self { method: method(&instructions.intent, &report.outcome), ..Self::new(report, &instructions.hidden, task) }
    }

    /// Adds the change, the diff and the failure of something else that the task did, such as a prune.
    pub fn absorb(&mut self, other: Self) {
        self.changed |= other.changed;
        self.failure = self.failure.take().or(other.failure);
        if other.changed
            && let Some(diff) = other.diff
        {
            let mut diffs = match self.diff.take() {
                Some(Value::Array(several)) => several,
                Some(own) if own != json!({}) => vec![own],
                Some(_) | None => Vec::new(),
            };
            match diff {
                Value::Array(several) => diffs.extend(several),
                one => diffs.push(one),
            }
            self.diff = Some(diffs.into());
        }
    }

    /// Adds a warning about this object both to its entry and to the task.
    pub fn warn(&mut self, task: &Task, warning: String) {
        self.warnings.push(task.redact(&warning));
        task.warn(warning);
    }

    /// Says in kubernetes.core's words why the object was skipped.
    fn explain(&mut self, skip: Skip, task: &Task) {
        match skip {
            Skip::Filtered(ObjectId { kind, name, namespace, .. }) => {
                let namespace = if namespace.is_empty() { namespace } else { format!(",namespace={namespace}") };
                self.msg = Some(format!("resource 'kind={kind},name={name}{namespace}' filtered by label_selectors."));
            }
            Skip::Missing(ObjectId { kind, name, .. }) => {
                let warning = format!(
                    "resource 'kind={kind},name={name}' was not found but will not be created as 'state' parameter \
                     has been set to 'patched'"
                );
                self.warn(task, warning);
            }
            Skip::OtherVersion { id, expected, actual } => {
                self.warn(task, mismatch("expected resource version", expected, actual, &id));
            }
            Skip::OtherReplicas { id, expected, actual } => {
                self.warn(task, mismatch("current replicas", expected, actual, &id));
            }
            Skip::UnknownKind => {}
        }
    }
}

fn mismatch(what: &str, expected: impl Display, actual: impl Display, id: &ObjectId) -> String {
    let ObjectId { kind, name, namespace, .. } = id;
    format!(
        "{what} {expected} does not match with actual {actual} for object kind={kind} name={name} namespace={namespace}."
    )
}

/// The `method` of an entry. kubernetes.core names one even where nothing had to be written.
fn method(intent: &Intent, outcome: &Outcome) -> Option<&'static str> {
    let method = match outcome {
        Outcome::Created(_) => intent.method(false),
        Outcome::Unchanged(_) | Outcome::Updated(_) | Outcome::Scaled { .. } => intent.method(true),
        Outcome::Deleted { .. } | Outcome::Terminating(_) | Outcome::Absent | Outcome::Skipped(Skip::UnknownKind) => {
            Method::Delete
        }
        Outcome::Recreated(_) | Outcome::NotRecreated { .. } => return Some("recreate"),
        Outcome::Skipped(_) | Outcome::Unsure(_) | Outcome::Failed(_) => return None,
    };
    Some(match method {
        Method::Create => "create",
        Method::Patch => "update",
        Method::Apply => "apply",
        Method::Replace => "replace",
        Method::Delete => "delete",
    })
}
