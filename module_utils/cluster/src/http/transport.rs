//! How a request reaches a server: over the network in a task, and by a script in a unit test.

use std::fmt;
use std::rc::Rc;

use bytes::Bytes;
use futures::future::LocalBoxFuture;
use http::{Request, Response};
use http_body_util::combinators::UnsyncBoxBody;
use tower::BoxError;

/// The body of a response, which may still be arriving.
pub type Body = UnsyncBoxBody<Bytes, BoxError>;

/// A transport that several clients share.
pub type SharedTransport = Rc<dyn Transport>;

/// Carries requests to one server. It has no deadlines and no retries, and adds no credentials.
pub trait Transport {
    /// Sends `request`, whose URI is a path and a query, and returns as soon as the head of the response has come.
    fn send(&self, request: Request<Bytes>) -> LocalBoxFuture<'_, Result<Response<Body>, TransportError>>;
}

/// Why a request has no response. The difference decides whether a write may have been carried out.
#[derive(Debug)]
pub enum TransportError {
    /// No connection was made, so the server has not seen the request.
    NotSent(BoxError),
    /// The connection was lost, and the server may have seen the request.
    NoResponse(BoxError),
}

/// The cause of a [`TransportError::NotSent`] where a proxy has refused the login, as it will again.
#[derive(Debug)]
pub struct ProxyLoginRefused(pub String);

impl fmt::Display for ProxyLoginRefused {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for ProxyLoginRefused {}
