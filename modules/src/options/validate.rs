//! Checks definitions against their schemas before anything is written.

use anyhow::{Result, bail};
use manifest::Object;
use manifest::schema::{KUBERNETES_VERSION, Type};
use manifest::validate::{Rules, faults};
use raw_module::Task;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize, JsonSchema)]
pub struct Validate {
    /// Fail on a fault, before any write. Otherwise each fault is a warning.
    #[serde(default)]
    fail_on_error: bool,
    /// Count a field that the schema does not know as a fault.
    #[schemars(extend("default" = true))]
    strict: bool,
    /// The Kubernetes version that the definitions are meant for. The built-in schemas are of one version,
    /// and a warning names it if this differs.
    version: Option<String>,
}

impl Validate {
    /// Checks each object against the type beside it. `partial` objects are patches, which need no required field.
    pub fn check<'a>(
        &self,
        objects: impl IntoIterator<Item = (&'a Value, Option<Type<'a>>)>,
        partial: bool,
        task: &Task,
    ) -> Result<()> {
        let release = |version: &str| version.trim_start_matches('v').split('.').take(2).collect::<Vec<_>>().join(".");
        if let Some(version) = self.version.as_ref().filter(|version| release(version) != KUBERNETES_VERSION) {
            task.warn(format!(
                "validate: there are no schemas of Kubernetes {version}; those of {KUBERNETES_VERSION} are used."
            ));
        }
        let rules = Rules { unknown_fields: self.strict, missing_fields: !partial };
        let mut found = Vec::new();
        for (object, expected) in objects {
            let id = object.id();
            let Some(expected) = expected else {
                task.warn(format!(
                    "{id}: Could not find schema for object kind {} with API version {}.",
                    id.kind,
                    object.api_version()
                ));
                continue;
            };
            found.extend(
                faults(object, expected, rules)
                    .iter()
                    .map(|fault| format!("{id}: resource definition validation error at {fault}")),
            );
        }
        if self.fail_on_error && !found.is_empty() {
            bail!("{}", found.join("; "));
        }
        found.into_iter().for_each(|fault| task.warn(fault));
        Ok(())
    }
}
