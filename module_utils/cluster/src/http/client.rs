//! Sends one request once, with the headers that say who sends it. Every request of a task passes through here.

use http::{HeaderMap, Response};

use super::error::{Error, Result};
use super::request::Request;
use super::trace::TracedRequest;
use super::transport::{Body, SharedTransport, TransportError};

/// A transport with one set of credentials. It has no deadlines and no retries.
pub struct Client {
    pub transport: SharedTransport,
    /// The headers that authenticate and impersonate.
    pub headers: HeaderMap,
    /// What the trace shows in the place of a request's target, for a client of one URL that is not the cluster's.
    pub traced_url: Option<String>,
}

impl Client {
    /// The head of the response, with its body still to come. An error names the server as `host`.
    pub async fn send(&self, host: &str, request: &Request) -> Result<Response<Body>> {
        let mut outgoing = request.to_http()?;
        outgoing.headers_mut().extend(self.headers.clone());
        let attempt = TracedRequest::begin(request, self.traced_url.as_deref());
        let response = self.transport.send(outgoing).await.map_err(|error| match error {
            TransportError::NotSent(cause) => Error::cannot_connect(host, &*cause),
            TransportError::NoResponse(cause) => Error::connection_lost(host, &*cause),
        });
        attempt.end(response.as_ref().map(Response::status).map_err(Error::clone));
        response
    }
}
