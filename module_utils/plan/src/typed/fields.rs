//! Reads single fields of an object, and refuses one of the wrong type.

use anyhow::{Error, Result, anyhow};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// A mapping within an object. One that is missing or null has no fields.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    mapping: &'a Value,
    /// The kind of the whole object, for the error.
    kind: &'static str,
}

impl<'a> Fields<'a> {
    /// The top level of `object`. Its `apiVersion` and `kind` may be missing, as in the items of a list.
    pub fn of(object: &'a Value, api_version: &str, kind: &'static str) -> Result<Self> {
        let fields = Self::of_any_type(object, kind);
        let agrees = |field: &str, expected: &str| object.get(field).is_none_or(|found| found == expected);
        if object.is_object() && agrees("apiVersion", api_version) && agrees("kind", kind) {
            Ok(fields)
        } else {
            Err(fields.invalid())
        }
    }

    /// The top level of `object`, which is read as a `kind` whatever it calls itself.
    pub fn of_any_type(object: &'a Value, kind: &'static str) -> Self {
        Self { mapping: object, kind }
    }

    /// Whether the object has this mapping, be it empty.
    pub fn is_present(self) -> bool {
        !self.mapping.is_null()
    }

    /// What `read` makes of this mapping, if the object has it.
    pub fn read_if_present<T>(self, read: impl FnOnce(Self) -> Result<T>) -> Result<Option<T>> {
        if self.is_present() { read(self).map(Some) } else { Ok(None) }
    }

    /// The field `name`, or the type's default where it is missing or null.
    pub fn get<T: DeserializeOwned + Default>(self, name: &str) -> Result<T> {
        match &self.mapping[name] {
            Value::Null => Ok(T::default()),
            // serde's own error quotes the value, which may be a secret.
            value => T::deserialize(value).map_err(|_| self.invalid()),
        }
    }

    /// The mapping in the field `name`.
    pub fn child(self, name: &str) -> Result<Self> {
        match &self.mapping[name] {
            mapping @ (Value::Null | Value::Object(_)) => Ok(Self { mapping, ..self }),
            _ => Err(self.invalid()),
        }
    }

    /// The mappings in the list `name`.
    pub fn children(self, name: &str) -> Result<Vec<Self>> {
        match &self.mapping[name] {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) if items.iter().all(Value::is_object) => {
                Ok(items.iter().map(|mapping| Self { mapping, ..self }).collect())
            }
            _ => Err(self.invalid()),
        }
    }

    fn invalid(self) -> Error {
        anyhow!("the server's answer is not a valid {}", self.kind)
    }
}
