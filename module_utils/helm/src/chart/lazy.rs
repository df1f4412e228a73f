//! The chart that a task names, fetched and read no further than is asked for. An unchanged release mostly needs only
//! [`LazyChart::source_digest`].

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tokio::sync::OnceCell;

use super::contents::{Contents, unreadable};
use super::index::{self, ChartVersions};
use super::reference::{ChartRef, RepositoryChart};
use super::{dependencies, files, pull_config};
use crate::command::{Command, CommandOutput};
use crate::digest::digest;
use crate::program::Helm;

/// A chart, of which each costly fact is worked out once, at its first use.
pub struct LazyChart<'a> {
    helm: &'a Helm,
    pub chart_ref: &'a ChartRef,
    /// The folder or the archive, if the chart is on this machine.
    local: Option<PathBuf>,
    updates_dependencies: bool,
    index_entry: OnceCell<Option<(RepositoryChart, Option<ChartVersions>)>>,
    source_digest: OnceCell<String>,
    path: OnceCell<PathBuf>,
    contents: OnceCell<Contents>,
    digest: OnceCell<String>,
}

impl<'a> LazyChart<'a> {
    pub fn new(helm: &'a Helm, chart_ref: &'a ChartRef, updates_dependencies: bool) -> Result<Self> {
        if chart_ref.is_spelt_as_path() {
            helm.task.expect_file(Path::new(&chart_ref.reference))?;
        }
        Ok(Self {
            helm,
            chart_ref,
            local: chart_ref.local()?,
            updates_dependencies,
            index_entry: OnceCell::new(),
            source_digest: OnceCell::new(),
            path: OnceCell::new(),
            contents: OnceCell::new(),
            digest: OnceCell::new(),
        })
    }

    /// Whether the chart comes from a server. A published version stands for its subcharts too.
    pub fn is_published(&self) -> bool {
        self.local.is_none()
    }

    /// Whether the task pins the chart that helm lists as `listed`, such as `web-1.0.0`.
    pub fn is_pinned_to(&self, listed: &str) -> bool {
        let name = self.chart_ref.reference.rsplit('/').next().unwrap_or_default();
        let is_pinned = self.is_published() && self.chart_ref.pin(&self.helm.task).is_some();
        is_pinned && self.chart_ref.version.as_ref().is_some_and(|version| listed == format!("{name}-{version}"))
    }

    /// Does the part of [`Self::source_digest`] that alters nothing, so that it can overlap with the read of the
    /// release. An error is ignored here, and comes again when the digest is asked for.
    pub async fn prefetch(&self) {
        if self.local.is_some() && !self.updates_dependencies {
            let _ = self.source_digest().await;
        } else if self.local.is_none() && self.chart_ref.pin(&self.helm.task).is_none() {
            let _ = self.index_entry().await;
        }
    }

    /// A digest that is cheap to get, and stays the same only while the chart does: that of its pin, of the versions
    /// that its range can choose from, or else of its bytes.
    pub async fn source_digest(&self) -> Result<&str> {
        let compute = async || {
            if let Some(name) = self.remote_identity().await? {
                return Ok(digest([("remote", name.as_bytes())]));
            }
            // Each update writes the lock file and the archives anew, so the bytes would never match.
            if self.updates_dependencies {
                return Ok(self.digest().await?.to_owned());
            }
            let path = self.path().await?;
            // On another thread, the hashing overlaps with the read of the release.
            let owned_path = path.to_owned();
            let fingerprint = tokio::task::spawn_blocking(move || files::fingerprint(&owned_path)).await?;
            fingerprint.with_context(|| unreadable(path))
        };
        Ok(self.source_digest.get_or_try_init(compute).await?)
    }

    /// A text that stays the same only while a remote chart does. `None` for a local chart, and for one that has to be
    /// fetched to tell. Its digest is stored with releases, so its form must stay.
    async fn remote_identity(&self) -> Result<Option<String>> {
        if self.local.is_some() {
            return Ok(None);
        }
        if let Some(pin) = self.chart_ref.pin(&self.helm.task) {
            return Ok(Some(pin));
        }
        let Some((chart, Some(versions))) = self.index_entry().await? else { return Ok(None) };
        let range = self.chart_ref.version.as_deref().unwrap_or_default();
        Ok(Some(format!("{} {} {range} {}", chart.repository.url, chart.name, versions.fingerprint())))
    }

