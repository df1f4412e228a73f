//! Reads local files and folders.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ring::digest;

/// `root` itself, under an empty name, and all beneath it, each folder before its contents. Links are not followed.
pub fn walk(root: &Path) -> Result<Vec<(PathBuf, Metadata)>> {
    let (mut found, mut pending) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(name) = pending.pop() {
        let path = beneath(root, &name);
        let unreadable = || format!("cannot read {}", path.display());
        let metadata = fs::symlink_metadata(&path).with_context(unreadable)?;
        if metadata.is_dir() {
            for child in fs::read_dir(&path).with_context(unreadable)? {
                pending.push(name.join(child.with_context(unreadable)?.file_name()));
            }
        }
        found.push((name, metadata));
    }
    Ok(found)
}

/// Like `join`, which would add a `/` for an empty name.
pub fn beneath(root: &Path, name: &Path) -> PathBuf {
    if name.as_os_str().is_empty() { root.into() } else { root.join(name) }
}

pub fn open(path: &Path) -> Result<File> {
    File::open(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn digest(mut content: impl Read) -> io::Result<Vec<u8>> {
    let (mut context, mut buffer) = (digest::Context::new(&digest::SHA256), [0; 16 << 10]);
    loop {
        match content.read(&mut buffer)? {
            0 => return Ok(context.finish().as_ref().into()),
            length => context.update(&buffer[..length]),
        }
    }
}
