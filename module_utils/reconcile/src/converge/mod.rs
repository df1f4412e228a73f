//! Brings each target to what an [`Intent`](crate::Intent) asks, and says truthfully what that did.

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

use std::collections::HashMap;

use anyhow::Result;
use serde_json::Value;

pub(crate) use self::fields::check_fields;
pub(crate) use self::preflight::check;
pub use self::preflight::check_listing;
use self::reads::Reads;
pub(crate) use self::recreate::refuse_data_loss;
use self::subject::Subject;
pub(crate) use self::subject::is_filtered_out;
pub(crate) use self::unreadable::is_forbidden;
use crate::engine::Engine;
use crate::intent::Instructions;
use crate::outcome::Reports;
use crate::select::{Kind, Target};
use crate::unknown_fields::Effort;
use crate::write::Attempt;

/// Fails before the first write where a failure can be foreseen. Any later one is in the reports.
pub async fn run(engine: &Engine, instructions: &Instructions, targets: &[Target]) -> Result<Reports> {
    check(engine, instructions, targets).await?;
    let reads = read_ahead(engine, instructions, targets, HashMap::new()).await;
    // The server's refusal of an only object comes before any write.
    let effort = if targets.len() == 1 { Effort::AtHand } else { Effort::Thorough };
    check_fields(engine, instructions, targets, effort, &|index| reads.has_every_field(index)).await?;
    Ok(converger::run(engine, instructions, targets, reads).await)
}

/// Converges `targets`, with no check beforehand. `known` has, by their indexes, those that were just read.
pub(crate) async fn execute(
    engine: &Engine,
    instructions: &Instructions,
    targets: &[Target],
    known: HashMap<usize, Value>,
) -> Reports {
    let reads = read_ahead(engine, instructions, targets, known).await;
    converger::run(engine, instructions, targets, reads).await
}

async fn read_ahead<'a>(
    engine: &'a Engine,
    instructions: &Instructions,
    targets: &'a [Target],
    known: HashMap<usize, Value>,
) -> Reads<'a> {
    let is_unread =
        |index: &usize| !known.contains_key(index) && !is_filtered_out(instructions, &targets[*index].desired);
    let unread = (0..targets.len()).filter(is_unread).collect();
    let reads = Reads::new(&engine.cluster, targets, known, instructions.batch.parallel == 1);
    reads.read_ahead(unread).await;
    reads
}

/// Whether `target` would be left as it is, if its object is `live`.
pub(crate) fn is_settled(engine: &Engine, instructions: &Instructions, target: &Target, live: &Value) -> bool {
    let Kind::Served(resource) = &target.kind else { return false };
    let subject = Subject::new(&engine.cluster, instructions, resource.clone(), &target.desired);
    step::decide(&instructions.intent, &subject.desired, Attempt::first(Some(live))).is_none()
}
