//! The program `helm` on this machine.

use std::cell::{OnceCell, RefCell};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow};
use host::file::{Mode, Owner, PRIVATE};
use host::folder::Lock;
use host::process;
use host::supervisor::{Request, Supervisor};
use serde_json::Value;
use task::Task;

use crate::command::{Command, Done, Ran, USUAL_TIME};
use crate::connection::Connection;
use crate::error::HelmError;
use crate::flags::Version;
use crate::secrets;

const HOW_TO_GET_IT: &str =
    "install Helm 3 or 4 as https://helm.sh/docs/intro/install/ says, or set binary_path to where it is";
/// Tasks under `become` often lack these in their `PATH`.
const USUAL_FOLDERS: [&str; 3] = ["/usr/local/bin", "/usr/local/sbin", "/usr/sbin"];

/// helm, for one task. It is not looked for until it has to run.
pub struct Helm {
    pub(crate) task: Task,
    /// The cluster of the task's release.
    pub(crate) connection: Option<Connection>,
    binary_path: Option<String>,
    /// For every call. `None` unsets one.
    pub(crate) variables: Vec<(&'static str, Option<OsString>)>,
    version: OnceCell<Version>,
    /// It runs each call and keeps the private files, so that helm can finish if the task is cut off.
    supervisor: OnceCell<Supervisor>,
    /// The values of the task and of its release, which a failure may not quote.
    values: RefCell<Vec<Value>>,
}

impl Helm {
    /// The program at `binary_path`, or else the one on `PATH`.
    pub fn new(binary_path: Option<String>, task: &Task) -> Self {
        Self {
            task: task.clone(),
            connection: None,
            binary_path: binary_path.filter(|path| !path.is_empty()),
            variables: Vec::new(),
            version: OnceCell::new(),
            supervisor: OnceCell::new(),
            values: RefCell::default(),
        }
    }

    /// Sets a variable for every call.
    pub(crate) fn set_variable(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.variables.push((name, Some(value.into())));
    }

    /// Writes a file that only this user can read, and that goes when the task and helm have ended.
    pub(crate) fn private_file(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let (folder, name) = name.rsplit_once('/').unwrap_or(("", name));
        let path = self.scratch(folder)?.join(name);
        host::file::replace(&path, contents.as_ref(), Mode::Exactly(PRIVATE), Owner::Writer)
            .with_context(|| format!("Cannot write {}", path.display()))?;
        Ok(path)
    }

    /// A folder of this name that is as private.
    pub(crate) fn scratch(&self, name: &str) -> Result<PathBuf> {
        let folder = self.supervisor()?.folder().join(name);
        fs::create_dir_all(&folder).with_context(|| format!("Cannot write {}", folder.display()))?;
        Ok(folder)
    }

    /// A chart of one `template`, by which helm can be asked something.
    pub(crate) fn private_chart(&self, name: &str, template: &str) -> Result<PathBuf> {
        self.private_file(&format!("{name}/Chart.yaml"), format!("{{apiVersion: v2, name: {name}, version: 1.0.0}}"))?;
        self.private_file(&format!("{name}/templates/answer.yaml"), template)?;
        self.scratch(name)
    }

    /// The path at which helm can read a file that the task names: that of a private copy, if the file is vaulted.
    pub(crate) fn clear_path(&self, path: &str) -> Result<String> {
        let Some(contents) = self.task.carried_files().get(path) else {
            host::vault::refuse_file(Path::new(path))?;
            return Ok(path.into());
        };
        let number = self.task.carried_files().keys().take_while(|other| *other != path).count();
        let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy();
        Ok(self.private_file(&format!("vaulted/{number}/{name}"), contents)?.to_string_lossy().into())
    }

