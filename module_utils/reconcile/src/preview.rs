//! Check mode across tasks: what a task goes by where an earlier one would have changed the cluster.

use anyhow::{Context, Result};
use cluster::{Address, Cluster, Collection, Query, Resource};
use manifest::selector::Selector;
use manifest::{Object, ObjectId, secret};
use serde_json::Value;

use crate::engine::{Engine, unreadable};
use crate::outcome::{Change, Outcome};

/// Notes for the later tasks what would have become of an object.
pub(crate) fn remember(cluster: &Cluster, outcome: &Outcome) {
    match outcome {
        Outcome::Created(object) => cluster.foresee(None, Some(object)),
        Outcome::Updated(Change { before, after }) | Outcome::Recreated(Change { before, after }) => {
            cluster.foresee(Some(before), Some(after));
        }
        // Of the object before, only the version counts, which a dry run leaves as it is.
        Outcome::Scaled { object, .. } => cluster.foresee(Some(object), Some(object)),
        Outcome::Deleted { before, .. } => cluster.foresee(Some(before), None),
        Outcome::Skipped(_) | Outcome::Unchanged(_) | Outcome::Terminating(_) | Outcome::Absent => {}
        Outcome::NotRecreated { .. } | Outcome::Unsure(_) | Outcome::Failed(_) => {}
    }
}

/// The object `id` as earlier tasks would have left it, where the task is to go by that and not by `live`. `Some(None)`
/// is an object that would be gone. `needs_object` says whether the task can do nothing to a missing one.
pub(crate) fn recall(
    engine: &Engine,
    id: &ObjectId,
    live: Option<&Value>,
    needs_object: bool,
) -> Option<Option<Value>> {
    let is_called_for = engine.task.previews_whole_run() || (needs_object && live.is_none());
    let foreseen = engine.cluster.foreseen(id).filter(|foreseen| is_called_for && foreseen.holds_for(live))?;
    let mut object = foreseen.object;
    if let (Some(object), Some(live)) = (&mut object, live) {
        secret::unseal(object, live);
    }
    Some(object)
}

/// An object that a task changes in place, and so needs to exist.
pub(crate) enum Existing {
    Live(Value),
    /// The object as earlier tasks would have left it. The server cannot try a write to it.
    Foreseen(Value),
}

/// Reads the object at `address`, whose absence is an error unless an earlier task would have created it.
pub(crate) async fn read_existing(engine: &Engine, address: &Address) -> cluster::Result<Existing> {
    let read = engine.cluster.get_existing(address).await;
    let live = match &read {
        Ok(live) => Some(live),
        Err(error) if error.is_not_found() => None,
        Err(error) => return Err(error.clone()),
    };
    match recall(engine, &address.id(), live, true).flatten() {
        Some(object) => Ok(Existing::Foreseen(object)),
        None => read.map(Existing::Live),
    }
}

/// Reads an object that a task takes something from. In check mode it is as earlier tasks would have left it, and a
/// Secret's new values are stand-ins.
pub async fn read_source(engine: &Engine, address: &Address) -> Result<Option<Value>> {
    let live = engine.cluster.get(address).await.with_context(|| unreadable(address.id()))?;
    let found = recall(engine, &address.id(), live.as_ref(), true).unwrap_or(live);
    if let Some(found) = &found {
        engine.conceal(found);
    }
    Ok(found)
}

/// Whether an earlier task would have created the namespace.
pub fn brings_namespace(cluster: &Cluster, namespace: &str) -> bool {
    Address::new(&Resource::namespaces(), "", namespace)
        .is_ok_and(|address| cluster.foresees_creation_of(&address.id()))
}

