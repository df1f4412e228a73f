//! Which object a task is about.

use anyhow::{Context, Result, ensure};
use manifest::definition::{Defaults, Definition, Definitions};
use reconcile::select::{KIND_REQUIRED, KindRef, Selection};
use schemars::JsonSchema;
use serde::Deserialize;

use super::empty::non_empty;

#[derive(Deserialize, JsonSchema)]
pub struct ApiVersion {
    /// The group and version of `kind`. Without a group, the kind is looked for in every group.
    #[schemars(extend("x-aliases" = ["api", "version"], "default" = "v1"))]
    pub api_version: String,
}

impl ApiVersion {
    /// The kind `kind` of this version, in `namespace` or else the context's.
    pub fn kind_ref(&self, kind: &str, namespace: Option<String>) -> KindRef {
        KindRef { api_version: self.api_version.clone(), kind: kind.into(), namespace }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ObjectOptions {
    #[serde(flatten)]
    api: ApiVersion,
    /// The object's kind, or its plural, singular or short name. A definition's own `kind` wins.
    pub kind: Option<String>,
    /// The object's name. A definition's own name wins.
    pub name: Option<String>,
    /// The object's namespace. A definition's own namespace wins. The default is the kubeconfig context's.
    pub namespace: Option<String>,
}

impl ObjectOptions {
    /// The `loaded` definitions with these options to fill their gaps, or else the object that the options describe.
    pub fn definitions(&self, loaded: Option<Vec<Definition>>) -> Result<Definitions> {
        let defaults = Defaults {
            api_version: self.api.api_version.clone(),
            kind: self.kind.clone(),
            name: non_empty(self.name.clone()),
            // An empty namespace is passed on: it is harmless for a cluster-scoped kind, which only the engine can tell.
            namespace: self.namespace.clone(),
        };
        if let Some(each) = loaded {
            return Ok(Definitions { each, defaults });
        }
        ensure!(defaults.kind.is_some(), KIND_REQUIRED);
        Ok(Definitions::from_defaults(defaults))
    }

    /// The objects that the task names, in its `loaded` definitions or by these options alone.
    pub fn named(&self, loaded: Option<Vec<Definition>>) -> Result<Selection> {
        match (loaded, non_empty(self.name.clone())) {
            (None, Some(name)) => Ok(Selection::Name(self.kind_ref()?, name)),
            (loaded, _) => Ok(Selection::Definitions(self.definitions(loaded)?)),
        }
    }

    /// The kind and the namespace that these options name. It fails without `kind`.
    pub fn kind_ref(&self) -> Result<KindRef> {
        let kind = self.kind.as_ref().context(KIND_REQUIRED)?;
        Ok(self.api.kind_ref(kind, self.namespace.clone()))
    }
}
