//! How a task's wishes are spelt for each version of helm.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::command::{Command, USUAL_TIME};
use crate::program::Helm;

const HELMS_OWN_TIMEOUT: Duration = Duration::from_secs(300);
/// helm's timeout holds for each hook, for the wait and for a rollback. This many of those make the task's own limit.
const MOST_WAITS: u32 = 20;
const RENDERER_PLUGIN: &str = "ferrokube-post-renderer";

/// The version of a helm that we can use.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) struct Version(u32, u32);

/// The two ways to put a release in place.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verb {
    Install,
    Upgrade,
}

/// What becomes of the values of a release when it is upgraded.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum OldValues {
    /// They go.
    #[default]
    Reset,
    /// They stay beneath the task's, and so do the old chart's defaults.
    Reuse,
    /// They stay beneath the task's, over the new chart's defaults.
    ResetThenReuse,
    /// They stay if the task has none.
    KeepIfNone,
}

/// Who merges an upgrade with the live objects.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Apply {
    /// As helm chooses.
    #[default]
    Auto,
    /// The server.
    ServerSide,
    /// helm itself.
    ClientSide,
    /// Nobody: each object is replaced.
    Replace,
}

/// How helm waits, and whether it runs hooks. This much also holds for a removal.
#[derive(Default)]
pub struct Waiting {
    /// For the objects.
    pub wait: bool,
    /// A duration as Go writes it.
    pub timeout: Option<String>,
    /// Run no hooks.
    pub no_hooks: bool,
}

/// How a release is put in place.
#[derive(Default)]
pub struct Rollout {
    /// How helm waits.
    pub waiting: Waiting,
    /// Wait for Jobs too.
    pub wait_for_jobs: bool,
    /// Undo a failure.
    pub atomic: bool,
    /// Delete what a failed upgrade has created.
    pub cleanup_on_fail: bool,
    /// Create the namespace.
    pub create_namespace: bool,
    /// Take over the name of a release that was uninstalled or has failed.
    pub replace: bool,
    /// What becomes of the earlier values.
    pub old_values: OldValues,
    /// Who merges.
    pub apply: Apply,
    /// Take fields from other managers.
    pub force_conflicts: bool,
    /// Take objects that exist and are no part of the release.
    pub take_ownership: bool,
    /// Leave out the chart's `crds`.
    pub skip_crds: bool,
    /// Do not check the values against the chart's schema.
    pub skip_schema_validation: bool,
    /// How many revisions to keep.
    pub history_max: Option<u32>,
    /// A program, or under Helm 4 also a plugin's name.
    pub post_renderer: Option<String>,
}

