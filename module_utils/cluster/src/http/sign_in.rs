//! Gets the credentials of a kubeconfig's user, and makes a client that carries them.

use std::rc::Rc;

use anyhow::{Context, Result, bail};
use jiff::{SignedDuration, Timestamp};
use manifest::text;
use task::Task;

use super::client::Client;
use super::credentials::{ClientCertificate, Credentials};
use super::oidc;
use super::plugin::Plugin;
use super::pool::Pool;
use super::retry::Policy;
use super::transport::SharedTransport;
use crate::config::endpoint::Endpoint;
use crate::config::kubeconfig::Entry;

/// A projected token is replaced on disk well before it expires.
const TOKEN_FILE_LIFE: SignedDuration = SignedDuration::from_secs(60);

/// Where a user's credentials come from.
pub enum Method {
    /// The kubeconfig or the options hold them, or there are none.
    Fixed,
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

/// A request that the server has refused for its credentials.
#[derive(Clone, Copy)]
pub struct Refusal<'a> {
    pub token: &'a str,
    pub sent_at: Timestamp,
}

impl Method {
    /// The first that the user has, in kubectl's order. kube's puts a token file last but one.
    pub fn of(user: &Entry) -> Result<Self> {
        if let Some(path) = user.path("tokenFile")
            && (path.exists() || user.get("token").is_none())
        {
            return Ok(Self::TokenFile);
        }
        if user.get("token").is_some() || user.get("username").is_some() {
            return Ok(Self::Fixed);
        }
        // client-go takes a client certificate as the wish to do without the plugin.
        if user.fields["exec"].is_object() && !user.has_file("client-certificate") {
            return Ok(Self::Plugin(Plugin::default()));
        }
        match text(&user.fields["auth-provider"]["name"]) {
            "" => Ok(Self::Fixed),
            "oidc" => Ok(Self::Oidc(oidc::Provider::of(user))),
            other => {
                bail!("The auth-provider {other} of {} is no longer part of Kubernetes; use its exec plugin", user.name)
            }
        }
    }

    /// Gets credentials anew. `refusal` is the reason, unless there were none or they have expired.
    pub async fn sign_in(
        &mut self,
        endpoint: &Endpoint,
        transport: Option<SharedTransport>,
        refusal: Option<Refusal<'_>>,
        policy: Policy,
        task: &Task,
    ) -> Result<SignedIn> {
        let user = &endpoint.user;
        let credentials = match self {
            Self::Fixed => Credentials::bearer(user.text("token"), None),
            Self::TokenFile => {
                let token = user.read_file("tokenFile")?;
                Credentials::bearer(&String::from_utf8_lossy(&token), Some(Timestamp::now() + TOKEN_FILE_LIFE))
            }
            Self::Plugin(plugin) => {
                plugin.sign_in(endpoint, refusal.map(|refusal| refusal.sent_at), policy, task).await?
            }
            Self::Oidc(provider) => {
                let signed_in = provider.sign_in(endpoint, refusal.map(|refusal| refusal.token), policy, task).await;
                signed_in.with_context(|| format!("OIDC sign-in of {}", user.name))?
            }
        };
        task.conceal(&credentials.token);
        task.conceal(user.text("password"));
        let signed_in = SignedIn::with(credentials, endpoint, transport);
        if signed_in.is_err() {
            self.forget().await;
        }
        signed_in
    }

    /// Keeps the newest credentials from later tasks, since they are of no use.
    pub async fn forget(&mut self) {
        if let Self::Plugin(plugin) = self {
            plugin.forget().await;
        }
    }
}

impl SignedIn {
    fn with(mut credentials: Credentials, endpoint: &Endpoint, transport: Option<SharedTransport>) -> Result<Self> {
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
        let certificate = credentials.certificate.as_ref();
        let transport = match transport {
            Some(given) => given,
            // A connection is bound to its client certificate, so new credentials get new connections.
            None => Rc::new(Pool::new(&endpoint.url, &endpoint.trust, certificate, endpoint.proxy.as_ref())?),
        };
        let client = Client { transport, headers };
        // Credentials that arrive expired would otherwise be fetched again for every request.
        let expires = credentials.expires.filter(|expires| *expires > Timestamp::now());
        Ok(Self { client, token: credentials.token, is_from_earlier_task: credentials.is_from_earlier_task, expires })
    }

    pub fn has_expired(&self) -> bool {
        self.expires.is_some_and(|expires| expires <= Timestamp::now())
    }
}
