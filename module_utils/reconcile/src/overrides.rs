//! What a task changes in its definitions. That has to wait until Lists are opened and kinds are spelt as the server
//! spells them.

use anyhow::{Result, bail, ensure};
use cluster::{Cluster, FirstRead};
use manifest::definition::Definition;
use manifest::{Object, hash};
use serde_json::{Map, Value};

use crate::select::{Selection, Target, first_reads};

/// The changes that a task makes to its definitions.
pub enum Overrides {
    /// The name of each object is completed.
    Names {
        /// The `generateName` for an object that has neither that nor a name.
        generate_name: Option<String>,
        /// Whether the name of a ConfigMap or a Secret gets a hash of its data.
        append_hash: bool,
    },
    /// The definitions must come to one object, which the task names itself.
    Single(SingleObject),
}

/// The one object of a module that manages a single kind.
pub struct SingleObject {
    /// The module's name, for the refusal of several objects.
    pub module: &'static str,
    /// The object's `apiVersion`, `kind`, `metadata.name` and `metadata.namespace`.
    pub identity: Value,
    /// Fields that beat those in the definition's `spec`. A mapping is merged by its keys, and a list is replaced.
    pub spec: Map<String, Value>,
}

impl Overrides {
    /// Sends the first reads for the names that the objects will have. Otherwise they would be for the defined names.
    pub(crate) async fn read_early(&self, cluster: &Cluster, selection: &Selection) {
        match self {
            Self::Names { append_hash: false, .. } => {}
            Self::Names { append_hash: true, .. } => {
                let mut hashed = selection.definitions().into_owned();
                for Definition { object, .. } in &mut hashed.each {
                    hashed.defaults.complete(object);
                    hash::append(object);
                }
                cluster.read_early(&first_reads(&hashed, None)).await;
            }
            Self::Single(SingleObject { identity, .. }) => {
                let read = FirstRead {
                    api_version: identity.api_version(),
                    kind: identity.kind(),
                    namespace: identity.namespace(),
                    name: identity.name(),
                    ..FirstRead::default()
                };
                cluster.read_early(&[read]).await;
            }
        }
    }

    /// Makes the changes in the definitions of `targets`.
    pub(crate) fn apply_to(&self, targets: &mut [Target]) -> Result<()> {
        match self {
            Self::Names { generate_name, append_hash } => {
                for Target { desired, .. } in targets {
                    if let Some(prefix) = generate_name
                        && desired.id().name.is_empty()
                    {
                        desired.set_meta("generateName", prefix.as_str());
                    }
                    if *append_hash {
                        hash::append(desired);
                    }
                }
                Ok(())
            }
            Self::Single(single) => single.apply_to(targets),
        }
    }
}

impl SingleObject {
    fn apply_to(&self, targets: &mut [Target]) -> Result<()> {
        let Self { module, identity, spec } = self;
        let id = identity.id();
        let [Target { desired, .. }] = targets else {
            bail!("{id}: the definition holds {} objects, and {module} manages one; use k8s", targets.len());
        };
        ensure!(
            desired.is(&id.group, &id.kind),
            "{id}: the definition is of a {} {}; use k8s",
            desired.api_version(),
            desired.kind()
        );
        desired.set_meta("name", id.name);
        desired.set_meta("namespace", id.namespace);
        let defined = desired.mapping_at(&["spec"]);
        for (field, value) in spec {
            let defined = defined.entry(field).or_insert(Value::Null);
            match value {
                Value::Object(entries) => defined.mapping_at(&[]).extend(entries.clone()),
                other => *defined = other.clone(),
            }
        }
        Ok(())
    }
}
