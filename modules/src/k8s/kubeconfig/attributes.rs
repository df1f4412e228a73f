//! What Ansible's own modules report of a file.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use host::account;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(JsonSchema, Serialize)]
pub struct Attributes {
    /// The number of the file's owner.
    uid: u32,
    /// The number of its group.
    gid: u32,
    /// The name of its owner.
    owner: String,
    /// The name of its group.
    group: String,
    /// The file's permissions, in octal.
    mode: String,
    /// Always `file`.
    state: &'static str,
    /// The file's size in bytes.
    size: u64,
}

impl Attributes {
    /// The attributes of the file at `path`, or `None` if there is no such file.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self {
            uid: metadata.uid(),
            gid: metadata.gid(),
            owner: account::user_name(metadata.uid()),
            group: account::group_name(metadata.gid()),
            mode: format!("{:04o}", metadata.mode() & 0o7777),
            state: "file",
            size: metadata.len(),
        })
    }
}
