//! Converts an attribute's value to the type of its API field.

use base64::prelude::*;
use manifest::schema::{Shape, Type};
use serde_json::{Map, Value as Json};

use crate::error::Cause;
use crate::types::ValueType;
use crate::value::Value;

/// The JSON for the provider's attribute `name`, and the value that a reference to it gives.
pub(crate) fn attribute(name: &str, value: &Value, expected: Type) -> Result<(Json, Value), Cause> {
    // The provider declares these attributes as strings, whatever the API makes of them.
    let as_string = |json: Json| Ok((json, Value::String(value.string()?)));
    match expected.shape() {
        Shape::List => {
            let item = expected.item().unwrap_or(expected);
            let blank = Value::from("");
            let mut sent = Vec::new();
            let mut referenced = Vec::new();
            for member in value.items()? {
                let (json, value) = attribute(name, if member.is_null() { &blank } else { member }, item)?;
                sent.push(json);
                referenced.push(value);
            }
            let member_type = referenced.first().map_or(ValueType::String, ValueType::of);
            Ok((sent.into(), Value::list(member_type, referenced)))
        }
        Shape::Map => {
            // Every key of a map leads to the type of its members.
            let member_type = expected.field("").unwrap_or(expected);
            let mut sent = Map::new();
            let mut referenced = Vec::new();
            for (key, member) in value.entries()? {
                if member.is_null() {
                    continue;
                }
                let (json, value) = attribute(name, member, member_type)?;
                sent.insert(key.clone(), json);
                referenced.push((key.clone(), value));
            }
            Ok((sent.into(), Value::map(ValueType::String, referenced)))
        }
        Shape::Integer if matches!(name, "mode" | "default_mode") => {
            let digits = value.string()?;
            let mode = u16::from_str_radix(&digits, 8).ok().filter(|mode| digits.starts_with('0') && *mode <= 0o777);
            as_string(mode.ok_or("expected an octal mode in quotes, from \"0000\" to \"0777\"")?.into())
        }
        Shape::Integer => Ok((value.integer()?.into(), Value::Number(value.number()?))),
        Shape::Boolean => Ok((value.boolean()?.into(), value.boolean()?.into())),
        Shape::IntOrString => as_string(int_or_string(&value.string()?)),
        Shape::Bytes if name.starts_with("binary_data") => {
            // Encoding it anew drops the line breaks, as the server does when it returns the object.
            let bytes = BASE64_STANDARD.decode(value.string()?.replace(['\r', '\n'], ""));
            as_string(BASE64_STANDARD.encode(bytes.map_err(|_| "expected base64")?).into())
        }
        Shape::Bytes => as_string(BASE64_STANDARD.encode(&*value.string()?).into()),
        _ => as_string((*value.string()?).into()),
    }
}

/// The provider sends digits as a number, so `80` and `"80"` are alike.
fn int_or_string(text: &str) -> Json {
    match text.parse::<i32>() {
        Ok(number) => number.into(),
        Err(_) => text.into(),
    }
}

/// The JSON for the part of a `manifest` at `path`, whose names are the API's own. Without an `expected` type, `value`
/// keeps the one that it has.
pub(crate) fn verbatim(value: &Value, expected: Option<Type>, path: &str) -> Result<Json, Cause> {
    let failed = |cause: Cause| cause.within(path);
    Ok(match (value, expected.map_or(Shape::Any, Type::shape)) {
        (Value::Null(_) | Value::Unknown(_), _) => Json::Null,
        (Value::Sequence(sequence), _) => {
            let item_type = expected.and_then(Type::item);
            let mut items = Vec::new();
            for (index, item) in sequence.items.iter().enumerate() {
                items.push(verbatim(item, item_type, &format!("{path}[{index}]"))?);
            }
            items.into()
        }
        (Value::Mapping(mapping), _) => {
            let mut fields = Map::new();
            for (key, member) in &mapping.entries {
                if !member.is_null() {
                    let field_type = expected.and_then(|parent| parent.field(key));
                    fields.insert(key.clone(), verbatim(member, field_type, &format!("{path}.{key}"))?);
                }
            }
            fields.into()
        }
        (_, Shape::Record | Shape::Map) => return Err(failed(value.expected("a map"))),
        (_, Shape::List) => return Err(failed(value.expected("a list"))),
        (_, Shape::Text | Shape::Quantity | Shape::Bytes) => (*value.string().map_err(failed)?).into(),
        (_, Shape::Integer) => value.integer().map_err(failed)?.into(),
        (_, Shape::Boolean) | (Value::Bool(_), Shape::Any) => value.boolean().map_err(failed)?.into(),
        (Value::String(text), Shape::IntOrString) => int_or_string(text),
        (Value::String(text), Shape::Any) => (**text).into(),
        (_, Shape::IntOrString) => value.integer().map_err(failed)?.into(),
        _ => {
            let number = value.number().map_err(failed)?;
            number.integer().map_or_else(|| number.float().into(), Json::from)
        }
    })
}
