//! The Job of a CronJob, and whether a Job may be replaced.

use anyhow::{Result, ensure};
use manifest::{Object, items, text};
use serde_json::{Value, json};

use crate::ready::condition;

/// Whether `job` has completed or failed for good, so that none of its Pods runs again.
pub fn has_ended(job: &Value) -> bool {
    ["Complete", "Failed"].iter().any(|name| condition(job, name)["status"] == "True")
}

/// The Job `name` that `kubectl create job --from` would make of `cron_job`.
///
/// Unlike kubectl, this keeps to a `concurrencyPolicy` that allows one Job at a time.
pub fn from_cron_job(cron_job: &Value, name: &str) -> Result<Value> {
    let policy = text(&cron_job["spec"]["concurrencyPolicy"]);
    let active = items(&cron_job["status"]["active"]).first().map(|job| text(&job["name"]));
    ensure!(
        active.is_none() || !matches!(policy, "Forbid" | "Replace"),
        "{}: its Job {} is running, and its concurrencyPolicy is {policy}; run the task again once that has ended",
        cron_job.id(),
        active.unwrap_or_default()
    );
    let template = &cron_job["spec"]["jobTemplate"];
    let metadata = json!({"name": name, "namespace": cron_job.namespace()});
    let mut job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": template["spec"]});
    job.set_meta("annotations", json!({"cronjob.kubernetes.io/instantiate": "manual"}));
    for section in ["labels", "annotations"] {
        for (key, value) in template["metadata"][section].as_object().into_iter().flatten() {
            job.mapping_at(&["metadata", section]).insert(key.clone(), value.clone());
        }
    }
    // A CronJob that only check mode has foreseen has no uid.
    if !cron_job.uid().is_empty() {
        let mut owner = json!({"apiVersion": cron_job.api_version(), "kind": "CronJob", "controller": true});
        owner["name"] = cron_job.name().into();
        owner["uid"] = cron_job.uid().into();
        job.set_meta("ownerReferences", json!([owner]));
    }
    Ok(job)
}
