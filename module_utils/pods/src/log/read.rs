//! Reads logs as they are now.

use anyhow::{Context, Result, bail};
use cluster::LogParams;
use plan::typed::Pod;

use super::{Containers, Log, Reader, is_status, unretrievable};
use crate::choice::Choice;
use crate::pod;

impl Reader<'_> {
    /// The logs of the Pod that stands for `choice`. One from a list is not read again, which would need another right.
    pub async fn one_pod(&self, choice: &Choice) -> Result<Vec<Log>> {
        let Self { cluster, namespace, .. } = self;
        let (name, found) = match (choice, &self.containers) {
            (Choice::Matching(matching), _) => {
                let best = matching.best(cluster, namespace).await?;
                (best.name.clone(), Some(best))
            }
            (Choice::Named(name), Containers::Named(_)) => (name.clone(), None),
            (Choice::Named(name), Containers::Default) => {
                (name.clone(), pod::read_if_allowed(cluster, namespace, name).await?)
            }
            (Choice::Named(name), Containers::All) => (name.clone(), Some(pod::read(cluster, namespace, name).await?)),
        };
        let container = match &self.containers {
            Containers::All => return self.those_with_a_log(found.as_slice()).await,
            Containers::Named(container) => Some(container.as_str()),
            Containers::Default => match &found {
                Some(pod) => pod::default_container(pod, self.task)?,
                None => None,
            },
        };
        Ok(vec![self.one(&name, container, 0).await?])
    }

    /// The logs of every Pod of `choice`, in the order of their names.
    pub async fn all_pods(&self, choice: &Choice) -> Result<Vec<Log>> {
        let mut pods = match choice {
            Choice::Named(name) => vec![pod::read(self.cluster, self.namespace, name).await?],
            Choice::Matching(matching) => match matching.list(self.cluster, self.namespace).await? {
                none if none.is_empty() => return Err(matching.none_in(self.namespace)),
                some => some,
            },
        };
        pods.sort_by(|one, other| one.name.cmp(&other.name));
        self.those_with_a_log(&pods).await
    }

    /// `held` is the size of what the task has read of other containers.
    async fn one(&self, pod: &str, container: Option<&str>, held: usize) -> Result<Log> {
        let params = LogParams { container: container.map(String::from), ..self.params.clone() };
        let bytes = match self.cluster.further_log(&pod::address(self.namespace, pod)?, &params, held).await {
            Err(error) if error.is_not_found() => bail!(Gone(format!("Pod {}/{pod} not found.", self.namespace))),
            other => other.with_context(|| unretrievable(self.namespace, pod))?,
        };
        Ok(Log { pod: pod.into(), container: params.container, bytes })
    }

    /// A container that has no log is left out with a warning, as long as another has one.
    async fn those_with_a_log(&self, pods: &[Pod]) -> Result<Vec<Log>> {
        let (mut logs, mut missing, mut held) = (Vec::new(), Vec::new(), 0);
        for pod in pods {
            for container in self.containers_of(pod)? {
                match self.one(&pod.name, Some(container), held).await {
                    Ok(log) => {
                        held += log.bytes.len();
                        logs.push(log);
                    }
                    // A 400 is the answer for a container that has not started, or has no previous run.
                    Err(error) if is_status(&error, 400) || error.is::<Gone>() => missing.push((pod, container, error)),
                    Err(error) => return Err(error),
                }
            }
        }
        if logs.is_empty() && !missing.is_empty() {
            return Err(missing.swap_remove(0).2);
        }
        for (pod, container, error) in missing {
            self.task.warn(format!("{}: the log of {container} is left out: {}", pod.id(), error.root_cause()));
        }
        Ok(logs)
    }
}

/// The message for a Pod that does not exist, or no longer.
#[derive(Debug)]
struct Gone(String);

impl std::fmt::Display for Gone {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// One log after the other.
pub fn joined(logs: Vec<Log>) -> Vec<u8> {
    let join = |mut all: Vec<u8>, mut next: Vec<u8>| {
        // Or the last line of one container would run into the first of the next.
        if !all.is_empty() && !all.ends_with(b"\n") && !next.is_empty() {
            all.push(b'\n');
        }
        all.append(&mut next);
        all
    };
    logs.into_iter().map(|log| log.bytes).reduce(join).unwrap_or_default()
}
