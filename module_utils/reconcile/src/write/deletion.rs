//! The one deletion. It always names its object by more than the name, so that it never takes a successor.

use anyhow::Result;
use cluster::{Address, DeleteParams, Write};
use manifest::Object;
use serde_json::Value;

use super::guarded::{Attempt, Repeat, Seen, Written, write_guarded};
use super::planned::{Guard, Planned};
use crate::engine::Engine;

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

/// Deletes `object`, and never another that has taken its name since it was read, as a StatefulSet's next Pod does.
pub async fn delete_exactly(
    engine: &Engine,
    address: &Address,
    object: &Value,
    removal: Removal,
    params: &DeleteParams,
) -> Result<Written> {
    let plan = async |attempt: Attempt<'_>| {
        let is_same = attempt.live.is_some_and(|live| live.uid() == object.uid());
        Ok(if is_same { plan(attempt, removal, params) } else { None })
    };
    write_guarded(engine, address, Seen::fresh(Some(object.clone())), Repeat::Harmless, plan).await
}
