//! Renders a chart with no cluster.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use host::file::{Mode, Owner, PRIVATE};

use crate::chart::{Offer, Origin, dependencies};
use crate::command::{Command, Done, Ran};
use crate::program::Helm;
use crate::release::documents;
use crate::values::Values;

/// The permissions of a file without a secret, which the umask narrows.
const SHARED: u32 = 0o666;

/// What to render.
pub struct Request {
    /// The chart.
    pub origin: Origin,
    /// Fetch the dependencies that its folder lacks.
    pub updates_dependencies: bool,
    /// Its values.
    pub values: Values,
    /// The name of the release.
    pub name: Option<String>,
    /// Its namespace.
    pub namespace: Option<String>,
    /// With the chart's `crds`.
    pub includes_crds: bool,
    /// Without hooks.
    pub no_hooks: bool,
    /// Only these templates.
    pub show_only: Vec<String>,
}

impl Request {
    /// Renders to the standard output, which changes nothing. As in kubernetes.core, check mode renders nothing.
    pub async fn print(&self, helm: &Helm) -> Result<Done> {
        let ran = if helm.task.check_mode { self.not_run(helm) } else { helm.run(self.command(helm).await?).await? };
        Ok(Done { changed: false, ran })
    }

    /// Renders into `folder`, and writes only the files that differ.
    pub async fn write(&self, helm: &Helm, folder: &Path) -> Result<Done> {
        let (scratch, folder) = (helm.scratch("rendered")?, std::path::absolute(folder)?);
        let command = match self.command(helm).await {
            Err(error) if helm.task.check_mode && self.origin.may_need_earlier_task() => {
                return Ok(crate::pull::unforeseen(helm, self.not_run(helm), &error));
            }
            other => other?,
        };
        let command = command.hidden_option("output-dir", scratch.display());
        let mut ran = helm.run(command.shown_option("output-dir", Some(folder.display()))).await?;
        ran.stdout = ran.stdout.replace(&*scratch.to_string_lossy(), &folder.to_string_lossy());
        let mut changed = false;
        for (name, _) in host::folder::walk(&scratch)?.into_iter().filter(|(_, metadata)| metadata.is_file()) {
            let rendered = read(&scratch.join(&name))?;
            let is_private = documents::may_hold_secret(&String::from_utf8_lossy(&rendered), &helm.task);
            changed |= put(helm, &rendered, &folder.join(&name), if is_private { PRIVATE } else { SHARED })?;
        }
        if helm.task.check_mode {
            ran.stdout.clear();
        }
        Ok(Done { changed, ran })
    }

    async fn command(&self, helm: &Helm) -> Result<Command> {
        let mut chart = Offer::new(helm, &self.origin, false)?.path().await?.to_owned();
        if self.updates_dependencies && chart.is_dir() {
            chart = dependencies::fetch_missing(helm, &chart, &self.origin.download).await?;
        }
        self.values.add_to(helm, self.without_values(&chart)).await
    }

    fn not_run(&self, helm: &Helm) -> Ran {
        helm.not_run(&self.without_values(Path::new("")))
    }

    fn without_values(&self, chart: &Path) -> Command {
        let command = self.name.iter().fold(Command::new("template"), Command::operand);
        self.origin
            .add_to(command, chart.display())
            .options("namespace", &self.namespace)
            .flag_if(self.updates_dependencies, "dependency-update")
            .flag_if(self.includes_crds, "include-crds")
            .flag_if(self.no_hooks, "no-hooks")
            .options("show-only", &self.show_only)
    }
}

/// Gives `to` the contents of `from`, except in check mode. Returns whether they differed.
pub(crate) fn put_file(helm: &Helm, from: &Path, to: &Path) -> Result<bool> {
    put(helm, &read(from)?, to, SHARED)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("Cannot read {}", path.display()))
}

/// A file with more permissions than `widest` differs too.
fn put(helm: &Helm, contents: &[u8], to: &Path, widest: u32) -> Result<bool> {
    let differs = fs::read(to).ok().is_none_or(|old| old != contents) || host::file::is_too_open(to, widest);
    if differs && !helm.task.check_mode {
        let write = || {
            let to = host::file::follow_links(to)?;
            fs::create_dir_all(host::file::folder_of(&to))?;
            host::file::replace(&to, contents, Mode::AtMost(widest), Owner::KeptIfAllowed)
        };
        write().with_context(|| format!("Cannot write {}", to.display()))?;
    }
    Ok(differs)
}