impl Version {
    /// From what `helm version --short` prints.
    pub fn parse(printed: &str) -> Option<Self> {
        let of_line = |line: &str| {
            // Some builds leave out the `v`.
            let mut numbers = line.trim().trim_start_matches('v').split(['.', '+', '-']);
            Some(Self(numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
        };
        // A wrapper may print a banner first.
        printed.lines().rev().find_map(of_line).filter(|version| version.0 >= 3)
    }

    fn is_four(self) -> bool {
        self.0 >= 4
    }

    /// Whether it takes `--labels`.
    pub fn has_labels(self) -> bool {
        self >= Self(3, 13)
    }

    /// Whether it reads each document of a values file, and ends the last line with a line break.
    pub fn reads_values_by_document(self) -> bool {
        self.is_four()
    }

    /// From 3.13 on, a dry run can read the cluster.
    pub fn dry_run(self, command: Command) -> Command {
        command.flag(if self >= Self(3, 13) { "dry-run=server" } else { "dry-run" }).flag("output=json")
    }

    /// Helm 4 lists releases in every state by itself, and refuses the flag.
    pub fn list_every_state(self, command: Command) -> Command {
        command.flag_if(!self.is_four(), "all")
    }

    /// Before 3.18 a login has no such flag, and falls back on plain HTTP by itself.
    pub fn login_by_plain_http(self, command: Command) -> Command {
        command.flag_if(self >= Self(3, 18), "plain-http")
    }

    /// Whether `dependency update` takes `--plain-http` and `--insecure-skip-tls-verify`.
    pub fn has_tls_flags_for_dependencies(self) -> bool {
        self >= Self(3, 17)
    }

    /// Whether `uninstall` takes `--wait`.
    pub fn can_wait_for_removal(self) -> bool {
        self >= Self(3, 7)
    }

    /// Helm 3 checks no plugin's signature.
    pub fn verify_plugin(self, command: Command, verify: bool, has_keyring: bool) -> Result<Command> {
        ensure!(self.is_four() || !has_keyring, "keyring needs Helm 4");
        Ok(command.flag_if(self.is_four() && !verify, "verify=false"))
    }
}

impl Waiting {
    /// How long a wait may take.
    pub(crate) fn limit(&self) -> Result<Duration> {
        let Some(text) = &self.timeout else { return Ok(HELMS_OWN_TIMEOUT) };
        text::go_flag::duration(text)
            .with_context(|| format!("invalid argument \"{text}\" for timeout; write it as 90s or 10m"))
    }

    pub(crate) fn add_to(&self, mut command: Command) -> Command {
        // helm refuses a timeout that it cannot read.
        let timeout = self.limit().unwrap_or_default().max(HELMS_OWN_TIMEOUT);
        command.time = USUAL_TIME.saturating_add(timeout.saturating_mul(MOST_WAITS));
        command.flag_if(self.wait, "wait").options("timeout", &self.timeout).flag_if(self.no_hooks, "no-hooks")
    }
}

impl Rollout {
    /// Whether the values of the last revision may be among those of the next.
    pub(crate) fn reuses_values(&self) -> bool {
        self.old_values != OldValues::Reset
    }

    /// The flags that decide what is rendered, but for the post-renderer.
    pub(crate) fn for_rendering(&self, verb: Verb, command: Command) -> Command {
        let mut command = command
            .flag_if(self.take_ownership, "take-ownership")
            .flag_if(self.skip_crds, "skip-crds")
            .flag_if(self.skip_schema_validation, "skip-schema-validation");
        if verb == Verb::Upgrade {
            command = match self.old_values {
                OldValues::Reset => command.flag("reset-values"),
                OldValues::Reuse => command.flag("reuse-values"),
                OldValues::ResetThenReuse => command.flag("reset-then-reuse-values"),
                OldValues::KeepIfNone => command,
            };
        }
        command
    }

    /// The flags that decide how it is written.
    pub(crate) fn for_writing(&self, version: Version, verb: Verb, command: Command) -> Result<Command> {
        let is_four = version.is_four();
        ensure!(is_four || self.apply != Apply::ServerSide, "server_side needs Helm 4");
        ensure!(is_four || !self.force_conflicts, "force_conflicts needs Helm 4");
        let command = match (self.apply, is_four) {
            (Apply::Replace, false) => command.flag("force"),
            // Without the first flag it fails, and leaves a failed revision.
            (Apply::Replace, true) => command.flag("server-side=false").flag("force-replace"),
            (Apply::ServerSide, true) => command.flag("server-side=true"),
            (Apply::ClientSide, true) => command.flag("server-side=false"),
            (Apply::Auto, _) | (_, false) => command,
        };
        let command = self
            .waiting
            .add_to(command)
            .flag_if(self.wait_for_jobs, "wait-for-jobs")
            .flag_if(self.atomic, if is_four { "rollback-on-failure" } else { "atomic" })
            .flag_if(self.force_conflicts, "force-conflicts")
            .flag_if(self.create_namespace, "create-namespace");
        Ok(match verb {
            Verb::Install => command.flag("replace"),
            Verb::Upgrade => {
                command.flag_if(self.cleanup_on_fail, "cleanup-on-fail").options("history-max", self.history_max)
            }
        })
    }
}

/// Helm 4 takes only a plugin's name, so a program is given a plugin for the length of the task.
pub(crate) async fn post_renderer(helm: &Helm, program: &str, command: Command) -> Result<Command> {
    let is_program = program.contains('/') || host::process::find(program, &[]).is_some();
    if !is_program || !helm.version().await?.is_four() {
        return Ok(command.option("post-renderer", program));
    }
    // helm would split the path at its spaces, and expand its variables.
    helm.private_file("plugins/renderer/run", "exec \"$FERROKUBE_POST_RENDERER\"\n")?;
    let plugin = json!({
        "apiVersion": "v1",
        "name": RENDERER_PLUGIN,
        "version": "1.0.0",
        "type": "postrenderer/v1",
        "runtime": "subprocess",
        "runtimeConfig": {"platformCommand": [{"command": "/bin/sh", "args": ["${HELM_PLUGIN_DIR}/run"]}]},
    });
    helm.private_file("plugins/renderer/plugin.yaml", plugin.to_string())?;
    let folders = format!("{}:{}", helm.scratch("plugins")?.display(), helm.setting("HELM_PLUGINS").await?);
    let command = command.variable("HELM_PLUGINS", folders).variable("FERROKUBE_POST_RENDERER", program);
    Ok(command.hidden_option("post-renderer", RENDERER_PLUGIN).shown_option("post-renderer", Some(program)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_read_from_what_helm_prints() {
        assert_eq!(Version::parse("v3.19.0+g5a0d4fe\n"), Some(Version(3, 19)));
        assert_eq!(Version::parse("a wrapper's banner\nv4.2+unreleased\n"), Some(Version(4, 2)));
        assert_eq!(Version::parse("3.17.3+gf8b1c0a\n"), Some(Version(3, 17)));
        assert_eq!(Version::parse("Client: v2.17.0+ga690bad\n"), None);
    }

    #[test]
    fn each_version_gets_its_own_flags() {
        let rollout = Rollout { atomic: true, apply: Apply::Replace, ..Rollout::default() };
        let shown = |version| rollout.for_writing(version, Verb::Upgrade, Command::new("upgrade")).unwrap().shown();
        assert_eq!(shown(Version(3, 19)), "upgrade --force --atomic");
        assert_eq!(shown(Version(4, 2)), "upgrade --server-side=false --force-replace --rollback-on-failure");
        assert_eq!(Version(3, 12).dry_run(Command::new("upgrade")).shown(), "upgrade --dry-run --output=json");
    }
}
