//! Finds one Pod, and what it says of its containers.

use anyhow::{Context, Result, ensure};
use cluster::{Address, Cluster, Resource};
use k8s_openapi::api::core::v1::{ContainerStatus, Pod};
use plan::typed::each;
use task::Task;

pub const DEFAULT_CONTAINER: &str = "kubectl.kubernetes.io/default-container";

pub fn address(namespace: &str, name: &str) -> Result<Address> {
    ensure!(!namespace.is_empty() && !name.is_empty(), "Pod {namespace}/{name}: its namespace or its name is empty");
    Ok(Address::new(&Resource::pods(), namespace, name)?)
}

pub fn address_of(pod: &Pod) -> Result<Address> {
    address(pod.metadata.namespace.as_deref().unwrap_or_default(), name(pod))
}

pub fn name(pod: &Pod) -> &str {
    pod.metadata.name.as_deref().unwrap_or_default()
}

/// The Pod of this name, which must exist.
pub async fn read(cluster: &Cluster, namespace: &str, name: &str) -> Result<Pod> {
    let unreadable = || unreadable(namespace, name);
    let found = cluster.get(&address(namespace, name)?).await.with_context(unreadable)?;
    plan::typed::pod(&found.with_context(|| format!("Pod {namespace}/{name} not found."))?).with_context(unreadable)
}

pub fn unreadable(namespace: &str, name: &str) -> String {
    format!("Pod {namespace}/{name}: Failed to retrieve requested object")
}

/// `None` for an account that may not read the Pod. It may still run commands there, or read the log.
pub async fn read_if_allowed(cluster: &Cluster, namespace: &str, name: &str) -> Result<Option<Pod>> {
    match read(cluster, namespace, name).await {
        Err(error) if error.downcast_ref().is_some_and(|cause: &cluster::Error| cause.is(403)) => Ok(None),
        other => other.map(Some),
    }
}

/// Such as `Pod shop/web`.
pub fn id(pod: &Pod) -> String {
    let [namespace, name] = [&pod.metadata.namespace, &pod.metadata.name].map(|part| part.as_deref().unwrap_or(""));
    format!("Pod {namespace}/{name}")
}

/// The names of a Pod's containers, without its init and ephemeral containers.
pub fn main_containers(pod: &Pod) -> Vec<&str> {
    pod.spec.iter().flat_map(|spec| &spec.containers).map(|container| container.name.as_str()).collect()
}

/// The names of its init, main and ephemeral containers, in that order.
pub fn all_containers(pod: &Pod) -> Vec<&str> {
    let Some(spec) = &pod.spec else { return Vec::new() };
    let declared = each(&spec.init_containers).iter().chain(&spec.containers).map(|container| container.name.as_str());
    declared.chain(each(&spec.ephemeral_containers).iter().map(|container| container.name.as_str())).collect()
}

/// The container that the Pod's annotation makes the default. A name that it lacks is passed over with a warning if
/// the Pod has one container, and leaves nothing to choose by if it has several.
pub fn default_container<'p>(pod: &'p Pod, task: &Task) -> Result<Option<&'p str>> {
    let annotation = pod.metadata.annotations.as_ref().and_then(|annotations| annotations.get(DEFAULT_CONTAINER));
    let Some(name) = annotation.filter(|name| !name.is_empty()) else { return Ok(None) };
    if all_containers(pod).contains(&name.as_str()) {
        return Ok(Some(name));
    }
    let fault = format!("{} has no container {name}, which its annotation {DEFAULT_CONTAINER} names", id(pod));
    ensure!(main_containers(pod).len() == 1, "{fault}; set container to choose");
    task.warn(format!("{fault}."));
    Ok(None)
}

/// The container that kubectl takes where none is named.
pub fn default_or_first_container<'p>(pod: &'p Pod, task: &Task) -> Result<Option<&'p str>> {
    Ok(default_container(pod, task)?.or_else(|| main_containers(pod).first().copied()))
}

pub fn container_status<'p>(pod: &'p Pod, name: &str) -> Option<&'p ContainerStatus> {
    let status = pod.status.as_ref()?;
    let lists = [&status.container_statuses, &status.init_container_statuses, &status.ephemeral_container_statuses];
    lists.into_iter().flat_map(each).find(|container| container.name == name)
}

pub fn is_running(pod: &Pod, container: &str) -> bool {
    let state = container_status(pod, container).and_then(|status| status.state.as_ref());
    state.is_some_and(|state| state.running.is_some())
}

pub fn phase(pod: &Pod) -> &str {
    pod.status.as_ref().and_then(|status| status.phase.as_deref()).unwrap_or_default()
}
