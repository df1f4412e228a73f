//! Checks definitions against their schemas before anything is written.

use anyhow::{Result, ensure};
use manifest::definition::{Defaults, Definitions};
use manifest::schema::{BUILTINS, Type};
use manifest::validate::{Rules, faults};
use manifest::{Object, ObjectId, items, unknown_fields};
use serde_json::Value;
use task::Task;

use crate::engine::Engine;
use crate::select::Target;

/// What counts as a fault, and what follows from one.
pub struct Validation {
    /// What counts.
    pub rules: Rules,
    /// Whether a fault fails the task. Otherwise each is a warning.
    pub fails: bool,
    /// Whether the task does nothing else.
    pub is_all: bool,
}

/// What a check without a cluster has left open.
pub enum Offline {
    /// Nothing.
    Settled,
    /// Whether these faults hold. They are of fields that the built-in schemas lack, and a later release may have.
    InDoubt(Vec<String>),
    /// The definitions whose kinds are not built in.
    Unchecked,
}

impl Validation {
    /// Whether a field that the cluster does not know is to fail the task.
    pub fn refuses_unknown_fields(&self) -> bool {
        self.fails && self.rules.unknown_fields
    }

    /// Checks the definitions of built-in kinds, with no cluster.
    pub fn check_offline(&self, definitions: &Definitions, task: &Task) -> Result<Offline> {
        let objects = definitions.each.iter().flat_map(|definition| match definition.object.kind() {
            "List" => items(&definition.object["items"]),
            _ => std::slice::from_ref(&definition.object),
        });
        let mut certain = Vec::new();
        let mut in_doubt = Vec::new();
        let mut all_are_builtin = true;
        for object in objects {
            let Some((object, expected)) = as_builtin(object, &definitions.defaults) else {
                all_are_builtin = false;
                continue;
            };
            certain.extend(worded(&object, self.faults_of_known_fields(&object, expected)));
            if self.rules.unknown_fields {
                in_doubt.extend(worded(&object, unknown_fields::faults(&object, expected)));
            }
        }
        // A task that fails in any case names all that may be wrong.
        if self.fails && !certain.is_empty() {
            certain.append(&mut in_doubt);
        }
        self.report(certain, task)?;
        Ok(match (all_are_builtin, in_doubt.is_empty()) {
            (false, _) => Offline::Unchecked,
            (true, true) => Offline::Settled,
            (true, false) => Offline::InDoubt(in_doubt),
        })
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
                Some(schema) => {
                    let mut faults = self.faults_of_known_fields(desired, schema.root());
                    if self.rules.unknown_fields {
                        faults.extend(match kind.resource() {
                            Some(resource) => crate::unknown_fields::faults(engine, resource, desired).await,
                            None => unknown_fields::faults(desired, schema.root()),
                        });
                    }
                    found.extend(worded(desired, faults));
                }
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

    fn faults_of_known_fields(&self, object: &Value, expected: Type) -> Vec<String> {
        faults(object, expected, Rules { unknown_fields: false, ..self.rules })
    }

    /// Fails for `faults`, or warns of them.
    pub fn report(&self, faults: Vec<String>, task: &Task) -> Result<()> {
        ensure!(faults.is_empty() || !self.fails, "{}", faults.join("; "));
        for fault in faults {
            task.warn(fault);
        }
        Ok(())
    }
}

fn worded(object: &Value, faults: Vec<String>) -> impl Iterator<Item = String> {
    let id = short_id(object);
    faults.into_iter().map(move |fault| format!("{id}: resource definition validation error at {fault}"))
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
