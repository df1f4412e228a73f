//! Runs a program to its end, under a deadline and up to a limit on its output.

use std::fmt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitOptions, kill_process_group, test_kill_process_group, waitpgid};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};

/// The most that a program may print to either stream. It is the size of the largest manifest.
pub const MOST_OUTPUT: usize = 64 << 20;
/// How long output may follow a program's end. A process that it has left behind can keep its pipes open for ever.
const OUTPUT_GRACE_PERIOD: Duration = Duration::from_millis(100);
const GROUP_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Why a program gave no exit status.
#[derive(Debug, Deserialize, Serialize)]
pub enum Error {
    /// The program could not be started, for this cause.
    NotStarted(String),
    /// The program was stopped after this timeout.
    TimedOut(Duration),
    /// The program was stopped for printing more than [`MOST_OUTPUT`].
    TooMuchOutput,
}

/// The text is written to follow the program's name.
impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotStarted(cause) => write!(formatter, "cannot be run: {cause}"),
            Self::TimedOut(after) => write!(formatter, "timed out after {} s", after.as_secs()),
            Self::TooMuchOutput => write!(formatter, "printed more than {} MB", MOST_OUTPUT >> 20),
        }
    }
}

/// The exit status and the output of `command`, which gets no input.
pub async fn run(command: Command, timeout: Duration) -> Result<Output, Error> {
    run_with_input(command, &[], timeout).await
}

/// Like [`run`], with `input`. A task has no terminal, so a program that asks a question gets the end of its input.
pub async fn run_with_input(command: Command, input: &[u8], timeout: Duration) -> Result<Output, Error> {
    Running::start(command, Stdio::piped())?.finish(input, timeout).await
}

/// Like [`run`], but the program's standard error goes to `stderr` and not into the output.
pub async fn run_with_stderr(command: Command, stderr: Stdio, timeout: Duration) -> Result<Output, Error> {
    Running::start(command, stderr)?.finish(&[], timeout).await
}

/// A program that has been started. It is killed when this is dropped.
pub(crate) struct Running {
    child: Child,
    /// The program's process group, if it has one of its own.
    group: Option<Pid>,
    stdout: Option<ChildStdout>,
    stderr: Option<ChildStderr>,
}

impl Running {
    fn start(command: Command, stderr: Stdio) -> Result<Self, Error> {
        let mut command = tokio::process::Command::from(command);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr).kill_on_drop(true);
        let mut child = command.spawn().map_err(not_started)?;
        Ok(Self { group: None, stdout: child.stdout.take(), stderr: child.stderr.take(), child })
    }

    /// Starts `command` in a process group of its own, so that an interrupt also reaches the program behind a wrapper.
    pub fn start_group(mut command: Command) -> Result<Self, Error> {
        command.process_group(0);
        let mut running = Self::start(command, Stdio::piped())?;
        running.group = running.child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Ok(running)
    }

    /// Feeds the program `input`, and waits for its end.
    pub async fn finish(&mut self, input: &[u8], timeout: Duration) -> Result<Output, Error> {
        let mut stdout = Vec::new();
        let mut stderr = Vec::new();
        let stdin = self.child.stdin.take();
        let until_end = async {
            let transfer = async {
                // All three go on at once, since a program stops when any one of its pipes is full.
                tokio::try_join!(
                    write(stdin, input),
                    read(&mut self.stdout, &mut stdout),
                    read(&mut self.stderr, &mut stderr),
                )
            };
            let end_of_program = async {
                let _ = self.child.wait().await;
                tokio::time::sleep(OUTPUT_GRACE_PERIOD).await;
            };
            // What is in the pipes is read first, even if this process was kept waiting for longer than the pause.
            tokio::select! {
                biased;
                transferred = transfer => {
                    transferred?;
                }
                () = end_of_program => {}
            }
            self.child.wait().await.map_err(not_started)
        };
        let status = tokio::time::timeout(timeout, until_end).await.unwrap_or(Err(Error::TimedOut(timeout)))?;
        Ok(Output { status, stdout, stderr })
    }

    /// Sends SIGTERM to the program's group, and waits until all of that has ended. What is left after `timeout` is
    /// killed.
    pub async fn interrupt(&mut self, timeout: Duration) {
        let Some(group) = self.group else { return };
        let _ = kill_process_group(group, Signal::TERM);
        let end_of_group = async {
            let _ = self.child.wait().await;
            // A wrapper dies at once, and the program behind it goes on.
            while test_kill_process_group(group).is_ok() {
                let _ = waitpgid(group, WaitOptions::NOHANG);
                tokio::time::sleep(GROUP_POLL_INTERVAL).await;
            }
        };
        // A program that found its pipes full or closed would hang, or die of SIGPIPE.
        let discard_output = async {
            tokio::join!(discard(&mut self.stdout), discard(&mut self.stderr));
            std::future::pending().await
        };
        tokio::select! {
            () = end_of_group => {}
            () = discard_output => {}
            () = tokio::time::sleep(timeout) => {
                let _ = kill_process_group(group, Signal::KILL);
            }
        }
    }
}

