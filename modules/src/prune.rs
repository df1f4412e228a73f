//! Makes a task's objects a named set, and deletes the members that are no longer listed.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use cluster::{Cluster, Resource};
use futures::{StreamExt, TryStreamExt, stream};
use manifest::selector::Selector;
use manifest::{LAST_APPLIED, Object, secret};
use plan::apply_set::{self, ApplySet, Extent, PART_OF};
use raw_module::Task;
use serde_json::Value;

use crate::options::delete::{DeleteOptions, Propagation};
use crate::outcome::{Outcome, Outcomes, as_results};
use crate::reconcile::{self, Intent, State, refuse_data_loss};
use crate::targets::{self, Kind, Target};

/// What a task with `prune` did beside writing its own objects.
#[derive(Default)]
pub struct Upkeep {
    /// The members that were deleted.
    pub pruned: Vec<Value>,
    /// Their deletions, and the writes of the set's record.
    pub outcomes: Vec<Outcome>,
}

struct Pruner<'a> {
    cluster: &'a Cluster,
    task: &'a Task,
    intent: &'a Intent,
    set: ApplySet,
    membership: Selector,
    secrets: Rc<Resource>,
}

/// Reconciles `targets` as the whole of `set`.
///
/// The record is widened before the first write and narrowed after the last deletion, so a run that is cut off
/// leaves no member that the next run would not find.
pub async fn run(
    cluster: &Cluster,
    task: &Task,
    intent: &Intent,
    set: ApplySet,
    mut targets: Vec<Target>,
) -> Result<(Outcomes, Upkeep)> {
    let removes_set = intent.state == State::Absent;
    ensure!(
        removes_set || !targets.is_empty(),
        "prune: the task lists no object; to delete the whole set {}, use state: absent",
        set.name
    );
    let secrets =
        cluster.resolve_in("v1", "Secret").await?.context("prune: the cluster has no Secrets to keep the set in")?;
    let membership = Selector::parse(&[format!("{PART_OF}={}", set.id)])?;
    let pruner = Pruner { cluster, task, intent, set, membership, secrets };
    let record = pruner.set.parent(&Extent::default()).id();
    ensure!(
        targets.iter().all(|target| target.desired.id() != record),
        "{record} is where the set is recorded; give prune another name"
    );
    let parent = cluster
        .get(&pruner.secrets, &record.namespace, &record.name)
        .await
        .with_context(|| format!("prune: Failed to read {record}"))?;
    let recorded = parent.as_ref().map(|parent| pruner.set.recorded(parent)).transpose()?.unwrap_or_default();
    let mut current = pruner.set.extent_of(targets.iter().map(|target| &target.desired));
    let widest = recorded.union(&current);

    let (members, unserved) = pruner.members(&widest, &targets).await?;
    current.kinds.extend(unserved);
    let listed: HashSet<_> = targets.iter().map(|target| target.desired.id()).collect();
    let spared: HashSet<_> = targets
        .iter()
        .filter(|target| !removes_set || !intent.selector.matches(&target.desired))
        .map(|target| target.desired.id())
        .collect();
    let doomed = members.iter().filter_map(|member| member.listed.as_ref()).filter(|live| !spared.contains(&live.id()));
    doomed.into_iter().try_for_each(|live| refuse_data_loss(live, "prune", intent.allow_data_loss))?;
    let stale: Vec<_> = members.into_iter().filter(|member| !listed.contains(&member.desired.id())).collect();
    for target in targets.iter_mut().filter(|_| !removes_set) {
        target.desired.mapping_at(&["metadata", "labels"]).insert(PART_OF.into(), pruner.set.id.as_str().into());
    }

    reconcile::check(cluster, task, intent, &targets).await?;

    let mut upkeep = Upkeep::default();
    let mut early = None;
    if !removes_set && (parent.is_none() || widest != recorded) {
        let written;
        (early, written) = pruner.widen_record(&widest, &targets, parent.is_none()).await;
        let failed = written.failure.is_some();
        upkeep.outcomes.push(written);
        if failed {
            return Ok((
                Outcomes { each: early.into_iter().map(|(_, outcome)| outcome).collect(), single: false },
                upkeep,
            ));
        }
    }
    let mut outcomes = reconcile::carry_out(cluster, task, intent, &targets).await;
    match early.filter(|(_, outcome)| outcome.changed) {
        Some((index, outcome)) if outcomes.each.len() == targets.len() => outcomes.each[index] = outcome,
        Some((_, outcome)) => upkeep.outcomes.push(outcome),
        None => {}
    }
    let went_well =
        |outcomes: &[Outcome]| outcomes.iter().all(|outcome| outcome.failure.is_none() && outcome.error.is_none());
    if !went_well(&outcomes.each) {
        return Ok((outcomes, upkeep));
    }
    pruner.delete(stale, &mut upkeep).await;
    if went_well(&upkeep.outcomes) && removes_set && spared.is_empty() {
        upkeep.outcomes.push(pruner.write_record(&current, State::Absent).await);
    } else if went_well(&upkeep.outcomes) && current != widest && parent.is_some() {
        upkeep.outcomes.push(pruner.write_record(&current, State::Patched).await);
    }
    Ok((outcomes, upkeep))
}

