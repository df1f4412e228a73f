//! Follows objects until they satisfy a predicate: by watching, or by polling for an account that may not watch.
//!
//! kube's `await_condition` fails when a watch expires, and cannot poll.

use std::cmp::Ordering;
use std::time::Duration;

use http::StatusCode;
use kube::core::WatchEvent;
use kube::core::params::WatchParams;
use manifest::Object;
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::client::Cluster;
use super::query::{Detail, Query};
use crate::http::body::next_chunk;
use crate::http::error::{Error, Result};
use crate::http::request::Request;
use crate::http::retry::Policy;

/// A watch is begun anew this often, since a dead connection and a quiet one look alike.
const WATCH_LENGTH: Duration = Duration::from_secs(30);
/// The time allowed for one more read at the deadline.
const FINAL_READ_TIMEOUT: Duration = Duration::from_secs(1);
/// The most bytes of one event, which is far above the size of any object.
const LARGEST_EVENT: usize = 64 << 20;
const SHORTEST_POLL: Duration = Duration::from_millis(200);

/// Whether the objects, after this change to them, are as they should be.
type Condition<'a> = &'a dyn Fn(&[Value], WatchUpdate) -> bool;

/// What has changed among the objects that are followed.
#[derive(Clone, Copy)]
pub enum WatchUpdate<'a> {
    /// All objects were read anew.
    Listed,
    /// This object was added or modified.
    Changed(&'a Value),
    /// This object was deleted.
    Deleted(&'a Value),
}

/// How long to follow.
#[derive(Clone, Copy)]
pub struct WaitLimits {
    /// When to give up.
    pub deadline: Instant,
    /// The pause between polls.
    pub poll: Duration,
}

/// How following ended.
#[derive(Default)]
pub struct Followed {
    /// The objects as last seen; `None` if no read succeeded.
    pub objects: Option<Vec<Value>>,
    /// The fault that was still keeping the objects from view at the deadline.
    pub outage: Option<Error>,
}

impl Followed {
    fn update(&mut self, mut objects: Vec<Value>) -> &mut Vec<Value> {
        objects.sort_by(list_order);
        self.outage = None;
        self.objects.insert(objects)
    }
}

impl Cluster {
    /// Follows the objects of `query`, as they come and go, until `done` holds for them or the deadline passes.
    /// Faults that may pass, such as a cut connection, do not end it.
    pub async fn follow(&self, query: &Query, limits: WaitLimits, done: &dyn Fn(&[Value]) -> bool) -> Result<Followed> {
        self.follow_updates(query, limits, &|objects, _| done(objects)).await
    }

    /// [`Self::follow`] for many objects, where `done` cannot afford to look at them all each time that one changes.
    pub async fn follow_updates(&self, query: &Query, limits: WaitLimits, done: Condition<'_>) -> Result<Followed> {
        self.early.discard_answers();
        let mut followed = Followed::default();
        if let Ok(ended) = timeout_at(limits.deadline, self.until_done(query, limits.poll, done, &mut followed)).await {
            return ended.map(|()| followed);
        }
        // The server has asked to be left alone.
        if followed.outage.as_ref().is_some_and(|outage| !outage.retry_after.is_zero()) {
            return Ok(followed);
        }
        // The last poll may be long ago, and with no time at all there has been none.
        match timeout(FINAL_READ_TIMEOUT, self.read(query)).await {
            Ok(Ok(objects)) => {
                followed.update(objects);
            }
            Ok(Err(error)) if !error.is_transient() && !error.is_not_found() => return Err(error),
            Ok(Err(_)) | Err(_) => {
                followed.outage.get_or_insert_with(|| Error::other("the server does not answer"));
            }
        }
        Ok(followed)
    }

    async fn until_done(
        &self,
        query: &Query,
        poll: Duration,
        done: Condition<'_>,
        followed: &mut Followed,
    ) -> Result<()> {
        let mut may_watch = true;
        let mut quick_rounds = 0;
        loop {
            let began = Instant::now();
            let round = if may_watch {
                self.list_and_watch(query, done, followed).await
            } else {
                self.poll(query, done, followed).await
            };
            match round {
                Ok(true) => return Ok(()),
                Ok(false) if may_watch => {}
                Ok(false) => sleep(poll.max(SHORTEST_POLL)).await,
                // A 410 means that the version to watch from has expired. The next round lists anew.
                Err(error) if error.is_transient() || error.is(410) => {
                    let retry_after = error.retry_after;
                    followed.outage = Some(error);
                    sleep(retry_after).await;
                }
                // RBAC may allow `get` and not `list` or `watch`.
                Err(_) if may_watch => may_watch = false,
                Err(error) => return Err(error),
            }
            // A server that ends every watch at once must not be asked in a tight loop.
            quick_rounds = if began.elapsed() < Duration::from_secs(1) { quick_rounds + 1 } else { 0 };
            if quick_rounds > 1 {
                sleep(Policy::pause((quick_rounds - 2).min(3))).await;
            }
        }
    }

    /// Reads the objects once. Returns whether `done` holds.
    async fn poll(&self, query: &Query, done: Condition<'_>, followed: &mut Followed) -> Result<bool> {
        let objects = match self.read(query).await {
            // The kind itself is gone, and its objects with it.
            Err(error) if error.is_not_found() => Vec::new(),
            other => other?,
        };
        Ok(done(followed.update(objects), WatchUpdate::Listed))
    }

    /// Lists the objects, and watches them for a while. Returns whether `done` came to hold.
    async fn list_and_watch(&self, query: &Query, done: Condition<'_>, followed: &mut Followed) -> Result<bool> {
        let (collection, selectors) = query.as_list();
        let listed = self.list(collection, &selectors, Detail::Whole).await?;
        let objects = followed.update(self.parse_all(listed.items)?);
        if done(objects, WatchUpdate::Listed) {
            return Ok(true);
        }
        let params = WatchParams {
            label_selector: selectors.labels,
            field_selector: selectors.fields,
            ..WatchParams::default()
        };
        // A bookmark only helps to resume a watch, and each of ours begins with a list.
        let request = Request::from_kube(collection.requests().watch(&params.disable_bookmarks(), &listed.version))?;
        timeout(WATCH_LENGTH, self.watch(&request.endless(), done, objects)).await.unwrap_or(Ok(false))
    }

    /// Applies the events of one watch to `objects`. Returns whether `done` came to hold before it ended.
    async fn watch(&self, request: &Request, done: Condition<'_>, objects: &mut Vec<Value>) -> Result<bool> {
        let mut body = self.stream(request).await?;
        // Each event is a line, which may come in several chunks.
        let mut pending = Vec::new();
        while let Some(chunk) = next_chunk(&self.host, &mut body).await? {
            pending.extend_from_slice(&chunk);
            if pending.len() > LARGEST_EVENT {
                return Err(Error::garbled(&self.host));
            }
            let Some(last_break) = chunk.iter().rposition(|byte| *byte == b'\n') else { continue };
            let end_of_lines = pending.len() - chunk.len() + last_break;
            let lines: Vec<u8> = pending.drain(..end_of_lines).collect();
            for event in serde_json::Deserializer::from_slice(&lines).into_iter() {
                if apply(event.map_err(|_| Error::garbled(&self.host))?, objects, done)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

/// The order in which the server lists objects.
fn list_order(one: &Value, other: &Value) -> Ordering {
    fn key(object: &Value) -> impl Iterator<Item = u8> {
        object.namespace().bytes().chain(*b"/").chain(object.name().bytes())
    }
    key(one).cmp(key(other))
}

/// Brings `objects`, which are in order, up to date. Returns whether `done` holds then.
fn apply(event: WatchEvent<Value>, objects: &mut Vec<Value>, done: Condition) -> Result<bool> {
    match event {
        WatchEvent::Added(object) | WatchEvent::Modified(object) => {
            let place = objects.binary_search_by(|known| list_order(known, &object));
            match place {
                Ok(index) => objects[index] = object,
                Err(index) => objects.insert(index, object),
            }
            let (Ok(index) | Err(index)) = place;
            Ok(done(objects, WatchUpdate::Changed(&objects[index])))
        }
        WatchEvent::Deleted(object) => {
            if let Ok(index) = objects.binary_search_by(|known| list_order(known, &object)) {
                objects.remove(index);
            }
            Ok(done(objects, WatchUpdate::Deleted(&object)))
        }
        WatchEvent::Bookmark(_) => Ok(false),
        WatchEvent::Error(status) => {
            let code = StatusCode::from_u16(status.code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
            Err(Error::from_status(code, *status))
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn event(kind: &str, object: Value) -> WatchEvent<Value> {
        serde_json::from_value(json!({"type": kind, "object": object})).unwrap()
    }

    #[test]
    fn events_keep_the_objects_current_and_namespaces_apart() {
        let pod = |namespace: &str, phase: &str| json!({"metadata": {"namespace": namespace, "name": "web"}, "status": phase});
        let mut objects = vec![pod("a", "old")];
        for (kind, object) in [
            ("ADDED", pod("b", "new")),
            ("MODIFIED", pod("a", "new")),
            ("ADDED", pod("c", "new")),
            ("DELETED", pod("b", "new")),
        ] {
            apply(event(kind, object), &mut objects, &|_, _| false).unwrap();
        }
        assert_eq!(objects, [pod("a", "new"), pod("c", "new")]);
    }

    #[test]
    fn an_error_event_keeps_its_code() {
        let expired = event("ERROR", json!({"kind": "Status", "code": 410, "message": "too old"}));
        let error = apply(expired, &mut Vec::new(), &|_, _| false).unwrap_err();
        assert!(error.is(410));
        assert_eq!(error.message, "too old (410 Gone)");
    }
}
