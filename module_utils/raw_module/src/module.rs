//! What the protocol needs to know of a module.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use task::Task;

use crate::reply::{Failure, render};

/// A module, as the protocol sees it.
#[derive(Clone, Copy)]
pub struct Module {
    /// The module's name within the collection.
    pub name: &'static str,
    /// The action group whose `module_defaults` the module takes.
    pub action_group: Option<&'static str>,
    /// The path of the Rust module that declares the module.
    pub source: &'static str,
    /// Example tasks, as YAML.
    pub examples: &'static str,
    /// The schema of the module's options.
    pub options: fn() -> Value,
    /// The schema of the module's result.
    pub result: fn() -> Value,
    /// Runs the module on validated options, through [`call`].
    pub run: fn(Value, &Task) -> Result<String, Failure>,
    /// Adds the keys that every failure of the module has, also one that comes from validating its options.
    pub complete_failure: fn(Failure) -> Failure,
}

/// Hands validated options to a typed function, and renders what it returns.
///
/// The binary holds a copy of this function for each module, so all that needs no type is done elsewhere.
pub fn call<Args: DeserializeOwned, Output: Serialize>(
    options: Value,
    task: &Task,
    run: impl FnOnce(Args) -> Result<Output, Failure>,
) -> Result<String, Failure> {
    let args = serde_json::from_value(options).map_err(|error| invalid_option(error, task))?;
    let output = run(args)?;
    task.display.note_secrets_known();
    Ok(render(serde_json::to_string(&output), task))
}

fn invalid_option(error: serde_json::Error, task: &Task) -> Failure {
    Failure::new(task, format!("An option is invalid: {error}"))
}
