//! Makes a task's objects a named set, and deletes the members that are no longer listed.
//!
//! The set's record is widened before the first write and narrowed after the last deletion, so a run that is cut off
//! leaves no member that the next run would not find.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use cluster::{Address, Collection, DeleteParams, PropagationPolicy, Resource};
use futures::{StreamExt, TryStreamExt, stream};
use manifest::selector::Selector;
use manifest::{Object, ObjectId};
use plan::Update;
use plan::apply_set::{self, ApplySet, Extent, PART_OF};
use serde_json::Value;

use crate::converge::{self, refuse_data_loss};
use crate::engine::Engine;
use crate::intent::{DataLoss, Instructions, Intent};
use crate::outcome::{Report, Reports};
use crate::select::{self, Kind, Target};

const LISTS_AT_ONCE: usize = 8;

/// Which set a task's objects are, and how its other members go.
pub struct Prune {
    /// The set's name.
    pub name: String,
    /// Where it is recorded; `None` for the context's namespace.
    pub namespace: Option<String>,
    /// How a member is deleted. Its preconditions play no part.
    pub delete: DeleteParams,
    /// Whether a member may take data with it.
    pub data_loss: DataLoss,
}

/// What a task with a set did.
pub struct PruneResult {
    /// What became of its own objects.
    pub reports: Reports,
    /// The members that were deleted, as they were before.
    pub pruned: Vec<Value>,
    /// Their deletions, and a write of the set's Namespace that has no place among `reports`.
    pub others: Vec<Report>,
    /// The writes of the set's record.
    pub record: Vec<Report>,
}

/// Refuses an intent that says nothing of what a set should hold.
pub fn check_intent(intent: &Intent) -> Result<()> {
    match intent {
        Intent::Present { .. } | Intent::Created(_) | Intent::Absent(_) => Ok(()),
        Intent::Patched(_) | Intent::Status { .. } | Intent::Restarted => {
            bail!("prune needs state present, created or absent")
        }
    }
}

/// Converges `targets` as the whole of a set. An intent that deletes takes the whole set.
pub async fn run(
    engine: &Engine,
    instructions: &Instructions,
    prune: &Prune,
    mut targets: Vec<Target>,
) -> Result<PruneResult> {
    check_intent(&instructions.intent)?;
    let deletes_set = instructions.intent.deletes();
    ensure!(
        deletes_set || !targets.is_empty(),
        "prune: the task lists no object; to delete the whole set {}, use state: absent",
        prune.name
    );
    let pruner = Pruner::new(engine, instructions, prune).await?;
    let recorded = pruner.read_record(&targets).await?;
    let mut needed = pruner.set.extent_of(targets.iter().map(|target| &target.desired));
    let widest = recorded.clone().unwrap_or_default().union(&needed);
    let (members, unserved_kinds) = pruner.members(&widest, &targets).await?;
    // Such a kind may come back with its members, so it stays in the record.
    needed.kinds.extend(unserved_kinds);

    let staying = pruner.staying(&targets);
    for live in members.iter().filter_map(|member| member.listed.as_ref()) {
        if !staying.contains(&live.id()) {
            refuse_data_loss(live, "prune", prune.data_loss)?;
        }
    }
    let listed: HashSet<_> = targets.iter().map(|target| target.desired.id()).collect();
    let to_delete = members.into_iter().filter(|member| !listed.contains(&member.desired.id())).collect();
    if !deletes_set {
        for target in &mut targets {
            target.desired.mapping_at(&["metadata", "labels"]).insert(PART_OF.into(), pruner.set.id.as_str().into());
        }
    }
    converge::check(engine, instructions, &targets).await?;

    let must_widen = !deletes_set && recorded.as_ref() != Some(&widest);
    let mut result = pruner.write_members(&targets, must_widen.then_some(&widest), recorded.is_none()).await;
    if result.has_failure() {
        return Ok(result);
    }
    pruner.delete_members(to_delete, &mut result).await;
    if result.has_failure() {
        return Ok(result);
    }
    if deletes_set && staying.is_empty() {
        result.record.extend(pruner.write_record(&needed, Intent::Absent(DeleteParams::default())).await);
    } else if recorded.is_some() && needed != widest {
        result.record.extend(pruner.write_record(&needed, Intent::Patched(Update::default())).await);
    }
    Ok(result)
}

impl PruneResult {
    fn has_failure(&self) -> bool {
        self.reports.each.iter().chain(&self.others).chain(&self.record).any(|report| report.error().is_some())
    }
}

struct Pruner<'a> {
    engine: &'a Engine,
    instructions: &'a Instructions,
    prune: &'a Prune,
    set: ApplySet,
    membership: Selector,
    secrets: Rc<Resource>,
}

impl<'a> Pruner<'a> {
    async fn new(engine: &'a Engine, instructions: &'a Instructions, prune: &'a Prune) -> Result<Self> {
        let cluster = &engine.cluster;
        let secrets = cluster
            .resolve_in("v1", "Secret")
            .await?
            .context("prune: the cluster has no Secrets to keep the set in")?;
        let set = ApplySet::new(&prune.name, prune.namespace.as_deref().unwrap_or(cluster.default_namespace()));
        Ok(Self { engine, instructions, prune, membership: Selector::equal(PART_OF, &set.id), set, secrets })
    }

    /// Where earlier runs may have left members; `None` if the set is new.
    async fn read_record(&self, targets: &[Target]) -> Result<Option<Extent>> {
        let record = self.set.parent(&Extent::default());
        let id = record.id();
        ensure!(
            targets.iter().all(|target| target.desired.id() != id),
            "{id} is where the set is recorded; give prune another name"
        );
        let read = async { self.engine.cluster.get(&Address::of(&self.secrets, &record)?).await };
        let live = read.await.with_context(|| format!("prune: Failed to read {id}"))?;
        live.map(|live| self.set.recorded(&live)).transpose()
    }

