//! Masks the credentials in a kubeconfig, for a result or a diff.

use manifest::{items, text};
use serde_json::{Map, Value};

const MASKED_FIELDS: [&str; 9] = [
    "token",
    "password",
    "client-key-data",
    "client-certificate-data",
    "certificate-authority-data",
    "id-token",
    "access-token",
    "refresh-token",
    "client-secret",
];

/// The texts that stand in for a credential.
#[derive(Clone, Copy)]
pub struct Masks<'a> {
    /// The mask for a credential that the other kubeconfig lacks, or has with the same value.
    pub unchanged: &'a str,
    /// The mask for a credential that the other kubeconfig has with another value.
    pub changed: &'a str,
}

/// `kubeconfig` with each credential masked. `other` is the kubeconfig on the other side of a diff, or null.
pub fn masked(kubeconfig: &Value, other: &Value, masks: Masks) -> Value {
    masks.apply("", kubeconfig, other)
}

impl Masks<'_> {
    /// `value` with the credentials in it masked. It lies under `key`, and `other` at the same place on the other side.
    fn apply(self, key: &str, value: &Value, other: &Value) -> Value {
        match value {
            Value::Object(fields) => self.apply_to_fields(key, fields, other),
            Value::Array(entries) => self.apply_to_entries(key, entries, other),
            // A URL may hold a login before an `@`.
            Value::String(url) if matches!(key, "server" | "proxy-url") && url.contains('@') => self.mask(value, other),
            scalar if MASKED_FIELDS.contains(&key) && !scalar.is_null() && scalar != "" => self.mask(scalar, other),
            scalar => scalar.clone(),
        }
    }

    fn apply_to_fields(self, key: &str, fields: &Map<String, Value>, other: &Value) -> Value {
        let mut shown = Map::new();
        for (field, value) in fields {
            // Any variable of a credential plugin may be a secret.
            let shown_value = if key == "env" && field == "value" {
                self.mask(value, &other[field])
            } else {
                self.apply(field, value, &other[field])
            };
            shown.insert(field.clone(), shown_value);
        }
        shown.into()
    }

    fn apply_to_entries(self, key: &str, entries: &[Value], other: &Value) -> Value {
        let mut shown = Vec::new();
        for (index, entry) in entries.iter().enumerate() {
            if key == "args" && is_secret_argument(entry, &entries[..index]) {
                shown.push(self.mask(entry, &other[index]));
            } else {
                let counterpart = items(other).iter().find(|candidate| candidate["name"] == entry["name"]);
                shown.push(self.apply(key, entry, counterpart.unwrap_or(&Value::Null)));
            }
        }
        shown.into()
    }

    fn mask(self, credential: &Value, other: &Value) -> Value {
        let has_changed = !other.is_null() && other != credential;
        Value::from(if has_changed { self.changed } else { self.unchanged })
    }
}

/// Whether an argument of a credential plugin is like `--client-secret=x`, or is the `x` of `--client-secret x`.
fn is_secret_argument(argument: &Value, earlier_arguments: &[Value]) -> bool {
    if let Some((flag, _)) = text(argument).split_once('=')
        && names_secret(flag)
    {
        return true;
    }
    let Some(previous) = earlier_arguments.last().map(text) else { return false };
    previous.starts_with('-') && !previous.contains('=') && names_secret(previous)
}

fn names_secret(flag: &str) -> bool {
    ["secret", "token", "password", "key"].iter().any(|word| flag.to_lowercase().ends_with(word))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const MASKS: Masks = Masks { unchanged: "*", changed: "!" };

    #[test]
    fn the_secrets_of_a_credential_plugin_are_masked() {
        let plugin = json!({
            "args": ["--token", "a", "--client-secret=b", "c", "--region", "d"],
            "env": [{"name": "A", "value": "e"}],
        });
        let shown = json!({"args": ["--token", "*", "*", "c", "--region", "d"], "env": [{"name": "A", "value": "*"}]});
        assert_eq!(masked(&plugin, &Value::Null, MASKS), shown);
    }

    #[test]
    fn a_credential_is_compared_with_that_of_the_user_of_the_same_name() {
        let user = |name, token| json!({"name": name, "user": {"token": token}});
        let before = json!([user("b", "old"), user("a", "same")]);
        let after = json!([user("a", "same"), user("b", "new"), user("c", "added")]);
        assert_eq!(masked(&after, &before, MASKS), json!([user("a", "*"), user("b", "!"), user("c", "*")]));
    }
}
