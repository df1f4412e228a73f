//! Requests to servers other than the cluster. They never carry its credentials.

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use http::Uri;
use http::header::{AUTHORIZATION, HeaderMap, LOCATION};
use text::url::{redact_url, split_login, take_login};

use super::client::Client;
use super::error::Error;
use super::pool::Pool;
use super::request::Request;
use super::retry::Policy;
use super::route::RouteSettings;
use super::{body, redirect};
use crate::config::endpoint::Trust;
use crate::config::proxy::Proxy;
use crate::config::settings::ProxyHeaders;
use crate::config::url::{self, basic};

const MOST_REDIRECTS: usize = 10;

enum Fetched {
    Body(Bytes),
    /// The `Location` of a redirect.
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
    let (_, without_login) = take_login(url);
    let may_name_server = !without_login.contains('@');
    let mut url = url::parse(&url.replace(' ', "%20"))?;
    for _ in 0..=MOST_REDIRECTS {
        request.target = url.path_and_query().map_or("/".into(), ToString::to_string);
        match fetch_once(&url, may_name_server, &request, trust, policy).await? {
            Fetched::Body(bytes) => return Ok(bytes),
            Fetched::Redirect(location) => {
                let next = redirect::resolve(&url, &location)?;
                ensure!(
                    request.is_read() || redirect::stays_on_server(&url, &next),
                    "it redirects to {}, and credentials are not sent on to another server",
                    redact_url(&next.to_string())
                );
                url = next;
            }
        }
    }
    bail!("it redirects more than {MOST_REDIRECTS} times")
}

/// Sends `request` to `url`, with its retries, and follows no redirect.
async fn fetch_once(
    url: &Uri,
    may_name_server: bool,
    request: &Request,
    trust: &Trust,
    policy: Policy,
) -> Result<Fetched> {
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
    let host = if may_name_server { origin.as_str() } else { "the server" };
    // The query is never traced, since it may hold a token.
    let traced_url = if may_name_server { format!("{origin}{}", url.path()) } else { format!("{scheme}://...") };
    let proxy = Proxy::choose(&server, None, None, &ProxyHeaders::default())?;
    let route = RouteSettings { server, trust: trust.clone(), certificate: None, proxy };
    let transport = Rc::new(Pool::new(&route, None, policy)?);
    let client = Client { transport, headers, traced_url: Some(traced_url) };
    let attempt = async || {
        let response = client.send(host, request).await?;
        let (head, body) = body::read(host, response, manifest::MAX_BYTES).await?;
        if head.status.is_success() {
            return Ok(Fetched::Body(body));
        }
        match head.headers.get(LOCATION).and_then(|location| location.to_str().ok()) {
            Some(location) if head.status.is_redirection() => Ok(Fetched::Redirect(location.into())),
            _ => Err(Error::from_response(host, &head, &body)),
        }
    };
    Ok(policy.run(host, request.resend, attempt).await?)
}
