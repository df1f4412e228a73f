//! A task's connections to one server.
//!
//! A connection that an earlier task has left may have been dropped in silence since. So it begins with a read, which
//! can be sent again on a new connection, and carries a write only once the server has answered on it. hyper-util's
//! pool cannot be told which connection a request may take.

use std::cell::RefCell;
use std::pin::pin;
use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use futures::future::LocalBoxFuture;
use http::header::{AUTHORIZATION, HOST, HeaderMap, HeaderValue, UPGRADE, USER_AGENT};
use http::{Method, Request, Response};
use task::PlaybookRun;
use tokio::time::{Instant, timeout};

use super::body;
use super::connection::Connection;
use super::credentials::ClientCertificate;
use super::request::LongTarget;
use super::resident::Resident;
use super::retry::Policy;
use super::route::{Route, RouteSettings};
use super::transport::{Body, Transport, TransportError};
use crate::config::endpoint::Endpoint;
use crate::config::url;

const AGENT: &str = concat!("ferrokube/", env!("CARGO_PKG_VERSION"));
/// A read that costs the server nothing. Any answer to it shows that a connection is alive.
const PROBE: &str = "/version";
const LARGEST_PROBE_REPLY: usize = 1 << 20;

type Sent = Result<Response<Body>, TransportError>;

/// The [`Transport`] over the network. It sends each path to one server, below any path that the server's URL has.
pub struct Pool {
    route: Route,
    resident: Option<Resident>,
    /// The connections that have had a response, the latest last. Those whose body is still being read are busy.
    connections: RefCell<Vec<Connection>>,
    began: Instant,
    patience: Duration,
    /// What precedes a target in the request line. A proxy that forwards the request needs the whole URL.
    target_prefix: String,
    /// Headers for each request that lacks them.
    default_headers: HeaderMap,
}

impl Pool {
    /// The pool for the API server, to which the task shows `certificate`.
    pub fn to_cluster(endpoint: &Endpoint, certificate: Option<ClientCertificate>, policy: Policy) -> Result<Self> {
        let settings = RouteSettings {
            server: endpoint.url.clone(),
            trust: endpoint.trust.clone(),
            certificate,
            proxy: endpoint.proxy.clone(),
        };
        let run = if endpoint.keep_connections { endpoint.playbook_run.as_ref() } else { None };
        Self::new(&settings, run, policy)
    }

    /// Prepares TLS and the route, and opens nothing yet. With a `run`, connections are borrowed from its resident.
    pub fn new(settings: &RouteSettings, run: Option<&PlaybookRun>, policy: Policy) -> Result<Self> {
        let route = Route::new(settings)?;
        let server = &settings.server;
        let mut target_prefix = server.path().trim_end_matches('/').to_owned();
        let mut default_headers = HeaderMap::new();
        if let Some(proxy) = &settings.proxy
            && route.is_forwarded()
        {
            target_prefix = url::shown(server);
            default_headers = proxy.headers.clone();
        }
        default_headers.entry(USER_AGENT).or_insert(HeaderValue::from_static(AGENT));
        default_headers.insert(HOST, url::host_header(server).try_into()?);
        let patience = policy.patience();
        Ok(Self {
            route,
            resident: run.and_then(|run| Resident::new(run, settings, patience)),
            connections: RefCell::default(),
            began: Instant::now(),
            patience,
            target_prefix,
            default_headers,
        })
    }

    /// Has the resident open a connection to the API server, for a task that is still waiting for its token.
    pub async fn open_ahead(endpoint: &Endpoint, policy: Policy) {
        if let Ok(pool) = Self::to_cluster(endpoint, None, policy)
            && let Some(resident) = &pool.resident
            && let Some((_stream, loan)) = resident.borrow().await
        {
            loan.give_back();
        }
    }

    /// `request` with the target and the headers that this server is to get.
    fn addressed(&self, mut request: Request<Bytes>) -> Result<Request<Bytes>, TransportError> {
        let target = format!("{}{}", self.target_prefix, request.uri()).parse::<http::Uri>();
        *request.uri_mut() = target.map_err(|error| TransportError::NotSent(error.into()))?;
        for (name, value) in &self.default_headers {
            request.headers_mut().entry(name).or_insert_with(|| value.clone());
        }
        Ok(request)
    }

