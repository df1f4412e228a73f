//! The logs of Pods: as they are now, followed until a line appears, or kept while a Job runs.

mod attempt;
mod follow;
mod followed;
mod job;
mod pod_set;
mod read;
mod revision;
mod search;
mod wait;
mod watcher;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use cluster::{Cluster, LogParams};
use plan::typed::Pod;
use task::Task;

pub use self::job::{JobLog, JobOutput};
pub use self::pod_set::PodScope;
pub use self::read::joined;
pub use self::search::Pattern;
pub use self::wait::LogsOutcome;
use crate::{pod, secrets};

/// Which containers of a Pod to read.
pub enum Containers {
    /// The one that the Pod's annotation names, or else its only one. Where several Pods are read or a line is waited
    /// for, its first.
    Default,
    /// The container of this name.
    Named(String),
    /// The init, main and ephemeral containers, one after the other.
    All,
}

/// The log of one container.
pub struct Log {
    /// The Pod's name.
    pub pod: String,
    /// The container's name; `None` for the only container of a Pod that was not read.
    pub container: Option<String>,
    /// The part of the log that was read.
    pub bytes: Vec<u8>,
}

/// Reads logs in one namespace.
pub struct LogReader<'a> {
    /// The cluster that runs the Pods.
    pub cluster: &'a Cluster,
    /// The namespace of the Pods.
    pub namespace: &'a str,
    /// Which containers of each Pod to read.
    pub containers: Containers,
    /// Which part of each log to read.
    pub params: LogParams,
    /// The task, which takes the warnings and the progress.
    pub task: &'a Task,
}

impl LogReader<'_> {
    /// Conceals the secrets that `logs` may hold. `false` if a Pod, or one of its Secrets, cannot be read.
    pub async fn conceal_secrets_in(&self, logs: &[Log]) -> bool {
        for log in logs {
            secrets::conceal_tokens_in(&String::from_utf8_lossy(&log.bytes), self.task);
        }
        let mut pods = Vec::new();
        for name in logs.iter().map(|log| &log.pod).collect::<BTreeSet<_>>() {
            let Ok(address) = pod::address(self.namespace, name) else { return false };
            let Ok(Some(found)) = self.cluster.get(&address).await else { return false };
            pods.push(found);
        }
        secrets::conceal(self.cluster, &pods.iter().collect::<Vec<_>>(), self.task).await.is_ok()
    }

    /// The containers to read in `pod`.
    fn containers_of<'p>(&'p self, pod: &'p Pod) -> Result<Vec<&'p str>> {
        Ok(match &self.containers {
            Containers::Default => pod::default_or_first_container(pod, self.task)?.into_iter().collect(),
            Containers::Named(name) => {
                ensure!(pod.all_containers().contains(&name.as_str()), "{} has no container {name}", pod.id());
                vec![name]
            }
            Containers::All => pod.all_containers(),
        })
    }
}

/// The context for a failed read of a log, in kubernetes.core's words.
fn log_error_context(namespace: &str, pod: &str) -> String {
    format!("Unable to retrieve log from Pod {namespace}/{pod}")
}
