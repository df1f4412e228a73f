//! Brings each target to what an [`Intent`](crate::Intent) asks, and says truthfully what that did.

mod converger;
mod dry_run;
mod preflight;
mod put;
mod reads;
mod recreate;
mod refusal;
mod step;
mod subject;

use anyhow::Result;

pub(crate) use self::converger::execute;
pub(crate) use self::preflight::check;
pub(crate) use self::recreate::refuse_data_loss;
use crate::engine::Engine;
use crate::intent::Instructions;
use crate::outcome::Reports;
use crate::select::Target;

/// Fails before the first write where a failure can be foreseen. Any later one is in the reports.
pub async fn run(engine: &Engine, instructions: &Instructions, targets: &[Target]) -> Result<Reports> {
    check(engine, instructions, targets).await?;
    Ok(execute(engine, instructions, targets).await)
}
