//! Copies files and folders to and from a container. Only what differs is written.

mod archive;
mod commands;
mod download;
mod file_by_file;
mod install;
mod links;
mod local;
mod local_staging;
mod nesting;
mod pipe;
mod remote;
mod remote_staging;
pub mod single_file;
mod source;
mod special_files;
pub mod unpack;
mod upload;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Error, Result, anyhow, ensure};
use task::Task;
use tokio::time::{Instant, timeout_at};

use self::remote::{FirstReads, Remote, RemoteKind};
pub use self::source::LocalFiles;
use self::upload::Upload;
use crate::container::Container;

/// Which way to copy.
pub enum Direction {
    /// Into the container.
    ToPod {
        /// The files to send.
        files: LocalFiles,
        /// How long the copy may take.
        timeout: Duration,
    },
    /// Out of the container, to this path.
    FromPod(PathBuf),
}

/// How a copy ended. One that fails may have changed something first.
pub struct CopyOutcome {
    /// Whether anything was written, or in check mode would be.
    pub changed: bool,
    /// Why the copy did not finish.
    pub error: Option<Error>,
}

/// Copies to or from `remote_path`. It fails outright only where there is nothing to fetch.
pub async fn run(
    container: Container<'_>,
    remote_path: &str,
    direction: Direction,
    task: &Task,
) -> Result<CopyOutcome> {
    let mut changed = false;
    let copied = match direction {
        Direction::ToPod { files, timeout } => {
            upload(container, remote_path, &files, timeout, task, &mut changed).await
        }
        Direction::FromPod(local_path) => match Remote::probe(container, remote_path, FirstReads::default()).await {
            Ok(remote) => {
                ensure!(remote.found != RemoteKind::Nothing, "{remote_path} does not exist in remote pod filesystem");
                download::run(&remote, &local_path, task, &mut changed).await
            }
            Err(error) => Err(error),
        },
    };
    Ok(CopyOutcome { changed, error: copied.err() })
}

async fn upload(
    container: Container<'_>,
    remote_path: &str,
    files: &LocalFiles,
    timeout: Duration,
    task: &Task,
    changed: &mut bool,
) -> Result<()> {
    let deadline = Instant::now() + timeout;
    let timed_out = |_| anyhow!("it timed out after {} s; raise copy_timeout", timeout.as_secs());
    let probe = Remote::probe(container, remote_path, upload::first_reads(remote_path, files));
    let remote = timeout_at(deadline, probe).await.map_err(timed_out)??;
    let mut upload = Upload::new(remote, files, task)?;
    let ended = timeout_at(deadline, upload.run()).await;
    // The staging folders are cleared after a timeout too.
    upload.clear().await;
    *changed = upload.changed;
    ended.map_err(timed_out)?
}
