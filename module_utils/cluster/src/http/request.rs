//! A request, apart from the sending of it.

use bytes::Bytes;
use http::Method;
use http::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use kube::client::Body;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::error::{Error, Result};

const JSON: &str = "application/json";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// What to ask of a server. Unlike an `http::Request` with kube's body, it can be sent again.
#[derive(Clone)]
pub struct Request {
    method: Method,
    /// The path and the query, escaped.
    pub target: String,
    headers: HeaderMap,
    body: Bytes,
    pub(crate) repeat: Repeat,
}

/// After which passing faults a request is sent again.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Repeat {
    /// After any. Sending it twice does no harm.
    Always,
    /// Only where it surely was not carried out.
    IfNotApplied,
}

impl Request {
    /// A request for a path whose segments are escaped already.
    pub fn new(method: Method, target: impl Into<String>) -> Self {
        Self { method, target: target.into(), headers: HeaderMap::new(), body: Bytes::new(), repeat: Repeat::Always }
            .accept(JSON)
    }

    /// A GET.
    pub fn get(target: impl Into<String>) -> Self {
        Self::new(Method::GET, target)
    }

    /// A POST.
    pub fn post(target: impl Into<String>) -> Self {
        Self::new(Method::POST, target)
    }

    /// Adds a query parameter, unless its value is empty.
    pub fn query(mut self, name: &str, value: impl ToString) -> Self {
        let value = value.to_string();
        if !value.is_empty() {
            self.target += &format!("{}{name}={}", if self.target.contains('?') { '&' } else { '?' }, encode(&value));
        }
        self
    }

    /// Sets the media types that the answer may have.
    pub fn accept(self, media_types: &'static str) -> Self {
        self.header(ACCEPT, HeaderValue::from_static(media_types))
    }

    fn content_type(self, media_type: &'static str) -> Self {
        self.header(CONTENT_TYPE, HeaderValue::from_static(media_type))
    }

    /// Sets the body.
    pub fn body(mut self, media_type: &'static str, body: impl Into<Bytes>) -> Self {
        self.body = body.into();
        self.content_type(media_type)
    }

    /// Marks a write that would do harm if done twice.
    pub fn once(mut self) -> Self {
        self.repeat = Repeat::IfNotApplied;
        self
    }

    pub(crate) fn header(mut self, name: HeaderName, value: HeaderValue) -> Self {
        self.headers.insert(name, value);
        self
    }

    pub(crate) fn to_http(&self) -> Result<http::Request<Body>> {
        let body = if self.body.is_empty() { Body::empty() } else { Body::from(self.body.clone()) };
        let mut request =
            http::Request::builder().method(&self.method).uri(&self.target).body(body).map_err(Error::other)?;
        *request.headers_mut() = self.headers.clone();
        Ok(request)
    }
}

/// Escapes a path segment or a query value.
pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}
