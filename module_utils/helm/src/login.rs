//! The user and the password for a chart's server.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use task::Task;

/// A user and a password.
#[derive(Clone, PartialEq)]
pub struct Login {
    pub(crate) username: String,
    /// It never goes on a command line.
    pub(crate) password: String,
}

impl Login {
    /// As in helm, one line break at the end of the password is no part of it.
    pub fn new(username: String, password: &str) -> Self {
        let password = password.strip_suffix('\n').unwrap_or(password);
        Self { username, password: password.strip_suffix('\r').unwrap_or(password).into() }
    }

    /// The login that `url` holds, which is concealed, and the URL without it.
    pub(crate) fn take_from(url: &str, task: &Task) -> (Option<Self>, String) {
        // A reference such as `shop/web` has no host.
        if !url.contains("://") {
            return (None, url.into());
        }
        let (login, bare_url) = text::url::take_login(url);
        let Some((username, password)) = login else { return (None, bare_url) };
        // A plugin's URL may need its user where it is, as `git` in one for ssh.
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

/// What Go leaves unescaped stays so, since helm prints a URL in its own spelling.
fn escaped(text: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(text, ESCAPED).to_string()
}
