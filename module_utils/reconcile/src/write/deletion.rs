//! The one deletion. It always names its object by more than the name, so that it never takes a successor.

use cluster::{DeleteParams, PropagationPolicy, Write};
use manifest::Object;
use serde_json::Value;

use super::guarded::Attempt;
use super::planned::{Guard, Planned};

/// How an object is made to go.
#[derive(Clone, Copy)]
pub enum Removal {
    /// Outright.
    Delete,
    /// Within the disruption budgets of a Pod.
    Evict,
}

/// The deletion of the object that `attempt` has found, under the preconditions in `params` or else under its uid.
pub fn plan(attempt: Attempt, removal: Removal, params: &DeleteParams) -> Option<Planned> {
    let live = attempt.live?;
    if attempt.finds_successor() {
        return None;
    }
    let write = match removal {
        Removal::Delete => Write::Delete(with_dependents(params, live)),
        Removal::Evict => Write::Evict(params.clone()),
    };
    Some(Planned::new(write, params.preconditions.clone().map_or(Guard::AnyVersion, Guard::Given)))
}

/// `params` by which what `live` owns goes with it, as with kubectl. The server's own default leaves the Pods of a Job
/// or a ReplicationController running.
pub fn with_dependents(params: &DeleteParams, live: &Value) -> DeleteParams {
    // These finalizers are an earlier choice of a policy, which one in the request would undo.
    let has_policy = live.finalizers().iter().any(|name| matches!(*name, "orphan" | "foregroundDeletion"));
    let mut params = params.clone();
    if !has_policy {
        params.propagation_policy.get_or_insert(PropagationPolicy::Background);
    }
    params
}
