//! Runs a program to its end, under a deadline and up to a limit on its output.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::time::Duration;
use std::{fmt, io};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::ChildStdin;

/// The most that a program may print to either stream. It is the size of the largest manifest.
const MOST_OUTPUT_MB: u64 = 64;

/// Why a program gave no exit status.
#[derive(Debug)]
pub enum Error {
    /// It could not be started.
    NotStarted(io::Error),
    /// It was killed at the deadline.
    TimedOut(Duration),
    /// It was killed for printing more than its limit.
    TooMuchOutput,
}

/// It follows the program's name.
impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotStarted(cause) => write!(formatter, "cannot be run: {cause}"),
            Self::TimedOut(after) => write!(formatter, "timed out after {} s", after.as_secs()),
            Self::TooMuchOutput => write!(formatter, "printed more than {MOST_OUTPUT_MB} MB"),
        }
    }
}

/// The exit status and the output of `command`, which gets no input.
pub async fn run(command: Command, timeout: Duration) -> Result<Output, Error> {
    run_with_input(command, &[], timeout).await
}

/// The same with `input`. A task has no terminal, so a program that asks a question reads the end of it.
pub async fn run_with_input(command: Command, input: &[u8], timeout: Duration) -> Result<Output, Error> {
    let mut command = tokio::process::Command::from(command);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().map_err(Error::NotStarted)?;
    let finish = async {
        let (_, stdout, stderr) =
            tokio::try_join!(write(child.stdin.take(), input), read(child.stdout.take()), read(child.stderr.take()))?;
        Ok(Output { status: child.wait().await.map_err(Error::NotStarted)?, stdout, stderr })
    };
    tokio::time::timeout(timeout, finish).await.unwrap_or(Err(Error::TimedOut(timeout)))
}

async fn write(stream: Option<ChildStdin>, input: &[u8]) -> Result<(), Error> {
    if let Some(mut stream) = stream {
        // A program that ends without reading it says why in its own words.
        let _ = stream.write_all(input).await;
    }
    Ok(())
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
}
