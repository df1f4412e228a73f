//! What a run is to do to its set, worked out before its first write, and the reasons not to begin.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Result, bail, ensure};
use manifest::{Object, ObjectId};
use plan::apply_set::{Extent, Record, Run};
use serde_json::Value;

use super::members::{self, Member, Members};
use super::parent::Parent;
use crate::converge::{self, is_filtered_out};
use crate::engine::Engine;
use crate::instructions::Instructions;
use crate::select::{Kind, Target};

pub struct Survey {
    name: String,
    /// Where the members will be that the run writes or leaves.
    pub needed: Extent,
    /// The field manager of the task's server-side apply.
    pub applier: Option<String>,
    /// The members that stay.
    pub staying: Vec<Member>,
    /// Those that go because the task deletes them by name.
    named_to_go: Vec<Member>,
    /// Those that go because the task does not list them.
    pub to_prune: Vec<Member>,
    pub unserved_kinds: BTreeSet<String>,
}

impl Survey {
    pub async fn take(
        engine: &Engine,
        instructions: &Instructions,
        parent: &Parent,
        targets: &[Target],
    ) -> Result<Self> {
        let (set, deletes_set) = (&parent.set, instructions.intent.deletes());
        let recorded = parent.record.clone().unwrap_or_default();
        let applier = instructions.intent.applier().map(str::to_owned);
        let listed_extent = set.extent_of(targets.iter().map(|target| &target.desired));
        let appliers = recorded.appliers.iter().cloned().chain(applier.clone()).collect();
        let widest = Record { extent: recorded.extent.union(&listed_extent), appliers, runs: Vec::new() };
        let Members { each, mut unserved_kinds } = members::list(&engine.cluster, set, &widest, targets).await?;
        unserved_kinds.retain(|kind| recorded.extent.kinds.contains(kind));

        // By their marks, since the task may list an object under one API group that was recorded under another.
        let definitions: HashMap<_, _> = targets.iter().map(|target| (id_of(engine, target), target)).collect();
        let by_mark: HashMap<_, _> = each
            .iter()
            .filter_map(|member| Some((member.mark.clone(), *definitions.get(&member.live.id())?)))
            .collect();
        let (mut staying, mut named_to_go, mut to_prune, mut seen) =
            (Vec::new(), Vec::new(), Vec::new(), HashSet::new());
        for member in each {
            let definition = by_mark.get(&member.mark);
            let is_chosen = match definition {
                Some(target) if !target.desired["metadata"]["labels"].is_null() => {
                    !is_filtered_out(instructions, target)
                }
                Some(_) | None => instructions.filter.as_ref().is_none_or(|filter| filter.matches(&member.live)),
            };
            match (deletes_set, definition.is_some()) {
                (false, true) => staying.push(member),
                (true, _) if !is_chosen => staying.push(member),
                (true, true) => named_to_go.push(member),
                (_, false) if seen.insert(member.mark.clone()) => to_prune.push(member),
                (_, false) => {}
            }
        }

        let mut needed =
            if deletes_set { set.extent_of(staying.iter().map(|member| &member.live)) } else { listed_extent };
        if !unserved_kinds.is_empty() {
            needed = needed.union(&Extent { kinds: unserved_kinds.clone(), namespaces: recorded.extent.namespaces });
        }
        Ok(Self { name: set.name.clone(), needed, applier, staying, named_to_go, to_prune, unserved_kinds })
    }

    /// Every member that the run deletes.
    pub fn going(&self) -> impl Iterator<Item = &Member> {
        self.named_to_go.iter().chain(&self.to_prune)
    }

    /// Fails where one of the `others` that are at work would delete what this run keeps, or keep what it deletes.
    /// If the run `was_overtaken`, one that has ended meanwhile may have kept it.
    pub fn check_against(&self, others: &[Run], was_overtaken: bool) -> Result<()> {
        let is_deleted_by_other = |member: &&Member| others.iter().any(|other| other.deletes.contains(&member.mark));
        let is_kept_by_other = |member: &&Member| {
            let is_kept = others.iter().any(|other| !other.deletes.contains(&member.mark))
                || (was_overtaken && others.is_empty());
            is_kept && !member.live.is_terminating()
        };
        if let Some(member) =
            self.staying.iter().find(is_deleted_by_other).or_else(|| self.going().find(is_kept_by_other))
        {
            let (id, name) = (member.live.id(), &self.name);
            bail!(
                "{id}: another run of the set {name} overlaps this one and disagrees on it; run the task again once that has ended"
            );
        }
        Ok(())
    }

    /// The objects of the task by their indexes, if the run would write none of them and delete nothing.
    pub fn at_rest(
        &self,
        engine: &Engine,
        instructions: &Instructions,
        targets: &[Target],
    ) -> Option<HashMap<usize, Value>> {
        if self.going().next().is_some() || engine.cluster.is_behind_cache() {
            return None;
        }
        let by_id: HashMap<_, _> = self.staying.iter().map(|member| (member.live.id(), &member.live)).collect();
        let mut known = HashMap::new();
        for (index, target) in targets.iter().enumerate().filter(|(_, target)| !is_filtered_out(instructions, target)) {
            let live = *by_id.get(&target.desired.id())?;
            if live.api_version() != target.desired.api_version()
                || !converge::is_settled(engine, instructions, target, live)
            {
                return None;
            }
            known.insert(index, live.clone());
        }
        Some(known)
    }
}

/// Refuses a task that lists the set's own parent.
pub fn check_parent_is_unlisted(parent: &Parent, targets: &[Target]) -> Result<()> {
    let id = parent.id();
    ensure!(
        targets.iter().all(|target| target.desired.id() != id),
        "{id} is where the set is recorded; give prune another name"
    );
    Ok(())
}

/// A definition of a kind that was unknown has not been given its namespace yet.
fn id_of(engine: &Engine, Target { kind, desired, .. }: &Target) -> ObjectId {
    let mut id = desired.id();
    if matches!(kind, Kind::Unknown) && id.namespace.is_empty() {
        id.namespace = engine.cluster.default_namespace().into();
    }
    id
}
