//! Checks definitions against their schemas before anything is written.

use anyhow::{Result, ensure};
use manifest::definition::{Defaults, Definitions, Item};
use manifest::schema::{BUILTINS, Type};
use manifest::validate::{self, Rules, faults};
use manifest::{Object, ObjectId, unknown_fields};
use serde_json::Value;
use task::Task;

use crate::engine::Engine;
use crate::select::Target;

/// What counts as a fault, and what follows from one.
pub struct Validation {
    /// Whether unknown and missing fields are faults, beside values of the wrong type.
    pub rules: Rules,
    /// Whether a fault fails the task. Otherwise each is a warning.
    pub fails: bool,
    /// Whether the task ends after the validation, and writes nothing.
    pub only: bool,
}

/// What a validation without a cluster has left open.
#[derive(Debug, PartialEq)]
pub(crate) enum Offline {
    /// Every definition is checked, and every fault is reported.
    Complete,
    /// Some faults are not reported yet: those of fields that the built-in schemas lack, and that a later version
    /// of Kubernetes may have.
    Unconfirmed(Vec<String>),
    /// Some definitions are of kinds that are not built in, so only a cluster has their schemas.
    NeedsCluster,
}

impl Validation {
    /// Whether a field that the cluster does not know is to fail the task.
    pub(crate) fn refuses_unknown_fields(&self) -> bool {
        self.fails && self.rules.unknown_fields
    }

    /// Checks the definitions of built-in kinds, with no cluster.
    pub(crate) fn check_offline(&self, definitions: &Definitions, task: &Task) -> Result<Offline> {
        let mut certain = Vec::new();
        let mut unconfirmed = Vec::new();
        let mut all_are_builtin = true;
        for item in definitions.items() {
            let Some((object, expected)) = as_builtin(item, &definitions.defaults) else {
                all_are_builtin = false;
                continue;
            };
            certain.extend(messages(&object, self.faults_of_known_fields(&object, expected)));
            if self.rules.unknown_fields {
                unconfirmed.extend(messages(&object, unknown_fields::faults(&object, expected)));
            }
        }
        // A task that fails in any case names all that may be wrong.
        if self.fails && !certain.is_empty() {
            certain.append(&mut unconfirmed);
        }
        self.report(certain, task)?;
        Ok(if !all_are_builtin {
            Offline::NeedsCluster
        } else if unconfirmed.is_empty() {
            Offline::Complete
        } else {
            Offline::Unconfirmed(unconfirmed)
        })
    }

    /// Checks targets of any kind. One whose schema cannot be had gets a warning.
    pub(crate) async fn check(&self, engine: &Engine, targets: &[Target]) -> Result<()> {
        let mut found = Vec::new();
        for Target { kind, desired, .. } in targets {
            let schema = match kind.resource() {
                Some(resource) => engine.schemas.fetch(&engine.cluster, resource).await,
                None => engine.schemas.cached(desired.api_version(), desired.kind()),
            };
            let Some(schema) = schema else {
                engine.task.warn(format!(
                    "{}: Could not find schema for object kind {} with API version {}.",
                    short_id(desired),
                    desired.kind(),
                    desired.api_version()
                ));
                continue;
            };
            let mut faults = self.faults_of_known_fields(desired, schema.root());
            if self.rules.unknown_fields {
                faults.extend(match kind.resource() {
                    Some(resource) => crate::unknown_fields::faults(engine, resource, desired).await,
                    None => unknown_fields::faults(desired, schema.root()),
                });
            }
            found.extend(messages(desired, faults));
        }
        self.report(found, &engine.task)
    }

    fn faults_of_known_fields(&self, object: &Value, expected: Type) -> Vec<String> {
        validate::messages(faults(object, expected, Rules { unknown_fields: false, ..self.rules }))
    }

    /// Fails for `faults`, or warns of them.
    pub(crate) fn report(&self, faults: Vec<String>, task: &Task) -> Result<()> {
        ensure!(faults.is_empty() || !self.fails, "{}", faults.join("; "));
        for fault in faults {
            task.warn(fault);
        }
        Ok(())
    }
}

fn messages(object: &Value, faults: Vec<String>) -> impl Iterator<Item = String> {
    let id = short_id(object);
    faults.into_iter().map(move |fault| format!("{id}: resource definition validation error at {fault}"))
}

/// The id without the namespace, which is not known before connecting, so that a fault is worded alike both times.
fn short_id(object: &Value) -> ObjectId {
    ObjectId { namespace: String::new(), ..object.id() }
}

/// The object as it would be sent, and its type, if its kind is built in.
fn as_builtin(item: Item, defaults: &Defaults) -> Option<(Value, Type<'static>)> {
    let mut object = item.to_object()?;
    defaults.complete(&mut object);
    object.mapping_at(&["metadata"]);
    let builtin =
        BUILTINS.iter().find(|builtin| builtin.kind == object.kind() && builtin.is_in(object.api_version()))?;
    object["apiVersion"] = builtin.api_version.into();
    let expected = Type::of(&object)?;
    manifest::coerce::integers(&mut object, expected);
    Some((object, expected))
}

#[cfg(test)]
mod tests {
    use manifest::definition::Definition;
    use serde_json::json;

    use super::*;

    fn check_offline(object: Value) -> Result<Offline> {
        let rules = Rules { unknown_fields: true, missing_fields: true };
        let each = vec![Definition { place: "test".into(), object }];
        let definitions = Definitions { each, defaults: Defaults::default() };
        Validation { rules, fails: true, only: true }.check_offline(&definitions, &Task::default())
    }

    fn config_map_list(data: Value) -> Value {
        json!({"apiVersion": "v1", "kind": "ConfigMapList", "items": [{"metadata": {"name": "a"}, "data": data}]})
    }

    #[test]
    fn a_typed_or_nested_list_of_built_in_kinds_needs_no_cluster() {
        let valid = config_map_list(json!({"key": "value"}));
        let nested = json!({"kind": "List", "items": [valid]});
        assert_eq!(check_offline(valid).unwrap(), Offline::Complete);
        assert_eq!(check_offline(nested).unwrap(), Offline::Complete);
        let error = check_offline(config_map_list(json!("text"))).unwrap_err().to_string();
        assert!(error.starts_with("ConfigMap a: resource definition validation error at data"), "{error}");
    }

    #[test]
    fn a_custom_kind_that_ends_in_list_does_not_pass_as_an_empty_list() {
        let custom = json!({"apiVersion": "example.com/v1", "kind": "AllowList", "items": []});
        assert_eq!(check_offline(custom).unwrap(), Offline::NeedsCluster);
    }
}
