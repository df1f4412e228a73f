//! Why a request failed, in one line that holds no raw JSON.

use std::fmt;
use std::time::Duration;

use http::StatusCode;
use http::header::{LOCATION, RETRY_AFTER};
use http::response::Parts;
use kube::core::Status;
use kube::core::response::{StatusCause, reason};
use serde::Deserialize;
use serde_json::Value;
use text::url::redact_url;

use super::quoted::{excerpt, warnings, without_dumps};

/// The result of a request.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A request that was refused, or got no usable answer.
///
/// kube's own error keeps the Status alone, so an answer from a gateway would lose its code and its words.
#[derive(Clone, Debug, Default)]
pub struct Error {
    /// The HTTP status, where there was an answer.
    pub status: Option<StatusCode>,
    /// The `reason` of the server's Status, such as `AlreadyExists`; empty for any other answer.
    reason: String,
    /// What went wrong.
    pub message: String,
    /// The fields at fault.
    pub causes: Vec<StatusCause>,
    /// The warnings that came with the refusal.
    pub warnings: Vec<String>,
    /// Whether an attempt may have been carried out all the same.
    pub may_have_applied: bool,
    transient: bool,
    /// How long the server asks to be left alone; zero if it does not say.
    pub retry_after: Duration,
}

impl Error {
    /// Whether the API server itself says that the thing does not exist. A gateway's 404 does not count.
    pub fn is_not_found(&self) -> bool {
        self.reason == reason::NOT_FOUND
    }

    /// Whether the API server itself says that the account lacks the right. A gateway's 403 does not count.
    pub fn is_forbidden(&self) -> bool {
        self.reason == reason::FORBIDDEN
    }

    /// Whether a precondition of a write did not hold, or another field manager is in its way.
    pub fn is_conflict(&self) -> bool {
        self.reason == reason::CONFLICT
    }

    /// Whether an object of that name exists already.
    pub fn is_already_exists(&self) -> bool {
        self.reason == reason::ALREADY_EXISTS
    }

    /// The first of its causes that has this reason, such as `FieldManagerConflict`.
    pub fn cause(&self, reason: &str) -> Option<&StatusCause> {
        self.causes.iter().find(|cause| cause.reason == reason)
    }

    /// Whether the answer had this HTTP status.
    pub fn is(&self, status: u16) -> bool {
        self.status.is_some_and(|actual| actual == status)
    }

    /// Whether the same request may succeed later.
    pub fn is_transient(&self) -> bool {
        self.transient
    }

    /// A failure with no answer behind it, which a retry would not mend.
    pub fn other(message: impl fmt::Display) -> Self {
        Self { message: format!("{message:#}"), ..Self::default() }
    }

    /// The same error, with `words` added to its message.
    pub fn with_suffix(mut self, words: &str) -> Self {
        self.message += words;
        self
    }

    pub(crate) fn garbled(host: &str) -> Self {
        Self {
            transient: true,
            may_have_applied: true,
            ..Self::other(format!("the reply from {host} is cut short, or is not from an API server"))
        }
    }

    pub(crate) fn timeout(host: &str, after: Duration) -> Self {
        let message = format!(
            "the request to {host} timed out after {} s; check the server, or raise request_timeout",
            after.as_secs()
        );
        Self { transient: true, may_have_applied: true, ..Self::other(message) }
    }

    pub(crate) fn from_answer(host: &str, head: &Parts, body: &[u8]) -> Self {
        let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
        let answer: Value = serde_json::from_slice(body).unwrap_or_default();
        // Every field of a Status is optional, so a gateway's JSON would pass for one.
        let status = if answer["kind"] == "Status" { Status::deserialize(&answer).ok() } else { None };
        let mut error = Self::from_status(head.status, status.unwrap_or_default());
        error.warnings = warnings(&head.headers);
        error.retry_after = header(RETRY_AFTER).and_then(parse_retry_after).unwrap_or(error.retry_after);
        if error.message.is_empty() {
            let words = ["message", "error_description", "error"].iter().find_map(|key| answer[key].as_str());
            let plain = std::str::from_utf8(body).ok().filter(|body| !body.trim_start().starts_with(['<', '{', '[']));
            let detail = match (header(LOCATION), words.or(plain).map(excerpt)) {
                (Some(location), _) => format!(": it redirects to {}", redact_url(location)),
                (None, Some(words)) if !words.is_empty() => format!(": {words}"),
                _ => String::new(),
            };
            error.message = format!("{host} answered {}{detail}", head.status);
        } else if error.is(401) {
            error.message += "; the credentials are missing, wrong or expired";
        }
        error
    }

    /// From a Status, as an answer or as the last event of a watch.
    pub(crate) fn from_status(code: StatusCode, status: Status) -> Self {
        let (mut causes, retry_after_seconds) =
            status.details.map(|details| (details.causes, details.retry_after_seconds)).unwrap_or_default();
        for cause in &mut causes {
            cause.message = without_dumps(&cause.message);
        }
        let message = without_dumps(&status.message);
        // A server-side apply of a malformed object is answered with a 500.
        let is_malformed = message.starts_with("failed to create typed patch object");
        // A disruption budget refuses an eviction with a 429. How long to wait for it is the drain's to say.
        let is_budget = causes.iter().any(|cause| cause.reason == "DisruptionBudget");
        Self {
            status: Some(code),
            reason: status.reason,
            message: if message.is_empty() { message } else { format!("{message} ({code})") },
            causes,
            warnings: Vec::new(),
            may_have_applied: code.is_server_error() && !is_malformed,
            transient: matches!(code.as_u16(), 408 | 429 | 500 | 502..=504) && !is_malformed && !is_budget,
            retry_after: Duration::from_secs(retry_after_seconds.into()),
        }
    }

    /// No connection could be made, so the request was not sent.
    pub(crate) fn cannot_connect(host: &str, cause: &Cause) -> Self {
        if let Some(error) = Self::from_tls(host, cause) {
            return error;
        }
        let root = root_cause(cause);
        // A proxy that refuses the login will refuse it again.
        Self { transient: !root.contains("auth"), ..Self::other(format!("cannot connect to {host}: {root}")) }
    }

    /// The connection broke after the request may have been sent.
    pub(crate) fn connection_lost(host: &str, cause: &Cause) -> Self {
        // In TLS 1.3 a server refuses a client certificate only after the client has finished its handshake.
        if let Some(error) = Self::from_tls(host, cause) {
            return error;
        }
        let message = format!("the connection to {host} was lost: {}", root_cause(cause));
        Self { transient: true, may_have_applied: true, ..Self::other(message) }
    }

    /// `None` unless TLS is what has failed.
    fn from_tls(host: &str, cause: &Cause) -> Option<Self> {
        let message = match chain(cause).find_map(|cause| cause.downcast_ref())? {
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

fn root_cause(error: &Cause) -> String {
    chain(error).last().unwrap_or(error).to_string()
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// The header holds either seconds or a date.
fn parse_retry_after(value: &str) -> Option<Duration> {
    let by_date = || {
        jiff::fmt::rfc2822::DateTimeParser::new()
            .parse_timestamp(value)
            .ok()?
            .duration_since(jiff::Timestamp::now())
            .try_into()
            .ok()
    };
    value.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).or_else(by_date)
}