    async fn write_record(&self, extent: &Extent, intent: Intent) -> Vec<Report> {
        let record =
            Target { kind: Kind::Served(self.secrets.clone()), desired: self.set.parent(extent), listed: None };
        converge::execute(self.engine, &intent.into(), &[record]).await.each
    }

    /// The live members within `extent`, and the kinds in it that the cluster does not serve just now.
    async fn members(&self, extent: &Extent, targets: &[Target]) -> Result<(Vec<Target>, Vec<String>)> {
        let cluster = &self.engine.cluster;
        let of_targets = targets.iter().filter_map(|target| match &target.kind {
            Kind::Served(resource) => Some(resource),
            Kind::DefinedByTask(_) | Kind::Unknown => None,
        });
        let (mut collections, mut unserved_kinds) = (Vec::new(), Vec::new());
        for kind in &extent.kinds {
            let is_it = |resource: &&Rc<Resource>| apply_set::group_kind(resource.group(), &resource.kind) == *kind;
            // Only a kind that the task no longer lists costs a listing of all kinds.
            let resource = match of_targets.clone().find(is_it) {
                Some(resource) => Some(resource),
                None => cluster.all_resources().await?.iter().find(is_it),
            };
            match resource {
                Some(resource) if resource.namespaced => {
                    for namespace in extent.namespaces.iter().chain([&self.set.namespace]) {
                        collections.push(Collection::in_namespace(resource, namespace).context("prune")?);
                    }
                }
                Some(resource) => collections.push(Collection::everywhere(resource)),
                None => unserved_kinds.push(kind.clone()),
            }
        }
        let lists =
            stream::iter(collections).map(|collection| select::list(cluster, collection, Some(&self.membership)));
        let mut members: Vec<_> = lists.buffered(LISTS_AT_ONCE).try_concat().await.context("prune")?;
        members.retain(|member| !member.listed.as_ref().is_some_and(apply_set::is_copy));
        Ok((members, unserved_kinds))
    }

    /// The targets that are to be there afterwards. Under a deletion, these are the ones that its filter passes over.
    fn staying(&self, targets: &[Target]) -> HashSet<ObjectId> {
        let Instructions { intent, filter, .. } = self.instructions;
        let stays =
            |desired: &&Value| !intent.deletes() || filter.as_ref().is_some_and(|filter| !filter.matches(desired));
        targets.iter().map(|target| &target.desired).filter(stays).map(Object::id).collect()
    }

    /// Widens the record to `widest`, if that is given, and then converges `targets`.
    async fn write_members(&self, targets: &[Target], widest: Option<&Extent>, is_new: bool) -> PruneResult {
        let (mut early, mut record) = (None, Vec::new());
        if let Some(widest) = widest {
            if is_new {
                early = self.write_namespace_of_record(targets).await;
            }
            // A dry run cannot put the record in a namespace that the task would only create.
            let lacks_namespace =
                self.engine.task.check_mode && early.as_ref().is_some_and(|(_, report)| report.outcome.is_change());
            if !lacks_namespace {
                record = self.write_record(widest, Intent::present(Update::default())).await;
            }
        }
        let mut others = Vec::new();
        if record.iter().any(|report| report.error().is_some()) {
            let reports = Reports { each: early.into_iter().map(|(_, report)| report).collect(), is_single: false };
            return PruneResult { reports, pruned: Vec::new(), others, record };
        }
        let mut reports = converge::execute(self.engine, self.instructions, targets).await;
        // At its own turn the Namespace was found unchanged, so its first report is the true one.
        if let Some((index, report)) = early.filter(|(_, report)| report.outcome.is_change()) {
            if reports.each.len() == targets.len() {
                reports.each[index] = report;
            } else {
                others.push(report);
            }
        }
        PruneResult { reports, pruned: Vec::new(), others, record }
    }

    /// A new record needs its namespace, which may be one of `targets`. Returns its index and its report.
    async fn write_namespace_of_record(&self, targets: &[Target]) -> Option<(usize, Report)> {
        let is_it = |target: &Target| target.desired.is("", "Namespace") && target.desired.name() == self.set.namespace;
        let index = targets.iter().position(is_it)?;
        let report = converge::execute(self.engine, self.instructions, &targets[index..=index]).await.each.pop()?;
        Some((index, report))
    }

    async fn delete_members(&self, mut members: Vec<Target>, result: &mut PruneResult) {
        let mut params = DeleteParams { preconditions: None, ..self.prune.delete.clone() };
        // Without a policy, a Job's Pods would stay.
        params.propagation_policy.get_or_insert(PropagationPolicy::Background);
        let instructions = Instructions {
            filter: Some(self.membership.clone()),
            hidden: self.instructions.hidden.clone(),
            wait: self.instructions.wait.clone(),
            ..Intent::Absent(params).into()
        };
        members.sort_by_key(|member| Reverse(plan::stage::of(&member.desired)));
        // The writes may have taken long. Without its listing each is read again, and goes only if it is still a member.
        let listed: Vec<_> = members.iter_mut().filter_map(|member| member.listed.take()).collect();
        let deletions = converge::execute(self.engine, &instructions, &members).await.each;
        let deleted = listed.into_iter().zip(&deletions).filter(|(_, report)| report.outcome.is_change());
        result.pruned.extend(deleted.map(|(member, _)| member));
        result.others.extend(deletions);
    }
}
