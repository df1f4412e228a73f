//! The pool of connections to one server.

use std::io;
use std::sync::Arc;
use std::task::{Context, Poll};

use anyhow::Result;
use bytes::Bytes;
use futures::future::{BoxFuture, LocalBoxFuture};
use http::header::{HeaderMap, HeaderValue, USER_AGENT};
use http::{Request, Response, Uri};
use http_body_util::{BodyExt, Full};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tower::{BoxError, Service};

use super::credentials::ClientCertificate;
use super::request::LongTarget;
use super::route::Route;
use super::stream::Stream;
use super::transport::{Body, Transport, TransportError};
use crate::config::endpoint::Trust;
use crate::config::proxy::Proxy;
use crate::config::url;

const AGENT: &str = concat!("ferrokube/", env!("CARGO_PKG_VERSION"));

type HyperClient = hyper_util::client::legacy::Client<Connector, Full<Bytes>>;

/// The [`Transport`] over the network. It sends each path to one server, below any path that the server's URL has.
pub struct Pool {
    route: Arc<Route>,
    connections: HyperClient,
    /// The server's URL, with no slash at its end.
    base_url: String,
    /// What precedes a target in the request line. A proxy that forwards the request needs the whole URL.
    target_prefix: String,
    /// Headers for each request that lacks them.
    default_headers: HeaderMap,
}

impl Pool {
    /// Prepares TLS and the route. The first request opens the first connection.
    pub fn new(
        server: &Uri,
        trust: &Trust,
        certificate: Option<&ClientCertificate>,
        proxy: Option<&Proxy>,
    ) -> Result<Self> {
        let route = Arc::new(Route::new(server, trust, certificate, proxy)?);
        let base_url = url::shown(server);
        let mut target_prefix = server.path().trim_end_matches('/').to_owned();
        let mut default_headers = HeaderMap::new();
        if let Some(proxy) = proxy
            && route.is_forwarded()
        {
            target_prefix = base_url.clone();
            default_headers = proxy.headers.clone();
        }
        default_headers.entry(USER_AGENT).or_insert(HeaderValue::from_static(AGENT));
        Ok(Self { connections: hyper_client(&route, None), route, base_url, target_prefix, default_headers })
    }
}

impl Transport for Pool {
    fn send(&self, mut request: Request<Bytes>) -> LocalBoxFuture<'_, Result<Response<Body>, TransportError>> {
        Box::pin(async move {
            let url = format!("{}{}", self.base_url, request.uri());
            *request.uri_mut() = url.parse::<Uri>().map_err(|error| TransportError::NotSent(error.into()))?;
            for (name, value) in &self.default_headers {
                request.headers_mut().entry(name).or_insert_with(|| value.clone());
            }
            let connections = match request.extensions().get() {
                // hyper cannot write such a target, so it gets a connection of its own, on which the request is begun.
                Some(LongTarget(target)) => {
                    let line_start = format!("{} {}{target} ", request.method(), self.target_prefix);
                    hyper_client(&self.route, Some(line_start))
                }
                None => self.connections.clone(),
            };
            match connections.request(request.map(Full::new)).await {
                Ok(response) => Ok(response.map(|body| body.map_err(BoxError::from).boxed_unsync())),
                Err(error) if error.is_connect() => Err(TransportError::NotSent(error.into())),
                Err(error) => Err(TransportError::NoResponse(error.into())),
            }
        })
    }
}

fn hyper_client(route: &Arc<Route>, line_start: Option<String>) -> HyperClient {
    hyper_util::client::legacy::Client::builder(TokioExecutor::new())
        .build(Connector { route: route.clone(), line_start })
}

/// Opens the connections that hyper asks for.
#[derive(Clone)]
struct Connector {
    route: Arc<Route>,
    /// The method and the target of the connection's first request, each with its space, if hyper cannot write them.
    line_start: Option<String>,
}

impl Service<Uri> for Connector {
    type Response = TokioIo<Stream>;
    type Error = io::Error;
    type Future = BoxFuture<'static, io::Result<TokioIo<Stream>>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: Uri) -> Self::Future {
        let Self { route, line_start } = self.clone();
        Box::pin(async move {
            let mut stream = route.open().await?;
            if let Some(line_start) = line_start {
                stream.begin_request(&line_start).await?;
            }
            Ok(TokioIo::new(stream))
        })
    }
}
