//! Checks definitions against their schemas before anything is written.

use anyhow::{Result, ensure};
use manifest::definition::{Defaults, Definitions};
use manifest::schema::{BUILTINS, Type};
use manifest::validate::{Rules, faults};
use manifest::{Object, ObjectId, items};
use raw_module::Task;
use serde_json::Value;

use crate::engine::Engine;
use crate::select::Target;

/// What counts as a fault, and what follows from one.
pub struct Validation {
    /// What counts.
    pub rules: Rules,
    /// Whether a fault fails the task. Otherwise each is a warning.
    pub fails: bool,
}

impl Validation {
    /// Checks the definitions of built-in kinds, with no cluster. Returns whether these were all.
    pub fn check_offline(&self, definitions: &Definitions, task: &Task) -> Result<bool> {
        let objects = definitions.each.iter().flat_map(|definition| match definition.object.kind() {
            "List" => items(&definition.object["items"]),
            _ => std::slice::from_ref(&definition.object),
        });
        let (mut found, mut all_are_builtin) = (Vec::new(), true);
        for object in objects {
            match as_builtin(object, &definitions.defaults) {
                Some((object, expected)) => found.extend(self.faults_of(&object, expected)),
                None => all_are_builtin = false,
            }
        }
        self.report(found, task)?;
        Ok(all_are_builtin)
    }

    /// Checks targets of any kind. One whose schema cannot be had gets a warning.
    pub async fn check(&self, engine: &Engine, targets: &[Target]) -> Result<()> {
        let mut found = Vec::new();
        for Target { kind, desired, .. } in targets {
            let schema = match kind.resource() {
                Some(resource) => engine.schemas.fetch(&engine.cluster, resource).await,
                None => engine.schemas.at_hand(desired.api_version(), desired.kind()),
            };
            match schema {
                Some(schema) => found.extend(self.faults_of(desired, schema.root())),
                None => engine.task.warn(format!(
                    "{}: Could not find schema for object kind {} with API version {}.",
                    short_id(desired),
                    desired.kind(),
                    desired.api_version()
                )),
            }
        }
        self.report(found, &engine.task)
    }

    fn faults_of(&self, object: &Value, expected: Type) -> Vec<String> {
        let worded = |fault| format!("{}: resource definition validation error at {fault}", short_id(object));
        faults(object, expected, self.rules).into_iter().map(worded).collect()
    }

    fn report(&self, faults: Vec<String>, task: &Task) -> Result<()> {
        ensure!(faults.is_empty() || !self.fails, "{}", faults.join("; "));
        for fault in faults {
            task.warn(fault);
        }
        Ok(())
    }
}

/// Without the namespace, which is not known before connecting, so that a fault is worded alike both times.
fn short_id(object: &Value) -> ObjectId {
    ObjectId { namespace: String::new(), ..object.id() }
}

/// The object as it would be sent, and its type, if its kind is built in.
fn as_builtin(object: &Value, defaults: &Defaults) -> Option<(Value, Type<'static>)> {
    let mut object = Value::from(object.as_object()?.clone());
    defaults.complete(&mut object);
    object.mapping_at(&["metadata"]);
    let builtin =
        BUILTINS.iter().find(|builtin| builtin.kind == object.kind() && builtin.is_in(object.api_version()))?;
    object["apiVersion"] = builtin.api_version.into();
    let expected = Type::of(&object)?;
    manifest::coerce::integers(&mut object, expected);
    Some((object, expected))
}
