//! A process that runs programs for a task, and outlives the task if that is cut off.
//!
//! Ansible ends a task with SIGKILL, at times for its whole process group, so the task itself can neither interrupt a
//! program nor delete its files. The supervisor is this same binary in a session of its own. When its input ends, for
//! whatever reason, it interrupts the running program, waits for it, and only then deletes the task's private folder.
//!
//! The two talk in lines of JSON: the folder's path first, and then an answer for each request.

use std::ffi::OsString;
use std::fs::Permissions;
use std::io::{self, BufRead, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Mutex, mpsc};

use crate::liveness;
use crate::process::{self, Running};

/// The argument that makes the binary a supervisor.
pub const ARGUMENT: &str = "--supervise";
const ANSIBLE_POLL_INTERVAL: Duration = Duration::from_millis(250);

/// A program to run. It has the task's working folder, and the task's environment beneath `variables`.
#[derive(Deserialize, Serialize)]
pub struct Request {
    /// The program's path.
    pub program: PathBuf,
    /// The program's arguments.
    pub arguments: Vec<String>,
    /// Environment variables, of which `None` unsets one.
    pub variables: Vec<(String, Option<OsString>)>,
    /// The program's standard input.
    pub input: String,
    /// The time after which the program is interrupted. It then has as long again to end.
    pub timeout: Duration,
}

/// How a program ended.
#[derive(Deserialize, Serialize)]
pub struct Ended {
    /// The exit code; `None` after a signal.
    pub code: Option<i32>,
    /// What the program printed on standard output.
    pub stdout: String,
    /// What the program printed on standard error.
    pub stderr: String,
}

type Answer = Result<Ended, process::Error>;

/// The task's handle on its supervisor. Dropping it deletes the private folder.
pub struct Supervisor {
    folder: PathBuf,
    /// The pipes for requests and answers. `drop` takes them away, since their closing is what ends the supervisor.
    pipes: Option<Mutex<(pipe::Sender, BufReader<pipe::Receiver>)>>,
    process: Child,
}

impl Supervisor {
    /// Starts the supervisor, and waits until it has made its folder within `parent`.
    pub fn start(parent: &Path) -> Result<Self> {
        let (requests_read, requests_write) = io::pipe()?;
        let (answers_read, answers_write) = io::pipe()?;
        // Through the task's own output, the supervisor sees whether Ansible still listens, and Ansible sees when
        // the supervisor has ended.
        let to_ansible = io::stdout().as_fd().try_clone_to_owned()?;
        let process = Command::new(std::env::current_exe()?)
            .arg(ARGUMENT)
            .arg(parent)
            .stdin(requests_read)
            .stdout(answers_write)
            .stderr(to_ansible)
            .spawn()
            .context("Cannot start a supervising process")?;
        let mut greeting = String::new();
        io::BufReader::new(&answers_read).read_line(&mut greeting)?;
        let folder = from_line::<Result<PathBuf, String>>(&greeting)?.map_err(|cause| anyhow!(cause))?;
        let requests = pipe::Sender::from_owned_fd(requests_write.into())?;
        let answers = BufReader::new(pipe::Receiver::from_owned_fd(answers_read.into())?);
        Ok(Self { folder, pipes: Some(Mutex::new((requests, answers))), process })
    }

    /// A folder that only this user can read.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Runs one program to its end.
    pub async fn run(&self, request: &Request) -> Result<Answer> {
        let pipes = self.pipes.as_ref().context("the supervising process has ended")?;
        let (requests, answers) = &mut *pipes.lock().await;
        let mut answer = String::new();
        // If the supervisor has gone, the empty answer says so.
        if requests.write_all(to_line(request)?.as_bytes()).await.is_ok() {
            answers.read_line(&mut answer).await?;
        }
        from_line(&answer)
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.pipes = None;
        let _ = self.process.wait();
        // The supervisor has done this itself, unless it was killed.
        let _ = std::fs::remove_dir_all(&self.folder);
    }
}