impl Pruner<'_> {
    /// The live members within `extent`, and the kinds in it that the cluster does not serve just now.
    async fn members(&self, extent: &Extent, targets: &[Target]) -> Result<(Vec<Target>, Vec<String>)> {
        let name_of = |resource: &Resource| apply_set::group_kind(resource.group(), &resource.kind);
        let mut served: Vec<_> = targets
            .iter()
            .filter_map(|target| if let Kind::Served(resource) = &target.kind { Some(resource.clone()) } else { None })
            .collect();
        if extent.kinds.iter().any(|kind| served.iter().all(|resource| name_of(resource) != *kind)) {
            served.extend(self.cluster.all_resources().await?.into_iter().map(Rc::new));
        }
        let (mut places, mut unserved) = (Vec::new(), Vec::new());
        for kind in &extent.kinds {
            match served.iter().find(|resource| name_of(resource) == *kind) {
                Some(resource) if resource.namespaced => {
                    places.extend(
                        extent
                            .namespaces
                            .iter()
                            .chain([&self.set.namespace])
                            .map(|namespace| (resource, namespace.as_str())),
                    );
                }
                Some(resource) => places.push((resource, "")),
                None => unserved.push(kind.clone()),
            }
        }
        let lists = stream::iter(places)
            .map(|(resource, namespace)| targets::select(self.cluster, resource, namespace, &self.membership));
        let mut members: Vec<_> = lists.buffered(8).try_concat().await.context("prune")?;
        members.retain(|member| !member.listed.as_ref().is_some_and(apply_set::is_copy));
        Ok((members, unserved))
    }

    /// A new record needs its namespace, which may be one of `targets`. That one is then written first,
    /// and is returned with its index.
    async fn widen_record(
        &self,
        extent: &Extent,
        targets: &[Target],
        is_new: bool,
    ) -> (Option<(usize, Outcome)>, Outcome) {
        let is_home =
            |target: &Target| target.desired.is("", "Namespace") && target.desired.name() == self.set.namespace;
        let mut home = None;
        if let Some(index) = targets.iter().position(is_home).filter(|_| is_new) {
            let mut outcomes =
                reconcile::carry_out(self.cluster, self.task, self.intent, &targets[index..=index]).await;
            home = outcomes.each.pop().map(|outcome| (index, outcome));
        }
        let written = match &home {
            Some((_, home)) if self.task.check_mode && home.changed => {
                Outcome { changed: true, ..Outcome::unchanged(None) }
            }
            _ => self.write_record(extent, State::Present).await,
        };
        (home, written)
    }

    async fn write_record(&self, extent: &Extent, state: State) -> Outcome {
        let record =
            [Target { kind: Kind::Served(self.secrets.clone()), desired: self.set.parent(extent), listed: None }];
        let outcomes =
            reconcile::carry_out(self.cluster, self.task, &Intent { state, ..Intent::default() }, &record).await;
        Outcome { diff: None, ..outcomes.summarize(as_results) }
    }

    async fn delete(&self, mut stale: Vec<Target>, upkeep: &mut Upkeep) {
        // Without a policy, a Job's Pods would stay.
        let propagation_policy = self.intent.delete.propagation_policy.or(Some(Propagation::Background));
        let intent = Intent {
            state: State::Absent,
            delete: DeleteOptions { propagation_policy, preconditions: None, ..self.intent.delete },
            selector: self.membership.clone(),
            hidden: self.intent.hidden.clone(),
            wait: self.intent.wait.clone(),
            ..Intent::default()
        };
        stale.sort_by_key(|member| Reverse(plan::stage::of(&member.desired)));
        // The writes may have taken long, so each is read again, and goes only if it is still a member.
        let members: Vec<_> = stale.iter_mut().filter_map(|member| member.listed.take()).collect();
        let deletions = reconcile::carry_out(self.cluster, self.task, &intent, &stale).await.each;
        for (mut member, _) in members.into_iter().zip(&deletions).filter(|(_, outcome)| outcome.changed) {
            if secret::is_secret(&member) {
                member.remove_at(&["data"]);
                member.remove_at(&["metadata", "annotations", LAST_APPLIED]);
            }
            self.intent.hidden.hide(&mut member);
            upkeep.pruned.push(member);
        }
        upkeep.outcomes.extend(deletions);
    }
}
