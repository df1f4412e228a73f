//! What a run is to do to its set, worked out before its first write, and the reasons not to begin.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Result, bail, ensure};
use manifest::{Object, ObjectId};
use plan::apply_set::{ActiveRun, Extent, ParentRecord};
use serde_json::Value;

use super::members::{self, Member, Members};
use super::parent::Parent;
use crate::converge::{self, is_filtered_out};
use crate::engine::Engine;
use crate::instructions::Instructions;
use crate::select::{Kind, Target};

/// Which members of a set a run keeps and deletes.
pub struct PrunePlan {
    /// The set's name.
    name: String,
    /// Where the members will be that the run writes or leaves.
    pub needed: Extent,
    /// The field manager of the task's server-side apply.
    pub applier: Option<String>,
    /// The members that stay.
    pub staying: Vec<Member>,
    /// The members that go because the task deletes them by name.
    deleted_by_name: Vec<Member>,
    /// The members that go because the task does not list them.
    pub to_prune: Vec<Member>,
    /// The recorded kinds that the cluster does not serve just now.
    pub unserved_kinds: BTreeSet<String>,
}

impl PrunePlan {
    /// Lists the members of the set, and sorts them by what `targets` say of each.
    pub async fn make(
        engine: &Engine,
        instructions: &Instructions,
        parent: &Parent,
        targets: &[Target],
    ) -> Result<Self> {
        let set = &parent.set;
        let deletes_set = instructions.intent.deletes();
        let recorded = parent.record.clone().unwrap_or_default();
        let applier = instructions.intent.applier().map(str::to_owned);
        let listed_extent = set.extent_of(targets.iter().map(|target| &target.desired));
        let appliers = recorded.appliers.iter().cloned().chain(applier.clone()).collect();
        let widest = ParentRecord { extent: recorded.extent.union(&listed_extent), appliers, runs: Vec::new() };
        let Members { each, mut unserved_kinds } = members::list(&engine.cluster, set, &widest, targets).await?;
        unserved_kinds.retain(|kind| recorded.extent.kinds.contains(kind));

        // By their marks, since the task may list an object under one API group that was recorded under another.
        let definitions: HashMap<_, _> = targets.iter().map(|target| (id_of(engine, target), target)).collect();
        let by_mark: HashMap<_, _> = each
            .iter()
            .filter_map(|member| Some((member.mark.clone(), *definitions.get(&member.live.id())?)))
            .collect();
        let mut staying = Vec::new();
        let mut deleted_by_name = Vec::new();
        let mut to_prune = Vec::new();
        let mut pruned_marks = HashSet::new();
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
                (true, true) => deleted_by_name.push(member),
                // An object that two API groups serve is deleted once.
                (_, false) if pruned_marks.insert(member.mark.clone()) => to_prune.push(member),
                (_, false) => {}
            }
        }

        let mut needed =
            if deletes_set { set.extent_of(staying.iter().map(|member| &member.live)) } else { listed_extent };
        // Such a kind stays in the record, so that a later run finds its members once it is served again.
        if !unserved_kinds.is_empty() {
            needed = needed.union(&Extent { kinds: unserved_kinds.clone(), namespaces: recorded.extent.namespaces });
        }
        Ok(Self { name: set.name.clone(), needed, applier, staying, deleted_by_name, to_prune, unserved_kinds })
    }

    /// Every member that the run deletes.
    pub fn to_delete(&self) -> impl Iterator<Item = &Member> {
        self.deleted_by_name.iter().chain(&self.to_prune)
    }

    /// Fails where one of the `others` that are at work would delete what this run keeps, or keep what it deletes.
    /// If the run `was_overtaken`, one that has ended meanwhile may have kept it.
    pub fn check_against(&self, others: &[ActiveRun], was_overtaken: bool) -> Result<()> {
        let is_deleted_by_other = |member: &&Member| others.iter().any(|other| other.deletes.contains(&member.mark));
        let is_kept_by_other = |member: &&Member| {
            let is_kept = others.iter().any(|other| !other.deletes.contains(&member.mark))
                || (was_overtaken && others.is_empty());
            is_kept && !member.live.is_terminating()
        };
        let disputed =
            self.staying.iter().find(is_deleted_by_other).or_else(|| self.to_delete().find(is_kept_by_other));
        if let Some(member) = disputed {
            let id = member.live.id();
            let name = &self.name;
            bail!(
                "{id}: another run of the set {name} overlaps this one and disagrees on it; \
                 run the task again once that has ended"
            );
        }
        Ok(())
    }

    /// The objects of the task by their indexes, if the run would write none of them and delete nothing.
    pub fn unchanged_objects(
        &self,
        engine: &Engine,
        instructions: &Instructions,
        targets: &[Target],
    ) -> Option<HashMap<usize, Value>> {
        if self.to_delete().next().is_some() || engine.cluster.is_behind_cache() {
            return None;
        }
        let by_id: HashMap<_, _> = self.staying.iter().map(|member| (member.live.id(), &member.live)).collect();
        let mut known = HashMap::new();
        for (index, target) in targets.iter().enumerate() {
            if is_filtered_out(instructions, target) {
                continue;
            }
            let live = *by_id.get(&target.desired.id())?;
            // An object that was listed in another version does not compare with the definition.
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

/// The id of a target's object. A definition of a kind that was unknown has not been given its namespace yet.
fn id_of(engine: &Engine, Target { kind, desired, .. }: &Target) -> ObjectId {
    let mut id = desired.id();
    if matches!(kind, Kind::Unknown) && id.namespace.is_empty() {
        id.namespace = engine.cluster.default_namespace().into();
    }
    id
}
