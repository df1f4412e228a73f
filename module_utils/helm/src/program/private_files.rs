//! The files that helm is given for one task. They lie in a folder that only this user can read, and that is deleted
//! when the task and helm have both ended.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use host::file::{Mode, Owner, PRIVATE};

use super::Helm;
use crate::command::Command;

impl Helm {
    /// Writes a private file, and returns its path. `name` may have folders in it.
    pub(crate) fn private_file(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let (folder, name) = name.rsplit_once('/').unwrap_or(("", name));
        let path = self.private_folder(folder)?.join(name);
        host::file::replace(&path, contents.as_ref(), Mode::Exactly(PRIVATE), Owner::Writer)
            .with_context(|| format!("Cannot write {}", path.display()))?;
        Ok(path)
    }

    /// The path of the private folder `name`, which is made if it is missing.
    pub(crate) fn private_folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.supervisor()?.folder().join(name);
        fs::create_dir_all(&folder).with_context(|| format!("Cannot write {}", folder.display()))?;
        Ok(folder)
    }

    /// Writes a chart of one `template`, and returns its folder. Rendering it shows what helm sees, such as the values
    /// or an object in the cluster.
    pub(crate) fn private_chart(&self, name: &str, template: &str) -> Result<PathBuf> {
        self.private_file(&format!("{name}/Chart.yaml"), format!("{{apiVersion: v2, name: {name}, version: 1.0.0}}"))?;
        self.private_file(&format!("{name}/templates/answer.yaml"), template)?;
        self.private_folder(name)
    }

    /// The path at which helm can read a file that the task names: that of a decrypted copy, if the file is vaulted.
    pub(crate) fn plaintext_path(&self, path: &str) -> Result<String> {
        let Some(contents) = self.task.carried_files().get(path) else {
            host::vault::refuse_file(Path::new(path))?;
            return Ok(path.into());
        };
        // The copy keeps its file name, so each gets a numbered folder, in case two have the same name.
        let number = self.task.carried_files().keys().take_while(|other| *other != path).count();
        let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy();
        let copy = self.private_file(&format!("vaulted/{number}/{name}"), contents)?;
        Ok(copy.to_string_lossy().into())
    }

    /// `command` with `--option=path` for each of `files` that has a path. A vaulted file is passed decrypted.
    pub(crate) fn with_files(&self, mut command: Command, files: &[(&str, &Option<String>)]) -> Result<Command> {
        for (option, path) in files {
            if let Some(path) = path {
                self.task.expect_file(Path::new(path))?;
                command = command.hidden_option(option, self.plaintext_path(path)?).shown_option(option, Some(path));
            }
        }
        Ok(command)
    }
}
