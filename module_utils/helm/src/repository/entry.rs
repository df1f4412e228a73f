//! One entry of helm's `repositories.yaml`.

use manifest::to_text;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use task::Task;

use crate::login::Login;

/// A chart repository. When one is written, a setting that is `None` stays as it is stored.
#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
pub struct Repository {
    /// The repository's URL, with no final slash and no login.
    pub url: String,
    pub(crate) login: Option<Login>,
    pub(crate) pass_credentials: Option<bool>,
    pub(crate) skip_tls_checks: Option<bool>,
    pub(crate) ca_file: Option<String>,
    pub(crate) cert_file: Option<String>,
    pub(crate) key_file: Option<String>,
}

impl Repository {
    /// The repository at `url`. A `login` beats the one that `url` may hold, and both are concealed in `task`.
    pub fn new(
        url: &str,
        login: Option<Login>,
        pass_credentials: Option<bool>,
        skip_tls_checks: Option<bool>,
        task: &Task,
    ) -> Self {
        let (in_url, url) = Login::take_from(url.trim_end_matches('/'), task);
        if let Some(login) = &login {
            login.conceal(task);
        }
        Self { url, login: login.or(in_url), pass_credentials, skip_tls_checks, ..Self::default() }
    }

    /// Reads one entry of the list `repositories`.
    pub(super) fn from_entry(entry: &Value, task: &Task) -> Self {
        let text = |field: &str| {
            let value = &entry[field];
            if value.is_null() || *value == "" { None } else { Some(to_text(value)) }
        };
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

    /// The entry for the list `repositories`.
    pub(crate) fn to_entry(&self, name: &str) -> Value {
        let mut entry = json!({
            "name": name,
            "url": self.url,
            "username": "",
            "password": "",
            "pass_credentials_all": self.pass_credentials.unwrap_or_default(),
            "insecure_skip_tls_verify": self.skip_tls_checks.unwrap_or_default(),
            "caFile": self.ca_file.as_deref().unwrap_or_default(),
            "certFile": self.cert_file.as_deref().unwrap_or_default(),
            "keyFile": self.key_file.as_deref().unwrap_or_default(),
        });
        match &self.login {
            // helm sends a login with no password only from the URL.
            Some(token) if token.is_token() => entry["url"] = token.put_into(&self.url).into(),
            Some(login) => {
                entry["username"] = login.username.as_str().into();
                entry["password"] = login.password.as_str().into();
            }
            None => {}
        }
        entry
    }

    /// This repository, with each setting that it leaves open taken from `stored`.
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
