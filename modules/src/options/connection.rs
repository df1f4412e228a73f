//! Which cluster to reach, and as whom.

use std::time::Duration;

use anyhow::{Result, bail};
use cluster::{Kubeconfig, Policy, Settings};
use raw_module::Task;
use reconcile::Engine;
use reconcile::select::Downloads;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::access::Access;
use super::empty::non_empty;

#[derive(Deserialize, JsonSchema)]
pub struct Connection {
    /// The path of a kubeconfig, several paths apart by colons, or the configuration itself as a dictionary.
    ///
    /// Without it a Pod's service account is used, or else `KUBECONFIG`, or else `~/.kube/config`.
    /// None of these is read when `host` comes with its own credentials.
    #[schemars(extend("x-env" = ["K8S_AUTH_KUBECONFIG"], "format" = "path"))]
    kubeconfig: Option<Value>,
    /// The kubeconfig context to use in place of the current one.
    #[schemars(extend("x-env" = ["K8S_AUTH_CONTEXT"]))]
    context: Option<String>,
    /// The URL of the API server.
    #[schemars(extend("x-env" = ["K8S_AUTH_HOST"]))]
    host: Option<String>,
    /// A bearer token.
    #[schemars(extend("x-env" = ["K8S_AUTH_API_KEY"], "writeOnly" = true))]
    api_key: Option<String>,
    /// The user for HTTP basic authentication.
    #[schemars(extend("x-env" = ["K8S_AUTH_USERNAME"]))]
    username: Option<String>,
    /// The password that goes with `username`.
    #[schemars(extend("x-env" = ["K8S_AUTH_PASSWORD"], "writeOnly" = true))]
    password: Option<String>,
    /// A PEM file of the authorities that the server's certificate is checked against.
    #[schemars(extend("x-env" = ["K8S_AUTH_CA_CERT", "K8S_AUTH_SSL_CA_CERT"]))]
    #[schemars(extend("x-aliases" = ["ssl_ca_cert"], "format" = "path"))]
    ca_cert: Option<String>,
    /// A PEM file with a client certificate.
    #[schemars(extend("x-env" = ["K8S_AUTH_CLIENT_CERT", "K8S_AUTH_CERT_FILE"]))]
    #[schemars(extend("x-aliases" = ["cert_file"], "format" = "path"))]
    client_cert: Option<String>,
    /// A PEM file with the key of `client_cert`.
    #[schemars(extend("x-env" = ["K8S_AUTH_CLIENT_KEY", "K8S_AUTH_KEY_FILE"]))]
    #[schemars(extend("x-aliases" = ["key_file"], "format" = "path"))]
    client_key: Option<String>,
    /// Whether to check the server's certificate. It is checked unless the kubeconfig says otherwise.
    #[schemars(extend("x-env" = ["K8S_AUTH_VALIDATE_CERTS", "K8S_AUTH_VERIFY_SSL"]))]
    #[schemars(extend("x-aliases" = ["verify_ssl"]))]
    validate_certs: Option<bool>,
    /// The URL of an HTTP, HTTPS or SOCKS5 proxy. It beats the kubeconfig's `proxy-url`, which beats `HTTPS_PROXY`.
    #[schemars(extend("x-env" = ["K8S_AUTH_PROXY"]))]
    proxy: Option<String>,
    /// Hosts, domains, addresses and networks to reach without a proxy, apart by commas.
    #[schemars(extend("x-env" = ["K8S_AUTH_NO_PROXY"]))]
    no_proxy: Option<String>,
    /// Headers to send to an HTTP proxy.
    proxy_headers: Option<ProxyHeaders>,
    /// The user to act as.
    #[schemars(extend("x-env" = ["K8S_AUTH_IMPERSONATE_USER"]))]
    impersonate_user: Option<String>,
    /// The groups to act as, with `impersonate_user`.
    #[schemars(extend("x-env" = ["K8S_AUTH_IMPERSONATE_GROUPS"]))]
    impersonate_groups: Option<Vec<String>>,
    /// Whether OIDC tokens are written back to their kubeconfig after a refresh.
    #[schemars(extend("x-env" = ["K8S_AUTH_PERSIST_CONFIG"]))]
    persist_config: Option<bool>,
    /// The seconds that one request, or a credential plugin, may take.
    #[schemars(range(min = 1), extend("x-env" = ["K8S_AUTH_REQUEST_TIMEOUT"], "default" = 30))]
    request_timeout: u32,
    /// How often a request is sent again after throttling, a server error or a lost connection.
    #[schemars(range(max = 100), extend("x-env" = ["K8S_AUTH_RETRIES"], "default" = 5))]
    retries: u32,
}

