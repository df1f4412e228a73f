//! The `oidc` auth-provider: uses the stored ID token, and refreshes it once it has expired or been rejected.
//!
//! kube's refresh stays in memory, so a rotated refresh token would be lost, and it ignores the provider's own CA.

mod store;

use anyhow::{Result, anyhow, ensure};
use base64::prelude::*;
use http::header::AUTHORIZATION;
use jiff::{SignedDuration, Timestamp};
use manifest::text;
use serde_json::Value;
use task::Task;
use text::url::redact_url;

use self::store::Store;
use super::credentials::Credentials;
use super::download::fetch;
use super::request::{Request, Resend, encode};
use super::retry::Policy;
use crate::config::endpoint::{Endpoint, Trust};
use crate::config::entry::Entry;
use crate::config::url::{self, basic};

/// A token that expires sooner than this might do so on its way to the server.
const EXPIRY_MARGIN: SignedDuration = SignedDuration::from_secs(10);

/// A user's provider, with the newest tokens that the task has.
pub struct Provider {
    config: Entry,
    /// The provider's configuration as its store was last known to hold it.
    stored: Value,
}

impl Provider {
    pub fn of(user: &Entry) -> Self {
        let fields = &user.fields["auth-provider"]["config"];
        Self { config: Entry { fields: fields.clone(), ..user.clone() }, stored: fields.clone() }
    }

    /// An ID token that has not expired, and is not the one that the server has `rejected`.
    pub async fn sign_in(
        &mut self,
        endpoint: &Endpoint,
        rejected: Option<&str>,
        policy: Policy,
        task: &Task,
    ) -> Result<Credentials> {
        let usable = |config: &Entry| unexpired(config).filter(|found| Some(found.token.as_str()) != rejected);
        if let Some(credentials) = usable(&self.config) {
            return Ok(credentials);
        }
        let place = store::place_in_run(endpoint);
        let mut store = if endpoint.persist_config {
            Some(Store::open(endpoint, place.as_ref(), policy.timeout).await)
        } else {
            None
        };
        // A refresh token may be good for one use, which another task may have had.
        if let Some(stored) = store.as_mut().and_then(Store::read).filter(|stored| *stored != self.stored) {
            self.config.fields = stored.clone();
            self.stored = stored;
            if let Some(credentials) = usable(&self.config) {
                return Ok(credentials);
            }
        }
        let spent = self.config.text("refresh-token").to_owned();
        let tokens = refresh(&self.config, policy, task).await?;
        for (field, key) in [("id-token", "id_token"), ("refresh-token", "refresh_token")] {
            if let Some(token) = tokens[key].as_str().filter(|token| !token.is_empty()) {
                task.conceal(token);
                self.config.set(field, token);
            }
        }
        if let Some(store) = store {
            match store.save(&self.config.fields) {
                Ok(()) => self.stored = self.config.fields.clone(),
                Err(error) if self.config.text("refresh-token") != spent => task.warn(format!(
                    "The OIDC provider has replaced the refresh token, and the kubeconfig cannot keep the new one: \
                     {error:#}. Sign in again before the next run."
                )),
                // The stored refresh token is still good, so the next task can refresh again.
                Err(_) => {}
            }
        }
        let token = text(&tokens["id_token"]);
        ensure!(!token.is_empty(), "the provider returned no id_token");
        Ok(Credentials::bearer(token, expiry(token)))
    }
}

/// The claim `exp` of a JWT. Its signature is the API server's to check.
fn expiry(token: &str) -> Option<Timestamp> {
    let payload = token.split('.').nth(1)?.trim_end_matches('=');
    let claims: Value = serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(payload).ok()?).ok()?;
    Timestamp::from_second(claims["exp"].as_f64()? as i64).ok()
}

fn unexpired(provider: &Entry) -> Option<Credentials> {
    let token = provider.text("id-token");
    let expires = expiry(token).filter(|expires| *expires > Timestamp::now() + EXPIRY_MARGIN)?;
    Some(Credentials::bearer(token, Some(expires)))
}

/// Trades the refresh token for new tokens, and returns the provider's response.
async fn refresh(provider: &Entry, policy: Policy, task: &Task) -> Result<Value> {
    let id = provider.text("client-id");
    let secret = provider.text("client-secret");
    let token = provider.text("refresh-token");
    task.conceal(secret);
    task.conceal(token);
    ensure!(!token.is_empty(), "the id-token is no longer valid and there is no refresh-token; sign in again");
    let trust = Trust { authorities: provider.bytes("idp-certificate-authority")?, ..Trust::system(true) };
    let call = async |url: &str, request: Request| -> Result<Value> {
        let is_in_clear = url::parse(url).is_ok_and(|url| url::travels_in_clear(&url, None));
        ensure!(!is_in_clear, "the refresh token is not sent by way of {}; use https://", redact_url(url));
        serde_json::from_slice(&fetch(url, request, &trust, policy).await?)
            .map_err(|_| anyhow!("{} did not answer with JSON", redact_url(url)))
    };
    let issuer = provider.text("idp-issuer-url").trim_end_matches('/');
    let discovered = call(&format!("{issuer}/.well-known/openid-configuration"), Request::get("")).await?;
    let post = |more: &[(&str, &str)]| {
        let fields = [("grant_type", "refresh_token"), ("refresh_token", token), ("client_id", id)];
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).extend_pairs(more).finish();
        Request::post("").body("application/x-www-form-urlencoded", form).resend(Resend::IfNotApplied)
    };
    let url = text(&discovered["token_endpoint"]);
    if secret.is_empty() {
        return call(url, post(&[])).await;
    }
    // Providers differ on where they want the secret, so both places are tried, as kubectl does.
    let header = basic(&format!("{}:{}", encode(id), encode(secret)))?;
    match call(url, post(&[]).header(AUTHORIZATION, header)).await {
        Ok(tokens) => Ok(tokens),
        Err(_) => call(url, post(&[("client_secret", secret)])).await,
    }
}
