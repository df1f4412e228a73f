//! `jsonencode`, which `format` and `yamlencode` use too.

use manifest::canonical::escaped_as_in_go;

use super::definition::{CallResult, check_size};
use crate::value::Value;

/// Compact, with sorted keys, and with Go's escapes for what HTML would misread.
pub(super) fn to_json(value: &Value) -> CallResult<String> {
    let quote = |text: &str| escaped_as_in_go(serde_json::Value::from(text).to_string());
    check_size(value.summary().size / 4)?;
    Ok(match value {
        Value::Null(_) => "null".into(),
        Value::Text(text) => quote(text),
        Value::Sequence(sequence) => {
            format!("[{}]", sequence.items.iter().map(to_json).collect::<CallResult<Vec<_>>>()?.join(","))
        }
        Value::Mapping(mapping) => {
            let entries =
                mapping.entries.iter().map(|(key, member)| Ok(format!("{}:{}", quote(key), to_json(member)?)));
            format!("{{{}}}", entries.collect::<CallResult<Vec<_>>>()?.join(","))
        }
        scalar => scalar.text()?.to_string(),
    })
}
