//! `jsonencode`, which `format` and `yamlencode` use too.

use manifest::canonical::escaped_as_in_go;

use super::definition::{CallResult, check_size};
use crate::value::Value;

/// The JSON for `value`: compact, with sorted keys, and with Go's escapes for what HTML would misread.
pub(super) fn to_json(value: &Value) -> CallResult<String> {
    let quote = |text: &str| escaped_as_in_go(serde_json::Value::from(text).to_string());
    // A value's size counts 32 bytes for each node, which is more than JSON takes for one.
    check_size(value.summary().size / 4)?;
    Ok(match value {
        Value::Null(_) => "null".into(),
        Value::String(text) => quote(text),
        Value::Sequence(sequence) => {
            let items: Vec<_> = sequence.items.iter().map(to_json).collect::<CallResult<_>>()?;
            format!("[{}]", items.join(","))
        }
        Value::Mapping(mapping) => {
            let mut entries = Vec::new();
            for (key, member) in &mapping.entries {
                entries.push(format!("{}:{}", quote(key), to_json(member)?));
            }
            format!("{{{}}}", entries.join(","))
        }
        scalar => scalar.string()?.to_string(),
    })
}
