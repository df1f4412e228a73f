//! Fetches a folder from a container that has no tar: the shell lists it, and `cat` reads each file.

use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};

use super::links::OtherEntries;
use super::remote::Remote;
use super::{archive, commands, pipe};

/// Prints `folder`, `link`, `other` or a file's mode, a space, the name and a NUL, for all beneath `$1`. After a link
/// comes its target, a newline and a NUL. Only for that does it need a program beside the shell.
const LIST: &str = r#"
list() {
  [ -r "$1" ] && [ -x "$1" ] || { echo "cannot read $1" >&2; exit 1; }
  for name in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    if [ -L "$name" ]; then kind=link
    elif [ -d "$name" ]; then kind=folder
    elif [ -f "$name" ]; then kind=$(stat -c %a "$name" 2>/dev/null) || { [ -x "$name" ] && kind=777 || kind=666; }
    elif [ -e "$name" ]; then kind=other
    else continue; fi
    printf '%s %s\000' "$kind" "$name"
    if [ "$kind" = link ]; then readlink "$name" || exit; printf '\000'; fi
    if [ "$kind" = folder ]; then list "$name"; fi
  done
}
cd -P "$1" && list ."#;
const CONCURRENT_FETCHES: usize = 4;

/// Fetches files and folders into the new folder `root`, and returns the links and special files.
pub async fn fetch_folder(remote: &Remote<'_>, root: &Path) -> Result<OtherEntries> {
    let (exit, listing) = pipe::output(&remote.container, &["/bin/sh", "-c", LIST, "sh", &remote.path]).await?;
    pipe::ensure_success("/bin/sh", &exit)?;
    fs::create_dir(root)?;
    let garbled = "the container's listing is garbled";
    let mut files = Vec::new();
    let mut others = OtherEntries::default();
    let mut entries = listing.split(|byte| *byte == 0).filter(|entry| !entry.is_empty());
    while let Some(entry) = entries.next() {
        let space = entry.iter().position(|byte| *byte == b' ').context(garbled)?;
        let kind = String::from_utf8_lossy(&entry[..space]);
        let name = archive::confined(Path::new(OsStr::from_bytes(&entry[space + 1..])))?;
        if kind == "folder" {
            fs::create_dir(root.join(&name)).with_context(|| format!("cannot fetch {}", name.display()))?;
        } else if kind == "link" {
            let target = entries.next().and_then(|line| line.strip_suffix(b"\n")).context(garbled)?;
            others.links.insert(name, OsStr::from_bytes(target).into());
        } else if let Ok(mode) = u32::from_str_radix(&kind, 8) {
            files.push((name, mode));
        } else {
            others.special_files.push(name);
        }
    }
    let fetch = async |(name, mode): (PathBuf, u32)| {
        let fetched = fetch_file(remote, &Path::new(&remote.path).join(&name), mode, root.join(&name)).await;
        fetched.with_context(|| format!("cannot fetch {}", name.display()))
    };
    stream::iter(files).map(fetch).buffer_unordered(CONCURRENT_FETCHES).try_collect::<()>().await?;
    Ok(others)
}

/// Fetches the container's file `from` as the new file `to`.
pub async fn fetch_file(remote: &Remote<'_>, from: &Path, mode: u32, to: PathBuf) -> Result<()> {
    let argv = commands::as_text(vec!["cat".into(), from.into()]);
    let save = move |content: &mut dyn Read| Ok(archive::save(mode, content, &to)?);
    let (exit, saved) = pipe::read_from(&remote.container, &argv, save).await?;
    pipe::ensure_success("cat", &exit)?;
    saved?;
    Ok(())
}