    async fn send_addressed(&self, request: &Request<Bytes>) -> Sent {
        // The upgrade for a command is a GET too.
        let is_read = request.method() == Method::GET && !request.headers().contains_key(UPGRADE);
        // Each turn that does not return uses up a connection or shows it to be alive, and a new one is the last.
        loop {
            let Some(mut connection) = self.take_idle_or_borrow().await? else {
                return self.send_on_new(request).await;
            };
            if !connection.is_known_alive_since(self.began) {
                if is_read {
                    return self.read_on_doubtful(connection, request).await;
                }
                self.probe(connection, request).await?;
                continue;
            }
            match connection.send(request).await {
                Ok(response) => {
                    self.connections.borrow_mut().push(connection);
                    return Ok(response);
                }
                // The server has closed the connection just now, or the fault is the resident's and not the server's.
                Err(TransportError::NotSent(_)) => return self.send_on_new(request).await,
                Err(_) if is_read && connection.has_lost_resident() => return self.send_on_new(request).await,
                Err(error) => return Err(error),
            }
        }
    }

    async fn take_idle_or_borrow(&self) -> Result<Option<Connection>, TransportError> {
        while let Some(connection) = self.take_idle() {
            if !connection.has_lost_resident() {
                return Ok(Some(connection));
            }
        }
        let Some(resident) = &self.resident else { return Ok(None) };
        let Some((stream, loan)) = resident.borrow().await else { return Ok(None) };
        Connection::new(stream, Some(loan)).await.map(Some)
    }

    fn take_idle(&self) -> Option<Connection> {
        let mut connections = self.connections.borrow_mut();
        connections.retain(|connection| !connection.is_closed());
        let latest = connections.iter().rposition(Connection::is_idle)?;
        Some(connections.remove(latest))
    }

    /// Sends `request` on a connection that the task opens itself.
    async fn send_on_new(&self, request: &Request<Bytes>) -> Sent {
        let not_sent = |error: std::io::Error| TransportError::NotSent(error.into());
        let mut stream = self.route.open().await.map_err(not_sent)?;
        if let Some(LongTarget(target)) = request.extensions().get() {
            let line_start = format!("{} {}{target} ", request.method(), self.target_prefix);
            stream.begin_request(&line_start).await.map_err(not_sent)?;
        }
        self.send_and_keep(Connection::new(stream, None).await?, request).await
    }

    async fn send_and_keep(&self, mut connection: Connection, request: &Request<Bytes>) -> Sent {
        let response = connection.send(request).await?;
        self.connections.borrow_mut().push(connection);
        Ok(response)
    }

    /// Sends a read on a connection that may be dead. Silence may also mean a slow server, so the first answer counts.
    async fn read_on_doubtful(&self, connection: Connection, request: &Request<Bytes>) -> Sent {
        let mut on_doubtful = pin!(self.send_and_keep(connection, request));
        match timeout(self.patience, &mut on_doubtful).await {
            Ok(Ok(response)) => Ok(response),
            Ok(Err(_)) => {
                task::trace!("Connection: a kept one is lost, so the read goes on a new one");
                self.send_on_new(request).await
            }
            Err(_) => {
                task::trace!("Connection: a kept one is silent, so the read also goes on a new one");
                tokio::select! {
                    Ok(response) = on_doubtful => Ok(response),
                    on_new = self.send_on_new(request) => on_new,
                }
            }
        }
    }

    /// Finds out whether `connection` can carry `write`, which takes one round trip where a new one takes two.
    async fn probe(&self, connection: Connection, write: &Request<Bytes>) -> Result<(), TransportError> {
        task::trace!("Connection: a kept one is tried with GET {PROBE}");
        let mut probe = Request::new(Bytes::new());
        *probe.uri_mut() = http::Uri::from_static(PROBE);
        // An anonymous request would stand out in an audit log.
        if let Some(credentials) = write.headers().get(AUTHORIZATION) {
            probe.headers_mut().insert(AUTHORIZATION, credentials.clone());
        }
        match self.read_on_doubtful(connection, &self.addressed(probe)?).await {
            Ok(response) => {
                // If the body cannot be read, the connection closes, and the write takes another.
                let _ = body::read("", response, LARGEST_PROBE_REPLY).await;
                Ok(())
            }
            Err(TransportError::NotSent(cause) | TransportError::NoResponse(cause)) => {
                Err(TransportError::NotSent(cause))
            }
        }
    }
}

impl Transport for Pool {
    fn send(&self, request: Request<Bytes>) -> LocalBoxFuture<'_, Sent> {
        Box::pin(async move {
            let request = self.addressed(request)?;
            // hyper cannot write such a target, so it gets a connection of its own, on which the request is begun.
            if request.extensions().get::<LongTarget>().is_some() {
                return self.send_on_new(&request).await;
            }
            self.send_addressed(&request).await
        })
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        for connection in self.connections.take() {
            connection.give_back();
        }
    }
}
