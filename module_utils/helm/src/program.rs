//! The program `helm` on this machine.

use std::cell::{OnceCell, RefCell};
use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use host::process;
use raw_module::Task;
use serde_json::Value;
use tempfile::TempDir;

use crate::command::{Command, Done, HelmError, Ran};
use crate::flags::Version;
use crate::secrets;

const HOW_TO_GET_IT: &str =
    "install Helm 3 or 4 as https://helm.sh/docs/intro/install/ says, or set binary_path to where it is";
/// Tasks under `become` often lack these in their `PATH`.
const USUAL_FOLDERS: [&str; 3] = ["/usr/local/bin", "/usr/local/sbin", "/usr/sbin"];

/// helm, for one task. It is not looked for until it has to run.
pub struct Helm {
    pub(crate) task: Task,
    binary_path: Option<String>,
    variables: Vec<(&'static str, OsString)>,
    version: OnceCell<Version>,
    scratch: OnceCell<TempDir>,
    /// The texts among the task's values, which a failure may not quote.
    values: RefCell<Vec<String>>,
}

impl Helm {
    /// The program at `binary_path`, or else the one on `PATH`.
    pub fn new(binary_path: Option<String>, task: &Task) -> Self {
        let (variables, version, scratch, values) = Default::default();
        let binary_path = binary_path.filter(|path| !path.is_empty());
        Self { task: task.clone(), binary_path, variables, version, scratch, values }
    }

    /// Sets a variable for every call.
    pub fn set_variable(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.variables.push((name, value.into()));
    }

    /// Writes a file that only this user can read, and that goes when the task ends.
    pub fn private_file(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self
            .scratch(name.rsplit_once('/').map_or("", |(folder, _)| folder))?
            .join(Path::new(name).file_name().unwrap_or_default());
        host::file::replace(&path, contents.as_ref(), host::file::Mode::Exactly(0o600), host::file::Owner::Writer)
            .with_context(|| format!("Cannot write {}", path.display()))?;
        Ok(path)
    }

    /// A folder of this name that is as private.
    pub(crate) fn scratch(&self, name: &str) -> Result<PathBuf> {
        // The action plugin names a folder that Ansible removes, also after a task that it had to kill.
        let parent = self.task.context("scratch").as_str().map_or_else(std::env::temp_dir, PathBuf::from);
        let unwritable = || format!("Cannot make a private folder in {}", parent.display());
        let root = match self.scratch.get() {
            Some(root) => root,
            None => {
                let mut builder = tempfile::Builder::new();
                builder.prefix("ferrokube-helm-").permissions(Permissions::from_mode(0o700));
                let root = builder.tempdir_in(&parent).with_context(unwritable)?;
                self.scratch.get_or_init(|| root)
            }
        };
        let folder = root.path().join(name);
        fs::create_dir_all(&folder).with_context(unwritable)?;
        Ok(folder)
    }

    /// Keeps `values` out of what a failed call has printed, and those that look secret out of every message.
    pub(crate) fn conceal_values(&self, values: &Value) {
        secrets::conceal_credentials(values, &self.task);
        self.values.borrow_mut().extend(secrets::texts_in(values));
    }

    /// Whether the task chose the program, which may then be a wrapper with a cluster of its own.
    pub fn is_chosen(&self) -> bool {
        self.binary_path.is_some()
    }

    pub(crate) async fn version(&self) -> Result<Version> {
        if let Some(known) = self.version.get() {
            return Ok(*known);
        }
        let printed = self.run(Command::new("version").flag("short")).await?.stdout;
        let version = Version::parse(&printed)
            .with_context(|| format!("{} is neither Helm 3 nor Helm 4; {HOW_TO_GET_IT}", self.name()))?;
        Ok(*self.version.get_or_init(|| version))
    }

    /// One of helm's settings, such as `HELM_PLUGINS`, as helm itself works it out.
    pub(crate) async fn setting(&self, name: &str) -> Result<String> {
        Ok(self.run(Command::new("env").operand(name)).await?.stdout.trim_end_matches('\n').into())
    }

    /// Runs `command`, or in check mode only shows it.
    pub(crate) async fn change(&self, command: Command) -> Result<Done> {
        let ran = if self.task.check_mode { self.not_run(&command) } else { self.run(command).await? };
        Ok(Done { changed: true, ran })
    }

    pub(crate) fn not_run(&self, command: &Command) -> Ran {
        Ran { command: self.task.redact(&format!("{} {}", self.name(), command.shown())), ..Ran::default() }
    }

    /// The error of a call that ends with another code than 0 is a [`HelmError`].
    pub(crate) async fn run(&self, command: Command) -> Result<Ran> {
        let path = self.find()?;
        let mut process = std::process::Command::new(&path);
        process.args(command.arguments()).envs(self.variables.iter().cloned());
        for (name, value) in &command.variables {
            match value {
                Some(value) => process.env(name, value),
                None => process.env_remove(name),
            };
        }
        let shown = self.not_run(&command).command;
        let output =
            process::run_with_input(process, &command.input, command.time).await.map_err(|error| match error {
                process::Error::NotStarted(cause) => anyhow!("Cannot run {}: {cause}; {HOW_TO_GET_IT}", path.display()),
                other => anyhow!("{shown} {other}"),
            })?;
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        if output.status.success() {
            return Ok(Ran { command: shown, stdout, stderr: self.task.redact(&stderr), code: 0 });
        }
        let [stdout, stderr] =
            [stdout, stderr].map(|text| secrets::mask_words(&self.task.redact(&text), &self.values.borrow()));
        let ran = Ran { command: shown, stdout, stderr, code: output.status.code().unwrap_or(-1) };
        Err(HelmError { ran, obstacle: None }.into())
    }

    /// The program's path, as far as it is known.
    pub fn name(&self) -> String {
        self.find().map_or_else(|_| "helm".into(), |path| path.display().to_string())
    }

    fn find(&self) -> Result<PathBuf> {
        if let Some(given) = &self.binary_path {
            return Ok(given.into());
        }
        let found = process::find("helm", &[]).or_else(|| process::find("helm", &USUAL_FOLDERS.map(PathBuf::from)));
        found.with_context(|| format!("Failed to find required executable \"helm\"; {HOW_TO_GET_IT}"))
    }
}
