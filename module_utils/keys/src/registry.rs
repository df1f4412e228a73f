//! The login to a container registry, as an image pull Secret holds it.

use base64::prelude::*;
use manifest::canonical;
use serde_json::Value;

/// The `.dockerconfigjson` of one registry, byte for byte as `kubectl create secret docker-registry` writes it.
pub fn docker_config(server: &str, username: &str, password: &str) -> String {
    let auth = BASE64_STANDARD.encode(format!("{username}:{password}"));
    // The text is put together by hand because kubectl's keys are not in the sorted order of a `Value`.
    let [server, username, password] = [server, username, password].map(Value::from);
    let login = format!(r#"{{"username":{username},"password":{password},"auth":"{auth}"}}"#);
    canonical::escaped_as_in_go(format!(r#"{{"auths":{{{server}:{login}}}}}"#))
}
