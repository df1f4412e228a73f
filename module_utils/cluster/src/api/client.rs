//! The one place through which every request to the API server goes.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use bytes::Bytes;
use http::header::{ACCEPT_ENCODING, HeaderValue};
use kube::client::Body;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;

use super::discovery::Resource;
use crate::config::endpoint::Endpoint;
use crate::config::settings::Settings;
use crate::config::url;
use crate::http::error::{Error, Result};
use crate::http::request::Request;
use crate::http::response::{self, Reply};
use crate::http::retry::Policy;
use crate::http::session::Session;
use crate::observer::Observer;

const LARGEST_REPLY: usize = 1 << 30;

/// A connection to one cluster, as one user.
pub struct Cluster {
    endpoint: Endpoint,
    session: Mutex<Session>,
    compress: bool,
    pub(crate) host: String,
    pub(crate) policy: Policy,
    dry_run: Cell<bool>,
    pub(crate) observer: Box<dyn Observer>,
    pub(crate) discovered: RefCell<HashMap<String, Vec<Rc<Resource>>>>,
}

impl Cluster {
    /// Resolves the settings and signs in. The server is first contacted by the first request.
    pub async fn connect(
        settings: &Settings,
        policy: Policy,
        dry_run: bool,
        observer: Box<dyn Observer>,
    ) -> anyhow::Result<Self> {
        let endpoint = Endpoint::resolve(settings, &*observer)?;
        let session = Session::open(&endpoint, policy, &*observer).await?;
        let host = match &endpoint.proxy {
            Some(proxy) => format!("{} (through the proxy {})", endpoint.host(), url::shown(&proxy.url)),
            None => endpoint.host(),
        };
        Ok(Self {
            host,
            compress: endpoint.wants_compression(),
            endpoint,
            session: Mutex::new(session),
            policy,
            dry_run: Cell::new(dry_run),
            observer,
            discovered: RefCell::default(),
        })
    }

    /// Where it is, and how it is reached.
    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// Its deadlines and retries.
    pub fn policy(&self) -> Policy {
        self.policy
    }

    /// The namespace of an object that names none.
    pub fn default_namespace(&self) -> &str {
        self.endpoint.namespace.as_deref().unwrap_or("default")
    }

    /// Runs `work` with every write as a dry run. Nothing else may be under way meanwhile.
    pub async fn rehearse<T>(&self, work: impl Future<Output = T>) -> T {
        let before = self.dry_run.replace(true);
        let outcome = work.await;
        self.dry_run.set(before);
        outcome
    }

    /// Whether writes are only tried out.
    pub fn is_dry_run(&self) -> bool {
        self.dry_run.get()
    }

    /// kube's client with current credentials. It has no deadlines and no retries.
    pub(crate) async fn kube_client(&self) -> Result<kube::Client> {
        let mut session = self.session.lock().await;
        if session.has_expired() {
            *session = Session::open(&self.endpoint, self.policy, &*self.observer).await.map_err(Error::other)?;
        }
        Ok(session.client.clone())
    }

    /// Sends a request whose answer is JSON.
    pub async fn send<T: DeserializeOwned>(&self, request: Request) -> Result<Reply<T>> {
        self.exchange(request, |body| serde_json::from_slice(&body).ok()).await
    }

    /// Sends a request whose answer may be any bytes.
    pub async fn send_for_bytes(&self, request: Request) -> Result<Reply<Bytes>> {
        self.exchange(request, Some).await
    }

    async fn exchange<T>(&self, mut request: Request, parse: impl Fn(Bytes) -> Option<T>) -> Result<Reply<T>> {
        if self.compress {
            request = request.header(ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
        }
        let client = self.kube_client().await?;
        let attempt = async || {
            let answer = response::begin(&client, &self.host, &request).await?;
            let (head, body) = response::read(&self.host, answer, LARGEST_REPLY).await?;
            if !head.status.is_success() {
                return Err(Error::from_answer(&self.host, &head, &body));
            }
            Ok((head, parse(body).ok_or_else(|| Error::garbled(&self.host))?))
        };
        let (head, body) = self.policy.run(&self.host, request.repeat, attempt).await?;
        Ok(Reply { body, warnings: response::warnings(&head.headers) })
    }

    /// Opens an answer that keeps coming. It is tried once, and the caller sets the deadline.
    pub(crate) async fn stream(&self, request: &Request) -> Result<Body> {
        let answer = response::begin(&self.kube_client().await?, &self.host, request).await?;
        if !answer.status().is_success() {
            return Err(response::refusal(&self.host, answer).await);
        }
        Ok(answer.into_body())
    }
}
