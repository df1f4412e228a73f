//! The options that `k8s_config_map` and `k8s_secret` share, and the one way in which they are carried out.

use anyhow::{Context, Result, bail, ensure};
use keys::Keys;
use manifest::definition::{Defaults, Definition, Definitions};
use manifest::{Object, hash, to_text};
use plan::Update;
use plan::keys::{KeyRules, UnlistedKeys};
use reconcile::select::Selection;
use reconcile::{Access, DataLoss, Engine, Instructions, Intent, OnImmutable, Outcome, Report, Skip};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use task::Task;

use super::files;
use crate::compat::{Entries, Entry};
use crate::options::empty::check_option;

#[derive(Deserialize, JsonSchema)]
pub struct KeyOptions {
    /// The object's name.
    #[schemars(length(min = 1))]
    name: String,
    /// The object's namespace. The default is the kubeconfig context's.
    namespace: Option<String>,
    /// Whether the object is to exist.
    #[schemars(extend("default" = "present"))]
    state: State,
    /// Keys with their values, as plain text. A number or a boolean becomes the text that JSON has for it.
    /// `null` removes a key, whoever set it.
    data: Option<Map<String, Value>>,
    /// Files whose names are the keys; folders, which give their files and links to files; or `key=path`.
    ///
    /// On a local connection a path is looked for as `ansible.builtin.copy` does, and may be vaulted.
    /// On any other it is a path on the host.
    #[schemars(extend("x-controller" = "keyed-files"))]
    from_files: Option<Vec<String>>,
    /// Files of `KEY=value` lines, found as `from_files` are. As in kubectl, quotes are part of a value, and a line
    /// without `=` takes the variable of its name.
    #[schemars(extend("x-controller" = "files"))]
    from_env_files: Option<Vec<String>>,
    /// Remove every key that the task does not list: also those that others have added, and generated ones.
    #[serde(default)]
    exclusive: bool,
    /// Labels to set. Others stay, and `null` removes one.
    labels: Option<Map<String, Value>>,
    /// Annotations to set. Others stay, and `null` removes one.
    annotations: Option<Map<String, Value>>,
    /// Have the server refuse every later change of the keys.
    immutable: Option<bool>,
    /// Add a hash of the keys to the name, as `kubectl create --append-hash` does, so that new data gives a new object.
    /// The result has the whole `name`. Objects of earlier hashes stay.
    #[serde(default)]
    append_hash: bool,
    /// Where the server refuses a change because of `immutable` or a Secret's type, delete the object and create it anew.
    #[serde(default)]
    recreate: bool,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum State {
    Present,
    Absent,
}

/// A kind whose objects are made of keys, with the options that its module adds to the shared ones.
pub trait KeyedKind {
    /// `ConfigMap` or `Secret`.
    const KIND: &str;

    /// Whether one of the module's own options lists keys.
    fn lists_keys(&self) -> bool {
        false
    }

    /// Whether the module's own options ask for the object's values, and for no write.
    fn only_reads(&self) -> bool {
        false
    }

    /// The keys whose values are generated.
    fn generated(&self) -> &[String] {
        &[]
    }

    /// Adds the keys that the module's own options give, and sets their fields of `object`.
    fn complete(&self, _keys: &mut Keys, _object: &mut Value, _task: &Task) -> Result<()> {
        Ok(())
    }
}

impl KeyOptions {
    /// Creates, updates or deletes the object. Returns its name, with any hash, and what became of it.
    pub async fn converge<K: KeyedKind>(
        &self,
        kind: &K,
        connect: impl AsyncFnOnce(Access) -> Result<Engine>,
        task: &Task,
    ) -> Result<(String, Entry)> {
        let metadata = json!({"name": self.name, "namespace": self.namespace});
        let id = json!({"apiVersion": "v1", "kind": K::KIND, "metadata": metadata}).id();
        let instructions = Instructions::from(self.intent(kind).with_context(|| id.clone())?);
        let object = self.define(kind, task).context(id)?;
        let name = object.name().to_owned();
        let defaults = Defaults { api_version: "v1".into(), namespace: self.namespace.clone(), ..Defaults::default() };
        let definitions = Definitions { each: vec![Definition { place: "The task".into(), object }], defaults };

        let applied = reconcile::apply(Selection::Definitions(definitions), &instructions, connect, task).await?;
        let reports = applied.into_reports();
        if let [Report { outcome: Outcome::Skipped(Skip::Missing(id)), .. }] = reports.each.as_slice() {
            bail!("{id} does not exist, so it cannot be read; to create it, give it a key");
        }
        Ok((name, Entries::converged(reports, &instructions, task).into_results()))
    }

    /// Whether the keys must be known. The files of an object that is to go may be gone already.
    pub fn needs_keys(&self) -> bool {
        self.state == State::Present || self.append_hash
    }

