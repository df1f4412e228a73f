//! Fetches a folder from a container that has no tar: the shell lists it, and `cat` reads each file.

use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};

use super::remote::Remote;
use super::{archive, pipe};

/// Prints `folder`, `other` or a file's mode, a space, the name and a NUL, for all beneath `$1`. It needs no program
/// but the shell.
const LIST: &str = r#"
list() {
  [ -r "$1" ] && [ -x "$1" ] || { echo "cannot read $1" >&2; exit 1; }
  for name in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    if [ -L "$name" ]; then kind=other
    elif [ -d "$name" ]; then kind=folder
    elif [ -f "$name" ]; then kind=$(stat -c %a "$name" 2>/dev/null) || { [ -x "$name" ] && kind=777 || kind=666; }
    elif [ -e "$name" ]; then kind=other
    else continue; fi
    printf '%s %s\000' "$kind" "$name"
    if [ "$kind" = folder ]; then list "$name"; fi
  done
}
cd -P "$1" && list ."#;
/// Reads the file whose name is given in octal escapes. The dot keeps a final newline in the name.
const CAT_ESCAPED: &str = r#"name=$(printf "$1."); exec cat "${name%.}""#;
const AT_ONCE: usize = 4;

/// Fetches files and folders into the new folder `root`, and returns the names of all else.
pub async fn fetch_folder(remote: &Remote<'_>, root: &Path) -> Result<Vec<PathBuf>> {
    let (exit, listing) = pipe::output(&remote.container, &["/bin/sh", "-c", LIST, "sh", &remote.path]).await?;
    pipe::succeeded("/bin/sh", &exit)?;
    fs::create_dir(root)?;
    let (mut files, mut skipped) = (Vec::new(), Vec::new());
    for entry in listing.split(|byte| *byte == 0).filter(|entry| !entry.is_empty()) {
        let space = entry.iter().position(|byte| *byte == b' ').context("the container's listing is garbled")?;
        let kind = String::from_utf8_lossy(&entry[..space]);
        let name = archive::confined(Path::new(OsStr::from_bytes(&entry[space + 1..])))?;
        if kind == "folder" {
            fs::create_dir(root.join(&name)).with_context(|| format!("cannot fetch {}", name.display()))?;
        } else if let Ok(mode) = u32::from_str_radix(&kind, 8) {
            files.push((name, mode));
        } else {
            skipped.push(name);
        }
    }
    let fetch = async |(name, mode): (PathBuf, u32)| {
        let fetched = fetch_file(remote, &Path::new(&remote.path).join(&name), mode, root.join(&name)).await;
        fetched.with_context(|| format!("cannot fetch {}", name.display()))
    };
    stream::iter(files).map(fetch).buffer_unordered(AT_ONCE).try_collect::<()>().await?;
    Ok(skipped)
}

/// Fetches the container's file `from` as the new file `to`.
pub async fn fetch_file(remote: &Remote<'_>, from: &Path, mode: u32, to: PathBuf) -> Result<()> {
    let escaped: String;
    let argv = if let Some(name) = from.to_str() {
        vec!["cat", name]
    } else {
        escaped = from.as_os_str().as_bytes().iter().map(|byte| format!("\\{byte:03o}")).collect();
        vec!["/bin/sh", "-c", CAT_ESCAPED, "sh", &escaped]
    };
    let save = move |content: &mut dyn Read| Ok(archive::save(mode, content, &to)?);
    let (exit, saved) = pipe::read_from(&remote.container, &argv, save).await?;
    pipe::succeeded("cat", &exit).and(saved.map(drop))
}
