//! Finds the live members of a set.

use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::{Context, Result};
use cluster::{Cluster, Collection, Resource};
use futures::{StreamExt, TryStreamExt, stream};
use manifest::selector::Selector;
use plan::apply_set::{self, ApplySet, PART_OF, ParentRecord};
use serde_json::Value;

use crate::select::{self, Kind, Target};

const LISTS_AT_ONCE: usize = 8;

/// The live members of a set.
pub struct Members {
    /// The members. An object that two API groups serve may be here twice.
    pub each: Vec<Member>,
    /// The recorded kinds that the cluster does not serve just now. They may come back with their members.
    pub unserved_kinds: BTreeSet<String>,
}

/// A live object that has the set's label.
pub struct Member {
    /// The member's kind and name, by which it is deleted.
    pub target: Target,
    /// The object as it was listed.
    pub live: Value,
    /// The member's short name in the entry of a run: see [`apply_set::member_digest`].
    pub mark: String,
}

/// The label selector that finds the members of `set`.
pub fn selector(set: &ApplySet) -> Selector {
    Selector::equal(PART_OF, &set.id)
}

/// The members that `record` leads to. The kinds of `targets` need not be looked up again.
pub async fn list(cluster: &Cluster, set: &ApplySet, record: &ParentRecord, targets: &[Target]) -> Result<Members> {
    let of_targets = targets.iter().filter_map(|target| match &target.kind {
        Kind::Served(resource) => Some(resource),
        Kind::DefinedByTask(_) | Kind::Unknown => None,
    });
    let mut collections = Vec::new();
    let mut unserved_kinds = BTreeSet::new();
    for kind in &record.extent.kinds {
        let is_it = |resource: &&Rc<Resource>| apply_set::group_kind(resource.group(), &resource.kind) == *kind;
        // Only a kind that the task no longer lists costs a listing of all kinds.
        let resource = match of_targets.clone().find(is_it) {
            Some(resource) => Some(resource),
            None => cluster.all_resources().await?.iter().find(is_it),
        };
        match resource {
            Some(resource) if !resource.is_stored() => {}
            Some(resource) if resource.namespaced => {
                for namespace in record.extent.namespaces.iter().chain([&set.namespace]) {
                    collections.push(Collection::in_namespace(resource, namespace).context("prune")?);
                }
            }
            Some(resource) => collections.push(Collection::everywhere(resource)),
            None => {
                unserved_kinds.insert(kind.clone());
            }
        }
    }
    let selector = selector(set);
    let lists = stream::iter(collections).map(|collection| select::list(cluster, collection, Some(&selector)));
    let labelled: Vec<Target> = lists.buffered(LISTS_AT_ONCE).try_concat().await.context("prune")?;
    let mut each: Vec<_> = labelled.into_iter().filter_map(Member::new).collect();

    // A record of the first format names no field managers, but the members that are surely no copies do.
    let originals = each.iter().filter(|member| !apply_set::may_be_copy(&member.live));
    let mut appliers = record.appliers.clone();
    appliers.extend(originals.flat_map(|member| apply_set::appliers_of(&member.live)).map(str::to_owned));
    // A controller may have copied the label onto an object of its own, as onto a Service's Endpoints.
    each.retain(|Member { live, .. }| !apply_set::may_be_copy(live) || apply_set::is_labelled_by_task(live, &appliers));
    Ok(Members { each, unserved_kinds })
}

impl Member {
    fn new(mut target: Target) -> Option<Self> {
        let live = target.listed.take()?;
        Some(Self { mark: apply_set::member_digest(&live), target, live })
    }
}
