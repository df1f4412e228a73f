//! One container of a Pod, in which commands run.

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use cluster::{Cluster, Exec, Exit, Resource};
use manifest::{Object, items, text};
use serde_json::Value;
use tokio::sync::mpsc::Receiver;

/// Pods are the same in every cluster, so no request is spent on discovery.
pub fn pods() -> Resource {
    let (api_version, kind, plural) = ("v1".into(), "Pod".into(), "pods".into());
    Resource { api_version, kind, plural, namespaced: true, ..Resource::default() }
}

/// The URL path of one Pod.
pub fn pod_path(namespace: &str, name: &str) -> Result<String> {
    ensure!(!namespace.is_empty() && !name.is_empty(), "Pod {namespace}/{name}: its namespace or its name is empty");
    Ok(pods().path(namespace, name)?)
}

pub async fn read_pod(cluster: &Cluster, namespace: &str, name: &str) -> Result<Value> {
    pod_path(namespace, name)?;
    let pod = cluster.get(&pods(), namespace, name).await;
    pod.with_context(|| format!("Pod {namespace}/{name}: Failed to retrieve requested object"))?
        .with_context(|| format!("Pod {namespace}/{name} not found."))
}

/// The names of a Pod's containers, without its init containers.
pub fn names(pod: &Value) -> Vec<&str> {
    items(&pod["spec"]["containers"]).iter().map(|container| text(&container["name"])).collect()
}

pub struct Container<'a> {
    cluster: &'a Cluster,
    pod_path: String,
    name: String,
}

impl<'a> Container<'a> {
    pub fn new(cluster: &'a Cluster, namespace: &str, pod: &str, name: &str) -> Result<Self> {
        Ok(Self { cluster, pod_path: pod_path(namespace, pod)?, name: name.into() })
    }

    /// The running container `name` of `pod`, or its only one.
    pub fn started(cluster: &'a Cluster, pod: &Value, name: Option<&str>) -> Result<Self> {
        let regular = names(pod);
        // Playbooks compare these three messages whole.
        ensure!(
            name.is_some() || regular.len() == 1,
            "Pod contains more than 1 container, option 'container' should be set"
        );
        let name = name.or(regular.first().copied()).unwrap_or_default();
        let find = |part: &str, lists: [&str; 3]| {
            lists.into_iter().flat_map(|list| items(&pod[part][list])).find(|entry| entry["name"] == name)
        };
        let declared = find("spec", ["containers", "initContainers", "ephemeralContainers"]);
        ensure!(declared.is_some(), "Pod has no container {name}");
        let status = find("status", ["containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses"]);
        let is_running = status.is_some_and(|status| status["state"]["running"].is_object());
        ensure!(is_running, "Pod container {name} is not started");
        Self::new(cluster, pod.namespace(), pod.name(), name)
    }

    /// Runs a command, and hands over its output as it comes.
    pub async fn stream(
        &self,
        argv: &[&str],
        stdin: Option<Receiver<Bytes>>,
        stdout: impl AsyncFnMut(Bytes),
    ) -> Result<Exit> {
        Ok(self.cluster.exec(Exec { pod: &self.pod_path, container: &self.name, argv, stdin }, stdout).await?)
    }

    /// Runs a command, and returns its output too.
    pub async fn run(&self, argv: &[&str]) -> Result<(Exit, Vec<u8>)> {
        let mut stdout = Vec::new();
        let exit = self.stream(argv, None, async |chunk| stdout.extend_from_slice(&chunk)).await?;
        Ok((exit, stdout))
    }
}
