//! Takes one run of a set from its first read to its last write.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail, ensure};
use cluster::DeleteParams;
use manifest::Object;
use plan::apply_set::{self, ApplySet, PART_OF};

use super::claim::{Claim, Remains};
use super::members::{self, Member};
use super::parent::Parent;
use super::prune_plan::{PrunePlan, check_parent_is_unlisted};
use super::request::{Prune, PruneResult};
use super::{choice, sharing};
use crate::converge::{self, refuse_data_loss};
use crate::engine::Engine;
use crate::instructions::Instructions;
use crate::intent::Intent;
use crate::outcome::{Outcome, Report, Reports};
use crate::preview;
use crate::select::Target;
use crate::unknown_fields::SchemaFetch;

/// Converges `targets` as the whole of a set. An intent that deletes takes the whole set, or all of it that its filter
/// matches. An error means that nothing was changed.
pub async fn run(
    engine: &Engine,
    instructions: &Instructions,
    prune: &Prune,
    targets: Vec<Target>,
) -> Result<PruneResult> {
    ensure!(
        instructions.intent.deletes() || !targets.is_empty(),
        "prune: the task lists no object; to delete the whole set {}, use state: absent",
        prune.name
    );
    let mut pruner = Pruner { engine, instructions, prune, targets, early_namespace: None };
    let result = pruner.run().await;
    match (result, pruner.early_namespace) {
        // The Namespace is written, so the failure must not hide that change.
        (Err(error), Some((_, report))) => {
            Ok(PruneResult { others: vec![report], error: Some(error), ..PruneResult::default() })
        }
        (result, _) => result,
    }
}

struct Pruner<'a> {
    engine: &'a Engine,
    instructions: &'a Instructions,
    prune: &'a Prune,
    targets: Vec<Target>,
    /// The index and the report of the set's own Namespace, if that was written ahead of its turn.
    early_namespace: Option<(usize, Report)>,
}

