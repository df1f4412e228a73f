//! Keeps a copy of this binary on a managed host, so that later tasks need not send it.
//!
//! `plugins/plugin_utils/host_cache.py` holds the other half: the script that finds the copy.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::Path;

use anyhow::{Result, ensure};
use data_encoding::HEXLOWER;

use crate::file::{self, Mode, Owner};

/// Installs the copy if the action plugin asks for it. A host on which that fails is merely slower.
pub fn install_if_asked() {
    let Ok(hash) = std::env::var("FERROKUBE_CACHE_AS") else { return };
    let Some(home) = std::env::var_os("HOME") else { return };
    // Hosts of several platforms may share one home.
    let other_platforms = std::env::var("FERROKUBE_CACHE_BESIDE").unwrap_or_default();
    let kept: Vec<_> = other_platforms.split(',').chain([hash.as_str()]).collect();
    let _ = install(Path::new(&home), &hash, &kept);
}

/// Stores this binary under its `hash`, and deletes each other copy whose hash is not among `kept`.
fn install(home: &Path, hash: &str, kept: &[&str]) -> Result<()> {
    let bytes = fs::read(std::env::current_exe()?)?;
    ensure!(HEXLOWER.encode(&file::sha256(&*bytes)?) == hash, "the copy is damaged");
    // Root must never run a file that another user can replace, as in a HOME that sudo has kept.
    let user = tempfile::tempfile_in(home)?.metadata()?.uid();
    ensure!(home.metadata()?.uid() == user, "the home is another user's");
    let cache = home.join(".ferrokube");
    DirBuilder::new().recursive(true).mode(0o700).create(&cache)?;
    let folder = cache.symlink_metadata()?;
    ensure!(folder.is_dir() && folder.uid() == user, "the cache is another user's");
    fs::set_permissions(&cache, Permissions::from_mode(0o700))?;

    file::replace(&cache.join(hash), &bytes, Mode::Exactly(0o500), Owner::Writer)?;
    for entry in fs::read_dir(&cache)?.flatten() {
        let is_older_copy = entry.file_name().len() == hash.len() && kept.iter().all(|name| entry.file_name() != *name);
        if is_older_copy {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
