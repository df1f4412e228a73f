//! Turns the connection options into settings. A write is refused where an empty option or variable would let it fall
//! back on another cluster or user.

use anyhow::{Result, bail};
use cluster::{Kubeconfig, ProxyHeaders, Settings};
use manifest::items;
use reconcile::Access;
use serde_json::{Value, json};
use task::Task;
use text::is_blank;

use super::connection::Connection;
use super::empty::check_option;

/// The settings that `options` give.
///
/// This is the last step before a task connects, so the module must have told `task` of the secrets in its input.
pub fn of(options: Connection, task: &Task, access: Access) -> Result<Settings> {
    let kubeconfig = KubeconfigOption::parse(options.kubeconfig.clone())?;
    if let KubeconfigOption::Given(Kubeconfig::Inline(document)) = &kubeconfig {
        task.display.keep_out_of_item(|| items(&document["users"]).iter().map(|entry| entry["user"].clone()).collect());
    }
    task.display.note_secrets_known();

    let mut settings = Settings {
        validate_certs: options.validate_certs,
        server_name: options.server_name.clone(),
        order: options.order,
        persist_config: options.persist_config.unwrap_or(true),
        cache_credentials: options.cache_credentials,
        keep_connections: options.keep_connections.unwrap_or(true),
        writes: access != Access::Read,
        carried_files: task.carried_files().clone(),
        playbook_run: task.context().run.clone(),
        ..Settings::default()
    };
    let resolver = Resolver { options, task, access };
    resolver.set_user(&mut settings)?;
    resolver.set_cluster(&mut settings, kubeconfig)?;
    resolver.set_transport(&mut settings)?;
    Ok(settings)
}

/// Judges each connection option by what the task does. An empty option that would not be used anyway is judged with
/// `Access::Read`, so that it only warns.
struct Resolver<'a> {
    options: Connection,
    task: &'a Task,
    access: Access,
}

