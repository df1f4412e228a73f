//! The Pods of a StatefulSet that its controller will not replace, although they are broken and its template is mended.

use manifest::{Object, text};
use serde_json::Value;

use crate::revision::REVISION_HASH;

/// Whether `pod`, which is not ready, stays as it is until someone deletes it.
///
/// Under `OrderedReady` the controller replaces no Pod while one is not ready, and under `OnDelete` none at all.
pub fn needs_deleting(set: &Value, pod: &Value) -> bool {
    let spec = &set["spec"];
    let update_revision = text(&set["status"]["updateRevision"]);
    let is_outdated = text(&pod["metadata"]["labels"][REVISION_HASH]) != update_revision;
    if !set.is("apps", "StatefulSet") || update_revision.is_empty() || !is_outdated || pod.is_terminating() {
        return false;
    }
    if spec["updateStrategy"]["type"] == "OnDelete" {
        return true;
    }
    // Below the partition, a new Pod would be of the old revision again.
    let ordinal: Option<u64> = pod.name().rsplit('-').next().and_then(|number| number.parse().ok());
    let first_updated = spec["ordinals"]["start"].as_u64().unwrap_or(0)
        + spec["updateStrategy"]["rollingUpdate"]["partition"].as_u64().unwrap_or(0);
    spec["podManagementPolicy"] != "Parallel" && ordinal.is_some_and(|ordinal| ordinal >= first_updated)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_an_outdated_pod_that_the_controller_leaves_alone() {
        for (spec, revision, expected) in [
            (json!({}), "old", true),
            (json!({}), "new", false),
            (json!({"podManagementPolicy": "Parallel"}), "old", false),
            (json!({"podManagementPolicy": "Parallel", "updateStrategy": {"type": "OnDelete"}}), "old", true),
            (json!({"updateStrategy": {"rollingUpdate": {"partition": 2}}}), "old", false),
        ] {
            let set = json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "spec": spec, "status": {"updateRevision": "new"}});
            let pod = json!({"metadata": {"name": "db-1", "labels": {"controller-revision-hash": revision}}});
            assert_eq!(needs_deleting(&set, &pod), expected, "{spec} {revision}");
        }
    }
}
