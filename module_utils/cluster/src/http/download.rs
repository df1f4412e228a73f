//! Requests to servers other than the cluster. They never carry its credentials.

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use http::Uri;
use http::header::{AUTHORIZATION, HeaderMap, LOCATION};
use text::url::{redact_url, split_login};

use super::client::Client;
use super::error::Error;
use super::pool::Pool;
use super::request::Request;
use super::response;
use super::retry::Policy;
use crate::config::endpoint::Trust;
use crate::config::proxy::Proxy;
use crate::config::settings::ProxyHeaders;
use crate::config::url::{self, basic};

const MOST_REDIRECTS: usize = 10;

enum Answer {
    Contents(Bytes),
    Redirect(String),
}

/// The manifest at `url`.
pub async fn download(url: &str, verify: bool, policy: Policy) -> Result<Bytes> {
    fetch(url, Request::get("").accept("*/*"), &Trust::system(verify), policy)
        .await
        .with_context(|| format!("Cannot download {}", redact_url(url)))
}

/// Sends `request` to `url`, following redirects. A POST holds credentials, and so stays on its server.
pub async fn fetch(url: &str, mut request: Request, trust: &Trust, policy: Policy) -> Result<Bytes> {
    // Before a later @, what passes for the host and the port may be a user and the start of a password.
    let may_name_server = !text::url::take_login(url).1.contains('@');
    let mut url = url::parse(&url.replace(' ', "%20"))?;
    for _ in 0..=MOST_REDIRECTS {
        request.target = url.path_and_query().map_or("/".into(), ToString::to_string);
        match ask(&url, may_name_server, &request, trust, policy).await? {
            Answer::Contents(bytes) => return Ok(bytes),
            Answer::Redirect(location) => {
                let next = follow(&url, &location)?;
                ensure!(
                    request.is_read() || is_same_server(&url, &next),
                    "it redirects to {}, and credentials are not sent on to another server",
                    redact_url(&next.to_string())
                );
                url = next;
            }
        }
    }
    bail!("it redirects more than {MOST_REDIRECTS} times")
}

async fn ask(url: &Uri, may_name_server: bool, request: &Request, trust: &Trust, policy: Policy) -> Result<Answer> {
    let (Some(scheme @ ("http" | "https")), Some(authority)) = (url.scheme_str(), url.authority()) else {
        bail!("only http and https URLs are supported");
    };
    let (login, address) = authority.as_str().rsplit_once('@').unwrap_or(("", authority.as_str()));
    let mut headers = HeaderMap::new();
    if !login.is_empty() {
        let (user, password) = split_login(login);
        headers.insert(AUTHORIZATION, basic(&format!("{user}:{password}"))?);
    }
    let origin = format!("{scheme}://{address}");
    let server = origin.parse()?;
    let origin = if may_name_server { origin } else { "the server".into() };
    let proxy = Proxy::choose(&server, None, None, &ProxyHeaders::default())?;
    let client = Client { transport: Rc::new(Pool::new(&server, trust, None, proxy.as_ref())?), headers };
    let attempt = async || {
        let answer = client.send(&origin, request).await?;
        let (head, body) = response::read(&origin, answer, manifest::MAX_BYTES).await?;
        if head.status.is_success() {
            return Ok(Answer::Contents(body));
        }
        match head.headers.get(LOCATION).and_then(|location| location.to_str().ok()) {
            Some(location) if head.status.is_redirection() => Ok(Answer::Redirect(location.into())),
            _ => Err(Error::from_answer(&origin, &head, &body)),
        }
    };
    Ok(policy.run(&origin, request.repeat, attempt).await?)
}

fn is_same_server(url: &Uri, next: &Uri) -> bool {
    let ports = (url::port(url), url::port(next));
    url::bare_host(url).eq_ignore_ascii_case(url::bare_host(next)) && (ports.0 == ports.1 || ports == (80, 443))
}

/// The URL that a redirect from `url` leads to. `location` may be relative.
fn follow(url: &Uri, location: &str) -> Result<Uri> {
    let scheme = url.scheme_str().unwrap_or_default();
    let authority = url.authority().map(|authority| authority.as_str()).unwrap_or_default();
    ensure!(scheme == "http" || !location.starts_with("http://"), "it redirects from https to plain http");
    let next = if location.starts_with("//") {
        format!("{scheme}:{location}")
    } else if location.starts_with('/') {
        format!("{scheme}://{authority}{location}")
    } else if location.contains("://") {
        location.to_owned()
    } else {
        let folder = url.path().rsplit_once('/').map_or("", |(folder, _)| folder);
        format!("{scheme}://{authority}{folder}/{location}")
    };
    next.parse().context("it redirects to something that is not a URL")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirect_may_be_relative_and_may_not_leave_https() {
        let url = "https://a.test/one/two.yaml".parse().unwrap();
        for (location, expected) in [
            ("three.yaml", "https://a.test/one/three.yaml"),
            ("/top?from=http://x", "https://a.test/top?from=http://x"),
            ("//b.test/x", "https://b.test/x"),
            ("https://b.test/x", "https://b.test/x"),
        ] {
            assert_eq!(follow(&url, location).unwrap(), expected);
        }
        assert_eq!(follow(&url, "http://a.test/").unwrap_err().to_string(), "it redirects from https to plain http");
    }
}
