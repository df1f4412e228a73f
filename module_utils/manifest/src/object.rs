//! The fields that every object has.

use std::fmt;

use serde_json::{Map, Value};

/// The annotation in which `apply` keeps what it last set, as kubectl and kubernetes.core do.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The annotation that takes the place of [`LAST_APPLIED`] where even the object's keys are too long for that.
pub const LAST_APPLIED_KEYS: &str = "ferrokube/last-applied-keys";

/// The annotation in which `k8s_config_map` and `k8s_secret` keep the names of the keys that they have set.
pub const OWN_KEYS: &str = "ferrokube/keys";

/// The field manager of every write but a server-side apply. It lives in users' clusters: never change it.
pub const FIELD_MANAGER: &str = "ferrokube";

/// The text in `value`; empty for anything else.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The text in `value`; anything else as JSON.
pub fn to_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// The items in `value`; none for anything but a list.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Reads a JSON value as a Kubernetes object. A text field that is missing reads as empty.
pub trait Object {
    /// The field `apiVersion`.
    fn api_version(&self) -> &str;
    /// The field `kind`.
    fn kind(&self) -> &str;
    /// A text field of `metadata`.
    fn meta(&self, field: &str) -> &str;
    /// The grace period in seconds, once the object's deletion has begun.
    fn grace_period(&self) -> Option<u64>;
    /// The finalizers, which keep the object until their controllers remove them.
    fn finalizers(&self) -> Vec<&str>;
    /// The mapping at a path of keys, which is made where it is missing or is something else.
    fn mapping_at(&mut self, path: &[&str]) -> &mut Map<String, Value>;
    /// Takes out the value at a path of keys.
    fn remove_at(&mut self, path: &[&str]) -> Option<Value>;

    /// The API group; empty for the core group.
    fn group(&self) -> &str {
        self.api_version().split_once('/').map_or("", |(group, _)| group)
    }

    /// Whether the object is of this group and kind.
    fn is(&self, group: &str, kind: &str) -> bool {
        self.kind() == kind && self.group() == group
    }

    /// Whether the object is a CustomResourceDefinition.
    fn is_crd(&self) -> bool {
        self.is("apiextensions.k8s.io", "CustomResourceDefinition")
    }

    /// `metadata.name`.
    fn name(&self) -> &str {
        self.meta("name")
    }

    /// `metadata.namespace`.
    fn namespace(&self) -> &str {
        self.meta("namespace")
    }

    /// `metadata.resourceVersion`.
    fn resource_version(&self) -> &str {
        self.meta("resourceVersion")
    }

    /// `metadata.uid`, which tells the object from an earlier or a later one of the same name.
    fn uid(&self) -> &str {
        self.meta("uid")
    }

    /// Whether the object's deletion has begun.
    fn is_terminating(&self) -> bool {
        !self.meta("deletionTimestamp").is_empty()
    }

    /// Sets a field of `metadata`.
    fn set_meta(&mut self, field: &str, value: impl Into<Value>) {
        self.mapping_at(&["metadata"]).insert(field.into(), value.into());
    }

    /// The object's group, kind, namespace and name.
    fn id(&self) -> ObjectId {
        let name = if self.name().is_empty() { self.meta("generateName") } else { self.name() };
        ObjectId {
            group: self.group().into(),
            kind: self.kind().into(),
            namespace: self.namespace().into(),
            name: name.into(),
        }
    }
}

impl Object for Value {
    fn api_version(&self) -> &str {
        text(&self["apiVersion"])
    }

    fn kind(&self) -> &str {
        text(&self["kind"])
    }

    fn meta(&self, field: &str) -> &str {
        text(&self["metadata"][field])
    }

    fn grace_period(&self) -> Option<u64> {
        self["metadata"]["deletionGracePeriodSeconds"].as_u64()
    }

    fn finalizers(&self) -> Vec<&str> {
        items(&self["metadata"]["finalizers"]).iter().map(text).collect()
    }

    fn mapping_at(&mut self, path: &[&str]) -> &mut Map<String, Value> {
        match (self, path) {
            (Value::Object(entries), []) => entries,
            (Value::Object(entries), [key, rest @ ..]) => entries.entry(*key).or_insert(Value::Null).mapping_at(rest),
            (other, _) => {
                *other = Map::new().into();
                other.mapping_at(path)
            }
        }
    }

    fn remove_at(&mut self, path: &[&str]) -> Option<Value> {
        let (last, parents) = path.split_last()?;
        parents.iter().try_fold(self, |value, key| value.get_mut(key))?.as_object_mut()?.remove(*last)
    }
}

/// An object's identity, shown as `Service shop/web`.
#[derive(Clone, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct ObjectId {
    /// The API group.
    pub group: String,
    /// The kind.
    pub kind: String,
    /// The namespace; empty for a cluster-scoped object.
    pub namespace: String,
    /// The name, or the prefix of one yet to be generated.
    pub name: String,
}

impl fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (self.namespace.as_str(), self.name.as_str()) {
            ("", "") => write!(formatter, "{}", self.kind),
            ("", name) => write!(formatter, "{} {name}", self.kind),
            (namespace, "") => write!(formatter, "{} in {namespace}", self.kind),
            (namespace, name) => write!(formatter, "{} {namespace}/{name}", self.kind),
        }
    }
}
