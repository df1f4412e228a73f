//! Gets the credentials of a kubeconfig's user, and makes a client that carries them.

use std::rc::Rc;

use anyhow::{Context, Result, bail};
use jiff::{SignedDuration, Timestamp};
use task::Task;

use super::client::Client;
use super::credentials::{ClientCertificate, Credentials};
use super::oidc;
use super::plugin::Plugin;
use super::pool::Pool;
use super::retry::Policy;
use super::transport::SharedTransport;
use crate::config::auth_method::AuthMethod;
use crate::config::endpoint::Endpoint;
use crate::config::entry::Entry;

/// How long a token from a file is used. A projected token is replaced on disk well before it expires.
const TOKEN_FILE_LIFE: SignedDuration = SignedDuration::from_secs(60);

/// Signs one user in, as often as a task needs it.
pub struct Authenticator {
    source: Source,
    /// Stands in for the network, if it is given.
    transport: Option<SharedTransport>,
    policy: Policy,
}

/// Where a user's credentials come from.
enum Source {
    /// The kubeconfig or the options hold them, or there are none.
    Static,
    TokenFile,
    Plugin(Plugin),
    Oidc(oidc::Provider),
}

/// The outcome of signing in once.
pub struct SignedIn {
    pub client: Client,
    pub token: String,
    pub is_from_earlier_task: bool,
    expires: Option<Timestamp>,
}

/// A request that the server has rejected for its credentials.
#[derive(Clone, Copy)]
pub struct RefusedCredentials<'a> {
    pub token: &'a str,
    pub sent_at: Timestamp,
}

impl Authenticator {
    pub fn new(user: &Entry, transport: Option<SharedTransport>, policy: Policy) -> Result<Self> {
        let source = match AuthMethod::of(user) {
            None | Some(AuthMethod::Token | AuthMethod::Basic) => Source::Static,
            Some(AuthMethod::TokenFile) => Source::TokenFile,
            Some(AuthMethod::Plugin) => Source::Plugin(Plugin::default()),
            Some(AuthMethod::Provider("oidc")) => Source::Oidc(oidc::Provider::of(user)),
            Some(AuthMethod::Provider(other)) => {
                bail!("The auth-provider {other} of {} is no longer part of Kubernetes; use its exec plugin", user.name)
            }
        };
        Ok(Self { source, transport, policy })
    }

    /// Whether signing in again may give other credentials.
    pub fn can_renew(&self) -> bool {
        !matches!(self.source, Source::Static)
    }

    /// Gets credentials anew. `rejection` is the reason, unless there were none or they have expired.
    pub async fn sign_in(
        &mut self,
        endpoint: &Endpoint,
        rejection: Option<RefusedCredentials<'_>>,
        task: &Task,
    ) -> Result<SignedIn> {
        let user = &endpoint.user;
        let credentials = match &mut self.source {
            Source::Static => Credentials::bearer(user.text("token"), None),
            Source::TokenFile => {
                let token = user.read_file("tokenFile")?;
                Credentials::bearer(&String::from_utf8_lossy(&token), Some(Timestamp::now() + TOKEN_FILE_LIFE))
            }
            Source::Plugin(plugin) => {
                let sent_at = rejection.map(|rejection| rejection.sent_at);
                plugin.sign_in(endpoint, sent_at, self.policy, task).await?
            }
            Source::Oidc(provider) => {
                let rejected_token = rejection.map(|rejection| rejection.token);
                let credentials = provider.sign_in(endpoint, rejected_token, self.policy, task).await;
                credentials.with_context(|| format!("OIDC sign-in of {}", user.name))?
            }
        };
        task.conceal(&credentials.token);
        task.conceal(user.text("password"));
        let signed_in = SignedIn::new(credentials, endpoint, self.transport.clone(), self.policy);
        if signed_in.is_err() {
            self.evict_from_cache().await;
        }
        signed_in
    }

    /// Keeps the newest credentials from later tasks, since they are of no use.
    pub async fn evict_from_cache(&mut self) {
        if let Source::Plugin(plugin) = &mut self.source {
            plugin.evict_from_cache().await;
        }
    }
}

impl SignedIn {
    fn new(
        mut credentials: Credentials,
        endpoint: &Endpoint,
        transport: Option<SharedTransport>,
        policy: Policy,
    ) -> Result<Self> {
        let user = &endpoint.user;
        match (user.bytes("client-certificate")?, user.bytes("client-key")?) {
            (Some(chain), key) => {
                // One file may hold both.
                let key = key.unwrap_or_else(|| chain.clone());
                credentials.certificate = Some(ClientCertificate { chain, key });
            }
            (None, Some(_)) => bail!("A client key is set without its certificate"),
            (None, None) => {}
        }
        let headers = credentials.headers(endpoint)?;
        let transport = match transport {
            Some(given) => given,
            // A connection is bound to its client certificate, so new credentials get new connections.
            None => Rc::new(Pool::to_cluster(endpoint, credentials.certificate, policy)?),
        };
        let client = Client { transport, headers, traced_url: None };
        // Credentials that arrive expired would otherwise be fetched again for every request.
        let expires = credentials.expires.filter(|expires| *expires > Timestamp::now());
        Ok(Self { client, token: credentials.token, is_from_earlier_task: credentials.is_from_earlier_task, expires })
    }

    pub fn has_expired(&self) -> bool {
        self.expires.is_some_and(|expires| expires <= Timestamp::now())
    }
}
