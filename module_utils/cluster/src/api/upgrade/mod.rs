//! Connections that leave HTTP for a WebSocket or for SPDY, to carry a command or a forwarded port.

mod spdy;
pub mod websocket;
pub mod wire;

use std::time::Duration;

use http::{HeaderMap, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::time::timeout;

use self::wire::{Connection, Purpose, Wire};
use super::client::Cluster;
use crate::http::body;
use crate::http::error::{Error, Result};
use crate::http::request::{Request, Resend};

/// The pause between pings. The other end may be quiet for hours, and only they tell it from a dead connection.
pub const PING_PERIOD: Duration = Duration::from_secs(15);

impl Cluster {
    /// A WebSocket, or else SPDY. A WebSocket needs the verb `get` on the subresource, and many roles grant only
    /// `create`. kubectl does the same.
    pub(super) async fn websocket_first(
        &self,
        target: &str,
        purpose: Purpose,
        protocols: &'static str,
    ) -> Result<Wire> {
        match self.over_websocket(target, purpose, protocols).await {
            Err(error) if error.is(403) => self.over_spdy(target, purpose).await,
            other => other,
        }
    }

    /// SPDY, or where a gateway refuses that a WebSocket.
    pub(super) async fn spdy_first(&self, target: &str, purpose: Purpose, protocols: &'static str) -> Result<Wire> {
        match self.over_spdy(target, purpose).await {
            Err(error) if error.status.is_some() && !error.is_not_found() && !error.is_forbidden() => {
                self.over_websocket(target, purpose, protocols).await
            }
            other => other,
        }
    }

    async fn over_websocket(&self, target: &str, purpose: Purpose, protocols: &'static str) -> Result<Wire> {
        let (connection, headers) = self.upgrade(&websocket::request(target, protocols)?, purpose).await?;
        Ok(websocket::open(connection, &headers, purpose).await)
    }

    async fn over_spdy(&self, target: &str, purpose: Purpose) -> Result<Wire> {
        let (connection, _) = self.upgrade(&spdy::request(target, purpose), purpose).await?;
        let opened = timeout(self.policy.timeout, spdy::open(connection, purpose)).await;
        opened
            .map_err(|_| Error::timeout(&self.host, self.policy.timeout))?
            .map_err(|error| Error::connection_lost(&self.host, &error))
    }

    /// The connection once it has left HTTP, and the headers of the response. kube's own handshake offers no choice of
    /// protocol.
    async fn upgrade(&self, request: &Request, purpose: Purpose) -> Result<(Connection, HeaderMap)> {
        let session = self.session().await?;
        let attempt = async || {
            let response = session.send(&self.host, request).await?;
            self.note_read(response.headers());
            if response.status() != StatusCode::SWITCHING_PROTOCOLS {
                return Err(body::read_error(&self.host, response).await);
            }
            let headers = response.headers().clone();
            let stream =
                hyper::upgrade::on(response).await.map_err(|error| Error::connection_lost(&self.host, &error))?;
            Ok((TokioIo::new(stream), headers))
        };
        let resend = match purpose {
            Purpose::Command { .. } => Resend::IfNotApplied,
            Purpose::PortForward(_) => Resend::Always,
        };
        self.policy.run(&self.host, resend, attempt).await
    }
}
