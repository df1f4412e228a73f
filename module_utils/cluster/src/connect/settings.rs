//! Chooses the server and the identity: options, then in-cluster credentials, then kubeconfig files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use http::Uri;
use manifest::text;
use serde_json::{Value, json};

use super::kubeconfig::{self, Entry, Selection};
use super::proxy::Proxy;
use super::tls::Trust;
use crate::client::Observer;
use crate::download::redact_url;
use crate::retry::Policy;

const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// Connection options as given. An empty text means that the option was not.
#[derive(Default)]
pub struct Settings {
    /// Where to find clusters, users and contexts.
    pub kubeconfig: Option<Kubeconfig>,
    /// The context to use in place of the current one.
    pub context: String,
    /// The server's URL.
    pub host: String,
    /// A bearer token.
    pub token: String,
    /// The user of basic authentication.
    pub username: String,
    /// Its password.
    pub password: String,
    /// The path of the certificates to trust.
    pub ca_cert: String,
    /// The path of a client certificate.
    pub client_cert: String,
    /// The path of its key.
    pub client_key: String,
    /// Whether to check the server's certificate.
    pub validate_certs: Option<bool>,
    /// A proxy's URL.
    pub proxy: String,
    /// Hosts to reach without a proxy.
    pub no_proxy: String,
    /// What to tell the proxy.
    pub proxy_headers: ProxyHeaders,
    /// The user to act as.
    pub impersonate_user: String,
    /// The groups to act as.
    pub impersonate_groups: Vec<String>,
    /// Whether a refreshed token is written back to its kubeconfig.
    pub persist_config: bool,
    /// Deadlines and retries.
    pub policy: Policy,
    /// Whether the task may write, and so must be sure of its cluster.
    pub writes: bool,
    /// Whether writes are only tried out.
    pub dry_run: bool,
    /// Contents to use in place of the files at these paths.
    pub carried_files: BTreeMap<String, Vec<u8>>,
}

/// The `kubeconfig` option.
pub enum Kubeconfig {
    /// Paths, apart by colons.
    Paths(String),
    /// The configuration itself.
    Inline(Value),
}

/// Headers for an HTTP proxy.
#[derive(Clone, Default)]
pub struct ProxyHeaders {
    /// `user:password` for `Proxy-Authorization`.
    pub proxy_basic_auth: String,
    /// `user:password` for `Authorization`.
    pub basic_auth: String,
    /// `User-Agent`.
    pub user_agent: String,
}

/// Where a task connects, and as whom: the options resolved against the machine.
pub struct Endpoint {
    /// The server.
    pub url: Uri,
    /// The namespace that the context names, if it names one.
    pub namespace: Option<String>,
    pub(crate) cluster: Entry,
    pub(crate) user: Entry,
    pub(crate) trust: Trust,
    pub(crate) proxy: Option<Proxy>,
    pub(crate) persist_config: bool,
}

impl Endpoint {
    pub(crate) fn resolve(settings: &Settings, observer: &dyn Observer) -> Result<Self> {
        let Selection { mut cluster, mut user, namespace } = select(settings, observer)?;
        override_cluster(&mut cluster, settings);
        override_user(&mut user, settings)?;
        ensure!(
            !cluster.text("server").is_empty(),
            "No cluster is configured: set kubeconfig, or host with credentials, or KUBECONFIG, or create ~/.kube/config"
        );
        let url = server_url(cluster.text("server"))?;
        let trust = Trust {
            verify: cluster.fields["insecure-skip-tls-verify"] != true,
            authorities: cluster.bytes("certificate-authority")?,
            server_name: cluster.text("tls-server-name").into(),
        };
        let named = [settings.proxy.as_str(), cluster.text("proxy-url")].into_iter().find(|url| !url.is_empty());
        let proxy = Proxy::choose(&url, named, &settings.no_proxy, &settings.proxy_headers)?;
        Ok(Self { url, namespace, cluster, user, trust, proxy, persist_config: settings.persist_config })
    }

    /// The server's URL as people write it.
    pub fn host(&self) -> String {
        self.url.to_string().trim_end_matches('/').to_owned()
    }

    /// How the connection is made, without any secret, under the names that kubernetes.core reports.
    pub fn summary(&self) -> Value {
        let given = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        json!({
            "host": self.host(),
            "ssl_ca_cert": self.cluster.path("certificate-authority"),
            "cert_file": self.user.path("client-certificate"),
            "username": given(self.user.text("username")),
            "password": given(self.user.text("password")).map(|_| "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"),
            "proxy": self.proxy.as_ref().map(|proxy| redact_url(&proxy.url.to_string())),
            "verify_ssl": self.trust.verify,
        })
    }
}

