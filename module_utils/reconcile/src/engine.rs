//! What every part of the engine works with.

use anyhow::Result;
use cluster::{Cluster, Observer, Policy, Run, Settings};
use raw_module::Task;

use crate::schemas::Schemas;

/// One task's connection to its cluster, and what the task has learnt of that cluster.
pub struct Engine {
    /// Reads go to it directly. Writes go through the engine.
    pub cluster: Cluster,
    pub(crate) task: Task,
    pub(crate) schemas: Schemas,
}

impl Engine {
    /// Signs in. In check mode every write of this engine is a dry run.
    pub async fn connect(settings: &Settings, policy: Policy, task: &Task) -> Result<Self> {
        let cluster = Cluster::connect(settings, policy, Box::new(TaskObserver(task.clone()))).await?;
        Ok(Self { cluster, task: task.clone(), schemas: Schemas::default() })
    }

    pub(crate) fn run(&self) -> Run {
        if self.task.check_mode { Run::Dry } else { Run::Real }
    }
}

/// What an error begins with when an object cannot be read. Playbooks match on it.
pub fn unreadable(subject: impl std::fmt::Display) -> String {
    format!("{subject}: Failed to retrieve requested object")
}

struct TaskObserver(Task);

impl Observer for TaskObserver {
    fn warn(&self, warning: String) {
        self.0.warn(warning);
    }

    fn conceal(&self, secret: &str) {
        self.0.conceal(secret);
    }
}
