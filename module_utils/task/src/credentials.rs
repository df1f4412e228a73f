//! Finds the credentials in data of any shape, such as a chart's values or the body of a request, by their keys.

use base64::prelude::*;
use serde_json::Value;

use crate::task::Task;

/// A value is taken for a credential if its key ends in one of these.
const SECRET_ENDINGS: [&str; 8] = ["password", "passwd", "pass", "passphrase", "token", "secret", "key", "credentials"];

/// Conceals each text beneath a key that names a credential.
pub fn conceal_credentials(values: &Value, task: &Task) {
    match values {
        Value::Array(members) => {
            for member in members {
                conceal_credentials(member, task);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                match member {
                    Value::String(secret) if names_credential(key) => {
                        task.conceal(secret);
                        // A Secret repeats the value in this form.
                        task.conceal(&BASE64_STANDARD.encode(secret));
                    }
                    other => conceal_credentials(other, task),
                }
            }
        }
        _ => {}
    }
}

fn names_credential(key: &str) -> bool {
    let key = key.to_lowercase();
    // Keys such as `existingSecret` and `topologyKey` hold the name of a Secret or of a label, and no secret.
    let is_reference = key.starts_with("existing") || matches!(key.as_str(), "key" | "topologykey");
    !is_reference && SECRET_ENDINGS.iter().any(|ending| key.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_looks_like_a_credential_is_concealed_everywhere() {
        let task = Task::default();
        let values = json!({"image": "nginx", "db": [{"rootPassword": "hunter2", "existingSecret": "db-login"}]});
        conceal_credentials(&values, &task);
        assert_eq!(task.redact("nginx hunter2 aHVudGVyMg== db-login"), "nginx ******** ******** db-login");
    }
}
