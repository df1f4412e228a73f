//! Brings each target to what an [`Intent`](crate::Intent) asks, and says truthfully what that did.

mod converger;
mod dry_run;
mod new_kinds;
mod preflight;
mod project;
mod put;
mod reads;
mod recreate;
mod refusal;
mod step;
mod subject;
mod trial;
mod unreadable;

use std::collections::HashMap;

use anyhow::Result;
use serde_json::Value;

pub(crate) use self::converger::execute;
pub(crate) use self::preflight::check;
pub use self::preflight::check_listing;
pub(crate) use self::recreate::refuse_data_loss;
use self::subject::Subject;
pub(crate) use self::subject::is_filtered_out;
pub(crate) use self::unreadable::is_forbidden;
use crate::engine::Engine;
use crate::intent::Instructions;
use crate::outcome::Reports;
use crate::select::{Kind, Target};
use crate::write::Attempt;

/// Fails before the first write where a failure can be foreseen. Any later one is in the reports.
pub async fn run(engine: &Engine, instructions: &Instructions, targets: &[Target]) -> Result<Reports> {
    check(engine, instructions, targets).await?;
    Ok(execute(engine, instructions, targets, HashMap::new()).await)
}

/// Whether `target` would be left as it is, if its object is `live`.
pub(crate) fn is_settled(engine: &Engine, instructions: &Instructions, target: &Target, live: &Value) -> bool {
    let Kind::Served(resource) = &target.kind else { return false };
    let subject = Subject::new(&engine.cluster, instructions, resource.clone(), &target.desired);
    step::decide(&instructions.intent, &subject.desired, Attempt::first(Some(live))).is_none()
}
