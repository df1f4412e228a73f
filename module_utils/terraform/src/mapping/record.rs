//! Collects the attributes of one block of a typed resource.

use manifest::schema::{Shape, Type};
use serde_json::{Map, Value as Json};

use super::fields::{self, Destination};
use super::kinds::ResourceKind;
use super::{scalars, sets};
use crate::error::Cause;
use crate::types::ValueType;
use crate::value::{BlockInfo, Entries, MappingKind, Value};

/// One block, both as the API wants it and as references see it.
pub(crate) struct Record {
    /// What is sent, by the names of the API.
    pub fields: Map<String, Json>,
    /// What references see, by the provider's names.
    pub attributes: Entries,
    pub info: BlockInfo,
    /// The API type that holds the fields.
    pub api_type: Type<'static>,
}

impl Record {
    /// The JSON that is sent, and the value that a reference to the block gives.
    pub fn into_parts(mut self) -> (Json, Value) {
        (std::mem::take(&mut self.fields).into(), self.into_value())
    }

    /// The value that a reference to the block gives.
    pub fn into_value(self) -> Value {
        Value::mapping(MappingKind::Block(self.info), self.attributes)
    }

    /// Sets the attribute `name`. The provider cannot tell an empty value from none, and sends neither, unless the
    /// value `is_default` or the API requires the field.
    pub fn store(
        &mut self,
        kind: ResourceKind,
        name: &str,
        destination: Destination,
        value: &Value,
        is_default: bool,
    ) -> Result<(), Cause> {
        let (field, expected) = match destination {
            Destination::Field(field, expected) => (field, expected),
            Destination::Reshaped(expected) => (name, expected),
            _ => return Ok(()),
        };
        let api_type = self.api_type.name();
        let is_required = self.api_type.required().any(|required| required == field);
        if value.is_empty_string() && !is_default && !(is_required && expected.shape() == Shape::Text) {
            self.attributes.insert(name.into(), value.clone());
            return Ok(());
        }
        let (mut json, mut referenced) = scalars::attribute(name, value, expected)?;
        if fields::is_declared_as_string(api_type, name) {
            referenced = Value::String(referenced.string()?);
        }
        if let (Json::Array(members), Some(input)) = (&mut json, sets::hash_input(kind.name, api_type, field)) {
            sets::sort_by_checksum(members, input);
            referenced = ValueType::Set(ValueType::Any.into()).convert(&referenced)?;
        }
        self.attributes.insert(name.into(), referenced);
        let is_empty = json.as_array().is_some_and(Vec::is_empty) || json.as_object().is_some_and(Map::is_empty);
        let is_zero = (json == 0 || json == false) && fields::omits_zero(api_type, name);
        if is_required || !(is_empty || is_zero) {
            self.fields.insert(field.into(), json);
        }
        Ok(())
    }
}
