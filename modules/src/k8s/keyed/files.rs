//! Reads keys from files and folders, as `kubectl create` does.

use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use keys::env_file::{self, Line};
use keys::{Keys, MAX_BYTES};
use raw_module::expand_path;
use task::Task;

/// The advice that ends the refusal of a file or a folder that gives no key.
const IF_MEANT: &str = "if that is meant, leave it out of the task";

/// Adds an entry of `from_files`: a file, a folder, or `key=path`.
pub fn add_files(keys: &mut Keys, entry: &str, task: &Task) -> Result<()> {
    let (key, given) = match key_and_rest(entry) {
        Some((key, path)) => (Some(key), path),
        None => (None, entry),
    };
    let path = path_in("from_files", given)?;
    if !path.is_dir() {
        return add_file(keys, key, &path, task);
    }
    ensure!(key.is_none(), "{} is a folder, and one key cannot stand for its files", path.display());
    let files = plain_files(&path).with_context(|| format!("Cannot read {}", path.display()))?;
    ensure!(!files.is_empty(), "{} holds no file, so it gives no key; {IF_MEANT}", path.display());
    for file in &files {
        add_file(keys, None, file, task)?;
    }
    Ok(())
}

/// Adds an entry of `from_env_files`.
pub fn add_env_file(keys: &mut Keys, entry: &str, task: &Task) -> Result<()> {
    let path = path_in("from_env_files", entry)?;
    let bytes = read(&path, task)?;
    let lines = env_file::parse(&path.to_string_lossy(), &bytes)?;
    ensure!(!lines.is_empty(), "{} holds no key; {IF_MEANT}", path.display());
    for Line { number, key, value } in lines {
        let origin = format!("{}, line {number}", path.display());
        let value = value.map(Vec::from).or_else(|| std::env::var_os(key).map(OsStringExt::into_vec));
        // The key is not named, since the line may be a piece of the value above.
        let value = value.with_context(|| {
            format!("{origin} has no '=' and names no variable that is set; set it, or add '=' for an empty value")
        })?;
        keys.add(key, value, &origin)?;
    }
    Ok(())
}

/// The path that `option` gives. What seems to be a file's contents is refused without being shown.
pub fn path_in(option: &str, given: &str) -> Result<PathBuf> {
    ensure!(!given.is_empty(), "{option} has an empty path");
    let path = PathBuf::from(expand_path(given));
    cluster::check_path(option, given, &path)?;
    Ok(path)
}

/// The bytes of a file, decrypted if it is vaulted. A file that is too large for one object is refused.
pub fn read(path: &Path, task: &Task) -> Result<Vec<u8>> {
    if let Some(bytes) = task.carried_files().get(&*path.to_string_lossy()) {
        return Ok(bytes.clone());
    }
    task.expect_file(path)?;
    let read = || {
        // A pipe would block.
        ensure!(path.metadata()?.is_file(), "it is not a file");
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() <= MAX_BYTES, "it is larger than the 1 MB ({MAX_BYTES} bytes) that one object holds");
        Ok(bytes)
    };
    read().with_context(|| format!("Cannot read {}", path.display()))
}

/// The PEM text that `option` holds or names. A byte order mark is removed, behind which Go's programs find no PEM.
pub fn pem(option: &str, given: &str, task: &Task) -> Result<Vec<u8>> {
    let is_text = given.contains("-----BEGIN") && given.contains('\n');
    let bytes = if is_text { given.into() } else { read(&path_in(option, given)?, task)? };
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).into())
}

/// Splits `key=rest`. A `=` after a slash is part of a path, and a text of several lines is no such pair.
fn key_and_rest(entry: &str) -> Option<(&str, &str)> {
    entry.split_once('=').filter(|(key, _)| !key.contains('/') && !entry.contains('\n'))
}

fn add_file(keys: &mut Keys, key: Option<&str>, path: &Path, task: &Task) -> Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    keys.add(key.unwrap_or(&name), read(path, task)?, &path.to_string_lossy())
}

/// The files in `folder`, in name order: with hidden ones and links to files, and without what lies in subfolders.
fn plain_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        // The key of a link that leads nowhere would be lost without a word.
        if path.metadata().with_context(|| format!("{} leads to no file", path.display()))?.is_file() {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
