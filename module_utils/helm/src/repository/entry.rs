//! One entry of helm's `repositories.yaml`.

use manifest::to_text;
use serde_json::{Value, json};
use task::Task;

use crate::login::Login;

/// A repository. What is `None` stays as it is stored.
#[derive(Clone, Default, PartialEq)]
pub struct Repository {
    /// Its URL, with no final slash and no login.
    pub url: String,
    pub(crate) login: Option<Login>,
    pub(crate) pass_credentials: Option<bool>,
    pub(crate) skip_tls_checks: Option<bool>,
    pub(crate) ca_file: Option<String>,
    pub(crate) cert_file: Option<String>,
    pub(crate) key_file: Option<String>,
}

impl Repository {
    /// A `login` beats the one that `url` may hold.
    pub fn new(
        url: &str,
        login: Option<Login>,
        pass_credentials: Option<bool>,
        skip_tls_checks: Option<bool>,
        task: &Task,
    ) -> Self {
        let (in_url, url) = Login::take_from(url.trim_end_matches('/'), task);
        login.iter().for_each(|login| login.conceal(task));
        Self { url, login: login.or(in_url), pass_credentials, skip_tls_checks, ..Self::default() }
    }

    pub(super) fn from_entry(entry: &Value, task: &Task) -> Self {
        let text = |field: &str| Some(&entry[field]).filter(|value| !value.is_null() && **value != "").map(to_text);
        let flag = |field: &str| Some(entry[field] == true);
        // helm sends no login that lacks either part.
        let login = text("username").zip(text("password")).map(|(username, password)| Login { username, password });
        let url = text("url").unwrap_or_default();
        Self {
            ca_file: text("caFile"),
            cert_file: text("certFile"),
            key_file: text("keyFile"),
            ..Self::new(&url, login, flag("pass_credentials_all"), flag("insecure_skip_tls_verify"), task)
        }
    }

    pub(crate) fn to_entry(&self, name: &str) -> Value {
        let (url, username, password) = match &self.login {
            Some(token) if token.is_token() => (token.put_into(&self.url), "", ""),
            Some(login) => (self.url.clone(), &*login.username, &*login.password),
            None => (self.url.clone(), "", ""),
        };
        json!({
            "name": name,
            "url": url,
            "username": username,
            "password": password,
            "pass_credentials_all": self.pass_credentials.unwrap_or_default(),
            "insecure_skip_tls_verify": self.skip_tls_checks.unwrap_or_default(),
            "caFile": self.ca_file.as_deref().unwrap_or_default(),
            "certFile": self.cert_file.as_deref().unwrap_or_default(),
            "keyFile": self.key_file.as_deref().unwrap_or_default(),
        })
    }

    /// This one, with what it leaves open taken from `stored`.
    pub(crate) fn over(self, stored: &Self) -> Self {
        Self {
            url: self.url,
            login: self.login.or_else(|| stored.login.clone()),
            pass_credentials: self.pass_credentials.or(stored.pass_credentials),
            skip_tls_checks: self.skip_tls_checks.or(stored.skip_tls_checks),
            ca_file: self.ca_file.or_else(|| stored.ca_file.clone()),
            cert_file: self.cert_file.or_else(|| stored.cert_file.clone()),
            key_file: self.key_file.or_else(|| stored.key_file.clone()),
        }
    }
}
