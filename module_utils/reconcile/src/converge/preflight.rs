//! The failures that can be foreseen, before the first write.

use anyhow::Result;
use cluster::Run;
use manifest::Object;
use plan::removal;
use serde_json::Value;

use super::recreate::refuse_data_loss;
use super::refusal::is_immutable;
use super::subject::{Subject, check_fit, is_filtered_out};
use super::{reads, step};
use crate::engine::Engine;
use crate::intent::{DataLoss, Instructions, Intent, OnImmutable};
use crate::select::{Kind, Target, unknown_kind};
use crate::write::{Attempt, write_once};

/// Fails where the task is sure to fail later, and writes nothing.
pub async fn check(engine: &Engine, instructions: &Instructions, targets: &[Target]) -> Result<()> {
    let wanted = || targets.iter().enumerate().filter(|(_, target)| !is_filtered_out(instructions, &target.desired));
    if !instructions.batch.continue_on_error {
        for (index, target) in wanted() {
            if !has_kind_in_time(instructions, target, &targets[..index]) {
                return Err(unknown_kind(&engine.cluster, &target.desired).await);
            }
            if let Some(resource) = target.kind.resource() {
                check_fit(&instructions.intent, resource, &target.desired)?;
            }
        }
    }
    if let Intent::Present { on_immutable: OnImmutable::Recreate(DataLoss::Refused), .. } = instructions.intent {
        for (_, target) in wanted() {
            foresee_data_loss(engine, instructions, target).await?;
        }
    }
    Ok(())
}

/// Whether the cluster may have the kind of `target` once the `earlier` targets are written.
fn has_kind_in_time(instructions: &Instructions, target: &Target, earlier: &[Target]) -> bool {
    // An object whose kind is missing is as absent as can be.
    if instructions.intent.deletes() {
        return true;
    }
    let mut earlier = earlier.iter().map(|earlier| &earlier.desired);
    match &target.kind {
        Kind::Served(_) => true,
        Kind::DefinedByTask(resource) => {
            let goes_by_stage = instructions.batch.parallel > 1;
            goes_by_stage || earlier.any(|other| other.is_crd() && other["spec"]["names"]["kind"] == resource.kind)
        }
        Kind::Unknown => {
            // An extension server, or an operator that has been waited for, may bring the kind.
            let may_bring_kinds = |other: &Value| {
                other.kind() == "APIService"
                    || (instructions.wait.is_some() && matches!(other.group(), "apps" | "batch"))
            };
            // The group of such a kind must be a domain.
            target.desired.group().contains('.') && earlier.any(may_bring_kinds)
        }
    }
}

/// Tries out the update of an object that holds data, to see whether it would have to be recreated.
async fn foresee_data_loss(engine: &Engine, instructions: &Instructions, target: &Target) -> Result<()> {
    let Target { kind: Kind::Served(resource), desired, .. } = target else { return Ok(()) };
    // Whether a StatefulSet takes its claims with it shows only in the live one.
    if removal::data_at_risk(desired).is_none() && !desired.is("apps", "StatefulSet") {
        return Ok(());
    }
    let subject = Subject::new(&engine.cluster, instructions, resource.clone(), desired);
    let Some(live) = reads::read(&engine.cluster, &subject).await?.live else { return Ok(()) };
    // With no version, where the write allows that: a conflict would hide the refusal that is looked for.
    let mut attempt = Attempt::first(Some(&live));
    attempt.failures = step::GUARDED_TRIES;
    let Some(planned) = step::decide(&instructions.intent, &subject.desired, attempt) else { return Ok(()) };
    match write_once(engine, &subject.address()?, planned, Some(&live), Run::Dry).await {
        Err(error) if is_immutable(&error) => refuse_data_loss(&live, "recreate", DataLoss::Refused),
        Err(_) | Ok(_) => Ok(()),
    }
}
