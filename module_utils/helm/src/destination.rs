//! Puts what helm has written to a private folder where the user wants it. Only a file that differs is written, so the
//! task can tell whether it has changed anything, also in check mode.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use host::file::{Mode, Owner};
use task::Task;

/// The permissions of a file without a secret, which the umask narrows.
pub const SHARED: u32 = 0o666;

/// Reads a file that helm has written.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("Cannot read {}", path.display()))
}

/// Gives the file at `path` these `contents` and no more permissions than `widest_mode`, except in check mode. Returns
/// whether it differed in either.
pub fn write_if_different(task: &Task, path: &Path, contents: &[u8], widest_mode: u32) -> Result<bool> {
    let has_contents = fs::read(path).is_ok_and(|old| old == contents);
    if has_contents && !host::file::is_too_open(path, widest_mode) {
        return Ok(false);
    }
    if !task.check_mode {
        write(path, contents, widest_mode).with_context(|| format!("Cannot write {}", path.display()))?;
    }
    Ok(true)
}

fn write(path: &Path, contents: &[u8], widest_mode: u32) -> Result<()> {
    let path = host::file::follow_links(path)?;
    fs::create_dir_all(host::file::folder_of(&path))?;
    host::file::replace(&path, contents, Mode::AtMost(widest_mode), Owner::KeptIfAllowed)
}
