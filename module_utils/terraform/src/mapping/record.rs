//! Collects the attributes of one block of a typed resource.

use manifest::schema::{Shape, Type};
use serde_json::{Map, Value as Json};

use super::fields::{self, Destination};
use super::kinds::ResourceKind;
use super::{scalars, sets};
use crate::types::ValueType;
use crate::value::{BlockInfo, Entries, MappingKind, Value};

/// One block, both as the API wants it and as references see it.
pub(crate) struct Record {
    /// By the names of the API.
    pub fields: Map<String, Json>,
    /// By the provider's names.
    pub attributes: Entries,
    pub info: BlockInfo,
    /// The API type that holds the fields.
    pub holder: Type<'static>,
}

impl Record {
    pub fn into_parts(self) -> (Json, Value) {
        (self.fields.into(), Value::mapping(MappingKind::Block(self.info), self.attributes))
    }

    /// The provider cannot tell an empty value from none, and sends neither, unless it `is_default`.
    pub fn store(
        &mut self,
        kind: ResourceKind,
        name: &str,
        destination: Destination,
        value: &Value,
        is_default: bool,
    ) -> Result<(), String> {
        let (field, expected) = match destination {
            Destination::Field(field, expected) => (field, expected),
            Destination::Reshaped(expected) => (name, expected),
            _ => return Ok(()),
        };
        let (holder, is_required) = (self.holder.name(), self.holder.required().any(|it| it == field));
        if value.is_empty_text() && !is_default && !(is_required && expected.shape() == Shape::Text) {
            self.attributes.insert(name.into(), value.clone());
            return Ok(());
        }
        let (mut json, mut referenced) = scalars::attribute(name, value, expected)?;
        if fields::is_declared_as_text(holder, name) {
            referenced = Value::Text(referenced.text()?);
        }
        if let (Json::Array(members), Some(input)) = (&mut json, sets::hash_input(kind.name, holder, field)) {
            sets::sort_by_checksum(members, input);
            referenced = ValueType::Set(ValueType::Any.into()).convert(&referenced)?;
        }
        self.attributes.insert(name.into(), referenced);
        let is_empty = json.as_array().is_some_and(Vec::is_empty) || json.as_object().is_some_and(Map::is_empty);
        let is_zero = (json == 0 || json == false) && fields::omits_zero(holder, name);
        if is_required || !(is_empty || is_zero) {
            self.fields.insert(field.into(), json);
        }
        Ok(())
    }
}
