//! A user's credentials, and the headers that carry them.

use anyhow::{Context, Result};
use http::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use jiff::Timestamp;
use manifest::{items, text};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::config::endpoint::Endpoint;
use crate::config::url::{basic, secret_header};

/// The credentials of one sign-in.
#[derive(Default)]
pub struct Credentials {
    /// A bearer token; empty for a user who has none.
    pub token: String,
    pub certificate: Option<ClientCertificate>,
    pub expires: Option<Timestamp>,
    /// Whether the credentials are from the run's cache, so that their source might give others by now.
    pub is_from_earlier_task: bool,
}

/// A certificate chain and its key, both in PEM.
#[derive(Clone)]
pub struct ClientCertificate {
    pub chain: Vec<u8>,
    pub key: Vec<u8>,
}

impl Credentials {
    pub fn bearer(token: &str, expires: Option<Timestamp>) -> Self {
        Self { token: token.into(), expires, ..Self::default() }
    }

    /// The headers that authenticate and impersonate.
    pub fn headers(&self, endpoint: &Endpoint) -> Result<HeaderMap> {
        let user = &endpoint.user;
        let mut headers = HeaderMap::new();
        // A token file usually ends with a line break.
        let token = self.token.trim();
        if !token.is_empty() {
            headers.insert(AUTHORIZATION, secret_header(&format!("Bearer {token}"))?);
        } else if let Some(username) = user.get("username") {
            headers.insert(AUTHORIZATION, basic(&format!("{username}:{}", user.text("password")))?);
        } else if let Some((username, password)) = &endpoint.login {
            headers.insert(AUTHORIZATION, basic(&format!("{username}:{password}"))?);
        }
        impersonate(&mut headers, "user", user.text("as"))?;
        impersonate(&mut headers, "uid", user.text("as-uid"))?;
        for group in items(&user.fields["as-groups"]) {
            impersonate(&mut headers, "group", text(group))?;
        }
        for (key, values) in user.fields["as-user-extra"].as_object().into_iter().flatten() {
            let name = format!("extra-{}", utf8_percent_encode(key, NON_ALPHANUMERIC));
            for value in items(values) {
                impersonate(&mut headers, &name, text(value))?;
            }
        }
        Ok(headers)
    }
}

fn impersonate(headers: &mut HeaderMap, name: &str, value: &str) -> Result<()> {
    if !value.is_empty() {
        let value =
            HeaderValue::from_bytes(value.as_bytes()).with_context(|| format!("Cannot impersonate {value:?}"))?;
        headers.append(HeaderName::try_from(format!("impersonate-{name}"))?, value);
    }
    Ok(())
}
