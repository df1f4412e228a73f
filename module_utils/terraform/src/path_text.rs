//! Rewrites paths as text, without asking the file system.

use std::path::{Path, PathBuf};

pub(crate) fn expand_home(path: &str) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), host::account::home()) {
        (Ok(rest), Some(home)) => home.join(rest).components().collect(),
        _ => path.into(),
    }
}

/// The shortest spelling of `path`, without asking the file system.
pub(crate) fn clean(path: &str) -> String {
    let (is_absolute, mut kept) = (path.starts_with('/'), Vec::new());
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." if kept.last().is_some_and(|last| *last != "..") => drop(kept.pop()),
            ".." if is_absolute => {}
            _ => kept.push(segment),
        }
    }
    if is_absolute {
        format!("/{}", kept.join("/"))
    } else if kept.is_empty() {
        ".".into()
    } else {
        kept.join("/")
    }
}
