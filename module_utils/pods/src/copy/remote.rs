//! What a container has at `remote_path`, and the commands that read and write beneath it.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::archive::{self, RemoteFiles};
use super::commands::{self, Command};
use super::pipe;
use crate::container::{Container, Exit};

/// Prints a line: whether there are `head`, `mv` and `rm`, what `$1` is, and for a file its mode. Then it runs the
/// script `$2` if that is a folder, and otherwise `$3`.
const PROBE: &str = r#"
if { command -v head && command -v mv && command -v rm; } >/dev/null; then tools=tools; else tools=none; fi
if [ -d "$1" ]; then echo $tools folder; eval "$2"; exit 0; fi
if [ -f "$1" ]; then echo $tools file $(stat -Lc %a "$1"); elif [ -e "$1" ]; then echo $tools other; else echo $tools; fi
eval "$3"; exit 0"#;
/// The longest line that [`PROBE`] prints.
const PROBE_LINE_BYTES: u64 = 64;
/// The first `head` ends tar's input where the connection cannot. The second takes what a failed tar has left:
/// containerd reports no exit while input is pending. A script in `$3` runs once tar has succeeded.
const EXTRACT: &str = r#"
size=$1 folder=$2 then=$3; shift 3
head -c "$size" | { [ -d "$folder" ] || mkdir -p "$folder" && "$@"; code=$?; head -c "$size" >/dev/null; exit $code; } || exit
[ -z "$then" ] || /bin/sh -c "$then" || exit 111"#;
/// The exit code of [`EXTRACT`] where tar has succeeded, and the script after it has not.
pub const SCRIPT_FAILED: i32 = 111;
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
    /// The fingerprints that came with the probe, and the command that would read them. They serve once.
    read_early: RefCell<Option<(Command, RemoteFiles)>>,
}

/// The commands of [`fingerprint_commands`] that a copy will run first, for each thing that it may find at its path.
#[derive(Default)]
pub struct FirstReads {
    pub in_folder: Option<Command>,
    pub otherwise: Option<Command>,
}

impl<'a> Remote<'a> {
    /// Finds out what `container` has at `path`, and which tools it has. Each command costs a round trip and the start
    /// of a process, so one of `first_reads` runs in the same.
    pub async fn probe(container: Container<'a>, path: &str, first_reads: FirstReads) -> Result<Self> {
        let path = as_operand(path);
        let script = |read: &Option<Command>| commands::as_argument(commands::line(read.as_ref()?));
        let in_folder = script(&first_reads.in_folder).unwrap_or_default();
        let otherwise = script(&first_reads.otherwise).unwrap_or_default();
        let argv = ["/bin/sh", "-c", PROBE, "sh", &path, &in_folder, &otherwise];
        let (exit, printed) = if in_folder.is_empty() && otherwise.is_empty() {
            // Only an archive may be of any length.
            let (exit, line) = pipe::output(&container, &argv).await?;
            (exit, read_probe(&mut &*line))
        } else {
            pipe::read_from(&container, &argv, read_probe).await?
        };
        let (answer, files) = printed?;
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
        let (first_read, its_script) = match found {
            RemoteKind::Folder => (first_reads.in_folder, in_folder),
            _ => (first_reads.otherwise, otherwise),
        };
        let has_run = exit.code == Ok(0) && !its_script.is_empty();
        let read_early = if has_run { first_read.map(|command| (command, files)) } else { None };
        let runs_scripts = words.first() == Some(&"tools");
        Ok(Self { container, path, found, runs_scripts, read_early: RefCell::new(read_early) })
    }

    /// The fingerprints of those `names` that exist in `folder`. They are read with tar, which a copy needs anyway.
    pub async fn fingerprints(&self, folder: &str, names: impl Iterator<Item = PathBuf>) -> Result<RemoteFiles> {
        let mut files = RemoteFiles::new();
        for command in fingerprint_commands(folder, names) {
            if let Some((early_command, found)) = self.read_early.take()
                && early_command == command
            {
                files.extend(found);
                continue;
            }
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

    /// `commands` as a script for [`Self::extract`] to run, unless they must go through [`Self::run_all`].
    pub fn script_after_extract(&self, commands: &[Command]) -> Option<String> {
        if self.runs_scripts { commands::as_argument(commands::script(commands)) } else { None }
    }

    /// Unpacks in `folder` the archive of `size` bytes that `produce` writes, and `then` runs a script if there is one.
    pub async fn extract(
        &self,
        folder: &str,
        preserve: bool,
        size: u64,
        then: Option<&str>,
        produce: impl FnOnce(&mut dyn Write) -> Result<()> + Send + 'static,
    ) -> Result<Exit> {
        let size = size.to_string();
        let mut argv = Vec::new();
        if self.runs_scripts {
            argv.extend(["/bin/sh", "-c", EXTRACT, "sh", &size, folder, then.unwrap_or_default()]);
        }
        argv.extend(["tar", "-xmf", "-", "-C", folder]);
        argv.extend(if preserve { &["-p"][..] } else { &["--no-same-owner", "--no-same-permissions"] });
        // BusyBox's tar reads on after the end of an archive.
        pipe::write_to(&self.container, &argv, !self.runs_scripts, produce).await
    }
}

/// `path` in a form that no program takes for an option.
pub fn as_operand(path: &str) -> String {
    if path.starts_with('/') { path.to_owned() } else { format!("./{path}") }
}

/// The commands whose output holds the fingerprints of `names` in `folder`.
pub fn fingerprint_commands(folder: &str, names: impl Iterator<Item = PathBuf>) -> Vec<Command> {
    let names = names.map(|name| Path::new(".").join(name)).collect();
    commands::batched(&["tar", "-cf", "-", "--no-recursion", "-C", folder], names, None)
}

/// The line that [`PROBE`] prints, and the fingerprints in the archive that may follow it.
fn read_probe(printed: &mut dyn Read) -> Result<(String, RemoteFiles)> {
    let mut printed = BufReader::new(printed);
    let mut line = Vec::new();
    printed.by_ref().take(PROBE_LINE_BYTES).read_until(b'\n', &mut line)?;
    Ok((String::from_utf8_lossy(&line).into(), archive::fingerprints(&mut printed)))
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
