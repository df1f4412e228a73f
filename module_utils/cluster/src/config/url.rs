//! The address of a server or a proxy: what is valid, what is the same, and what stays on this machine.

use std::net::IpAddr;

use anyhow::{Context, Result, anyhow, ensure};
use base64::prelude::*;
use http::{HeaderValue, Uri};
use text::url::{redact_url, take_login};

/// Parses a URL. Unlike `Uri`'s own parser, it refuses a port that is no number, as a password with a `/` leaves one.
pub fn parse(url: &str) -> Result<Uri> {
    let has_sound_port = |url: &Uri| {
        let authority = url.authority().map_or("", |authority| authority.as_str());
        url.port().is_some() || authority.trim_end_matches(':').ends_with(url.host().unwrap_or_default())
    };
    let hint = if url.contains('@') { "; in a password, write / as %2F, ? as %3F and # as %23" } else { "" };
    url.parse().ok().filter(has_sound_port).ok_or_else(|| anyhow!("it is not a valid URL{hint}"))
}

/// The URL of an API server without its login, and the login.
pub fn of_server(server: &str) -> Result<(Uri, Option<(String, String)>)> {
    let server = server.trim();
    let shown = redact_url(server);
    let (login, address) = take_login(server);
    let complete = if address.contains("://") { address } else { format!("https://{address}") };
    let url = parse(&complete).with_context(|| format!("The server address {shown}"))?;
    ensure!(url.host().is_some_and(|host| !host.is_empty()), "The server address {shown} names no host");
    ensure!(
        matches!(url.scheme_str(), Some("http" | "https")),
        "The server address {shown} must begin with https:// or http://"
    );
    Ok((url, login))
}

/// Whether two addresses of API servers are spellings of one.
pub fn is_same_server(one: &str, other: &str) -> bool {
    let parts = |server: &str| {
        let (url, _login) = of_server(server).ok()?;
        let path = url.path().trim_end_matches('/').to_owned();
        Some((url.scheme().cloned(), bare_host(&url).to_lowercase(), port(&url), path))
    };
    parts(one).is_some() && parts(one) == parts(other)
}

/// Whether the host of `url` is this machine.
pub fn is_loopback(url: &Uri) -> bool {
    let host = bare_host(url).to_lowercase();
    match host.parse::<IpAddr>() {
        Ok(address) => address.is_loopback(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}

/// Whether a request to `url`, through `proxy` if there is one, leaves this machine unencrypted.
pub fn travels_in_clear(url: &Uri, proxy: Option<&Uri>) -> bool {
    let stays_on_this_machine = is_loopback(url) && proxy.is_none_or(is_loopback);
    url.scheme_str() == Some("http") && !stays_on_this_machine
}

/// The host, without the brackets of an IPv6 address.
pub fn bare_host(url: &Uri) -> &str {
    url.host().unwrap_or_default().trim_matches(['[', ']'])
}

/// The port, or the scheme's default.
pub fn port(url: &Uri) -> u16 {
    url.port_u16().unwrap_or(if url.scheme_str() == Some("http") { 80 } else { 443 })
}

/// The header `Host` of a request to `url`. It leaves out the scheme's default port, as other clients do.
pub fn host_header(url: &Uri) -> String {
    let host = url.host().unwrap_or_default();
    match (url.scheme_str(), port(url)) {
        (Some("http"), 80) | (Some("https"), 443) => host.into(),
        (_, port) => format!("{host}:{port}"),
    }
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
    fn a_server_is_the_same_whatever_its_spelling() {
        for (other, expected) in [
            ("API.test:443/k8s/", true),
            ("https://me@api.test/k8s", true),
            ("https://api.test:6443/k8s", false),
            ("https://api.test/other", false),
            ("http://api.test:443/k8s", false),
        ] {
            assert_eq!(is_same_server("https://api.test/k8s", other), expected, "{other}");
        }
    }

    #[test]
    fn plain_http_is_private_only_within_this_machine() {
        for (url, proxy, expected) in [
            ("https://api.test", Some("http://proxy.test"), false),
            ("http://127.0.0.2:8001", None, false),
            ("http://[::1]", Some("socks5://localhost"), false),
            ("http://localhost", Some("http://proxy.test"), true),
            ("http://api.test", Some("http://127.0.0.1"), true),
            ("http://localhost.test", None, true),
        ] {
            let proxy: Option<Uri> = proxy.map(|proxy| proxy.parse().unwrap());
            assert_eq!(travels_in_clear(&url.parse().unwrap(), proxy.as_ref()), expected, "{url}");
        }
    }
}
