//! `helm pull`: fetches a chart into a folder. helm pulls it into a private one first, since it refuses to unpack over
//! an earlier copy.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use manifest::to_text;

use crate::chart::{ChartRef, Contents, LazyChart, is_exact};
use crate::command::{Command, TaskResult};
use crate::destination::{self, SHARED};
use crate::foreseen;
use crate::program::Helm;

/// The options of `helm pull`.
pub struct PullOptions {
    /// The chart.
    pub chart_ref: ChartRef,
    /// The folder to put the chart in.
    pub destination: PathBuf,
    /// Let a development version count as the newest.
    pub devel: bool,
    /// Unpack the chart.
    pub untar: bool,
    /// Fetch the chart's provenance file too.
    pub provenance: bool,
    /// Check the chart's signature.
    pub verify: bool,
    /// The path of the public keys to check the signature against.
    pub keyring: Option<String>,
    /// Replace what the destination has under the chart's name.
    pub force: bool,
}

/// What a pull did.
pub struct Pulled {
    /// Whether the destination has changed, and the call of helm.
    pub result: TaskResult,
    /// The chart, if the destination had it already.
    pub existing: Option<ChartId>,
}

/// The name and the version of a chart.
#[derive(PartialEq)]
pub struct ChartId {
    /// The `name` in its `Chart.yaml`.
    pub name: String,
    /// The `version` in its `Chart.yaml`.
    pub version: String,
}

impl ChartId {
    /// `None` unless `path` is the folder or the archive of a chart.
    pub(crate) fn read(path: &Path) -> Option<Self> {
        let metadata = Contents::read(path).ok()?.yaml("Chart.yaml");
        Some(Self { name: to_text(metadata.get("name")?), version: to_text(metadata.get("version")?) })
    }
}

impl PullOptions {
    /// Fetches the chart, unless the destination has it.
    pub async fn pull(&self, helm: &Helm) -> Result<Pulled> {
        ensure!(!self.destination.as_os_str().is_empty(), "destination is empty");
        let destination = std::path::absolute(&self.destination)?;
        if let Some(existing) = self.pinned_in(&destination) {
            return Ok(Pulled { result: TaskResult::default(), existing: Some(existing) });
        }
        let command = Command::new("pull")
            .flag_if(self.devel, "devel")
            .flag_if(self.untar, "untar")
            .flag_if(self.provenance, "prov")
            .flag_if(self.verify, "verify")
            .shown_option("destination", Some(destination.display()));
        let command = helm.with_files(command, &[("keyring", &self.keyring)])?;
        let (pulled, output) = LazyChart::new(helm, &self.chart_ref, false)?.pull(command).await?;

        let mut changed = self.force;
        let mut chart = None;
        for entry in pulled.read_dir()? {
            let entry = entry?;
            let new = entry.path();
            let old = destination.join(entry.file_name());
            if chart.is_none() {
                chart = ChartId::read(&new);
            }
            // Helm 3 also leaves an empty folder of the archive's name, which is passed over.
            let is_written = if new.join("Chart.yaml").exists() {
                self.put_folder(helm, &new, &old)?
            } else {
                new.is_file() && destination::write_if_different(&helm.task, &old, &destination::read(&new)?, SHARED)?
            };
            changed |= is_written;
            if is_written
                && helm.task.is_previewing()
                && let Some(ChartId { version, .. }) = ChartId::read(&new)
            {
                foreseen::remember_chart(&helm.task, &old, self.source_of(version));
            }
        }
        let existing = if changed { None } else { chart };
        Ok(Pulled { result: TaskResult { changed, output }, existing })
    }

    /// Where a later task in check mode gets the chart that was pulled, which has this `version`.
    fn source_of(&self, version: String) -> ChartRef {
        // The later task has no `devel`, and would choose another version.
        let version = if self.devel { Some(version) } else { self.chart_ref.version.clone() };
        ChartRef { version, ..self.chart_ref.clone() }
    }

    /// The chart in `destination`, if that has the one exact version that is wanted, so that no server need be asked.
    fn pinned_in(&self, destination: &Path) -> Option<ChartId> {
        let version = self.chart_ref.version.as_deref().filter(|version| is_exact(version))?;
        let name = self.chart_ref.reference.rsplit('/').next()?;
        let archive = destination.join(format!("{name}-{version}.tgz"));
        let lacks_provenance = self.provenance && !self.untar && !archive.with_extension("tgz.prov").exists();
        if self.force || self.verify || lacks_provenance {
            return None;
        }
        let path = if self.untar { destination.join(name) } else { archive };
        ChartId::read(&path).filter(|chart| chart.version == version)
    }

    /// Moves the unpacked chart `new` to `old`, and returns whether that is a change. A folder that is there may have
    /// been edited, so only `force` replaces it.
    fn put_folder(&self, helm: &Helm, new: &Path, old: &Path) -> Result<bool> {
        if old.exists() && !self.force {
            let is_same_version = ChartId::read(old).is_some_and(|existing| Some(existing) == ChartId::read(new));
            ensure!(
                is_same_version,
                "{} already exists, and holds something else; set force to replace it",
                old.display()
            );
            return Ok(false);
        }
        if !helm.task.check_mode {
            let folder = host::file::folder_of(old);
            fs::create_dir_all(folder).with_context(|| format!("Cannot write {}", folder.display()))?;
            host::folder::replace(new, old)?;
        }
        Ok(true)
    }
}
