//! A deletion under a kind or a version that the cluster does not serve. The object may be there all the same.

use std::rc::Rc;

use anyhow::{Context, Result, bail};
use cluster::{Cluster, Collection, Detail, Query, Resource, Selectors};
use manifest::Object;
use manifest::schema::BUILTINS;
use manifest::selector::Selector;
use serde_json::Value;
use text::suggest;

use super::kinds::kind_hint;
use crate::engine::{Engine, unreadable};

/// The greatest edit distances at which a name counts as a typo of another.
const TYPOS_IN_A_GROUP: usize = 2;
const TYPOS_IN_A_CUSTOM_KIND: usize = 2;

/// Fails if what `definition` and `filter` stand for exists under another version of its API, or under a kind or a
/// group that is spelt much the same. Otherwise it warns, since a typo looks the same as a kind that was uninstalled.
pub async fn confirm_absent(engine: &Engine, definition: &Value, filter: Option<&Selector>) -> Result<()> {
    let cluster = &engine.cluster;
    let id = definition.id();
    let api_version = definition.api_version();
    let kind = definition.kind();
    // An API that is down must fail the task, and not pass for one that lacks the kind.
    cluster.resolve_in(api_version, kind).await.with_context(|| id.clone())?;
    let served = cluster.all_resources().await.with_context(|| id.clone())?;
    if let Some(meant) = probably_meant(served, &id.group, kind)
        && exists(cluster, meant, definition, filter).await.with_context(|| unreadable(&id))?
    {
        let advice = if meant.answers_to(kind) {
            format!("it as {}; use that version", meant.api_version)
        } else {
            format!("such a {} in {}; if that is meant, spell it so", meant.kind, meant.api_version)
        };
        bail!("{id}: Failed to delete object: the cluster does not serve {kind} in {api_version}, and has {advice}");
    }
    let hint = kind_hint(cluster, kind).await;
    engine.warn_about(id, &format!("nothing is deleted, since the cluster has no kind {kind} in {api_version}{hint}"));
    Ok(())
}

/// The served kind that `kind` in `group` is nearest to, if it may be a typo for one.
pub(super) fn probably_meant<'a>(served: &'a [Rc<Resource>], group: &str, kind: &str) -> Option<&'a Rc<Resource>> {
    let is_builtin = |other: &Resource| BUILTINS.iter().any(|builtin| builtin.api_version == other.api_version);
    let may_be_meant = |other: &&Rc<Resource>| {
        // Kinds have moved out of Kubernetes' early groups, such as `extensions`. A namesake in a domain is another
        // kind.
        let may_be_group = other.group() == group || !group.contains('.');
        if other.answers_to(kind) {
            return may_be_group || suggest::distance(group, other.group()) <= TYPOS_IN_A_GROUP;
        }
        // A custom kind that was uninstalled may well look like another of its group.
        let is_close = is_builtin(other) || suggest::distance(kind, &other.kind) <= TYPOS_IN_A_CUSTOM_KIND;
        may_be_group && is_close && (suggest::is_near(kind, &other.kind) || suggest::is_near(kind, &other.plural))
    };
    let candidates = served.iter().filter(|other| other.is_stored()).filter(may_be_meant);
    candidates.min_by_key(|other| if other.answers_to(kind) { 0 } else { suggest::distance(kind, &other.kind) })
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
