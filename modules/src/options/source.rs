//! Where definitions come from.

use anyhow::{Context, Result, anyhow, ensure};
use manifest::definition::Definition;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use task::Task;

use super::connection::Connection;
use crate::load::{Depth, Source};

#[derive(Default, Deserialize, JsonSchema)]
pub struct SourceOptions {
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
    #[schemars(extend("x-empty" = "refuse", "format" = "path", "x-controller" = "manifests"))]
    src: Option<Value>,
    /// Also read the subfolders of each folder in `src`, but for hidden ones. A kustomization in one is refused.
    #[serde(default)]
    recursive: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct SourceOrTemplate {
    #[serde(flatten)]
    source: SourceOptions,
    /// A Jinja template of a manifest, on the controller: a path, a dictionary, or a list of these.
    ///
    /// A dictionary has `path`, and may have `variable_start_string`, `variable_end_string`, `block_start_string`,
    /// `block_end_string`, `trim_blocks`, `lstrip_blocks` and `newline_sequence`, as in `ansible.builtin.template`.
    #[schemars(extend("x-excludes" = ["resource_definition", "src"], "x-controller" = "template"))]
    template: Option<Value>,
}

impl SourceOrTemplate {
    /// Every definition, in order; `None` where no option gives any.
    pub async fn load(self, connection: &Connection, task: &Task) -> Result<Option<Vec<Definition>>> {
        self.source.check_recursive()?;
        match self.template {
            Some(template) => Ok(Some(rendered(template)?.load(connection.downloads(), task).await?)),
            None => self.source.load(connection, task).await,
        }
    }
}

impl SourceOptions {
    /// Every definition, in order; `None` where neither option is given.
    pub async fn load(self, connection: &Connection, task: &Task) -> Result<Option<Vec<Definition>>> {
        self.check_recursive()?;
        let depth = if self.recursive { Depth::Subfolders } else { Depth::OneFolder };
        let source = match (self.resource_definition, self.src) {
            (Some(inline), _) => Source::Inline(inline),
            (None, Some(Value::Array(several))) => {
                Source::Locations(several.iter().map(location).collect::<Result<_>>()?, depth)
            }
            (None, Some(one)) => Source::Locations(vec![location(&one)?], depth),
            (None, None) => return Ok(None),
        };
        Ok(Some(source.load(connection.downloads(), task).await?))
    }

    fn check_recursive(&self) -> Result<()> {
        ensure!(!self.recursive || self.src.is_some(), "recursive is for the folders in src, and the task has no src");
        Ok(())
    }
}

fn location(given: &Value) -> Result<String> {
    Ok(given.as_str().context("src must be a path, a URL or a list of these")?.into())
}

/// The templates that the action plugin has rendered, from the list that it puts in the place of `template`.
fn rendered(template: Value) -> Result<Source> {
    #[derive(Deserialize)]
    struct Rendered {
        path: String,
        rendered: String,
    }
    let templates: Vec<Rendered> = serde_json::from_value(template).map_err(|_| {
        anyhow!("template is rendered by the collection's action plugin; call the module by its name in ferrokube.core")
    })?;
    Ok(Source::Rendered(templates.into_iter().map(|template| (template.path, template.rendered)).collect()))
}
