//! Reads the log of a Pod.

use anyhow::{Context, Result, bail};
use cluster::{Cluster, Collection, LogParams, Query, Resource, Selectors};
use k8s_openapi::api::core::v1::Pod;
use manifest::selector::Selector;
use plan::typed;

use crate::pod::{self, container_names};

/// Whose log to read.
pub enum Containers {
    /// The Pod's only one.
    Only,
    /// This one.
    Named(String),
    /// All but the init containers, one after the other.
    All,
}

/// The log of the Pod `name`. Bytes that are not UTF-8 become U+FFFD.
pub async fn read(
    cluster: &Cluster,
    namespace: &str,
    name: &str,
    containers: Containers,
    params: LogParams,
) -> Result<String> {
    let containers = match containers {
        Containers::Only => vec![None],
        Containers::Named(container) => vec![Some(container)],
        Containers::All => {
            let pod = pod::read(cluster, namespace, name).await?;
            container_names(&pod).into_iter().map(|container| Some(container.into())).collect()
        }
    };
    let address = pod::address(namespace, name)?;
    let mut log = String::new();
    for container in containers {
        let bytes = match cluster.log(&address, &LogParams { container, ..params.clone() }).await {
            Err(error) if error.is_not_found() => bail!("Pod {namespace}/{name} not found."),
            other => other.with_context(|| format!("Unable to retrieve log from Pod {namespace}/{name}"))?,
        };
        // Or the last line of one container would run into the first of the next.
        if !log.is_empty() && !log.ends_with('\n') && !bytes.is_empty() {
            log.push('\n');
        }
        log += &String::from_utf8_lossy(&bytes);
    }
    Ok(log)
}

/// The name of the first Pod that matches. One that has started, and one that is not ending, has the better log.
pub async fn choose_pod(cluster: &Cluster, namespace: &str, selector: &Selector) -> Result<String> {
    let list = async {
        let query = Query::Matching(
            Collection::in_namespace(&Resource::pods(), namespace)?,
            Selectors::by_labels(Some(selector)),
        );
        cluster.read(&query).await?.iter().map(typed::pod).collect::<Result<Vec<_>>>()
    };
    let pods = list.await.with_context(|| format!("Failed to list the Pods in {namespace}"))?;
    let rank = |pod: &Pod| {
        let phase = pod.status.as_ref().and_then(|status| status.phase.as_deref());
        (phase == Some("Pending"), pod.metadata.deletion_timestamp.is_some())
    };
    let name = pods.into_iter().min_by_key(rank).and_then(|pod| pod.metadata.name);
    name.with_context(|| format!("No pods in namespace {namespace} matched selector {}", selector.as_str()))
}
