//! The options of the module `k8s_uri`, and the request that they describe.

use anyhow::{Context, Result, anyhow, ensure};
use base64::prelude::*;
use cluster::{PodTls, PodTrust};
use http::Method;
use http::header::{AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, USER_AGENT};
use http::uri::PathAndQuery;
use manifest::to_text;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use pods::web::{Destination, Redirects};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use task::Task;

use super::body::BodyFormat;
use crate::k8s::keyed::files::pem;
use crate::options::connection::Connection;
use crate::options::pods::PodOptions;

/// What a path or a query cannot hold as it is. A `%` stays, so that a path may be escaped already.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>').add(b'`');
/// The value of a header is a credential if its name holds one of these.
const CREDENTIAL_WORDS: [&str; 6] = ["auth", "cookie", "key", "password", "secret", "token"];

/// Call a Service, a workload or a Pod over HTTP, with no route to it.
///
/// The request goes through the API server's port-forward to one Pod, and has none of the cluster's credentials. One of
/// `service`, `pod`, `name` and `label_selectors` is required. The options and results follow `ansible.builtin.uri`,
/// and like that the task reports no change. Where there is no response, `status` is -1.
///
/// Check mode sends a GET or a HEAD, and skips any other request.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("x-check-mode" = "partial"))]
pub struct Args {
    #[serde(flatten)]
    pub connection: Connection,
    /// The namespace of the Service or the Pod. The default is the kubeconfig context's.
    pub namespace: Option<String>,
    /// The name of a Service. Of its Pods, the one that has been ready for longest is called.
    #[schemars(extend("x-empty" = "refuse", "x-excludes" = ["pod", "name", "label_selectors"]))]
    pub service: Option<String>,
    #[serde(flatten)]
    pub pods: PodOptions,
    /// The number or the name of a port of the Service, or else of the Pod. It is needed unless there is just one.
    #[schemars(extend("x-empty" = "refuse"))]
    pub port: Option<String>,
    #[serde(flatten)]
    pub request: RequestOptions,
    #[serde(flatten)]
    pub tls: TlsOptions,
    /// The statuses with which the task succeeds.
    #[schemars(length(min = 1), extend("default" = [200]))]
    pub status_code: Vec<u16>,
    /// Return the body of the response in `content`. One that is JSON is in `json` in any case. It may have 64 MB.
    #[serde(default)]
    pub return_content: bool,
    /// The seconds that the call may take, up to the end of its last response.
    #[schemars(range(min = 1), extend("default" = 30))]
    pub timeout: u32,
}

#[derive(Deserialize, JsonSchema)]
pub struct RequestOptions {
    /// The path, with any query, such as `/api/items?page=2`.
    #[schemars(extend("default" = "/"))]
    path: String,
    /// The HTTP method.
    #[schemars(extend("default" = "GET"))]
    method: String,
    /// Headers to send. `Host` is by default the Service's name in the cluster.
    #[serde(default)]
    headers: Map<String, Value>,
    /// The body: text, or data for `body_format` to encode.
    ///
    /// A form is a dictionary or a list of pairs. In `form-multipart`, a file is a dictionary of `filename`, `content`
    /// and `mime_type`. Without `content`, the file is read on the host that runs the task.
    body: Option<Value>,
    /// How `body` is encoded. All but `raw` set `Content-Type`, which `headers` can override for all but `form-multipart`.
    #[schemars(extend("default" = "raw"))]
    body_format: BodyFormat,
    /// The user for basic authentication with the Pod, which is sent with the first request. For the cluster's, see
    /// `username`.
    url_username: Option<String>,
    /// The password that goes with `url_username`.
    #[schemars(extend("writeOnly" = true))]
    url_password: Option<String>,
    /// Which redirects are followed: with `safe`, those of a GET or a HEAD. One to another host, port or scheme never is.
    #[schemars(extend("default" = "safe"))]
    follow_redirects: FollowRedirects,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum FollowRedirects {
    All,
    Safe,
    None,
}

#[derive(Deserialize, JsonSchema)]
pub struct TlsOptions {
    /// Whether the Pod speaks TLS. The default is `https` for port 443, for a port whose name or `appProtocol` is
    /// `https`, and beside any other option for TLS.
    scheme: Option<Scheme>,
    /// The authorities that the Pod's certificate is checked against: a PEM file, or PEM text. The default is the
    /// system's. For the cluster's, see `ca_cert`.
    #[schemars(extend("x-empty" = "refuse", "x-controller" = "file"))]
    ca_path: Option<String>,
    /// The name that the Pod's certificate must bear. The default is the Service's, in any of its forms from `NAME` to
    /// `NAME.NAMESPACE.svc.cluster.local`.
    #[schemars(extend("x-empty" = "refuse"))]
    server_name: Option<String>,
    /// Whether to check the Pod's certificate. For the cluster's, see `validate_certs`.
    #[schemars(extend("default" = true))]
    url_validate_certs: bool,
    /// A client certificate to show to the Pod: a PEM file, or PEM text. It may hold the key too.
    #[schemars(extend("x-empty" = "refuse", "x-controller" = "file"))]
    url_client_cert: Option<String>,
    /// The key of `url_client_cert`, in the same way.
    #[schemars(extend("x-empty" = "refuse", "x-controller" = "file", "writeOnly" = true))]
    url_client_key: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Scheme {
    Http,
    Https,
}

/// A request that lacks only its server.
pub struct Prepared {
    pub method: Method,
    pub target: PathAndQuery,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    pub redirects: Redirects,
}

/// Whether the header of this lower-case `name` holds a credential. `WWW-Authenticate` only asks for one.
pub fn names_credential(name: &str) -> bool {
    CREDENTIAL_WORDS.iter().any(|word| name.contains(word)) && !name.ends_with("authenticate")
}

impl RequestOptions {
    /// The request. Its credentials are concealed, since a server may repeat them in its answer.
    pub fn prepare(&self, task: &Task) -> Result<Prepared> {
        let given_body = self.body.as_ref().unwrap_or(&Value::Null);
        task::conceal_credentials(given_body, task);
        task.display.keep_out_of_item(|| given_body.clone());
        let mut headers = self.headers(task)?;
        let method = self.method.trim().to_uppercase();
        let method = method.parse().map_err(|_| anyhow!("method must be one word, such as POST"))?;
        ensure!(method != Method::CONNECT, "method CONNECT opens a tunnel, which a task cannot use");
        let body = self.body_format.encode(given_body, task)?;
        // Only the module knows the boundary of a multipart body.
        if let Some(media_type) = body.media_type
            && (self.body_format == BodyFormat::FormMultipart || !headers.contains_key(CONTENT_TYPE))
        {
            headers.insert(CONTENT_TYPE, media_type.try_into()?);
        }
        let redirects = match self.follow_redirects {
            FollowRedirects::All => Redirects::All,
            FollowRedirects::Safe => Redirects::Safe,
            FollowRedirects::None => Redirects::None,
        };
        Ok(Prepared { method, target: self.target()?, headers, body: body.bytes, redirects })
    }

