//! Recognises a file of Ansible Vault, whose ciphertext must never be taken for its contents.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};

const HEADER: &[u8] = b"$ANSIBLE_VAULT;";

/// Whether `contents` are those of a file that Ansible Vault has encrypted.
pub fn is_vaulted(contents: &[u8]) -> bool {
    contents.starts_with(HEADER)
}

/// Fails if `contents`, which are those of `name`, are still encrypted.
pub fn refuse(name: &str, contents: &[u8]) -> Result<()> {
    ensure!(
        !is_vaulted(contents),
        "{name} is vaulted, and only a file on the controller can be opened; use delegate_to: localhost, or \
         copy it first"
    );
    Ok(())
}

/// Fails if the file at `path` is encrypted. One that cannot be read is for its reader to report.
pub fn refuse_file(path: &Path) -> Result<()> {
    let mut beginning = [0; HEADER.len()];
    if path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut beginning)).is_ok() {
        refuse(&path.display().to_string(), &beginning)?;
    }
    Ok(())
}
