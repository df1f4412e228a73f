//! A ClusterRole with an `aggregationRule`, whose `rules` the control plane aggregates from other ClusterRoles.
//!
//! Its controller overwrites whatever a task writes to `rules`. Until it has, the role's subjects would lack their RBAC
//! permissions.

use manifest::Object;
use serde_json::Value;

/// Whether `object` is a ClusterRole with an `aggregationRule`.
pub(crate) fn is_aggregated(object: &Value) -> bool {
    object.is("rbac.authorization.k8s.io", "ClusterRole") && object["aggregationRule"].is_object()
}

/// `updated` with the rules of `live`, if the role is aggregated both before and after the update.
pub(crate) fn keep_aggregated_rules(mut updated: Value, live: &Value) -> Value {
    if is_aggregated(live) && is_aggregated(&updated) {
        updated.remove_at(&["rules"]);
        if let Some(rules) = live.get("rules") {
            updated["rules"] = rules.clone();
        }
    }
    updated
}
