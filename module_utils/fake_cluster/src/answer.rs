//! What becomes of one request.

use bytes::Bytes;
use cluster::{Body, TransportError};
use http::Response;
use http_body_util::{BodyExt, Full};
use serde_json::{Value, json};

/// What becomes of one request.
#[derive(Clone)]
pub enum Answer {
    /// The server responds.
    Response(Response<Bytes>),
    /// No connection can be made, so the server never sees the request.
    NeverSent,
    /// The request is sent, and the connection is lost before any response.
    Lost,
    /// The request is sent, and nothing more happens until its deadline.
    Silence,
}

impl Answer {
    /// 200 with `body`.
    pub fn ok(body: Value) -> Self {
        Self::json(200, body)
    }

    /// Any status with a JSON body.
    pub fn json(code: u16, body: Value) -> Self {
        Self::text(code, &body.to_string())
    }

    /// Any status with any body, such as a gateway's page, a log or the lines of a watch.
    pub fn text(code: u16, body: &str) -> Self {
        let response = Response::builder().status(code).body(Bytes::from(body.to_owned()));
        Self::Response(response.expect("a valid HTTP status"))
    }

    /// A refusal by the API server itself: a Status with a `reason` such as `NotFound` or `Conflict`.
    pub fn status(code: u16, reason: &str, message: &str) -> Self {
        Self::json(code, failure(code, reason, message))
    }

    /// The API server's 404 for the object `name` of the resource `plural`.
    pub fn not_found(plural: &str, name: &str) -> Self {
        let mut status = failure(404, "NotFound", &format!("{plural} {name:?} not found"));
        status["details"] = json!({"kind": plural, "name": name});
        Self::json(404, status)
    }

    /// Adds a header to a response.
    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        let Self::Response(response) = &mut self else { panic!("only a response has headers") };
        response.headers_mut().append(name, value.parse().expect("a valid header value"));
        self
    }

    pub(crate) async fn deliver(self) -> Result<Response<Body>, TransportError> {
        match self {
            Self::Response(response) => Ok(response.map(|body| Full::new(body).map_err(Into::into).boxed_unsync())),
            Self::NeverSent => Err(TransportError::NotSent("connection refused".into())),
            Self::Lost => Err(TransportError::NoResponse("connection reset by peer".into())),
            Self::Silence => std::future::pending().await,
        }
    }
}

fn failure(code: u16, reason: &str, message: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": message})
}
