//! Writes to an object that another program manages, such as the Secret or a CRD of a Helm release.

use std::rc::Rc;

use anyhow::Result;
use cluster::{Address, Resource, Write};
use serde_json::Value;

use crate::engine::Engine;
use crate::outcome::Change;
use crate::write::{Attempt, Guard, Planned, update_existing, write_once};

/// Sends a JSON merge patch, if the object is still as it was read in `live`.
pub async fn patch_as_read(engine: &Engine, resource: &Rc<Resource>, live: &Value, patch: Value) -> Result<()> {
    let planned = Planned::new(Write::MergePatch(patch), Guard::Version);
    write_once(engine, &Address::of(resource, live)?, planned, Some(live)).await?;
    Ok(())
}

/// Applies what `object` makes of the live object on the server, as the field manager `manager`, and takes the fields
/// that others hold.
pub async fn apply_as(
    engine: &Engine,
    manager: &str,
    resource: &Rc<Resource>,
    live: Value,
    object: &dyn Fn(&Value) -> Value,
) -> Result<Change> {
    let address = Address::of(resource, &live)?;
    let plan = async |live: &Value, _: Attempt<'_>| {
        let write = Write::Apply { object: object(live), manager: manager.into(), force: true };
        Ok(Some(Planned::new(write, Guard::Version)))
    };
    update_existing(engine, &address, live, plan).await
}
