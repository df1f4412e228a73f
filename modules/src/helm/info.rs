//! The module `helm_info`.

use anyhow::{Result, ensure};
use helm::release::{Listed, ReleaseTarget, RevisionRow};
use reconcile::Access;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use task::Task;

use crate::compat::helm_result::{Status, Summary, hide_values};
use crate::options::helm_connection::HelmConnection;

const STATES: [&str; 7] = ["all", "deployed", "failed", "pending", "superseded", "uninstalled", "uninstalling"];

/// Read a Helm release and its history, or list releases.
///
/// Releases are read from the cluster, so helm need not be installed.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    helm: HelmConnection,
    /// The name of the release. Without it, the releases are listed.
    #[schemars(extend("x-empty" = "refuse", "x-aliases" = ["name"]))]
    release_name: Option<String>,
    /// The namespace of the release, which `release_name` needs. A list is by default of the kubeconfig context's.
    #[schemars(extend("x-aliases" = ["namespace"]))]
    release_namespace: Option<String>,
    /// List the releases of every namespace, whatever `release_namespace` says.
    #[serde(default)]
    all_namespaces: bool,
    /// Return the revisions of the release too, whatever its state.
    #[serde(default)]
    history: bool,
    /// The states in which a release counts, of `deployed`, `failed`, `pending`, `superseded`, `uninstalled`,
    /// `uninstalling` and `all`. Without any, the first two.
    ///
    /// The states are those of the release's newest revision. `superseded` alone finds the revision before that.
    #[serde(default)]
    release_state: Vec<String>,
    /// Return the chart's defaults too, beneath the values that the release was given.
    #[serde(default)]
    get_all_values: bool,
}

#[derive(Default, JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    /// The release, if there is one in such a state.
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Details>,
    /// Without `release_name`, the releases in such a state, sorted by name. They come without values and manifests.
    #[serde(skip_serializing_if = "Option::is_none")]
    releases: Option<Vec<Summary>>,
    /// With `history`, the revisions that are kept, the oldest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    history: Option<Vec<Revision>>,
}

#[derive(JsonSchema, Serialize)]
struct Revision {
    /// The number of the revision.
    revision: u64,
    /// Such as `deployed`, `superseded` or `failed`.
    status: String,
    /// The chart's name and version, such as `web-1.0.0`.
    chart: String,
    /// The version of the application in the chart.
    app_version: String,
    /// When it was deployed, in RFC 3339.
    updated: String,
    /// helm's words for how it came about, or for why it failed.
    description: String,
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
    // As in `helm list`, the other states are those of the newest revision, which is never a superseded one.
    let listed = if states == ["superseded"] { Listed::Superseded } else { Listed::Newest };
    // `pending` stands for `pending-install`, `pending-upgrade` and `pending-rollback`.
    let is_selected =
        |status: &str| states.iter().any(|state| *state == "all" || status.split('-').next() == Some(state));

    let Some(name) = args.release_name else {
        ensure!(!args.history && !args.get_all_values, "history and get_all_values need release_name");
        let namespace = if args.all_namespaces { None } else { args.release_namespace };
        let rows = args.helm.open(namespace, task, Access::Read).await?.list(args.all_namespaces, listed).await?;
        let releases = rows.into_iter().filter(|row| is_selected(&row.status)).map(Summary::from).collect();
        return Ok(Output { releases: Some(releases), ..Output::default() });
    };
    ensure!(!args.all_namespaces, "all_namespaces lists releases, so it cannot be used with release_name");
    ensure!(args.release_namespace.is_some(), "missing required arguments: release_namespace");
    task.keep_readable(&name);
    let target = args.helm.open(args.release_namespace, task, Access::Read).await?.named(name)?;
    let history = if args.history { Some(history_of(&target, task).await?) } else { None };
    let newest = match listed {
        Listed::Newest => target.newest().await?,
        Listed::Superseded => target.newest_superseded().await?,
    };
    if newest.is_none() {
        target.confirm_absence().await?;
    }
    let Some(release) = newest.filter(|release| is_selected(release.status())) else {
        return Ok(Output { history, ..Output::default() });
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
    Ok(Output { status: Some(details), history, ..Output::default() })
}

async fn history_of(target: &ReleaseTarget, task: &Task) -> Result<Vec<Revision>> {
    let mut revisions = Vec::new();
    for RevisionRow { revision, status, chart, app_version, updated, description } in target.history().await? {
        // The description of a failure is helm's error, which may quote a value.
        if description.contains("failed") {
            task.display.hide(&["history", &revisions.len().to_string(), "description"]);
        }
        revisions.push(Revision { revision, status, chart, app_version, updated, description });
    }
    Ok(revisions)
}
