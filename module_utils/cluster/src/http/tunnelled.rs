//! One request to a server inside a Pod, over a connection that is open already. It never carries the cluster's
//! credentials.

use anyhow::Context;
use bytes::Bytes;
use http::Request;
use http::header::{CONTENT_LENGTH, TRANSFER_ENCODING};
use http::response::Parts;
use tokio::io::DuplexStream;

use super::connection::Connection;
use super::credentials::ClientCertificate;
use super::error::{Error, Result, root_cause, tls_fault};
use super::route::Tls;
use super::stream::Stream;
use super::transport::TransportError;
use super::{body, tls};
use crate::config::endpoint::Trust;

/// The most bytes of the body of a response, once it is inflated.
const LARGEST_BODY: usize = 64 << 20;

/// What a Pod's certificate is checked against, and what the Pod is shown.
pub struct PodTrust {
    /// Whether the Pod's certificate is checked at all.
    pub verify: bool,
    /// The trusted certificates in PEM; without them, the system's.
    pub authorities: Option<Vec<u8>>,
    /// The client's certificate chain and its key, both in PEM.
    pub identity: Option<(Vec<u8>, Vec<u8>)>,
}

/// The client's side of TLS with a Pod.
pub struct PodTls(Tls);

impl PodTls {
    /// TLS with the server `name`, whose certificate may bear one of `other_names` instead.
    pub fn new(trust: &PodTrust, name: &str, other_names: &[String]) -> anyhow::Result<Self> {
        let certificate = trust.identity.clone().map(|(chain, key)| ClientCertificate { chain, key });
        let trust = Trust { verify: trust.verify, authorities: trust.authorities.clone(), server_name: None };
        let config = tls::config_for_names(&trust, certificate.as_ref(), other_names).context("TLS to the Pod")?;
        Ok(Self(Tls::new(config, name)?))
    }
}

/// What a Pod has answered.
pub struct PodResponse {
    /// The status and the headers.
    pub head: Parts,
    /// The body, unless it was not wanted.
    pub body: Option<Bytes>,
}

impl PodResponse {
    /// Whether a body was read that states no length.
    pub(crate) fn ends_with_connection(&self) -> bool {
        let headers = &self.head.headers;
        self.body.is_some() && !headers.contains_key(CONTENT_LENGTH) && !headers.contains_key(TRANSFER_ENCODING)
    }
}

/// Sends `request` to `server`, as messages name it, which is at the other end of `stream`.
pub async fn exchange(
    stream: DuplexStream,
    server: &str,
    tls: Option<&PodTls>,
    request: &Request<Bytes>,
    wants_body: &dyn Fn(&Parts) -> bool,
) -> Result<PodResponse> {
    let mut stream = Stream::new(stream);
    if let Some(PodTls(tls)) = tls {
        stream = tls.wrap(stream).await.map_err(|error| no_response(server, &error))?;
    }
    let response = async { Connection::new(stream, None).await?.send(request).await }.await;
    let (head, body) = match response {
        Ok(response) => response.into_parts(),
        Err(TransportError::NotSent(cause) | TransportError::NoResponse(cause)) => {
            return Err(no_response(server, &*cause));
        }
    };
    if !wants_body(&head) {
        return Ok(PodResponse { head, body: None });
    }
    let (head, body) = body::read(server, http::Response::from_parts(head, body), LARGEST_BODY).await?;
    Ok(PodResponse { head, body: Some(body) })
}

fn no_response(server: &str, cause: &(dyn std::error::Error + 'static)) -> Error {
    Error::other(match tls_fault(cause) {
        Some(rustls::Error::InvalidCertificate(fault)) => format!(
            "certificate verify failed for {server}: {fault}; check ca_path and server_name, or set \
             url_validate_certs: false"
        ),
        Some(fault) => format!("TLS with {server} failed: {fault}; check scheme and url_client_cert"),
        None => format!("{server} gave no HTTP response: {}; check port and scheme", root_cause(cause)),
    })
}
