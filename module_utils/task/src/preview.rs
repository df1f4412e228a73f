//! What check mode remembers from one task to the next, so that a whole playbook can be previewed.
//!
//! A task in check mode notes what it would have brought about, each fact under a key. The action plugin keeps the
//! facts for the run, and hands them to the later tasks in check mode. A task that runs for real is given none.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::task::Task;

/// What the earlier tasks in check mode have foreseen.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PreviewContext {
    /// The facts by their keys. Each is JSON text, which only a task that needs it parses.
    pub known: BTreeMap<String, String>,
    /// Whether Ansible runs with `--check`. Otherwise single tasks have `check_mode: true`.
    pub is_whole_run: bool,
}

/// A file that a task in check mode needs, and that another module may write in a real run.
#[derive(Debug)]
pub struct MissingFile(PathBuf);

impl fmt::Display for MissingFile {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} does not exist", self.0.display())
    }
}

impl std::error::Error for MissingFile {}

impl Task {
    fn preview(&self) -> Option<&PreviewContext> {
        if self.check_mode { self.context().preview.as_ref() } else { None }
    }

    /// Whether what this task foresees is kept for later ones.
    pub fn is_previewing(&self) -> bool {
        self.preview().is_some()
    }

    /// Whether a change that an earlier task has foreseen counts as made, so that repeating it is no change.
    ///
    /// A single task with `check_mode: true` asks what the cluster lacks now, and must get the same answer each time.
    pub fn previews_whole_run(&self) -> bool {
        self.preview().is_some_and(|preview| preview.is_whole_run)
    }

    /// Notes a fact for the later tasks, in the place of any earlier one under `key`.
    pub fn foresee(&self, key: String, fact: &impl Serialize) {
        if self.is_previewing()
            && let Ok(text) = serde_json::to_string(fact)
        {
            self.note_foreseen(key, text);
        }
    }

    /// The fact that an earlier task has noted under `key`.
    pub fn foreseen<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.preview()?.known.get(key)?).ok()
    }

    /// The rest of each key that begins with `prefix`, among those of the earlier tasks.
    pub fn foreseen_keys(&self, prefix: &str) -> Vec<&str> {
        let Some(preview) = self.preview() else { return Vec::new() };
        preview.known.keys().filter_map(|key| key.strip_prefix(prefix)).collect()
    }

    /// In check mode, warns and ends the task if nothing is at `path`. A real run leaves that to the file's reader.
    pub fn expect_file(&self, path: &Path) -> Result<(), MissingFile> {
        // A path that cannot be looked at, or that is a whole document, is an error like any other.
        let is_missing = path.try_exists().is_ok_and(|exists| !exists);
        if !self.check_mode || !is_missing || path.to_string_lossy().contains('\n') || path.as_os_str().is_empty() {
            return Ok(());
        }
        let missing = MissingFile(path.into());
        self.warn(format!("{missing}, so the task is not checked. A real run fails unless an earlier task writes it."));
        Err(missing)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Context, Invocation};

    fn task(check_mode: bool) -> Task {
        let preview = PreviewContext { known: [("colour a".into(), "\"red\"".into())].into(), is_whole_run: true };
        let context = Context { preview: Some(preview), ..Context::default() };
        Task::new(Invocation { check_mode, context, ..Invocation::default() })
    }

    #[test]
    fn check_mode_reads_and_notes_facts() {
        let task = task(true);
        task.foresee("colour b".into(), &"blue");
        assert_eq!(task.foreseen::<String>("colour a").as_deref(), Some("red"));
        assert_eq!(task.foreseen_keys("colour "), ["a"]);
        assert_eq!(task.take_foreseen(), [("colour b".into(), "\"blue\"".into())].into());
    }

    #[test]
    fn a_real_run_neither_reads_nor_notes_one() {
        let task = task(false);
        task.foresee("colour b".into(), &"blue");
        assert_eq!(task.foreseen::<String>("colour a"), None);
        assert!(task.foreseen_keys("").is_empty() && task.take_foreseen().is_empty() && !task.previews_whole_run());
        assert!(task.expect_file(Path::new("/no/such/file")).is_ok());
    }
}
