//! The one place through which every request to the API server goes.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use bytes::Bytes;
use http::header::{ACCEPT_ENCODING, HeaderMap, HeaderValue};
use serde::de::DeserializeOwned;
use task::Task;

use super::early::EarlyReads;
use super::resource::Resource;
use super::server_version::ServerVersion;
use super::warnings::ObjectWarnings;
use crate::config::endpoint::Endpoint;
use crate::config::export::Exported;
use crate::config::settings::Settings;
use crate::config::url;
use crate::http::body::{self, Reply};
use crate::http::error::{Error, Result};
use crate::http::request::{Request, Resend};
use crate::http::retry::Policy;
use crate::http::session::Session;
use crate::http::transport::{Body, Transport};
use crate::http::warnings;

/// A connection to one cluster, as one user.
pub struct Cluster {
    session: Session,
    compress: bool,
    is_behind_cache: Cell<bool>,
    /// Whether the task may write, and so must not go by a stale read.
    pub(super) writes: bool,
    /// The server, as messages name it.
    pub(super) host: String,
    pub(super) policy: Policy,
    pub(super) task: Task,
    /// The server's warnings, and those that a caller adds, by the object that each is about.
    pub warnings: ObjectWarnings,
    /// The kinds of each API version that has been asked about.
    pub(super) kinds_by_version: RefCell<HashMap<String, Vec<Rc<Resource>>>>,
    /// The kinds of all versions, once they have been asked for.
    pub(super) all_kinds: OnceCell<Vec<Rc<Resource>>>,
    pub(super) early: EarlyReads,
    pub(super) server_version: tokio::sync::OnceCell<Option<ServerVersion>>,
}

impl Cluster {
    /// Resolves the settings and signs in. The server is first contacted by the first request.
    pub async fn connect(settings: &Settings, policy: Policy, task: &Task) -> anyhow::Result<Self> {
        Self::open(settings, None, policy, task).await
    }

    /// Like [`Self::connect`], but each request to the API server goes to `transport`, and not over the network.
    pub async fn connect_over(
        transport: Rc<dyn Transport>,
        settings: &Settings,
        policy: Policy,
        task: &Task,
    ) -> anyhow::Result<Self> {
        Self::open(settings, Some(transport), policy, task).await
    }

    async fn open(
        settings: &Settings,
        transport: Option<Rc<dyn Transport>>,
        policy: Policy,
        task: &Task,
    ) -> anyhow::Result<Self> {
        let endpoint = Endpoint::resolve(settings, task)?;
        let server = text::url::redact_url(&endpoint.host());
        let host = match &endpoint.proxy {
            Some(proxy) => format!("{server} (through the proxy {})", url::shown(&proxy.url)),
            None => server,
        };
        Ok(Self {
            host,
            compress: endpoint.wants_compression(),
            is_behind_cache: Cell::new(false),
            writes: settings.writes,
            session: Session::open(endpoint, transport, policy, task.clone()).await?,
            policy,
            task: task.clone(),
            warnings: ObjectWarnings::default(),
            kinds_by_version: RefCell::default(),
            all_kinds: OnceCell::new(),
            early: EarlyReads::default(),
            server_version: tokio::sync::OnceCell::new(),
        })
    }

    /// Where the cluster is, and how it is reached.
    pub fn endpoint(&self) -> &Endpoint {
        &self.session.endpoint
    }

    /// A kubeconfig by which another program reaches the cluster as the same user.
    pub fn export(&self) -> Exported {
        self.endpoint().export(Some(&self.session.token()))
    }

    /// The deadline and the retries of each request.
    pub fn policy(&self) -> Policy {
        self.policy
    }

    /// The namespace of an object that names none.
    pub fn default_namespace(&self) -> &str {
        self.endpoint().namespace.as_deref().unwrap_or("default")
    }

    /// Whether a read has been answered from a cache that may lag, as by the proxy of an Ansible operator.
    pub fn is_behind_cache(&self) -> bool {
        self.is_behind_cache.get()
    }

    /// Takes note of what the headers of the answer to a read say. Its warnings are about a kind and name no object,
    /// so they are reported here. Those of a write are its caller's to report.
    pub(super) fn note_read(&self, headers: &HeaderMap) {
        for warning in warnings(headers) {
            self.task.warn(warning);
        }
        if headers.get("x-cache").is_some_and(|answer| answer == "HIT") {
            self.is_behind_cache.set(true);
        }
    }

    /// The session, with credentials that have not expired. It is asked for before a request's deadline begins, since a
    /// credential plugin has a deadline of its own.
    pub(super) async fn session(&self) -> Result<&Session> {
        self.session.renew_if_expired().await?;
        Ok(&self.session)
    }

    /// Sends a request whose answer is JSON.
    pub(super) async fn send<T: DeserializeOwned>(&self, request: Request) -> Result<Reply<T>> {
        self.send_and_parse(request, |body| serde_json::from_slice(&body).ok()).await
    }

    /// Sends a request, unless it has been answered as an early read.
    pub(super) async fn send_and_parse<T>(&self, request: Request, parse: fn(Bytes) -> Option<T>) -> Result<Reply<T>> {
        if let Some(Reply { body, warnings }) = self.early.take(&request).transpose()?
            && let Some(body) = parse(body)
        {
            return Ok(Reply { body, warnings });
        }
        self.exchange(request, parse).await
    }

    /// Sends a request with its retries, and reads the whole response. A body that `parse` refuses was cut short, so
    /// the request is sent again.
    pub(super) async fn exchange<T>(&self, mut request: Request, parse: fn(Bytes) -> Option<T>) -> Result<Reply<T>> {
        if self.compress {
            request = request.header(ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
        }
        let session = self.session().await?;
        let host = &self.host;
        let attempt = async || {
            let response = session.send(host, &request).await?;
            let (head, body) = body::read(host, response, request.body_limit).await?;
            if request.is_read() {
                self.note_read(&head.headers);
            }
            if !head.status.is_success() {
                return Err(Error::from_response(host, &head, &body));
            }
            let body = parse(body).ok_or_else(|| Error::garbled(host))?;
            Ok(Reply { body, warnings: warnings(&head.headers) })
        };
        self.policy.run(host, request.resend, attempt).await
    }

    /// Opens a response that keeps coming. It is tried once, and the caller sets the deadline for its body.
    pub(super) async fn stream(&self, request: &Request) -> Result<Body> {
        let session = self.session().await?;
        let attempt = async || {
            let response = session.send(&self.host, request).await?;
            self.note_read(response.headers());
            if !response.status().is_success() {
                return Err(body::read_error(&self.host, response).await);
            }
            Ok(response.into_body())
        };
        self.policy.run(&self.host, Resend::Never, attempt).await
    }
}
