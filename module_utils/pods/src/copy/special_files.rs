//! Sockets, pipes and devices. They have no content, so a copy lacks no data without them.

use std::path::PathBuf;

use task::Task;
use text::list::first_few;

/// How many of the names that are left out a warning lists.
const MAX_LISTED: usize = 20;

/// Warns that the special files `names` in `folder` are left out of the copy, if there are any.
pub fn warn(folder: &str, names: &[PathBuf], task: &Task) {
    if names.is_empty() {
        return;
    }
    let names: Vec<_> = names.iter().map(|name| name.display().to_string()).collect();
    task.warn(format!(
        "Sockets, pipes and devices in {folder} are not copied: {}.",
        first_few(&names, MAX_LISTED, ", ")
    ));
}
