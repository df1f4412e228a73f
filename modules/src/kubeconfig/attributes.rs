//! What Ansible's own modules report of a file.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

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
    /// Its permissions, in octal.
    mode: String,
    /// Always `file`.
    state: &'static str,
    /// Its size in bytes.
    size: u64,
}

impl Attributes {
    /// `None` if there is no such file.
    pub fn of(path: &Path) -> Option<Self> {
        let found = path.metadata().ok()?;
        Some(Self {
            uid: found.uid(),
            gid: found.gid(),
            owner: name_in("/etc/passwd", found.uid()),
            group: name_in("/etc/group", found.gid()),
            mode: format!("{:04o}", found.mode() & 0o7777),
            state: "file",
            size: found.len(),
        })
    }
}

/// The name for `id`, or else the number. A static binary cannot ask the system's name service.
fn name_in(table: &str, id: u32) -> String {
    let (rows, id) = (fs::read_to_string(table).unwrap_or_default(), id.to_string());
    let row = rows.lines().find(|row| row.split(':').nth(2) == Some(&id));
    row.and_then(|row| row.split(':').next()).map_or(id, str::to_owned)
}
