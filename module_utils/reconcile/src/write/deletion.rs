//! The one deletion. It always names its object by more than the name, so that it never takes a successor.

use cluster::{DeleteParams, PropagationPolicy, Write};
use manifest::Object;
use serde_json::Value;

use super::guarded::Attempt;
use super::planned::{Guard, Planned};

/// The API by which an object is removed.
#[derive(Clone, Copy)]
pub enum Removal {
    /// A DELETE, which asks no PodDisruptionBudget.
    Delete,
    /// The Eviction API, which refuses what a Pod's PodDisruptionBudgets do not allow.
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
    let guard = match &params.preconditions {
        Some(given) => Guard::Given(given.clone()),
        None => Guard::AnyVersion,
    };
    Some(Planned::new(write, guard))
}

/// `params` with a propagation policy that deletes the dependents of `live` too, as kubectl does. The server's own
/// default leaves the Pods of a Job or a ReplicationController running.
pub fn with_dependents(params: &DeleteParams, live: &Value) -> DeleteParams {
    // These finalizers are an earlier choice of a policy, which one in the request would undo.
    let has_policy = live.finalizers().iter().any(|name| matches!(*name, "orphan" | "foregroundDeletion"));
    let mut params = params.clone();
    if !has_policy {
        params.propagation_policy.get_or_insert(PropagationPolicy::Background);
    }
    params
}