fn to_line(message: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(message)? + "\n")
}

fn from_line<T: DeserializeOwned>(line: &str) -> Result<T> {
    // serde's error would quote the line, which may hold secrets.
    serde_json::from_str(line).ok().context("The task was interrupted, or its supervising process was ended")
}

/// The `main` of the supervisor, whose second argument is `parent`.
pub fn main(parent: &Path) -> ExitCode {
    // A session of its own is out of reach of the signals that Ansible or a terminal sends to the task's group.
    let _ = rustix::process::setsid();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    match runtime.map_err(Into::into).and_then(|runtime| runtime.block_on(supervise(parent))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(_) => ExitCode::FAILURE,
    }
}

async fn supervise(parent: &Path) -> Result<()> {
    process::adopt_orphans();
    let mut requests = Requests::open()?;
    let mut builder = tempfile::Builder::new();
    let folder = match builder.prefix("ferrokube-").permissions(Permissions::from_mode(0o700)).tempdir_in(parent) {
        Ok(folder) => folder,
        Err(cause) => {
            return send_to_task(&Err::<(), _>(format!(
                "Cannot make a private folder in {}: {cause}",
                parent.display()
            )));
        }
    };
    send_to_task(&Ok::<_, ()>(std::path::absolute(folder.path())?))?;
    while let Some(line) = requests.next().await {
        match answer(from_line(&line)?, &mut requests).await {
            Some(answer) => send_to_task(&answer)?,
            None => break,
        }
    }
    Ok(())
}

/// Runs the program of `request`. `None` if the task was cut off meanwhile.
async fn answer(request: Request, requests: &mut Requests) -> Option<Answer> {
    let mut command = Command::new(&request.program);
    command.args(&request.arguments);
    for (name, value) in &request.variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    let mut running = match Running::start_group(command) {
        Ok(running) => running,
        Err(error) => return Some(Err(error)),
    };
    let finished = tokio::select! {
        finished = running.finish(request.input.as_bytes(), request.timeout) => Some(finished),
        // The task sends nothing while a program runs, so whatever comes means that it has gone.
        _ = requests.next() => None,
    };
    if !matches!(finished, Some(Ok(_))) {
        running.interrupt(request.timeout).await;
    }
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Some(finished?.map(|output| Ended {
        code: output.status.code(),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }))
}

fn send_to_task(message: &impl Serialize) -> Result<()> {
    Ok(io::stdout().write_all(to_line(message)?.as_bytes())?)
}

/// The task's requests. `None` comes in their place once the task is over or cut off.
struct Requests(mpsc::UnboundedReceiver<Option<String>>);

impl Requests {
    fn open() -> Result<Self> {
        let (sender, receiver) = mpsc::unbounded_channel();
        for kind in [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()] {
            let mut signals = signal(kind)?;
            let sender = sender.clone();
            tokio::spawn(async move {
                signals.recv().await;
                let _ = sender.send(None);
            });
        }
        let input = pipe::Receiver::from_owned_fd(io::stdin().as_fd().try_clone_to_owned()?)?;
        let mut lines = BufReader::new(input).lines();
        tokio::spawn(async move {
            loop {
                let line = tokio::select! {
                    line = lines.next_line() => line.ok().flatten(),
                    () = ansible_has_gone() => None,
                };
                let is_last = line.is_none();
                if sender.send(line).is_err() || is_last {
                    break;
                }
            }
        });
        Ok(Self(receiver))
    }

    async fn next(&mut self) -> Option<String> {
        self.0.recv().await.flatten()
    }
}

/// Ends when nobody reads the task's output. Under `become`, Ansible's `timeout` does no more than stop reading.
async fn ansible_has_gone() {
    loop {
        tokio::time::sleep(ANSIBLE_POLL_INTERVAL).await;
        if liveness::has_hung_up(io::stderr()) {
            return;
        }
    }
}
