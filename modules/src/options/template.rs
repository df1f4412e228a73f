//! Templates, which the action plugin has rendered by the time they arrive here.

use anyhow::{Result, anyhow};
use raw_module::Task;
use serde::Deserialize;
use serde_json::Value;

use super::source::{self, Definition};

#[derive(Deserialize)]
struct Rendered {
    path: String,
    rendered: String,
}

/// The definitions in the value that the action plugin puts in the place of `template`.
pub fn load(template: Value, task: &Task) -> Result<Vec<Definition>> {
    let templates: Vec<Rendered> = serde_json::from_value(template).map_err(|_| {
        anyhow!("template is rendered by the collection's action plugin; call the module as ferrokube.core.k8s")
    })?;
    let mut definitions = Vec::new();
    for template in templates {
        definitions.extend(source::parse(&template.path, template.rendered.as_bytes(), task)?);
    }
    Ok(definitions)
}
