//! Turns a kubeconfig user into headers and a client certificate.

use anyhow::{Context, Result, anyhow, bail};
use base64::prelude::*;
use http::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use jiff::{SignedDuration, Timestamp};
use manifest::{items, text};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::kubeconfig::Entry;
use super::settings::Endpoint;
use super::{exec_plugin, oidc};
use crate::client::Observer;
use crate::retry::Policy;

/// A projected token is replaced on disk well before it expires.
const TOKEN_FILE_LIFE: SignedDuration = SignedDuration::from_secs(60);

/// What proves who we are, for now.
#[derive(Default)]
pub(crate) struct Credentials {
    pub token: String,
    /// A certificate chain and its key, in PEM.
    pub certificate: Option<(Vec<u8>, Vec<u8>)>,
    pub expires: Option<Timestamp>,
}

pub(crate) async fn obtain(endpoint: &Endpoint, policy: Policy, observer: &dyn Observer) -> Result<Credentials> {
    let user = &endpoint.user;
    let mut credentials = if let Some(path) =
        user.path("tokenFile").filter(|path| path.exists() || user.text("token").is_empty())
    {
        let token = String::from_utf8_lossy(&manifest::read_file(&path).context("tokenFile")?).into_owned();
        Credentials { token, expires: Some(Timestamp::now() + TOKEN_FILE_LIFE), certificate: None }
    } else if !user.text("token").is_empty() || !user.text("username").is_empty() {
        Credentials { token: user.text("token").into(), ..Credentials::default() }
    } else if user.fields["exec"].is_object() {
        exec_plugin::run(endpoint, policy, observer).await?
    } else {
        match text(&user.fields["auth-provider"]["name"]) {
            "" => Credentials::default(),
            "oidc" => oidc::obtain(endpoint, policy, observer)
                .await
                .with_context(|| format!("OIDC sign-in of {}", user.name))?,
            other => {
                bail!("The auth-provider {other} of {} is no longer part of Kubernetes; use its exec plugin", user.name)
            }
        }
    };
    observer.conceal(&credentials.token);
    observer.conceal(user.text("password"));
    match (user.bytes("client-certificate")?, user.bytes("client-key")?) {
        (Some(chain), Some(key)) => credentials.certificate = Some((chain, key)),
        // One file may hold both.
        (Some(chain), None) => credentials.certificate = Some((chain.clone(), chain)),
        (None, Some(_)) => bail!("A client key is set without its certificate"),
        (None, None) => {}
    }
    Ok(credentials)
}

pub(crate) fn basic(user_and_password: &[u8]) -> Result<HeaderValue> {
    sensitive(&format!("Basic {}", BASE64_STANDARD.encode(user_and_password)))
}

fn sensitive(value: &str) -> Result<HeaderValue> {
    let mut header =
        HeaderValue::from_str(value).map_err(|_| anyhow!("The token holds a character that HTTP does not allow"))?;
    header.set_sensitive(true);
    Ok(header)
}

/// The headers that authenticate and impersonate.
pub(crate) fn headers(user: &Entry, credentials: &Credentials) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    if !credentials.token.trim().is_empty() {
        headers.insert(AUTHORIZATION, sensitive(&format!("Bearer {}", credentials.token.trim()))?);
    } else if !user.text("username").is_empty() {
        headers
            .insert(AUTHORIZATION, basic(format!("{}:{}", user.text("username"), user.text("password")).as_bytes())?);
    }
    let mut impersonate = |name: &str, value: &str| -> Result<()> {
        if !value.is_empty() {
            let value =
                HeaderValue::from_bytes(value.as_bytes()).with_context(|| format!("Cannot impersonate {value:?}"))?;
            headers.append(HeaderName::try_from(format!("impersonate-{name}"))?, value);
        }
        Ok(())
    };
    impersonate("user", user.text("as"))?;
    impersonate("uid", user.text("as-uid"))?;
    items(&user.fields["as-groups"]).iter().try_for_each(|group| impersonate("group", text(group)))?;
    for (key, values) in user.fields["as-user-extra"].as_object().into_iter().flatten() {
        let name = format!("extra-{}", utf8_percent_encode(key, NON_ALPHANUMERIC));
        items(values).iter().try_for_each(|value| impersonate(&name, text(value)))?;
    }
    Ok(headers)
}
