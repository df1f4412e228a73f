//! Keeps a kubeconfig, a key or a token out of messages when it stands where a path, a name or a URL belongs.
//!
//! A value is quoted only once it has proved to be what its option wants: a name by being made of ordinary words, a
//! path by that or by the folder that it begins with, an address by its form or by DNS. Of any other, a message names
//! the option, and what exists that is spelt much like it.

use std::net::ToSocketAddrs;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use http::uri::Authority;
use task::Task;
use text::suggest::did_you_mean;
use text::url::take_login;

const LONGEST_NAME: usize = 255;
/// The random part of the shortest common token, a bootstrap token, has one character more.
const LONGEST_WORD: usize = 15;
const LONGEST_DNS_LABEL: usize = 63;
/// The fixed beginnings of PEM, of a JWT, of the tokens of OpenShift, EKS and Google, and of a whole header. A user to
/// impersonate or a file to create need not exist, so nothing else tells a short secret from such a name.
const SECRET_PREFIXES: [&str; 6] = ["-----BEGIN", "eyJ", "sha256~", "k8s-aws-v1.", "ya29.", "Bearer "];

/// The message for a value of `option` that is not what is `wanted`.
pub fn complaint(option: &str, wanted: &str) -> String {
    format!("{option} must be {wanted}; the value is not shown")
}

/// Whether `text` has the form of a name or a path: one short line.
pub fn has_form_of_name(text: &str) -> bool {
    let text = text.trim();
    let is_one_short_line = text.len() <= LONGEST_NAME && !text.contains(char::is_control);
    is_one_short_line && !SECRET_PREFIXES.iter().any(|prefix| text.starts_with(prefix))
}

/// Whether `text` is short words, joined as in a path or a name. No token, key or document is, so it may be quoted.
pub fn is_ordinary_name(text: &str) -> bool {
    let words: Vec<_> = text.trim().split(['/', '.', '-', '_', ':', '@', '~', '\'', ' ']).collect();
    let is_short_word = |word: &&str| word.chars().count() <= LONGEST_WORD && word.chars().all(char::is_alphanumeric);
    // A colon with a space after it is YAML.
    has_form_of_name(text) && words.iter().all(is_short_word) && !text.contains(": ")
}

/// Refuses a key, a token or a document as the value of an `option` that names something which need not exist.
pub fn check_name(option: &str, wanted: &str, given: &str) -> Result<()> {
    ensure!(has_form_of_name(given), complaint(option, &format!("{wanted}, on one short line, and no key or token")));
    Ok(())
}

/// Whether a message may quote `given`, which leads to `path`: it is ordinary, or itself names a folder that exists.
pub fn is_proven_path(given: &str, path: &Path) -> bool {
    if is_ordinary_name(given) {
        return true;
    }
    let named_folders = Path::new(given).components().count().saturating_sub(1);
    let mut folders = path.ancestors().skip(1).take(named_folders);
    // The root proves nothing, since base64 may begin with a slash.
    has_form_of_name(given) && folders.any(|folder| folder.parent().is_some() && folder.is_dir())
}

/// Refuses a value that leads to no file at `path` and is not proven to be a path, before an error can quote it.
pub fn check_path(option: &str, given: &str, path: &Path) -> Result<()> {
    if path.exists() || is_proven_path(given, path) {
        return Ok(());
    }
    bail!("{}{}", complaint(option, "the path of a file that exists"), where_path_ends(path))
}

/// The end of a message: the last folder on `path` that exists, and an entry of it that may have been meant.
pub fn where_path_ends(path: &Path) -> String {
    let path = std::path::absolute(path).unwrap_or_default();
    for missing in path.ancestors() {
        let Some(folder) = missing.parent().filter(|folder| folder.is_dir()) else { continue };
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        let name = missing.file_name().unwrap_or_default().to_string_lossy();
        // The time to compare two names grows with the product of their lengths.
        let hint =
            if has_form_of_name(&name) { did_you_mean(&name, names.iter().map(String::as_str)) } else { String::new() };
        return format!(", and names nothing in {}{hint}", folder.display());
    }
    String::new()
}

/// Refuses what cannot be an address. A token may pass for a bare host name, so one that DNS does not know is masked.
pub fn check_address(option: &str, given: &str, task: &Task) -> Result<()> {
    check_address_with(option, given, task, |host| (host, 0).to_socket_addrs().is_ok())
}

