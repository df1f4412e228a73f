//! Connection options as they were given.

use std::collections::BTreeMap;

use serde_json::Value;
use task::PlaybookRun;

/// Which cluster to reach, and as whom. No text in it is empty: what was not given is `None`.
#[derive(Default)]
pub struct Settings {
    /// Where to find clusters, users and contexts.
    pub kubeconfig: Option<Kubeconfig>,
    /// The name of the option or the variable that gives an empty kubeconfig, in a task that writes.
    pub empty_kubeconfig: Option<String>,
    /// The context to use in place of the current one.
    pub context: Option<String>,
    /// The server's URL.
    pub host: Option<String>,
    /// The variable that `host` came from, where the task itself names a kubeconfig or a context.
    pub host_variable: Option<String>,
    /// A bearer token.
    pub token: Option<String>,
    /// The user of basic authentication.
    pub username: Option<String>,
    /// The password of basic authentication.
    pub password: Option<String>,
    /// The path of the certificates to trust.
    pub ca_cert: Option<String>,
    /// The path of a client certificate.
    pub client_cert: Option<String>,
    /// The path of the client certificate's key.
    pub client_key: Option<String>,
    /// Whether to check the server's certificate.
    pub validate_certs: Option<bool>,
    /// The name to expect in the server's certificate, in place of the URL's host.
    pub server_name: Option<String>,
    /// A proxy's URL.
    pub proxy: Option<String>,
    /// Hosts to reach without a proxy.
    pub no_proxy: Option<String>,
    /// Headers for the proxy.
    pub proxy_headers: ProxyHeaders,
    /// The user to impersonate.
    pub impersonate_user: Option<String>,
    /// The groups to impersonate.
    pub impersonate_groups: Vec<String>,
    /// Whether a refreshed token is written back to its kubeconfig.
    pub persist_config: bool,
    /// Whether a credential plugin's credential serves later tasks. `None` leaves it to the kind of plugin.
    pub cache_credentials: Option<bool>,
    /// Whether connections stay open for the later tasks of `playbook_run`.
    pub keep_connections: bool,
    /// Whether a credential plugin finds the path in `kubeconfig` as `KUBECONFIG`, as it does under helm.
    pub passes_kubeconfig_on: bool,
    /// Whether a Pod's service account or the default kubeconfig comes first.
    pub order: Order,
    /// Whether the task may write, and so must be sure of its cluster.
    pub writes: bool,
    /// Contents to use in place of the files at these paths.
    pub carried_files: BTreeMap<String, Vec<u8>>,
    /// The run, where the task can share credentials and connections with its other tasks.
    pub playbook_run: Option<PlaybookRun>,
}

impl Settings {
    /// Whether the task has a token or a user for the header `Authorization`.
    pub(crate) fn has_header_credential(&self) -> bool {
        self.token.is_some() || self.username.is_some()
    }

    /// Whether the task has a credential of its own, or a user to impersonate.
    pub fn names_a_user(&self) -> bool {
        self.has_header_credential() || self.client_cert.is_some() || self.impersonate_user.is_some()
    }

    /// Whether `host` comes with its own credentials, so that no kubeconfig is read.
    pub fn needs_no_kubeconfig(&self) -> bool {
        let has_credentials = self.token.is_some()
            || (self.username.is_some() && self.password.is_some())
            || (self.client_cert.is_some() && self.client_key.is_some());
        has_credentials && self.host.is_some()
    }
}

/// Where to look for what the options leave out. Each module follows the client that it uses in kubernetes.core,
/// so that a playbook goes on reaching the same cluster.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Order {
    /// As the Python client: a Pod's service account beats `~/.kube/config`.
    #[default]
    InClusterFirst,
    /// As kubectl and helm: the service account counts only where that file names no server.
    KubeconfigFirst,
}

/// The `kubeconfig` option.
pub enum Kubeconfig {
    /// Paths, separated by colons.
    Paths(String),
    /// The configuration itself.
    Inline(Value),
}

/// Headers for an HTTP proxy.
#[derive(Clone, Default)]
pub struct ProxyHeaders {
    /// `user:password` for `Proxy-Authorization`.
    pub proxy_basic_auth: Option<String>,
    /// `user:password` for `Authorization`.
    pub basic_auth: Option<String>,
    /// `User-Agent`.
    pub user_agent: Option<String>,
}
