//! Sends a task's first reads at once, without waiting to hear what their kinds are.
//!
//! The answer to a read shows that the server has a built-in kind as we know it, so that needs no discovery. Any other
//! kind is discovered, and read at its likeliest path meanwhile. An answer is kept until the task sends that same
//! request in its own time. So a task goes on as if none of this had happened, and no guess is ever acted on.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use kube::core::{ApiResource, GroupVersionKind};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::address::Collection;
use super::client::Cluster;
use super::query::{Detail, Query, Selectors};
use super::read::first_request;
use super::resource::{Resource, api_path};
use crate::http::body::Reply;
use crate::http::error::{Error, Result};
use crate::http::request::{Key, Request};

/// The most early requests that are under way together. Each has a connection of its own.
const AT_ONCE: usize = 8;

type Answer = Result<Reply<Bytes>>;

/// What a task is about to read, in the task's own words.
#[derive(Default)]
pub struct FirstRead<'a> {
    /// The group and version, or the version alone.
    pub api_version: &'a str,
    /// The kind, or its plural, singular or short name.
    pub kind: &'a str,
    /// The namespace. An empty one is the context's if there is a `name`, and otherwise all.
    pub namespace: &'a str,
    /// The object's name; empty for a list.
    pub name: &'a str,
    /// What narrows a list.
    pub selectors: Selectors,
    /// How much of each object to read.
    pub detail: Detail,
}

/// What the first reads have brought.
#[derive(Default)]
pub(super) struct EarlyReads {
    answers: RefCell<HashMap<Key, Answer>>,
    /// The built-in kinds that the server was seen to have.
    confirmed: RefCell<Vec<Rc<Resource>>>,
    /// Why the server could not be reached. The next request fails with it, and does not wait as long again.
    outage: RefCell<Option<Error>>,
}

/// One request to send early.
struct EarlyRequest<'a> {
    request: Request,
    purpose: Purpose<'a>,
}

enum Purpose<'a> {
    Discovery,
    /// The read of a built-in kind, which the task has looked for in this API version.
    Builtin(Query, &'a str),
    /// A read whose path may be wrong.
    Guess(Query),
}

impl EarlyReads {
    /// The built-in kind of this name, if the server was seen to have it.
    pub fn kind(&self, api_version: &str, kind: &str) -> Option<Rc<Resource>> {
        let meant = Resource::builtin_named(api_version, kind)?;
        let is_meant = |known: &Rc<Resource>| known.api_version == meant.api_version && known.kind == meant.kind;
        if self.confirmed.borrow().iter().any(is_meant) { Some(meant) } else { None }
    }

    /// The answer that `request` has had already. Each is given out once, and none after a write.
    pub fn take(&self, request: &Request) -> Option<Answer> {
        if !request.is_read() {
            self.discard_answers();
        }
        match self.outage.take() {
            Some(outage) => Some(Err(outage)),
            None => self.answers.borrow_mut().remove(&request.key()),
        }
    }

    /// Drops the answers, which are stale once the task has learnt something newer or is about to wait.
    pub fn discard_answers(&self) {
        self.answers.borrow_mut().clear();
    }
}

