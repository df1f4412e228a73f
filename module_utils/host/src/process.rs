//! Runs a program to its end, with no input, under a deadline and up to a limit on its output.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};

/// The most that a program may print to either stream. It is the size of the largest manifest.
pub const MOST_OUTPUT_MB: u64 = 64;

/// Why a program gave no exit status.
#[derive(Debug)]
pub enum Error {
    /// It could not be started.
    NotStarted(io::Error),
    /// It was killed at the deadline.
    TimedOut,
    /// It was killed for printing more than [`MOST_OUTPUT_MB`].
    TooMuchOutput,
}

/// The exit status and the output of `command`.
pub async fn run(command: Command, timeout: Duration) -> Result<Output, Error> {
    let mut command = tokio::process::Command::from(command);
    // A task has no terminal, so a program that asks a question must read the end of its input.
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().map_err(Error::NotStarted)?;
    let finish = async {
        let (stdout, stderr) = tokio::try_join!(read(child.stdout.take()), read(child.stderr.take()))?;
        Ok(Output { status: child.wait().await.map_err(Error::NotStarted)?, stdout, stderr })
    };
    tokio::time::timeout(timeout, finish).await.unwrap_or(Err(Error::TimedOut))
}

async fn read(stream: Option<impl AsyncRead + Unpin>) -> Result<Vec<u8>, Error> {
    let (mut bytes, limit) = (Vec::new(), MOST_OUTPUT_MB << 20);
    if let Some(stream) = stream {
        stream.take(limit + 1).read_to_end(&mut bytes).await.map_err(Error::NotStarted)?;
    }
    if bytes.len() as u64 > limit { Err(Error::TooMuchOutput) } else { Ok(bytes) }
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
    async fn a_program_gets_no_input_and_no_more_than_its_time() {
        let minute = Duration::from_secs(60);
        let output = run(shell("cat; echo out; echo err >&2; exit 3"), minute).await.unwrap();
        assert_eq!((output.status.code(), &*output.stdout, &*output.stderr), (Some(3), &b"out\n"[..], &b"err\n"[..]));
        assert!(matches!(run(shell("exec sleep 600"), Duration::from_millis(10)).await, Err(Error::TimedOut)));
        assert!(matches!(run(shell("exec cat /dev/zero >&2"), minute).await, Err(Error::TooMuchOutput)));
        assert!(matches!(run(Command::new("/no/such/program"), minute).await, Err(Error::NotStarted(_))));
    }
}
