//! Which cluster to reach, and as whom.

use std::time::Duration;

use anyhow::Result;
use cluster::{Order, Policy};
use reconcile::{Access, Engine};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use task::Task;

use super::settings;
use crate::load::Downloads;

const REQUEST_TIMEOUT: u32 = 30;
const RETRIES: u32 = 5;

#[derive(Default, Deserialize, JsonSchema)]
pub struct Connection {
    /// The path of a kubeconfig, several paths apart by colons, or the configuration itself as a dictionary.
    ///
    /// Without it `KUBECONFIG` is used, or else a Pod's service account, or else `~/.kube/config`.
    /// None of these is read when `host` comes with its own credentials.
    #[schemars(extend("x-env" = ["K8S_AUTH_KUBECONFIG"], "format" = "path", "x-controller" = "kubeconfig"))]
    pub kubeconfig: Option<Value>,
    /// The kubeconfig context to use in place of the current one.
    #[schemars(extend("x-env" = ["K8S_AUTH_CONTEXT"]))]
    pub context: Option<String>,
    /// The URL of the API server.
    #[schemars(extend("x-env" = ["K8S_AUTH_HOST"]))]
    pub host: Option<String>,
    /// A bearer token. As any credential of the task's, it takes the place of all of the kubeconfig's.
    #[schemars(extend("x-env" = ["K8S_AUTH_API_KEY"], "writeOnly" = true))]
    pub api_key: Option<String>,
    /// The user for HTTP basic authentication.
    #[schemars(extend("x-env" = ["K8S_AUTH_USERNAME"]))]
    pub username: Option<String>,
    /// The password that goes with `username`.
    #[schemars(extend("x-env" = ["K8S_AUTH_PASSWORD"], "writeOnly" = true))]
    pub password: Option<String>,
    /// A PEM file of the authorities that the server's certificate is checked against.
    #[schemars(extend("x-env" = ["K8S_AUTH_CA_CERT", "K8S_AUTH_SSL_CA_CERT"]))]
    #[schemars(extend("x-aliases" = ["ssl_ca_cert"], "format" = "path", "x-controller" = "unsearched"))]
    pub ca_cert: Option<String>,
    /// A PEM file with a client certificate.
    #[schemars(extend("x-env" = ["K8S_AUTH_CLIENT_CERT", "K8S_AUTH_CERT_FILE"]))]
    #[schemars(extend("x-aliases" = ["cert_file"], "format" = "path", "x-controller" = "unsearched"))]
    pub client_cert: Option<String>,
    /// A PEM file with the key of `client_cert`.
    #[schemars(extend("x-env" = ["K8S_AUTH_CLIENT_KEY", "K8S_AUTH_KEY_FILE"]))]
    #[schemars(extend("x-aliases" = ["key_file"], "format" = "path", "x-controller" = "unsearched"))]
    pub client_key: Option<String>,
    /// Whether to check the server's certificate. It is checked unless the kubeconfig says otherwise and there is no
    /// `ca_cert`.
    #[schemars(extend("x-env" = ["K8S_AUTH_VALIDATE_CERTS", "K8S_AUTH_VERIFY_SSL"]))]
    #[schemars(extend("x-aliases" = ["verify_ssl"]))]
    pub validate_certs: Option<bool>,
    /// The URL of an HTTP, HTTPS or SOCKS5 proxy. It beats the kubeconfig's `proxy-url`, which beats `HTTPS_PROXY`.
    ///
    /// It is for the cluster alone. A URL in `src` and an OIDC provider are reached as the environment says.
    #[schemars(extend("x-env" = ["K8S_AUTH_PROXY"]))]
    pub proxy: Option<String>,
    /// Hosts, domains, addresses and networks to reach without a proxy, apart by commas. It is for the cluster alone.
    #[schemars(extend("x-env" = ["K8S_AUTH_NO_PROXY"], "x-empty" = "omit"))]
    pub no_proxy: Option<String>,
    /// Headers to send to an HTTP proxy.
    pub proxy_headers: Option<ProxyHeaders>,
    /// The user to act as.
    #[schemars(extend("x-env" = ["K8S_AUTH_IMPERSONATE_USER"]))]
    pub impersonate_user: Option<String>,
    /// The groups to act as, with `impersonate_user`.
    #[schemars(extend("x-env" = ["K8S_AUTH_IMPERSONATE_GROUPS"]))]
    pub impersonate_groups: Option<Vec<String>>,
    /// Whether OIDC tokens are written back to their kubeconfig after a refresh. They are unless this is false.
    #[schemars(extend("x-env" = ["K8S_AUTH_PERSIST_CONFIG"]))]
    pub persist_config: Option<bool>,
    /// Whether the answer of the kubeconfig's credential plugin serves the later tasks of the playbook run, until it
    /// expires or is refused. Without this option it does for the plugins of AWS, Azure and Google Cloud, since a new
    /// login shows in their files. Set it to true for another plugin if the playbook does not change who is signed in.
    ///
    /// It is kept in Ansible's temporary folder on the controller. A task on a managed host always runs the plugin.
    #[schemars(extend("x-env" = ["K8S_AUTH_CACHE_CREDENTIALS"]))]
    pub cache_credentials: Option<bool>,
    /// Whether connections to the cluster stay open for the later tasks of the playbook run, which spares each task two
    /// round trips. They do unless this is false.
    ///
    /// A small process on the controller holds them, and ends with the run. A task on a managed host opens its own.
    #[schemars(extend("x-env" = ["K8S_AUTH_KEEP_CONNECTIONS"]))]
    pub keep_connections: Option<bool>,
    #[serde(flatten)]
    pub limits: RequestLimits,
    /// Whether `~/.kube/config` or a service account comes first. It is not an option: the Helm modules and the kubectl
    /// connection set it, so as to choose the cluster that helm and kubectl would.
    #[serde(skip)]
    pub order: Order,
    /// The name that the server's certificate must bear. It is not an option: it comes from helm's variable or
    /// kubectl's flag.
    #[serde(skip)]
    pub server_name: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct RequestLimits {
    /// The seconds that one request, or a credential plugin, may take.
    #[schemars(range(min = 1), extend("x-env" = ["K8S_AUTH_REQUEST_TIMEOUT"], "default" = REQUEST_TIMEOUT))]
    pub request_timeout: u32,
    /// How often a request is sent again after throttling, a server error or a lost connection.
    #[schemars(range(max = 100), extend("x-env" = ["K8S_AUTH_RETRIES"], "default" = RETRIES))]
    retries: u32,
}

impl Default for RequestLimits {
    fn default() -> Self {
        Self { request_timeout: REQUEST_TIMEOUT, retries: RETRIES }
    }
}

impl From<RequestLimits> for Policy {
    fn from(RequestLimits { request_timeout, retries }: RequestLimits) -> Self {
        Self { timeout: Duration::from_secs(request_timeout.into()), retries }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct ProxyHeaders {
    /// `user:password`, sent as `Proxy-Authorization`.
    #[schemars(extend("x-env" = ["K8S_AUTH_PROXY_HEADERS_PROXY_BASIC_AUTH"], "x-empty" = "omit", "writeOnly" = true))]
    pub proxy_basic_auth: Option<String>,
    /// `user:password`, sent as `Authorization`.
    #[schemars(extend("x-env" = ["K8S_AUTH_PROXY_HEADERS_BASIC_AUTH"], "x-empty" = "omit", "writeOnly" = true))]
    pub basic_auth: Option<String>,
    /// Sent as `User-Agent`.
    #[schemars(extend("x-env" = ["K8S_AUTH_PROXY_HEADERS_USER_AGENT"], "x-empty" = "omit"))]
    pub user_agent: Option<String>,
}

impl Connection {
    /// The engine, signed in to the cluster.
    pub async fn open(self, task: &Task, access: Access) -> Result<Engine> {
        let policy = self.limits.into();
        let settings = settings::of(self, task, access)?;
        Engine::connect(&settings, policy, access, task).await
    }

    /// How a manifest is fetched from a URL: with the cluster's timeout, retries and `validate_certs`.
    pub fn downloads(&self) -> Downloads {
        Downloads { verify: self.validate_certs != Some(false), policy: self.limits.into() }
    }
}
