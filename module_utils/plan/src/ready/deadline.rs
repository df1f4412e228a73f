//! Whether a Deployment's progress deadline has passed for the rollout that is under way.
//!
//! The controller keeps the condition `ProgressDeadlineExceeded` until a Pod makes progress, also after a change that
//! mends the Deployment or raises its deadline, and the condition names no generation.

use manifest::{items, text};
use serde_json::Value;

use super::conditions::condition;

/// When the deadline passed, if the status says that it has.
fn passed_at(deployment: &Value) -> Option<&str> {
    let progress = condition(deployment, "Progressing");
    if progress["reason"] == "ProgressDeadlineExceeded" { Some(text(&progress["lastUpdateTime"])) } else { None }
}

/// Whether the progress deadline has passed, and the server has recorded no write to the spec since.
pub fn has_passed(deployment: &Value) -> bool {
    let Some(passed_at) = passed_at(deployment) else { return false };
    let mut writes = items(&deployment["metadata"]["managedFields"]).iter();
    // The times are in UTC and in whole seconds, so they compare as texts.
    !writes.any(|write| write["fieldsV1"].get("f:spec").is_some() && text(&write["time"]) >= passed_at)
}

/// `live` without a passed deadline that the answer to a change, `written`, already had. `None` if it has none such.
pub fn without_stale_deadline(live: &Value, written: &Value) -> Option<Value> {
    if Some(passed_at(live)?) != passed_at(written) {
        return None;
    }
    let mut live = live.clone();
    live["status"]["conditions"].as_array_mut()?.retain(|entry| entry["type"] != "Progressing");
    Some(live)
}
