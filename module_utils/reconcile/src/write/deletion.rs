//! The one deletion. It always names its object by more than the name, so that it never takes a successor.

use cluster::{DeleteParams, Write};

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
    if attempt.live.is_none() || attempt.finds_successor() {
        return None;
    }
    let write = match removal {
        Removal::Delete => Write::Delete(params.clone()),
        Removal::Evict => Write::Evict(params.clone()),
    };
    Some(Planned::new(write, params.preconditions.clone().map_or(Guard::AnyVersion, Guard::Given)))
}
