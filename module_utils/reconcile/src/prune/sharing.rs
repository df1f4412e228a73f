//! Keeps the tasks of one playbook run, and the items of a loop, from pruning each other's objects.

use anyhow::{Result, bail};
use manifest::{Object, ObjectId};
use plan::apply_set::ApplySet;

use super::members::Member;
use super::request::Prune;
use crate::engine::Engine;

/// What stands for an object of a set in [`Sharing::listed`](super::Sharing::listed).
pub fn key(engine: &Engine, set: &ApplySet, id: &ObjectId) -> String {
    format!("{} {} {} {id}", engine.cluster.endpoint().host(), set.id, id.group)
}

/// Fails if one of the members `to_prune` may be another task's, or another item's.
pub fn check(engine: &Engine, prune: &Prune, set: &ApplySet, to_prune: &[Member]) -> Result<()> {
    let name = &prune.name;
    if let Some(member) = to_prune.first()
        && prune.sharing.with_other_items
    {
        bail!(
            "{}: in a loop, each item would prune what the others list in the set {name}; give all definitions to one \
             task, or put the item into prune or namespace",
            member.live.id()
        );
    }
    let is_listed_earlier = |member: &&Member| prune.sharing.listed.contains(&key(engine, set, &member.live.id()));
    if let Some(member) = to_prune.iter().find(is_listed_earlier) {
        bail!(
            "{}: an earlier task or loop item of this run lists it in the set {name}, and this one would prune it; give \
             all definitions to one task, or each task a set of its own",
            member.live.id()
        );
    }
    Ok(())
}
