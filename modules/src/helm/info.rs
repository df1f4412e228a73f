//! The module `helm_info`.

use anyhow::Result;
use reconcile::Access;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use task::Task;

use crate::compat::helm_result::{Status, hide_values};
use crate::options::helm_connection::ReleaseOptions;

const STATES: [&str; 7] = ["all", "deployed", "failed", "pending", "superseded", "uninstalled", "uninstalling"];

/// Read a Helm release.
///
/// The release is read from the cluster, so helm need not be installed.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    release: ReleaseOptions,
    /// The states in which the release counts, of `deployed`, `failed`, `pending`, `superseded`, `uninstalled`,
    /// `uninstalling` and `all`. Without any, the first two.
    ///
    /// The states are those of the release's newest revision. `superseded` alone finds the revision before that.
    #[serde(default)]
    release_state: Vec<String>,
    /// Return the chart's defaults too, beneath the values that the release was given.
    #[serde(default)]
    get_all_values: bool,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    /// The release, if there is one in such a state.
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Details>,
}

#[derive(JsonSchema, Serialize)]
struct Details {
    #[serde(flatten)]
    status: Status,
    /// The release's objects, as they were rendered.
    #[schemars(with = "Vec<Map<String, Value>>")]
    manifest: Vec<Value>,
    /// The release's hooks.
    #[schemars(with = "Vec<Map<String, Value>>")]
    hooks: Vec<Value>,
    /// The chart's notes, under the heading `NOTES:`; empty if it has none.
    notes: String,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let (mut states, unknown): (Vec<_>, Vec<_>) =
        args.release_state.iter().map(String::as_str).partition(|state| STATES.contains(state));
    for state in unknown {
        task.warn(format!("release_state: {state} is none of {}, so it is ignored.", STATES.join(", ")));
    }
    if states.is_empty() {
        states = vec!["deployed", "failed"];
    }
    let target = args.release.open(task, Access::Read).await?;
    // As in `helm list`, the other states are those of the newest revision, which is never a superseded one.
    let newest = if states == ["superseded"] { target.newest_superseded().await? } else { target.newest().await? };
    if newest.is_none() {
        target.confirm_absence().await?;
    }
    // `pending` stands for `pending-install`, `pending-upgrade` and `pending-rollback`.
    let is_selected =
        |status: &str| states.iter().any(|state| *state == "all" || status.split('-').next() == Some(state));
    let Some(release) = newest.filter(|release| is_selected(release.status())) else {
        return Ok(Output { changed: false, status: None });
    };
    let values = if args.get_all_values { target.all_values(&release).await? } else { release.values().clone() };
    // The heading is that of `helm get notes`, whose output playbooks know.
    let notes = if release.notes().is_empty() { String::new() } else { format!("NOTES:\n{}\n", release.notes()) };
    hide_values(task);
    let details = Details {
        status: Status::new(&release, values),
        manifest: release.objects(task),
        hooks: release.hooks(task),
        notes,
    };
    Ok(Output { changed: false, status: Some(details) })
}
