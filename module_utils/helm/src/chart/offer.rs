//! The chart that a task offers, fetched and read no further than is asked for.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tokio::sync::OnceCell;

use super::contents::{Contents, digest, unreadable};
use super::index::{self, Listing};
use super::origin::{Indexed, Origin};
use super::{dependencies, files, private};
use crate::command::{Command, Ran};
use crate::program::Helm;

pub struct Offer<'a> {
    helm: &'a Helm,
    pub origin: &'a Origin,
    /// The chart, if it is on this machine.
    local: Option<PathBuf>,
    updates_dependencies: bool,
    indexed: OnceCell<Option<(Indexed, Option<Listing>)>>,
    source: OnceCell<String>,
    path: OnceCell<PathBuf>,
    contents: OnceCell<Contents>,
    digest: OnceCell<String>,
}

impl<'a> Offer<'a> {
    pub fn new(helm: &'a Helm, origin: &'a Origin, updates_dependencies: bool) -> Result<Self> {
        Ok(Self {
            helm,
            origin,
            local: origin.local()?,
            updates_dependencies,
            indexed: OnceCell::new(),
            source: OnceCell::new(),
            path: OnceCell::new(),
            contents: OnceCell::new(),
            digest: OnceCell::new(),
        })
    }

    /// Whether it is a published version of a chart. Such a version stands for its subcharts too.
    pub fn is_published(&self) -> bool {
        self.local.is_none()
    }

    /// Whether it is pinned to the chart that helm lists under this name, such as `web-1.0.0`.
    pub fn is_pinned_to(&self, listed: &str) -> bool {
        let name = self.origin.reference.rsplit('/').next().unwrap_or_default();
        let is_pinned = self.is_published() && self.origin.pin(&self.helm.task).is_some();
        is_pinned && self.origin.version.as_ref().is_some_and(|version| listed == format!("{name}-{version}"))
    }

    /// Does the part of [`Self::source`] that alters nothing, so that it can overlap with the read of the release.
    /// An error comes again when that is asked for.
    pub async fn prepare(&self) {
        if self.local.is_some() && !self.updates_dependencies {
            let _ = self.source().await;
        } else if self.local.is_none() && self.origin.pin(&self.helm.task).is_none() {
            let _ = self.indexed().await;
        }
    }

    /// A digest that is cheap to get, and stays the same only while the chart does: that of its pin, of the versions
    /// that its range can choose from, or else of its bytes.
    pub async fn source(&self) -> Result<&str> {
        let work_out = async || {
            if let Some(name) = self.name_of_remote().await? {
                return Ok(digest([("remote", name.as_bytes())]));
            }
            // Each update writes the lock and the archives anew.
            if self.updates_dependencies {
                return Ok(self.digest().await?.to_owned());
            }
            let path = self.path().await?;
            let moved = path.to_owned();
            tokio::task::spawn_blocking(move || files::fingerprint(&moved)).await?.with_context(|| unreadable(path))
        };
        Ok(self.source.get_or_try_init(work_out).await?)
    }

    async fn name_of_remote(&self) -> Result<Option<String>> {
        if self.local.is_some() {
            return Ok(None);
        }
        if let Some(pin) = self.origin.pin(&self.helm.task) {
            return Ok(Some(pin));
        }
        let Some((chart, Some(listing))) = self.indexed().await? else { return Ok(None) };
        let range = self.origin.version.as_deref().unwrap_or_default();
        Ok(Some(format!("{} {} {range} {}", chart.repository.url, chart.name, listing.versions())))
    }

    async fn indexed(&self) -> Result<Option<&(Indexed, Option<Listing>)>> {
        let read = async || {
            let Some(chart) = self.origin.indexed(self.helm).await? else { return anyhow::Ok(None) };
            let listing = Listing::read(self.helm, &chart).await;
            Ok(Some((chart, listing)))
        };
        Ok(self.indexed.get_or_try_init(read).await?.as_ref())
    }

    /// Where helm can read it. A remote chart is fetched first, since its contents are needed, and since some versions
    /// of helm print what they pull into their output.
    pub async fn path(&self) -> Result<&Path> {
        let fetch = async || match &self.local {
            Some(folder) if folder.is_dir() && self.updates_dependencies => {
                dependencies::update(self.helm, folder, &self.origin.download).await
            }
            Some(folder) if folder.is_dir() => Ok(folder.clone()),
            Some(_) => Ok(std::path::absolute(self.helm.clear_path(&self.origin.reference)?)?),
            None => self.fetch_archive().await,
        };
        Ok(self.path.get_or_try_init(fetch).await?)
    }

    pub async fn contents(&self) -> Result<&Contents> {
        self.contents.get_or_try_init(async || Contents::read(self.path().await?)).await
    }

    /// That of its contents, which parses and hashes every subchart.
    pub async fn digest(&self) -> Result<&str> {
        Ok(self.digest.get_or_try_init(async || self.contents().await.map(Contents::digest)).await?)
    }

    /// `command` with the chart as its operand.
    pub async fn add_to(&self, command: Command) -> Result<Command> {
        Ok(self.origin.add_to(command, self.path().await?.display()))
    }

    async fn fetch_archive(&self) -> Result<PathBuf> {
        // A server may answer a request that lacks a login with a page for people.
        if let Some(archive) = self.download().await?.filter(|archive| files::is_gzip(archive)) {
            return self.helm.private_file("chart.tgz", archive);
        }
        let (folder, _) = self.pull(Command::new("pull")).await?;
        host::folder::files_ending_in(&folder, &[""])?.pop().context("helm pulled no chart")
    }

    /// The archive, where no choice among versions is needed to name it.
    async fn download(&self) -> Result<Option<Vec<u8>>> {
        if text::url::is_url(&self.origin.reference) {
            let server = self.origin.download.for_repository(self.helm, &self.origin.reference)?;
            return Ok(index::download(&server, &server.url).await);
        }
        let (Some(version), Some((chart, Some(listing)))) = (&self.origin.version, self.indexed().await?) else {
            return Ok(None);
        };
        let Some(url) = listing.url_of(version, &chart.repository) else { return Ok(None) };
        Ok(index::download(&chart.repository, &url).await)
    }

    /// Runs `command`, a `pull`, on the chart. Returns the private folder that holds what it brought.
    pub async fn pull(&self, command: Command) -> Result<(PathBuf, Ran)> {
        let Self { helm, origin, .. } = *self;
        let command = match self.indexed().await? {
            Some((chart, listing)) => private::name_by_index(helm, origin, chart, listing.as_ref(), command).await?,
            None => private::name_by_url(helm, origin, command)?,
        };
        let folder = helm.scratch("pulled")?;
        let command = origin.download.add_to(helm, command)?.hidden_option("destination", folder.display());
        Ok((folder, helm.run(command).await?))
    }
}
