//! Keeps the items of a loop that share one set from pruning each other's objects.

use anyhow::{Result, bail};
use manifest::{Object, ObjectId};
use plan::apply_set::ApplySet;

use super::choice::prefix_of_others;
use super::members::Member;
use super::parent::Parent;
use super::request::Prune;
use crate::engine::Engine;

/// What stands for an object of a set in [`Loop::listed`](super::Loop::listed).
pub fn key(engine: &Engine, set: &ApplySet, id: &ObjectId) -> String {
    format!("{} {} {} {id}", engine.cluster.endpoint().host(), set.id, id.group)
}

/// Fails if one of the members `to_prune` may be another item's.
pub async fn check(engine: &Engine, prune: &Prune, parent: &Parent, to_prune: &[Member]) -> Result<()> {
    let (Some(known), Some(first)) = (&prune.in_loop, to_prune.first()) else { return Ok(()) };
    let of_earlier_item =
        to_prune.iter().find(|member| known.listed.contains(&key(engine, &parent.set, &member.live.id())));
    let member = match of_earlier_item {
        Some(member) => member,
        None if known.shares_set && !has_set_per_namespace(engine, prune, parent).await => first,
        None => return Ok(()),
    };
    bail!(
        "{}: in a loop, each item would prune what the others list in the set {}; give all definitions to one task, or each item a set of its own",
        member.live.id(),
        prune.name
    )
}

/// Then the items differ in the namespaces of their definitions, which the name of the set does not show.
async fn has_set_per_namespace(engine: &Engine, prune: &Prune, parent: &Parent) -> bool {
    prune.namespace.is_none() && !parent.neighbours(engine, &prefix_of_others(&prune.name)).await.is_empty()
}
