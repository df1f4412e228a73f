//! Which set a task means.
//!
//! A task that names no namespace has its set recorded in the context's. One role that is run for several namespaces
//! would then have one set, and each run would delete the others' objects. So objects whose namespaces are neither
//! among those of the recorded set nor include them are a set of their own, `NAME.in.NAMESPACE`, beside it.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use manifest::Object;

use super::members;
use super::parent::Parent;
use crate::converge::is_forbidden;
use crate::engine::Engine;
use crate::select::Target;

type Namespaces = BTreeSet<String>;

/// What the names of the sets beside the set `name` begin with.
pub fn prefix_of_others(name: &str) -> String {
    format!("{name}.in.")
}

/// The parent of the set of `targets`, which the task calls `name`.
pub async fn choose(engine: &Engine, name: &str, namespace: Option<&str>, targets: &[Target]) -> Result<Parent> {
    let home = namespace.unwrap_or(engine.cluster.default_namespace());
    let first = Parent::read(engine, name, home).await?;
    let listed: Namespaces =
        targets.iter().map(|target| target.desired.namespace().to_owned()).filter(|name| !name.is_empty()).collect();
    let needed = first.set.extent_of(targets.iter().map(|target| &target.desired));
    let is_as_recorded = first.record.as_ref().is_some_and(|record| record.extent.namespaces == needed.namespaces);
    if namespace.is_some() || listed.is_empty() || is_as_recorded {
        return Ok(first);
    }

    let mut candidates = vec![first];
    for namespace in &listed {
        match Parent::read(engine, &format!("{}{namespace}", prefix_of_others(name)), home).await {
            Ok(parent) => candidates.push(parent),
            // RBAC may allow the account the one name alone, by `resourceNames`.
            Err(error) if is_forbidden(&error) => {}
            Err(error) => return Err(error),
        }
    }
    // The candidates whose namespaces include those of the targets, or are among them.
    let mut related = Vec::new();
    let mut taken = Namespaces::new();
    for index in 0..candidates.len() {
        let Some(occupied) = namespaces_of(engine, &candidates[index], targets).await? else { continue };
        if occupied == listed {
            return Ok(candidates.swap_remove(index));
        }
        if occupied.is_subset(&listed) || listed.is_subset(&occupied) {
            related.push(index);
        }
        taken.extend(occupied);
    }
    match related[..] {
        [only] => Ok(candidates.swap_remove(only)),
        [] => begin_another(engine, name, candidates, &taken),
        [one, other, ..] => {
            let one = &candidates[one].set.name;
            let other = &candidates[other].set.name;
            bail!(
                "prune: the objects fit both the set {one} and the set {other}; \
                 set namespace to {home}, and prune to the one that is meant"
            )
        }
    }
}

/// The namespaces in which a set has members, or is about to; `None` for a set that does not exist.
async fn namespaces_of(engine: &Engine, parent: &Parent, targets: &[Target]) -> Result<Option<Namespaces>> {
    let Some(record) = &parent.record else { return Ok(None) };
    let mut namespaces = record.extent.namespaces.clone();
    // A record does not say whether its own namespace is among them.
    let members = members::list(&engine.cluster, &parent.set, record, targets).await?.each;
    let is_yet_to_fill = namespaces.is_empty() && (members.is_empty() || !record.runs.is_empty());
    if is_yet_to_fill || members.iter().any(|member| member.live.namespace() == parent.set.namespace) {
        namespaces.insert(parent.set.namespace.clone());
    }
    Ok(Some(namespaces))
}

/// A new set under the task's own name if that is free, and else under a namespace that no other set has `taken`.
fn begin_another(engine: &Engine, name: &str, candidates: Vec<Parent>, taken: &Namespaces) -> Result<Parent> {
    let prefix = prefix_of_others(name);
    let is_shared = |parent: &Parent| parent.set.name.strip_prefix(&prefix).is_some_and(|rest| taken.contains(rest));
    let others = taken.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
    let Some(parent) = candidates.into_iter().filter(|parent| parent.record.is_none()).min_by_key(is_shared) else {
        bail!("prune: the set {name} has its objects in {others}; set namespace, or give prune another name");
    };
    if parent.set.name != name {
        let own = &parent.set.name;
        engine.task.warn(format!(
            "prune: the set {name} has its objects in {others}, and they stay; this task has the set {own}."
        ));
    }
    Ok(parent)
}
