//! Which cluster to reach, and as whom.

use std::time::Duration;

use anyhow::{Result, bail};
use cluster::{Kubeconfig, Order, PlaybookRun, Policy, Settings};
use raw_module::Task;
use reconcile::select::Downloads;
use reconcile::{Access, Engine};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::empty::non_empty;

const REQUEST_TIMEOUT: u32 = 30;
const RETRIES: u32 = 5;

#[derive(Default, Deserialize, JsonSchema)]
pub struct Connection {
    /// The path of a kubeconfig, several paths apart by colons, or the configuration itself as a dictionary.
    ///
    /// Without it a Pod's service account is used, or else `KUBECONFIG`, or else `~/.kube/config`.
    /// None of these is read when `host` comes with its own credentials.
    #[schemars(extend("x-env" = ["K8S_AUTH_KUBECONFIG"], "format" = "path"))]
    pub kubeconfig: Option<Value>,
    /// The kubeconfig context to use in place of the current one.
    #[schemars(extend("x-env" = ["K8S_AUTH_CONTEXT"]))]
    pub context: Option<String>,
    /// The URL of the API server.
    #[schemars(extend("x-env" = ["K8S_AUTH_HOST"]))]
    pub host: Option<String>,
    /// A bearer token.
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
    #[schemars(extend("x-aliases" = ["ssl_ca_cert"], "format" = "path"))]
    pub ca_cert: Option<String>,
    /// A PEM file with a client certificate.
    #[schemars(extend("x-env" = ["K8S_AUTH_CLIENT_CERT", "K8S_AUTH_CERT_FILE"]))]
    #[schemars(extend("x-aliases" = ["cert_file"], "format" = "path"))]
    pub client_cert: Option<String>,
    /// A PEM file with the key of `client_cert`.
    #[schemars(extend("x-env" = ["K8S_AUTH_CLIENT_KEY", "K8S_AUTH_KEY_FILE"]))]
    #[schemars(extend("x-aliases" = ["key_file"], "format" = "path"))]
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
    #[schemars(extend("x-env" = ["K8S_AUTH_NO_PROXY"]))]
    pub no_proxy: Option<String>,
    /// Headers to send to an HTTP proxy.
    pub proxy_headers: Option<ProxyHeaders>,
    /// The user to act as.
    #[schemars(extend("x-env" = ["K8S_AUTH_IMPERSONATE_USER"]))]
    pub impersonate_user: Option<String>,
    /// The groups to act as, with `impersonate_user`.
    #[schemars(extend("x-env" = ["K8S_AUTH_IMPERSONATE_GROUPS"]))]
    pub impersonate_groups: Option<Vec<String>>,
    /// Whether OIDC tokens are written back to their kubeconfig after a refresh.
    #[schemars(extend("x-env" = ["K8S_AUTH_PERSIST_CONFIG"]))]
    pub persist_config: Option<bool>,
    #[serde(flatten)]
    pub credential_cache: CredentialCache,
    #[serde(flatten)]
    pub patience: Patience,
    /// No option: it is set where helm or kubectl would have chosen the cluster.
    #[serde(skip)]
    pub order: Order,
    /// No option: helm and kubectl have a setting for it.
    #[serde(skip)]
    pub server_name: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct CredentialCache {
    /// Whether the answer of the kubeconfig's credential plugin serves the later tasks of the playbook run, until it
    /// expires or is refused. With `false` the task runs the plugin itself, and keeps nothing.
    ///
    /// It is kept in Ansible's temporary folder on the controller. A task on a managed host always runs the plugin.
    #[schemars(extend("x-env" = ["K8S_AUTH_CACHE_CREDENTIALS"], "default" = true))]
    cache_credentials: bool,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct Patience {
    /// The seconds that one request, or a credential plugin, may take.
    #[schemars(range(min = 1), extend("x-env" = ["K8S_AUTH_REQUEST_TIMEOUT"], "default" = REQUEST_TIMEOUT))]
    pub request_timeout: u32,
    /// How often a request is sent again after throttling, a server error or a lost connection.
    #[schemars(range(max = 100), extend("x-env" = ["K8S_AUTH_RETRIES"], "default" = RETRIES))]
    retries: u32,
}

impl Default for Patience {
    fn default() -> Self {
        Self { request_timeout: REQUEST_TIMEOUT, retries: RETRIES }
    }
}

impl From<Patience> for Policy {
    fn from(Patience { request_timeout, retries }: Patience) -> Self {
        Self { timeout: Duration::from_secs(request_timeout.into()), retries }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct ProxyHeaders {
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
        let policy = self.patience.into();
        Engine::connect(&self.settings(task, access)?, policy, access, task).await
    }

    pub(super) fn settings(self, task: &Task, access: Access) -> Result<Settings> {
        // An empty option that would be passed over whatever it held puts no deletion at risk.
        let unless = |is_passed_over: bool| if is_passed_over { Access::Read } else { access };
        let token = access.chosen("api_key", self.api_key, task)?;
        let headers = self.proxy_headers.unwrap_or_default();
        let mut settings = Settings {
            kubeconfig: None,
            context: None,
            host: access.chosen("host", self.host, task)?,
            username: unless(token.is_some()).chosen("username", self.username, task)?,
            password: unless(token.is_some()).chosen("password", self.password, task)?,
            token,
            ca_cert: unless(self.validate_certs == Some(false)).chosen("ca_cert", self.ca_cert, task)?,
            client_cert: access.chosen("client_cert", self.client_cert, task)?,
            client_key: access.chosen("client_key", self.client_key, task)?,
            validate_certs: self.validate_certs,
            server_name: self.server_name,
            passes_kubeconfig_on: false,
            order: self.order,
            proxy: access.chosen("proxy", self.proxy, task)?,
            no_proxy: non_empty(self.no_proxy),
            proxy_headers: cluster::ProxyHeaders {
                proxy_basic_auth: non_empty(headers.proxy_basic_auth),
                basic_auth: non_empty(headers.basic_auth),
                user_agent: non_empty(headers.user_agent),
            },
            impersonate_user: access.chosen("impersonate_user", self.impersonate_user, task)?,
            impersonate_groups: groups(self.impersonate_groups.unwrap_or_default(), access, task)?,
            persist_config: self.persist_config.unwrap_or_default(),
            writes: access != Access::Read,
            carried_files: task.carried_files().clone(),
            playbook_run: PlaybookRun::deserialize(task.context("run"))
                .ok()
                .filter(|_| self.credential_cache.cache_credentials),
        };
        let access = unless(settings.needs_no_kubeconfig());
        // Other empty variables get a warning alone, since playbooks that work with kubernetes.core have them.
        let has_empty_variable = std::env::var("K8S_AUTH_CONTEXT").is_ok_and(|name| name.trim().is_empty());
        if access == Access::Delete && self.context.is_none() && has_empty_variable {
            access.found_empty("K8S_AUTH_CONTEXT", task)?;
        }
        settings.context = access.chosen("context", self.context, task)?;
        if let Some(given) = self.kubeconfig {
            settings.kubeconfig = kubeconfig(given)?;
            if settings.kubeconfig.is_none() {
                access.found_empty("kubeconfig", task)?;
            }
        }
        Ok(settings)
    }

    /// A URL that is not the cluster's is fetched with the same deadlines and checks.
    pub fn downloads(&self) -> Downloads {
        Downloads { verify: self.validate_certs != Some(false), policy: self.patience.into() }
    }
}

/// An empty list says that there are no groups. An empty text arrives as a list of one.
fn groups(given: Vec<String>, access: Access, task: &Task) -> Result<Vec<String>> {
    let groups: Vec<_> = given.iter().filter(|group| !group.trim().is_empty()).cloned().collect();
    if groups.len() < given.len() {
        let what = if groups.is_empty() { "impersonate_groups" } else { "An item of impersonate_groups" };
        access.found_empty(what, task)?;
    }
    Ok(groups)
}

/// `None` for one that is empty.
pub fn kubeconfig(given: Value) -> Result<Option<Kubeconfig>> {
    let document = match given {
        Value::Object(_) => given,
        Value::String(text) if text.trim().is_empty() => return Ok(None),
        Value::String(text) if raw_module::is_document(&text) => {
            manifest::load("kubeconfig", text.as_bytes())?.documents.into_iter().next().unwrap_or_default()
        }
        Value::String(paths) => return Ok(Some(Kubeconfig::Paths(paths))),
        Value::Array(_) => bail!("kubeconfig must be a path or a dictionary, not a list; join paths with colons"),
        _ => bail!("kubeconfig must be a path or a dictionary"),
    };
    Ok((document != json!({})).then_some(Kubeconfig::Inline(document)))
}
