//! What a task wants of a release, as the calls of helm that render it.

use std::path::Path;

use anyhow::{Context, Result};

use super::documents::{self, Document};
use super::site::Site;
use super::stored::Release;
use crate::chart::{Contents, Origin};
use crate::command::{Command, HelmError};
use crate::flags::{Rollout, Verb};
use crate::values::Values;

/// What a task wants of a release.
pub struct Wanted {
    /// Its chart.
    pub origin: Origin,
    /// Update the dependencies of the chart's folder first.
    pub updates_dependencies: bool,
    /// Its values.
    pub values: Values,
    /// How it is put in place.
    pub rollout: Rollout,
}

/// A chart that is on this machine by now, and the release that it is for.
pub struct Renderer<'a> {
    pub site: &'a Site,
    pub wanted: &'a Wanted,
    pub path: &'a Path,
    pub contents: &'a Contents,
}

impl Renderer<'_> {
    /// The call without the flags that are about writing.
    pub async fn command(&self, verb: Verb, values: &Values) -> Result<Command> {
        let command = match verb {
            Verb::Install => self.site.command("install")?,
            Verb::Upgrade => self.site.command("upgrade")?.flag("install"),
        };
        self.with_chart(verb, values, command).await
    }

    async fn with_chart(&self, verb: Verb, values: &Values, command: Command) -> Result<Command> {
        let command = values.add_to(command.operand(self.path.display()));
        self.wanted.rollout.for_rendering(&self.site.helm, verb, command).await
    }

    /// The revision that `verb` would write.
    pub async fn dry_run(&self, verb: Verb, values: &Values) -> Result<Release> {
        let helm = &self.site.helm;
        let command = helm.version().await?.dry_run(self.command(verb, values).await?);
        let printed = helm.run(command).await?.stdout;
        // The JSON is one line, and some versions print remarks before it.
        let json = printed.lines().rfind(|line| line.starts_with('{')).unwrap_or_default();
        Release::from_json(json.as_bytes()).context("helm's dry run")
    }

    /// What a release that is sure to change would hold, for check mode.
    pub async fn predict(&self, verb: Verb) -> Result<Vec<Document>> {
        let values = &self.wanted.values;
        match self.dry_run(verb, values).await {
            Err(error) if HelmError::says(&error, &["no matches for kind"]) => {
                // A dry run installs no CRD, and neither has an earlier task in check mode.
                let brings_kinds = self.contents.files().any(|(path, _)| path.split('/').any(|name| name == "crds"));
                if !brings_kinds || self.wanted.rollout.skip_crds {
                    let id = self.site.id();
                    self.site.task().warn(format!("{id}: it fails unless an earlier task brings its kinds: {error}"));
                }
                let command = self.with_chart(Verb::Install, values, self.site.command("template")?).await?;
                let command = command.options("kube-version", self.server_version().await);
                Ok(documents::split(&self.site.helm.run(command).await?.stdout))
            }
            other => Ok(other?.documents()),
        }
    }

    async fn server_version(&self) -> Option<String> {
        Some(self.site.engine.as_ref()?.cluster.version().await.ok()?["gitVersion"].as_str()?.into())
    }
}
