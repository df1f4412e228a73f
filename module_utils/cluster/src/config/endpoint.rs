//! The server and the identity of a task: the chosen context with the options laid over it.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use http::Uri;
use task::{PlaybookRun, Task};
use text::url::redact_url;

use super::choice::{self, NotConfigured};
use super::entry::Entry;
use super::kubeconfig::{self, KubeContext};
use super::proxy::Proxy;
use super::settings::{Kubeconfig, Settings};
use super::{misplaced, overrides, trace, url};

/// How a server's certificate is checked.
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
    pub(crate) cache_credentials: Option<bool>,
    pub(crate) keep_connections: bool,
    pub(crate) playbook_run: Option<PlaybookRun>,
}

impl Endpoint {
    /// Reads the kubeconfig and traces what it has found. It contacts no API server.
    pub fn resolve(settings: &Settings, task: &Task) -> Result<Self> {
        check_options(settings, task)?;
        let KubeContext { mut cluster, mut user, namespace, origin } = choice::choose(settings, task)?;
        overrides::apply_to_cluster(&mut cluster, settings, task)?;
        overrides::apply_to_user(&mut user, settings)?;
        if settings.passes_kubeconfig_on
            && let Some(Kubeconfig::Paths(paths)) = &settings.kubeconfig
            // A vaulted file would be of no use to the plugin.
            && !paths.split(':').any(|path| settings.carried_files.contains_key(path))
        {
            kubeconfig::pass_to_plugin(&mut user.fields, paths);
        }
        let server = cluster.get("server").ok_or(NotConfigured)?;
        if settings.host.is_none() {
            misplaced::check_address("The server address", server, task)?;
        }
        let (url, login) = url::of_server(server)?;
        if let Some((name, password)) = &login {
            task.conceal(name);
            task.conceal(password);
        }
        let trust = Trust {
            verify: cluster.fields["insecure-skip-tls-verify"] != true,
            authorities: cluster.bytes("certificate-authority")?,
            server_name: cluster.get("tls-server-name").map(str::to_owned),
        };
        let named_proxy = settings.proxy.as_deref().or(cluster.get("proxy-url"));
        if let Some(proxy) = named_proxy {
            misplaced::check_address("The proxy", proxy, task)?;
        }
        let proxy = Proxy::choose(&url, named_proxy, settings.no_proxy.as_deref(), &settings.proxy_headers)?;
        let mut endpoint = Self {
            url,
            namespace,
            cluster,
            user,
            login,
            trust,
            proxy,
            persist_config: settings.persist_config,
            cache_credentials: settings.cache_credentials,
            keep_connections: settings.keep_connections,
            playbook_run: settings.playbook_run.clone(),
        };
        if url::travels_in_clear(&endpoint.url, endpoint.proxy.as_ref().map(|proxy| &proxy.url)) {
            endpoint.keep_credentials_off_the_network(settings)?;
        }
        trace::endpoint(&endpoint, &origin, settings, task);
        Ok(endpoint)
    }

    /// Over plain HTTP, only a credential that the task itself gives is sent.
    fn keep_credentials_off_the_network(&mut self, settings: &Settings) -> Result<()> {
        let has_login_of_kubeconfig = self.login.is_some() && settings.host.is_none();
        let has_credential_of_kubeconfig = self.user.has_header_credential() && !settings.has_header_credential();
        if !has_login_of_kubeconfig && !has_credential_of_kubeconfig {
            return Ok(());
        }
        ensure!(
            settings.host.is_some(),
            "The kubeconfig's credentials are not sent to {}, since anyone on the way could read them; use https://, \
             or for a server that needs none, such as kubectl proxy, a user without credentials",
            redact_url(&self.host())
        );
        // The credentials are meant for the kubeconfig's own server, and kubectl leaves them out as well.
        self.user.remove_header_credentials();
        Ok(())
    }

    /// The server's URL as people write it.
    pub fn host(&self) -> String {
        url::shown(&self.url)
    }

    /// The file of the trusted CA certificates, unless they are embedded or the system's.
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
        let is_on_this_machine = self.proxy.is_none() && url::is_loopback(&self.url);
        !is_on_this_machine && self.cluster.fields["disable-compression"] != true
    }
}

/// Refuses a secret in the wrong option, before any message can quote it.
fn check_options(settings: &Settings, task: &Task) -> Result<()> {
    let files =
        [("ca_cert", &settings.ca_cert), ("client_cert", &settings.client_cert), ("client_key", &settings.client_key)];
    for (option, given) in files {
        // The action plugin has found a carried file already.
        if let Some(given) = given
            && !settings.carried_files.contains_key(given)
        {
            misplaced::check_path(option, given, Path::new(given))?;
        }
    }
    if let Some(host) = &settings.host {
        misplaced::check_address("host", host, task)?;
    }
    // The server would quote these in its refusal.
    if let Some(user) = &settings.impersonate_user {
        misplaced::check_name("impersonate_user", "a name", user)?;
    }
    for group in &settings.impersonate_groups {
        misplaced::check_name("impersonate_groups", "names", group)?;
    }
    Ok(())
}
