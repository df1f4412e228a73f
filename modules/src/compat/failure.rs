//! The one place where an error becomes output.

use anyhow::Error;
use helm::HelmError;
use raw_module::Failure;
use reconcile::wait::WaitError;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};
use task::Task;

/// The failure for `error`. Beside `msg` it has the server's `reason` and `status`, what helm printed, or the
/// `diagnosis` of a wait, as far as the error's causes give them.
pub fn failure(task: &Task, error: &Error) -> Failure {
    let mut failure = Failure::new(task, format!("{error:#}"));
    if let Some(status) = server_error(error).and_then(|cause| cause.status) {
        failure = failure.with("reason", status.canonical_reason()).with("status", status.as_u16());
    }
    if let Some(lines) = error.downcast_ref().and_then(terraform::Error::to_fill_in) {
        failure = failure.followed_by(task, lines);
    }
    let mut wait_error = error.downcast_ref();
    if let Some(HelmError { output, obstacle, .. }) = error.downcast_ref() {
        for (key, text) in [("command", &output.command), ("stdout", &output.stdout), ("stderr", &output.stderr)] {
            failure = failure.with(key, task.redact(text));
        }
        failure = failure.with("rc", output.code);
        // When helm gives up waiting, the diagnosis is that of the object which was not ready.
        wait_error = obstacle.as_ref();
    }
    if let Some(WaitError { diagnosis: Some(diagnosis), .. }) = wait_error {
        failure = failure.with("diagnosis", json!(diagnosis));
    }
    failure
}

/// The HTTP status with which the server refused, if that is what `error` comes from.
pub fn http_status(error: &Error) -> Option<u16> {
    Some(server_error(error)?.status?.as_u16())
}

fn server_error(error: &Error) -> Option<&cluster::Error> {
    error.chain().find_map(|cause| cause.downcast_ref())
}

/// Documents the keys that [`failure`] adds beside `msg`.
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
