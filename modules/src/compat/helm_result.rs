//! What the Helm modules report of a call and of a release.

use helm::release::{Release, ReleaseRow};
use helm::{CommandOutput, TaskResult};
use raw_module::Failure;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use task::Task;

/// The keys that the result of each Helm module but `helm_info` has.
#[derive(JsonSchema, Serialize)]
pub struct Call {
    /// Whether the task changed anything.
    pub changed: bool,
    /// The command line of helm, without values and passwords.
    pub command: String,
    /// What helm printed; empty where it did not run.
    pub stdout: String,
    /// helm's warnings and errors.
    pub stderr: String,
    /// helm's exit code.
    pub rc: i32,
}

impl From<TaskResult> for Call {
    fn from(result: TaskResult) -> Self {
        let CommandOutput { command, stdout, stderr, code } = result.output;
        Self { changed: result.changed, command, stdout, stderr, rc: code }
    }
}

/// Gives a failure the keys that one of helm's own has, since playbooks read them whoever found the fault.
pub fn complete_failure(failure: Failure) -> Failure {
    // In these modules `status` is the release, and never the server's HTTP status.
    let failure = failure.without("status");
    if failure.has("stderr") {
        return failure;
    }
    let failure = failure.with("command", "helm").with("stdout", "");
    if failure.is_unchecked() {
        return failure.with("stderr", "").with("rc", 0);
    }
    let stderr = format!("Error: {}\n", failure.message());
    failure.with("stderr", stderr).with("rc", 1)
}

/// Keeps a release's values, and all that is rendered from them, out of the display of `status`.
pub fn hide_values(task: &Task) {
    for key in ["release_values", "values", "manifest", "hooks", "notes"] {
        task.display.hide(&["status", key]);
    }
}

/// A release, as `helm list` shows it.
#[derive(JsonSchema, Serialize)]
pub struct Summary {
    /// The release's name.
    name: String,
    /// The release's namespace.
    namespace: String,
    /// The number of its newest revision, as text.
    revision: String,
    /// Such as `deployed`, `failed` or `uninstalled`.
    status: String,
    /// The chart's name and version, such as `web-1.0.0`.
    chart: String,
    /// The version of the application in the chart.
    app_version: String,
    /// When it was deployed.
    updated: String,
}

impl From<ReleaseRow> for Summary {
    fn from(ReleaseRow { name, namespace, revision, status, chart, app_version, updated }: ReleaseRow) -> Self {
        Self { name, namespace, revision, status, chart, app_version, updated }
    }
}

/// A release, as `helm list` shows it, and its values.
#[derive(JsonSchema, Serialize)]
pub struct Status {
    #[serde(flatten)]
    summary: Summary,
    /// The values that it was given.
    #[schemars(with = "Map<String, Value>")]
    release_values: Value,
    /// The same as `release_values`, under its deprecated name.
    #[schemars(with = "Map<String, Value>")]
    values: Value,
}

impl Status {
    /// The status of `release`, with `values` as its values.
    pub fn new(release: &Release, values: Value) -> Self {
        Self { summary: ReleaseRow::from(release).into(), release_values: values.clone(), values }
    }
}
