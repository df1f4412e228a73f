//! The engine's entry for a task that creates, updates or deletes objects: all its steps, in their order.

use anyhow::{Context, Result, ensure};
use cluster::FieldValidation;
use manifest::Object;
use task::Task;

use crate::access::Access;
use crate::converge;
use crate::engine::Engine;
use crate::instructions::Instructions;
use crate::outcome::Reports;
use crate::prune::{self, PruneResult};
use crate::select::{self, Selection, Target};
use crate::validation::{Offline, Validation};

/// What a task did. The variant follows from its [`Instructions`].
pub enum Applied {
    /// The definitions were validated, and nothing else was asked for.
    Validated,
    /// Each object was brought to what the intent asks, up to a failure that is among the reports.
    Converged(Reports),
    /// The objects were converged as an ApplySet, and its other members were pruned.
    Pruned(PruneResult),
}

impl Applied {
    /// What became of the objects that the task selected.
    pub fn into_reports(self) -> Reports {
        match self {
            Self::Validated => Reports::default(),
            Self::Converged(reports) | Self::Pruned(PruneResult { reports, .. }) => reports,
        }
    }
}

/// Carries out `instructions` on the objects of `selection`.
///
/// An error means that nothing was written: a failure after the first write is in the result, beside what was done.
/// `connect` is not called for a task that only validates built-in kinds, which so needs no cluster.
pub async fn apply(
    selection: Selection,
    instructions: &Instructions,
    connect: impl AsyncFnOnce(Access) -> Result<Engine>,
    task: &Task,
) -> Result<Applied> {
    let offline = check_offline(&selection, instructions, task)?;
    if only_validates(instructions) && offline == Offline::Complete {
        return Ok(Applied::Validated);
    }
    let access = if instructions.prune.is_some() { Access::Delete } else { Access::of(&instructions.intent) };
    let connected = connect(access).await;
    // The rest is not generic, so that it is compiled once for all modules.
    apply_connected(selection, instructions, connected, offline, task).await
}

/// The checks that need no cluster.
fn check_offline(selection: &Selection, instructions: &Instructions, task: &Task) -> Result<Offline> {
    // First, since Ansible prints a loop's item beside any failure.
    task.display.keep_out_of_item(|| selection.definitions().secret_values().into());
    if instructions.prune.is_some() {
        prune::check_intent(&instructions.intent)?;
        ensure!(
            !selection.lists(),
            "prune takes definitions or names; it cannot be given with a choice by kind or by labels"
        );
    }
    match &instructions.validation {
        Some(validation) => validation.check_offline(&selection.definitions(), task),
        None => Ok(Offline::Complete),
    }
}

async fn apply_connected(
    selection: Selection,
    instructions: &Instructions,
    connected: Result<Engine>,
    offline: Offline,
    task: &Task,
) -> Result<Applied> {
    // A cluster has the last word on the fields of built-in kinds. Without one, the built-in schemas have.
    if let Some(validation) = &instructions.validation
        && let Offline::Unconfirmed(faults) = offline
        && !is_reachable(&connected).await
    {
        validation.report(faults, task)?;
        if validation.only {
            return Ok(Applied::Validated);
        }
    }
    let mut engine = connected?;
    if !instructions.validation.as_ref().is_none_or(Validation::refuses_unknown_fields) {
        engine.field_validation = FieldValidation::Warn;
    }

    let mut targets = find_targets(&engine, selection, instructions).await?;
    select::normalize(&engine, &mut targets).await;
    for Target { desired, .. } in &targets {
        instructions.ignored.check_spelling(desired).with_context(|| desired.id())?;
    }
    if let Some(validation) = &instructions.validation {
        validation.check(&engine, &targets).await?;
    }
    if only_validates(instructions) {
        return Ok(Applied::Validated);
    }
    Ok(match &instructions.prune {
        Some(prune) => Applied::Pruned(prune::run(&engine, instructions, prune, targets).await?),
        None => Applied::Converged(converge::run(&engine, instructions, &targets).await?),
    })
}

async fn find_targets(engine: &Engine, selection: Selection, instructions: &Instructions) -> Result<Vec<Target>> {
    // Objects that a list request finds have their names already, so no override applies.
    if selection.lists() {
        let mut targets = selection.targets(engine).await?;
        converge::check_listing(engine, instructions, &mut targets).await?;
        return Ok(targets);
    }
    let Some(overrides) = &instructions.overrides else { return selection.targets(engine).await };
    overrides.read_early(&engine.cluster, &selection).await;
    let mut targets = selection.targets(engine).await?;
    overrides.apply_to(&mut targets)?;
    Ok(targets)
}

fn only_validates(instructions: &Instructions) -> bool {
    instructions.validation.as_ref().is_some_and(|validation| validation.only)
}

async fn is_reachable(connected: &Result<Engine>) -> bool {
    match connected {
        Ok(engine) => engine.cluster.server_version().await.is_some(),
        Err(_) => false,
    }
}
