//! Checks definitions against their schemas before anything is written.

use anyhow::{Result, bail};
use manifest::schema::{BUILTINS, KUBERNETES_VERSION, Type};
use manifest::validate::{Rules, faults};
use manifest::{Object, ObjectId, items};
use raw_module::Task;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::identity::Identity;
use super::source::Definition;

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
    /// Stop after the check, and write nothing. Built-in kinds then need no cluster.
    #[serde(default)]
    pub only: bool,
}

impl Validate {
    /// Checks the definitions of built-in kinds, with no cluster. Returns whether these were all.
    pub fn check_offline(
        &self,
        definitions: &[Definition],
        identity: &Identity,
        partial: bool,
        task: &Task,
    ) -> Result<bool> {
        let opened = definitions.iter().flat_map(|definition| match definition.object.kind() {
            "List" => items(&definition.object["items"]),
            _ => std::slice::from_ref(&definition.object),
        });
        let typed = |object: &Value| {
            let mut object = object.is_object().then(|| object.clone())?;
            identity.complete(&mut object);
            object.mapping_at(&["metadata"]);
            let builtin =
                BUILTINS.iter().find(|builtin| builtin.kind == object.kind() && builtin.is_in(object.api_version()))?;
            object["apiVersion"] = builtin.api_version.into();
            let expected = Type::of(&object)?;
            manifest::coerce::integers(&mut object, expected);
            Some((object, expected))
        };
        let objects: Vec<_> = opened.map(typed).collect();
        self.check(objects.iter().flatten().map(|(object, expected)| (object, Some(*expected))), partial, task)?;
        Ok(objects.iter().all(Option::is_some))
    }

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
            // Without the namespace, which is not known before connecting, so that a fault is worded alike both times.
            let id = ObjectId { namespace: String::new(), ..object.id() };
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