    /// The repository of a chart that is found through an index, and its versions if that index can be read here.
    async fn index_entry(&self) -> Result<Option<&(RepositoryChart, Option<ChartVersions>)>> {
        let read = async || {
            let Some(chart) = self.chart_ref.find_in_repository(self.helm).await? else { return anyhow::Ok(None) };
            let versions = ChartVersions::read(self.helm, &chart).await;
            Ok(Some((chart, versions)))
        };
        Ok(self.index_entry.get_or_try_init(read).await?.as_ref())
    }

    /// The path at which helm can read the chart. A remote one is fetched first, since its contents are needed, and
    /// since some versions of helm print what they pull into their output.
    pub async fn path(&self) -> Result<&Path> {
        let fetch = async || match &self.local {
            Some(folder) if folder.is_dir() && self.updates_dependencies => {
                dependencies::update(self.helm, folder, &self.chart_ref.download).await
            }
            Some(folder) if folder.is_dir() => Ok(folder.clone()),
            Some(_) => Ok(std::path::absolute(self.helm.plaintext_path(&self.chart_ref.reference)?)?),
            None => self.fetch_archive().await,
        };
        Ok(self.path.get_or_try_init(fetch).await?)
    }

    pub async fn contents(&self) -> Result<&Contents> {
        self.contents.get_or_try_init(async || Contents::read(self.path().await?)).await
    }

    /// [`Contents::digest`], which parses and hashes every subchart.
    pub async fn digest(&self) -> Result<&str> {
        Ok(self.digest.get_or_try_init(async || self.contents().await.map(Contents::digest)).await?)
    }

    /// `command` with the chart as its operand.
    pub async fn add_to(&self, command: Command) -> Result<Command> {
        Ok(self.chart_ref.add_to(command, self.path().await?.display()))
    }

    /// Puts the archive of a remote chart into the private folder. Our own download is tried first, since it saves a
    /// call of helm.
    async fn fetch_archive(&self) -> Result<PathBuf> {
        // A server may answer a request that lacks a login with a page for people.
        if let Some(archive) = self.download().await?.filter(|archive| files::is_gzip(archive)) {
            return self.helm.private_file("chart.tgz", archive);
        }
        let (folder, _) = self.pull(Command::new("pull")).await?;
        host::folder::files_ending_in(&folder, &[""])?.pop().context("helm pulled no chart")
    }

    /// The archive, where no choice among versions is needed to name it. `None` leaves the download to helm.
    async fn download(&self) -> Result<Option<Vec<u8>>> {
        if text::url::is_url(&self.chart_ref.reference) {
            let server = self.chart_ref.download.for_repository(self.helm, &self.chart_ref.reference)?;
            return Ok(index::download(&server, &server.url).await);
        }
        let Some((chart, Some(versions))) = self.index_entry().await? else { return Ok(None) };
        let Some(version) = &self.chart_ref.version else { return Ok(None) };
        let Some(url) = versions.url_of(version, &chart.repository) else { return Ok(None) };
        Ok(index::download(&chart.repository, &url).await)
    }

    /// Runs `command`, a `pull`, on the chart. Returns the private folder that holds what it brought.
    pub async fn pull(&self, command: Command) -> Result<(PathBuf, CommandOutput)> {
        let Self { helm, chart_ref, .. } = *self;
        let command = match self.index_entry().await? {
            Some((chart, versions)) => {
                pull_config::name_by_index(helm, chart_ref, chart, versions.as_ref(), command).await?
            }
            None => pull_config::name_by_url(helm, chart_ref, command)?,
        };
        let folder = helm.private_folder("pulled")?;
        let command = chart_ref.download.add_to(helm, command)?.hidden_option("destination", folder.display());
        Ok((folder, helm.run(command).await?))
    }
}
