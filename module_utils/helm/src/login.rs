//! The user and the password for a chart repository, a registry or a plugin's server.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use task::Task;

/// A user and a password.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub struct Login {
    pub(crate) username: String,
    /// Empty where the user's name is a token. A password never goes on a command line.
    pub(crate) password: String,
}

impl Login {
    /// As in helm, one line break at the end of `password` is no part of it.
    pub fn new(username: String, password: &str) -> Self {
        let password = password.strip_suffix('\n').unwrap_or(password);
        let password = password.strip_suffix('\r').unwrap_or(password);
        Self { username, password: password.into() }
    }

    /// Splits `url` into the login that it holds and the URL without it. The login is concealed in `task`.
    pub(crate) fn take_from(url: &str, task: &Task) -> (Option<Self>, String) {
        // A reference such as `shop/web` has no host.
        if !url.contains("://") {
            return (None, url.into());
        }
        let (login, bare_url) = text::url::take_login(url);
        let Some((username, password)) = login else { return (None, bare_url) };
        // A user with no password must stay in a URL that is not HTTP, such as the `git` of `ssh://git@host`.
        if password.is_empty() && !text::url::is_url(url) {
            return (None, url.into());
        }
        let login = Self { username, password };
        login.conceal(task);
        (Some(login), bare_url)
    }

    /// Whether the user's name is the secret, as in `https://TOKEN@host`. helm sends such a login only from a URL.
    pub(crate) fn is_token(&self) -> bool {
        self.password.is_empty()
    }

    /// Keeps the secret part out of every message, also in the form that it has in a URL.
    pub(crate) fn conceal(&self, task: &Task) {
        let secret = if self.is_token() { &self.username } else { &self.password };
        task.conceal(secret);
        task.conceal(&escaped(secret));
    }

    /// `url` with this login in it.
    pub(crate) fn put_into(&self, url: &str) -> String {
        let password = if self.is_token() { String::new() } else { format!(":{}", escaped(&self.password)) };
        url.replacen("://", &format!("://{}{password}@", escaped(&self.username)), 1)
    }
}

/// Percent-encodes `text`. What Go leaves unescaped stays so, since helm prints a URL in Go's spelling, and the secret
/// must be found there.
fn escaped(text: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(text, ESCAPED).to_string()
}
