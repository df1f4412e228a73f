//! Local files, and the names that copies get.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};

/// Opens a local file, with its path in the error.
pub fn open(path: &Path) -> Result<File> {
    File::open(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The name that a copy of `path` has inside a folder; `None` where the path stands for a folder's contents.
pub fn base_name(path: &str) -> Option<&str> {
    path.rsplit('/').next().filter(|name| !matches!(*name, "" | "." | ".."))
}
