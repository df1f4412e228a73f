//! Where definitions come from.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use raw_module::Task;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::connection::Connection;

#[derive(Deserialize, JsonSchema)]
pub struct Source {
    /// One or more objects: a dictionary, a list, or YAML or JSON text.
    #[schemars(extend("x-aliases" = ["definition", "inline"], "x-excludes" = ["src"]))]
    resource_definition: Option<Value>,
    /// The path or the http(s) URL of a YAML or JSON manifest.
    ///
    /// On a local connection a path is looked for as `ansible.builtin.copy` does, and may be vaulted.
    /// On any other it is a path on the host.
    #[schemars(extend("format" = "path"))]
    src: Option<Value>,
}

/// One object as its author wrote it.
pub struct Definition {
    /// Where it stands, for messages about an object that cannot be named.
    pub place: String,
    pub object: Value,
}

impl Source {
    /// Every definition, in order; `None` where neither option is given.
    pub async fn load(self, connection: &Connection, task: &Task) -> Result<Option<Vec<Definition>>> {
        let mut definitions = Vec::new();
        match (self.resource_definition, self.src) {
            (Some(Value::String(text)), _) => definitions = parse("definition", text.as_bytes(), task)?,
            (Some(Value::Array(members)), _) => {
                for (index, member) in members.into_iter().enumerate() {
                    let place = format!("definition, item {}", index + 1);
                    match member {
                        Value::String(text) => definitions.extend(parse(&place, text.as_bytes(), task)?),
                        other => add(&mut definitions, place, other)?,
                    }
                }
            }
            (Some(other), _) => add(&mut definitions, "definition".into(), other)?,
            (None, Some(Value::String(source))) => definitions = read(&source, connection, task).await?,
            (None, Some(_)) => bail!("src must be a path or a URL"),
            (None, None) => return Ok(None),
        }
        Ok(Some(definitions))
    }
}

async fn read(source: &str, connection: &Connection, task: &Task) -> Result<Vec<Definition>> {
    ensure!(!source.is_empty(), "src is empty; give a path or a URL");
    match task.carried_files().get(source) {
        Some(bytes) => parse(source, bytes, task),
        None if cluster::is_url(source) => {
            parse(&cluster::redact_url(source), &connection.download(source).await?, task)
        }
        None => parse(source, &manifest::read_file(Path::new(source))?, task),
    }
}

/// The definitions in one manifest.
pub fn parse(origin: &str, bytes: &[u8], task: &Task) -> Result<Vec<Definition>> {
    let loaded = manifest::load(origin, bytes)?;
    loaded.warnings.into_iter().for_each(|warning| task.warn(warning));
    let mut definitions = Vec::new();
    for (index, document) in loaded.documents.into_iter().enumerate() {
        add(&mut definitions, format!("{origin}, document {}", index + 1), document)?;
    }
    if definitions.is_empty() {
        task.warn(format!("{origin} holds no object."));
    }
    Ok(definitions)
}

/// Adds the object in `value`, or each object in a list.
pub fn add(definitions: &mut Vec<Definition>, place: String, value: Value) -> Result<()> {
    match value {
        Value::Null => {}
        Value::Array(members) => {
            for (index, member) in members.into_iter().enumerate() {
                add(definitions, format!("{place}, item {}", index + 1), member)?;
            }
        }
        Value::Object(_) => {
            check_identity(&place, &value)?;
            definitions.push(Definition { place, object: value });
        }
        _ => bail!("{place}: expected an object with apiVersion, kind and metadata, and found a plain value"),
    }
    Ok(())
}

/// A name that is not text would read as no name at all, and so as another object.
fn check_identity(place: &str, object: &Value) -> Result<()> {
    let metadata = &object["metadata"];
    ensure!(metadata.is_object() || metadata.is_null(), "{place}: metadata must be a mapping");
    for (field, value) in [
        ("apiVersion", &object["apiVersion"]),
        ("kind", &object["kind"]),
        ("metadata.name", &metadata["name"]),
        ("metadata.namespace", &metadata["namespace"]),
        ("metadata.generateName", &metadata["generateName"]),
    ] {
        ensure!(value.is_string() || value.is_null(), "{place}: {field} must be text; put it in quotes");
    }
    Ok(())
}
