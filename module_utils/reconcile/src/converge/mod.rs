//! Brings each target to what an [`Intent`](crate::Intent) asks, and says truthfully what that did.

mod conclude;
mod converger;
mod dry_run;
mod fields;
mod new_kinds;
mod preflight;
mod project;
mod put;
mod reads;
mod recreate;
mod refusal;
mod step;
mod subject;
mod takeover;
mod terminating;
mod trial;
mod unreadable;
mod work;

use std::collections::HashMap;

use anyhow::{Context, Result};
use plan::Update;
use serde_json::Value;

use self::converger::Converger;
use self::dry_run::DryRunState;
pub use self::fields::check_fields;
use self::new_kinds::NewKinds;
pub use self::preflight::{check, check_listing};
use self::reads::Reads;
pub use self::recreate::{NAME_TAKEN, refuse_data_loss};
use self::subject::Subject;
pub use self::subject::is_filtered_out;
pub use self::unreadable::is_forbidden;
use crate::batch;
use crate::engine::Engine;
use crate::instructions::Instructions;
use crate::intent::Intent;
use crate::outcome::{Outcome, Reports};
use crate::select::{Kind, Target};
use crate::unknown_fields::SchemaFetch;
use crate::write::Attempt;

/// Converges `targets`. An error is one that was foreseen before the first write; any later one is in the reports.
pub async fn run(engine: &Engine, instructions: &Instructions, targets: &[Target]) -> Result<Reports> {
    check(engine, instructions, targets).await?;
    let reads = read_ahead(engine, instructions, targets, HashMap::new()).await;
    // The server's refusal of an only object comes before any write.
    let fetch = if targets.len() == 1 { SchemaFetch::ToConfirm } else { SchemaFetch::Always };
    check_fields(engine, instructions, targets, fetch, &|index| reads.has_every_field(index)).await?;
    Ok(write_all(engine, instructions, targets, reads).await)
}

/// Converges `targets`, with no check beforehand. `known` has, by their indexes, those that were just read.
pub async fn execute(
    engine: &Engine,
    instructions: &Instructions,
    targets: &[Target],
    known: HashMap<usize, Value>,
) -> Reports {
    let reads = read_ahead(engine, instructions, targets, known).await;
    write_all(engine, instructions, targets, reads).await
}

/// Deletes `live`, once a dry run has accepted `target`, and creates that. An error means that `live` is still there.
pub async fn supersede(engine: &Engine, instructions: &Instructions, target: &Target, live: Value) -> Result<Outcome> {
    check_fields(engine, instructions, std::slice::from_ref(target), SchemaFetch::ToConfirm, &|_| false).await?;
    let resource = target.kind.resource().context("its kind is gone")?;
    let subject = Subject::new(&engine.cluster, instructions, resource.clone(), target);
    recreate::recreate(engine, instructions, &Update::Replace, subject, live).await
}

/// The live object of each target, in their order; `None` for one that is missing, or whose kind is.
pub async fn read_all(engine: &Engine, targets: &[Target]) -> Result<Vec<Option<Value>>> {
    let instructions = Instructions::from(Intent::present(Update::default()));
    let reads = read_ahead(engine, &instructions, targets, HashMap::new()).await;
    let mut objects = Vec::new();
    for (index, target) in targets.iter().enumerate() {
        objects.push(match &target.kind {
            Kind::Served(resource) => {
                let subject = Subject::new(&engine.cluster, &instructions, resource.clone(), target);
                reads.take(index, &subject).await?.live
            }
            Kind::DefinedByTask(_) | Kind::Unknown => None,
        });
    }
    Ok(objects)
}

async fn read_ahead<'a>(
    engine: &'a Engine,
    instructions: &Instructions,
    targets: &'a [Target],
    known: HashMap<usize, Value>,
) -> Reads<'a> {
    let is_unread = |index: &usize| !known.contains_key(index) && !is_filtered_out(instructions, &targets[*index]);
    let unread = (0..targets.len()).filter(is_unread).collect();
    let reads = Reads::new(&engine.cluster, targets, known, instructions.batch.parallel == 1);
    reads.read_ahead(unread).await;
    reads
}

async fn write_all(engine: &Engine, instructions: &Instructions, targets: &[Target], reads: Reads<'_>) -> Reports {
    let dry_run = DryRunState::default();
    let new_kinds = NewKinds::default();
    let converger = Converger { engine, instructions, targets, reads, dry_run, new_kinds };
    batch::run(instructions.batch, targets, &converger, &engine.task).await
}

/// Whether `target` would be left as it is, if its object is `live`.
pub fn is_settled(engine: &Engine, instructions: &Instructions, target: &Target, live: &Value) -> bool {
    let Kind::Served(resource) = &target.kind else { return false };
    let subject = Subject::new(&engine.cluster, instructions, resource.clone(), target);
    step::decide(&instructions.intent, subject.planned_from(), Attempt::first(Some(live))).is_none()
}
