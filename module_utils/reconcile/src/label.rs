//! Sets a label on an object that another program manages, such as the Secret of a Helm release.

use std::rc::Rc;

use anyhow::Result;
use cluster::{Address, Resource, Write};
use serde_json::{Value, json};

use crate::engine::Engine;
use crate::write::{Guard, Planned, write_once};

/// Sets one label, if the object is still as it was read in `live`.
pub async fn set(engine: &Engine, resource: &Rc<Resource>, live: &Value, key: &str, value: &str) -> Result<()> {
    let patch = Write::MergePatch(json!({"metadata": {"labels": {key: value}}}));
    write_once(engine, &Address::of(resource, live)?, Planned::new(patch, Guard::Version), Some(live)).await?;
    Ok(())
}
