//! The logs of Pods: as they are now, or followed until a line appears.

mod follow;
mod inbox;
mod read;
mod revision;
mod roster;
mod search;
mod wait;
mod watched;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use cluster::{Cluster, LogParams};
use plan::typed::Pod;
use task::Task;

pub use self::read::joined;
pub use self::search::Pattern;
pub use self::wait::{Awaited, Reach};
use crate::{pod, secrets};

/// Which containers of a Pod to read.
pub enum Containers {
    /// The one that the Pod's annotation names, or else its only one. Where several Pods are read or a line is waited
    /// for, its first.
    Default,
    /// This one.
    Named(String),
    /// The init, main and ephemeral containers, one after the other.
    All,
}

/// The log of one container.
pub struct Log {
    /// The Pod's name.
    pub pod: String,
    /// The container's; `None` for the only one of a Pod that was not read.
    pub container: Option<String>,
    /// What was read.
    pub bytes: Vec<u8>,
}

/// Reads logs in one namespace.
pub struct Reader<'a> {
    /// Where the Pods are.
    pub cluster: &'a Cluster,
    /// Their namespace.
    pub namespace: &'a str,
    /// Which of their containers to read.
    pub containers: Containers,
    /// Which part of each log.
    pub params: LogParams,
    /// Takes the warnings and the progress.
    pub task: &'a Task,
}

impl Reader<'_> {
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

/// Whether `error` is the server's answer with this HTTP status.
fn is_status(error: &anyhow::Error, status: u16) -> bool {
    error.downcast_ref().is_some_and(|cause: &cluster::Error| cause.is(status))
}

fn unretrievable(namespace: &str, pod: &str) -> String {
    format!("Unable to retrieve log from Pod {namespace}/{pod}")
}