impl Cluster {
    /// Sends `reads` together, and what it takes to know their kinds. Of many, it sends the first of each kind. A kind
    /// that an earlier call has confirmed is left out.
    pub async fn read_early(&self, reads: &[FirstRead<'_>]) {
        if self.early.outage.borrow().is_some() {
            return;
        }
        let are_few = reads.len() <= AT_ONCE;
        let mut kinds = HashSet::new();
        let mut requests = Vec::new();
        for read in reads {
            let is_first_of_kind = kinds.insert((read.api_version, read.kind));
            if are_few || is_first_of_kind {
                requests.extend(self.early_requests(read, are_few));
            }
        }
        let mut sent: HashSet<_> = self.early.answers.borrow().keys().cloned().collect();
        requests.retain(|early| sent.insert(early.request.key()));

        let ended =
            stream::iter(requests).map(Ok).try_for_each_concurrent(AT_ONCE, |early| self.send_early(early)).await;
        // One answer shows that the server is there, and then a failed request is worth sending again.
        if self.early.answers.borrow().is_empty() {
            self.early.outage.replace(ended.err());
        }
    }

    fn early_requests<'a>(&self, read: &FirstRead<'a>, may_guess: bool) -> Vec<EarlyRequest<'a>> {
        let mut requests = Vec::new();
        if self.early.kind(read.api_version, read.kind).is_some() {
            return requests;
        }
        if let Some(builtin) = Resource::builtin_named(read.api_version, read.kind) {
            if let Some((request, query)) = self.request_for(read, &builtin) {
                requests.push(EarlyRequest { request, purpose: Purpose::Builtin(query, read.api_version) });
            }
            return requests;
        }
        requests.push(EarlyRequest { request: Request::get(api_path(read.api_version)), purpose: Purpose::Discovery });
        if may_guess
            && let Some(resource) = guess_resource(read)
            && let Some((request, query)) = self.request_for(read, &resource)
        {
            requests.push(EarlyRequest { request: request.speculative(), purpose: Purpose::Guess(query) });
        }
        requests
    }

    /// The first request of `read`; `None` for an invalid name or namespace, which the task reports when it gets there.
    fn request_for(&self, read: &FirstRead, resource: &Rc<Resource>) -> Option<(Request, Query)> {
        let collection = match (read.namespace, read.name) {
            ("", "") => Collection::everywhere(resource),
            ("", _) => Collection::in_namespace(resource, self.default_namespace()).ok()?,
            (namespace, _) => Collection::in_namespace(resource, namespace).ok()?,
        };
        let name = if read.name.is_empty() { None } else { Some(read.name) };
        let query = Query::new(collection, name, read.selectors.clone()).ok()?;
        Some((first_request(&query, read.detail).ok()?, query))
    }

    /// Sends one request and keeps its answer. Fails where every other request would fail in the same way.
    async fn send_early(&self, EarlyRequest { request, purpose }: EarlyRequest<'_>) -> Result<()> {
        let key = request.key();
        let answer = self.exchange(request, whole_json).await;
        match (purpose, &answer) {
            (Purpose::Guess(query), _) if !confirms_kind(&answer, &query) => return Ok(()),
            (_, Err(error)) if error.status.is_none() || error.is(401) => return Err(error.clone()),
            (Purpose::Builtin(query, _), _) if confirms_kind(&answer, &query) => {
                self.early.confirmed.borrow_mut().push(query.resource().clone());
            }
            // The retries are spent, so a server that is down is not waited for as long again by discovery.
            (Purpose::Builtin(_, api_version), Err(error)) if error.is_transient() => {
                let discovery = Request::get(api_path(api_version)).speculative();
                let discovery_key = discovery.key();
                let kinds = self.exchange(discovery, whole_json).await;
                self.early.answers.borrow_mut().insert(discovery_key, kinds);
            }
            _ => {}
        }
        self.early.answers.borrow_mut().insert(key, answer);
        Ok(())
    }
}

/// `body`, unless it was cut short.
fn whole_json(body: Bytes) -> Option<Bytes> {
    serde_json::from_slice::<IgnoredAny>(&body).ok()?;
    Some(body)
}

/// A custom kind as most are: with the English plural, and in namespaces if the task names one.
fn guess_resource(read: &FirstRead) -> Option<Rc<Resource>> {
    let (group, version) = read.api_version.split_once('/')?;
    // kube's rule for plurals needs two letters.
    if !group.contains('.') || !read.kind.starts_with(char::is_uppercase) || read.kind.len() < 2 {
        return None;
    }
    let ApiResource { api_version, kind, plural, .. } =
        ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, read.kind));
    Some(Rc::new(Resource { api_version, kind, plural, namespaced: !read.namespace.is_empty(), ..Resource::default() }))
}

/// Whether only a server that has the query's kind at that path would answer so. One that lacks it also says "not
/// found", but names no object.
fn confirms_kind(answer: &Answer, query: &Query) -> bool {
    #[derive(Deserialize)]
    struct Typed {
        kind: String,
    }
    match (answer, query) {
        (Ok(reply), _) => serde_json::from_slice(&reply.body).is_ok_and(|Typed { kind }| {
            let kind = kind.strip_suffix("List").unwrap_or(&kind);
            kind == query.resource().kind || kind == "PartialObjectMetadata"
        }),
        (Err(error), Query::Named(address)) => error.is_object_not_found(address.name()),
        (Err(_), Query::Matching(..)) => false,
    }
}
