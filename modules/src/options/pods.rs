//! Resolves the options `kind` and `name` to the Pods that they stand for.

use anyhow::{Context, Result};
use cluster::Cluster;
use manifest::selector::Selector;
use pods::{Owner, PodChoice, PodSelector};
use reconcile::select::KindRef;
use reconcile::unreadable;

/// The Pod of this name, or the Pods that the object of this kind and name selects.
pub async fn pods_of(cluster: &Cluster, kind: &KindRef, name: String) -> Result<PodChoice> {
    // A Pod in its usual spelling needs no discovery.
    if kind.api_version == "v1" && kind.kind == "Pod" {
        return Ok(PodChoice::Named(name));
    }
    let address = kind.object(cluster, &name).await?;
    if address.collection().resource().is("", "Pod") {
        return Ok(PodChoice::Named(name));
    }
    let id = address.id();
    let found = cluster.get(&address).await.with_context(|| unreadable(&id))?;
    let owner = found.with_context(|| format!("{id} not found."))?;
    let selector = Selector::of_pods_of(&owner).with_context(|| id.clone())?;
    let selector = selector.with_context(|| format!("{id} is no Pod, and selects no Pods"))?;
    Ok(PodChoice::Matching(PodSelector { selector, owner: Some(Owner::new(address, owner)) }))
}
