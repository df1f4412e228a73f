//! Requests to servers other than the cluster. They never carry its credentials.

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use http::Uri;
use http::header::{AUTHORIZATION, HeaderMap, LOCATION};

use crate::client::{begin, read};
use crate::connect::credentials::basic;
use crate::connect::proxy::{Proxy, split_login};
use crate::connect::settings::ProxyHeaders;
use crate::connect::tls::Trust;
use crate::connect::transport;
use crate::error::Error;
use crate::request::Request;
use crate::retry::Policy;

const MOST_REDIRECTS: usize = 10;

/// Whether `source` is a URL and not a path.
pub fn is_url(source: &str) -> bool {
    ["http://", "https://", "ftp://"].iter().any(|scheme| source.starts_with(scheme))
}

/// `url` without its user, password and query, any of which may be a secret.
pub fn redact_url(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    let authority = rest.split('/').next().unwrap_or_default();
    format!("{scheme}{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}

/// The manifest at `url`.
pub async fn download(url: &str, verify: bool, policy: Policy) -> Result<Bytes> {
    let trust = Trust { verify, authorities: None, server_name: String::new() };
    fetch(url, Request::get("").accept("*/*"), &trust, policy)
        .await
        .with_context(|| format!("Cannot download {}", redact_url(url)))
}

/// Sends `request` to `url`, following redirects.
pub(crate) async fn fetch(url: &str, mut request: Request, trust: &Trust, policy: Policy) -> Result<Bytes> {
    let mut url: Uri = url.replace(' ', "%20").parse().context("it is not a valid URL")?;
    for _ in 0..=MOST_REDIRECTS {
        let (Some(scheme @ ("http" | "https")), Some(authority)) = (url.scheme_str(), url.authority()) else {
            bail!("only http and https URLs are supported");
        };
        let (login, address) = authority.as_str().rsplit_once('@').unwrap_or(("", authority.as_str()));
        let mut headers = HeaderMap::new();
        if !login.is_empty() {
            let (user, password) = split_login(login);
            headers.insert(AUTHORIZATION, basic(format!("{user}:{password}").as_bytes())?);
        }
        let origin = format!("{scheme}://{address}");
        let server = origin.parse()?;
        let proxy = Proxy::choose(&server, None, "", &ProxyHeaders::default())?;
        let client = transport::client(&server, trust, None, proxy.as_ref(), headers)?;
        request.target = url.path_and_query().map_or("/".into(), ToString::to_string);
        let attempt = async || {
            let (head, body) = begin(&client, &origin, &request).await?.into_parts();
            let body = read(&origin, &head, body, manifest::MAX_BYTES).await?;
            match head.headers.get(LOCATION).and_then(|location| location.to_str().ok()) {
                _ if head.status.is_success() => Ok((None, body)),
                Some(location) if head.status.is_redirection() => Ok((Some(location.to_owned()), body)),
                _ => Err(Error::from_answer(&origin, &head, &body)),
            }
        };
        let ((location, body), _) = policy.run(&origin, request.repeat, attempt).await?;
        let Some(location) = location else { return Ok(body) };
        ensure!(scheme == "http" || !location.starts_with("http://"), "it redirects from https to plain http");
        let folder = url.path().rsplit_once('/').map_or("", |(folder, _)| folder);
        let next = match location {
            _ if location.contains("://") && !location.starts_with('/') => location,
            _ if location.starts_with("//") => format!("{scheme}:{location}"),
            _ if location.starts_with('/') => format!("{scheme}://{authority}{location}"),
            _ => format!("{scheme}://{authority}{folder}/{location}"),
        };
        url = next.parse().context("it redirects to something that is not a URL")?;
    }
    bail!("it redirects more than {MOST_REDIRECTS} times")
}
