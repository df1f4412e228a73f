//! Creates CustomResourceDefinitions for another program, and waits until the server has the kinds of new ones.

use anyhow::{Context, Result, ensure};
use cluster::{Address, Resource, Write};
use manifest::Object;
use serde_json::Value;
use tokio::time::Instant;

use crate::engine::Engine;
use crate::write::{Guard, Planned, write_once};

/// Creates `crd`. Returns false if it exists already.
pub async fn create(engine: &Engine, crd: &Value) -> Result<bool> {
    let planned = Planned::new(Write::Create(crd.clone()), Guard::AnyVersion);
    match write_once(engine, &Address::of(&Resource::crds(), crd)?, planned, None).await {
        Ok(_) => Ok(true),
        Err(error) if error.is_already_exists() => Ok(false),
        Err(error) => Err(error).with_context(|| format!("{}: Failed to create object", crd.id())),
    }
}

/// Waits until the server lists each kind that `crds` define.
pub async fn until_served(engine: &Engine, crds: &[Value]) -> Result<()> {
    let timeout = engine.cluster.policy().timeout;
    let deadline = Instant::now() + timeout;
    for crd in crds {
        for kind in Resource::defined_by(crd) {
            let served = engine.cluster.wait_for_kind(&kind.api_version, &kind.kind, deadline).await?;
            ensure!(served.is_some(), "{}: its kind is not served after {} s", crd.id(), timeout.as_secs());
        }
    }
    Ok(())
}
