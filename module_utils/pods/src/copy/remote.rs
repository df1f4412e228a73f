//! What a container has at `remote_path`, and the commands that read and write beneath it.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::archive::{self, RemoteFiles};
use super::commands::{self, Command};
use super::pipe;
use crate::container::{Container, Exit};

/// Prints whether there are `head`, `mv` and `rm`, what `$1` is, and for a file its mode.
const PROBE: &str = r#"
if { command -v head && command -v mv && command -v rm; } >/dev/null; then echo tools; else echo none; fi
if [ -d "$1" ]; then echo folder; elif [ -f "$1" ]; then echo file; stat -Lc %a "$1"; elif [ -e "$1" ]; then echo other; fi
exit 0"#;
/// The first `head` ends tar's input where the connection cannot. The second takes what a failed tar has left:
/// containerd reports no exit while input is pending.
const EXTRACT: &str = r#"
size=$1 folder=$2; shift 2
head -c "$size" | { [ -d "$folder" ] || mkdir -p "$folder" && "$@"; code=$?; head -c "$size" >/dev/null; exit $code; }"#;
/// Fails, and says why, unless there is a tar that can write in each of the folders, or make it. BusyBox's `-w` does
/// not see a read-only mount. A name with a space has another spelling among the mounts.
const CHECK_WRITABLE: &str = r#"
refuse() { echo "$1" >&2; exit 1; }
command -v tar >/dev/null || refuse "tar: not found"
for folder; do
  while [ ! -e "$folder" ] && [ "$folder" != . ]; do folder=${folder%/*}; folder=${folder:-/}; done
  [ -d "$folder" ] || refuse "$folder: Not a directory"
  real=$(cd -P "$folder" && pwd) nearest= state=
  [ -r /proc/self/mounts ] && [ "${real#* }" = "$real" ] && while read -r _ mount _ options _; do
    case $real/ in "${mount%/}"/*) [ ${#mount} -lt ${#nearest} ] || nearest=$mount state=${options%%,*};; esac
  done </proc/self/mounts
  [ "$state" != ro ] || refuse "$folder: Read-only file system"
  [ -w "$folder" ] || refuse "$folder: Permission denied"
done"#;

/// What a container has at a path.
#[derive(Clone, Copy, PartialEq)]
pub enum RemoteKind {
    Nothing,
    Folder,
    File { mode: u32 },
    Other,
}

/// A path in a container, and what is there.
pub struct Remote<'a> {
    pub container: Container<'a>,
    /// The path begins with `/` or `./`, so no program takes it for an option.
    pub path: String,
    pub found: RemoteKind,
    /// Whether the container has a shell, `head`, `mv` and `rm`.
    runs_scripts: bool,
}

impl<'a> Remote<'a> {
    /// Finds out what `container` has at `path`, and which tools it has.
    pub async fn probe(container: Container<'a>, path: &str) -> Result<Self> {
        let path = if path.starts_with('/') { path.to_owned() } else { format!("./{path}") };
        let (exit, answer) = pipe::output(&container, &["/bin/sh", "-c", PROBE, "sh", &path]).await?;
        let answer = String::from_utf8_lossy(&answer);
        let words: Vec<_> = answer.split_whitespace().collect();
        // Without `stat`, the file gets the mode of any new local file.
        let mode = words.get(2).and_then(|mode| u32::from_str_radix(mode, 8).ok()).unwrap_or(0o666);
        let found = if exit.code == Ok(0) {
            match words.get(1).copied() {
                Some("folder") => RemoteKind::Folder,
                Some("file") => RemoteKind::File { mode },
                Some(_) => RemoteKind::Other,
                None => RemoteKind::Nothing,
            }
        } else {
            probe_with_tar(&container, &path).await?
        };
        Ok(Self { container, path, found, runs_scripts: words.first() == Some(&"tools") })
    }

    /// The fingerprints of those `names` that exist in `folder`. They are read with tar, which a copy needs anyway.
    pub async fn fingerprints(&self, folder: &str, names: impl Iterator<Item = PathBuf>) -> Result<RemoteFiles> {
        let names = names.map(|name| Path::new(".").join(name)).collect();
        let mut files = RemoteFiles::new();
        for command in commands::batched(&["tar", "-cf", "-", "--no-recursion", "-C", folder], names, None) {
            let argv = commands::as_text(command);
            // tar fails for each name that is missing, and goes on to the next.
            let (_, found) = pipe::read_from(&self.container, &argv, |tar| Ok(archive::fingerprints(tar))).await?;
            files.extend(found?);
        }
        Ok(files)
    }

    /// Fails unless the container can put a copy in its place, and clear away one that has failed.
    pub async fn check_tools(&self) -> Result<()> {
        if self.runs_scripts {
            return Ok(());
        }
        for tool in ["mv", "rm"] {
            // Without arguments, either tool only prints its usage.
            let (exit, _) = pipe::output(&self.container, &[tool]).await?;
            ensure!(
                !exit.never_started(),
                "the container has no {tool}, without which a failed copy would leave broken files; copy to a container \
                 that has tar, mv and rm and shares the volume"
            );
        }
        Ok(())
    }

    /// Runs `commands` until one fails. A shell spares each of them a connection.
    pub async fn run_all(&self, commands: &[Command]) -> Result<()> {
        if self.runs_scripts && !commands.is_empty() {
            let script = commands::script(commands);
            let exit = pipe::write_to(&self.container, &["/bin/sh"], false, move |input| Ok(input.write_all(&script)?));
            return pipe::ensure_success("/bin/sh", &exit.await?);
        }
        for command in commands {
            let argv = commands::as_text(command.clone());
            let (exit, _) = pipe::output(&self.container, &argv).await?;
            pipe::ensure_success(&argv[0], &exit)?;
        }
        Ok(())
    }

    /// Fails where [`Self::extract`] in `folder` is sure to, for an archive that writes in the folders `written`.
    pub async fn check_extract(&self, folder: &str, written: Vec<PathBuf>) -> Result<()> {
        if !self.runs_scripts {
            let found = probe_with_tar(&self.container, folder).await?;
            ensure!(found == RemoteKind::Folder, "{folder} is no folder, and without /bin/sh and head none is made");
            return Ok(());
        }
        for command in commands::batched(&["/bin/sh", "-c", CHECK_WRITABLE, "sh"], written, None) {
            let (exit, _) = pipe::output(&self.container, &commands::as_text(command)).await?;
            ensure!(exit.code == Ok(0), "the container would refuse it: {}", String::from_utf8_lossy(&exit.stderr));
        }
        Ok(())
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
        let mut argv = if self.runs_scripts { vec!["/bin/sh", "-c", EXTRACT, "sh", &size, folder] } else { vec![] };
        argv.extend(["tar", "-xmf", "-", "-C", folder]);
        argv.extend(if preserve { &["-p"][..] } else { &["--no-same-owner", "--no-same-permissions"] });
        // BusyBox's tar reads on after the end of an archive.
        pipe::write_to(&self.container, &argv, !self.runs_scripts, produce).await
    }
}

/// What a container without a shell has at `path`. tar can archive `path/.` only if that is a folder.
async fn probe_with_tar(container: &Container<'_>, path: &str) -> Result<RemoteKind> {
    for (name, found) in [(format!("{path}/."), RemoteKind::Folder), (path.into(), RemoteKind::File { mode: 0o666 })] {
        let (exit, _) = pipe::output(container, &["tar", "-cf", "/dev/null", "--no-recursion", &name]).await?;
        if exit.code.is_err() {
            pipe::ensure_success("tar", &exit)?;
        } else if exit.code == Ok(0) {
            return Ok(found);
        }
    }
    Ok(RemoteKind::Nothing)
}
