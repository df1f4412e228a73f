//! Carries one file in or out as it is, for a connection plugin. The container needs `/bin/sh` and `dd`.

use std::fs::File;
use std::io;
use std::path::Path;

use anyhow::{Context, Result};

use super::pipe;
use crate::container::Container;

/// `dd` closes its standard output, which containerd takes for the end, and cuts the input short. So a shell stays
/// and holds it open. Where the container has `wc`, the size is checked too.
const WRITE: &str = r#"dd of="$1" bs=65536 || exit; size=$(wc -c <"$1" 2>/dev/null) || exit 0
[ $size = "$2" ] || { echo "only $size of $2 bytes have arrived" >&2; exit 1; }"#;

/// Writes the local file `from` to `to` in the container.
pub async fn put(container: &Container<'_>, from: &Path, to: &str) -> Result<()> {
    let unreadable = || format!("Cannot read {}", from.display());
    let mut file = File::open(from).with_context(unreadable)?;
    let size = file.metadata().with_context(unreadable)?.len().to_string();
    let argv = ["/bin/sh", "-c", WRITE, "sh", to, &size];
    let exit = pipe::write_to(container, &argv, true, move |input| Ok(io::copy(&mut file, input).map(drop)?)).await?;
    pipe::succeeded("dd", &exit)
}

/// Writes the container's file `from` to the local `to`, once all of it has come.
pub async fn fetch(container: &Container<'_>, from: &str, to: &Path) -> Result<()> {
    let unwritable = || format!("Cannot write {}", to.display());
    let mut copy = tempfile::tempfile().with_context(unwritable)?;
    let keep = move |printed: &mut dyn io::Read| Ok(io::copy(printed, &mut copy).map(|_| copy)?);
    let (exit, copy) = pipe::read_from(container, &["dd", &format!("if={from}"), "bs=65536"], keep).await?;
    pipe::succeeded("dd", &exit)?;
    let mut copy = copy.with_context(unwritable)?;
    io::Seek::rewind(&mut copy)?;
    File::create(to).and_then(|mut file| io::copy(&mut copy, &mut file)).with_context(unwritable)?;
    Ok(())
}