impl Resolver<'_> {
    /// Sets the credentials and the impersonation.
    ///
    /// A credential of the task's own beats one of another kind from a variable, so that only one is sent.
    fn set_user(&self, settings: &mut Settings) -> Result<()> {
        let Connection { api_key, username, password, client_cert, client_key, .. } = &self.options;
        let has_own_token = self.is_own("api_key", api_key);
        let has_own_login = self.is_own("username", username) || self.is_own("password", password);
        let has_own_certificate = self.is_own("client_cert", client_cert) || self.is_own("client_key", client_key);
        let has_own = has_own_token || has_own_login || has_own_certificate;
        // A token identifies the user by itself, so beside one it is harmless that the other credentials are empty.
        let other_access = if has_value(api_key) { Access::Read } else { self.access };
        if has_own_token || !has_own {
            settings.token = self.checked("api_key", api_key, self.access)?;
        }
        if has_own_login || !has_own {
            settings.username = self.checked("username", username, other_access)?;
            settings.password = self.checked("password", password, other_access)?;
        }
        if has_own_certificate || !has_own {
            settings.client_cert = self.checked("client_cert", client_cert, other_access)?;
            settings.client_key = self.checked("client_key", client_key, other_access)?;
        }
        settings.impersonate_user = self.checked("impersonate_user", &self.options.impersonate_user, self.access)?;
        settings.impersonate_groups = self.groups()?;
        Ok(())
    }

    /// Sets `host`, `context` and `kubeconfig`. The credentials must be set, since they may make a kubeconfig needless.
    fn set_cluster(&self, settings: &mut Settings, kubeconfig: KubeconfigOption) -> Result<()> {
        let Connection { host, context, .. } = &self.options;
        let has_own_kubeconfig =
            matches!(kubeconfig, KubeconfigOption::Given(_)) && self.task.variable_for("kubeconfig").is_none();
        let names_cluster = has_own_kubeconfig || (has_value(context) && self.is_own("context", context));
        // K8S_AUTH_HOST cannot lead a write away from the cluster that the task names, so an empty one is harmless.
        if host.is_some() || !names_cluster {
            settings.host = self.checked("host", host, self.access)?;
        }
        if names_cluster && settings.host.is_some() {
            settings.host_variable = self.task.variable_for("host");
        }

        let access = if settings.needs_no_kubeconfig() { Access::Read } else { self.access };
        // A context of the task's own would have been checked against a host from a variable, so an empty one matters
        // even where no kubeconfig is needed.
        let guards_host = self.is_own("context", context) && !self.is_own("host", host);
        let context_access = if guards_host { self.access } else { access };
        settings.context = self.checked("context", context, context_access)?;
        let empty_source = match kubeconfig {
            KubeconfigOption::Given(given) => {
                settings.kubeconfig = Some(given);
                return Ok(());
            }
            KubeconfigOption::Empty => {
                only_if_deleting(access).found_empty("kubeconfig", self.task)?;
                Some("kubeconfig".into())
            }
            KubeconfigOption::Omitted => self.task.variable_for("kubeconfig").or_else(empty_kubeconfig_variable),
        };
        // Roles pass an empty kubeconfig to mean the machine's own. That is safe on a machine with one cluster, which
        // only the crate `cluster` can tell.
        if access != Access::Read {
            settings.empty_kubeconfig = empty_source;
        }
        Ok(())
    }

    /// Sets the certificate authority and the proxy. They say how the server is reached and not which, so an empty one
    /// stops only a deletion.
    fn set_transport(self, settings: &mut Settings) -> Result<()> {
        let Self { options, task, access } = self;
        let access = only_if_deleting(access);
        let ca_access = if options.validate_certs == Some(false) { Access::Read } else { access };
        settings.ca_cert = check_option("ca_cert", options.ca_cert, ca_access, task)?;
        settings.proxy = check_option("proxy", options.proxy, access, task)?;
        settings.no_proxy = options.no_proxy;
        let headers = options.proxy_headers.unwrap_or_default();
        settings.proxy_headers = ProxyHeaders {
            proxy_basic_auth: headers.proxy_basic_auth,
            basic_auth: headers.basic_auth,
            user_agent: headers.user_agent,
        };
        Ok(())
    }

    /// The groups to impersonate. An empty list says that there are none, while an empty text arrives as a list of one.
    fn groups(&self) -> Result<Vec<String>> {
        let Some(given) = &self.options.impersonate_groups else {
            self.refuse_empty_variable("impersonate_groups", self.access)?;
            return Ok(Vec::new());
        };
        let groups: Vec<_> = given.iter().filter(|group| !is_blank(group)).cloned().collect();
        if groups.len() < given.len() {
            let what = if groups.is_empty() { "impersonate_groups" } else { "An entry of impersonate_groups" };
            self.access.found_empty(what, self.task)?;
        }
        Ok(groups)
    }

    /// Whether the task itself gives `option`, and no variable.
    fn is_own(&self, option: &str, value: &Option<String>) -> bool {
        value.is_some() && self.task.variable_for(option).is_none()
    }

    /// The value of `option`, once neither it nor its variable has been refused for being empty.
    fn checked(&self, option: &str, value: &Option<String>, access: Access) -> Result<Option<String>> {
        if value.is_none() {
            self.refuse_empty_variable(option, access)?;
        }
        check_option(option, value.clone(), access, self.task)
    }

    /// Refuses a write if the variable of an `option` without a value is set and empty. raw_module has warned a read.
    fn refuse_empty_variable(&self, option: &str, access: Access) -> Result<()> {
        match self.task.variable_for(option) {
            Some(variable) if access != Access::Read => access.found_empty(&variable, self.task),
            Some(_) | None => Ok(()),
        }
    }
}

/// The access by which an empty option stops a deletion, and gives any other task a warning.
fn only_if_deleting(access: Access) -> Access {
    if access == Access::Delete { access } else { Access::Read }
}

fn has_value(option: &Option<String>) -> bool {
    option.as_ref().is_some_and(|text| !is_blank(text))
}

/// The name `KUBECONFIG`, if that variable is set and empty.
fn empty_kubeconfig_variable() -> Option<String> {
    let paths = std::env::var("KUBECONFIG").ok()?;
    if is_blank(&paths) { Some("KUBECONFIG".into()) } else { None }
}

/// What the task gives for `kubeconfig`.
enum KubeconfigOption {
    Omitted,
    /// A blank text, or `{}`.
    Empty,
    Given(Kubeconfig),
}

impl KubeconfigOption {
    fn parse(option: Option<Value>) -> Result<Self> {
        let Some(given) = option else { return Ok(Self::Omitted) };
        let document = match given {
            Value::Object(_) => given,
            Value::String(text) if is_blank(&text) => return Ok(Self::Empty),
            Value::String(text) if raw_module::is_document(&text) => {
                manifest::load("kubeconfig", text.as_bytes())?.documents.into_iter().next().unwrap_or_default()
            }
            Value::String(paths) => return Ok(Self::Given(Kubeconfig::Paths(paths))),
            Value::Array(_) => bail!("kubeconfig must be a path or a dictionary, not a list; join paths with colons"),
            _ => bail!("kubeconfig must be a path or a dictionary"),
        };
        Ok(if document == json!({}) { Self::Empty } else { Self::Given(Kubeconfig::Inline(document)) })
    }
}
