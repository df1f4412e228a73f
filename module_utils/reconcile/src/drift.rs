//! Finds the objects of another program's manifest that were edited or deleted since, and puts them back.

use std::collections::HashMap;

use anyhow::{Context, Result};
use cluster::{Address, Write};
use futures::{StreamExt, stream};
use manifest::definition::{Defaults, Definition, Definitions};
use manifest::{Object, secret};
use plan::{Applier, IgnoredFields, Update, drift, takeover};
use serde_json::Value;

use crate::engine::Engine;
use crate::intent::Intent;
use crate::outcome::Outcome;
use crate::select::{Kind, Selection, Target};
use crate::write::{Attempt, Guard, Planned, try_out, update_existing};
use crate::{converge, managed};

const DRY_RUNS_AT_ONCE: usize = 8;

/// An object of a manifest, with its kind looked up, and what the cluster has of it.
pub struct Member {
    /// The object as the manifest has it.
    pub target: Target,
    /// The live object; `None` if it is missing.
    pub live: Option<Value>,
}

/// An object that is not as its manifest has it.
pub struct Drifted {
    /// The object. One that is being deleted counts as missing.
    pub member: Member,
    /// The paths of the fields that differ; none for a missing object.
    pub fields: Vec<String>,
    /// The object as a repair would leave it, but for the server's defaults.
    pub repaired: Value,
}

/// Looks up the kind of each of `objects`, and gives it a namespace exactly if the kind has one.
pub async fn targets_of(engine: &Engine, objects: Vec<Value>) -> Result<Vec<Target>> {
    let each = objects.into_iter().map(|mut object| {
        secret::fold_string_data(&mut object);
        Definition { place: "The manifest".into(), object }
    });
    Selection::Definitions(Definitions { each: each.collect(), defaults: Defaults::default() }).targets(engine).await
}

/// Reads the live objects of `targets`, concurrently.
pub async fn read(engine: &Engine, targets: Vec<Target>) -> Result<Vec<Member>> {
    let objects = converge::read_all(engine, &targets).await?;
    Ok(targets.into_iter().zip(objects).map(|(target, live)| Member { target, live }).collect())
}

/// Those of `objects` that have drifted, in their order.
pub async fn find(engine: &Engine, objects: Vec<Value>, ignored: &IgnoredFields) -> Result<Vec<Drifted>> {
    let members = read(engine, targets_of(engine, objects).await?).await?;
    let judged = stream::iter(members).map(|member| judge(engine, member, ignored));
    Ok(judged.buffered(DRY_RUNS_AT_ONCE).filter_map(std::future::ready).collect().await)
}

async fn judge(engine: &Engine, mut member: Member, ignored: &IgnoredFields) -> Option<Drifted> {
    member.live.take_if(|live| live.is_terminating());
    let desired = &member.target.desired;
    let (Some(live), Kind::Served(resource)) = (&member.live, &member.target.kind) else {
        if may_be_missing(engine, &member.target).await {
            return None;
        }
        return Some(Drifted { repaired: desired.clone(), fields: Vec::new(), member });
    };
    engine.conceal(live);
    let mut comparison = drift::compare(desired, live, ignored);
    let patch = Planned::new(Write::MergePatch(comparison.patch(live)?), Guard::AnyVersion);
    // What a repair would leave as it is, is the work of the server or of a webhook. An account that may not try the
    // repair goes by the comparison alone.
    if let Ok(answer) = try_out(engine, &Address::of(resource, live).ok()?, patch, Some(live)).await {
        let remaining = drift::compare(desired, &answer.body, ignored).differences;
        comparison.differences.retain(|difference| !remaining.contains(difference));
        comparison.repaired = Some(answer.body);
    }
    let fields: Vec<_> = comparison.differences.into_iter().map(|difference| difference.path).collect();
    if fields.is_empty() { None } else { Some(Drifted { member, fields, repaired: comparison.repaired? }) }
}

/// Whether it is no drift that the object of `target` was not found.
async fn may_be_missing(engine: &Engine, Target { kind, desired, .. }: &Target) -> bool {
    if let Kind::Unknown = kind {
        let served = engine.cluster.all_resources().await.unwrap_or_default();
        if served.iter().any(|resource| resource.is(desired.group(), desired.kind())) {
            let version = desired.api_version();
            engine
                .warn_about(desired.id(), &format!("it is not compared, since the cluster no longer serves {version}"));
            return true;
        }
    }
    // The cluster deletes such a Job once it has ended, and to create it anew would run it again.
    desired.is("batch", "Job") && !desired["spec"]["ttlSecondsAfterFinished"].is_null()
}

/// Puts `drifted` back, up to the first failure, and counts the objects that were changed in `count`.
///
/// `applier` is the field manager by which the other program applies on the server, if it does. It is left as the only
/// owner of what is repaired, so that its next apply meets no conflict.
pub async fn repair(
    engine: &Engine,
    drifted: Vec<Drifted>,
    ignored: &IgnoredFields,
    applier: Option<&str>,
    count: &mut usize,
) -> Result<()> {
    let mut missing = Vec::new();
    let mut edited = Vec::new();
    for Drifted { member: Member { target, live }, .. } in drifted {
        match live {
            Some(live) => edited.push((target, live)),
            None => missing.push(target),
        }
    }
    // The missing ones come first, since an edited workload may need them to start.
    let creation = match applier {
        Some(manager) => Update::ServerSideApply(Applier { manager: manager.into(), force: true }),
        None => Update::default(),
    };
    for report in converge::execute(engine, &Intent::Created(creation).into(), &missing, HashMap::new()).await.each {
        *count += usize::from(report.outcome.is_change());
        if let Outcome::Failed(error) | Outcome::Unsure(error) = report.outcome {
            return Err(error);
        }
    }
    for (target, live) in edited {
        let id = live.id();
        put_back(engine, &target, live, ignored, applier, count)
            .await
            .with_context(|| format!("{id}: Failed to patch object"))?;
    }
    Ok(())
}

async fn put_back(
    engine: &Engine,
    Target { kind, desired, .. }: &Target,
    live: Value,
    ignored: &IgnoredFields,
    applier: Option<&str>,
    count: &mut usize,
) -> Result<()> {
    let resource = kind.resource().context("its kind is gone")?;
    let address = Address::of(resource, &live)?;
    let by_patch = |patch: Option<Value>| Ok(patch.map(|patch| Planned::new(Write::MergePatch(patch), Guard::Version)));
    // An apply alone would not do: it leaves a port whose number was edited, or the other member of a union.
    let restore = async |live: &Value, _: Attempt<'_>| by_patch(drift::compare(desired, live, ignored).patch(live));
    let patched = update_existing(engine, &address, live, restore).await?;
    engine.cluster.foresee(Some(&patched.before), Some(&patched.after));
    *count += usize::from(patched.before != patched.after);
    let Some(manager) = applier else { return Ok(()) };
    // The dry run of the patch is not stored, so no second one can build on it.
    if engine.task.check_mode {
        return Ok(());
    }
    let to_apply = |live: &Value| drift::compare(desired, live, ignored).to_apply(desired);
    let applied = managed::apply_as(engine, manager, resource, patched.after, &to_apply).await?;
    // The apply only shares the fields that the patch has taken.
    let give_up = async |live: &Value, _: Attempt<'_>| by_patch(takeover::patch(live, None, manager));
    update_existing(engine, &address, applied.after, give_up).await?;
    Ok(())
}
