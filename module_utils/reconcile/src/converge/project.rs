//! OpenShift's projects. Most accounts may create one only through a ProjectRequest, which cannot be read back, and are
//! forbidden to read one that does not exist.

use anyhow::{Context, Error, Result};
use cluster::{Address, Resource, Write};
use manifest::Object;
use serde_json::{Value, json};

use super::put::put;
use super::refusal;
use super::subject::Subject;
use crate::engine::Engine;
use crate::intent::Intent;
use crate::outcome::Outcome;
use crate::write::{Guard, Planned, Seen, Written, write_once};

const GROUP: &str = "project.openshift.io";

pub fn is_project(resource: &Resource) -> bool {
    resource.is(GROUP, "Project")
}

pub fn is_request(resource: &Resource) -> bool {
    resource.is(GROUP, "ProjectRequest")
}

/// Sends the subject, a ProjectRequest, unless its project exists.
pub async fn converge_request(engine: &Engine, subject: &Subject<'_>) -> Result<Outcome> {
    match read(engine, &subject.desired).await? {
        Some(project) => Ok(Outcome::Unchanged(project)),
        None => request(engine, &subject.desired, subject.desired.clone()).await,
    }
}

/// Asks for the subject, a Project that the account may not create itself, and then gives it the rest of its
/// definition.
pub async fn create_by_request(engine: &Engine, intent: &Intent, subject: &Subject<'_>) -> Result<Outcome> {
    let desired = &subject.desired;
    let annotations = &desired["metadata"]["annotations"];
    let project_request = json!({
        "apiVersion": desired.api_version(),
        "kind": "ProjectRequest",
        "metadata": {"name": desired.name()},
        "displayName": annotations["openshift.io/display-name"],
        "description": annotations["openshift.io/description"],
    });
    let project = match request(engine, desired, project_request).await? {
        Outcome::Created(project) if !engine.task.check_mode => project,
        other => return Ok(other),
    };
    Ok(match put(engine, intent, subject, Seen::fresh(Some(project.clone()))).await? {
        Written::Done { after, .. } | Written::NotNeeded(after) => Outcome::Created(after.unwrap_or(project)),
        Written::Refused { error, .. } | Written::Unsure(error) => {
            Outcome::Unsure(refusal::explain(engine, intent, desired, true, error).context("The project is created"))
        }
    })
}

/// Sends `project_request`, and reads the Project after a failure to see whether it exists all the same.
async fn request(engine: &Engine, desired: &Value, project_request: Value) -> Result<Outcome> {
    // Not sent as a dry run: a server that passed over that option would create the project.
    if engine.task.check_mode {
        return Ok(Outcome::Created(desired.clone()));
    }
    let address = address(engine, desired, "ProjectRequest").await?;
    let error =
        match write_once(engine, &address, Planned::new(Write::Create(project_request), Guard::Version), None).await {
            Ok(project) => return Ok(Outcome::Created(project)),
            Err(error) => error,
        };
    match read(engine, desired).await? {
        Some(project) if error.may_have_applied => Ok(Outcome::Created(project)),
        Some(project) if error.is_already_exists() => Ok(Outcome::Unchanged(project)),
        Some(_) | None => Err(Error::new(error).context(format!("{}: Failed to create object", desired.id()))),
    }
}

/// The Project that `desired` names; `None` also for one that the account may not see.
async fn read(engine: &Engine, desired: &Value) -> Result<Option<Value>> {
    match engine.cluster.get(&address(engine, desired, "Project").await?).await {
        Err(error) if error.is(403) => Ok(None),
        other => other.with_context(|| desired.id()),
    }
}

async fn address(engine: &Engine, desired: &Value, kind: &str) -> Result<Address> {
    let found = engine.cluster.resolve_in(desired.api_version(), kind).await.with_context(|| desired.id())?;
    let resource = found.with_context(|| format!("{}: the cluster has no kind {kind}", desired.id()))?;
    Address::new(&resource, "", desired.name()).with_context(|| desired.id())
}
