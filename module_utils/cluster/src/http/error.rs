//! Why a request failed, in one line that holds no raw JSON.

use std::fmt;
use std::time::Duration;

use http::StatusCode;
use http::header::{HeaderName, LOCATION, RETRY_AFTER};
use http::response::Parts;
use kube::core::Status;
use kube::core::response::{StatusCause, reason};
use serde::Deserialize;
use serde_json::Value;
use text::url::redact_url;

use super::server_text::{excerpt, warnings, without_dumps};
use super::transport::ProxyLoginRefused;

/// The result of a request.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A request that was refused, or got no usable answer.
///
/// kube's own error keeps the Status alone, so an answer from a gateway would lose its code and its words.
#[derive(Clone, Debug, Default)]
pub struct Error {
    /// The HTTP status, where there was an answer.
    pub status: Option<StatusCode>,
    reason: Reason,
    /// The object that the server's Status is about; empty if it names none.
    object_name: String,
    /// What went wrong.
    pub message: String,
    /// The fields at fault.
    pub causes: Vec<StatusCause>,
    /// The warnings that came with the refusal.
    pub warnings: Vec<String>,
    /// Whether an attempt may have been carried out all the same.
    pub may_have_applied: bool,
    is_transient: bool,
    /// How long the server asks to be left alone; zero if it does not say.
    pub retry_after: Duration,
}

/// The `reason` of the API server's Status, as far as a task acts on it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Reason {
    NotFound,
    Forbidden,
    Conflict,
    AlreadyExists,
    /// Another reason, or no Status at all.
    #[default]
    Other,
}

impl Reason {
    fn of(reason: &str) -> Self {
        match reason {
            reason::NOT_FOUND => Self::NotFound,
            reason::FORBIDDEN => Self::Forbidden,
            reason::CONFLICT => Self::Conflict,
            reason::ALREADY_EXISTS => Self::AlreadyExists,
            _ => Self::Other,
        }
    }
}

impl Error {
    /// Whether the API server itself says that the object or its kind does not exist. A gateway's 404 does not count.
    pub fn is_not_found(&self) -> bool {
        self.reason == Reason::NotFound
    }

    /// Whether the API server says that the object `name` does not exist, which it does only for a kind that it serves.
    pub(crate) fn is_object_not_found(&self, name: &str) -> bool {
        self.is_not_found() && self.object_name == name
    }

    /// Whether the API server itself says that the user lacks the permission. A gateway's 403 does not count.
    pub fn is_forbidden(&self) -> bool {
        self.reason == Reason::Forbidden
    }

    /// Whether a precondition of a write did not hold, or another field manager is in its way.
    pub fn is_conflict(&self) -> bool {
        self.reason == Reason::Conflict
    }

    /// Whether an object of that name exists already.
    pub fn is_already_exists(&self) -> bool {
        self.reason == Reason::AlreadyExists
    }

    /// The first cause that has this reason, such as `FieldManagerConflict`.
    pub fn cause(&self, reason: &str) -> Option<&StatusCause> {
        self.causes.iter().find(|cause| cause.reason == reason)
    }

    /// Whether the answer had this HTTP status.
    pub fn is(&self, status: u16) -> bool {
        self.status.is_some_and(|actual| actual == status)
    }

    /// Whether the same request may succeed later.
    pub fn is_transient(&self) -> bool {
        self.is_transient
    }

    /// A failure with no answer behind it, which a retry would not mend.
    pub fn other(message: impl fmt::Display) -> Self {
        Self { message: format!("{message:#}"), ..Self::default() }
    }

    /// This error, with `words` added to its message.
    pub fn with_suffix(mut self, words: &str) -> Self {
        self.message += words;
        self
    }

    /// The response has a body that cannot be parsed.
    pub(crate) fn garbled(host: &str) -> Self {
        Self {
            is_transient: true,
            may_have_applied: true,
            ..Self::other(format!("the reply from {host} is cut short, or is not from an API server"))
        }
    }

    /// No whole response came within the deadline.
    pub(crate) fn timeout(host: &str, after: Duration) -> Self {
        let message = format!(
            "the request to {host} timed out after {} s; check the server, or raise request_timeout",
            after.as_secs()
        );
        Self { is_transient: true, may_have_applied: true, ..Self::other(message) }
    }

    /// The error in a response that is no success, whether it comes from the API server or from a gateway.
    pub(crate) fn from_response(host: &str, head: &Parts, body: &[u8]) -> Self {
        let json: Value = serde_json::from_slice(body).unwrap_or_default();
        // Every field of a Status is optional, so a gateway's JSON would pass for one.
        let status = if json["kind"] == "Status" { Status::deserialize(&json).ok() } else { None };
        let mut error = Self::from_status(head.status, status.unwrap_or_default());
        error.warnings = warnings(&head.headers);
        if let Some(pause) = header(head, RETRY_AFTER).and_then(parse_retry_after) {
            error.retry_after = pause;
        }
        if error.message.is_empty() {
            error.message = format!("{host} answered {}", head.status);
            if let Some(detail) = gateway_detail(head, &json, body) {
                error.message += &format!(": {detail}");
            }
        } else if error.is(401) {
            error.message += "; the credentials are missing, wrong or expired";
        }
        error
    }

