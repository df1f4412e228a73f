//! Chooses the server and the identity: options, then in-cluster credentials, then kubeconfig files.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use base64::prelude::*;
use http::Uri;
use serde_json::json;

use super::kubeconfig::{self, Entry, KubeContext};
use super::pasted;
use super::proxy::{self, Proxy};
use super::settings::{Kubeconfig, Order, PlaybookRun, Settings};
use super::url::{self, LOOPBACK, redact_url};
use crate::observer::Observer;

const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// The error where nothing names a server.
#[derive(Debug)]
pub struct NotConfigured;

impl fmt::Display for NotConfigured {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(
            "No cluster is configured: set kubeconfig, or host with credentials, or KUBECONFIG, or create ~/.kube/config",
        )
    }
}

impl std::error::Error for NotConfigured {}

/// Which servers to believe.
#[derive(Clone)]
pub struct Trust {
    pub verify: bool,
    /// PEM certificates; without them, the system's.
    pub authorities: Option<Vec<u8>>,
    /// The name to expect in place of the URL's host.
    pub server_name: Option<String>,
}

impl Trust {
    /// The trust of any program on this machine, for a server that is not the cluster.
    pub fn system(verify: bool) -> Self {
        Self { verify, authorities: None, server_name: None }
    }
}

/// Where a task connects, and as whom: the options resolved against the machine.
pub struct Endpoint {
    /// The server.
    pub url: Uri,
    /// The namespace that the context names, if it names one.
    pub namespace: Option<String>,
    pub(crate) cluster: Entry,
    pub(crate) user: Entry,
    /// The user and password that the server's URL held, as an Ansible operator's does.
    pub(crate) login: Option<(String, String)>,
    pub(crate) trust: Trust,
    pub(crate) proxy: Option<Proxy>,
    pub(crate) persist_config: bool,
    pub(crate) playbook_run: Option<PlaybookRun>,
}

impl Endpoint {
    pub(crate) fn resolve(settings: &Settings, observer: &dyn Observer) -> Result<Self> {
        check_options(settings)?;
        let KubeContext { mut cluster, mut user, namespace } = choose_context(settings, observer)?;
        override_cluster(&mut cluster, settings, observer)?;
        override_user(&mut user, settings)?;
        if let (true, Some(Kubeconfig::Paths(paths))) = (settings.passes_kubeconfig_on, &settings.kubeconfig)
            // A vaulted file would be of no use to it.
            && !paths.split(':').any(|path| settings.carried_files.contains_key(path))
        {
            kubeconfig::tell_plugin(&mut user.fields, paths);
        }
        let server = cluster.get("server").ok_or(NotConfigured)?;
        pasted::check_address("The server address", server, observer)?;
        let (url, login) = server_url(server)?;
        if let Some((name, password)) = &login {
            observer.conceal(name);
            observer.conceal(password);
        }
        let trust = Trust {
            verify: cluster.fields["insecure-skip-tls-verify"] != true,
            authorities: cluster.bytes("certificate-authority")?,
            server_name: cluster.get("tls-server-name").map(str::to_owned),
        };
        let named_proxy = settings.proxy.as_deref().or(cluster.get("proxy-url"));
        named_proxy.iter().try_for_each(|proxy| pasted::check_address("The proxy", proxy, observer))?;
        let proxy = Proxy::choose(&url, named_proxy, settings.no_proxy.as_deref(), &settings.proxy_headers)?;
        let (persist_config, playbook_run) = (settings.persist_config, settings.playbook_run.clone());
        Ok(Self { url, namespace, cluster, user, login, trust, proxy, persist_config, playbook_run })
    }

    /// The server's URL as people write it.
    pub fn host(&self) -> String {
        url::shown(&self.url)
    }

    /// The file of the authorities that are trusted, unless they are embedded or the system's.
    pub fn ca_file(&self) -> Option<PathBuf> {
        self.cluster.path("certificate-authority")
    }

    /// The file of the client certificate, unless there is none or it is embedded.
    pub fn certificate_file(&self) -> Option<PathBuf> {
        self.user.path("client-certificate")
    }

    /// The user of basic authentication, unless it is the one in the server's URL, which may be a token.
    pub fn username(&self) -> Option<&str> {
        self.user.get("username").filter(|name| self.login.as_ref().is_none_or(|(in_url, _)| in_url != name))
    }

    /// Whether a password is set for basic authentication.
    pub fn has_password(&self) -> bool {
        self.user.get("password").is_some()
    }

    /// The proxy's URL, without its login.
    pub fn proxy_url(&self) -> Option<String> {
        self.proxy.as_ref().map(|proxy| redact_url(&proxy.url.to_string()))
    }

    /// Whether the server's certificate is checked.
    pub fn verifies_server(&self) -> bool {
        self.trust.verify
    }

    /// Whether to ask for compressed answers. On loopback, compressing costs more than it saves.
    pub(crate) fn wants_compression(&self) -> bool {
        let is_on_this_machine = self.proxy.is_none() && proxy::bypasses(LOOPBACK, &self.url);
        !is_on_this_machine && self.cluster.fields["disable-compression"] != true
    }
}

fn check_options(settings: &Settings) -> Result<()> {
    let files =
        [("ca_cert", &settings.ca_cert), ("client_cert", &settings.client_cert), ("client_key", &settings.client_key)];
    for (option, given) in files {
        given.iter().try_for_each(|given| pasted::check_path(option, given, Path::new(given)))?;
    }
    settings.host.iter().try_for_each(|host| pasted::refuse_pasted("host", "a URL", host))?;
    // The server would quote these in its refusal.
    settings.impersonate_user.iter().try_for_each(|user| pasted::refuse_pasted("impersonate_user", "a name", user))?;
    settings.impersonate_groups.iter().try_for_each(|group| pasted::refuse_pasted("impersonate_groups", "names", group))
}

