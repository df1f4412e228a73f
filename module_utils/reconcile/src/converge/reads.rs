//! Reads a task's objects ahead of their turn, and knows when such a read can no longer be trusted.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result};
use cluster::{Address, Cluster, Collection, Resource, Selectors};
use futures::{StreamExt, TryStreamExt, stream};
use manifest::Object;
use serde_json::Value;

use super::subject::Subject;
use crate::engine::unreadable;
use crate::select::{Kind, Target};
use crate::write::Seen;

const AT_ONCE: usize = 8;
/// From this many objects of one kind in one namespace, a list is cheaper than a GET for each.
const WORTH_A_LIST: usize = 8;
/// A list may bring this many bytes for each of the task's objects, and this many for each byte of their definitions.
/// Beyond that it is mostly of their neighbours.
const BYTES_PER_OBJECT: usize = 16 << 10;
const BYTES_PER_DEFINED_BYTE: usize = 8;

/// The objects of a task's targets, which it knows by their indexes.
pub struct Reads<'a> {
    cluster: &'a Cluster,
    targets: &'a [Target],
    /// What was read ahead, each with the `write_count` of the time when it was asked for.
    ahead: RefCell<HashMap<usize, (u64, Option<Value>)>>,
    /// How often the task has changed something so far.
    write_count: Cell<u64>,
    /// How many objects the next re-read takes along. It doubles while nothing is written.
    window: Cell<usize>,
    /// Whether the targets come in document order, so that it is known which are next.
    in_order: bool,
}

/// Targets of one kind in one namespace.
struct Group<'a> {
    resource: &'a Rc<Resource>,
    namespace: &'a str,
    indexes: Vec<usize>,
}

/// The subject's object as it is now.
pub async fn read(cluster: &Cluster, subject: &Subject<'_>) -> Result<Seen> {
    if subject.is_simulated || !is_readable(&subject.resource, &subject.desired) {
        return Ok(Seen::fresh(None));
    }
    let live = cluster.get(&subject.address()?).await.with_context(|| unreadable(subject.desired.id()))?;
    Ok(Seen::fresh(live))
}

fn is_readable(resource: &Resource, desired: &Value) -> bool {
    resource.is_stored() && !desired.name().is_empty()
}

impl<'a> Reads<'a> {
    /// `known` has the objects that the task has read already, beside those that a listing found.
    pub fn new(cluster: &'a Cluster, targets: &'a [Target], known: HashMap<usize, Value>, in_order: bool) -> Self {
        let listed = targets.iter().enumerate().filter_map(|(index, target)| Some((index, target.listed.clone()?)));
        Self {
            cluster,
            targets,
            ahead: RefCell::new(listed.chain(known).map(|(index, live)| (index, (0, Some(live)))).collect()),
            write_count: Cell::new(0),
            window: Cell::new(0),
            in_order,
        }
    }

    /// Marks all that was read so far as possibly out of date.
    pub fn invalidate(&self) {
        self.write_count.update(|count| count + 1);
        self.window.set(0);
    }

    /// Whether the target at `index` was read ahead, and its object has each field of its definition.
    pub fn has_every_field(&self, index: usize) -> bool {
        match self.ahead.borrow().get(&index) {
            Some((_, Some(live))) => plan::dropped::has_every_field(live, &self.targets[index].desired),
            Some((_, None)) | None => false,
        }
    }

    /// The subject's object, from the reading ahead if that covered it.
    pub async fn take(&self, index: usize, subject: &Subject<'_>) -> Result<Seen> {
        let known = self.ahead.borrow_mut().remove(&index);
        match known {
            Some((write_count, live)) => Ok(Seen { live, is_fresh: write_count == self.write_count.get() }),
            None => read(self.cluster, subject).await,
        }
    }

    /// Reads again a subject that looked unchanged in an old read. Those after it probably will too, so they come along.
    pub async fn confirm(&self, index: usize, subject: &Subject<'_>) -> Result<Seen> {
        let window = self.window.get();
        if self.in_order {
            self.window.set(window * 2 + 2);
        }
        let following = (index + 1..self.targets.len()).take(window);
        tokio::join!(read(self.cluster, subject), self.read_ahead(following.collect())).0
    }

    /// Reads these targets concurrently. A failure is left for the target's own turn to report.
    pub async fn read_ahead(&self, indexes: Vec<usize>) {
        // A single object is read at its turn. Here too, a server that is down would be waited for twice.
        if self.targets.len() == 1 {
            return;
        }
        let lists = stream::iter(self.groups(indexes)).map(|group| self.list(group));
        let unlisted: Vec<_> = lists.buffer_unordered(AT_ONCE).concat().await;
        // The first failure ends them all, for the same reason.
        let gets = stream::iter(unlisted)
            .map(Ok)
            .try_for_each_concurrent(AT_ONCE, |(resource, index)| self.get(resource, index));
        let _ = gets.await;
    }

    fn groups(&self, indexes: Vec<usize>) -> Vec<Group<'a>> {
        let mut groups = HashMap::new();
        for index in indexes {
            if let Target { kind: Kind::Served(resource), desired, listed: None } = &self.targets[index]
                && is_readable(resource, desired)
            {
                let namespace = desired.namespace();
                let group = groups.entry((&resource.api_version, &resource.kind, namespace));
                group.or_insert(Group { resource, namespace, indexes: Vec::new() }).indexes.push(index);
            }
        }
        groups.into_values().collect()
    }

    async fn get(&self, resource: &Rc<Resource>, index: usize) -> cluster::Result<()> {
        let write_count = self.write_count.get();
        let live = self.cluster.get(&Address::of(resource, &self.targets[index].desired)?).await?;
        self.ahead.borrow_mut().insert(index, (write_count, live));
        Ok(())
    }

    /// Reads a group with one list, if that is worth it. Returns the targets that are still to be read.
    async fn list(&self, Group { resource, namespace, mut indexes }: Group<'a>) -> Vec<(&'a Rc<Resource>, usize)> {
        let write_count = self.write_count.get();
        // Bounded, since the namespace may hold far more objects than the task has.
        let limit = u32::try_from(indexes.len() * 2).unwrap_or(u32::MAX);
        let share =
            |index: &usize| BYTES_PER_OBJECT + BYTES_PER_DEFINED_BYTE * self.targets[*index].desired.to_string().len();
        if indexes.len() >= WORTH_A_LIST
            && let Ok(collection) = Collection::in_namespace(resource, namespace)
            && let Ok((objects, are_all)) =
                self.cluster.read_some(&collection, &Selectors::default(), limit, indexes.iter().map(share).sum()).await
            && !self.cluster.is_behind_cache()
        {
            let mut by_name: HashMap<_, _> =
                objects.into_iter().map(|object| (object.name().to_owned(), Some(object))).collect();
            indexes.retain(|&index| {
                let live = match by_name.get_mut(self.targets[index].desired.name()).map(Option::take) {
                    Some(Some(object)) => Some(object),
                    None if are_all => None,
                    // It lies beyond the limit, or an earlier document about the same object has taken it.
                    None | Some(None) => return true,
                };
                self.ahead.borrow_mut().insert(index, (write_count, live));
                false
            });
        }
        indexes.into_iter().map(|index| (resource, index)).collect()
    }
}