fn check_address_with(option: &str, given: &str, task: &Task, resolves: fn(&str) -> bool) -> Result<()> {
    let given = given.trim();
    let (_login, address) = take_login(given);
    let scheme = address.split_once("://").map(|(scheme, _)| scheme);
    if scheme.is_some_and(|scheme| scheme.chars().all(|letter| letter.is_ascii_alphanumeric())) {
        ensure!(!address.contains(char::is_whitespace), complaint(option, "a URL"));
        return Ok(());
    }
    let Some(authority) = host_and_port(&address) else { bail!(complaint(option, "a URL")) };
    // Otherwise all of a text up to an @ in it would be sent as a login.
    ensure!(!given.contains(char::is_whitespace), complaint(option, "a URL"));
    let host = authority.host().trim_matches(['[', ']']);
    if authority.port().is_none() && !resolves(host) {
        for part in given.split([':', '/', '?', '#']) {
            task.conceal(part);
        }
        task.warn(format!("{option} has no scheme, and names no host that DNS knows; the value is not shown."));
    }
    Ok(())
}

/// The start of an `address` without a scheme, if it is a host name or an IP address, with or without a port.
fn host_and_port(address: &str) -> Option<Authority> {
    let authority: Authority = address.split('/').next()?.parse().ok()?;
    let host = authority.host();
    let is_label = |label: &str| {
        label.len() <= LONGEST_DNS_LABEL
            && label.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter))
    };
    let is_host = host.starts_with('[') || host.split('.').all(is_label);
    let has_valid_port = authority.port().is_some() || authority.as_str().trim_end_matches(':') == host;
    if is_host && has_valid_port && has_form_of_name(host) { Some(authority) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECRET: &str = "Zq81LmWx40PkRt27";

    #[test]
    fn a_missing_path_is_quoted_only_if_it_is_ordinary_or_begins_with_a_folder() {
        let base = tempfile::tempdir().unwrap();
        std::fs::create_dir(base.path().join("files")).unwrap();
        let check = |given: &str| check_path("ca_cert", given, &base.path().join(given));
        for given in ["prod.yaml", "/no/such/folder/ca.crt", "fiels/ca.crt", "files/0123456789abcdef0123456789abcdef"] {
            assert!(check(given).is_ok(), "{given}");
        }
        for given in [SECRET.into(), format!("/{SECRET}"), format!("{SECRET}/x"), format!("files/a\n{SECRET}")] {
            assert!(!check(&given).unwrap_err().to_string().contains(SECRET), "{given}");
        }
        let expected = format!(
            "ca_cert must be the path of a file that exists; the value is not shown, and names nothing in {}; \
             did you mean files?",
            base.path().display()
        );
        assert_eq!(check(&format!("fiels/{SECRET}")).unwrap_err().to_string(), expected);
    }

    #[test]
    fn an_ordinary_name_has_no_long_word_and_nothing_of_a_document() {
        for name in ["staging", "arn:aws:eks:eu-west-1:123456789012:cluster/shop", "admin@gke_shop_europe-west1"] {
            assert!(is_ordinary_name(name), "{name}");
        }
        for other in ["abcdef.0123456789abcdef", "users: - token: a", r#"{"token":"a"}"#, "['a']", "KEY=a", "sha256~a"]
        {
            assert!(!is_ordinary_name(other), "{other}");
        }
    }

    #[test]
    fn a_name_is_one_short_line_and_no_token() {
        for name in ["arn:aws:eks:eu-west-1:123456789012:cluster/shop", "Team: Platform", "/home/me/My Files/config\n"]
        {
            assert!(has_form_of_name(name), "{name}");
        }
        for other in
            ["a\nb", "sha256~a", "-----BEGIN PRIVATE KEY----- a", "eyJhbGciOiJub25lIn0.e30.c2ln", &"a".repeat(256)]
        {
            assert!(!has_form_of_name(other), "{other}");
        }
    }

    #[test]
    fn an_address_has_a_scheme_or_the_form_of_a_host() {
        let task = Task::default();
        for address in [
            "https://me:a b@api.test/k8s",
            "api.test:6443/k8s",
            "me:word@proxy.test:3128",
            "[2001:db8::1]",
            "192.0.2.7",
        ] {
            assert!(check_address("host", address, &task).is_ok(), "{address}");
        }
        assert!(task.warnings().is_empty());
        for other in
            ["user-1:word", "sha256~a", "server: https://api.test name: admin@shop", "https://a\nb", &"a".repeat(64)]
        {
            let error = check_address("host", other, &task).unwrap_err();
            assert_eq!(error.to_string(), "host must be a URL; the value is not shown", "{other}");
        }
    }

    #[test]
    fn a_bare_host_name_is_masked_unless_dns_knows_it() {
        let task = Task::default();
        check_address_with("host", "api.test", &task, |_| true).unwrap();
        check_address_with("host", SECRET, &task, |_| false).unwrap();
        assert_eq!(task.redact(&format!("api.test {SECRET}")), "api.test ********");
        assert_eq!(task.warnings(), ["host has no scheme, and names no host that DNS knows; the value is not shown."]);
    }
}
