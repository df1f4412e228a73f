//! The pool of connections to one server, direct or through a proxy.
//!
//! kube's own connector can send a proxy no headers and no SOCKS login, and checks an https proxy as if it were the
//! cluster.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use anyhow::Result;
use bytes::Bytes;
use futures::future::{BoxFuture, FutureExt, LocalBoxFuture, TryFutureExt};
use http::header::{HeaderMap, HeaderValue, USER_AGENT};
use http::{Request, Response, Uri};
use http_body_util::{BodyExt, Full};
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio_rustls::TlsConnector;
use tower::{BoxError, Service, ServiceExt, service_fn};

use super::credentials::ClientCertificate;
use super::request::LongTarget;
use super::tls;
use super::transport::{Body, Transport, TransportError};
use crate::config::endpoint::Trust;
use crate::config::proxy::Proxy;
use crate::config::url::{self, bare_host, port};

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
            && route.forwards()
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
                stream.write_all(line_start.as_bytes()).await?;
                stream.words_to_drop = 2;
            }
            Ok(TokioIo::new(stream))
        })
    }
}

/// The way to the server.
struct Route {
    server: Uri,
    tls: Option<Tls>,
    proxy: Option<Proxy>,
    proxy_tls: Option<Tls>,
}

impl Route {
    fn new(
        server: &Uri,
        trust: &Trust,
        certificate: Option<&ClientCertificate>,
        proxy: Option<&Proxy>,
    ) -> Result<Self> {
        let is_https = |url: &Uri| url.scheme_str() == Some("https");
        let mut route = Self {
            server: format!("http://{}:{}", server.host().unwrap_or_default(), port(server)).parse()?,
            tls: None,
            proxy: proxy.cloned(),
            proxy_tls: None,
        };
        if is_https(server) {
            let name = trust.server_name.as_deref().unwrap_or(bare_host(server));
            route.tls = Some(Tls::new(tls::config(trust, certificate)?, name)?);
        }
        if let Some(proxy) = proxy
            && is_https(&proxy.url)
        {
            // A proxy is not the cluster: it is checked against the system's certificates, and is shown no identity.
            let config = tls::config(&Trust::system(trust.verify), None)?;
            route.proxy_tls = Some(Tls::new(config, bare_host(&proxy.url))?);
        }
        Ok(route)
    }

    /// Plain HTTP is handed to an HTTP proxy request by request; all else is tunnelled.
    fn forwards(&self) -> bool {
        self.tls.is_none() && self.proxy.as_ref().is_some_and(|proxy| !proxy.is_socks())
    }

    async fn open(&self) -> io::Result<Stream> {
        let mut stream = match &self.proxy {
            None => dial(self.server.clone(), None).await?,
            Some(proxy) if self.forwards() => dial(proxy.url.clone(), self.proxy_tls.clone()).await?,
            Some(proxy) => self.tunnel(proxy).await?.into_inner(),
        };
        if let Some(tls) = &self.tls {
            stream = tls.wrap(stream).await?;
        }
        stream.forwards = self.forwards();
        Ok(stream)
    }

    fn tunnel(&self, proxy: &Proxy) -> BoxFuture<'static, io::Result<TokioIo<Stream>>> {
        let tls = self.proxy_tls.clone();
        let to_proxy = service_fn(move |url| dial(url, tls.clone()).map_ok(TokioIo::new).boxed());
        let (url, server) = (proxy.url.clone(), self.server.clone());
        if !proxy.is_socks() {
            return Tunnel::new(url, to_proxy)
                .with_headers(proxy.headers.clone())
                .oneshot(server)
                .map_err(io::Error::other)
                .boxed();
        }
        let mut socks = SocksV5::new(url, to_proxy);
        if let Some((user, password)) = proxy.login.clone() {
            socks = socks.with_auth(user, password);
        }
        socks.oneshot(server).map_err(|error| io::Error::other(error.to_string())).boxed()
    }
}

async fn dial(url: Uri, tls: Option<Tls>) -> io::Result<Stream> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let stream = Stream::new(tcp.oneshot(url).await.map_err(io::Error::other)?.into_inner());
    match tls {
        Some(tls) => tls.wrap(stream).await,
        None => Ok(stream),
    }
}

#[derive(Clone)]
struct Tls(TlsConnector, ServerName<'static>);

impl Tls {
    fn new(config: Arc<ClientConfig>, name: &str) -> Result<Self> {
        let name =
            name.to_owned().try_into().map_err(|_| anyhow::anyhow!("{name} is not a valid name for a TLS server"))?;
        Ok(Self(config.into(), name))
    }

    async fn wrap(&self, stream: Stream) -> io::Result<Stream> {
        Ok(Stream::new(self.0.connect(self.1.clone(), stream).await?))
    }
}

trait Io: AsyncRead + AsyncWrite + Send {}
impl<T: AsyncRead + AsyncWrite + Send> Io for T {}

/// A connection, whatever it is layered on.
struct Stream {
    io: Pin<Box<dyn Io>>,
    forwards: bool,
    /// How many words of the request line that hyper writes have been sent already, in their true form.
    words_to_drop: u8,
}

impl Stream {
    fn new(io: impl Io + 'static) -> Self {
        Self { io: Box::pin(io), forwards: false, words_to_drop: 0 }
    }
}

impl Connection for Stream {
    fn connected(&self) -> Connected {
        Connected::new().proxy(self.forwards)
    }
}

impl AsyncRead for Stream {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        self.io.as_mut().poll_read(context, buffer)
    }
}

impl AsyncWrite for Stream {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        if self.words_to_drop == 0 {
            return self.io.as_mut().poll_write(context, bytes);
        }
        let Some(space) = bytes.iter().position(|byte| *byte == b' ') else { return Poll::Ready(Ok(bytes.len())) };
        self.words_to_drop -= 1;
        Poll::Ready(Ok(space + 1))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.io.as_mut().poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.io.as_mut().poll_shutdown(context)
    }
}
