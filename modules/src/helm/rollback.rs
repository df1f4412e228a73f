//! The module `helm_rollback`.

use anyhow::Result;
use helm::flags::{DeployOptions, WaitOptions};
use helm::release;
use reconcile::Access;
use schemars::JsonSchema;
use serde::Deserialize;
use task::Task;

pub use crate::compat::helm_outcome::ReleaseResult as Output;
use crate::options::helm_connection::ReleaseOptions;

/// Roll a Helm release back to an earlier revision.
///
/// The rollback is a new revision. A release that is pending is rolled back only once it has been so for longer than
/// `timeout`.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    release: ReleaseOptions,
    /// The revision to return to. A release that has the contents of that one is left alone.
    ///
    /// Without it, or with 0, each run returns to the last revision before the newest that did not fail.
    revision: Option<u32>,
    /// Wait until the release's objects are ready. Of a release that is left alone, the workloads are waited for.
    #[serde(default)]
    wait: bool,
    /// Wait, also for Jobs to complete.
    #[serde(default)]
    wait_for_jobs: bool,
    /// How long helm waits for each hook and for the objects, such as `90s` or `10m`. Its default is `5m`.
    #[schemars(extend("x-empty" = "omit", "x-aliases" = ["wait_timeout"]))]
    timeout: Option<String>,
    /// Delete the objects that a failed rollback has created.
    #[serde(default)]
    cleanup_on_fail: bool,
    /// Run none of the chart's hooks.
    #[serde(default)]
    disable_hook: bool,
    /// Take fields that another manager holds, such as one that was edited by hand. It needs Helm 4.
    #[serde(default)]
    force_conflicts: bool,
    /// How many revisions helm keeps; 0 for all.
    history_max: Option<u32>,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let options = DeployOptions {
        waiting: WaitOptions {
            wait: args.wait || args.wait_for_jobs,
            timeout: args.timeout,
            no_hooks: args.disable_hook,
        },
        wait_for_jobs: args.wait_for_jobs,
        cleanup_on_fail: args.cleanup_on_fail,
        force_conflicts: args.force_conflicts,
        history_max: args.history_max,
        ..DeployOptions::default()
    };
    let revision = args.revision.filter(|number| *number > 0).map(u64::from);
    let target = args.release.open(task, Access::Write).await?;
    Ok(Output::new(release::roll_back(&target, revision, &options).await?, task))
}
