//! Takes one run of a set from its first read to its last write.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail, ensure};
use cluster::{DeleteParams, Policy};
use manifest::Object;
use plan::apply_set::{self, ApplySet, PART_OF};

use super::claim::{Claim, Remains};
use super::members::{self, Member};
use super::parent::Parent;
use super::request::{Prune, PruneResult};
use super::survey::{Survey, check_parent_is_unlisted};
use super::{choice, sharing};
use crate::converge::{self, refuse_data_loss};
use crate::engine::Engine;
use crate::instructions::Instructions;
use crate::intent::Intent;
use crate::outcome::{Outcome, Report, Reports};
use crate::select::Target;
use crate::unknown_fields::Effort;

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
    let mut pruner = Pruner { engine, instructions, prune, targets, early: None };
    match (pruner.run().await, pruner.early) {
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
    early: Option<(usize, Report)>,
}

impl Pruner<'_> {
    async fn run(&mut self) -> Result<PruneResult> {
        let (engine, instructions) = (self.engine, self.instructions);
        for overtakings in 0..=engine.cluster.policy().conflicts().max(1) {
            let (parent, survey) = self.prepare(overtakings > 0).await?;
            let set = parent.set.clone();
            let is_recorded = match &parent.record {
                // While another run is at work, the record cannot be narrowed.
                Some(record) if !record.runs.is_empty() => record.extent.union(&survey.needed) == record.extent,
                Some(record) => record.extent == survey.needed && !self.remains_nothing(&survey),
                None => instructions.intent.deletes(),
            };
            let at_rest = if is_recorded { survey.at_rest(engine, instructions, &self.targets) } else { None };
            let has_nothing_to_record = instructions.intent.deletes() && parent.record.is_none();
            let is_new = parent.record.is_none();
            let mut claim = Claim::new(engine, parent, survey.going().map(|member| member.mark.clone()).collect());
            if at_rest.is_some() || has_nothing_to_record {
                let mut result = self.write_members(&set, at_rest.unwrap_or_default()).await;
                // During a wait the objects may have changed, and have been written after all.
                if !has_nothing_to_record && result.reports.each.iter().any(|report| report.outcome.is_change()) {
                    result.note_record(claim.leave(Remains::AtLeast(survey.needed)).await);
                } else if !result.has_failure() {
                    self.delete_members(&set, survey.to_prune, &mut result).await;
                }
                return Ok(result);
            }
            // A dry run cannot put the record in a namespace that the task would only create.
            let lacks_namespace = is_new && self.write_namespace_of(&set).await && engine.task.check_mode;
            if lacks_namespace || claim.enter(&survey, self.prune.namespace.is_none()).await? {
                return Ok(self.carry_out(&set, survey, claim).await);
            }
            Policy::conflict_backoff(overtakings).await;
        }
        bail!("prune: other runs keep changing the set {}; run the task again", self.prune.name)
    }

    /// Finds the set, labels the targets as its members, and fails for all that can be foreseen.
    async fn prepare(&mut self, was_overtaken: bool) -> Result<(Parent, Survey)> {
        let (engine, instructions, prune) = (self.engine, self.instructions, self.prune);
        let parent = choice::choose(engine, &prune.name, prune.namespace.as_deref(), &self.targets).await?;
        check_parent_is_unlisted(&parent, &self.targets)?;
        if !instructions.intent.deletes() {
            for target in &mut self.targets {
                target
                    .desired
                    .mapping_at(&["metadata", "labels"])
                    .insert(PART_OF.into(), parent.set.id.as_str().into());
            }
        }
        let survey = Survey::take(engine, instructions, &parent, &self.targets).await?;
        if instructions.intent.deletes() {
            self.warn_of_leftovers(&parent, &survey).await;
        } else {
            sharing::check(engine, prune, &parent.set, &survey.to_prune)?;
        }
        for member in survey.going() {
            refuse_data_loss(&member.live, "prune", prune.data_loss)?;
        }
        survey.check_against(parent.record.as_ref().map_or(&[], |record| &record.runs), was_overtaken)?;
        converge::check(engine, instructions, &self.targets).await?;
        let members: HashMap<_, _> = survey.staying.iter().map(|member| (member.live.id(), &member.live)).collect();
        let is_proven = |index: usize| {
            let desired = &self.targets[index].desired;
            members.get(&desired.id()).is_some_and(|live| plan::dropped::has_every_field(live, desired))
        };
        // The first write is that of the record.
        converge::check_fields(engine, instructions, &self.targets, Effort::Thorough, &is_proven).await?;
        Ok((parent, survey))
    }

    /// Says what the deletion of a set does not reach.
    async fn warn_of_leftovers(&self, parent: &Parent, survey: &Survey) {
        let (task, name) = (&self.engine.task, &parent.set.name);
        for kind in &survey.unserved_kinds {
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

    fn remains_nothing(&self, survey: &Survey) -> bool {
        self.instructions.intent.deletes() && survey.needed.kinds.is_empty()
    }

    /// A new record needs its namespace, which may be one of the targets. Returns whether that was changed.
    async fn write_namespace_of(&mut self, set: &ApplySet) -> bool {
        let is_it = |target: &Target| target.desired.is("", "Namespace") && target.desired.name() == set.namespace;
        if let (None, Some(index)) = (&self.early, self.targets.iter().position(is_it)) {
            let mut reports =
                converge::execute(self.engine, self.instructions, &self.targets[index..=index], HashMap::new()).await;
            self.early = reports.each.pop().filter(|report| report.outcome.is_change()).map(|report| (index, report));
        }
        self.early.is_some()
    }

    async fn carry_out(&mut self, set: &ApplySet, survey: Survey, mut claim: Claim<'_>) -> PruneResult {
        let remains_nothing = self.remains_nothing(&survey);
        let Survey { mut needed, mut to_prune, .. } = survey;
        let mut result = claim.during(self.write_members(set, HashMap::new())).await;
        if !self.instructions.intent.deletes() {
            // The kind of an object may have become known, and its place with it, only at its turn.
            let written = result.reports.each.iter().filter_map(|report| report.outcome.object());
            needed = needed.union(&set.extent_of(written.clone()));
            let marks: HashSet<_> = written.map(apply_set::mark).collect();
            to_prune.retain(|member| !marks.contains(&member.mark));
        }
        if !result.has_failure() && !to_prune.is_empty() {
            result.error = claim.check_still_held().await.err();
        }
        if !result.has_failure() {
            claim.during(self.delete_members(set, to_prune, &mut result)).await;
        }
        // A cache may not have shown every member.
        let remains = if result.has_failure() || (self.engine.cluster.is_behind_cache() && !remains_nothing) {
            Remains::AtLeast(needed)
        } else if remains_nothing {
            Remains::Nothing
        } else {
            Remains::Exactly(needed)
        };
        result.note_record(claim.leave(remains).await);
        result
    }

    async fn write_members(&mut self, set: &ApplySet, known: HashMap<usize, serde_json::Value>) -> PruneResult {
        let mut reports = converge::execute(self.engine, self.instructions, &self.targets, known).await;
        let mut others = Vec::new();
        // At its own turn the Namespace was found unchanged, so its first report is the true one.
        match self.early.take() {
            Some((index, report)) if reports.each.len() == self.targets.len() => reports.each[index] = report,
            early => others.extend(early.map(|(_, report)| report)),
        }
        let listed = self.listed(set, &reports);
        PruneResult { reports, others, listed, ..PruneResult::default() }
    }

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

    /// The writes may have taken long, so each member is read again, and goes only if it still is one.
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