    /// `command` with an option for each of `files` that is given.
    pub(crate) fn with_files(&self, mut command: Command, files: &[(&str, &Option<String>)]) -> Result<Command> {
        for (option, path) in files {
            if let Some(path) = path {
                command = command.hidden_option(option, self.clear_path(path)?).shown_option(option, Some(path));
            }
        }
        Ok(command)
    }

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
        secrets::conceal_credentials(values, &self.task);
        self.task.display.keep_out_of_item(|| values.clone());
        self.values.borrow_mut().push(values.clone());
    }

    /// Whether the task chose the program, which may then be a wrapper with a cluster and a home of its own.
    pub fn is_chosen(&self) -> bool {
        self.binary_path.is_some()
    }

    pub(crate) async fn version(&self) -> Result<Version> {
        if let Some(known) = self.version.get() {
            return Ok(*known);
        }
        let printed = self.run_alone(Command::new("version").flag("short")).await?.stdout;
        let version = Version::parse(&printed)
            .with_context(|| format!("{} is neither Helm 3 nor Helm 4; {HOW_TO_GET_IT}", self.name()))?;
        Ok(*self.version.get_or_init(|| version))
    }

    /// One of helm's settings, such as `HELM_PLUGINS`, as helm itself works it out.
    pub(crate) async fn setting(&self, name: &str) -> Result<String> {
        let printed = self.run_alone(Command::new("env").operand(name)).await?.stdout;
        // A wrapper may print a banner first.
        Ok(printed.lines().last().unwrap_or_default().into())
    }

    /// Keeps other tasks from helm's files in `folder`. helm reads such a file and writes it back, mostly with no lock.
    pub(crate) async fn take_turn(&self, folder: &Path) -> Result<Option<Lock>> {
        if !self.task.check_mode {
            // helm says so itself if it has to write there and cannot.
            let _ = fs::create_dir_all(folder);
        }
        if !folder.is_dir() {
            return Ok(None);
        }
        host::folder::lock(folder, USUAL_TIME).await.with_context(|| folder.display().to_string()).map(Some)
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
        match &self.connection {
            Some(connection) => connection.run(self, command).await,
            None => self.run_alone(command).await,
        }
    }

    /// The same with nothing said of a cluster.
    pub(crate) async fn run_alone(&self, command: Command) -> Result<Ran> {
        let variables = self.variables.iter().chain(&command.variables).cloned();
        let request = Request {
            program: self.find()?,
            arguments: command.arguments().into_iter().map(Into::into).collect(),
            variables: variables.map(|(name, value)| (name.into(), value)).collect(),
            input: command.input.clone(),
            timeout: command.time,
        };
        let shown = self.not_run(&command).command;
        let ended = self.supervisor()?.run(&request).await?.map_err(|error| match error {
            process::Error::NotStarted(cause) => anyhow!("Cannot run {}: {cause}; {HOW_TO_GET_IT}", self.name()),
            other => anyhow!("{shown} {other}"),
        })?;
        let ran = Ran { command: shown, stdout: ended.stdout, stderr: ended.stderr, code: ended.code.unwrap_or(-1) };
        if ran.code != 0 {
            return Err(self.failure(ran));
        }
        // A warning of helm's may quote the values that it is about.
        Ok(Ran { stderr: self.without_values(&ran.stderr), ..ran })
    }

    /// The error of a call that has failed.
    pub(crate) fn failure(&self, unmasked: Ran) -> Error {
        HelmError { ran: self.masked(&unmasked), obstacle: None, unmasked }.into()
    }

    /// A failed call without the values and secrets that are known by now.
    pub(crate) fn masked(&self, ran: &Ran) -> Ran {
        let stdout = self.without_values(&ran.stdout);
        Ran { command: ran.command.clone(), stdout, stderr: self.without_values(&ran.stderr), code: ran.code }
    }

    fn without_values(&self, text: &str) -> String {
        if text.is_empty() {
            return String::new();
        }
        let mut words = task::Secrets::default();
        for values in self.values.borrow().iter() {
            secrets::add_texts(values, &mut words);
        }
        secrets::mask_words(&self.task.redact(text), &words, &self.task)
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
