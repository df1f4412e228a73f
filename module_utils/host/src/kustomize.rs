//! Builds a kustomization with kustomize, or with the copy of it inside kubectl.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;

use anyhow::{Result, anyhow};

use crate::process;

/// A build may have to fetch remote bases.
const BUILD_TIMEOUT: Duration = Duration::from_secs(300);
/// Each program, with its subcommand that builds. The first is preferred.
const TOOLS: [(&str, &str); 2] = [("kustomize", "build"), ("kubectl", "kustomize")];

/// Whether `folder` holds a kustomization.
pub fn is_in(folder: &Path) -> bool {
    ["kustomization.yaml", "kustomization.yml", "Kustomization"].iter().any(|name| folder.join(name).is_file())
}

/// A program that can build a kustomization. It shows as its command, such as `kustomize build`.
pub struct Kustomize {
    path: PathBuf,
    /// The program's usual name: `kustomize` or `kubectl`.
    pub tool: &'static str,
    subcommand: &'static str,
}

impl Kustomize {
    /// The program that is installed in one of `folders` or on `PATH`.
    pub fn find(folders: &[PathBuf]) -> Option<Self> {
        for (tool, subcommand) in TOOLS {
            if let Some(path) = process::find(tool, folders) {
                return Some(Self { path, tool, subcommand });
            }
        }
        None
    }

    /// The program at `path`, if its name says which of the two it is.
    pub fn at(path: PathBuf) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy();
        let (tool, subcommand) = TOOLS.into_iter().find(|(tool, _)| name.contains(tool))?;
        Some(Self { path, tool, subcommand })
    }

    /// Builds `source`, which is a folder or a git URL. The exit status is the caller's to judge.
    pub async fn build(
        &self,
        source: impl AsRef<OsStr>,
        flags: &[&str],
        variables: impl IntoIterator<Item = (String, String)>,
    ) -> Result<Output> {
        let mut command = Command::new(&self.path);
        command.arg(self.subcommand).arg(source).args(flags).envs(variables);
        process::run(command, BUILD_TIMEOUT).await.map_err(|error| match error {
            process::Error::NotStarted(cause) => anyhow!("Cannot run {}: {cause}", self.path.display()),
            other => anyhow!("{} {other}", self.tool),
        })
    }
}

impl fmt::Display for Kustomize {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.tool, self.subcommand)
    }
}
