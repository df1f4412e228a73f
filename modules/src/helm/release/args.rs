//! The options of the module `helm`, and what they ask of helm.

use anyhow::{Result, bail, ensure};
use helm::chart::{ChartRef, DownloadOptions};
use helm::flags::{ApplyMethod, DeployOptions, OldValues, WaitOptions};
use helm::release::UpgradePolicy;
use schemars::JsonSchema;
use serde::Deserialize;
use task::Task;

use super::upkeep::UpkeepOptions;
use crate::helm::{State, login, needed};
use crate::options::helm_connection::ReleaseOptions;
use crate::options::helm_values::ValueOptions;

/// Install, upgrade and remove a Helm release.
///
/// helm renders and writes, so the release is an ordinary one. It is upgraded only if its chart, its values or the work
/// of its post-renderer have changed, or if it is not in the state `deployed`. What the chart reads from the cluster,
/// and objects that were edited by hand, start no upgrade; `drift` finds and repairs those.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    pub release: ReleaseOptions,
    #[serde(flatten)]
    pub chart: ChartOptions,
    #[serde(flatten)]
    pub values: ValueOptions,
    #[serde(flatten)]
    pub upgrade: UpgradeOptions,
    #[serde(flatten)]
    pub upkeep: UpkeepOptions,
    /// `present` installs or upgrades the release, and `absent` uninstalls it.
    #[schemars(extend("default" = "present", "x-aliases" = ["state"]))]
    pub(super) release_state: State,
    /// With `absent`, remove the release's history too.
    #[schemars(extend("default" = true))]
    pub purge: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct ChartOptions {
    /// The chart: a folder, an archive, a URL, `oci://...`, `repository/name`, or a name in `chart_repo_url`.
    /// `present` needs it.
    #[schemars(extend("format" = "path", "x-controller" = "unsearched"))]
    chart_ref: Option<String>,
    /// The URL of a repository that need not have been added.
    #[schemars(extend("x-empty" = "omit"))]
    chart_repo_url: Option<String>,
    /// A version or a range. Without it, the release follows the newest version.
    #[schemars(extend("x-empty" = "omit"))]
    chart_version: Option<String>,
    /// Run `helm dependency update` on the chart's folder first. Check mode does it on a copy.
    #[serde(default)]
    #[schemars(extend("x-aliases" = ["dep_up"]))]
    pub dependency_update: bool,
    /// Run `helm repo update` first, also in check mode. The task fails if the chart's own repository cannot be
    /// updated.
    #[serde(default)]
    pub update_repo_cache: bool,
    /// Do not check the certificate of the chart's server. For the cluster's, see `validate_certs`.
    #[serde(default)]
    #[schemars(extend("x-aliases" = ["skip_tls_certs_check"]))]
    insecure_skip_tls_verify: bool,
    /// Reach the chart's registry by plain HTTP.
    #[serde(default)]
    plain_http: bool,
    /// The user for the chart's server. For the cluster's, see `username`.
    #[schemars(extend("x-aliases" = ["chart_repo_username"]))]
    repo_username: Option<String>,
    /// The password that goes with `repo_username`.
    #[schemars(extend("x-aliases" = ["chart_repo_password"], "writeOnly" = true))]
    repo_password: Option<String>,
    /// A PEM file of the authorities that the certificate of the chart's server is checked against.
    #[schemars(extend("x-empty" = "omit", "format" = "path", "x-controller" = "unsearched"))]
    chart_ca_cert: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct UpgradeOptions {
    /// When to upgrade a release that is installed. `changed` does it if the chart, the values or the post-renderer's
    /// work differ. `always` does it each time, and so follows what the chart reads with `lookup`. `never` only
    /// installs, and fails for a release that has failed.
    #[schemars(extend("default" = "changed"))]
    upgrade: UpgradeWhen,
    /// Wait until the release's objects are ready, or those of a removal are gone. Of an unchanged release the
    /// workloads are waited for, and one that is missing fails the task.
    #[serde(default)]
    wait: bool,
    /// Wait, also for Jobs to complete.
    #[serde(default)]
    wait_for_jobs: bool,
    /// How long helm waits for each hook and for the objects, such as `90s` or `10m`. Its default is `5m`.
    #[schemars(extend("x-empty" = "omit"))]
    timeout: Option<String>,
    /// The same as `timeout`, but only for a task that waits.
    #[schemars(extend("x-empty" = "omit", "x-excludes" = ["timeout"]))]
    wait_timeout: Option<String>,
    /// Wait, and undo an install or an upgrade that fails.
    #[serde(default)]
    atomic: bool,
    /// Delete the objects that a failed upgrade has created. Not with `replace`.
    #[serde(default)]
    cleanup_on_fail: bool,
    /// Create the namespace if it is missing.
    #[serde(default)]
    create_namespace: bool,
    /// Run none of the chart's hooks.
    #[serde(default)]
    disable_hook: bool,
    /// Upgrade even if nothing has changed, and replace each object in place of patching it.
    #[serde(default)]
    #[schemars(extend("x-excludes" = ["force_conflicts", "server_side"]))]
    force: bool,
    /// Take fields that another manager holds, such as one that was edited by hand. It needs Helm 4.
    #[serde(default)]
    force_conflicts: bool,
    /// Whether the server merges the objects. `auto` keeps the way of the last revision. `true` needs Helm 4.
    server_side: Option<ServerSide>,
    /// How many revisions helm keeps; 0 for all.
    history_max: Option<u32>,
    /// Install anew under the name of a release that was uninstalled or has failed.
    #[serde(default)]
    #[schemars(extend("x-excludes" = ["history_max"]))]
    replace: bool,
    /// A program that helm passes the rendered objects through. Under Helm 4, also the name of such a plugin.
    #[schemars(extend("x-empty" = "omit"))]
    post_renderer: Option<String>,
    /// Drop the values of the last revision. That is the default, unless `reuse_values` or `reset_then_reuse_values` is
    /// set. With `false` alone they stay if the task has no values.
    reset_values: Option<bool>,
    /// Keep the values and the chart's defaults of the last revision beneath those of the task.
    reuse_values: Option<bool>,
    /// Keep the values of the last revision beneath those of the task, over the new chart's defaults.
    #[serde(default)]
    reset_then_reuse_values: bool,
    /// Leave out the chart's folder `crds`. Otherwise an upgrade too creates the CRDs that the cluster lacks.
    #[serde(default)]
    skip_crds: bool,
    /// Do not check the values against the chart's schema.
    #[serde(default)]
    skip_schema_validation: bool,
    /// Take over objects that exist and are no part of the release.
    #[serde(default)]
    take_ownership: bool,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum UpgradeWhen {
    Changed,
    Always,
    Never,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ServerSide {
    Auto,
    True,
    False,
}

impl ChartOptions {
    /// The chart to deploy; `None` for a release that is to be uninstalled.
    pub(super) fn chart_ref(&self, state: State) -> Result<Option<ChartRef>> {
        if state == State::Absent {
            return Ok(None);
        }
        Ok(Some(ChartRef {
            reference: needed(self.chart_ref.clone(), "release_state is present", "chart_ref")?,
            repository: self.chart_repo_url.clone(),
            version: self.chart_version.clone(),
            download: DownloadOptions {
                login: login(self.repo_username.clone(), self.repo_password.clone(), "repo_username, repo_password")?,
                ca_file: self.chart_ca_cert.clone(),
                plain_http: self.plain_http,
                skip_tls_checks: self.insecure_skip_tls_verify,
                ..DownloadOptions::default()
            },
        }))
    }
}

impl UpgradeOptions {
    /// When to upgrade, by the options `upgrade` and `force`.
    pub fn policy(&self) -> Result<UpgradePolicy> {
        match (self.upgrade, self.force) {
            (UpgradeWhen::Never, true) => bail!("force upgrades each time, so it cannot be used with upgrade=never"),
            (UpgradeWhen::Never, false) => Ok(UpgradePolicy::Never),
            (UpgradeWhen::Always, _) | (UpgradeWhen::Changed, true) => Ok(UpgradePolicy::Always),
            (UpgradeWhen::Changed, false) => Ok(UpgradePolicy::Changed),
        }
    }

    /// Checks the options against each other, and converts them for the `helm` crate.
    pub fn resolve(self, task: &Task) -> Result<DeployOptions> {
        ensure!(
            !(self.cleanup_on_fail && self.replace),
            "cleanup_on_fail is only supported by 'helm upgrade' and cannot be used with replace=true"
        );
        let apply = match (self.force, self.server_side) {
            (true, _) => ApplyMethod::Replace,
            (false, Some(ServerSide::True)) => ApplyMethod::ServerSide,
            (false, Some(ServerSide::False)) => ApplyMethod::ClientSide,
            (false, Some(ServerSide::Auto) | None) => ApplyMethod::Auto,
        };
        ensure!(
            !(self.force_conflicts && apply == ApplyMethod::ClientSide),
            "force_conflicts requires server-side apply to be enabled and cannot be used with server_side=false"
        );
        let old_values = self.old_values(task);
        let wait = self.wait || self.wait_for_jobs;
        let mut wait_timeout = self.wait_timeout;
        if wait_timeout.is_some() && !wait && !self.atomic {
            task.warn("wait_timeout has no effect without wait: true.");
            wait_timeout = None;
        }
        Ok(DeployOptions {
            waiting: WaitOptions { wait, timeout: self.timeout.or(wait_timeout), no_hooks: self.disable_hook },
            wait_for_jobs: self.wait_for_jobs,
            atomic: self.atomic,
            cleanup_on_fail: self.cleanup_on_fail,
            create_namespace: self.create_namespace,
            replace: self.replace,
            old_values,
            apply,
            force_conflicts: self.force_conflicts,
            take_ownership: self.take_ownership,
            skip_crds: self.skip_crds,
            skip_schema_validation: self.skip_schema_validation,
            history_max: self.history_max,
            post_renderer: self.post_renderer.map(|program| raw_module::expand_path(&program)),
        })
    }

    /// What an upgrade does with the last revision's values. Of the three options the first that is true wins, as in
    /// helm.
    fn old_values(&self, task: &Task) -> OldValues {
        let mut given = Vec::new();
        if self.reset_values == Some(true) {
            given.push(("reset_values", OldValues::Reset));
        }
        if self.reuse_values == Some(true) {
            given.push(("reuse_values", OldValues::Reuse));
        }
        if self.reset_then_reuse_values {
            given.push(("reset_then_reuse_values", OldValues::ResetThenReuse));
        }
        let Some((&(winner, old_values), ignored)) = given.split_first() else {
            // With no flag, helm keeps the old values if it is given none. So `--reset-values` is the default.
            return if self.reset_values == Some(false) { OldValues::KeepIfNone } else { OldValues::Reset };
        };
        for (option, _) in ignored {
            task.warn(format!(
                "{option} is ignored because {winner} is true. Set {winner}=false to make it take effect."
            ));
        }
        old_values
    }
}