    fn target(&self) -> Result<PathAndQuery> {
        ensure!(!text::url::is_url(&self.path), "path is a URL; give its path alone, and name the server in service");
        let slash = if self.path.starts_with('/') { "" } else { "/" };
        let escaped = format!("{slash}{}", utf8_percent_encode(&self.path, ESCAPED));
        escaped.parse().context("path is not the path of a URL")
    }

    fn headers(&self, task: &Task) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        headers.insert(USER_AGENT, HeaderValue::from_static("ansible-httpget"));
        ensure!(self.url_password.is_none() || self.url_username.is_some(), "url_password needs url_username");
        if let Some(user) = &self.url_username {
            let login = BASE64_STANDARD.encode(format!("{user}:{}", self.url_password.as_deref().unwrap_or_default()));
            task.conceal(&login);
            headers.insert(AUTHORIZATION, format!("Basic {login}").try_into()?);
        }
        for (given_name, value) in self.headers.iter().filter(|(_, value)| !value.is_null()) {
            let value = to_text(value);
            let name: HeaderName = given_name.parse().map_err(|_| anyhow!("headers: a name is not one word"))?;
            if names_credential(name.as_str()) {
                // The part after `Bearer` may come back by itself.
                task.conceal(value.trim().split_once(' ').map_or(&value, |(_, credential)| credential));
                task.conceal(&value);
            }
            ensure!(name != CONTENT_LENGTH, "headers: {given_name} is set from body; leave it out");
            ensure!(
                name != AUTHORIZATION || self.url_username.is_none(),
                "headers: {given_name} cannot be given with url_username"
            );
            // A token that is read from a file ends with a line break.
            let value = HeaderValue::from_bytes(value.trim().as_bytes());
            headers.insert(
                name,
                value.map_err(|_| anyhow!("headers: {given_name} holds a line break or a control character"))?,
            );
        }
        Ok(headers)
    }
}

impl TlsOptions {
    /// Reads the certificates that the options name.
    pub fn trust(&self, task: &Task) -> Result<PodTrust> {
        ensure!(
            self.scheme != Some(Scheme::Http) || !self.asks_for_tls(),
            "scheme is http, so ca_path, server_name and url_client_cert cannot be used"
        );
        ensure!(
            self.url_client_key.is_none() || self.url_client_cert.is_some(),
            "url_client_key needs url_client_cert"
        );
        let read = |option, given: &Option<String>| given.as_deref().map(|given| pem(option, given, task)).transpose();
        let key = read("url_client_key", &self.url_client_key)?;
        let identity =
            read("url_client_cert", &self.url_client_cert)?.map(|chain| (chain.clone(), key.unwrap_or(chain)));
        Ok(PodTrust { verify: self.url_validate_certs, authorities: read("ca_path", &self.ca_path)?, identity })
    }

    fn asks_for_tls(&self) -> bool {
        self.ca_path.is_some() || self.server_name.is_some() || self.url_client_cert.is_some()
    }

    /// The origin of `destination` as a caller inside the cluster would write it, and how TLS is spoken there.
    pub fn origin(&self, destination: &Destination, trust: &PodTrust) -> Result<(String, Option<PodTls>)> {
        let names = match &self.server_name {
            Some(name) => std::slice::from_ref(name),
            None => &destination.names,
        };
        let host = names.first().map_or("localhost", String::as_str);
        let is_https = match self.scheme {
            Some(scheme) => scheme == Scheme::Https,
            None => destination.looks_like_https || self.asks_for_tls(),
        };
        let origin = match (is_https, destination.port) {
            (false, 80) => format!("http://{host}"),
            (true, 443) => format!("https://{host}"),
            (false, port) => format!("http://{host}:{port}"),
            (true, port) => format!("https://{host}:{port}"),
        };
        if !is_https {
            return Ok((origin, None));
        }
        ensure!(
            !names.is_empty() || !trust.verify,
            "{} has no name to check its certificate against; call its Service, or set server_name",
            destination.pod.id()
        );
        Ok((origin, Some(PodTls::new(trust, host, names)?)))
    }
}
