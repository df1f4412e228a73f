//! The type of each field of a kind, from k8s-openapi's schemas or from a cluster's own.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde_json::{Map, Value};

pub use crate::builtin::{BUILTINS, Builtin};
use crate::{Object, items, text};

/// The Kubernetes release that the built-in schemas describe.
pub const KUBERNETES_VERSION: &str = "1.34";

/// One node of a schema.
#[derive(Clone, Copy, Debug)]
pub struct Type<'a> {
    name: &'a str,
    schema: &'a Value,
    definitions: &'a Map<String, Value>,
}

/// What a value of some type looks like.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Shape {
    /// A mapping with named fields.
    Record,
    /// A mapping with any keys and one type of value.
    Map,
    /// A list.
    List,
    /// Text.
    Text,
    /// Base64 text.
    Bytes,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// True or false.
    Boolean,
    /// A whole number, or a name or percentage.
    IntOrString,
    /// An amount, such as `100m`.
    Quantity,
    /// Anything.
    Any,
}

/// A kind's schema, and the definitions that its references name.
type Unpacked = (Value, Map<String, Value>);

impl Type<'static> {
    /// The type of a built-in kind. Its schema is unpacked on first use.
    pub fn of_kind(api_version: &str, kind: &str) -> Option<Self> {
        static UNPACKED: [OnceLock<Unpacked>; BUILTINS.len()] = [const { OnceLock::new() }; BUILTINS.len()];
        let index = BUILTINS.iter().position(|builtin| builtin.kind == kind && builtin.api_version == api_version)?;
        let (root, definitions) = UNPACKED[index].get_or_init(|| BUILTINS[index].unpack());
        Some(Self::new(root, definitions))
    }

    /// The type of `object`, if its kind is built in.
    pub fn of(object: &Value) -> Option<Self> {
        Self::of_kind(object.api_version(), object.kind())
    }
}

impl<'a> Type<'a> {
    /// The type that `schema` describes; `definitions` holds what its references name.
    pub fn new(schema: &'a Value, definitions: &'a Map<String, Value>) -> Self {
        // OpenAPI v3 wraps a reference in `allOf` to give it a description.
        let reference = schema.get("$ref").unwrap_or(&schema["allOf"][0]["$ref"]);
        match text(reference).rsplit('/').next().and_then(|name| definitions.get_key_value(name)) {
            Some((name, schema)) => Self { name: name.rsplit('.').next().unwrap_or(name), schema, definitions },
            None => Self { name: "", schema, definitions },
        }
    }

    /// The type's name, such as `PodSpec`; empty for a type without one.
    pub fn name(self) -> &'a str {
        self.name
    }

    /// What the type's values look like.
    pub fn shape(self) -> Shape {
        if self.name == "Quantity" {
            return Shape::Quantity;
        }
        if self.name == "IntOrString" || self.schema["x-kubernetes-int-or-string"] == true {
            return Shape::IntOrString;
        }
        match text(&self.schema["type"]) {
            "object" if self.schema["properties"].is_object() => Shape::Record,
            "object" if self.schema["additionalProperties"].is_object() => Shape::Map,
            "array" => Shape::List,
            "string" if self.schema["format"] == "byte" => Shape::Bytes,
            "string" => Shape::Text,
            "integer" => Shape::Integer,
            "number" => Shape::Number,
            "boolean" => Shape::Boolean,
            _ => Shape::Any,
        }
    }

    /// The type of a record's field, or of a map's values.
    pub fn field(self, name: &str) -> Option<Self> {
        let values = self.schema.get("additionalProperties").filter(|values| values.is_object());
        self.schema["properties"].get(name).or(values).map(|schema| Self::new(schema, self.definitions))
    }

    /// The type of an object's `metadata`. A custom kind has the common one, whatever its own schema says.
    pub fn metadata(self) -> Option<Self> {
        match self.field("metadata") {
            Some(own) if own.name == "ObjectMeta" => Some(own),
            Some(_) | None => Type::of_kind("v1", "ConfigMap")?.field("metadata"),
        }
    }

    /// A record's fields.
    pub fn fields(self) -> BTreeMap<&'a str, Self> {
        let properties = self.schema["properties"].as_object().into_iter().flatten();
        properties.map(|(name, schema)| (name.as_str(), Self::new(schema, self.definitions))).collect()
    }

    /// The fields that a record must have.
    pub fn required(self) -> impl Iterator<Item = &'a str> {
        items(&self.schema["required"]).iter().map(text)
    }

    /// The type of a list's items.
    pub fn item(self) -> Option<Self> {
        self.schema.get("items").map(|schema| Self::new(schema, self.definitions))
    }

    /// A keyword of the type's schema; null where there is none.
    pub fn keyword(self, name: &str) -> &'a Value {
        &self.schema[name]
    }
}
