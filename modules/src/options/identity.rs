//! Which object a task is about.

use manifest::Object;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize, JsonSchema)]
pub struct Identity {
    /// The group and version of `kind`. Without a group, the kind is looked for in every group.
    #[schemars(extend("x-aliases" = ["api", "version"], "default" = "v1"))]
    pub api_version: String,
    /// The object's kind, or its plural, singular or short name. A definition's own `kind` wins.
    pub kind: Option<String>,
    /// The object's name. A definition's own name wins.
    pub name: Option<String>,
    /// The object's namespace. A definition's own namespace wins. The default is the kubeconfig context's.
    pub namespace: Option<String>,
}

impl Identity {
    /// Fills in what `definition` leaves out.
    pub fn complete(&self, definition: &mut Value) {
        for (field, value) in [("apiVersion", Some(&self.api_version)), ("kind", self.kind.as_ref())] {
            if let Some(value) = value.filter(|_| is_unset(&definition[field])) {
                definition[field] = value.as_str().into();
            }
        }
        for (field, value) in [("name", &self.name), ("namespace", &self.namespace)] {
            if let Some(value) =
                value.as_deref().filter(|value| !value.is_empty() && is_unset(&definition["metadata"][field]))
            {
                definition.set_meta(field, value);
            }
        }
    }

    pub fn has_name(&self) -> bool {
        self.name.as_ref().is_some_and(|name| !name.is_empty())
    }
}

fn is_unset(value: &Value) -> bool {
    value.is_null() || value == ""
}
