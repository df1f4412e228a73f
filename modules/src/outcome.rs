//! What became of each object, and the shapes in which kubernetes.core reports it.

use manifest::Object;
use manifest::field_path::HiddenFields;
use raw_module::{Diff, Failure, Task};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

/// The one place where an error becomes output.
pub fn failure(task: &Task, error: &anyhow::Error) -> Failure {
    let failure = Failure::new(task, format!("{error:#}"));
    match error.chain().find_map(|cause| cause.downcast_ref::<cluster::Error>()).and_then(|cause| cause.status) {
        Some(status) => failure.with("reason", status.canonical_reason()).with("status", status.as_u16()),
        None => failure,
    }
}

#[derive(Clone, Copy, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    Create,
    Update,
    Apply,
    Replace,
    Recreate,
    Delete,
}

/// What became of one object.
#[derive(JsonSchema, Serialize)]
pub struct Outcome {
    /// Whether this task altered an object.
    pub changed: bool,
    /// The object as the server holds it, or the server's answer to its deletion.
    ///
    /// For several objects it has one key, `results`: a list in document order, whose entries have the keys described here.
    #[schemars(with = "Map<String, Value>")]
    pub result: Value,
    /// How the object was written: `create`, `update`, `apply`, `replace`, `recreate` or `delete`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<Method>,
    /// The seconds spent waiting.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<u64>,
    /// Why the object was passed over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub msg: Option<String>,
    /// Why this object failed, as `msg` and the server's `reason`, where the task went on or has several objects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Map<String, Value>>,
    /// In diff mode, the object before and after as YAML; a list of these for several objects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<Value>,
    #[serde(flatten)]
    #[schemars(with = "FailureKeys")]
    pub failure: Option<Failure>,
}

/// Documents the keys that [`failure`] and a failed wait add beside `msg`.
#[derive(JsonSchema, Serialize)]
pub struct FailureKeys {
    /// The HTTP reason with which the server refused a request, such as `Conflict` or `Forbidden`.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// After a failed wait: the object's `kind`, `namespace`, `name` and `state`, the likeliest `cause`, its `finalizers`,
    /// its unready `pods` (`name`, `container`, `reason`, `message`, `exit_code`, `log`) and recent warning `events`.
    #[serde(skip_serializing_if = "Option::is_none")]
    diagnosis: Option<Map<String, Value>>,
}

impl Outcome {
    pub fn unchanged(result: Option<Value>) -> Self {
        let result = result.unwrap_or_else(|| json!({}));
        Self { changed: false, result, method: None, duration: None, msg: None, error: None, diff: None, failure: None }
    }

    pub fn failed(task: &Task, error: &anyhow::Error) -> Self {
        Self { failure: Some(failure(task, error)), ..Self::unchanged(None) }
    }

    /// In diff mode, records the change between two versions of the object.
    pub fn show_diff(&mut self, task: &Task, before: Option<&Value>, after: Option<&Value>, hidden: &HiddenFields) {
        if let Some(object) = after.or(before).filter(|_| task.diff && self.changed) {
            let (before, after) = plan::change::sides(before, after, hidden);
            self.diff = Some(json!(Diff::new(object.id(), before, after)));
        } else if task.diff {
            self.diff = Some(json!({}));
        }
    }

    /// Takes in what else the task did: its change, its diff and its failure.
    pub fn absorb(&mut self, other: Self) {
        self.changed |= other.changed;
        self.failure = self.failure.take().or(other.failure);
        if let Some(diff) = other.diff.filter(|_| other.changed) {
            match self.diff.take() {
                Some(Value::Array(diffs)) => self.diff = Some(diffs.into_iter().chain([diff]).collect()),
                own => self.diff = Some(own.filter(|own| *own != json!({})).into_iter().chain([diff]).collect()),
            }
        }
    }

    /// Turns a failure into the `error` of this entry, and returns it.
    fn demote_failure(&mut self) -> Option<Failure> {
        let failure = self.failure.take()?;
        self.error = Some(failure.to_entry());
        Some(failure)
    }
}

/// What became of all the objects of a task, in document order.
pub struct Outcomes {
    pub each: Vec<Outcome>,
    /// Whether the task had one object, whose outcome is then the task's.
    pub single: bool,
}

impl Outcomes {
    /// Lets the task succeed, and reports each failure as a warning and as its entry's `error`.
    pub fn tolerate_failures(&mut self, task: &Task) {
        for failure in self.each.iter_mut().filter_map(Outcome::demote_failure) {
            task.warn(manifest::text(&failure.to_entry()["msg"]));
        }
    }

    /// The task's outcome. For several objects, `list` makes its `result` from theirs.
    pub fn summarize(mut self, list: impl FnOnce(Vec<Outcome>) -> Value) -> Outcome {
        if let Some(only) = self.each.pop_if(|_| self.single) {
            return only;
        }
        let duration = self.each.iter().find(|outcome| outcome.failure.is_some()).and_then(|outcome| outcome.duration);
        let failures: Vec<_> = self.each.iter_mut().filter_map(Outcome::demote_failure).collect();
        let diffs: Vec<_> =
            self.each.iter().filter(|outcome| outcome.changed).filter_map(|outcome| outcome.diff.clone()).collect();
        Outcome {
            changed: self.each.iter().any(|outcome| outcome.changed),
            duration,
            diff: (!diffs.is_empty()).then(|| diffs.into()),
            failure: failures.into_iter().next(),
            ..Outcome::unchanged(Some(list(self.each)))
        }
    }
}

/// The usual `result` of several objects.
pub fn as_results(each: Vec<Outcome>) -> Value {
    let results: Value = each.into_iter().map(|outcome| json!(outcome)).collect();
    Value::from_iter([("results", results)])
}
