//! The pool of connections to one server, direct or through a proxy.
//!
//! kube's own connector can send a proxy no headers and no SOCKS login, and checks an https proxy as if it were the
//! cluster.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use anyhow::Result;
use futures::future::{BoxFuture, FutureExt, TryFutureExt};
use http::header::{HeaderMap, HeaderValue, USER_AGENT};
use http::{Request, Uri};
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioIo};
use kube::client::Body;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio_rustls::TlsConnector;
use tower::{BoxError, ServiceExt, service_fn};

use super::credentials::ClientCertificate;
use super::request::LongTarget;
use super::tls;
use crate::config::endpoint::Trust;
use crate::config::proxy::Proxy;
use crate::config::url::{self, bare_host, port};

const AGENT: &str = concat!("ferrokube/", env!("CARGO_PKG_VERSION"));

/// A client that sends paths to `server`, below any path that it has, with `headers` added.
pub fn client(
    server: &Uri,
    trust: &Trust,
    certificate: Option<&ClientCertificate>,
    proxy: Option<&Proxy>,
    mut headers: HeaderMap,
) -> Result<kube::Client> {
    let is_https = |url: &Uri| url.scheme_str() == Some("https");
    let name = trust.server_name.as_deref().unwrap_or(bare_host(server));
    // A proxy is not the cluster: it is checked against the system's certificates, and is shown no identity.
    let proxy_trust = Trust::system(trust.verify);
    let route = Arc::new(Route {
        server: format!("http://{}:{}", server.host().unwrap_or_default(), port(server)).parse()?,
        tls: is_https(server).then(|| Tls::new(tls::config(trust, certificate)?, name)).transpose()?,
        proxy_tls: proxy
            .filter(|proxy| is_https(&proxy.url))
            .map(|proxy| Tls::new(tls::config(&proxy_trust, None)?, bare_host(&proxy.url)))
            .transpose()?,
        proxy: proxy.cloned(),
    });
    if let Some(proxy) = proxy
        && route.forwards()
    {
        for (name, value) in &proxy.headers {
            headers.entry(name).or_insert_with(|| value.clone());
        }
    }
    headers.entry(USER_AGENT).or_insert(HeaderValue::from_static(AGENT));

    let new_pool = {
        let route = route.clone();
        move |line_start: Option<String>| {
            let route = route.clone();
            let connector = service_fn(move |_: Uri| route.clone().connect(line_start.clone()));
            hyper_util::client::legacy::Client::builder(TokioExecutor::new()).build::<_, Body>(connector)
        }
    };
    let shared_pool = new_pool(None);
    let base = url::shown(server);
    // What precedes a target in the request line. A proxy that forwards the request needs the whole URL.
    let target_prefix = if route.forwards() { base.clone() } else { server.path().trim_end_matches('/').to_owned() };
    let service = service_fn(move |mut request: Request<Body>| {
        let url = format!("{base}{}", request.uri()).parse();
        request.headers_mut().extend(headers.clone());
        // hyper cannot write such a target, so it gets a connection of its own, on which the request is begun for it.
        let pool = match request.extensions().get() {
            Some(LongTarget(target)) => new_pool(Some(format!("{} {target_prefix}{target} ", request.method()))),
            None => shared_pool.clone(),
        };
        async move {
            *request.uri_mut() = url?;
            Ok::<_, BoxError>(pool.request(request).await?)
        }
    });
    Ok(kube::Client::new(service, "default"))
}

/// The way to the server.
struct Route {
    server: Uri,
    tls: Option<Tls>,
    proxy: Option<Proxy>,
    proxy_tls: Option<Tls>,
}

impl Route {
    /// Plain HTTP is handed to an HTTP proxy request by request; all else is tunnelled.
    fn forwards(&self) -> bool {
        self.tls.is_none() && self.proxy.as_ref().is_some_and(|proxy| !proxy.is_socks())
    }

    /// `line_start` is the method and the target of the connection's first request, each with its space.
    fn connect(self: Arc<Self>, line_start: Option<String>) -> BoxFuture<'static, io::Result<TokioIo<Stream>>> {
        Box::pin(async move {
            let mut stream = self.open().await?;
            if let Some(line_start) = line_start {
                stream.write_all(line_start.as_bytes()).await?;
                stream.words_to_drop = 2;
            }
            Ok(TokioIo::new(stream))
        })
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