/// The Pods that a task is about.
pub enum WantedPods<'a> {
    /// The Pod of this name, or the Pods of the workload of this name.
    Named(&'a str),
    /// The Pods that the selector matches, or with none all of them.
    Matching(Option<&'a Selector>),
}

/// Whether an earlier task would have brought such Pods, itself or by a workload. An empty `namespace` means any.
pub async fn brings_pods(cluster: &Cluster, namespace: &str, wanted: &WantedPods<'_>) -> bool {
    let is_in_namespace =
        |id: &ObjectId| !id.namespace.is_empty() && (namespace.is_empty() || id.namespace == namespace);
    for object in cluster.foreseen_objects(&is_in_namespace) {
        let is_pod = object.is("", "Pod");
        let pod = if is_pod { &object } else { &object["spec"]["template"] };
        let is_wanted = match wanted {
            WantedPods::Named(name) => {
                // A workload's Pods have its name as their prefix.
                *name == object.name() || (!is_pod && name.starts_with(&format!("{}-", object.name())))
            }
            WantedPods::Matching(selector) => selector.is_none_or(|selector| selector.matches(pod)),
        };
        if is_wanted && pod["spec"]["containers"].is_array() && cluster.is_still_foreseen(&object).await {
            return true;
        }
    }
    false
}

/// What a wait for the objects of `query` ends with at once, because only a real run would bring them; `None` where the
/// wait is to be made. `subject` has the query's namespace and name, as far as it names them.
pub(crate) async fn end_of_wait(engine: &Engine, query: &Query, subject: &ObjectId) -> Option<Vec<Value>> {
    let cluster = &engine.cluster;
    if !engine.task.is_previewing() {
        return None;
    }
    let selector = match query {
        Query::Matching(_, selectors) => Selector::parse(selectors.labels.as_slice()).ok()?,
        Query::Named(_) => None,
    };
    let is_selected = |id: &ObjectId| {
        let agrees = |wanted: &str, actual: &str| wanted.is_empty() || wanted == actual;
        query.resource().is(&id.group, &id.kind)
            && agrees(&subject.namespace, &id.namespace)
            && agrees(&subject.name, &id.name)
    };
    let mut foreseen = cluster.foreseen_objects(&is_selected);
    foreseen.retain(|object| selector.as_ref().is_none_or(|selector| selector.matches(object)));
    let wanted_pods = if subject.name.is_empty() {
        WantedPods::Matching(selector.as_ref())
    } else {
        WantedPods::Named(&subject.name)
    };
    let has_pods = query.resource().is("", "Pod") && brings_pods(cluster, &subject.namespace, &wanted_pods).await;
    let is_in_new_place = query.resource().is_foreseen || brings_namespace(cluster, &subject.namespace);
    if foreseen.is_empty() && !has_pods && !is_in_new_place {
        return None;
    }

    let mut objects = cluster.read(query).await.ok()?;
    foreseen.retain(|object| {
        let live = objects.iter().find(|live| live.id() == object.id());
        cluster.foreseen(&object.id()).is_some_and(|prediction| prediction.holds_for(live))
    });
    if foreseen.is_empty() && !has_pods {
        if !objects.is_empty() || !is_still_new(cluster, query, &subject.namespace).await {
            return None;
        }
        // No task names the object, but a controller that the playbook installs may well make it.
        engine.task.warn(format!("{subject}: no earlier task brings it. A real run fails unless the cluster does."));
    }
    objects.retain(|live| foreseen.iter().all(|object| object.id() != live.id()));
    objects.extend(foreseen);
    Some(objects)
}

/// What check mode finds in the place of a wait until `query` finds nothing: the objects that no earlier task would have
/// deleted. They get a warning and no failure, since a controller or the garbage collector may remove them.
pub(crate) async fn end_of_wait_for_absence(engine: &Engine, query: &Query, subject: &ObjectId) -> Result<Vec<Value>> {
    let mut objects = engine.cluster.read(query).await.with_context(|| unreadable(subject))?;
    objects.retain(|live| !live.is_terminating() && !would_be_gone(&engine.cluster, live));
    if let Some(first) = objects.first() {
        engine
            .task
            .warn(format!("{}: no earlier task deletes it. A real run fails unless the cluster does.", first.id()));
    }
    Ok(objects)
}

fn would_be_gone(cluster: &Cluster, live: &Value) -> bool {
    cluster.foreseen(&live.id()).is_some_and(|foreseen| foreseen.object.is_none() && foreseen.holds_for(Some(live)))
}

/// Whether the query's kind or its namespace does not exist yet.
async fn is_still_new(cluster: &Cluster, query: &Query, namespace: &str) -> bool {
    let Ok(address) = Collection::everywhere(&Resource::namespaces()).object(namespace) else {
        return query.resource().is_foreseen;
    };
    query.resource().is_foreseen || matches!(cluster.get(&address).await, Ok(None))
}
