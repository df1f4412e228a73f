//! A deletion under a kind or a version that the cluster does not serve. The object may be there all the same.

use std::rc::Rc;

use anyhow::{Context, Result, bail};
use cluster::{Cluster, Collection, Detail, Query, Resource, Selectors};
use manifest::Object;
use manifest::selector::Selector;
use serde_json::Value;

use super::kinds::kind_hint;
use crate::engine::{Engine, unreadable};

/// Fails if what `definition` and `filter` stand for exists under another version of its API. Otherwise it warns, since
/// a misspelt kind looks the same as one that was uninstalled.
pub async fn confirm_absent(engine: &Engine, definition: &Value, filter: Option<&Selector>) -> Result<()> {
    let (cluster, id) = (&engine.cluster, definition.id());
    let (api_version, kind) = (definition.api_version(), definition.kind());
    cluster.resolve_in(api_version, kind).await.with_context(|| id.clone())?;
    // Kinds have moved out of Kubernetes' early groups, such as `extensions`. A namesake in a domain is another kind.
    let is_same_kind =
        |other: &&Rc<Resource>| other.answers_to(kind) && (other.group() == id.group || !id.group.contains('.'));
    if let Some(served) = cluster.all_resources().await.with_context(|| id.clone())?.iter().find(is_same_kind)
        && exists(cluster, served, definition, filter).await.with_context(|| unreadable(&id))?
    {
        bail!(
            "{id}: Failed to delete object: the cluster does not serve {kind} in {api_version}, and has it as {}; use that version",
            served.api_version
        );
    }
    let hint = kind_hint(cluster, kind).await;
    engine
        .warnings
        .add(id, &format!("nothing is deleted, since the cluster has no kind {kind} in {api_version}{hint}"));
    Ok(())
}

async fn exists(
    cluster: &Cluster,
    resource: &Rc<Resource>,
    definition: &Value,
    filter: Option<&Selector>,
) -> Result<bool> {
    let namespace =
        if definition.namespace().is_empty() { cluster.default_namespace() } else { definition.namespace() };
    let name = Some(definition.name()).filter(|name| !name.is_empty());
    let query = Query::new(Collection::in_namespace(resource, namespace)?, name, Selectors::by_labels(filter))?;
    Ok(!cluster.read_raw(&query, Detail::Metadata).await?.is_empty())
}
