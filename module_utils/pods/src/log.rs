//! Reads the log of a Pod.

use anyhow::{Context, Result, bail};
use cluster::{Cluster, LogParams};
use k8s_openapi::api::core::v1::Pod;
use raw_module::Task;

use crate::pod;

/// The Pod whose log is read.
pub enum Source {
    /// The one of this name.
    Named(String),
    /// One from a list. It is not read again, which would need another right.
    Listed(Box<Pod>),
}

/// Which of its containers to read.
pub enum Containers {
    /// The one that the Pod's annotation names, or else its only one.
    Default,
    /// This one.
    Named(String),
    /// The init, main and ephemeral containers, one after the other.
    All,
}

/// The log of a Pod in `namespace`.
pub async fn read(
    cluster: &Cluster,
    namespace: &str,
    source: Source,
    containers: Containers,
    params: LogParams,
    task: &Task,
) -> Result<Vec<u8>> {
    let (name, listed) = match source {
        Source::Named(name) => (name, None),
        Source::Listed(pod) => (pod.metadata.name.clone().unwrap_or_default(), Some(*pod)),
    };
    let reader = Reader { cluster, namespace, name: &name, params };
    match (containers, listed) {
        (Containers::Named(container), _) => reader.one(Some(&container), 0).await,
        (Containers::Default, Some(pod)) => reader.one(pod::default_container(&pod, task), 0).await,
        (Containers::Default, None) => {
            let pod = pod::read_if_allowed(cluster, namespace, &name).await?;
            reader.one(pod.as_ref().and_then(|pod| pod::default_container(pod, task)), 0).await
        }
        (Containers::All, Some(pod)) => reader.all(&pod, task).await,
        (Containers::All, None) => reader.all(&pod::read(cluster, namespace, &name).await?, task).await,
    }
}

struct Reader<'a> {
    cluster: &'a Cluster,
    namespace: &'a str,
    name: &'a str,
    params: LogParams,
}

impl Reader<'_> {
    /// `held` is the size of what the task has read of other containers.
    async fn one(&self, container: Option<&str>, held: usize) -> Result<Vec<u8>> {
        let Self { cluster, namespace, name, .. } = self;
        let params = LogParams { container: container.map(String::from), ..self.params.clone() };
        match cluster.further_log(&pod::address(namespace, name)?, &params, held).await {
            Err(error) if error.is_not_found() => bail!("Pod {namespace}/{name} not found."),
            other => other.with_context(|| format!("Unable to retrieve log from Pod {namespace}/{name}")),
        }
    }

    /// A container that has no log is left out with a warning, as long as another has one.
    async fn all(&self, pod: &Pod, task: &Task) -> Result<Vec<u8>> {
        let containers = pod::all_containers(pod);
        let (mut log, mut missing) = (Vec::new(), Vec::new());
        for container in &containers {
            match self.one(Some(container), log.len()).await {
                Ok(mut next) => {
                    // Or the last line of one container would run into the first of the next.
                    if !log.is_empty() && !log.ends_with(b"\n") && !next.is_empty() {
                        log.push(b'\n');
                    }
                    log.append(&mut next);
                }
                // The answer for a container that has not started, or has no previous run.
                Err(error) if error.downcast_ref().is_some_and(|cause: &cluster::Error| cause.is(400)) => {
                    missing.push((container, error));
                }
                Err(error) => return Err(error),
            }
        }
        if !missing.is_empty() && missing.len() == containers.len() {
            return Err(missing.swap_remove(0).1);
        }
        for (container, error) in missing {
            task.warn(format!("{}: the log of {container} is left out: {}", pod::id(pod), error.root_cause()));
        }
        Ok(log)
    }
}
