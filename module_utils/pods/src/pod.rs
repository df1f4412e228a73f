//! Finds one Pod.

use anyhow::{Context, Result, ensure};
use cluster::{Address, Cluster, Resource};
use k8s_openapi::api::core::v1::Pod;

pub fn address(namespace: &str, name: &str) -> Result<Address> {
    ensure!(!namespace.is_empty() && !name.is_empty(), "Pod {namespace}/{name}: its namespace or its name is empty");
    Ok(Address::new(&Resource::pods(), namespace, name)?)
}

/// The Pod of this name, which must exist.
pub async fn read(cluster: &Cluster, namespace: &str, name: &str) -> Result<Pod> {
    let unreadable = || format!("Pod {namespace}/{name}: Failed to retrieve requested object");
    let found = cluster.get(&address(namespace, name)?).await.with_context(unreadable)?;
    plan::typed::pod(&found.with_context(|| format!("Pod {namespace}/{name} not found."))?).with_context(unreadable)
}

/// The names of a Pod's containers, without its init containers.
pub fn container_names(pod: &Pod) -> Vec<&str> {
    pod.spec.iter().flat_map(|spec| &spec.containers).map(|container| container.name.as_str()).collect()
}
