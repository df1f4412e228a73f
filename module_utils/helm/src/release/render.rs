//! The calls of helm that render a release: the install or upgrade itself, its dry run, and `helm template`.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use cluster::Resource;

use super::post_renderer;
use super::spec::ReleaseSpec;
use super::stored::Release;
use super::target::ReleaseTarget;
use crate::chart::LazyChart;
use crate::command::Command;
use crate::documents::{self, Document};
use crate::flags::DeployAction;
use crate::values::Values;

/// All that a render needs: the release, what the task wants of it, and the chart.
pub struct Renderer<'a> {
    pub target: &'a ReleaseTarget,
    pub spec: &'a ReleaseSpec,
    pub chart: &'a LazyChart<'a>,
}

impl Renderer<'_> {
    /// The install or the upgrade, without the flags that only affect how it is written.
    pub async fn command(&self, action: DeployAction) -> Result<Command> {
        let command = match action {
            DeployAction::Install => self.target.command("install"),
            DeployAction::Upgrade => self.target.command("upgrade").flag("install"),
        };
        self.with_chart(action, &self.spec.values, self.spec.options.post_renderer.as_deref(), command).await
    }

    /// `command` with the chart, the values, the post-renderer and the other flags that decide what is rendered.
    async fn with_chart(
        &self,
        action: DeployAction,
        values: &Values,
        post_renderer: Option<&str>,
        command: Command,
    ) -> Result<Command> {
        let helm = &self.target.helm;
        let command = self.chart.add_to(command).await?;
        let command = values.add_to(helm, command).await?;
        let command = self.spec.options.add_render_flags(action, command);
        match post_renderer {
            Some(program) => post_renderer::add_to(helm, program, command).await,
            None => Ok(command),
        }
    }

    /// What a first install would render if `lookup` found nothing. helm is told the server's version and APIs,
    /// and of `new_kinds` as if they were served too.
    pub async fn without_cluster(
        &self,
        values: &Values,
        post_renderer: Option<&str>,
        new_kinds: &[Resource],
    ) -> Result<Vec<Document>> {
        let mut command =
            self.with_chart(DeployAction::Install, values, post_renderer, self.target.command("template")).await?;
        if let Some(engine) = &self.target.engine {
            // Where either cannot be read, helm uses its own defaults for `.Capabilities`.
            let (version, resources) = tokio::join!(engine.cluster.version(), engine.cluster.all_resources());
            command = command.options("kube-version", version.unwrap_or_default()["gitVersion"].as_str());
            let mut apis = BTreeSet::new();
            for resource in resources.unwrap_or_default().iter().map(AsRef::as_ref).chain(new_kinds) {
                apis.insert(resource.api_version.clone());
                apis.insert(format!("{}/{}", resource.api_version, resource.kind));
            }
            for api in apis {
                command = command.hidden_option("api-versions", api);
            }
        }
        Ok(documents::split(&self.target.helm.run(command).await?.stdout))
    }

    /// The revision that `action` would write.
    pub async fn dry_run(&self, action: DeployAction) -> Result<Release> {
        let helm = &self.target.helm;
        let flag = helm.version().await?.dry_run_flag();
        let command = self.command(action).await?.flag(flag).flag("output=json");
        Release::from_output(&helm.run(command).await?.stdout).context("helm's dry run")
    }
}
