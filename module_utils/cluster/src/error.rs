//! Why a request failed, in one line that holds no raw JSON.

use std::fmt;
use std::time::Duration;

use http::StatusCode;
use http::header::{LOCATION, RETRY_AFTER};
use http::response::Parts;
use manifest::{items, text};
use serde_json::Value;

use crate::download::redact_url;

/// The result of a request.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A request that was refused, or got no usable answer.
#[derive(Clone, Debug, Default)]
pub struct Error {
    /// The HTTP status, where there was an answer.
    pub status: Option<StatusCode>,
    /// The `reason` of the server's Status, such as `AlreadyExists`; empty for any other answer.
    pub reason: String,
    /// What went wrong.
    pub message: String,
    /// The fields at fault.
    pub causes: Vec<Cause>,
    /// Whether an attempt may have been carried out all the same.
    pub may_have_applied: bool,
    pub(crate) transient: bool,
    pub(crate) timed_out: bool,
    pub(crate) retry_after: Option<Duration>,
}

/// One fault in a refused object.
#[derive(Clone, Debug)]
pub struct Cause {
    /// Its kind, such as `FieldValueInvalid`.
    pub reason: String,
    /// The path of the field.
    pub field: String,
    /// The server's words.
    pub message: String,
}

impl Error {
    /// Whether the API server itself says that the thing does not exist. A gateway's 404 does not count.
    pub fn is_not_found(&self) -> bool {
        self.reason == "NotFound"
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
        Self { transient: true, timed_out: true, may_have_applied: true, ..Self::other(message) }
    }

    pub(crate) fn from_answer(host: &str, head: &Parts, body: &[u8]) -> Self {
        let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
        let answer: Value = serde_json::from_slice(body).unwrap_or_default();
        let mut error = Self::from_status(head.status, &answer);
        error.retry_after = header(RETRY_AFTER).and_then(parse_retry_after).or(error.retry_after);
        if answer["kind"] != "Status" || error.message.is_empty() {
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
    pub(crate) fn from_status(status: StatusCode, answer: &Value) -> Self {
        let cause = |cause: &Value| Cause {
            reason: text(&cause["reason"]).into(),
            field: text(&cause["field"]).into(),
            message: without_dumps(text(&cause["message"])),
        };
        let message = without_dumps(text(&answer["message"]));
        // A server-side apply of a malformed object is answered with a 500.
        let malformed = message.starts_with("failed to create typed patch object");
        Self {
            status: Some(status),
            reason: if answer["kind"] == "Status" { text(&answer["reason"]).into() } else { String::new() },
            message: if message.is_empty() { message } else { format!("{message} ({status})") },
            causes: items(&answer["details"]["causes"]).iter().map(cause).collect(),
            may_have_applied: status.is_server_error() && !malformed,
            transient: matches!(status.as_u16(), 408 | 429 | 500 | 502..=504) && !malformed,
            timed_out: false,
            retry_after: answer["details"]["retryAfterSeconds"].as_u64().map(Duration::from_secs),
        }
    }

    pub(crate) fn from_transport(host: &str, error: &(dyn std::error::Error + 'static)) -> Self {
        let chain: Vec<_> = std::iter::successors(Some(error), |error| match error.downcast_ref::<std::io::Error>() {
            // An I/O error skips what it wraps when asked for its source.
            Some(io) => io.get_ref().map(|inner| inner as _),
            None => error.source(),
        })
        .collect();
        let root = chain.last().map(ToString::to_string).unwrap_or_default();
        let unconnected =
            chain.iter().filter_map(|error| error.downcast_ref()).any(hyper_util::client::legacy::Error::is_connect);
        match chain.iter().find_map(|error| error.downcast_ref::<rustls::Error>()) {
            Some(rustls::Error::InvalidCertificate(fault)) => {
                Self::other(format!("certificate verify failed for {host}: {fault}; check ca_cert and the host's name"))
            }
            Some(fault) => {
                Self::other(format!("TLS with {host} failed: {fault}; check the URL's scheme and both certificates"))
            }
            None if unconnected => {
                Self { transient: !root.contains("auth"), ..Self::other(format!("cannot connect to {host}: {root}")) }
            }
            None => Self {
                transient: true,
                may_have_applied: true,
                ..Self::other(format!("the connection to {host} was lost: {root}"))
            },
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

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

/// The start of a text that may be long, on one line.
pub(crate) fn excerpt(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(600).collect()
}

/// The server quotes whole objects after `Invalid value:`, and a Secret's data with them.
fn without_dumps(message: &str) -> String {
    const MARKER: &str = "Invalid value: ";
    let mut kept = String::new();
    let mut rest = message;
    while let Some((before, quoted)) = rest.split_once(MARKER) {
        let length = dump_length(quoted);
        kept += before;
        kept += if length == 0 { MARKER } else { "Invalid value" };
        rest = &quoted[length..];
    }
    kept += rest;
    // A Go value after a type error, and the long diff after a refused change to a Pod.
    let end = [", got &", "\n@@", "\n  core.PodSpec{"].iter().filter_map(|start| kept.find(start)).min();
    kept[..end.unwrap_or(kept.len())].trim().to_owned()
}

/// The length of the JSON or Go structure, quoted or not, at the start of `text`; 0 for a plain value.
fn dump_length(text: &str) -> usize {
    let opening =
        text.find(|character: char| !character.is_alphanumeric() && !"&*.[]\"_".contains(character)).unwrap_or(0);
    if !text[opening..].starts_with('{') {
        return 0;
    }
    let (mut depth, mut in_text, mut escaped) = (0, false, false);
    for (at, character) in text.char_indices() {
        match character {
            _ if escaped => escaped = false,
            '\\' => escaped = true,
            '"' => in_text = !in_text,
            '{' | '[' if !in_text => depth += 1,
            '}' | ']' if !in_text => depth -= 1,
            _ => {}
        }
        if at > opening && depth == 0 && !in_text {
            return at + character.len_utf8();
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_objects_are_cut_and_plain_values_stay() {
        for (message, expected) in [
            (r#"patch: Invalid value: "{\"data\":{\"k\":\"c2VjcmV0\"}}": bad"#, "patch: Invalid value: bad"),
            (
                r#"a: Invalid value: {"x":"}"}: immutable, b: Invalid value: "z": no"#,
                r#"a: Invalid value: immutable, b: Invalid value: "z": no"#,
            ),
            (
                r#"a: Invalid value: v1.Selector{Labels:map[string]string{"a":"b"}}: immutable"#,
                "a: Invalid value: immutable",
            ),
            (r#"a: Invalid value: [{"x":1},{"x":2}]: no"#, "a: Invalid value: no"),
            (r#"a: Invalid value: {"cut"#, "a: Invalid value"),
            ("a: Invalid value: 7: too low", "a: Invalid value: 7: too low"),
        ] {
            assert_eq!(without_dumps(message), expected);
        }
    }
}