impl Pruner<'_> {
    async fn run(&mut self) -> Result<PruneResult> {
        let Self { engine, instructions, .. } = *self;
        // Each further attempt follows a write of the record by another run.
        for attempt in 0..=engine.cluster.policy().conflicts().max(1) {
            let (parent, prune_plan) = self.prepare(attempt > 0).await?;
            let set = parent.set.clone();
            let is_recorded = match &parent.record {
                // While another run is at work, the record cannot be narrowed.
                Some(record) if !record.runs.is_empty() => record.extent.union(&prune_plan.needed) == record.extent,
                Some(record) => record.extent == prune_plan.needed && !self.deletes_whole_set(&prune_plan),
                None => instructions.intent.deletes(),
            };
            let unchanged =
                if is_recorded { prune_plan.unchanged_objects(engine, instructions, &self.targets) } else { None };
            let has_nothing_to_record = instructions.intent.deletes() && parent.record.is_none();
            let is_new = parent.record.is_none();
            let deletes = prune_plan.to_delete().map(|member| member.mark.clone()).collect();
            let mut claim = Claim::new(engine, parent, deletes);
            // A run that changes nothing enters no claim, so that it sends no write at all.
            if unchanged.is_some() || has_nothing_to_record {
                let mut result = self.write_members(&set, unchanged.unwrap_or_default()).await;
                // During a wait the objects may have changed, and have been written after all.
                if !has_nothing_to_record && result.reports.each.iter().any(|report| report.outcome.is_change()) {
                    result.note_record(claim.leave(Remains::AtLeast(prune_plan.needed)).await);
                } else if !result.has_failure() {
                    self.delete_members(&set, prune_plan.to_prune, &mut result).await;
                }
                return Ok(result);
            }
            // A dry run cannot put the record in a namespace that this task or an earlier one would only create.
            let brings_namespace = is_new
                && (self.write_namespace_of(&set).await || preview::brings_namespace(&engine.cluster, &set.namespace));
            let lacks_namespace = brings_namespace && engine.task.check_mode;
            if lacks_namespace || claim.enter(&prune_plan, self.prune.namespace.is_none()).await? {
                return Ok(self.carry_out(&set, prune_plan, claim).await);
            }
            engine.back_off(attempt).await;
        }
        bail!("prune: other runs keep changing the set {}; run the task again", self.prune.name)
    }

    /// Finds the set, labels the targets as its members, and fails for all that can be foreseen.
    async fn prepare(&mut self, was_overtaken: bool) -> Result<(Parent, PrunePlan)> {
        let Self { engine, instructions, prune, .. } = *self;
        let parent = choice::choose(engine, &prune.name, prune.namespace.as_deref(), &self.targets).await?;
        check_parent_is_unlisted(&parent, &self.targets)?;
        if !instructions.intent.deletes() {
            for target in &mut self.targets {
                let labels = target.desired.mapping_at(&["metadata", "labels"]);
                labels.insert(PART_OF.into(), parent.set.id.as_str().into());
            }
        }
        let prune_plan = PrunePlan::make(engine, instructions, &parent, &self.targets).await?;
        if instructions.intent.deletes() {
            self.warn_of_leftovers(&parent, &prune_plan).await;
        } else {
            sharing::check(engine, prune, &parent.set, &prune_plan.to_prune)?;
        }
        for member in prune_plan.to_delete() {
            refuse_data_loss(&member.live, "prune", prune.data_loss)?;
        }
        let other_runs = match &parent.record {
            Some(record) => record.runs.as_slice(),
            None => &[],
        };
        prune_plan.check_against(other_runs, was_overtaken)?;
        converge::check(engine, instructions, &self.targets).await?;
        let members: HashMap<_, _> = prune_plan.staying.iter().map(|member| (member.live.id(), &member.live)).collect();
        let is_proven = |index: usize| {
            let desired = &self.targets[index].desired;
            members.get(&desired.id()).is_some_and(|live| plan::dropped::has_every_field(live, desired))
        };
        // The first write is that of the record.
        converge::check_fields(engine, instructions, &self.targets, SchemaFetch::Always, &is_proven).await?;
        Ok((parent, prune_plan))
    }

    /// Says what the deletion of a set does not reach.
    async fn warn_of_leftovers(&self, parent: &Parent, prune_plan: &PrunePlan) {
        let task = &self.engine.task;
        let name = &parent.set.name;
        for kind in &prune_plan.unserved_kinds {
            task.warn(format!(
                "prune: the cluster does not serve {kind} now, so the set {name} stays, with any members of that kind."
            ));
        }
        if self.prune.namespace.is_none() && self.targets.is_empty() {
            for other in parent.neighbours(self.engine, &choice::prefix_of_others(name)).await {
                task.warn(format!("prune: the set {other} stays; delete it by that name, or with its definitions."));
            }
        }
    }

    /// Whether the run deletes every member, and so the set.
    fn deletes_whole_set(&self, prune_plan: &PrunePlan) -> bool {
        self.instructions.intent.deletes() && prune_plan.needed.kinds.is_empty()
    }

    /// Writes the parent's Namespace ahead of its turn if it is one of the targets, since a new parent needs it.
    /// Returns whether that was a change.
    async fn write_namespace_of(&mut self, set: &ApplySet) -> bool {
        let is_it = |target: &Target| target.desired.is("", "Namespace") && target.desired.name() == set.namespace;
        if self.early_namespace.is_none()
            && let Some(index) = self.targets.iter().position(is_it)
        {
            let mut reports =
                converge::execute(self.engine, self.instructions, &self.targets[index..=index], HashMap::new()).await;
            if let Some(report) = reports.each.pop()
                && report.outcome.is_change()
            {
                self.early_namespace = Some((index, report));
            }
        }
        self.early_namespace.is_some()
    }

    /// Writes the targets and prunes under `claim`, and then gives that up.
    async fn carry_out(&mut self, set: &ApplySet, prune_plan: PrunePlan, mut claim: Claim<'_>) -> PruneResult {
        let deletes_whole_set = self.deletes_whole_set(&prune_plan);
        let PrunePlan { mut needed, mut to_prune, .. } = prune_plan;
        let mut result = claim.during(self.write_members(set, HashMap::new())).await;
        if !self.instructions.intent.deletes() {
            // The kind of an object may have become known, and its place with it, only at its turn.
            let written = result.reports.each.iter().filter_map(|report| report.outcome.object());
            needed = needed.union(&set.extent_of(written.clone()));
            let marks: HashSet<_> = written.map(apply_set::member_digest).collect();
            to_prune.retain(|member| !marks.contains(&member.mark));
        }
        if !result.has_failure() && !to_prune.is_empty() {
            result.error = claim.check_still_held().await.err();
        }
        if !result.has_failure() {
            claim.during(self.delete_members(set, to_prune, &mut result)).await;
        }
        // A cache may not have shown every member.
        let remains = if result.has_failure() || (self.engine.cluster.is_behind_cache() && !deletes_whole_set) {
            Remains::AtLeast(needed)
        } else if deletes_whole_set {
            Remains::Nothing
        } else {
            Remains::Exactly(needed)
        };
        result.note_record(claim.leave(remains).await);
        result
    }

    /// Converges the targets. `known` has, by their indexes, those whose objects were just read.
    async fn write_members(&mut self, set: &ApplySet, known: HashMap<usize, serde_json::Value>) -> PruneResult {
        let mut reports = converge::execute(self.engine, self.instructions, &self.targets, known).await;
        let mut others = Vec::new();
        // At its own turn the Namespace was found unchanged, so its first report is the true one.
        match self.early_namespace.take() {
            Some((index, report)) if reports.each.len() == self.targets.len() => reports.each[index] = report,
            early => others.extend(early.map(|(_, report)| report)),
        }
        let listed = self.listed(set, &reports);
        PruneResult { reports, others, listed, ..PruneResult::default() }
    }

    /// The keys of the task's objects, for [`Sharing::listed`](super::Sharing::listed) in later tasks.
    fn listed(&self, set: &ApplySet, reports: &Reports) -> Vec<String> {
        if self.instructions.intent.deletes() {
            return Vec::new();
        }
        // An object with a generated name has it only in its report.
        let written = reports.each.iter().filter_map(|report| report.outcome.object());
        let ids: HashSet<_> =
            self.targets.iter().map(|target| &target.desired).chain(written).map(Object::id).collect();
        ids.iter().map(|id| sharing::key(self.engine, set, id)).collect()
    }

    /// Deletes `members`. The writes may have taken long, so each is read again, and goes only if it still is a member.
    async fn delete_members(&self, set: &ApplySet, mut members: Vec<Member>, result: &mut PruneResult) {
        let params = DeleteParams { preconditions: None, ..self.prune.delete.clone() };
        let Instructions { intent, filter, hidden, wait, deletion_timeout, batch, .. } = self.instructions;
        let membership = members::selector(set);
        let filter = match filter {
            Some(filter) if intent.deletes() => membership.and(filter),
            Some(_) | None => membership,
        };
        let instructions = Instructions {
            filter: Some(filter),
            hidden: hidden.clone(),
            wait: wait.clone(),
            deletion_timeout: *deletion_timeout,
            batch: *batch,
            ..Intent::Absent(params).into()
        };
        // Dependants go first, such as a custom resource before its CRD.
        members.sort_by_key(|member| Reverse(plan::stage::of(&member.live)));
        let targets: Vec<_> = members.into_iter().map(|member| member.target).collect();
        for report in converge::execute(self.engine, &instructions, &targets, HashMap::new()).await.each {
            if let Outcome::Deleted { before, .. } = &report.outcome {
                result.pruned.push(before.clone());
            }
            result.others.push(report);
        }
    }
}