#[derive(Default, Deserialize, JsonSchema)]
struct ProxyHeaders {
    /// `user:password`, sent as `Proxy-Authorization`.
    #[schemars(extend("x-env" = ["K8S_AUTH_PROXY_HEADERS_PROXY_BASIC_AUTH"], "writeOnly" = true))]
    proxy_basic_auth: Option<String>,
    /// `user:password`, sent as `Authorization`.
    #[schemars(extend("x-env" = ["K8S_AUTH_PROXY_HEADERS_BASIC_AUTH"], "writeOnly" = true))]
    basic_auth: Option<String>,
    /// Sent as `User-Agent`.
    #[schemars(extend("x-env" = ["K8S_AUTH_PROXY_HEADERS_USER_AGENT"]))]
    user_agent: Option<String>,
}

impl Connection {
    /// The engine, signed in to the cluster.
    pub async fn open(self, task: &Task, access: Access) -> Result<Engine> {
        let policy = self.policy();
        let headers = self.proxy_headers.unwrap_or_default();
        let settings = Settings {
            kubeconfig: self.kubeconfig.filter(|given| given != "").map(kubeconfig).transpose()?,
            context: access.chosen("context", self.context, task)?,
            host: non_empty(self.host),
            token: non_empty(self.api_key),
            username: non_empty(self.username),
            password: non_empty(self.password),
            ca_cert: non_empty(self.ca_cert),
            client_cert: non_empty(self.client_cert),
            client_key: non_empty(self.client_key),
            validate_certs: self.validate_certs,
            proxy: non_empty(self.proxy),
            no_proxy: non_empty(self.no_proxy),
            proxy_headers: cluster::ProxyHeaders {
                proxy_basic_auth: non_empty(headers.proxy_basic_auth),
                basic_auth: non_empty(headers.basic_auth),
                user_agent: non_empty(headers.user_agent),
            },
            impersonate_user: non_empty(self.impersonate_user),
            impersonate_groups: self.impersonate_groups.unwrap_or_default(),
            persist_config: self.persist_config.unwrap_or_default(),
            writes: access != Access::Read,
            carried_files: task.carried_files().clone(),
        };
        Engine::connect(&settings, policy, access, task).await
    }

    /// A URL that is not the cluster's is fetched with the same deadlines and checks.
    pub fn downloads(&self) -> Downloads {
        Downloads { verify: self.validate_certs != Some(false), policy: self.policy() }
    }

    fn policy(&self) -> Policy {
        Policy { timeout: Duration::from_secs(self.request_timeout.into()), retries: self.retries }
    }
}

fn kubeconfig(given: Value) -> Result<Kubeconfig> {
    match given {
        Value::Object(_) => Ok(Kubeconfig::Inline(given)),
        Value::String(text) if raw_module::is_document(&text) => Ok(Kubeconfig::Inline(
            manifest::load("kubeconfig", text.as_bytes())?.documents.into_iter().next().unwrap_or_default(),
        )),
        Value::String(paths) => Ok(Kubeconfig::Paths(paths)),
        _ => bail!("kubeconfig must be a path or a dictionary"),
    }
}