    pub fn access(&self) -> Access {
        if self.state == State::Absent { Access::Delete } else { Access::Write }
    }

    /// The object's namespace, where the context's is `default`.
    pub fn namespace(&self, default: &str, task: &Task) -> Result<String> {
        Ok(check_option("namespace", self.namespace.clone(), self.access(), task)?.unwrap_or_else(|| default.into()))
    }

    /// Whether the object will have exactly this name.
    pub fn is_named(&self, name: &str) -> bool {
        self.name == name && !self.append_hash
    }

    fn intent(&self, kind: &impl KeyedKind) -> Result<Intent> {
        let generated = kind.generated().to_vec();
        ensure!(!self.append_hash || generated.is_empty(), "append_hash would give each run of generate a new name");
        if self.state == State::Absent {
            return Ok(Intent::Absent(Default::default()));
        }
        let removed: Vec<_> = self.removed_keys().map(str::to_owned).collect();
        // An empty list is what a variable defaults to, and a task that only removes keys says nothing of the others.
        let names_files = self.from_files.iter().chain(&self.from_env_files).any(|files| !files.is_empty());
        let has_data = self.data.as_ref().is_some_and(|data| data.is_empty() || data.len() > removed.len());
        let lists_keys = has_data || names_files || kind.lists_keys();
        let unlisted = match (self.exclusive, lists_keys) {
            (true, true) => UnlistedKeys::RemoveAll,
            (true, false) => bail!("exclusive needs the keys that are to stay; to remove them all, give data: {{}}"),
            (false, true) => UnlistedKeys::RemoveOwn,
            (false, false) => UnlistedKeys::Keep,
        };
        let sets_fields =
            self.data.is_some() || self.labels.is_some() || self.annotations.is_some() || self.immutable.is_some();
        if kind.only_reads() && !lists_keys && !sets_fields {
            // An empty patch writes nothing, and does not create a missing object.
            return Ok(Intent::Patched(Update::default()));
        }
        ensure!(
            !self.recreate || (lists_keys && generated.is_empty()),
            "recreate could lose values of which the cluster has the only copy; list every key, and generate none"
        );
        // Other keys give another hash, so such an object never has one to lose, and needs no record of them.
        let is_named_by_keys = self.append_hash && !self.exclusive && removed.is_empty();
        let rules = KeyRules { generated, removed, unlisted };
        Ok(Intent::Present {
            update: if is_named_by_keys { Update::default() } else { Update::Keys(rules) },
            on_immutable: if self.recreate { OnImmutable::Recreate(DataLoss::Refused) } else { OnImmutable::Fail },
        })
    }

    fn removed_keys(&self) -> impl Iterator<Item = &str> {
        self.data.iter().flatten().filter(|(_, value)| value.is_null()).map(|(key, _)| key.as_str())
    }

    fn define<K: KeyedKind>(&self, kind: &K, task: &Task) -> Result<Value> {
        let mut object = json!({"apiVersion": "v1", "kind": K::KIND, "metadata": {"name": self.name}});
        if !self.needs_keys() {
            return Ok(object);
        }
        let mut keys = self.keys(task)?;
        kind.complete(&mut keys, &mut object, task)?;
        if let Some(key) = self.removed_keys().find(|key| keys.has(key)) {
            bail!("the key {key} is null in data, which removes it, and another option gives it a value");
        }
        keys.store_in(&mut object);
        if self.append_hash {
            hash::append_as_kubectl(&mut object);
        }
        for (option, entries) in [("labels", &self.labels), ("annotations", &self.annotations)] {
            for (key, value) in entries.iter().flatten() {
                let value = if value.is_null() { Value::Null } else { text_of(option, key, value)?.into() };
                object.mapping_at(&["metadata", option]).insert(key.clone(), value);
            }
        }
        if let Some(immutable) = self.immutable {
            // An object that never had the field is as good as one that has `false`.
            object["immutable"] = if immutable { Value::Bool(true) } else { Value::Null };
        }
        Ok(object)
    }

    fn keys(&self, task: &Task) -> Result<Keys> {
        let mut keys = Keys::default();
        for (key, value) in self.data.iter().flatten().filter(|(_, value)| !value.is_null()) {
            keys.add(key, text_of("data", key, value)?, "data")?;
        }
        for entry in self.from_files.iter().flatten() {
            files::add_files(&mut keys, entry, task)?;
        }
        for entry in self.from_env_files.iter().flatten() {
            files::add_env_file(&mut keys, entry, task)?;
        }
        Ok(keys)
    }
}

fn text_of(option: &str, key: &str, value: &Value) -> Result<String> {
    ensure!(
        !value.is_array() && !value.is_object(),
        "{option}: the value of {key} is a list or a dictionary; make it text, as with the filter to_json"
    );
    Ok(to_text(value))
}
