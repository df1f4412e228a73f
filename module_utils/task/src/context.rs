//! What the action plugin knows of a task beside its options.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::display::Audience;
use crate::preview::PreviewContext;

/// The argument `_ferrokube_context`. A binary that Ansible runs with no action plugin gets the default.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Context {
    /// How Ansible will print the result. Without it, no plugin is there to mask what is printed.
    pub display: Option<Audience>,
    /// In check mode, what the earlier tasks would have brought about.
    pub preview: Option<PreviewContext>,
    /// What the other tasks and loop items of the run have to do with this task's `prune` set.
    pub prune: PruneContext,
    /// Whether Ansible masks the values of secret options in all its output, as ansible-core 2.22 and later do.
    pub registers_secrets: bool,
    /// The playbook run, if the task runs on the controller and may share credentials and connections with its other tasks.
    pub run: Option<PlaybookRun>,
    /// The folder in which the task makes its private folder, in the place of the system's temporary one.
    pub scratch: Option<PathBuf>,
    /// Secret environment variables. They are sent here because Ansible would put them on a command line.
    pub secret_variables: BTreeMap<String, String>,
    /// Whether the playbook names kubernetes.core, and so expects its form of `diff`.
    pub switched: bool,
    /// The environment variable that each option came from, where Ansible has read the environment itself, as it does
    /// for a connection plugin.
    pub variables: BTreeMap<String, String>,
}

/// The playbook run that a task belongs to.
#[derive(Clone, Deserialize)]
pub struct PlaybookRun {
    /// Ansible's private folder, which it removes at the end of the run.
    pub folder: PathBuf,
    /// Ansible's main process.
    pub process: u32,
    /// The folder in which the playbook's tasks start.
    pub playbook_folder: PathBuf,
    /// Ansible's id of the task, which is the same for all the hosts that run it together.
    pub task: String,
    /// The process of Ansible's fork, which runs that task for one host, with all its items and retries.
    pub fork: u32,
}

/// What keeps a task from pruning the objects of another task or loop item that names the same set.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PruneContext {
    /// Whether another item of the task's loop may name the same set.
    pub shares_with_items: bool,
    /// The objects that earlier tasks of the run have listed for the set.
    pub listed: Vec<String>,
    /// Whether the reply is to name the objects that this task lists, for the later tasks.
    pub wants_listed: bool,
}
