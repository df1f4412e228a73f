//! A request, apart from the sending of it.

use bytes::Bytes;
use http::Method;
use http::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, UPGRADE};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::error::{Error, Result};

/// The most bytes of one response, and of all the pages of a list together.
pub const LARGEST_REPLY: usize = 1 << 30;
const JSON: &str = "application/json";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// A `Uri` holds less than 64 KB, and the server's own URL comes before the target.
const LONGEST_IN_URI: usize = 60 << 10;

/// The path and the query of a request whose `Uri` cannot hold them, such as one for a long command.
#[derive(Clone)]
pub struct LongTarget(pub String);

/// Marks a request after which its connection is of no further use, so that another is opened in good time.
#[derive(Clone)]
pub struct LastOnConnection;

/// What tells one read from another: its target, and the media types that it accepts.
pub type Key = (String, Option<HeaderValue>);

/// What to ask of a server. Unlike an `http::Request`, it outlives an attempt, and so can be sent again.
pub struct Request {
    method: Method,
    /// The path and the query, escaped.
    pub target: String,
    headers: HeaderMap,
    body: Bytes,
    pub resend: Resend,
    /// Whether the request rests on a guess, so that its refusal says nothing about the credentials.
    pub is_speculative: bool,
    /// Whether the response goes on until the caller hangs up, as that of a watch does.
    is_endless: bool,
    /// The most bytes that the body of the response may have once it is inflated.
    pub body_limit: usize,
}

/// After which transient faults a request is sent again.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Resend {
    /// After any, since sending the request twice does no harm.
    Always,
    /// Only where the request surely was not carried out.
    IfNotApplied,
    /// After none, since the caller can do without the response, or tries again by itself.
    Never,
}

impl Request {
    fn new(method: Method, target: String) -> Self {
        let request = Self {
            method,
            target,
            headers: HeaderMap::new(),
            body: Bytes::new(),
            resend: Resend::Always,
            is_speculative: false,
            is_endless: false,
            body_limit: LARGEST_REPLY,
        };
        request.accept(JSON)
    }

    pub fn get(target: impl Into<String>) -> Self {
        Self::new(Method::GET, target.into())
    }

    pub fn post(target: impl Into<String>) -> Self {
        Self::new(Method::POST, target.into())
    }

    /// Takes over what `kube::core::Request` has built.
    pub fn from_kube(built: Result<http::Request<Vec<u8>>, kube::core::request::Error>) -> Result<Self> {
        let (head, body) = built.map_err(Error::other)?.into_parts();
        // kube begins every query with an empty parameter, and ends a URL that has no query with a question mark.
        let target = head.uri.to_string().replacen("?&", "?", 1).trim_end_matches('?').to_owned();
        let mut request = Self::new(head.method, target);
        request.headers.extend(head.headers);
        request.body = body.into();
        Ok(request)
    }

    pub fn method(&self) -> &Method {
        &self.method
    }

    pub fn is_read(&self) -> bool {
        self.method == Method::GET
    }

    pub fn key(&self) -> Key {
        (self.target.clone(), self.headers.get(ACCEPT).cloned())
    }

    /// Sets the media types that the answer may have.
    pub fn accept(self, media_types: &'static str) -> Self {
        self.header(ACCEPT, HeaderValue::from_static(media_types))
    }

    pub fn content_type(self, media_type: &'static str) -> Self {
        self.header(CONTENT_TYPE, HeaderValue::from_static(media_type))
    }

    pub fn body(mut self, media_type: &'static str, body: impl Into<Bytes>) -> Self {
        self.body = body.into();
        self.content_type(media_type)
    }

    pub fn resend(self, resend: Resend) -> Self {
        Self { resend, ..self }
    }

    /// Marks a read that is worth one attempt alone, with no retry and no new sign-in.
    pub fn speculative(self) -> Self {
        Self { is_speculative: true, resend: Resend::Never, ..self }
    }

    /// Marks a request whose response goes on until the caller hangs up.
    pub fn endless(self) -> Self {
        Self { is_endless: true, ..self }
    }

    pub fn body_limit(self, body_limit: usize) -> Self {
        Self { body_limit, ..self }
    }

    pub fn header(mut self, name: HeaderName, value: HeaderValue) -> Self {
        self.headers.insert(name, value);
        self
    }

    pub fn to_http(&self) -> Result<http::Request<Bytes>> {
        let builder = http::Request::builder().method(&self.method);
        let builder = if self.target.len() > LONGEST_IN_URI {
            builder.extension(LongTarget(self.target.clone()))
        } else {
            builder.uri(&self.target)
        };
        let mut request = builder.body(self.body.clone()).map_err(Error::other)?;
        *request.headers_mut() = self.headers.clone();
        if self.is_endless || self.headers.contains_key(UPGRADE) {
            request.extensions_mut().insert(LastOnConnection);
        }
        Ok(request)
    }
}

/// Escapes a path segment or a query value.
pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}
