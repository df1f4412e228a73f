//! Which of a kubeconfig user's credentials goes into the header `Authorization`.

use manifest::text;

use super::entry::Entry;

/// How a user signs in, beside any client certificate.
pub enum AuthMethod<'a> {
    TokenFile,
    Token,
    /// A username and a password.
    Basic,
    /// A credential plugin.
    Plugin,
    /// The auth-provider of this name.
    Provider(&'a str),
}

impl<'a> AuthMethod<'a> {
    /// The first that `user` has, in kubectl's order. kube's puts a token file last but one.
    pub fn of(user: &'a Entry) -> Option<Self> {
        let has_token = user.get("token").is_some();
        if user.path("tokenFile").is_some_and(|path| path.exists() || !has_token) {
            return Some(Self::TokenFile);
        }
        if has_token {
            return Some(Self::Token);
        }
        if user.get("username").is_some() {
            return Some(Self::Basic);
        }
        // client-go takes a client certificate as the wish to do without the plugin.
        if user.fields["exec"].is_object() && !user.has_file("client-certificate") {
            return Some(Self::Plugin);
        }
        match text(&user.fields["auth-provider"]["name"]) {
            "" => None,
            name => Some(Self::Provider(name)),
        }
    }
}
