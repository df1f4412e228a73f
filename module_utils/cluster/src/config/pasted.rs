//! Tells when a kubeconfig, a key or a token was pasted where a path, a name or a URL belongs.
//!
//! No message may quote such a value, so each says what it seems to be instead.

use std::path::Path;

use anyhow::{Result, bail};
use base64::prelude::*;

use task::Task;

const KUBECONFIG_KEYS: [&str; 5] = ["apiVersion", "clusters", "contexts", "current-context", "users"];
/// What follows a key in YAML, in JSON and in Python, also where line breaks were lost or escaped.
const AFTER_A_KEY: [&str; 6] = [": ", ":\n", ":\r", ":\\", "\":", "':"];
/// How the tokens of OpenShift, EKS and Google begin, and a whole header.
const TOKEN_PREFIXES: [&str; 4] = ["sha256~", "k8s-aws-v1.", "ya29.", "Bearer "];
const LONGEST_PATH: usize = 255;
const SHORTEST_RANDOM_WORD: usize = 16;

/// What `text` is, where it is surely no path, name or URL.
pub fn recognized(text: &str) -> Option<String> {
    let text = text.trim();
    if let Some(form) = in_clear(text) {
        return Some(form.into());
    }
    if let Some(form) = in_clear(&decoded(text)) {
        return Some(format!("{} in base64, which b64decode undoes", form.trim_end_matches(" on one line")));
    }
    if text.starts_with('[') && text.contains(['\'', '"']) {
        return Some("a list that was turned into text".into());
    }
    text.contains('\n').then(|| "several lines of text".into())
}

/// The same, or a guess. A guess may be wrong, so it is asked for only once the value has proved to be of no use.
pub fn suspected(text: &str) -> Option<String> {
    let is_random = |word: &str| {
        let has = |kind: fn(&u8) -> bool| word.as_bytes().iter().filter(|byte| kind(byte)).count();
        let is_mixed = has(u8::is_ascii_digit) > 0 || has(u8::is_ascii_uppercase) > 3;
        word.len() >= SHORTEST_RANDOM_WORD && is_mixed && has(u8::is_ascii_alphabetic) > 0
    };
    let is_secret = |part: &str| {
        let is_path = ["/", "./", "../", "~"].iter().any(|start| part.starts_with(start));
        part.len() > LONGEST_PATH || (!is_path && part.split(|letter: char| !letter.is_alphanumeric()).any(is_random))
    };
    recognized(text).or_else(|| {
        (text.contains(": ") || text.split(':').any(is_secret)).then(|| "a token or other encoded data".into())
    })
}

/// The message for a value of `option` that is `form` and not what is `wanted`.
pub fn complaint(option: &str, wanted: &str, form: &str) -> String {
    format!("{option} must be {wanted}, but seems to hold {form}; the value is not shown")
}

/// Refuses what is surely not what `option` wants.
pub fn refuse_pasted(option: &str, wanted: &str, given: &str) -> Result<()> {
    match recognized(given) {
        Some(form) => bail!(complaint(option, wanted, &form)),
        None => Ok(()),
    }
}

/// Refuses a value that leads to no file at `path` and may be a secret, before the error of a read can quote it.
pub fn check_path(option: &str, given: &str, path: &Path) -> Result<()> {
    match suspected(given) {
        Some(form) if !path.exists() => bail!(complaint(option, "the path of a file that exists", &form)),
        _ => Ok(()),
    }
}

/// Refuses what is surely no address. A token may pass for a host's short name, and is then kept out of messages.
pub fn check_address(option: &str, given: &str, task: &Task) -> Result<()> {
    refuse_pasted(option, "a URL", given)?;
    let is_bare = !given.contains("://") && !given.contains('@') && given.split('.').count() < 3;
    if let Some(form) = suspected(given).filter(|_| is_bare) {
        given.split([':', '/', '?', '#']).for_each(|part| task.conceal(part));
        task.warn(format!("{}.", complaint(option, "a URL", &form)));
    }
    Ok(())
}

fn in_clear(text: &str) -> Option<&'static str> {
    let has_key = |key: &&str| AFTER_A_KEY.iter().any(|after| text.contains(&format!("{key}{after}")));
    let has_escaped_key = |key: &&str| text.contains(&format!("{key}\\\":"));
    if text.starts_with("$ANSIBLE_VAULT") {
        Some("vaulted text that was not decrypted")
    } else if KUBECONFIG_KEYS.iter().any(|key| has_key(key) || has_escaped_key(key)) {
        Some(match text.as_bytes() {
            [b'[', ..] => "a list with a kubeconfig's text",
            [b'{', b'\'' | b'u', ..] => "a kubeconfig as Python prints a dictionary",
            _ if text.contains('\n') => "a kubeconfig's text",
            _ => "a kubeconfig's text on one line",
        })
    } else if text.contains("-----BEGIN") {
        Some("PEM text")
    } else if is_jwt(text) || TOKEN_PREFIXES.iter().any(|prefix| text.starts_with(prefix)) {
        Some("a token")
    } else {
        None
    }
}

fn is_jwt(text: &str) -> bool {
    text.starts_with("eyJ") && text.split('.').count() == 3
}

/// As much of `text` as is base64 from its start, decoded. It may be wrapped, or in Python's quotes.
fn decoded(text: &str) -> String {
    let text = text.strip_prefix("b'").unwrap_or(text).trim_start_matches(['\'', '"']);
    let letters = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    let encoded: Vec<_> = letters.take_while(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)).collect();
    let bytes = BASE64_STANDARD.decode(&encoded[..encoded.len() / 4 * 4]).unwrap_or_default();
    String::from_utf8_lossy(&bytes).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_names_and_addresses_are_not_suspected() {
        for usual in [
            "/etc/kubernetes/clusters:/home/me/users:~/.kube/config",
            "/tmp/0123456789abcdef0123456789abcdef/My Files/config",
            "files/kubeconfig-production-2024.yaml",
            "arn:aws:eks:eu-west-1:123456789012:cluster/shop",
            "shop/api-example-test:6443/kube:admin",
            "[2001:db8::1]:6443",
        ] {
            assert_eq!(suspected(usual), None, "{usual}");
        }
        assert_eq!(recognized("0123456789ABCDEF0123456789ABCDEF.gr7.eu-west-1.eks.example.test"), None);
    }

    #[test]
    fn each_wrong_form_is_named() {
        for (pasted, expected) in [
            ("apiVersion: v1 clusters: - name: a", "a kubeconfig's text on one line"),
            (r#""{\"users\":[]}""#, "a kubeconfig's text on one line"),
            ("{u'users': []}", "a kubeconfig as Python prints a dictionary"),
            ("b'YXBpVmVyc2lvbjogdjEK'", "a kubeconfig's text in base64, which b64decode undoes"),
            ("LS0tLS1CRUdJTiBD\nRVJUSUZJQ0FURQ==", "PEM text in base64, which b64decode undoes"),
            ("['/one', '/two']", "a list that was turned into text"),
            ("eyJhbGciOiJub25lIn0.e30.c2ln", "a token"),
            ("abcdef.0123456789abcdef", "a token or other encoded data"),
        ] {
            assert_eq!(suspected(pasted).as_deref(), Some(expected));
        }
    }
}
