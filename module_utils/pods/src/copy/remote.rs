//! What a container has at `remote_path`, and the commands that read and write beneath it.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use cluster::Exit;

use super::archive::{self, RemoteFiles};
use super::pipe;
use crate::container::Container;

/// Prints whether there is a `head`, what `$1` is, and for a file its mode.
const PROBE: &str = r#"
if command -v head >/dev/null; then echo head; else echo none; fi
if [ -d "$1" ]; then echo folder; elif [ -f "$1" ]; then echo file; stat -Lc %a "$1"; elif [ -e "$1" ]; then echo other; fi
exit 0"#;
/// The first `head` ends tar's input where the connection cannot. The second takes what a failed tar has left:
/// containerd reports no exit while input is pending.
const EXTRACT: &str = r#"
size=$1 folder=$2; shift 2
head -c "$size" | { [ -d "$folder" ] || mkdir -p "$folder" && "$@"; code=$?; head -c "$size" >/dev/null; exit $code; }"#;
/// Arguments travel in the URL, which gateways limit to 8 KB. Escaping may triple a name.
const NAME_BYTES_PER_COMMAND: usize = 2400;
const BYTES_PER_ARGUMENT: usize = 6;

#[derive(Clone, Copy, PartialEq)]
pub enum Found {
    Nothing,
    Folder,
    File { mode: u32 },
    Other,
}

pub struct Remote<'a> {
    pub container: Container<'a>,
    /// It begins with `/` or `./`, so no program takes it for an option.
    pub path: String,
    pub found: Found,
    /// Whether the container has both a shell and `head`.
    pub can_bound_input: bool,
}

impl<'a> Remote<'a> {
    pub async fn probe(container: Container<'a>, path: &str) -> Result<Self> {
        let path = if path.starts_with('/') { path.to_owned() } else { format!("./{path}") };
        let (exit, answer) = container.run(&["/bin/sh", "-c", PROBE, "sh", &path]).await?;
        let answer = String::from_utf8_lossy(&answer);
        let words: Vec<_> = answer.split_whitespace().collect();
        let mode = words.get(2).and_then(|mode| u32::from_str_radix(mode, 8).ok()).unwrap_or(0o666);
        let found = if exit.code == Ok(0) {
            match words.get(1).copied() {
                Some("folder") => Found::Folder,
                Some("file") => Found::File { mode },
                Some(_) => Found::Other,
                None => Found::Nothing,
            }
        } else {
            probe_with_tar(&container, &path).await?
        };
        Ok(Self { container, path, found, can_bound_input: words.first() == Some(&"head") })
    }

    /// What those of `names` that exist in `folder` hold. It is read with tar, which a copy needs anyway.
    pub async fn fingerprints(&self, folder: &str, names: impl Iterator<Item = PathBuf>) -> Result<RemoteFiles> {
        let names: Vec<_> = names.map(|name| format!("./{}", name.display())).collect();
        let mut bytes = 0;
        let fits = |_: &String, next: &String| {
            bytes += next.len() + BYTES_PER_ARGUMENT;
            bytes = if bytes > NAME_BYTES_PER_COMMAND { 0 } else { bytes };
            bytes > 0
        };
        let mut files = RemoteFiles::new();
        for batch in names.chunk_by(fits) {
            let mut argv = vec!["tar", "-cf", "-", "--no-recursion", "-C", folder];
            argv.extend(batch.iter().map(String::as_str));
            // tar fails for each name that is missing, and goes on to the next.
            let (_, found) = pipe::read_from(&self.container, &argv, |tar| Ok(archive::fingerprints(tar))).await?;
            files.extend(found?);
        }
        Ok(files)
    }

    /// Unpacks in `folder` the archive of `size` bytes that `produce` writes.
    pub async fn extract(
        &self,
        folder: &str,
        preserve: bool,
        size: u64,
        produce: impl FnOnce(&mut dyn Write) -> Result<()> + Send + 'static,
    ) -> Result<Exit> {
        let size = size.to_string();
        let mut argv = if self.can_bound_input { vec!["/bin/sh", "-c", EXTRACT, "sh", &size, folder] } else { vec![] };
        argv.extend(["tar", "-xmf", "-", "-C", folder]);
        argv.extend(if preserve { &["-p"][..] } else { &["--no-same-owner", "--no-same-permissions"] });
        pipe::write_to(&self.container, &argv, produce).await
    }
}

/// For a container without a shell.
async fn probe_with_tar(container: &Container<'_>, path: &str) -> Result<Found> {
    for (name, found) in [(format!("{path}/."), Found::Folder), (path.into(), Found::File { mode: 0o666 })] {
        let (exit, _) = container.run(&["tar", "-cf", "/dev/null", "--no-recursion", &name]).await?;
        if exit.code.is_err() {
            pipe::succeeded("tar", &exit)?;
        } else if exit.code == Ok(0) {
            return Ok(found);
        }
    }
    Ok(Found::Nothing)
}
