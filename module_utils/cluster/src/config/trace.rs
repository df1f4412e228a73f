//! The lines of the trace that say which cluster and identity a task uses, and where each came from.

use manifest::{items, text};
use task::{Task, trace};
use text::url::redact_url;

use super::auth_method::AuthMethod;
use super::endpoint::Endpoint;
use super::entry::Entry;
use super::kubeconfig::{self, Origin};
use super::settings::Settings;

/// Traces `endpoint`, which `settings` have laid over a context from `origin`.
pub fn endpoint(endpoint: &Endpoint, origin: &Origin, settings: &Settings, task: &Task) {
    let sources = Sources { endpoint, origin, settings, task };
    trace!("Cluster: {}", sources.cluster());
    if endpoint.proxy.is_some() {
        trace!("Proxy: {}", sources.proxy());
    }
    trace!("Identity: {}", sources.identity());
    if endpoint.user.get("as").is_some() {
        trace!("Impersonation: {}", sources.impersonation());
    }
}

struct Sources<'a> {
    endpoint: &'a Endpoint,
    origin: &'a Origin,
    settings: &'a Settings,
    task: &'a Task,
}

impl Sources<'_> {
    fn cluster(&self) -> String {
        let source = match (&self.settings.host, self.origin) {
            (Some(_), _) => self.option("host"),
            (None, Origin::Context(name)) => {
                let chosen_by =
                    if self.settings.context.is_some() { self.option("context") } else { "current-context".into() };
                format!("{}, by the context {name} ({chosen_by})", self.entry("cluster", &self.endpoint.cluster))
            }
            (None, Origin::InCluster | Origin::Options) => "the in-cluster configuration".into(),
        };
        format!("{}, from {source}", redact_url(&self.endpoint.host()))
    }

    fn proxy(&self) -> String {
        let source = if self.settings.proxy.is_some() {
            self.option("proxy")
        } else if self.endpoint.cluster.get("proxy-url").is_some() {
            "the kubeconfig's proxy-url".into()
        } else {
            format!("the variable {}_PROXY", self.endpoint.url.scheme_str().unwrap_or_default().to_uppercase())
        };
        format!("{}, from {source}", self.endpoint.proxy_url().unwrap_or_default().trim_end_matches('/'))
    }

    /// The kind of each credential. A username is left out, since an Ansible operator's is a secret.
    fn identity(&self) -> String {
        let user = &self.endpoint.user;
        let mut credentials = Vec::new();
        if user.has_file("client-certificate") {
            let source = self.user_field("client_cert", self.settings.client_cert.is_some());
            credentials.push(format!("client certificate, from {source}"));
        }
        if let Some(method) = AuthMethod::of(user) {
            credentials.push(self.auth_method(&method));
        } else if self.endpoint.login.is_some() {
            credentials.push("username and password, from the server's URL".into());
        }
        if credentials.is_empty() { "anonymous".into() } else { credentials.join("; ") }
    }

    fn auth_method(&self, method: &AuthMethod) -> String {
        let kind = match method {
            AuthMethod::Token => "token".into(),
            AuthMethod::Basic => "username and password".into(),
            AuthMethod::TokenFile => "token file".into(),
            AuthMethod::Plugin => format!("credential plugin {}", text(&self.endpoint.user.fields["exec"]["command"])),
            AuthMethod::Provider(name) => format!("auth-provider {name}"),
        };
        let source = match method {
            AuthMethod::Token => self.user_field("api_key", self.settings.token.is_some()),
            AuthMethod::Basic => self.user_field("username", self.settings.username.is_some()),
            AuthMethod::TokenFile | AuthMethod::Plugin | AuthMethod::Provider(_) => self.user(),
        };
        format!("{kind}, from {source}")
    }

    fn impersonation(&self) -> String {
        let user = &self.endpoint.user;
        let source = self.user_field("impersonate_user", self.settings.impersonate_user.is_some());
        let mut line = format!("user {}, from {source}", user.text("as"));
        let groups: Vec<_> = items(&user.fields["as-groups"]).iter().map(text).collect();
        if !groups.is_empty() {
            let source = self.user_field("impersonate_groups", !self.settings.impersonate_groups.is_empty());
            line += &format!("; groups {}, from {source}", groups.join(", "));
        }
        line
    }

    /// The source of a field of the user: `option` if that is given, and otherwise the context's user.
    fn user_field(&self, option: &str, is_given: bool) -> String {
        if is_given { self.option(option) } else { self.user() }
    }

    fn user(&self) -> String {
        match self.origin {
            Origin::InCluster => "the Pod's service account".into(),
            Origin::Context(_) | Origin::Options => self.entry("user", &self.endpoint.user),
        }
    }

    fn option(&self, option: &str) -> String {
        match self.task.variable_for(option) {
            Some(variable) => format!("the variable {variable}"),
            None => format!("the option {option}"),
        }
    }

    /// A kubeconfig's `cluster` or `user`, with its file and what has named that file.
    fn entry(&self, kind: &str, entry: &Entry) -> String {
        let file = match &entry.file {
            Some(path) => path.display().to_string(),
            None => "an inline kubeconfig".into(),
        };
        let named_by = if self.settings.kubeconfig.is_some() {
            self.option("kubeconfig")
        } else if kubeconfig::variable().is_some() {
            "the variable KUBECONFIG".into()
        } else {
            "the default".into()
        };
        format!("the {kind} {} in {file} ({named_by})", entry.name)
    }
}
