//! The parts of a URL, and the login that it may hold.
//!
//! These are cut by hand because a URL must also be shown without its secrets when no parser accepts it.

use anyhow::{Result, anyhow};
use base64::prelude::*;
use http::{HeaderValue, Uri};
use percent_encoding::percent_decode_str;

/// The hosts that are this machine, as a `no_proxy` list.
pub const LOOPBACK: &str = "localhost,127.0.0.0/8,::1";

/// `url` without its user, password and query, any of which may be a secret.
pub fn redact_url(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    let authority = rest.split('/').next().unwrap_or_default();
    format!("{scheme}{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}

/// The user and password before a URL's `@`.
pub fn split_login(login: &str) -> (String, String) {
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    (percent_decode_str(user).decode_utf8_lossy().into(), percent_decode_str(password).decode_utf8_lossy().into())
}

/// The host, without the brackets of an IPv6 address.
pub fn bare_host(url: &Uri) -> &str {
    url.host().unwrap_or_default().trim_matches(['[', ']'])
}

pub fn port(url: &Uri) -> u16 {
    url.port_u16().unwrap_or(if url.scheme_str() == Some("http") { 80 } else { 443 })
}

/// The URL as people write it, with no final slash.
pub fn shown(url: &Uri) -> String {
    url.to_string().trim_end_matches('/').to_owned()
}

/// The header of basic authentication for `user:password`.
pub fn basic(login: &str) -> Result<HeaderValue> {
    secret_header(&format!("Basic {}", BASE64_STANDARD.encode(login)))
}

/// A header that no error or debug output shows.
pub fn secret_header(value: &str) -> Result<HeaderValue> {
    let mut header =
        HeaderValue::from_str(value).map_err(|_| anyhow!("The token holds a character that HTTP does not allow"))?;
    header.set_sensitive(true);
    Ok(header)
}
