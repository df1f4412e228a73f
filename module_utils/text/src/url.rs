//! The login that a URL may hold, and how a URL is shown without it.
//!
//! URLs are cut by hand here because one must also be shown without its secrets when no parser accepts it.

use percent_encoding::percent_decode_str;

/// Whether `source` is a URL and not a path.
pub fn is_url(source: &str) -> bool {
    ["http://", "https://", "ftp://"].iter().any(|scheme| source.starts_with(scheme))
}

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

/// The user and password before a URL's `@`.
pub fn split_login(login: &str) -> (String, String) {
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    (percent_decode_str(user).decode_utf8_lossy().into(), percent_decode_str(password).decode_utf8_lossy().into())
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
