//! The body of a request, in the formats of `ansible.builtin.uri`.

use std::path::Path;

use anyhow::{Context, Result, bail};
use manifest::{items, text, to_text};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use task::Task;

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum BodyFormat {
    Raw,
    Json,
    FormUrlencoded,
    FormMultipart,
}

/// A body as it is sent.
#[derive(Default)]
pub struct Body {
    pub bytes: Vec<u8>,
    /// The `Content-Type` that goes with the format.
    pub media_type: Option<String>,
}

impl BodyFormat {
    /// `given` in this format. A text counts as encoded already.
    pub fn encode(self, given: &Value, task: &Task) -> Result<Body> {
        let bytes = match (self, given) {
            (Self::FormMultipart, _) => return multipart(given, task),
            (_, Value::Null) => Vec::new(),
            (Self::Raw, Value::Array(_) | Value::Object(_)) => {
                bail!("body is a list or a dictionary; set body_format to json or to a form")
            }
            (Self::FormUrlencoded, Value::Array(_) | Value::Object(_)) => urlencoded(given)?.into(),
            (Self::Raw | Self::Json | Self::FormUrlencoded, _) => to_text(given).into(),
        };
        let media_type = match self {
            Self::Json => Some("application/json".into()),
            Self::FormUrlencoded => Some("application/x-www-form-urlencoded".into()),
            Self::Raw | Self::FormMultipart => None,
        };
        Ok(Body { bytes, media_type })
    }
}

/// The fields of a form, which is a dictionary or a list of pairs.
fn fields_of(form: &Value) -> Result<Vec<(String, &Value)>> {
    const NO_FORM: &str = "body must be a dictionary, or a list of pairs of a name and a value";
    let pair = |entry| match items(entry) {
        [name, value] => Ok((to_text(name), value)),
        _ => bail!(NO_FORM),
    };
    match form {
        Value::Object(entries) => Ok(entries.iter().map(|(name, value)| (name.clone(), value)).collect()),
        Value::Array(pairs) => pairs.iter().map(pair).collect(),
        _ => bail!(NO_FORM),
    }
}

/// A field whose value is a list is repeated, and one whose value is null is left out.
fn urlencoded(form: &Value) -> Result<String> {
    let mut encoded = form_urlencoded::Serializer::new(String::new());
    for (name, value) in fields_of(form)? {
        let values = if value.is_array() { items(value) } else { std::slice::from_ref(value) };
        for value in values.iter().filter(|value| !value.is_null()) {
            encoded.append_pair(&name, &to_text(value));
        }
    }
    Ok(encoded.finish())
}

/// The form as RFC 7578 has it.
fn multipart(form: &Value, task: &Task) -> Result<Body> {
    let boundary = host::random::alphanumeric()?;
    let mut bytes = Vec::new();
    for (name, field) in fields_of(form)? {
        let (head, content) = part(&name, field, task).with_context(|| format!("body: {name}"))?;
        bytes.extend(format!("--{boundary}\r\n{head}\r\n\r\n").bytes());
        bytes.extend(content);
        bytes.extend(b"\r\n");
    }
    bytes.extend(format!("--{boundary}--\r\n").bytes());
    Ok(Body { bytes, media_type: Some(format!("multipart/form-data; boundary={boundary}")) })
}

/// The headers and the content of one part. A file is a dictionary of `filename`, `content` and `mime_type`.
fn part(name: &str, field: &Value, task: &Task) -> Result<(String, Vec<u8>)> {
    // Browsers escape these, so that a name stays within its header.
    let escaped = |text: &str| text.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
    let mut head = format!("Content-Disposition: form-data; name=\"{}\"", escaped(name));
    let Value::Object(settings) = field else { return Ok((head, to_text(field).into())) };
    if let Some(other) = settings.keys().find(|key| !matches!(key.as_str(), "content" | "filename" | "mime_type")) {
        bail!("{other} is none of content, filename and mime_type");
    }
    let path = Path::new(text(&field["filename"]));
    if let Some(file_name) = path.file_name() {
        head += &format!("; filename=\"{}\"", escaped(&file_name.to_string_lossy()));
    }
    let media_type = field["mime_type"].as_str().unwrap_or("application/octet-stream");
    head += &format!("\r\nContent-Type: {}", escaped(media_type));
    if !field["content"].is_null() {
        return Ok((head, to_text(&field["content"]).into()));
    }
    path.file_name().context("give content or filename")?;
    task.expect_file(path)?;
    let content = host::file::read(path)?;
    host::vault::refuse(&path.to_string_lossy(), &content)?;
    Ok((head, content))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_format_encodes_data_and_passes_text_on() -> Result<()> {
        for (format, given, expected) in [
            (BodyFormat::Raw, json!("a b"), "a b"),
            (BodyFormat::Json, json!({"a": [1, null]}), r#"{"a":[1,null]}"#),
            (BodyFormat::Json, json!("{ }"), "{ }"),
            (BodyFormat::FormUrlencoded, json!({"a b": "c&d", "e": [1, 2], "f": null}), "a+b=c%26d&e=1&e=2"),
            (BodyFormat::FormUrlencoded, json!([["z", "1"], ["a", "é"]]), "z=1&a=%C3%A9"),
        ] {
            assert_eq!(String::from_utf8(format.encode(&given, &Task::default())?.bytes)?, expected);
        }
        Ok(())
    }
}
