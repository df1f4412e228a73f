//! The program `helm` on this machine: finds it, runs it, and masks what it prints.

mod connection;
mod private_files;

use std::cell::{OnceCell, RefCell};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Error, Result, anyhow};
use host::folder::Lock;
use host::process;
use host::supervisor::{Ended, Request, Supervisor};
use serde_json::Value;
use task::Task;

pub(crate) use self::connection::{Connection, OtherCluster};
pub use self::connection::{RequestedConnection, WrapperKubeconfig};
use crate::command::{Command, CommandOutput, DEFAULT_TIMEOUT, TaskResult};
use crate::error::HelmError;
use crate::secrets;
use crate::version::Version;

const INSTALL_ADVICE: &str =
    "install Helm 3 or 4 as https://helm.sh/docs/intro/install/ says, or set binary_path to where it is";
/// Where helm is looked for after `PATH`, which under `become` often lacks these folders.
const USUAL_FOLDERS: [&str; 3] = ["/usr/local/bin", "/usr/local/sbin", "/usr/sbin"];

/// helm, for one task. The program is not looked for until it has to run, since an unchanged release needs none.
pub struct Helm {
    pub(crate) task: Task,
    /// The cluster of the task's release; `None` for a task that needs no cluster.
    pub(crate) connection: Option<Connection>,
    binary_path: Option<String>,
    /// Environment variables for every call. `None` unsets one.
    pub(crate) variables: Vec<(&'static str, Option<OsString>)>,
    version: OnceCell<Version>,
    /// The process that runs each call and owns the private files, so that helm can finish if the task is killed.
    supervisor: OnceCell<Supervisor>,
    /// The values of the task and of its release, which are masked in helm's errors and warnings.
    values: RefCell<Vec<Value>>,
}

impl Helm {
    /// The program at `binary_path`, or else the one on `PATH`.
    pub fn new(binary_path: Option<String>, task: &Task) -> Self {
        Self {
            task: task.clone(),
            connection: None,
            binary_path,
            variables: Vec::new(),
            version: OnceCell::new(),
            supervisor: OnceCell::new(),
            values: RefCell::default(),
        }
    }

    /// Sets an environment variable for every call.
    pub(crate) fn set_variable(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.variables.push((name, Some(value.into())));
    }

    /// Starts the supervising process at its first use.
    fn supervisor(&self) -> Result<&Supervisor> {
        if let Some(started) = self.supervisor.get() {
            return Ok(started);
        }
        // On the controller, Ansible's own place for such folders may be the only one that can be written to.
        let parent = self.task.context().scratch.clone().unwrap_or_else(std::env::temp_dir);
        let started = Supervisor::start(&parent)?;
        Ok(self.supervisor.get_or_init(|| started))
    }

    /// Keeps `values` out of what a failed call has printed, and those that look secret out of every message.
    pub(crate) fn conceal_values(&self, values: &Value) {
        task::conceal_credentials(values, &self.task);
        self.task.display.keep_out_of_item(|| values.clone());
        self.values.borrow_mut().push(values.clone());
    }

    /// Whether the task has set `binary_path`. The program may then be a wrapper with its own kubeconfig and home.
    pub fn may_be_wrapper(&self) -> bool {
        self.binary_path.is_some()
    }

    /// Asks helm for its version, once.
    pub(crate) async fn version(&self) -> Result<Version> {
        if let Some(known) = self.version.get() {
            return Ok(*known);
        }
        let printed = self.execute(Command::new("version").flag("short")).await?.stdout;
        let version = Version::parse(&printed)
            .with_context(|| format!("{} is neither Helm 3 nor Helm 4; {INSTALL_ADVICE}", self.name()))?;
        Ok(*self.version.get_or_init(|| version))
    }

    /// The value that `helm env` gives for a variable such as `HELM_PLUGINS`.
    pub(crate) async fn env(&self, name: &str) -> Result<String> {
        let printed = self.execute(Command::new("env").operand(name)).await?.stdout;
        // A wrapper may print a banner first.
        Ok(printed.lines().last().unwrap_or_default().into())
    }

    /// Locks `folder` against other tasks; `None` if there is no such folder. helm reads a file such as
    /// `repositories.yaml` and writes it back, mostly with no lock of its own, so two forks could lose a change.
    pub(crate) async fn lock_folder(&self, folder: &Path) -> Result<Option<Lock>> {
        if !self.task.check_mode {
            // If the folder cannot be made, helm reports that when it has to write there.
            let _ = fs::create_dir_all(folder);
        }
        if !folder.is_dir() {
            return Ok(None);
        }
        let lock = host::folder::lock(folder, DEFAULT_TIMEOUT).await.with_context(|| folder.display().to_string())?;
        Ok(Some(lock))
    }

