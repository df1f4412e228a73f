//! The failures that can be foreseen, before the first write.

use anyhow::{Result, ensure};
use manifest::Object;
use plan::removal;
use serde_json::Value;

use super::recreate::refuse_data_loss;
use super::subject::{Subject, check_name, check_supported, is_filtered_out};
use super::{reads, trial};
use crate::engine::Engine;
use crate::instructions::Instructions;
use crate::intent::{DataLoss, Intent, OnImmutable};
use crate::rejection::Rejection;
use crate::select::{Kind, Target, confirm_absent, unknown_kind};

/// Fails where the task is sure to fail later, and writes nothing.
pub async fn check(engine: &Engine, instructions: &Instructions, targets: &[Target]) -> Result<()> {
    let wanted = || targets.iter().enumerate().filter(|(_, target)| !is_filtered_out(instructions, target));
    // A task that continues on errors reports each of these at its object's turn.
    if !instructions.batch.continue_on_error {
        for target in targets {
            check_name(instructions, target, targets.len() == 1)?;
        }
        for (index, target) in wanted() {
            if instructions.intent.deletes() && matches!(target.kind, Kind::Unknown) {
                confirm_absent(engine, &target.desired, instructions.filter.as_ref()).await?;
            }
            if !has_kind_in_time(instructions, targets, index) {
                return Err(unknown_kind(&engine.cluster, &target.desired).await);
            }
            if let Some(resource) = target.kind.resource() {
                check_supported(&instructions.intent, resource, &target.desired)?;
            }
        }
    }
    if let Intent::Present { on_immutable: OnImmutable::Recreate(DataLoss::Refused), .. } = instructions.intent {
        for (_, target) in wanted() {
            check_data_loss(engine, instructions, target).await?;
        }
    }
    Ok(())
}

/// Checks the targets of a selection that lists. A kind that the cluster lacks fails the task, or in a deletion is
/// taken out of `targets`. A patch or a restart that has found nothing gets a warning.
pub async fn check_listing(engine: &Engine, instructions: &Instructions, targets: &mut Vec<Target>) -> Result<()> {
    for Target { desired, .. } in targets.iter().filter(|target| target.listed.is_none()) {
        if !instructions.intent.deletes() {
            return Err(unknown_kind(&engine.cluster, desired).await);
        }
        confirm_absent(engine, desired, instructions.filter.as_ref()).await?;
    }
    targets.retain(|target| target.listed.is_some());
    if targets.is_empty() && !instructions.intent.deletes() {
        ensure!(
            !instructions.awaits_an_object() || engine.task.check_mode,
            "label_selectors matches nothing, so there is nothing to wait for"
        );
        engine.task.warn("label_selectors matches nothing, so nothing was changed.");
    }
    Ok(())
}

/// Whether the cluster may have the kind of the target at `index` once those before it are written.
fn has_kind_in_time(instructions: &Instructions, targets: &[Target], index: usize) -> bool {
    if instructions.intent.deletes() {
        return true;
    }
    let written_among = |targets: &[Target], is_it: &dyn Fn(&Value) -> bool| {
        targets.iter().any(|other| is_it(&other.desired) && !is_filtered_out(instructions, other))
    };
    let earlier = &targets[..index];
    let target = &targets[index];
    match &target.kind {
        Kind::Served(_) => true,
        Kind::DefinedByTask(resource) => {
            // By stage, every CRD comes before its objects, wherever its document stands.
            let goes_by_stage = instructions.batch.parallel > 1;
            let defines_it = |other: &Value| other.is_crd() && other["spec"]["names"]["kind"] == resource.kind;
            written_among(if goes_by_stage { targets } else { earlier }, &defines_it)
        }
        Kind::Unknown => {
            // An extension server, or an operator that has been waited for, may bring the kind.
            let may_bring_kinds = |other: &Value| {
                other.kind() == "APIService"
                    || (instructions.wait.is_some() && matches!(other.group(), "apps" | "batch"))
            };
            // The group of such a kind must be a domain.
            target.desired.group().contains('.') && written_among(earlier, &may_bring_kinds)
        }
    }
}

/// Tries out the update of an object that holds data, to see whether it would have to be recreated.
async fn check_data_loss(engine: &Engine, instructions: &Instructions, target: &Target) -> Result<()> {
    let Target { kind: Kind::Served(resource), desired, .. } = target else { return Ok(()) };
    // Whether a StatefulSet takes its PersistentVolumeClaims with it shows only in the live one.
    if removal::data_at_risk(desired).is_none() && !desired.is("apps", "StatefulSet") {
        return Ok(());
    }
    let subject = Subject::new(&engine.cluster, instructions, resource.clone(), target);
    let mut live = reads::read(&engine.cluster, &subject).await?.live;
    if live.is_none() {
        return Ok(());
    }
    let answer = trial::answer(engine, &instructions.intent, &subject, &mut live).await?;
    match (answer, live) {
        (Some(Err(error)), Some(live)) if Rejection::of(&error) == Rejection::ImmutableField => {
            refuse_data_loss(&live, "recreate", DataLoss::Refused)
        }
        _ => Ok(()),
    }
}
