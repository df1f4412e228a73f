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

/// How many reads are under way at a time.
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
    ahead: RefCell<HashMap<usize, ReadAhead>>,
    /// How often the task has changed something so far.
    write_count: Cell<u64>,
    /// How many objects the next re-read takes along. It doubles while nothing is written.
    window: Cell<usize>,
    /// Whether the targets come in document order, so that it is known which are next.
    in_order: bool,
}

/// An object that was read ahead of its turn.
struct ReadAhead {
    /// The object; `None` if it did not exist.
    live: Option<Value>,
    /// The task's `write_count` when the request was sent.
    write_count: u64,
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
    /// Begins with the objects that a list request found, and those in `known`, which the task has read already.
    pub fn new(cluster: &'a Cluster, targets: &'a [Target], known: HashMap<usize, Value>, in_order: bool) -> Self {
        let listed = targets.iter().enumerate().filter_map(|(index, target)| Some((index, target.listed.clone()?)));
        let ahead = listed.chain(known).map(|(index, live)| (index, ReadAhead { live: Some(live), write_count: 0 }));
        Self {
            cluster,
            targets,
            ahead: RefCell::new(ahead.collect()),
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
            Some(ReadAhead { live: Some(live), .. }) => {
                plan::dropped::has_every_field(live, &self.targets[index].desired)
            }
            Some(_) | None => false,
        }
    }

    /// The subject's object, from the reading ahead if that covered it.
    pub async fn take(&self, index: usize, subject: &Subject<'_>) -> Result<Seen> {
        let known = self.ahead.borrow_mut().remove(&index);
        match known {
            Some(ReadAhead { live, write_count }) => Ok(Seen { live, is_fresh: write_count == self.write_count.get() }),
            None => read(self.cluster, subject).await,
        }
    }

    /// Reads again a subject that looked unchanged in an old read. Those after it probably will too, so they come
    /// along.
    pub async fn confirm(&self, index: usize, subject: &Subject<'_>) -> Result<Seen> {
        let window = self.window.get();
        if self.in_order {
            self.window.set(window * 2 + 2);
        }
        let following = (index + 1..self.targets.len()).take(window);
        let (seen, ()) = tokio::join!(read(self.cluster, subject), self.read_ahead(following.collect()));
        seen
    }

    /// Reads these targets concurrently. A failure is left for the target's own turn to report.
    pub async fn read_ahead(&self, indexes: Vec<usize>) {
        // A single object is read at its turn. If it were read here too, a server that is down would be waited for
        // twice.
        if self.targets.len() == 1 {
            return;
        }
        let lists = stream::iter(self.groups(indexes)).map(|group| self.list(group));
        let unlisted: Vec<_> = lists.buffer_unordered(AT_ONCE).concat().await;
        // The first failure ends them all, so that such a server is not waited for once for each object.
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
        self.ahead.borrow_mut().insert(index, ReadAhead { live, write_count });
        Ok(())
    }

    /// Reads a group with one list request, if that is worth it. Returns the targets that are still to be read.
    async fn list(&self, group: Group<'a>) -> Vec<(&'a Rc<Resource>, usize)> {
        let write_count = self.write_count.get();
        let Some((objects, are_all)) = self.bounded_list(&group).await else {
            return group.indexes.into_iter().map(|index| (group.resource, index)).collect();
        };
        let mut by_name: HashMap<_, _> =
            objects.into_iter().map(|object| (object.name().to_owned(), Some(object))).collect();
        let mut unread = Vec::new();
        for index in group.indexes {
            let live = match by_name.get_mut(self.targets[index].desired.name()).map(Option::take) {
                Some(Some(object)) => Some(object),
                None if are_all => None,
                // The object lies beyond the limit, or an earlier document about it has taken it.
                None | Some(None) => {
                    unread.push((group.resource, index));
                    continue;
                }
            };
            self.ahead.borrow_mut().insert(index, ReadAhead { live, write_count });
        }
        unread
    }

    /// The first objects of the group's collection, and whether they are all; `None` if a list is of no use.
    async fn bounded_list(&self, Group { resource, namespace, indexes }: &Group<'a>) -> Option<(Vec<Value>, bool)> {
        if indexes.len() < WORTH_A_LIST {
            return None;
        }
        // Bounded, since the namespace may hold far more objects than the task has.
        let limit = u32::try_from(indexes.len() * 2).unwrap_or(u32::MAX);
        let defined_bytes: usize = indexes.iter().map(|&index| self.targets[index].desired.to_string().len()).sum();
        let most_bytes = BYTES_PER_OBJECT * indexes.len() + BYTES_PER_DEFINED_BYTE * defined_bytes;
        let collection = Collection::in_namespace(resource, namespace).ok()?;
        let listed = self.cluster.read_some(&collection, &Selectors::default(), limit, most_bytes).await.ok()?;
        // A list from a cache may be out of date.
        if self.cluster.is_behind_cache() { None } else { Some(listed) }
    }
}