fn select(settings: &Settings, observer: &dyn Observer) -> Result<Selection> {
    let both = |one: &str, other: &str| !one.is_empty() && !other.is_empty();
    let has_credentials = !settings.token.is_empty()
        || both(&settings.username, &settings.password)
        || both(&settings.client_cert, &settings.client_key);
    if has_credentials && !settings.host.is_empty() {
        return Ok(Selection::default());
    }
    let asks_for_kubeconfig = settings.kubeconfig.is_some() || !settings.context.is_empty();
    match in_cluster(Path::new(SERVICE_ACCOUNT), |name| std::env::var(name).ok()) {
        Some(selection) if !asks_for_kubeconfig => Ok(selection),
        _ => kubeconfig::select(settings, observer),
    }
}

fn in_cluster(account: &Path, variable: impl Fn(&str) -> Option<String>) -> Option<Selection> {
    let host = variable("KUBERNETES_SERVICE_HOST").filter(|host| !host.is_empty())?;
    let port = variable("KUBERNETES_SERVICE_PORT").filter(|port| !port.is_empty())?;
    let token = Some(account.join("token")).filter(|token| token.exists())?;
    let host = if host.contains(':') { format!("[{host}]") } else { host };
    let entry = |fields| Entry { name: "in-cluster".into(), fields, file: None };
    Some(Selection {
        cluster: entry(
            json!({"server": format!("https://{host}:{port}"), "certificate-authority": account.join("ca.crt")}),
        ),
        user: entry(json!({"tokenFile": token})),
        namespace: std::fs::read_to_string(account.join("namespace")).ok().map(|name| name.trim().into()),
    })
}

fn override_cluster(cluster: &mut Entry, settings: &Settings) {
    if !settings.host.is_empty() {
        cluster.set("server", settings.host.as_str());
    }
    if let Some(validate) = settings.validate_certs {
        cluster.set("insecure-skip-tls-verify", !validate);
    }
    override_file(cluster, "certificate-authority", &settings.ca_cert);
}

fn override_user(user: &mut Entry, settings: &Settings) -> Result<()> {
    if !settings.token.is_empty() || !settings.username.is_empty() {
        // Otherwise the kubeconfig's way of signing in would silently win.
        for field in ["token", "tokenFile", "exec", "auth-provider", "username", "password"] {
            user.set(field, ());
        }
    }
    for (field, value) in [
        ("token", &settings.token),
        ("username", &settings.username),
        ("password", &settings.password),
        ("as", &settings.impersonate_user),
    ] {
        if !value.is_empty() {
            user.set(field, value.as_str());
        }
    }
    if !settings.impersonate_groups.is_empty() {
        ensure!(!text(&user.fields["as"]).is_empty(), "impersonate_groups needs impersonate_user");
        user.set("as-groups", settings.impersonate_groups.clone());
    }
    override_file(user, "client-certificate", &settings.client_cert);
    override_file(user, "client-key", &settings.client_key);
    Ok(())
}

fn override_file(entry: &mut Entry, field: &str, path: &str) {
    if !path.is_empty() {
        // Absolute, since the entry's own paths are relative to its kubeconfig.
        entry.set(field, std::path::absolute(path).unwrap_or_else(|_| PathBuf::from(path)).to_string_lossy());
        entry.set(&format!("{field}-data"), ());
    }
}

fn server_url(server: &str) -> Result<Uri> {
    let server = server.trim();
    let complete = if server.contains("://") { server.to_owned() } else { format!("https://{server}") };
    let shown = redact_url(server);
    let url: Uri = complete.parse().with_context(|| format!("The server address {shown} is not a URL"))?;
    let host = url
        .host()
        .filter(|host| !host.is_empty())
        .ok_or_else(|| anyhow!("The server address {shown} names no host"))?;
    if !matches!(url.scheme_str(), Some("http" | "https")) {
        bail!("The server address {shown} must begin with https:// or http://");
    }
    ensure!(
        url.authority().is_some_and(|authority| authority.as_str().starts_with(host)),
        "The server address {shown} holds a user; give username and password instead"
    );
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn in_cluster_credentials_need_the_variables_and_the_token() {
        let account = tempfile::tempdir().unwrap();
        let variables = |name: &str| Some(if name.ends_with("HOST") { "fd00::1" } else { "443" }.to_owned());
        assert!(in_cluster(account.path(), variables).is_none());
        std::fs::write(account.path().join("token"), "t").unwrap();
        std::fs::write(account.path().join("namespace"), "shop\n").unwrap();
        assert!(in_cluster(account.path(), |_| None).is_none());
        let selection = in_cluster(account.path(), variables).unwrap();
        assert_eq!(
            (selection.cluster.text("server"), selection.namespace.as_deref()),
            ("https://[fd00::1]:443", Some("shop"))
        );
    }
}
