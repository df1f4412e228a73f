//! Signs in as a kubeconfig's user, and again when the credentials expire.

use anyhow::{Context, Result, bail};
use jiff::{SignedDuration, Timestamp};
use manifest::text;

use super::credentials::{ClientCertificate, Credentials};
use super::retry::Policy;
use super::{exec_plugin, oidc, transport};
use crate::config::endpoint::Endpoint;
use crate::observer::Observer;

/// A projected token is replaced on disk well before it expires.
const TOKEN_FILE_LIFE: SignedDuration = SignedDuration::from_secs(60);

/// A client that carries a user's credentials.
pub struct Session {
    /// It has no deadlines and no retries.
    pub client: kube::Client,
    expires: Option<Timestamp>,
}

impl Session {
    pub async fn open(endpoint: &Endpoint, policy: Policy, observer: &dyn Observer) -> Result<Self> {
        let user = &endpoint.user;
        let mut credentials = sign_in(endpoint, policy, observer).await?;
        observer.conceal(&credentials.token);
        observer.conceal(user.text("password"));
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
        let client = transport::client(&endpoint.url, &endpoint.trust, certificate, endpoint.proxy.as_ref(), headers)?;
        // Credentials that arrive expired would otherwise be fetched again for every request.
        Ok(Self { client, expires: credentials.expires.filter(|expires| *expires > Timestamp::now()) })
    }

    pub fn has_expired(&self) -> bool {
        self.expires.is_some_and(|expires| expires <= Timestamp::now())
    }
}

/// The first way of signing in that the user has, in kubectl's order. kube's puts a token file last but one.
async fn sign_in(endpoint: &Endpoint, policy: Policy, observer: &dyn Observer) -> Result<Credentials> {
    let user = &endpoint.user;
    if let Some(path) = user.path("tokenFile")
        && (path.exists() || user.get("token").is_none())
    {
        let token = manifest::read_file(&path).context("tokenFile")?;
        return Ok(Credentials::bearer(&String::from_utf8_lossy(&token), Some(Timestamp::now() + TOKEN_FILE_LIFE)));
    }
    if user.get("token").is_some() || user.get("username").is_some() {
        return Ok(Credentials::bearer(user.text("token"), None));
    }
    if user.fields["exec"].is_object() {
        return exec_plugin::run(endpoint, policy, observer).await;
    }
    match text(&user.fields["auth-provider"]["name"]) {
        "" => Ok(Credentials::default()),
        "oidc" => {
            oidc::sign_in(endpoint, policy, observer).await.with_context(|| format!("OIDC sign-in of {}", user.name))
        }
        other => {
            bail!("The auth-provider {other} of {} is no longer part of Kubernetes; use its exec plugin", user.name)
        }
    }
}
