//! Whether and how definitions are checked against their schemas.

use manifest::schema::KUBERNETES_VERSION;
use manifest::validate::Rules;
use reconcile::Intent;
use reconcile::validation::Validation;
use schemars::JsonSchema;
use serde::Deserialize;
use task::Task;

#[derive(Deserialize, JsonSchema)]
pub struct Validate {
    /// Fail on a fault, before any write. Otherwise each fault is a warning, and the server drops an unknown field.
    #[serde(default)]
    fail_on_error: bool,
    /// Count a field that the cluster's schema does not know as a fault, unless it is null.
    #[schemars(extend("default" = true))]
    strict: bool,
    /// The Kubernetes version that the definitions are meant for. The built-in schemas are of one version,
    /// and a warning names it if this differs.
    version: Option<String>,
    /// Stop after the check, and write nothing. Built-in kinds then need no cluster.
    #[serde(default)]
    only: bool,
}

impl Validate {
    /// The validation to run. A deletion has no use for a valid definition, and gets none unless `only` is set.
    pub fn resolve(&self, intent: &Intent, task: &Task) -> Option<Validation> {
        if intent.deletes() && !self.only {
            return None;
        }
        if let Some(version) = &self.version
            && major_and_minor(version) != KUBERNETES_VERSION
        {
            task.warn(format!(
                "validate: there are no schemas of Kubernetes {version}; those of {KUBERNETES_VERSION} are used."
            ));
        }
        // A definition that only ever patches needs no required field.
        let rules = Rules { unknown_fields: self.strict, missing_fields: intent.creates() };
        Some(Validation { rules, fails: self.fail_on_error, only: self.only })
    }
}

/// Such as `1.34` for `v1.34.2`.
fn major_and_minor(version: &str) -> String {
    version.trim_start_matches('v').split('.').take(2).collect::<Vec<_>>().join(".")
}
