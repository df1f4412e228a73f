//! The module `k8s_secret`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use cluster::{Address, Resource};
use keys::Keys;
use keys::key_pair;
use manifest::Object;
use raw_module::Failure;
use reconcile::{Engine, preview};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use task::Task;

use super::keyed::files::pem;
use super::keyed::values::{DecodedValues, without_values};
use super::keyed::{KeyOptions, KeyedKind};
use crate::compat::Entry;
use crate::options::connection::Connection;

/// Make a Secret from values, files, a certificate, a registry's login, new passwords or another Secret, and keep it so.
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
    /// The Secret's type. The default is that of `tls`, `registry` or `from_secret`. Without those, a new one is `Opaque`.
    #[schemars(length(min = 1))]
    r#type: Option<String>,
    /// A certificate and its private key, for the keys `tls.crt` and `tls.key`. They must belong together.
    #[schemars(extend("x-excludes" = ["registry"], "x-controller" = "file"))]
    tls: Option<Tls>,
    /// The login with which Pods pull images, for the key `.dockerconfigjson`.
    registry: Option<Registry>,
    /// Another Secret of the cluster, whose keys and type are copied. Its labels and annotations are not.
    from_secret: Option<SourceSecret>,
    /// Keys that get 32 random letters and digits if they are missing or empty, and otherwise keep their values.
    /// Such a key stays when it is no longer listed, until `data` gives it as `null`.
    generate: Option<Vec<String>>,
    /// Return the values, in `data`, for `register`. Ansible's own output has a mask in their place.
    /// A task that gives nothing to write only reads, and fails if the Secret is missing.
    #[serde(default)]
    reveal: bool,
}

#[derive(Deserialize, JsonSchema)]
struct SourceSecret {
    /// The name of the Secret to copy.
    #[schemars(extend("x-empty" = "refuse"))]
    name: String,
    /// Its namespace. The default is that of the copy.
    #[schemars(extend("x-empty" = "refuse"))]
    namespace: Option<String>,
    /// Copy these keys alone, and not the type.
    #[schemars(length(min = 1))]
    keys: Option<Vec<String>>,
    /// The Secret, once it has been read.
    #[serde(skip)]
    object: Value,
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

pub async fn run(Args { connection, keys, mut secret }: Args, task: &Task) -> Result<Output> {
    let (name, entry) = match &mut secret.from_secret {
        Some(source) if keys.needs_keys() => {
            let engine = connection.open(task, keys.access()).await?;
            source.read(&engine, &keys, task).await?;
            keys.converge(&secret, async |_| Ok(engine), task).await?
        }
        Some(_) | None => keys.converge(&secret, async |access| connection.open(task, access).await, task).await?,
    };
    let Entry { changed, result, method, diff, failure, is_last_copy, .. } = entry;
    let values = if secret.reveal { Some(DecodedValues::for_result(&result, task)) } else { None };
    let (data, binary_data) = values.map(|values| (Some(values.text), values.binary)).unwrap_or_default();
    // After a failed `recreate`, the result is all that is left of the old Secret.
    let result = if is_last_copy { result } else { without_values(result) };
    Ok(Output { changed, name, result, data, binary_data, method, diff, failure })
}

impl SourceSecret {
    /// Reads the Secret that is to be copied to the one that `copy` names.
    async fn read(&mut self, engine: &Engine, copy: &KeyOptions, task: &Task) -> Result<()> {
        let own_namespace = copy.namespace(engine.cluster.default_namespace(), task)?;
        let namespace = self.namespace.as_deref().unwrap_or(&own_namespace);
        let address = Address::new(&Resource::secrets(), namespace, &self.name).context("from_secret")?;
        let id = address.id();
        task.keep_readable(&id.name);
        task.keep_readable(&id.namespace);
        ensure!(
            namespace != own_namespace || !copy.is_named(&self.name),
            "from_secret: {id} is the Secret that the task writes; give the copy another name or namespace"
        );
        let found = preview::read_source(engine, &address).await?;
        self.object = found.with_context(|| format!("from_secret: {id} does not exist"))?;
        Ok(())
    }

    fn add_to(&self, keys: &mut Keys, object: &mut Value) -> Result<()> {
        let stored = self.object["data"].as_object().into_iter().flat_map(Map::keys);
        let wanted: Vec<_> = match &self.keys {
            Some(listed) => listed.iter().collect(),
            None => stored.collect(),
        };
        for key in wanted {
            let encoded = self.object["data"][key].as_str();
            let encoded = encoded.with_context(|| format!("from_secret: {} has no key {key}", self.object.id()))?;
            keys.add(key, BASE64_STANDARD.decode(encoded).context("from_secret")?, "from_secret")?;
        }
        // A type may demand keys that a part of the Secret lacks.
        if self.keys.is_none() {
            object["type"] = self.object["type"].as_str().unwrap_or("Opaque").into();
        }
        Ok(())
    }
}

impl KeyedKind for Secret {
    const KIND: &str = "Secret";

    fn lists_keys(&self) -> bool {
        self.tls.is_some() || self.registry.is_some() || self.from_secret.is_some() || !self.generated().is_empty()
    }

    fn only_reads(&self) -> bool {
        self.reveal && self.r#type.is_none()
    }

    fn generated(&self) -> &[String] {
        self.generate.as_deref().unwrap_or_default()
    }

    fn complete(&self, keys: &mut Keys, object: &mut Value, task: &Task) -> Result<()> {
        if let Some(source) = &self.from_secret {
            source.add_to(keys, object)?;
        }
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
