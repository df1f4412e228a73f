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
mod source;
pub mod transfer;
pub mod unpack;
mod upload;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Error, Result, anyhow, ensure};
use task::Task;
use tokio::time::{Instant, timeout_at};

use self::remote::{Found, Remote};
pub use self::source::LocalFiles;
use self::upload::Upload;
use crate::container::Container;

/// How many of the names that are left out a warning lists.
const MOST_NAMED: usize = 20;

/// Which way to copy.
pub enum Transfer {
    /// Into the container.
    ToPod {
        /// What to send.
        files: LocalFiles,
        /// How long that may take.
        timeout: Duration,
    },
    /// Out of the container, to this path.
    FromPod(PathBuf),
}

/// How a copy ended. One that fails may have changed something first.
pub struct Copied {
    /// Whether anything was written, or in check mode would be.
    pub changed: bool,
    /// Why it did not finish.
    pub error: Option<Error>,
}

/// Copies to or from `remote_path`. It fails outright only where there is nothing to fetch.
pub async fn run(container: Container<'_>, remote_path: &str, transfer: Transfer, task: &Task) -> Result<Copied> {
    let mut changed = false;
    let copied = match transfer {
        Transfer::ToPod { files, timeout } => upload(container, remote_path, &files, timeout, task, &mut changed).await,
        Transfer::FromPod(local_path) => match Remote::probe(container, remote_path).await {
            Ok(remote) => {
                ensure!(remote.found != Found::Nothing, "{remote_path} does not exist in remote pod filesystem");
                download::run(&remote, &local_path, task, &mut changed).await
            }
            Err(error) => Err(error),
        },
    };
    Ok(Copied { changed, error: copied.err() })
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
    let too_slow = |_| anyhow!("it timed out after {} s; raise copy_timeout", timeout.as_secs());
    let remote = timeout_at(deadline, Remote::probe(container, remote_path)).await.map_err(too_slow)??;
    let mut upload = Upload::new(remote, files, task)?;
    let ended = timeout_at(deadline, upload.run()).await;
    upload.clear().await;
    *changed = upload.changed;
    ended.map_err(too_slow)?
}

/// Sockets, pipes and devices have no content, so a copy of their `folder` lacks no data without them.
fn warn_of_special_files(folder: &str, names: &[PathBuf], task: &Task) {
    if names.is_empty() {
        return;
    }
    let named: Vec<_> = names.iter().take(MOST_NAMED).map(|name| name.to_string_lossy()).collect();
    let unnamed = names.len() - named.len();
    let more = if unnamed > 0 { format!(" and {unnamed} more") } else { String::new() };
    task.warn(format!("Sockets, pipes and devices in {folder} are not copied: {}{more}.", named.join(", ")));
}
