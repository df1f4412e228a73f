//! The `oidc` auth-provider: uses the stored ID token, and refreshes it once it has expired.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use base64::prelude::*;
use host::file::{self, Mode, Owner};
use host::folder::{self, Lock};
use http::header::AUTHORIZATION;
use jiff::{SignedDuration, Timestamp};
use manifest::{Object, text};
use serde_json::Value;

use super::credentials::{Credentials, basic};
use super::kubeconfig::{self, Entry};
use super::settings::Endpoint;
use super::tls::Trust;
use crate::client::Observer;
use crate::download::fetch;
use crate::request::{Request, encode};
use crate::retry::Policy;

const MARGIN: SignedDuration = SignedDuration::from_secs(10);
const CONFIG: [&str; 3] = ["user", "auth-provider", "config"];

pub(crate) async fn obtain(endpoint: &Endpoint, policy: Policy, observer: &dyn Observer) -> Result<Credentials> {
    let user = &endpoint.user;
    let mut provider = Entry { fields: user.fields["auth-provider"]["config"].clone(), ..user.clone() };
    if let Some(credentials) = unexpired(&provider) {
        return Ok(credentials);
    }
    let mut store = None;
    if let Some(path) = user.file.as_deref().filter(|_| endpoint.persist_config) {
        match Store::open(path, &user.name, policy.timeout).await {
            // A refresh token may be good for one use, which another task may have had.
            Ok(opened) => provider.fields = store.insert(opened).provider().clone().into(),
            Err(error) => observer.warn(format!("persist_config: the new token cannot be saved: {error:#}")),
        }
    }
    if let Some(credentials) = unexpired(&provider) {
        return Ok(credentials);
    }
    let tokens = refresh(&provider, policy, observer).await?;
    for (field, key) in [("id-token", "id_token"), ("refresh-token", "refresh_token")] {
        if let Some(token) = tokens[key].as_str() {
            observer.conceal(token);
            store.iter_mut().for_each(|store| drop(store.provider().insert(field.into(), token.into())));
        }
    }
    if let Some(Err(error)) = store.map(|store| store.save()) {
        observer.warn(format!("persist_config: the new token cannot be saved: {error:#}"));
    }
    let token = text(&tokens["id_token"]);
    ensure!(!token.is_empty(), "the provider returned no id_token");
    Ok(Credentials { token: token.into(), expires: expiry(token), certificate: None })
}

fn expiry(token: &str) -> Option<Timestamp> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?.trim_end_matches('=')).ok()?;
    Timestamp::from_second(serde_json::from_slice::<Value>(&claims).ok()?["exp"].as_f64()? as i64).ok()
}

fn unexpired(provider: &Entry) -> Option<Credentials> {
    let token = provider.text("id-token");
    let expires = expiry(token).filter(|expires| *expires > Timestamp::now() + MARGIN)?;
    Some(Credentials { token: token.into(), expires: Some(expires), certificate: None })
}

async fn refresh(provider: &Entry, policy: Policy, observer: &dyn Observer) -> Result<Value> {
    let (id, secret, token) =
        (provider.text("client-id"), provider.text("client-secret"), provider.text("refresh-token"));
    observer.conceal(secret);
    observer.conceal(token);
    ensure!(!token.is_empty(), "the id-token has expired and there is no refresh-token; sign in again");
    let trust =
        Trust { verify: true, authorities: provider.bytes("idp-certificate-authority")?, server_name: String::new() };
    let call = async |url: &str, request: Request| -> Result<Value> {
        serde_json::from_slice(&fetch(url, request, &trust, policy).await?)
            .map_err(|_| anyhow!("{url} did not answer with JSON"))
    };
    let issuer = provider.text("idp-issuer-url").trim_end_matches('/');
    let discovered = call(&format!("{issuer}/.well-known/openid-configuration"), Request::get("")).await?;
    let form = format!("grant_type=refresh_token&refresh_token={}&client_id={}", encode(token), encode(id));
    let post = |form: String| Request::post("").body("application/x-www-form-urlencoded", form).once();
    let url = text(&discovered["token_endpoint"]);
    if secret.is_empty() {
        return call(url, post(form)).await;
    }
    // Providers differ on where they want the secret, so both places are tried, as kubectl does.
    let header = basic(format!("{}:{}", encode(id), encode(secret)).as_bytes())?;
    match call(url, post(form.clone()).header(AUTHORIZATION, header)).await {
        Ok(tokens) => Ok(tokens),
        Err(_) => call(url, post(format!("{form}&client_secret={}", encode(secret)))).await,
    }
}

/// A kubeconfig that is held for rewriting.
struct Store {
    path: std::path::PathBuf,
    document: Value,
    user: usize,
    _lock: Lock,
}

impl Store {
    async fn open(path: &Path, user: &str, timeout: Duration) -> Result<Self> {
        let path = file::follow_links(path)?;
        let lock = folder::lock(file::folder_of(&path), timeout).await?;
        let document = kubeconfig::parse(&path, &manifest::read_file(&path)?)?.unwrap_or_default();
        let user = manifest::items(&document["users"])
            .iter()
            .position(|entry| entry["name"] == user)
            .context("its user is gone")?;
        Ok(Self { path, document, user, _lock: lock })
    }

    fn provider(&mut self) -> &mut serde_json::Map<String, Value> {
        self.document["users"][self.user].mapping_at(&CONFIG)
    }

    fn save(&self) -> Result<()> {
        file::replace(&self.path, manifest::to_yaml(&self.document).as_bytes(), Mode::AtMost(0o777), Owner::Kept)
    }
}
