//! The result of a task that writes a release.

use helm::TaskResult;
use helm::release::{Outcome, Release};
use manifest::Object;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};
use task::{MASK, Task};

use super::helm_result::{Call, Status, complete_failure, hide_values};
use super::{FailureKeys, failure};

#[derive(JsonSchema, Serialize)]
struct Keys {
    #[serde(flatten)]
    call: Call,
    /// The release after the task; null if there is none.
    ///
    /// In check mode it has `release_values` and `values` alone, each with the stored values as `current`
    /// and the stored status as `declared`.
    #[schemars(with = "Status")]
    status: Value,
    /// In diff mode, `prepared` holds the changes of each object as text, with Secrets masked.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Map<String, Value>>")]
    diff: Option<Value>,
    #[serde(flatten)]
    #[schemars(with = "FailureKeys")]
    failure: (),
}

/// The keys of a failure take the place of those of the call.
#[derive(JsonSchema, Serialize)]
pub struct ReleaseResult(#[schemars(with = "Keys")] Map<String, Value>);

impl ReleaseResult {
    /// The result for `outcome`. A failure is one too, so that it still has `status` and `diff`.
    pub fn new(outcome: Outcome, task: &Task) -> Self {
        let Outcome { changed, output, release, diff, error, .. } = outcome;
        let status = if task.check_mode { status_in_check_mode(release.as_ref()) } else { status_of(release.as_ref()) };
        hide_values(task);
        // The notes may quote a value. Under `HELM_DEBUG`, the values and the manifest come before them.
        if let Some(end) = ["USER-SUPPLIED VALUES:", "NOTES:"].iter().find_map(|heading| output.stdout.find(heading)) {
            task.display.replace(&["stdout"], format!("{}{MASK}\n", &output.stdout[..end]));
        }
        // Drift that is only reported has a diff and is no change.
        let diff = diff.filter(|text| changed || !text.is_empty()).map(|text| json!({"prepared": text}));
        let mut keys = json!(Keys { call: TaskResult { changed, output }.into(), status, diff, failure: () });
        if let Some(error) = error {
            let mut failure = failure(task, &error);
            if !failure.has("stderr") {
                // helm may have run and succeeded, and what it printed stays.
                let stderr = format!("{}Error: {}\n", manifest::text(&keys["stderr"]), failure.message());
                failure = failure.with("stderr", stderr).with("rc", 1);
            }
            keys.mapping_at(&[]).extend(complete_failure(failure).to_entry());
            keys["failed"] = true.into();
        }
        Self(std::mem::take(keys.mapping_at(&[])))
    }
}

/// The key `status` for `release`, which is null if there is none.
fn status_of(release: Option<&Release>) -> Value {
    json!(release.map(|release| Status::new(release, release.values().clone())))
}

/// The shape that kubernetes.core gives `status` in check mode.
fn status_in_check_mode(release: Option<&Release>) -> Value {
    let both = match release {
        Some(stored) => json!({"current": stored.values(), "declared": status_of(release)}),
        None => json!({"current": {}, "declared": {}}),
    };
    json!({"release_values": both, "values": both})
}
