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
    let (scheme, rest) = split_scheme(url);
    let (before, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    // A password that was not escaped cannot be told from a path or a query that holds an @.
    if before.contains(['?', '#']) {
        format!("{scheme}...")
    } else if before.contains('/') {
        format!("{scheme}...@{rest}")
    } else {
        format!("{scheme}{rest}")
    }
}

/// The scheme with its `://`, which may be missing, and the rest.
fn split_scheme(url: &str) -> (&str, &str) {
    let end = url.find("://").filter(|at| url[..*at].chars().all(|letter| letter.is_ascii_alphanumeric()));
    url.split_at(end.map_or(0, |at| at + 3))
}

/// The user and password that `url` holds, and the URL without them.
pub fn take_login(url: &str) -> (Option<(String, String)>, String) {
    let (scheme, rest) = split_scheme(url);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    match authority.rfind('@') {
        Some(at) => ((at > 0).then(|| split_login(&rest[..at])), format!("{scheme}{}", &rest[at + 1..])),
        None => (None, url.into()),
    }
}

/// Unlike `Uri`'s own parser, this refuses a port that is no number, which is what a password with a `/` leaves.
pub fn parse(url: &str) -> Result<Uri> {
    let has_sound_port = |url: &Uri| {
        let authority = url.authority().map_or("", |authority| authority.as_str());
        url.port().is_some() || authority.trim_end_matches(':').ends_with(url.host().unwrap_or_default())
    };
    let hint = if url.contains('@') { "; in a password, write / as %2F, ? as %3F and # as %23" } else { "" };
    url.parse().ok().filter(has_sound_port).ok_or_else(|| anyhow!("it is not a valid URL{hint}"))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_before_the_last_at_sign_is_shown_and_nothing_of_a_query() {
        for (url, expected) in [
            ("https://host.test/a.yaml?token=secret", "https://host.test/a.yaml"),
            ("https://me:p@ss@host.test/a.yaml", "https://host.test/a.yaml"),
            ("https://me:pa/ss@host.test/a.yaml", "https://...@host.test/a.yaml"),
            ("me:pa://ss@host.test", "...@host.test"),
            ("https://me:pa#ss@host.test/a.yaml", "https://..."),
            ("https://host.test/a.yaml?token=sec@ret", "https://..."),
        ] {
            assert_eq!(redact_url(url), expected);
        }
    }
}