fn choose_context(settings: &Settings, observer: &dyn Observer) -> Result<KubeContext> {
    if settings.needs_no_kubeconfig() {
        return Ok(KubeContext {
            cluster: known_cluster(settings, observer).unwrap_or_default(),
            ..KubeContext::default()
        });
    }
    let asks_for_kubeconfig = settings.kubeconfig.is_some() || settings.context.is_some();
    if asks_for_kubeconfig {
        return kubeconfig::choose_context(settings, observer);
    }
    let account = || in_cluster(Path::new(SERVICE_ACCOUNT), |name| std::env::var(name).ok());
    if settings.order == Order::AccountFirst
        && let Some(context) = account()
    {
        return Ok(context);
    }
    let chosen = kubeconfig::choose_context(settings, observer)?;
    Ok(if chosen.cluster.get("server").is_some() { chosen } else { account().unwrap_or(chosen) })
}

/// kubectl and helm take the authority of a `host` from the kubeconfig, also where the credentials are given.
fn known_cluster(settings: &Settings, observer: &dyn Observer) -> Option<Entry> {
    if settings.order == Order::AccountFirst {
        return None;
    }
    let cluster = kubeconfig::choose_context(settings, observer).ok()?.cluster;
    let is_host = cluster.text("server").trim_end_matches('/') == settings.host.as_deref()?.trim_end_matches('/');
    is_host.then_some(cluster)
}

fn in_cluster(account: &Path, variable: impl Fn(&str) -> Option<String>) -> Option<KubeContext> {
    let host = variable("KUBERNETES_SERVICE_HOST").filter(|host| !host.is_empty())?;
    let port = variable("KUBERNETES_SERVICE_PORT").filter(|port| !port.is_empty())?;
    let token = Some(account.join("token")).filter(|token| token.exists())?;
    let host = if host.contains(':') { format!("[{host}]") } else { host };
    let entry = |fields| Entry { name: "in-cluster".into(), fields, file: None };
    Some(KubeContext {
        cluster: entry(
            json!({"server": format!("https://{host}:{port}"), "certificate-authority": account.join("ca.crt")}),
        ),
        user: entry(json!({"tokenFile": token})),
        namespace: std::fs::read_to_string(account.join("namespace")).ok().map(|name| name.trim().into()),
    })
}

fn override_cluster(cluster: &mut Entry, settings: &Settings, observer: &dyn Observer) -> Result<()> {
    if let Some(host) = &settings.host {
        cluster.set("server", host.as_str());
    }
    if let Some(name) = &settings.server_name {
        cluster.set("tls-server-name", name.as_str());
    }
    // As in kubectl, to name an authority is to ask for the check, whatever the kubeconfig says.
    if let Some(validate) = settings.validate_certs.or(settings.ca_cert.is_some().then_some(true)) {
        cluster.set("insecure-skip-tls-verify", !validate);
    }
    if settings.ca_cert.is_some() && settings.validate_certs == Some(false) {
        observer.warn("ca_cert is not used, because validate_certs is false.".into());
    }
    override_file(cluster, "certificate-authority", settings.ca_cert.as_deref(), settings)
}

fn override_user(user: &mut Entry, settings: &Settings) -> Result<()> {
    if settings.token.is_some() || settings.username.is_some() {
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
        if let Some(value) = value {
            user.set(field, value.as_str());
        }
    }
    if !settings.impersonate_groups.is_empty() {
        ensure!(user.get("as").is_some(), "impersonate_groups needs impersonate_user");
        user.set("as-groups", settings.impersonate_groups.clone());
    }
    override_file(user, "client-certificate", settings.client_cert.as_deref(), settings)?;
    override_file(user, "client-key", settings.client_key.as_deref(), settings)?;
    Ok(())
}

fn override_file(entry: &mut Entry, field: &str, path: Option<&str>, settings: &Settings) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    if let Some(contents) = settings.carried_files.get(path) {
        entry.set(field, ());
        entry.set(&format!("{field}-data"), BASE64_STANDARD.encode(contents));
        return Ok(());
    }
    host::vault::refuse_file(Path::new(path))?;
    // Absolute, since the entry's own paths are relative to its kubeconfig.
    entry.set(field, std::path::absolute(path).unwrap_or_else(|_| PathBuf::from(path)).to_string_lossy());
    entry.set(&format!("{field}-data"), ());
    Ok(())
}

/// The URL without its login, and the login.
fn server_url(server: &str) -> Result<(Uri, Option<(String, String)>)> {
    let server = server.trim();
    let shown = redact_url(server);
    let (login, address) = url::take_login(server);
    let complete = if address.contains("://") { address } else { format!("https://{address}") };
    let url = url::parse(&complete).with_context(|| format!("The server address {shown}"))?;
    ensure!(url.host().is_some_and(|host| !host.is_empty()), "The server address {shown} names no host");
    ensure!(
        matches!(url.scheme_str(), Some("http" | "https")),
        "The server address {shown} must begin with https:// or http://"
    );
    Ok((url, login))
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
        let context = in_cluster(account.path(), variables).unwrap();
        assert_eq!(
            (context.cluster.text("server"), context.namespace.as_deref()),
            ("https://[fd00::1]:443", Some("shop"))
        );
    }
}
