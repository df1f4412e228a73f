//! What a task wants of a release, as the calls of helm that render it.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use super::documents::{self, Document};
use super::site::Site;
use super::stored::Release;
use crate::chart::{Offer, Origin};
use crate::command::Command;
use crate::error::HelmError;
use crate::flags::{self, Rollout, Verb};
use crate::values::Values;

/// What a task wants of a release.
pub struct Wanted {
    /// Its chart.
    pub origin: Origin,
    /// Update the dependencies of the chart's folder first.
    pub updates_dependencies: bool,
    /// Its values.
    pub values: Values,
    /// When it is upgraded.
    pub upgrade: Upgrade,
    /// How it is put in place.
    pub rollout: Rollout,
}

/// When a release that is installed is upgraded.
#[derive(Clone, Copy, PartialEq)]
pub enum Upgrade {
    /// If its inputs differ, or it is not deployed.
    Changed,
    /// Each time.
    Always,
    /// Not at all.
    Never,
}

/// A chart, and the release that it is for.
pub struct Renderer<'a> {
    pub site: &'a Site,
    pub wanted: &'a Wanted,
    pub offer: &'a Offer<'a>,
}

impl Renderer<'_> {
    /// The call without the flags that are about writing.
    pub async fn command(&self, verb: Verb) -> Result<Command> {
        let command = match verb {
            Verb::Install => self.site.command("install"),
            Verb::Upgrade => self.site.command("upgrade").flag("install"),
        };
        self.with_chart(verb, &self.wanted.values, self.wanted.rollout.post_renderer.as_deref(), command).await
    }

    async fn with_chart(
        &self,
        verb: Verb,
        values: &Values,
        post_renderer: Option<&str>,
        command: Command,
    ) -> Result<Command> {
        let helm = &self.site.helm;
        let command = values.add_to(helm, self.offer.add_to(command).await?).await?;
        let command = self.wanted.rollout.for_rendering(verb, command);
        match post_renderer {
            Some(program) => flags::post_renderer(helm, program, command).await,
            None => Ok(command),
        }
    }

    /// What a first install would render if `lookup` found nothing. helm is told the server's version and APIs.
    pub async fn without_cluster(&self, values: &Values, post_renderer: Option<&str>) -> Result<Vec<Document>> {
        let mut command = self.with_chart(Verb::Install, values, post_renderer, self.site.command("template")).await?;
        if let Some(engine) = &self.site.engine {
            let (version, resources) = tokio::join!(engine.cluster.version(), engine.cluster.all_resources());
            command = command.options("kube-version", version.unwrap_or_default()["gitVersion"].as_str());
            let mut apis = BTreeSet::new();
            for resource in resources.unwrap_or_default() {
                apis.extend([resource.api_version.clone(), format!("{}/{}", resource.api_version, resource.kind)]);
            }
            command = apis.into_iter().fold(command, |command, api| command.hidden_option("api-versions", api));
        }
        Ok(documents::split(&self.site.helm.run(command).await?.stdout))
    }

    /// What a release that is sure to change would hold, for check mode. `values` are those that it would end with.
    pub async fn predict(&self, verb: Verb, values: &Values) -> Result<Vec<Document>> {
        let error = match self.dry_run(verb).await {
            Err(error) if HelmError::says(&error, &["no matches for kind"]) => error,
            other => return Ok(other?.documents()),
        };
        // A dry run installs no CRD, and neither has an earlier task in check mode.
        let charts = self.offer.contents().await?.with_subcharts();
        let brings_kinds = charts.iter().flat_map(|chart| chart.files.keys()).any(|path| path.starts_with("crds/"));
        if !brings_kinds || self.wanted.rollout.skip_crds {
            self.site
                .task()
                .warn(format!("{}: it fails unless an earlier task brings its kinds: {error}", self.site.id()));
        }
        self.without_cluster(values, self.wanted.rollout.post_renderer.as_deref()).await
    }

    /// The revision that `verb` would write.
    async fn dry_run(&self, verb: Verb) -> Result<Release> {
        let helm = &self.site.helm;
        let command = helm.version().await?.dry_run(self.command(verb).await?);
        Release::from_output(&helm.run(command).await?.stdout).context("helm's dry run")
    }
}
