//! Describes an endpoint as a kubeconfig, so that another program reaches the same server as the same user.

use std::path::PathBuf;

use base64::prelude::*;
use manifest::{Object, items, text};
use serde_json::{Value, json};

use super::endpoint::Endpoint;
use super::entry::Entry;
use super::proxy::{self, Proxy};
use super::{kubeconfig, url};

/// A kubeconfig with one context, which may lie anywhere.
pub struct Exported {
    /// The kubeconfig's contents.
    pub document: Value,
    /// A kubeconfig that is to follow this one in `KUBECONFIG`, because it holds the user.
    pub file_of_user: Option<PathBuf>,
    /// The value for `NO_PROXY`, if the server is reached directly. A kubeconfig cannot say so, and `HTTPS_PROXY`
    /// would apply.
    pub no_proxy: Option<String>,
}

impl Exported {
    /// The name of the one context.
    pub const CONTEXT: &str = "ferrokube-task";
}

impl Endpoint {
    /// The server, the user and the namespace as they were resolved. `token` is the one that the task signed in with.
    pub fn export(&self, token: Option<&str>) -> Exported {
        let mut cluster = portable(&self.cluster, &["certificate-authority"]);
        if !self.cluster.text("server").contains("://") {
            cluster["server"] = self.host().into();
        }
        // client-go refuses a CA beside insecure-skip-tls-verify.
        if !self.trust.verify {
            cluster.mapping_at(&[]).retain(|field, _| !field.starts_with("certificate-authority"));
        }
        cluster["proxy-url"] = self.proxy.as_ref().map(Proxy::for_kubeconfig).into();
        let mut user = portable(&self.user, &["client-certificate", "client-key", "tokenFile"]);
        let plugin = text(&self.user.fields["exec"]["command"]);
        if plugin.contains('/') {
            user["exec"]["command"] = absolute(self.user.resolve(plugin));
        }
        // A credential plugin would inherit a KUBECONFIG that names the export alone.
        kubeconfig::pass_to_plugin(&mut user, &own_kubeconfig_variable());

        let name = Exported::CONTEXT;
        let file_of_user = self.file_that_keeps_tokens(token);
        // With no such file, the other program would use up the refresh token, and its successor would be lost.
        if file_of_user.is_none()
            && let Some(token) = token
            && user.remove_at(&["auth-provider"]).is_some()
        {
            user["token"] = token.into();
        }
        let user_name = if file_of_user.is_some() { &self.user.name } else { name };
        let context = json!({"cluster": name, "user": user_name, "namespace": self.namespace});
        let document = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "contexts": [{"name": name, "context": context}],
            "clusters": [{"name": name, "cluster": cluster}],
            "users": [{"name": name, "user": user}],
        });
        let no_proxy = if self.proxy.is_none() { Some(proxy::no_proxy_with(&self.url)) } else { None };
        Exported { document, file_of_user, no_proxy }
    }

    /// A kubeconfig that signs in to this server with `token` alone, and names no file.
    pub fn kubeconfig_for(&self, user: &str, namespace: &str, token: &str) -> Value {
        let name = url::bare_host(&self.url);
        let name = if self.cluster.name.is_empty() { name } else { &self.cluster.name };
        let authorities = self.trust.authorities.as_ref().filter(|_| self.trust.verify);
        let mut cluster = json!({
            "server": self.host(),
            "certificate-authority-data": authorities.map(|pem| BASE64_STANDARD.encode(certificates_in(pem))),
            "insecure-skip-tls-verify": (!self.trust.verify).then_some(true),
            "tls-server-name": self.trust.server_name,
            "proxy-url": self.cluster.get("proxy-url").map(text::url::redact_url),
        });
        cluster.mapping_at(&[]).retain(|_, value| !value.is_null());
        let context = format!("{user}@{name}");
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": context,
            "contexts": [{"name": context, "context": {"cluster": name, "user": context, "namespace": namespace}}],
            "clusters": [{"name": name, "cluster": cluster}],
            "users": [{"name": context, "user": {"token": token}}],
        })
    }

    /// The kubeconfig from which the other program is to take an OIDC user.
    ///
    /// A refresh token may be good for one use, so the next must be saved in the user's own file, not in a copy.
    fn file_that_keeps_tokens(&self, token: Option<&str>) -> Option<PathBuf> {
        if !self.persist_config || !self.user.fields["auth-provider"].is_object() {
            return None;
        }
        let file = self.user.file.as_ref()?;
        // A vaulted file does not parse.
        let document = kubeconfig::parse(file, &host::file::read(file).ok()?).ok()??;
        let stored = &items(&document["users"]).iter().find(|user| user["name"] == self.user.name)?["user"];
        // The other program would take the whole user from that file, without what the task has laid over it.
        let is_unchanged = ["as", "as-groups"].iter().all(|field| stored[field] == self.user.fields[field]);
        // A file that could not be written lacks the newest tokens.
        let is_current = token.is_none_or(|token| stored["auth-provider"]["config"]["id-token"] == token);
        if is_unchanged && is_current { Some(file.clone()) } else { None }
    }
}

/// The certificates in `pem`. People keep a client's key in the same file as its CA.
fn certificates_in(pem: &[u8]) -> String {
    let blocks = pem::parse_many(pem).unwrap_or_default();
    let certificates: Vec<_> = blocks.into_iter().filter(|block| block.tag() == "CERTIFICATE").collect();
    pem::encode_many_config(&certificates, pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF))
}

/// The value of `KUBECONFIG` that leads to what a child process of the task would find by itself.
fn own_kubeconfig_variable() -> String {
    kubeconfig::variable().unwrap_or_else(|| host::account::expand_home(kubeconfig::DEFAULT_PATH))
}

/// The fields of `entry` that are set, with its `paths` made absolute.
fn portable(entry: &Entry, paths: &[&str]) -> Value {
    let mut fields = entry.fields.clone();
    fields.mapping_at(&[]).retain(|_, value| !value.is_null());
    for field in paths {
        if let Some(path) = entry.path(field) {
            fields[field] = absolute(path);
        }
    }
    fields
}

fn absolute(path: PathBuf) -> Value {
    std::path::absolute(&path).unwrap_or(path).to_string_lossy().into()
}