    /// The error in a Status, which is the body of a response or the last event of a watch.
    pub(crate) fn from_status(code: StatusCode, status: Status) -> Self {
        let mut causes = Vec::new();
        let mut object_name = String::new();
        let mut retry_after = Duration::ZERO;
        if let Some(details) = status.details {
            causes = details.causes;
            object_name = details.name;
            retry_after = Duration::from_secs(details.retry_after_seconds.into());
        }
        for cause in &mut causes {
            cause.message = without_dumps(&cause.message);
        }
        let message = without_dumps(&status.message);
        // A server-side apply of a malformed object is answered with a 500, whose Status has no reason to tell it by.
        let is_malformed = message.starts_with("failed to create typed patch object");
        // A disruption budget refuses an eviction with a 429. How long to wait for it is the drain's to say.
        let is_budget = causes.iter().any(|cause| cause.reason == "DisruptionBudget");
        Self {
            status: Some(code),
            reason: Reason::of(&status.reason),
            object_name,
            message: if message.is_empty() { message } else { format!("{message} ({code})") },
            causes,
            warnings: Vec::new(),
            may_have_applied: code.is_server_error() && !is_malformed,
            is_transient: matches!(code.as_u16(), 408 | 429 | 500 | 502..=504) && !is_malformed && !is_budget,
            retry_after,
        }
    }

    /// No connection could be made, so the request was not sent.
    pub(crate) fn cannot_connect(host: &str, cause: &Cause) -> Self {
        if let Some(error) = Self::from_tls(host, cause) {
            return error;
        }
        let is_login_refused = chain(cause).any(|cause| cause.is::<ProxyLoginRefused>());
        let message = format!("cannot connect to {host}: {}", root_cause(cause));
        Self { is_transient: !is_login_refused, ..Self::other(message) }
    }

    /// The connection broke after the request may have been sent.
    pub(crate) fn connection_lost(host: &str, cause: &Cause) -> Self {
        // In TLS 1.3 a server refuses a client certificate only after the client has finished its handshake.
        if let Some(error) = Self::from_tls(host, cause) {
            return error;
        }
        let message = format!("the connection to {host} was lost: {}", root_cause(cause));
        Self { is_transient: true, may_have_applied: true, ..Self::other(message) }
    }

    /// `None` unless TLS is what has failed.
    fn from_tls(host: &str, cause: &Cause) -> Option<Self> {
        let message = match tls_fault(cause)? {
            rustls::Error::InvalidCertificate(fault) => {
                format!("certificate verify failed for {host}: {fault}; check ca_cert and the host's name")
            }
            fault => format!("TLS with {host} failed: {fault}; check the URL's scheme and both certificates"),
        };
        Some(Self::other(message))
    }
}

type Cause = dyn std::error::Error + 'static;

/// `error` and its sources, from the outermost to the innermost.
fn chain(error: &Cause) -> impl Iterator<Item = &Cause> {
    std::iter::successors(Some(error), |error| match error.downcast_ref::<std::io::Error>() {
        // An I/O error skips what it wraps when asked for its source.
        Some(io) => io.get_ref().map(|inner| inner as _),
        None => error.source(),
    })
}

/// What TLS has said, if that is among the causes of `error`.
pub(super) fn tls_fault(error: &Cause) -> Option<&rustls::Error> {
    chain(error).find_map(|cause| cause.downcast_ref())
}

/// The words of the innermost cause of `error`.
pub(super) fn root_cause(error: &Cause) -> String {
    chain(error).last().unwrap_or(error).to_string()
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

fn header(head: &Parts, name: HeaderName) -> Option<&str> {
    head.headers.get(name)?.to_str().ok()
}

/// What a response without a Status says of itself. `json` is its `body` parsed, or null.
fn gateway_detail(head: &Parts, json: &Value, body: &[u8]) -> Option<String> {
    if let Some(location) = header(head, LOCATION) {
        return Some(format!("it redirects to {}", redact_url(location)));
    }
    let in_json = ["message", "error_description", "error"].iter().find_map(|key| json[key].as_str());
    // HTML and raw JSON would not make a readable line.
    let plain_text = std::str::from_utf8(body).ok().filter(|body| !body.trim_start().starts_with(['<', '{', '[']));
    let detail = excerpt(in_json.or(plain_text)?);
    if detail.is_empty() { None } else { Some(detail) }
}

/// `Retry-After` holds either seconds or a date.
fn parse_retry_after(value: &str) -> Option<Duration> {
    if let Ok(seconds) = value.trim().parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
    date.duration_since(jiff::Timestamp::now()).try_into().ok()
}
