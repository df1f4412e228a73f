//! Turns the connection options into settings. A write is refused where an empty option or variable would let it fall
//! back on another cluster or user.

use anyhow::{Result, bail};
use cluster::{Kubeconfig, ProxyHeaders, Settings};
use manifest::items;
use raw_module::is_blank;
use reconcile::Access;
use serde_json::{Value, json};
use task::Task;

use super::connection::Connection;
use super::empty::check_option;

/// The last step before a task reaches for its cluster, by which it has told `task` of the secrets in its input.
pub fn of(options: Connection, task: &Task, access: Access) -> Result<Settings> {
    let kubeconfig = options.kubeconfig.clone().map(parse_kubeconfig).transpose()?;
    if let Some(Some(Kubeconfig::Inline(document))) = &kubeconfig {
        task.display.keep_out_of_item(|| items(&document["users"]).iter().map(|entry| entry["user"].clone()).collect());
    }
    task.display.note_secrets_known();

    let mut settings = Settings {
        validate_certs: options.validate_certs,
        server_name: options.server_name.clone(),
        order: options.order,
        persist_config: options.persist_config.unwrap_or(true),
        cache_credentials: options.cache_credentials,
        writes: access != Access::Read,
        carried_files: task.carried_files().clone(),
        playbook_run: task.context().run.clone(),
        ..Settings::default()
    };
    let given = Given { options, task, access };
    given.set_user(&mut settings)?;
    given.set_cluster(&mut settings, kubeconfig)?;
    given.set_route(&mut settings)?;
    Ok(settings)
}

struct Given<'a> {
    options: Connection,
    task: &'a Task,
    access: Access,
}

impl Given<'_> {
    /// A credential of the task's own beats one of another kind from a variable, so that only one is sent.
    fn set_user(&self, settings: &mut Settings) -> Result<()> {
        let Connection { api_key, username, password, client_cert, client_key, .. } = &self.options;
        let has_own_token = self.is_own("api_key", api_key);
        let has_own_login = self.is_own("username", username) || self.is_own("password", password);
        let has_own_certificate = self.is_own("client_cert", client_cert) || self.is_own("client_key", client_key);
        let has_own = has_own_token || has_own_login || has_own_certificate;
        // Beside a token, the others change nothing by being empty.
        let beside_token = if has_value(api_key) { Access::Read } else { self.access };
        if has_own_token || !has_own {
            settings.token = self.chosen("api_key", api_key, self.access)?;
        }
        if has_own_login || !has_own {
            settings.username = self.chosen("username", username, beside_token)?;
            settings.password = self.chosen("password", password, beside_token)?;
        }
        if has_own_certificate || !has_own {
            settings.client_cert = self.chosen("client_cert", client_cert, beside_token)?;
            settings.client_key = self.chosen("client_key", client_key, beside_token)?;
        }
        settings.impersonate_user = self.chosen("impersonate_user", &self.options.impersonate_user, self.access)?;
        settings.impersonate_groups = self.groups()?;
        Ok(())
    }

    /// `kubeconfig` is `Some(None)` where it is given and empty.
    fn set_cluster(&self, settings: &mut Settings, kubeconfig: Option<Option<Kubeconfig>>) -> Result<()> {
        let Connection { host, context, .. } = &self.options;
        let has_own_kubeconfig = matches!(kubeconfig, Some(Some(_))) && self.task.variable_for("kubeconfig").is_none();
        let names_cluster = has_own_kubeconfig || (has_value(context) && self.is_own("context", context));
        // A variable for the host could not lead such a task elsewhere, so neither can an empty one.
        if host.is_some() || !names_cluster {
            settings.host = self.chosen("host", host, self.access)?;
        }
        if names_cluster && settings.host.is_some() {
            settings.host_variable = self.task.variable_for("host");
        }

        let access = if settings.needs_no_kubeconfig() { Access::Read } else { self.access };
        // With a value, the task's own context would have been checked against a host from a variable.
        let guards_host = self.is_own("context", context) && !self.is_own("host", host);
        settings.context = self.chosen("context", context, if guards_host { self.access } else { access })?;
        let empty = match kubeconfig {
            Some(Some(given)) => {
                settings.kubeconfig = Some(given);
                return Ok(());
            }
            Some(None) => {
                only_if_deleting(access).found_empty("kubeconfig", self.task)?;
                Some("kubeconfig".into())
            }
            None => self.task.variable_for("kubeconfig").or_else(empty_kubeconfig_variable),
        };
        // Roles pass an empty one to mean the machine's own, and on a machine with one cluster that is safe.
        if access != Access::Read {
            settings.empty_kubeconfig = empty;
        }
        Ok(())
    }

    /// These say how the server is reached, and not which.
    fn set_route(self, settings: &mut Settings) -> Result<()> {
        let Self { options, task, access } = self;
        let access = only_if_deleting(access);
        let for_authority = if options.validate_certs == Some(false) { Access::Read } else { access };
        settings.ca_cert = check_option("ca_cert", options.ca_cert, for_authority, task)?;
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

    /// An empty list says that there are no groups. An empty text arrives as a list of one.
    fn groups(&self) -> Result<Vec<String>> {
        let Some(given) = &self.options.impersonate_groups else {
            self.refuse_empty_variable("impersonate_groups", self.access)?;
            return Ok(Vec::new());
        };
        let groups: Vec<_> = given.iter().filter(|group| !is_blank(group)).cloned().collect();
        if groups.len() < given.len() {
            let what = if groups.is_empty() { "impersonate_groups" } else { "An item of impersonate_groups" };
            self.access.found_empty(what, self.task)?;
        }
        Ok(groups)
    }

    /// Whether the task itself gives `option`, and no variable.
    fn is_own(&self, option: &str, value: &Option<String>) -> bool {
        value.is_some() && self.task.variable_for(option).is_none()
    }

    fn chosen(&self, option: &str, value: &Option<String>, access: Access) -> Result<Option<String>> {
        if value.is_none() {
            self.refuse_empty_variable(option, access)?;
        }
        check_option(option, value.clone(), access, self.task)
    }

    /// For an `option` without a value. A read has been warned of its variable already.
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

fn empty_kubeconfig_variable() -> Option<String> {
    std::env::var("KUBECONFIG").is_ok_and(|paths| is_blank(&paths)).then(|| "KUBECONFIG".into())
}

/// `None` for one that is empty.
fn parse_kubeconfig(given: Value) -> Result<Option<Kubeconfig>> {
    let document = match given {
        Value::Object(_) => given,
        Value::String(text) if is_blank(&text) => return Ok(None),
        Value::String(text) if raw_module::is_document(&text) => {
            manifest::load("kubeconfig", text.as_bytes())?.documents.into_iter().next().unwrap_or_default()
        }
        Value::String(paths) => return Ok(Some(Kubeconfig::Paths(paths))),
        Value::Array(_) => bail!("kubeconfig must be a path or a dictionary, not a list; join paths with colons"),
        _ => bail!("kubeconfig must be a path or a dictionary"),
    };
    Ok((document != json!({})).then_some(Kubeconfig::Inline(document)))
}
