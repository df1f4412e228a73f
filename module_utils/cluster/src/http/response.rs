//! Sends a request once, and reads its answer up to a limit.

use std::io::Read;

use bytes::Bytes;
use http::Response;
use http::header::CONTENT_ENCODING;
use http::response::Parts;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use kube::client::Body;

use super::error::{Error, Result};
use super::request::Request;

/// A successful answer.
pub struct Reply<T> {
    /// Its body.
    pub body: T,
    /// The server's warnings, such as for an unknown field.
    pub warnings: Vec<String>,
}

/// What a request can be sent through.
pub trait Client {
    async fn ask(&self, host: &str, request: &Request) -> Result<Response<Body>>;
}

impl Client for kube::Client {
    /// Of kube's ways to send, only this one keeps the headers.
    async fn ask(&self, host: &str, request: &Request) -> Result<Response<Body>> {
        self.send(request.to_http()?).await.map_err(|error| Error::from_transport(host, &error))
    }
}

/// The head of the answer, with its body still to come.
pub async fn begin(client: &impl Client, host: &str, request: &Request) -> Result<Response<Body>> {
    client.ask(host, request).await
}

/// The whole answer, whose body may have up to `limit` bytes both before and after it is inflated.
pub async fn read(host: &str, answer: Response<Body>, limit: usize) -> Result<(Parts, Bytes)> {
    let too_large = || Error::other(format!("the reply from {host} is larger than {} MB", limit >> 20));
    let (head, body) = answer.into_parts();
    let bytes = match Limited::new(body, limit).collect().await {
        Ok(collected) => collected.to_bytes(),
        Err(error) if error.is::<LengthLimitError>() => return Err(too_large()),
        Err(error) => return Err(Error::from_transport(host, &*error)),
    };
    if head.headers.get(CONTENT_ENCODING).is_none_or(|encoding| encoding != "gzip") {
        return Ok((head, bytes));
    }
    let mut inflated = Vec::new();
    flate2::read::MultiGzDecoder::new(&*bytes)
        .take(limit as u64 + 1)
        .read_to_end(&mut inflated)
        .map_err(|_| Error::garbled(host))?;
    if inflated.len() > limit { Err(too_large()) } else { Ok((head, inflated.into())) }
}

/// The error in an answer that is not the one that was hoped for.
pub async fn refusal(host: &str, answer: Response<Body>) -> Error {
    const LARGEST_REFUSAL: usize = 1 << 20;
    match read(host, answer, LARGEST_REFUSAL).await {
        Ok((head, body)) => Error::from_answer(host, &head, &body),
        Err(error) => error,
    }
}
