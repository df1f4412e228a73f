//! The line that each attempt at a request adds to the trace. It holds no header and no body.

use std::time::Instant;

use http::StatusCode;
use percent_encoding::percent_decode_str;

use super::error::Error;
use super::request::Request;

/// The query parameters that are traced. Any other is left out, such as the `command` of an exec, which is the user's.
const TRACED_PARAMETERS: [&str; 9] =
    ["container", "dryRun", "fieldSelector", "follow", "force", "labelSelector", "limit", "previous", "watch"];

/// An attempt that is under way. It is traced when it is dropped, so that one which a deadline cancels is traced too.
pub struct TracedRequest<'a> {
    request: &'a Request,
    /// The URL to show in the place of the request's target.
    shown_url: Option<&'a str>,
    began: Instant,
    /// `None` until the head of the response has come, or the attempt has failed.
    outcome: Option<Result<StatusCode, Error>>,
}

impl<'a> TracedRequest<'a> {
    pub fn begin(request: &'a Request, shown_url: Option<&'a str>) -> Self {
        Self { request, shown_url, began: Instant::now(), outcome: None }
    }

    pub fn end(mut self, outcome: Result<StatusCode, Error>) {
        self.outcome = Some(outcome);
    }

    fn line(&self) -> String {
        let method = self.request.method();
        let target = match self.shown_url {
            Some(url) => url.to_owned(),
            None => shown_target(&self.request.target),
        };
        let milliseconds = self.began.elapsed().as_millis();
        match &self.outcome {
            Some(Ok(status)) => format!("{method} {target} {} {milliseconds} ms", status.as_u16()),
            Some(Err(error)) => format!("{method} {target} failed {milliseconds} ms: {error}"),
            None => format!("{method} {target} unanswered {milliseconds} ms"),
        }
    }
}

impl Drop for TracedRequest<'_> {
    fn drop(&mut self) {
        task::trace!("{}", self.line());
    }
}

/// The path with the traced parameters. Both are decoded, since masking finds a secret only in its plain form.
fn shown_target(target: &str) -> String {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let mut shown = percent_decode_str(path).decode_utf8_lossy().into_owned();
    let mut separator = '?';
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        if TRACED_PARAMETERS.contains(&&*name) {
            shown += &format!("{separator}{name}={value}");
            separator = '&';
        }
    }
    shown
}
