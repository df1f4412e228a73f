//! Fetches a chart into a folder. helm pulls it into a private one, since it would not unpack over an earlier copy.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, ensure};
use manifest::to_text;

use crate::chart::{Contents, Offer, Origin, is_exact};
use crate::command::{Command, Done, Ran};
use crate::program::Helm;
use crate::template::put_file;

/// What to fetch.
pub struct Request {
    /// The chart.
    pub origin: Origin,
    /// The folder to put it in.
    pub destination: PathBuf,
    /// Development versions count too.
    pub devel: bool,
    /// Unpack it.
    pub untar: bool,
    /// Fetch its provenance file too.
    pub provenance: bool,
    /// Check its signature.
    pub verify: bool,
    /// The path of the keys for that.
    pub keyring: Option<String>,
    /// Replace what is there.
    pub force: bool,
}

/// What a pull did.
pub struct Pulled {
    /// The change, and the call.
    pub done: Done,
    /// The name and the version of a chart that was there already.
    pub found: Option<(String, String)>,
}

impl Request {
    /// Fetches the chart, unless it is there.
    pub async fn pull(&self, helm: &Helm) -> Result<Pulled> {
        ensure!(!self.destination.as_os_str().is_empty(), "destination is empty");
        let destination = std::path::absolute(&self.destination)?;
        if let Some(found) = self.pinned_in(&destination) {
            return Ok(Pulled { done: Done::default(), found: Some(found) });
        }
        let command = Command::new("pull")
            .flag_if(self.devel, "devel")
            .flag_if(self.untar, "untar")
            .flag_if(self.provenance, "prov")
            .flag_if(self.verify, "verify")
            .shown_option("destination", Some(destination.display()));
        let command = helm.with_files(command, &[("keyring", &self.keyring)])?;
        let (scratch, ran) = match Offer::new(helm, &self.origin, false)?.pull(command.clone()).await {
            Err(error) if helm.task.check_mode && self.origin.may_need_earlier_task() => {
                let not_run = helm.not_run(&self.origin.add_remote_to(command, ""));
                return Ok(Pulled { done: unforeseen(helm, not_run, &error), found: None });
            }
            other => other?,
        };

        let (mut changed, mut found) = (self.force, None);
        for entry in scratch.read_dir()? {
            let entry = entry?;
            let (new, old) = (entry.path(), destination.join(entry.file_name()));
            found = found.or_else(|| identity(&new));
            // Helm 3 leaves an empty folder of the archive's name.
            if new.join("Chart.yaml").exists() {
                changed |= self.put_folder(helm, &new, &old)?;
            } else if new.is_file() {
                changed |= put_file(helm, &new, &old)?;
            }
        }
        Ok(Pulled { found: found.filter(|_| !changed), done: Done { changed, ran } })
    }

    /// The chart, if the one version that is wanted is there, so that no server need be asked.
    fn pinned_in(&self, destination: &Path) -> Option<(String, String)> {
        let version = self.origin.version.as_deref().filter(|version| is_exact(version))?;
        let name = self.origin.reference.rsplit('/').next()?;
        let archive = destination.join(format!("{name}-{version}.tgz"));
        let lacks_provenance = self.provenance && !self.untar && !archive.with_extension("tgz.prov").exists();
        if self.force || self.verify || lacks_provenance {
            return None;
        }
        identity(&if self.untar { destination.join(name) } else { archive }).filter(|(_, found)| found == version)
    }

    /// An unpacked chart may have been edited, so it goes only by force.
    fn put_folder(&self, helm: &Helm, new: &Path, old: &Path) -> Result<bool> {
        if old.exists() && !self.force {
            let is_same_version = identity(old).is_some_and(|found| Some(found) == identity(new));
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

/// The name and the version of the chart at `path`.
fn identity(path: &Path) -> Option<(String, String)> {
    let about = Contents::read(path).ok()?.yaml("Chart.yaml");
    Some((to_text(about.get("name")?), to_text(about.get("version")?)))
}

/// The result of check mode for a chart that is out of reach.
pub(crate) fn unforeseen(helm: &Helm, not_run: Ran, error: &Error) -> Done {
    helm.task.warn(format!("The task fails unless an earlier one brings the chart in reach: {error:#}"));
    Done { changed: true, ran: not_run }
}
