//! The kinds that Kubernetes itself defines.

use serde_json::{Map, Value};

/// A built-in kind, with its schema.
pub struct Builtin {
    /// The group and version, such as `apps/v1`.
    pub api_version: &'static str,
    /// The kind's name, such as `Deployment`.
    pub kind: &'static str,
    /// The resource's name in URLs, such as `deployments`.
    pub plural: &'static str,
    /// Whether the kind's objects live in namespaces.
    pub namespaced: bool,
    /// The kind's schema as JSON, which is a reference to one of its definitions.
    schema: &'static str,
    /// The indexes in `DEFINITIONS` of all that the schema refers to.
    definitions: &'static [u16],
}

impl Builtin {
    /// Whether `api_version` is the kind's own, in full or without the group.
    pub fn is_in(&self, api_version: &str) -> bool {
        self.api_version == api_version || self.api_version.rsplit('/').next() == Some(api_version)
    }

    /// The kind's schema, and the definitions that its references name.
    pub(crate) fn unpack(&self) -> (Value, Map<String, Value>) {
        let parse = |json: &str| serde_json::from_str(json).unwrap_or_default();
        let mut definitions = Map::new();
        for index in self.definitions {
            let (name, schema) = DEFINITIONS[usize::from(*index)];
            definitions.insert(name.into(), parse(schema));
        }
        (parse(self.schema), definitions)
    }
}

/// Every stable built-in kind that is stored, as `build.rs` lists them.
pub const BUILTINS: &[Builtin] = include!(concat!(env!("OUT_DIR"), "/builtins.rs"));

/// The name and the JSON of each type that the built-in kinds are made of.
static DEFINITIONS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/definitions.rs"));

#[cfg(test)]
mod tests {
    use crate::schema::{BUILTINS, Shape, Type};

    #[test]
    fn every_kind_has_its_fields_and_none_of_their_prose() {
        for builtin in BUILTINS {
            let root = Type::of_kind(builtin.api_version, builtin.kind).unwrap();
            assert_eq!(root.name(), builtin.kind);
            assert_eq!(root.field("metadata").unwrap().field("labels").unwrap().shape(), Shape::Map);
            assert!(root.keyword("description").is_null());
        }
        let class = Type::of_kind("scheduling.k8s.io/v1", "PriorityClass").unwrap();
        assert_eq!(class.field("description").unwrap().shape(), Shape::Text);
    }
}
