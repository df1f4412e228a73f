//! Reads one Pod, and finds its default container.

use anyhow::{Context, Result, ensure};
use cluster::{Address, Cluster, Resource};
use plan::typed::Pod;
use task::Task;

/// The annotation by which a Pod names the container that kubectl takes by default.
pub const DEFAULT_CONTAINER: &str = "kubectl.kubernetes.io/default-container";

/// The address of the Pod `name`.
pub fn address(namespace: &str, name: &str) -> Result<Address> {
    ensure!(!namespace.is_empty() && !name.is_empty(), "Pod {namespace}/{name}: its namespace or its name is empty");
    Ok(Address::new(&Resource::pods(), namespace, name)?)
}

/// The address of a Pod that has been read.
pub fn address_of(pod: &Pod) -> Result<Address> {
    address(&pod.namespace, &pod.name)
}

/// The Pod of this name, which must exist.
pub async fn read(cluster: &Cluster, namespace: &str, name: &str) -> Result<Pod> {
    let unreadable = || unreadable(namespace, name);
    let found = cluster.get(&address(namespace, name)?).await.with_context(unreadable)?;
    Pod::parse(&found.with_context(|| format!("Pod {namespace}/{name} not found."))?).with_context(unreadable)
}

/// The context for a failed read of a Pod, in kubernetes.core's words.
pub fn unreadable(namespace: &str, name: &str) -> String {
    format!("Pod {namespace}/{name}: Failed to retrieve requested object")
}

/// The Pod of this name; `None` where RBAC forbids reading it. The account may still run commands there, or read the
/// log.
pub async fn read_if_allowed(cluster: &Cluster, namespace: &str, name: &str) -> Result<Option<Pod>> {
    match read(cluster, namespace, name).await {
        Err(error) if has_http_status(&error, 403) => Ok(None),
        other => other.map(Some),
    }
}

/// Whether `error` is the server's answer with this HTTP status.
pub fn has_http_status(error: &anyhow::Error, status: u16) -> bool {
    error.downcast_ref().is_some_and(|cause: &cluster::Error| cause.is(status))
}

/// The container that the Pod's annotation makes the default. A name that it lacks is passed over with a warning if
/// the Pod has one container, and leaves nothing to choose by if it has several.
pub fn default_container<'p>(pod: &'p Pod, task: &Task) -> Result<Option<&'p str>> {
    let annotation = pod.annotations.get(DEFAULT_CONTAINER);
    let Some(name) = annotation.filter(|name| !name.is_empty()) else { return Ok(None) };
    if pod.all_containers().contains(&name.as_str()) {
        return Ok(Some(name));
    }
    let fault = format!("{} has no container {name}, which its annotation {DEFAULT_CONTAINER} names", pod.id());
    ensure!(pod.main_containers().len() == 1, "{fault}; set container to choose");
    task.warn(format!("{fault}."));
    Ok(None)
}

/// The container that kubectl takes where none is named.
pub fn default_or_first_container<'p>(pod: &'p Pod, task: &Task) -> Result<Option<&'p str>> {
    Ok(default_container(pod, task)?.or_else(|| pod.main_containers().first().copied()))
}
