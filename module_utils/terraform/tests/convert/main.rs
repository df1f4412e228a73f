//! Whole configurations, converted without a cluster. What OpenTofu itself gives is compared in tests/terraform.

mod ignored;
mod installed;
mod kubectl;
mod language;
mod missing;
mod releases;
mod state;
mod vaulted;

use serde_json::Value;
use terraform::{Conversion, Inputs, convert_text};

/// A ConfigMap whose one entry is `expression`, on line 3, and then `rest`, from line 5.
fn config_map_with(expression: &str, rest: &str) -> String {
    format!(
        "resource \"kubernetes_config_map\" \"it\" {{\n metadata {{ name = \"it\" }}\n data = {{ it = {expression} }}\n}}\n{rest}\n"
    )
}

/// A resource of the type `kubernetes_KIND`, whose object is called `name` too.
fn resource(kind: &str, name: &str, body: &str) -> String {
    format!("resource \"kubernetes_{kind}\" \"{name}\" {{\n metadata {{ name = \"{name}\" }}\n{body}\n}}\n")
}

fn converted(text: &str, inputs: &Inputs) -> Conversion {
    convert_text("main.tf", text, inputs).unwrap_or_else(|error| panic!("{error}"))
}

/// The message with which the conversion of `text` fails.
fn failure(text: &str) -> String {
    convert_text("main.tf", text, &Inputs::default()).expect_err(text).to_string()
}

/// The one entry of the ConfigMap that [`config_map_with`] wrote.
fn config_map_entry(conversion: &Conversion) -> Value {
    let config_map = conversion.resources.iter().find(|resource| resource.address == "kubernetes_config_map.it");
    config_map.map_or(Value::Null, |resource| resource.object["data"]["it"].clone())
}

fn json_object(value: Value) -> serde_json::Map<String, Value> {
    value.as_object().cloned().unwrap_or_default()
}

/// A temporary folder with these files, each a path and its contents.
fn folder(files: &[(&str, &str)]) -> std::io::Result<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    for (name, text) in files {
        let path = folder.path().join(name);
        if let Some(parent) = path.parent() {
            std::fs::create_dir_all(parent)?;
        }
        std::fs::write(path, text)?;
    }
    Ok(folder)
}

fn warns(conversion: &Conversion, words: &str) -> bool {
    conversion.warnings.iter().any(|warning| warning.contains(words))
}
