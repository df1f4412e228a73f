//! The module `k8s_secret`.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use base64::prelude::*;
use keys::Keys;
use keys::key_pair;
use manifest::field_path::HiddenFields;
use manifest::{Object, text};
use plan::change::masked;
use raw_module::Failure;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use task::Task;

use super::keyed::files;
use super::keyed::{KeyOptions, KeyedKind};
use crate::compat::Entry;
use crate::options::connection::Connection;

/// Make a Secret from values, files, a certificate, a registry's login or new passwords, and keep it so.
///
/// It gets the keys that `kubectl create secret` would give it. A key to which an earlier task gave a value goes once it
/// is no longer listed. A generated key, and those that others have added, stay. A task with no option that lists keys
/// leaves them as they are. No value is in the result, the diff or a message, unless `reveal` asks for them.
#[derive(Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    #[serde(flatten)]
    keys: KeyOptions,
    #[serde(flatten)]
    secret: Secret,
}

#[derive(Deserialize, JsonSchema)]
struct Secret {
    /// The Secret's type. The default is that of `tls` or `registry`. Without those, a new one is `Opaque`.
    #[schemars(length(min = 1))]
    r#type: Option<String>,
    /// A certificate and its private key, for the keys `tls.crt` and `tls.key`. They must belong together.
    #[schemars(extend("x-excludes" = ["registry"], "x-controller" = "file"))]
    tls: Option<Tls>,
    /// The login with which Pods pull images, for the key `.dockerconfigjson`.
    registry: Option<Registry>,
    /// Keys that get 32 random letters and digits if they are missing or empty, and otherwise keep their values.
    /// Such a key stays when it is no longer listed, until `data` gives it as `null`.
    generate: Option<Vec<String>>,
    /// Return the values, in `data`, for `register`. Ansible's own output has a mask in their place.
    /// A task that gives nothing to write only reads, and fails if the Secret is missing.
    #[serde(default)]
    reveal: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Tls {
    /// The certificate, and after it its chain: PEM text, or a path as in `from_files`.
    cert: String,
    /// The private key, in the same way.
    key: String,
}

#[derive(Deserialize, JsonSchema)]
struct Registry {
    /// The registry's host, as it stands in the names of its images.
    #[schemars(length(min = 1))]
    server: String,
    /// The user.
    #[schemars(length(min = 1))]
    username: String,
    /// The user's password or token.
    #[schemars(length(min = 1), extend("writeOnly" = true))]
    password: String,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    /// The Secret's name, with the hash of `append_hash`.
    name: String,
    /// The Secret as the server holds it but without its `data`, or the server's answer to its deletion.
    /// If `recreate` fails after the deletion, it is the whole old Secret.
    #[schemars(with = "Map<String, Value>")]
    result: Value,
    /// With `reveal`, its values that are text, decoded.
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<BTreeMap<String, String>>,
    /// With `reveal`, its values that are not UTF-8, in base64.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    binary_data: BTreeMap<String, String>,
    /// How it was written: `create`, `update`, `recreate` or `delete`.
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<&'static str>,
    /// In diff mode, the Secret before and after as YAML, with its values masked.
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<Value>,
    #[serde(flatten)]
    #[schemars(skip)]
    failure: Option<Failure>,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let (name, entry) = args.keys.converge(&args.secret, args.connection, task).await?;
    let Entry { changed, mut result, method, diff, failure, is_last_copy, .. } = entry;
    let mut data = None;
    let mut binary_data = BTreeMap::new();
    if args.secret.reveal {
        let values = DecodedValues::of(&result);
        data = Some(values.text);
        binary_data = values.binary;
    }
    task.display.hide(&["data"]);
    task.display.hide(&["binary_data"]);
    // After a failed `recreate`, the result is all that is left of the old Secret.
    if !is_last_copy {
        result.remove_at(&["data"]);
        // An annotation may hold a copy of the values.
        result = masked(result, None, "", &HiddenFields::default());
    }
    Ok(Output { changed, name, result, data, binary_data, method, diff, failure })
}

/// The values of a Secret, by key.
#[derive(Default)]
struct DecodedValues {
    text: BTreeMap<String, String>,
    /// The values that are not UTF-8. They stay in base64, since JSON cannot hold them.
    binary: BTreeMap<String, String>,
}

impl DecodedValues {
    fn of(secret: &Value) -> Self {
        let mut values = Self::default();
        for (key, encoded) in secret["data"].as_object().into_iter().flatten() {
            match BASE64_STANDARD.decode(text(encoded)).map(String::from_utf8) {
                Ok(Ok(decoded)) => values.text.insert(key.clone(), decoded),
                Ok(Err(_)) | Err(_) => values.binary.insert(key.clone(), text(encoded).into()),
            };
        }
        values
    }
}

impl KeyedKind for Secret {
    const KIND: &str = "Secret";

    fn lists_keys(&self) -> bool {
        self.tls.is_some() || self.registry.is_some() || !self.generated().is_empty()
    }

    fn only_reads(&self) -> bool {
        self.reveal && self.r#type.is_none()
    }

    fn generated(&self) -> &[String] {
        self.generate.as_deref().unwrap_or_default()
    }

    fn complete(&self, keys: &mut Keys, object: &mut Value, task: &Task) -> Result<()> {
        if let Some(tls) = &self.tls {
            let cert = pem("tls.cert", &tls.cert, task)?;
            let key = pem("tls.key", &tls.key, task)?;
            key_pair::check(&cert, &key).context("tls")?;
            keys.add("tls.crt", cert, "tls")?;
            keys.add("tls.key", key, "tls")?;
            object["type"] = "kubernetes.io/tls".into();
        }
        if let Some(Registry { server, username, password }) = &self.registry {
            keys.add(".dockerconfigjson", keys::registry::docker_config(server, username, password), "registry")?;
            object["type"] = "kubernetes.io/dockerconfigjson".into();
        }
        for key in self.generated() {
            keys.add(key, host::random::alphanumeric()?, "generate")?;
        }
        if let Some(given) = &self.r#type {
            object["type"] = given.as_str().into();
        }
        Ok(())
    }
}

/// The PEM text that `option` holds or names. A byte order mark is removed, behind which Go's programs find no PEM.
fn pem(option: &str, given: &str, task: &Task) -> Result<Vec<u8>> {
    let is_text = given.contains("-----BEGIN") && given.contains('\n');
    let bytes = if is_text { given.into() } else { files::read(&files::path_in(option, given)?, task)? };
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).into())
}
