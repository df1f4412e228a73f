//! One container of a Pod, in which commands run.

use anyhow::{Result, bail, ensure};
use bytes::Bytes;
use cluster::{Address, Cluster, Exec, Exit};
use k8s_openapi::api::core::v1::Pod;
use plan::typed::each;
use tokio::sync::mpsc::Receiver;

use crate::pod::{self, container_names};

/// A container in which commands can be run.
pub struct Container<'a> {
    cluster: &'a Cluster,
    pod: Address,
    name: String,
}

impl<'a> Container<'a> {
    /// The container `name`, or else the Pod's first. Only then is the Pod read.
    pub async fn named_or_first(cluster: &'a Cluster, namespace: &str, pod: &str, name: Option<&str>) -> Result<Self> {
        let name = match name {
            Some(name) => name.into(),
            None => {
                container_names(&pod::read(cluster, namespace, pod).await?).first().copied().unwrap_or_default().into()
            }
        };
        Ok(Self { cluster, pod: pod::address(namespace, pod)?, name })
    }

    /// The running container `name`, or else the Pod's only one.
    pub async fn started(cluster: &'a Cluster, namespace: &str, pod: &str, name: Option<&str>) -> Result<Self> {
        let found = pod::read(cluster, namespace, pod).await?;
        // Playbooks compare these three messages whole.
        let name = match (name, container_names(&found).as_slice()) {
            (Some(name), _) | (None, &[name]) => name,
            (None, _) => bail!("Pod contains more than 1 container, option 'container' should be set"),
        };
        ensure!(has_container(&found, name), "Pod has no container {name}");
        ensure!(is_running(&found, name), "Pod container {name} is not started");
        Ok(Self { cluster, pod: pod::address(namespace, pod)?, name: name.into() })
    }

    /// Runs a command, and hands over its output as it comes.
    pub async fn stream(
        &self,
        argv: &[&str],
        stdin: Option<Receiver<Bytes>>,
        stdout: impl AsyncFnMut(Bytes),
    ) -> Result<Exit> {
        Ok(self.cluster.exec(Exec { pod: &self.pod, container: &self.name, argv, stdin }, stdout).await?)
    }

    /// Runs a command, and returns its output too.
    pub async fn run(&self, argv: &[&str]) -> Result<(Exit, Vec<u8>)> {
        let mut stdout = Vec::new();
        let exit = self.stream(argv, None, async |chunk| stdout.extend_from_slice(&chunk)).await?;
        Ok((exit, stdout))
    }
}

fn has_container(pod: &Pod, name: &str) -> bool {
    let Some(spec) = &pod.spec else { return false };
    spec.containers.iter().chain(each(&spec.init_containers)).any(|container| container.name == name)
        || each(&spec.ephemeral_containers).iter().any(|container| container.name == name)
}

fn is_running(pod: &Pod, name: &str) -> bool {
    let Some(status) = &pod.status else { return false };
    let lists = [&status.container_statuses, &status.init_container_statuses, &status.ephemeral_container_statuses];
    let found = lists.into_iter().flat_map(each).find(|container| container.name == name);
    found.and_then(|container| container.state.as_ref()).is_some_and(|state| state.running.is_some())
}
