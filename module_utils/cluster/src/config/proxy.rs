//! Decides whether a URL is reached through a proxy.
//!
//! The rules are kubectl's. kube's own refuse a trailing comma in `NO_PROXY`, and match no subdomain, port or IPv6
//! host.

use std::net::IpAddr;

use anyhow::{Result, anyhow};
use http::Uri;
use http::header::{AUTHORIZATION, HeaderMap, HeaderValue, PROXY_AUTHORIZATION, USER_AGENT};
use ipnet::IpNet;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use text::url::{redact_url, split_login};

use super::settings::ProxyHeaders;
use super::url::{bare_host, basic, is_loopback, port};

/// A proxy, with its headers and its login.
#[derive(Clone)]
pub struct Proxy {
    pub url: Uri,
    pub headers: HeaderMap,
    pub login: Option<(String, String)>,
}

impl Proxy {
    /// The proxy for `target`, if it has one.
    ///
    /// A proxy that is `named` yields to the `no_proxy` option alone. One from the environment also yields
    /// to `NO_PROXY`, and is never used for loopback.
    pub fn choose(
        target: &Uri,
        named: Option<&str>,
        no_proxy: Option<&str>,
        headers: &ProxyHeaders,
    ) -> Result<Option<Self>> {
        if no_proxy.is_some_and(|list| bypasses(list, target)) {
            return Ok(None);
        }
        let url = named.map(str::to_owned).or_else(|| from_environment(target));
        url.map(|url| Self::parse(&url, headers)).transpose()
    }

    fn parse(given: &str, extra: &ProxyHeaders) -> Result<Self> {
        let invalid = || anyhow!("The proxy {} is not an http, https or socks5 URL", redact_url(given));
        let (scheme, rest) = given.trim().split_once("://").unwrap_or(("http", given.trim()));
        let default_port = match scheme {
            "http" => 80,
            "https" => 443,
            "socks5" | "socks5h" => 1080,
            _ => return Err(invalid()),
        };
        let (mut login, address) = match rest.rsplit_once('@') {
            Some((login, address)) => (Some(split_login(login)), address),
            None => (None, rest),
        };
        let parsed: Uri = format!("{scheme}://{address}").parse().map_err(|_| invalid())?;
        let host = parsed.host().ok_or_else(invalid)?;
        // The port is always spelt out, since the connector knows no default for SOCKS.
        let url = format!("{scheme}://{host}:{}", parsed.port_u16().unwrap_or(default_port)).parse()?;

        if let Some(from_option) = &extra.proxy_basic_auth {
            let (user, password) = from_option.split_once(':').unwrap_or((from_option, ""));
            login = Some((user.into(), password.into()));
        }
        let mut headers = HeaderMap::new();
        if let Some((user, password)) = &login {
            headers.insert(PROXY_AUTHORIZATION, basic(&format!("{user}:{password}"))?);
        }
        if let Some(login) = &extra.basic_auth {
            headers.insert(AUTHORIZATION, basic(login)?);
        }
        if let Some(agent) = &extra.user_agent {
            let agent =
                HeaderValue::from_str(agent).map_err(|_| anyhow!("proxy_headers.user_agent is not a valid header"))?;
            headers.insert(USER_AGENT, agent);
        }
        Ok(Self { url, headers, login })
    }

    /// The proxy's URL with the login, as client-go takes it in `proxy-url`.
    pub fn for_kubeconfig(&self) -> String {
        // client-go knows no `socks5h`, and lets every SOCKS proxy look names up.
        let scheme = if self.is_socks() { "socks5" } else { self.url.scheme_str().unwrap_or_default() };
        let escaped = |text| utf8_percent_encode(text, NON_ALPHANUMERIC);
        let login = self.login.as_ref().map(|(user, password)| format!("{}:{}@", escaped(user), escaped(password)));
        let address = self.url.authority().map_or("", |authority| authority.as_str());
        format!("{scheme}://{}{address}", login.unwrap_or_default())
    }

    pub fn is_socks(&self) -> bool {
        self.url.scheme_str().is_some_and(|scheme| scheme.starts_with("socks"))
    }
}

/// The environment's `NO_PROXY` list, with the host of `target` added.
pub fn no_proxy_with(target: &Uri) -> String {
    let host = bare_host(target);
    match variable("no_proxy") {
        Some(list) => format!("{list},{host}"),
        None => host.to_owned(),
    }
}

/// A proxy variable's value. As in Go, the name in lower case counts only where that in upper case is empty.
fn variable(name: &str) -> Option<String> {
    let spellings = [name.to_uppercase(), name.to_owned()];
    spellings.iter().filter_map(|name| std::env::var(name).ok()).find(|value| !value.is_empty())
}

fn from_environment(target: &Uri) -> Option<String> {
    if is_loopback(target) || variable("no_proxy").is_some_and(|list| bypasses(&list, target)) {
        return None;
    }
    variable(&format!("{}_proxy", target.scheme_str()?))
}

/// Whether a `no_proxy` list covers `target`.
fn bypasses(list: &str, target: &Uri) -> bool {
    list.to_lowercase().split([',', ' ']).any(|entry| !entry.is_empty() && entry_covers(entry, target))
}

/// `entry` is in lower case: a network, an address or a domain, the last two with or without a port.
fn entry_covers(entry: &str, target: &Uri) -> bool {
    let host = bare_host(target).to_lowercase();
    let address = host.parse::<IpAddr>().ok();
    if let Ok(network) = entry.parse::<IpNet>() {
        return address.is_some_and(|address| network.contains(&address));
    }
    let (name, only_port) = match entry.rsplit_once(':') {
        // The colons of an IPv6 address begin no port.
        Some((name, digits)) if entry.parse::<IpAddr>().is_err() && !entry.ends_with(']') => {
            (name, digits.parse().ok())
        }
        _ => (entry, None),
    };
    let name = name.trim_matches(['[', ']']);
    let covers_host = match (name.parse::<IpAddr>(), address) {
        (Ok(listed), _) => address == Some(listed),
        (Err(_), Some(_)) => false,
        (Err(_), None) => host == name || host.ends_with(&format!(".{}", name.trim_start_matches(['*', '.']))),
    };
    (covers_host || name == "*") && only_port.is_none_or(|only: u16| only == port(target))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_matches_as_in_kubectl() {
        for (list, url, expected) in [
            ("other.test,example.test,", "https://api.example.test", true),
            ("example.test", "https://notexample.test", false),
            (".example.test", "https://example.test", false),
            ("*.example.test", "https://API.example.test", true),
            ("192.0.2.0/24", "https://192.0.2.7:6443", true),
            ("192.0.2.7:6443", "https://192.0.2.7:6443", true),
            ("192.0.2.7:443", "https://192.0.2.7:6443", false),
            ("2001:db8::1", "https://[2001:db8::1]:6443", true),
            ("[2001:db8::1]:443", "https://[2001:db8::1]", true),
            ("*", "http://example.test", true),
            ("", "https://example.test", false),
        ] {
            assert_eq!(bypasses(list, &url.parse().unwrap()), expected, "{list} for {url}");
        }
    }

    #[test]
    fn a_bad_proxy_url_is_named_without_its_password() {
        let error = Proxy::parse("ftp://me:hunter2@proxy.test", &ProxyHeaders::default()).err().unwrap();
        assert_eq!(error.to_string(), "The proxy ftp://proxy.test is not an http, https or socks5 URL");
    }
}
