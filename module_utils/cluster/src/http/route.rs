//! Opens a connection to one server, direct or through a proxy.
//!
//! kube's own connector can send a proxy no headers and no SOCKS login, and checks an https proxy as if it were the
//! cluster.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use futures::future::{BoxFuture, FutureExt, TryFutureExt};
use http::Uri;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::rt::TokioIo;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use tokio_rustls::TlsConnector;
use tower::{ServiceExt, service_fn};

use super::credentials::ClientCertificate;
use super::stream::Stream;
use super::transport::ProxyLoginRefused;
use super::{system_roots, tls};
use crate::config::endpoint::Trust;
use crate::config::proxy::Proxy;
use crate::config::url::{bare_host, port};

/// hyper-util exports neither `TunnelError` nor `SocksError`, so a refused login shows in their text alone.
const LOGIN_REFUSALS: [&str; 4] = [
    "proxy authorization required",
    "server does not support user/pass authentication",
    "server implements authentication incorrectly",
    "credentials not accepted",
];

/// The silence after which TCP asks whether the server is still there. That also keeps a NAT from dropping a quiet watch.
const KEEPALIVE: Duration = Duration::from_secs(15);

/// All that a connection is bound to. A token and an impersonation are not: they are headers of each request.
#[derive(Clone)]
pub struct RouteSettings {
    pub server: Uri,
    pub trust: Trust,
    pub certificate: Option<ClientCertificate>,
    pub proxy: Option<Proxy>,
}

/// The way to the server.
pub struct Route {
    /// The host and the port to connect to.
    server: Uri,
    tls: Option<Tls>,
    proxy: Option<Proxy>,
    proxy_tls: Option<Tls>,
    needs_system_roots: bool,
}

impl Route {
    pub fn new(RouteSettings { server, trust, certificate, proxy }: &RouteSettings) -> Result<Self> {
        let is_https = |url: &Uri| url.scheme_str() == Some("https");
        let mut route = Self {
            server: format!("http://{}:{}", server.host().unwrap_or_default(), port(server)).parse()?,
            tls: None,
            proxy: proxy.clone(),
            proxy_tls: None,
            needs_system_roots: false,
        };
        if is_https(server) {
            let name = trust.server_name.as_deref().unwrap_or(bare_host(server));
            route.tls = Some(Tls::new(tls::config(trust, certificate.as_ref())?, name)?);
            route.needs_system_roots = trust.verify && trust.authorities.is_none();
        }
        if let Some(proxy) = proxy
            && is_https(&proxy.url)
        {
            // A proxy is not the cluster: it is checked against the system's certificates, and is shown no identity.
            let config = tls::config(&Trust::system(trust.verify), None)?;
            route.proxy_tls = Some(Tls::new(config, bare_host(&proxy.url))?);
            route.needs_system_roots = trust.verify;
        }
        Ok(route)
    }

    /// Whether an HTTP proxy forwards each request, as it does for plain HTTP. All else is tunnelled.
    pub fn is_forwarded(&self) -> bool {
        self.tls.is_none() && self.proxy.as_ref().is_some_and(|proxy| !proxy.is_socks())
    }

    pub async fn open(&self) -> io::Result<Stream> {
        if self.needs_system_roots {
            system_roots::begin_loading();
        }
        let mut stream = match &self.proxy {
            None => dial(self.server.clone(), None).await?,
            Some(proxy) if self.is_forwarded() => dial(proxy.url.clone(), self.proxy_tls.clone()).await?,
            Some(proxy) => self.tunnel(proxy).await?.into_inner(),
        };
        if let Some(tls) = &self.tls {
            stream = tls.wrap(stream).await?;
        }
        Ok(stream)
    }

    fn tunnel(&self, proxy: &Proxy) -> BoxFuture<'static, io::Result<TokioIo<Stream>>> {
        let tls = self.proxy_tls.clone();
        let to_proxy = service_fn(move |url| dial(url, tls.clone()).map_ok(TokioIo::new).boxed());
        let server = self.server.clone();
        if !proxy.is_socks() {
            let tunnel = Tunnel::new(proxy.url.clone(), to_proxy).with_headers(proxy.headers.clone());
            return tunnel.oneshot(server).map_err(tunnel_error).boxed();
        }
        let mut socks = SocksV5::new(proxy.url.clone(), to_proxy);
        if let Some((user, password)) = proxy.login.clone() {
            socks = socks.with_auth(user, password);
        }
        socks.oneshot(server).map_err(tunnel_error).boxed()
    }
}

fn tunnel_error(error: impl std::error::Error + Send + Sync + 'static) -> io::Error {
    let message = error.to_string();
    if LOGIN_REFUSALS.iter().any(|refusal| message.ends_with(refusal)) {
        return io::Error::other(ProxyLoginRefused(message));
    }
    io::Error::other(error)
}

async fn dial(url: Uri, tls: Option<Tls>) -> io::Result<Stream> {
    let mut tcp = HttpConnector::new();
    // The URL may have any scheme, since only its host and port are used here.
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_keepalive(Some(KEEPALIVE));
    let stream = Stream::new(tcp.oneshot(url).await.map_err(io::Error::other)?.into_inner());
    match tls {
        Some(tls) => tls.wrap(stream).await,
        None => Ok(stream),
    }
}

/// The client's side of TLS with one server.
#[derive(Clone)]
pub struct Tls {
    connector: TlsConnector,
    server_name: ServerName<'static>,
}

impl Tls {
    pub fn new(config: Arc<ClientConfig>, name: &str) -> Result<Self> {
        let server_name =
            name.to_owned().try_into().map_err(|_| anyhow!("{name} is not a valid name for a TLS server"))?;
        Ok(Self { connector: config.into(), server_name })
    }

    pub async fn wrap(&self, stream: Stream) -> io::Result<Stream> {
        Ok(Stream::new(self.connector.connect(self.server_name.clone(), stream).await?))
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpListener;

    use super::*;
    use crate::config::settings::ProxyHeaders;
    use crate::http::error::Error;

    /// The error of a connection through a proxy that sends one of `replies` for each message.
    async fn error_through_proxy(scheme: &str, replies: &[&[u8]]) -> Error {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = format!("{scheme}://me:word@{}", listener.local_addr().unwrap());
        let server = "https://cluster.test".parse().unwrap();
        let proxy = Proxy::choose(&server, Some(&address), None, &ProxyHeaders::default()).unwrap();
        let route =
            Route::new(&RouteSettings { server, trust: Trust::system(false), certificate: None, proxy }).unwrap();
        let serve = async {
            let (mut socket, _) = listener.accept().await.unwrap();
            for reply in replies {
                assert_ne!(socket.read(&mut [0; 1024]).await.unwrap(), 0);
                socket.write_all(reply).await.unwrap();
            }
        };
        let (opened, ()) = tokio::join!(route.open(), serve);
        Error::cannot_connect("host", &opened.err().unwrap())
    }

    #[tokio::test]
    async fn a_proxy_that_refuses_the_login_is_not_asked_again() {
        let cases: [(&str, &[&[u8]], bool); 4] = [
            ("http", &[b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n"], false),
            ("http", &[b"HTTP/1.1 503 Service Unavailable\r\n\r\n"], true),
            // RFC 1928's "no acceptable methods", and RFC 1929's refusal of a password.
            ("socks5", &[&[5, 0xff]], false),
            ("socks5", &[&[5, 2], &[1, 1]], false),
        ];
        for (scheme, replies, is_transient) in cases {
            let error = error_through_proxy(scheme, replies).await;
            assert_eq!(error.is_transient(), is_transient, "{error}");
        }
    }
}
