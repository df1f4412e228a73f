//! Where a redirect leads.

use anyhow::{Context, Result, ensure};
use fluent_uri::UriRef;
use http::Uri;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::config::url::{bare_host, port};

/// Characters that servers leave bare in a `Location`, although RFC 3986 allows them nowhere.
const NEVER_BARE: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'\\').add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');
/// Brackets are allowed around an IPv6 address alone.
const NEVER_BARE_OR_BRACKET: &AsciiSet = &NEVER_BARE.add(b'[').add(b']');

/// The URL that a redirect from `url` leads to. `location` may be relative, and may not leave https.
pub fn resolve(url: &Uri, location: &str) -> Result<Uri> {
    let next = join(url, location).context("it redirects to something that is not a URL")?;
    let leaves_https = url.scheme_str() == Some("https") && next.scheme_str() == Some("http");
    ensure!(!leaves_https, "it redirects from https to plain http");
    Ok(next)
}

/// Whether `next` is on the host and the port of `url`, or moves there from http to https.
pub fn stays_on_server(url: &Uri, next: &Uri) -> bool {
    let is_same_host = bare_host(url).eq_ignore_ascii_case(bare_host(next));
    let moves_to_https = port(url) == 80 && port(next) == 443;
    is_same_host && (port(url) == port(next) || moves_to_https)
}

fn join(url: &Uri, location: &str) -> Option<Uri> {
    let escape = |text, set| utf8_percent_encode(text, set).to_string();
    let reference = UriRef::parse(escape(location, NEVER_BARE))
        .or_else(|_| UriRef::parse(escape(location, NEVER_BARE_OR_BRACKET)))
        .ok()?;
    // The login of `url` may hold what RFC 3986 does not allow, so its authority is put in afterwards.
    let base = format!("{}://base{}", url.scheme_str()?, escape(url.path(), NEVER_BARE_OR_BRACKET));
    let resolved = reference.resolve_against(&fluent_uri::Uri::parse(base).ok()?).ok()?;
    let mut parts = resolved.as_str().parse::<Uri>().ok()?.into_parts();
    if !reference.has_scheme() && !reference.has_authority() {
        parts.authority = url.authority().cloned();
    }
    Uri::from_parts(parts).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirect_may_be_relative_and_may_not_leave_https() {
        let url = "https://a.test/one/two.yaml".parse().unwrap();
        for (location, expected) in [
            ("three.yaml", "https://a.test/one/three.yaml"),
            ("../three.yaml#part", "https://a.test/three.yaml"),
            ("next?u=http://x", "https://a.test/one/next?u=http://x"),
            ("?page=2", "https://a.test/one/two.yaml?page=2"),
            ("/top?from=http://x", "https://a.test/top?from=http://x"),
            ("/a b?c[0]=d|e", "https://a.test/a%20b?c%5B0%5D=d%7Ce"),
            ("//b.test/x", "https://b.test/x"),
            ("https://b.test/x", "https://b.test/x"),
            ("https://[2001:db8::1]:8443/x", "https://[2001:db8::1]:8443/x"),
        ] {
            assert_eq!(resolve(&url, location).unwrap().to_string(), expected);
        }
        for location in ["http://a.test/", "HTTP://a.test/"] {
            assert_eq!(resolve(&url, location).unwrap_err().to_string(), "it redirects from https to plain http");
        }
    }

    #[test]
    fn a_login_follows_a_relative_redirect_alone() {
        let url = "https://me:p@ss@a.test/one".parse().unwrap();
        assert_eq!(resolve(&url, "/two").unwrap().to_string(), "https://me:p@ss@a.test/two");
        assert_eq!(resolve(&url, "//b.test/two").unwrap().to_string(), "https://b.test/two");
    }
}