/// Makes this process the parent of what its children leave behind. A container's first process may never collect
/// those, and a group whose members are not collected does not end.
pub(crate) fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
}

fn not_started(cause: std::io::Error) -> Error {
    Error::NotStarted(cause.to_string())
}

async fn write(stream: Option<ChildStdin>, input: &[u8]) -> Result<(), Error> {
    if let Some(mut stream) = stream {
        // A program that ends without reading it says why in its own words.
        let _ = stream.write_all(input).await;
    }
    Ok(())
}

async fn read(stream: &mut Option<impl AsyncRead + Unpin>, bytes: &mut Vec<u8>) -> Result<(), Error> {
    let Some(stream) = stream else { return Ok(()) };
    while stream.read_buf(bytes).await.map_err(not_started)? > 0 {
        if bytes.len() > MOST_OUTPUT {
            return Err(Error::TooMuchOutput);
        }
    }
    Ok(())
}

async fn discard(stream: &mut Option<impl AsyncRead + Unpin>) {
    if let Some(stream) = stream {
        let _ = tokio::io::copy(stream, &mut tokio::io::sink()).await;
    }
}

/// The program `name` in the first of `folders`, and then of `PATH`, that has it.
pub fn find(name: &str, folders: &[PathBuf]) -> Option<PathBuf> {
    let search_path = std::env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    let is_program =
        |path: &PathBuf| path.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0);
    let folders = folders.iter().cloned().chain(std::env::split_paths(&search_path));
    folders.map(|folder| folder.join(name)).find(is_program)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        command
    }

    #[tokio::test]
    async fn a_program_gets_its_input_and_no_more_than_its_time() {
        let minute = Duration::from_secs(60);
        let output = run(shell("cat; echo out; echo err >&2; exit 3"), minute).await.unwrap();
        assert_eq!((output.status.code(), &*output.stdout, &*output.stderr), (Some(3), &b"out\n"[..], &b"err\n"[..]));
        let input = vec![b'x'; 1 << 20];
        assert_eq!(run_with_input(shell("cat"), &input, minute).await.unwrap().stdout, input);
        assert!(run_with_input(shell("true"), &input, minute).await.unwrap().status.success());
        assert!(matches!(run(shell("exec sleep 600"), Duration::from_millis(10)).await, Err(Error::TimedOut(_))));
        assert!(matches!(run(shell("exec cat /dev/zero >&2"), minute).await, Err(Error::TooMuchOutput)));
        assert!(matches!(run(Command::new("/no/such/program"), minute).await, Err(Error::NotStarted(_))));
    }

    #[tokio::test]
    async fn a_process_that_is_left_behind_holds_nothing_up() {
        let mut running = Running::start_group(shell("sleep 600 & echo done")).unwrap();
        assert_eq!(running.finish(&[], Duration::from_secs(60)).await.unwrap().stdout, b"done\n");
        kill_process_group(running.group.unwrap(), Signal::KILL).unwrap();
    }
}
