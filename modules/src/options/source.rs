//! Where definitions come from.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use host::kustomize::{self, Kustomize};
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
    /// A YAML or JSON manifest, by path or http(s) URL; a folder; or a list of these.
    ///
    /// A folder gives its `.yaml`, `.yml` and `.json` files in name order, or else what kustomize or kubectl builds
    /// from its kustomization.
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
            (None, Some(sources)) => {
                for source in sources.as_array().map_or(std::slice::from_ref(&sources), Vec::as_slice) {
                    let source = source.as_str().filter(|source| !source.is_empty());
                    definitions.extend(
                        read(
                            source.context("src must be a path, a URL or a list of these, and not empty")?,
                            connection,
                            task,
                        )
                        .await?,
                    );
                }
            }
            (None, None) => return Ok(None),
        }
        Ok(Some(definitions))
    }
}

async fn read(source: &str, connection: &Connection, task: &Task) -> Result<Vec<Definition>> {
    let path = Path::new(source);
    if cluster::is_url(source) {
        return parse(&cluster::redact_url(source), &connection.download(source).await?, task);
    }
    if !path.is_dir() {
        return read_file(path, task);
    }
    if kustomize::is_in(path) {
        return parse(source, &build(path).await?, task);
    }
    let files = host::folder::files_ending_in(path, &[".yaml", ".yml", ".json"])?;
    if files.is_empty() {
        task.warn(format!("{source} holds no .yaml, .yml or .json file."));
    }
    Ok(files.iter().map(|file| read_file(file, task)).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// The manifest that the kustomization in `folder` builds.
async fn build(folder: &Path) -> Result<Vec<u8>> {
    let shown = folder.display();
    let Some(program) = Kustomize::find(&[]) else {
        bail!("{shown} holds a kustomization, and neither kustomize nor kubectl is on PATH to build it");
    };
    // Absolute, so that kustomize takes it neither for an option nor for a URL.
    let output = program.build(std::path::absolute(folder)?, &[], []).await.with_context(|| shown.to_string())?;
    let complaint: String = String::from_utf8_lossy(&output.stderr).chars().take(1000).collect();
    ensure!(output.status.success(), "{shown}: {program} failed: {complaint}");
    Ok(output.stdout)
}

fn read_file(path: &Path, task: &Task) -> Result<Vec<Definition>> {
    let origin = path.to_string_lossy();
    match task.carried_files().get(&*origin) {
        Some(bytes) => parse(&origin, bytes, task),
        None => parse(&origin, &manifest::read_file(path)?, task),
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