    /// Runs `command`, which changes something. In check mode it is only shown.
    pub(crate) async fn run_unless_check_mode(&self, command: Command) -> Result<TaskResult> {
        let output = if self.task.check_mode { self.skipped(&command) } else { self.run(command).await? };
        Ok(TaskResult { changed: true, output })
    }

    /// The output of a call that is not made: its command line alone.
    pub(crate) fn skipped(&self, command: &Command) -> CommandOutput {
        CommandOutput {
            command: self.task.redact(&format!("{} {}", self.name(), command.shown())),
            ..CommandOutput::default()
        }
    }

    /// Runs `command`, against the task's cluster if it has one. An exit code other than 0 gives a [`HelmError`].
    pub(crate) async fn run(&self, command: Command) -> Result<CommandOutput> {
        match &self.connection {
            Some(connection) => connection.run(self, command).await,
            None => self.execute(command).await,
        }
    }

    /// Runs `command` as it is, with no kubeconfig or context added. Every call of helm ends up here.
    pub(crate) async fn execute(&self, command: Command) -> Result<CommandOutput> {
        let variables = self.variables.iter().chain(&command.variables).cloned();
        let request = Request {
            program: self.find()?,
            arguments: command.arguments().into_iter().map(Into::into).collect(),
            variables: variables.map(|(name, value)| (name.into(), value)).collect(),
            input: command.input.clone(),
            timeout: command.timeout,
        };
        let shown = self.skipped(&command).command;
        // An install can take minutes, so its start has a line too.
        task::trace!("{shown}: started");
        let started = Instant::now();
        let answer = self.supervisor()?.run(&request).await;
        task::trace!("{shown}: {} in {} ms", describe_end(&answer), started.elapsed().as_millis());
        let ended = answer?.map_err(|error| match error {
            process::Error::NotStarted(cause) => anyhow!("Cannot run {}: {cause}; {INSTALL_ADVICE}", self.name()),
            other => anyhow!("{shown} {other}"),
        })?;
        let output = CommandOutput {
            command: shown,
            stdout: ended.stdout,
            stderr: ended.stderr,
            code: ended.code.unwrap_or(-1),
        };
        if output.code != 0 {
            return Err(self.failure(output));
        }
        // A warning of helm's may quote the values that it is about.
        Ok(CommandOutput { stderr: self.mask_values(&output.stderr), ..output })
    }

    /// The [`HelmError`] of a call that has failed.
    pub(crate) fn failure(&self, unmasked: CommandOutput) -> Error {
        let masked = self.masked(&unmasked);
        HelmError::new(unmasked, masked).into()
    }

    /// `output` with all the values and secrets masked that are known so far.
    pub(crate) fn masked(&self, output: &CommandOutput) -> CommandOutput {
        CommandOutput {
            command: output.command.clone(),
            stdout: self.mask_values(&output.stdout),
            stderr: self.mask_values(&output.stderr),
            code: output.code,
        }
    }

    fn mask_values(&self, text: &str) -> String {
        if text.is_empty() {
            return String::new();
        }
        let mut words = task::Secrets::default();
        for values in self.values.borrow().iter() {
            secrets::add_texts(values, &mut words);
        }
        secrets::mask_words(&self.task.redact(text), &words, &self.task)
    }

    /// The program's path for messages, or `helm` if there is none.
    pub fn name(&self) -> String {
        match self.find() {
            Ok(path) => path.display().to_string(),
            Err(_) => "helm".into(),
        }
    }

    fn find(&self) -> Result<PathBuf> {
        if let Some(given) = &self.binary_path {
            return Ok(given.into());
        }
        let found = process::find("helm", &[]).or_else(|| process::find("helm", &USUAL_FOLDERS.map(PathBuf::from)));
        found.with_context(|| format!("Failed to find required executable \"helm\"; {INSTALL_ADVICE}"))
    }
}

/// How a call has ended, for the trace. What helm printed stays out of it, since that may quote a value.
fn describe_end(answer: &Result<Result<Ended, process::Error>>) -> String {
    match answer {
        Ok(Ok(Ended { code: Some(code), .. })) => format!("exit code {code}"),
        Ok(Ok(Ended { code: None, .. })) => "ended by a signal".into(),
        Ok(Err(error)) => format!("failed ({error})"),
        Err(_) => "interrupted".into(),
    }
}
