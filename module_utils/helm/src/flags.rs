//! The options of an install, an upgrade and an uninstall, and the flags that they are in Helm 3 and in Helm 4.

use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::command::{Command, DEFAULT_TIMEOUT};
use crate::version::Version;

/// helm's default for `--timeout`.
const HELM_DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);
/// `--timeout` starts anew for each hook, for the wait and for a rollback. A call is given time for this many of them.
const MOST_WAITS: u32 = 20;

/// The subcommand that writes a revision.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum DeployAction {
    /// `helm install --replace`, which takes over the name of a failed or uninstalled release.
    Install,
    /// `helm upgrade --install`, which serves for a first install too.
    Upgrade,
}

/// What an upgrade does with the values of the last revision.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum OldValues {
    /// `--reset-values`: the old values are dropped.
    #[default]
    Reset,
    /// `--reuse-values`: the old values stay beneath the task's, and so do the old chart's defaults.
    Reuse,
    /// `--reset-then-reuse-values`: the old values stay beneath the task's, over the new chart's defaults.
    ResetThenReuse,
    /// No flag: the old values stay if the task has none.
    KeepIfNone,
}

/// How helm applies the rendered objects to the live ones.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum ApplyMethod {
    /// helm chooses. Helm 4 keeps the method of the last revision.
    #[default]
    Auto,
    /// By server-side apply, which only Helm 4 has.
    ServerSide,
    /// By a three-way merge in helm.
    ClientSide,
    /// By replacing each object.
    Replace,
}

/// The options that an uninstall shares with an install: how helm waits, and whether it runs hooks.
#[derive(Default)]
pub struct WaitOptions {
    /// Wait until the objects are ready, or after an uninstall gone.
    pub wait: bool,
    /// How long helm waits for each hook and for the objects, as Go writes a duration.
    pub timeout: Option<String>,
    /// Run no hooks.
    pub no_hooks: bool,
}

/// The options of `helm install` and `helm upgrade`.
#[derive(Default)]
pub struct DeployOptions {
    /// How helm waits.
    pub waiting: WaitOptions,
    /// Wait for Jobs too.
    pub wait_for_jobs: bool,
    /// Roll back an upgrade that fails, and uninstall an install that does.
    pub atomic: bool,
    /// Delete what a failed upgrade has created.
    pub cleanup_on_fail: bool,
    /// Create the release's namespace if it is missing.
    pub create_namespace: bool,
    /// Take over the name of a release that was uninstalled or has failed.
    pub replace: bool,
    /// What an upgrade does with the values of the last revision.
    pub old_values: OldValues,
    /// How the objects are applied.
    pub apply: ApplyMethod,
    /// In a server-side apply, take fields from other field managers.
    pub force_conflicts: bool,
    /// Take objects that exist and are no part of the release.
    pub take_ownership: bool,
    /// Leave out the chart's `crds`.
    pub skip_crds: bool,
    /// Do not check the values against the chart's schema.
    pub skip_schema_validation: bool,
    /// How many revisions to keep.
    pub history_max: Option<u32>,
    /// A program that helm passes the rendered objects through, or under Helm 4 also a plugin's name.
    pub post_renderer: Option<String>,
}

impl WaitOptions {
    /// How long helm waits for one hook, or for the objects.
    pub(crate) fn limit(&self) -> Result<Duration> {
        let Some(text) = &self.timeout else { return Ok(HELM_DEFAULT_TIMEOUT) };
        text::go_flag::duration(text)
            .with_context(|| format!("invalid argument \"{text}\" for timeout; write it as 90s or 10m"))
    }

    /// `command` with these flags, and with time enough for its waits.
    pub(crate) fn add_to(&self, mut command: Command) -> Command {
        // A timeout that cannot be read is passed on all the same, and helm refuses it.
        let timeout = self.limit().unwrap_or_default().max(HELM_DEFAULT_TIMEOUT);
        command.timeout = DEFAULT_TIMEOUT.saturating_add(timeout.saturating_mul(MOST_WAITS));
        command.flag_if(self.wait, "wait").options("timeout", &self.timeout).flag_if(self.no_hooks, "no-hooks")
    }
}

impl DeployOptions {
    /// Whether helm waits for the release's objects, as `atomic` implies. It waits for hooks in any case.
    pub(crate) fn waits(&self) -> bool {
        self.waiting.wait || self.atomic
    }

    /// Whether helm takes a `--force-conflicts` beside these options, which do not have it.
    pub(crate) fn may_force(&self, version: Version) -> bool {
        version.is_four() && !self.force_conflicts && matches!(self.apply, ApplyMethod::Auto | ApplyMethod::ServerSide)
    }

    /// Whether the values of the last revision may be among those of the next.
    pub(crate) fn reuses_values(&self) -> bool {
        self.old_values != OldValues::Reset
    }

    /// `command` with the flags that decide what is rendered, except `--post-renderer`.
    pub(crate) fn add_render_flags(&self, action: DeployAction, command: Command) -> Command {
        let mut command = command
            .flag_if(self.take_ownership, "take-ownership")
            .flag_if(self.skip_crds, "skip-crds")
            .flag_if(self.skip_schema_validation, "skip-schema-validation");
        if action == DeployAction::Upgrade {
            command = match self.old_values {
                OldValues::Reset => command.flag("reset-values"),
                OldValues::Reuse => command.flag("reuse-values"),
                OldValues::ResetThenReuse => command.flag("reset-then-reuse-values"),
                OldValues::KeepIfNone => command,
            };
        }
        command
    }

    /// `command` with the flags that decide how the rendered objects are written.
    pub(crate) fn add_write_flags(&self, version: Version, action: DeployAction, command: Command) -> Result<Command> {
        let is_four = version.is_four();
        ensure!(is_four || self.apply != ApplyMethod::ServerSide, "server_side needs Helm 4");
        ensure!(is_four || !self.force_conflicts, "force_conflicts needs Helm 4");
        let command = match (self.apply, is_four) {
            (ApplyMethod::Replace, false) => command.flag("force"),
            // `--force-replace` fails under server-side apply, and leaves a failed revision.
            (ApplyMethod::Replace, true) => command.flag("server-side=false").flag("force-replace"),
            (ApplyMethod::ServerSide, true) => command.flag("server-side=true"),
            (ApplyMethod::ClientSide, true) => command.flag("server-side=false"),
            (ApplyMethod::Auto, _) | (_, false) => command,
        };
        let command = self
            .waiting
            .add_to(command)
            .flag_if(self.wait_for_jobs, "wait-for-jobs")
            .flag_if(self.atomic, if is_four { "rollback-on-failure" } else { "atomic" })
            .flag_if(self.force_conflicts, "force-conflicts")
            .flag_if(self.create_namespace, "create-namespace");
        Ok(match action {
            DeployAction::Install => command.flag("replace"),
            DeployAction::Upgrade => {
                command.flag_if(self.cleanup_on_fail, "cleanup-on-fail").options("history-max", self.history_max)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_version_gets_its_own_flags() {
        let options = DeployOptions { atomic: true, apply: ApplyMethod::Replace, ..DeployOptions::default() };
        let shown =
            |version| options.add_write_flags(version, DeployAction::Upgrade, Command::new("upgrade")).unwrap().shown();
        assert_eq!(shown(Version(3, 19)), "upgrade --force --atomic");
        assert_eq!(shown(Version(4, 2)), "upgrade --server-side=false --force-replace --rollback-on-failure");
    }
}
