//! Copies files and folders to and from a container. Only what differs is written.

mod archive;
mod download;
mod file_by_file;
mod install;
mod local;
mod pipe;
mod remote;
mod source;
pub mod transfer;
mod upload;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Error, Result, anyhow, ensure};
use raw_module::Task;

use self::remote::{Found, Remote};
pub use self::source::LocalFiles;
use self::upload::Upload;
use crate::container::Container;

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
        Transfer::ToPod { files, timeout } => {
            let upload = async {
                let remote = Remote::probe(container, remote_path).await?;
                Upload { remote: &remote, source: &files, task }.run(&mut changed).await
            };
            let too_slow = |_| Err(anyhow!("it timed out after {} s; raise copy_timeout", timeout.as_secs()));
            tokio::time::timeout(timeout, upload).await.unwrap_or_else(too_slow)
        }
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
