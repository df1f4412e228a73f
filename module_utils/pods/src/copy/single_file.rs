//! Copies one file in or out as it is, for the connection plugin. The old file is replaced only by a whole one.

use std::fs::File;
use std::io;
use std::path::Path;

use anyhow::{Context, Result};

use super::local_staging::LocalStaging;
use super::{archive, install, pipe};
use crate::container::{BIN_SH, Container, with_input_guard};

/// Writes the input beside `$1`, and renames it if it has `$2` bytes: a connection that is cut looks like its end.
/// The part is named after the shell's process, so that one whose shell was killed can be told and cleared.
/// As if it were written in place, a link is followed, an old file keeps its mode and owner, and a device stays.
const WRITE: &str = r#"
to=$1 size=$2
refuse() { echo "$1" >&2; exit 1; }
case $to in /*) ;; *) to=./$to;; esac
if [ -e "$to" ] && [ ! -f "$to" ]; then dd of="$to" bs=65536; exit; fi
for tool in mv rm wc; do command -v $tool >/dev/null || refuse "$tool: not found"; done
if [ -L "$to" ]; then to=$(readlink -f "$to") || refuse "cannot follow the link"; fi
[ -d "${to%/*}/" ] || refuse "${to%/*}: No such file or directory"
prefix=${to%/*}/.ferrokube-put-
for left in "$prefix"*; do [ -d "/proc/${left##*-}" ] || rm -f "$left"; done
part=$prefix$$
trap 'rm -f "$part"' EXIT
trap '' PIPE
: >"$part" || exit
if [ -f "$to" ]; then chmod 600 "$part" || exit; fi
said=$(dd of="$part" bs=65536 2>&1) || refuse "$said"
arrived=$(wc -c <"$part")
[ $arrived = "$size" ] || refuse "only $arrived of $size bytes have arrived"
if [ -f "$to" ]; then
  chown "$(stat -c %u:%g "$to")" "$part" 2>/dev/null
  chmod "$(stat -c %a "$to")" "$part" || exit
fi
mv -f "$part" "$to""#;

/// Writes the local file `from` to `to` in the container.
pub async fn put(container: &Container<'_>, from: &Path, to: &str) -> Result<()> {
    let unreadable = || format!("Cannot read {}", from.display());
    let mut file = File::open(from).with_context(unreadable)?;
    let size = file.metadata().with_context(unreadable)?.len().to_string();
    let argv = with_input_guard(BIN_SH, &["/bin/sh", "-c", WRITE, "sh", to, &size]);
    let send = move |input: &mut dyn io::Write| {
        io::copy(&mut file, input)?;
        Ok(())
    };
    let exit = pipe::write_to(container, &argv, true, send).await?;
    pipe::ensure_success("/bin/sh", &exit)
}

/// Writes the container's file `from` to the local `to`, once all of it has come.
pub async fn fetch(container: &Container<'_>, from: &str, to: &Path) -> Result<()> {
    let unwritable = || format!("Cannot write {}", to.display());
    let destination = host::file::follow_links(to)?;
    let staging = LocalStaging::near(&destination).with_context(unwritable)?;
    let copy = staging.copy();
    let save = move |printed: &mut dyn io::Read| Ok(archive::save(0o666, printed, &copy)?);
    let (exit, saved) = pipe::read_from(container, &["dd", &format!("if={from}"), "bs=65536"], save).await?;
    pipe::ensure_success("dd", &exit)?;
    saved.with_context(unwritable)?;
    for step in install::plan(&staging.copy(), &destination)? {
        step.perform()?;
    }
    Ok(())
}
