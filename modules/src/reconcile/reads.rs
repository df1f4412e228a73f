//! Reads a task's objects ahead of their turn, and knows when such a read can no longer be trusted.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use cluster::{Cluster, Query, Resource};
use futures::{StreamExt, TryStreamExt, stream};
use manifest::Object;
use serde_json::Value;

use super::Subject;
use crate::targets::{Kind, Target};

const AT_ONCE: usize = 8;
/// From this many objects of one kind in one namespace, a list is cheaper than a GET for each.
const WORTH_A_LIST: usize = 8;

/// An object as it was read; `None` for one that did not exist.
pub struct Seen {
    pub live: Option<Value>,
    /// False once the task has written or waited since: an earlier document may have altered this object.
    pub fresh: bool,
}

pub struct Reads<'a> {
    cluster: &'a Cluster,
    targets: &'a [Target],
    /// By target: the era in which it was read, and the object.
    ahead: RefCell<HashMap<usize, (u64, Option<Value>)>>,
    era: Cell<u64>,
    /// How many objects the next re-read takes along. It doubles while nothing is written.
    window: Cell<usize>,
    in_order: bool,
}

/// A review is created and answered, and never read back.
pub fn is_stored(resource: &Resource) -> bool {
    resource.verbs != ["create"]
}

impl<'a> Reads<'a> {
    pub fn new(cluster: &'a Cluster, targets: &'a [Target], in_order: bool) -> Self {
        let listed =
            targets.iter().enumerate().filter_map(|(index, target)| Some((index, (0, Some(target.listed.clone()?)))));
        Self {
            cluster,
            targets,
            ahead: RefCell::new(listed.collect()),
            era: Cell::new(0),
            window: Cell::new(0),
            in_order,
        }
    }

    /// Marks all that was read so far as possibly out of date.
    pub fn outdate(&self) {
        self.era.set(self.era.get() + 1);
        self.window.set(0);
    }

    /// The subject's object, from the reading ahead if that covered it.
    pub async fn take(&self, subject: &Subject) -> cluster::Result<Seen> {
        let known = self.ahead.borrow_mut().remove(&subject.index);
        match known {
            Some((era, live)) => Ok(Seen { live, fresh: era == self.era.get() }),
            None => self.read(subject).await,
        }
    }

    /// The subject's object as it is now.
    pub async fn read(&self, Subject { resource, desired, served, .. }: &Subject) -> cluster::Result<Seen> {
        let readable = *served && is_stored(resource) && !desired.name().is_empty();
        let live = if readable { self.cluster.get(resource, desired.namespace(), desired.name()).await? } else { None };
        Ok(Seen { live, fresh: true })
    }

    /// The same, for a subject that looked unchanged in an old read. Those after it probably will too.
    pub async fn confirm(&self, subject: &Subject) -> cluster::Result<Seen> {
        let window = self.window.replace(if self.in_order { self.window.get() * 2 + 2 } else { 0 });
        let following = (subject.index + 1..self.targets.len()).take(window);
        tokio::join!(self.read(subject), self.read_ahead(following)).0
    }

    /// Reads these targets concurrently. A failure is left for the target's own turn to report.
    pub async fn read_ahead(&self, indexes: impl Iterator<Item = usize>) {
        let mut groups = HashMap::<_, (&Resource, Vec<usize>)>::new();
        for index in indexes {
            if let Target { kind: Kind::Served(resource), desired, listed: None } = &self.targets[index]
                && !desired.name().is_empty()
                && is_stored(resource)
            {
                groups
                    .entry((&resource.api_version, &resource.kind, desired.namespace()))
                    .or_insert((resource, Vec::new()))
                    .1
                    .push(index);
            }
        }
        if self.targets.len() == 1 {
            return;
        }
        let lists = stream::iter(groups)
            .map(|((_, _, namespace), (resource, indexes))| self.list(resource, namespace, indexes));
        let unlisted: Vec<_> = lists.buffer_unordered(AT_ONCE).concat().await;
        let gets = stream::iter(unlisted).map(Ok).try_for_each_concurrent(
            AT_ONCE,
            async |(resource, index): (&Resource, usize)| {
                let (era, desired) = (self.era.get(), &self.targets[index].desired);
                let live = self.cluster.get(resource, desired.namespace(), desired.name()).await?;
                self.ahead.borrow_mut().insert(index, (era, live));
                Ok(())
            },
        );
        let _: cluster::Result<()> = gets.await;
    }

    /// Returns the targets that one bounded list does not settle.
    async fn list<'r>(
        &self,
        resource: &'r Resource,
        namespace: &str,
        mut indexes: Vec<usize>,
    ) -> Vec<(&'r Resource, usize)> {
        let era = self.era.get();
        if indexes.len() >= WORTH_A_LIST
            && let Ok((objects, complete)) =
                self.cluster.read_some(Query::all(resource, namespace), indexes.len() * 2).await
        {
            let mut by_name: HashMap<_, _> =
                objects.into_iter().map(|object| (object.name().to_owned(), Some(object))).collect();
            indexes.retain(|&index| {
                let live = match by_name.get_mut(self.targets[index].desired.name()).map(Option::take) {
                    Some(Some(object)) => Some(object),
                    None if complete => None,
                    _ => return true,
                };
                self.ahead.borrow_mut().insert(index, (era, live));
                false
            });
        }
        indexes.into_iter().map(|index| (resource, index)).collect()
    }
}
