//! A ClusterRole with an `aggregationRule`, whose `rules` the cluster gathers from other roles.
//!
//! Its controller overwrites whatever a task writes there. Until it has, the role's users would lack their rights.

use manifest::Object;
use serde_json::Value;

pub(crate) fn is_aggregated(object: &Value) -> bool {
    object.is("rbac.authorization.k8s.io", "ClusterRole") && object["aggregationRule"].is_object()
}

/// `updated` with the rules that `live` has, if the cluster gathers them both before and after.
pub(crate) fn keep_gathered(mut updated: Value, live: &Value) -> Value {
    if is_aggregated(live) && is_aggregated(&updated) {
        updated.remove_at(&["rules"]);
        if let Some(rules) = live.get("rules") {
            updated["rules"] = rules.clone();
        }
    }
    updated
}
