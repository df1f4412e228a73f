//! Converts an attribute's value to the type of its API field.

use base64::prelude::*;
use manifest::schema::{Shape, Type};
use serde_json::{Map, Value as Json};

use crate::types::ValueType;
use crate::value::Value;

/// The JSON for the provider's attribute `name`, and the value that a reference to it gives.
pub(crate) fn attribute(name: &str, value: &Value, expected: Type) -> Result<(Json, Value), String> {
    let as_text = |json: Json| Ok((json, Value::Text(value.text()?)));
    match expected.shape() {
        Shape::List => {
            let item = expected.item().unwrap_or(expected);
            let blank = Value::from("");
            let members = value.items()?.iter().map(|it| attribute(name, if it.is_null() { &blank } else { it }, item));
            let (json, values): (Vec<_>, Vec<_>) = members.collect::<Result<_, _>>()?;
            Ok((json.into(), Value::list(values.first().map_or(ValueType::Text, ValueType::of), values)))
        }
        Shape::Map => {
            let member = expected.field("").unwrap_or(expected);
            let entries = value.entries()?.iter().filter(|(_, it)| !it.is_null()).map(|(key, it)| {
                attribute(name, it, member).map(|(json, value)| ((key.clone(), json), (key.clone(), value)))
            });
            let (json, values): (Map<_, _>, Vec<_>) = entries.collect::<Result<_, _>>()?;
            Ok((json.into(), Value::map(ValueType::Text, values)))
        }
        Shape::Integer if matches!(name, "mode" | "default_mode") => {
            let digits = value.text()?;
            let mode = u16::from_str_radix(&digits, 8).ok().filter(|mode| digits.starts_with('0') && *mode <= 0o777);
            as_text(mode.ok_or("expected an octal mode in quotes, from \"0000\" to \"0777\"")?.into())
        }
        Shape::Integer => Ok((value.integer()?.into(), Value::Number(value.number()?))),
        Shape::Boolean => Ok((value.boolean()?.into(), value.boolean()?.into())),
        Shape::IntOrString => {
            let text = value.text()?;
            as_text(text.parse::<i32>().map_or_else(|_| Json::from(&*text), Json::from))
        }
        Shape::Bytes if name.starts_with("binary_data") => {
            let bytes = BASE64_STANDARD.decode(value.text()?.replace(['\r', '\n'], ""));
            as_text(BASE64_STANDARD.encode(bytes.map_err(|_| "expected base64")?).into())
        }
        Shape::Bytes => as_text(BASE64_STANDARD.encode(&*value.text()?).into()),
        _ => as_text((*value.text()?).into()),
    }
}

/// The JSON for a part of a `manifest`, whose names are the API's own. Without a type it keeps the one it has.
pub(crate) fn verbatim(value: &Value, expected: Option<Type>, path: &str) -> Result<Json, String> {
    let failed = |cause: String| format!("{path}: {cause}");
    Ok(match (value, expected.map_or(Shape::Any, Type::shape)) {
        (Value::Null(_) | Value::Unknown(_), _) => Json::Null,
        (Value::Sequence(sequence), _) => {
            let items = sequence.items.iter().enumerate();
            let items =
                items.map(|(index, it)| verbatim(it, expected.and_then(Type::item), &format!("{path}[{index}]")));
            items.collect::<Result<_, _>>()?
        }
        (Value::Mapping(mapping), _) => {
            let entries = mapping.entries.iter().filter(|(_, it)| !it.is_null()).map(|(key, it)| {
                Ok((key.clone(), verbatim(it, expected.and_then(|of| of.field(key)), &format!("{path}.{key}"))?))
            });
            entries.collect::<Result<Map<_, _>, String>>()?.into()
        }
        (_, Shape::Record | Shape::Map) => return Err(failed(value.expected("a map"))),
        (_, Shape::List) => return Err(failed(value.expected("a list"))),
        (_, Shape::Text | Shape::Quantity | Shape::Bytes) => (*value.text().map_err(failed)?).into(),
        (_, Shape::Integer) => value.integer().map_err(failed)?.into(),
        (_, Shape::Boolean) | (Value::Bool(_), Shape::Any) => value.boolean().map_err(failed)?.into(),
        (Value::Text(text), Shape::IntOrString) => text.parse::<i32>().map_or_else(|_| (**text).into(), Json::from),
        (Value::Text(text), Shape::Any) => (**text).into(),
        (_, Shape::IntOrString) => value.integer().map_err(failed)?.into(),
        _ => {
            let number = value.number().map_err(failed)?;
            number.integer().map_or_else(|| number.float().into(), Json::from)
        }
    })
}
