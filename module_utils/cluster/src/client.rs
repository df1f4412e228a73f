//! The one place through which every request to the API server goes.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::io::Read;
use std::rc::Rc;

use bytes::Bytes;
use http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, HeaderValue, WARNING};
use http::response::Parts;
use http::{Response, StatusCode};
use http_body_util::{BodyExt, Limited};
use jiff::Timestamp;
use kube::client::Body;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;

use crate::connect::settings::{Endpoint, Settings};
use crate::connect::{credentials, proxy, transport};
use crate::discovery::Resource;
use crate::error::{Error, Result};
use crate::request::Request;
use crate::retry::Policy;

const LARGEST_REPLY: usize = 1 << 30;

/// Hears what the task's user should, and should not, be told.
pub trait Observer {
    /// Something to pass on as a warning.
    fn warn(&self, warning: String);
    /// A credential to keep out of messages.
    fn conceal(&self, secret: &str);
}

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

struct Session {
    client: kube::Client,
    expires: Option<Timestamp>,
}

/// A successful answer.
pub struct Reply<T> {
    /// Its HTTP status.
    pub status: StatusCode,
    /// Its body.
    pub body: T,
    /// The server's warnings, such as for an unknown field.
    pub warnings: Vec<String>,
    /// Whether an earlier attempt, whose answer was lost, may have been carried out.
    pub repeated: bool,
}

impl Cluster {
    /// Resolves the settings and signs in. The server is first contacted by the first request.
    pub async fn connect(settings: Settings, observer: Box<dyn Observer>) -> anyhow::Result<Self> {
        let endpoint = Endpoint::resolve(&settings, &*observer)?;
        let session = Session::open(&endpoint, settings.policy, &*observer).await?;
        let via = endpoint
            .proxy
            .as_ref()
            .map(|proxy| format!(" (through the proxy {})", proxy.url.to_string().trim_end_matches('/')));
        // On loopback, compressing costs more than it saves.
        let nearby = endpoint.proxy.is_none() && proxy::bypasses("localhost,127.0.0.0/8,::1", &endpoint.url);
        Ok(Self {
            host: endpoint.host() + &via.unwrap_or_default(),
            compress: !nearby && endpoint.cluster.fields["disable-compression"] != true,
            endpoint,
            session: Mutex::new(session),
            policy: settings.policy,
            dry_run: Cell::new(settings.dry_run),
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
        if session.expires.is_some_and(|expires| expires <= Timestamp::now()) {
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
            let (head, body) = begin(&client, &self.host, &request).await?.into_parts();
            let body = read(&self.host, &head, body, LARGEST_REPLY).await?;
            if !head.status.is_success() {
                return Err(Error::from_answer(&self.host, &head, &body));
            }
            Ok((head, parse(body).ok_or_else(|| Error::garbled(&self.host))?))
        };
        let ((head, body), repeated) = self.policy.run(&self.host, request.repeat, attempt).await?;
        Ok(Reply { status: head.status, body, warnings: warnings(&head), repeated })
    }

    /// Opens an answer that keeps coming. It is tried once, and the caller sets the deadline.
    pub(crate) async fn stream(&self, request: &Request) -> Result<Body> {
        let (head, body) = begin(&self.kube_client().await?, &self.host, request).await?.into_parts();
        if head.status.is_success() {
            return Ok(body);
        }
        Err(Error::from_answer(&self.host, &head, &read(&self.host, &head, body, LARGEST_REPLY).await?))
    }
}

impl Session {
    async fn open(endpoint: &Endpoint, policy: Policy, observer: &dyn Observer) -> anyhow::Result<Self> {
        let credentials = credentials::obtain(endpoint, policy, observer).await?;
        let headers = credentials::headers(&endpoint.user, &credentials)?;
        let client = transport::client(
            &endpoint.url,
            &endpoint.trust,
            credentials.certificate.as_ref(),
            endpoint.proxy.as_ref(),
            headers,
        )?;
        // Credentials that arrive expired would otherwise be fetched again for every request.
        Ok(Self { client, expires: credentials.expires.filter(|expires| *expires > Timestamp::now()) })
    }
}

pub(crate) async fn begin(client: &kube::Client, host: &str, request: &Request) -> Result<Response<Body>> {
    client.send(request.to_http()?).await.map_err(|error| Error::from_transport(host, &error))
}

pub(crate) async fn read(host: &str, head: &Parts, body: Body, limit: usize) -> Result<Bytes> {
    let too_large = || Error::other(format!("the reply from {host} is larger than {} MB", limit >> 20));
    let collected = Limited::new(body, limit).collect().await.map_err(|error| {
        if error.is::<http_body_util::LengthLimitError>() { too_large() } else { Error::from_transport(host, &*error) }
    });
    let bytes = collected?.to_bytes();
    if head.headers.get(CONTENT_ENCODING).is_none_or(|encoding| encoding != "gzip") {
        return Ok(bytes);
    }
    let mut inflated = Vec::new();
    flate2::read::MultiGzDecoder::new(&*bytes)
        .take(limit as u64 + 1)
        .read_to_end(&mut inflated)
        .map_err(|_| Error::garbled(host))?;
    if inflated.len() > limit { Err(too_large()) } else { Ok(inflated.into()) }
}

/// The texts in headers of the form `299 - "text"`.
fn warnings(head: &Parts) -> Vec<String> {
    let texts = |header: &HeaderValue| {
        let header = String::from_utf8_lossy(header.as_bytes()).into_owned();
        let quoted = header
            .split("299 - ")
            .skip(1)
            .map(|rest| serde_json::Deserializer::from_str(rest).into_iter().next()?.ok());
        quoted.flatten().collect::<Vec<String>>()
    };
    head.headers.get_all(WARNING).iter().flat_map(texts).collect()
}
