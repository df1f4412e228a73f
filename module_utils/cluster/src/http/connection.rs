//! One connection that speaks HTTP/1.1, whether the task has opened it or borrowed it from the resident.

use std::time::Duration;

use bytes::Bytes;
use http::header::UPGRADE;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use tokio::time::Instant;
use tower::BoxError;

use super::request::LastOnConnection;
use super::resident::Loan;
use super::stream::Stream;
use super::transport::{Body, TransportError};

/// The silence after which a NAT or a load balancer may have dropped a connection without telling either end.
const LONG_SILENCE: Duration = Duration::from_secs(30);

/// A connection. Dropping it closes it, once the body of its last response has been read or dropped.
pub struct Connection {
    sender: SendRequest<Full<Bytes>>,
    loan: Option<Loan>,
    /// When the server was last heard on it.
    heard: Instant,
}

impl Connection {
    /// Begins to speak HTTP on `stream`. With a `loan`, the stream is the resident's.
    pub async fn new(stream: Stream, loan: Option<Loan>) -> Result<Self, TransportError> {
        let handshake = http1::handshake(TokioIo::new(stream)).await;
        let (sender, driver) = handshake.map_err(|error| TransportError::NotSent(error.into()))?;
        // A fault of the connection also reaches the request or the body that it concerns.
        tokio::spawn(driver.with_upgrades());
        let heard = loan.as_ref().map_or_else(Instant::now, |loan| loan.heard);
        Ok(Self { sender, loan, heard })
    }

    /// Whether the last response has been read to its end, so that the connection can take a request.
    pub fn is_idle(&self) -> bool {
        self.sender.is_ready()
    }

    pub fn is_closed(&self) -> bool {
        self.sender.is_closed()
    }

    /// Whether the connection was borrowed from a resident that has since ended or stalled.
    pub fn has_lost_resident(&self) -> bool {
        self.loan.as_ref().is_some_and(Loan::has_lost_resident)
    }

    /// Whether the server has been heard on the connection since `moment`, and not long ago.
    pub fn is_known_alive_since(&self, moment: Instant) -> bool {
        self.heard >= moment && self.heard.elapsed() < LONG_SILENCE
    }

    /// Sends `request`, which has its final target and headers, and returns the head of the response.
    pub async fn send(&mut self, request: &Request<Bytes>) -> Result<Response<Body>, TransportError> {
        if let Some(loan) = &self.loan {
            if request.extensions().get::<LastOnConnection>().is_some() {
                loan.ask_for_spare();
            }
            if request.headers().contains_key(UPGRADE) {
                loan.wait_out_stalls();
            }
        }
        match self.sender.try_send_request(request.clone().map(Full::new)).await {
            Ok(response) => {
                self.heard = Instant::now();
                Ok(response.map(|body| body.map_err(BoxError::from).boxed_unsync()))
            }
            // hyper hands back a request of which it has written nothing.
            Err(failure) if failure.message().is_some() => Err(TransportError::NotSent(failure.into_error().into())),
            Err(failure) => Err(TransportError::NoResponse(failure.into_error().into())),
        }
    }

    /// Returns a borrowed connection to the resident, unless it is in the middle of an exchange.
    pub fn give_back(self) {
        if let Some(loan) = self.loan
            && self.sender.is_ready()
        {
            loan.give_back();
        }
    }
}
