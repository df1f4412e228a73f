//! Reads logs as they are now.

use anyhow::{Context, Result, bail};
use cluster::LogParams;
use plan::typed::Pod;

use super::{Containers, Log, LogReader, log_error_context};
use crate::choice::PodChoice;
use crate::pod;

impl LogReader<'_> {
    /// The logs of the named Pod, or of the best one that matches. A Pod from a list is not read again, which would
    /// need the RBAC verb `get` too.
    pub async fn one_pod(&self, choice: &PodChoice) -> Result<Vec<Log>> {
        let Self { cluster, namespace, .. } = self;
        let pod = match (choice, &self.containers) {
            (PodChoice::Matching(matching), _) => matching.best(cluster, namespace).await?,
            (PodChoice::Named(name), Containers::Named(container)) => {
                return Ok(vec![self.container_log(name, Some(container), 0).await?]);
            }
            (PodChoice::Named(name), Containers::Default) => return Ok(vec![self.default_log(name).await?]),
            (PodChoice::Named(name), Containers::All) => pod::read(cluster, namespace, name).await?,
        };
        let container = match &self.containers {
            Containers::All => return self.available_logs(&[pod]).await,
            Containers::Named(container) => Some(container.as_str()),
            Containers::Default => pod::default_container(&pod, self.task)?,
        };
        Ok(vec![self.container_log(&pod.name, container, 0).await?])
    }

    /// The log of the default container of the Pod `name`. Most Pods have one container, which the server takes where
    /// none is named. So that log is asked for beside the Pod, and is dropped if the Pod's annotation names another.
    async fn default_log(&self, name: &str) -> Result<Log> {
        let (found, of_only_container) =
            tokio::join!(pod::read_if_allowed(self.cluster, self.namespace, name), self.container_log(name, None, 0));
        let Some(pod) = found? else { return of_only_container };
        match pod::default_container(&pod, self.task)? {
            Some(container) if pod.main_containers() != [container] => {
                drop(of_only_container);
                self.container_log(name, Some(container), 0).await
            }
            Some(_) | None => of_only_container,
        }
    }

    /// The logs of every Pod of `choice`, in the order of their names.
    pub async fn all_pods(&self, choice: &PodChoice) -> Result<Vec<Log>> {
        let mut pods = match choice {
            PodChoice::Named(name) => vec![pod::read(self.cluster, self.namespace, name).await?],
            PodChoice::Matching(matching) => {
                let listed = matching.list(self.cluster, self.namespace).await?;
                if listed.is_empty() {
                    return Err(matching.no_pods_error(self.namespace));
                }
                listed
            }
        };
        pods.sort_by(|one, other| one.name.cmp(&other.name));
        self.available_logs(&pods).await
    }

    /// The log of one container. `total_bytes` is what the task has read of others, which counts towards the limit.
    async fn container_log(&self, pod: &str, container: Option<&str>, total_bytes: usize) -> Result<Log> {
        let params = LogParams { container: container.map(String::from), ..self.params.clone() };
        let bytes = match self.cluster.log_within_limit(&pod::address(self.namespace, pod)?, &params, total_bytes).await
        {
            Err(error) if error.is_not_found() => {
                bail!(PodNotFound(format!("Pod {}/{pod} not found.", self.namespace)))
            }
            other => other.with_context(|| log_error_context(self.namespace, pod))?,
        };
        Ok(Log { pod: pod.into(), container: params.container, bytes })
    }

    /// The logs of `pods`. A container that has no log is left out with a warning, as long as another has one.
    async fn available_logs(&self, pods: &[Pod]) -> Result<Vec<Log>> {
        let mut logs = Vec::new();
        let mut missing = Vec::new();
        let mut total_bytes = 0;
        for pod in pods {
            for container in self.containers_of(pod)? {
                match self.container_log(&pod.name, Some(container), total_bytes).await {
                    Ok(log) => {
                        total_bytes += log.bytes.len();
                        logs.push(log);
                    }
                    // A 400 is the answer for a container that has not started, or has no previous run.
                    Err(error) if pod::has_http_status(&error, 400) || error.is::<PodNotFound>() => {
                        missing.push((pod, container, error))
                    }
                    Err(error) => return Err(error),
                }
            }
        }
        if logs.is_empty() && !missing.is_empty() {
            let (_, _, first_error) = missing.swap_remove(0);
            return Err(first_error);
        }
        for (pod, container, error) in missing {
            self.task.warn(format!("{}: the log of {container} is left out: {}", pod.id(), error.root_cause()));
        }
        Ok(logs)
    }
}

/// The error for a Pod that does not exist, with its message.
#[derive(Debug)]
struct PodNotFound(String);

impl std::fmt::Display for PodNotFound {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// The text of `logs`, one after the other.
pub fn joined(logs: Vec<Log>) -> Vec<u8> {
    let join = |mut all: Vec<u8>, mut next: Vec<u8>| {
        // Otherwise the last line of one container would run into the first of the next.
        if !all.is_empty() && !all.ends_with(b"\n") && !next.is_empty() {
            all.push(b'\n');
        }
        all.append(&mut next);
        all
    };
    logs.into_iter().map(|log| log.bytes).reduce(join).unwrap_or_default()
}
