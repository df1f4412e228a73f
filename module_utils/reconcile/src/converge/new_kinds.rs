//! Kinds that the task's own CustomResourceDefinitions bring or change. The server takes a moment to act on those.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, bail};
use cluster::Resource;
use manifest::{Object, validate};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::subject::Subject;
use super::trial;
use crate::engine::Engine;
use crate::intent::Intent;
use crate::outcome::{Change, Outcome};
use crate::rejection::dropped_field;
use crate::select::{Kind, Target};

const RETRY_INTERVAL: Duration = Duration::from_millis(50);
/// For how long after a change of its CRD the server may still refuse an object by the old schema.
const OLD_SCHEMA_LINGERS: Duration = Duration::from_secs(2);

/// The CRDs that the task has put in place so far, by name, each with the time at which it changed its schemas.
#[derive(Default)]
pub struct NewKinds(RefCell<HashMap<String, Option<Instant>>>);

impl NewKinds {
    /// Records the outcome of one of the task's objects, if that is a CRD.
    pub fn note(&self, outcome: &Outcome) {
        let Some(crd) = outcome.object().filter(|object| object.is_crd()) else { return };
        let mut known = self.0.borrow_mut();
        let changed_at = known.entry(crd.name().into()).or_default();
        if let Outcome::Updated(Change { before, after }) | Outcome::Recreated(Change { before, after }) = outcome
            && before["spec"]["versions"] != after["spec"]["versions"]
        {
            *changed_at = Some(Instant::now());
        }
    }

    /// When the task changed the schema of `resource`, if it did.
    pub fn changed_at(&self, resource: &Resource) -> Option<Instant> {
        *self.0.borrow().get(&resource.crd_name())?
    }

    /// The target's kind as the cluster has it by now; `None` if it does not.
    pub async fn resource_of(&self, engine: &Engine, intent: &Intent, target: &Target) -> Result<Option<Rc<Resource>>> {
        let api_version = target.desired.api_version();
        let kind = target.desired.kind();
        match &target.kind {
            Kind::Served(resource) => Ok(Some(resource.clone())),
            // The kind will not come if its CRD was passed over or has failed.
            Kind::DefinedByTask(resource)
                if !intent.deletes() && self.0.borrow().contains_key(&resource.crd_name()) =>
            {
                if engine.task.check_mode {
                    return Ok(Some(resource.clone()));
                }
                let deadline = Instant::now() + engine.cluster.policy().timeout;
                Ok(engine.cluster.wait_for_kind(api_version, kind, deadline).await?)
            }
            Kind::DefinedByTask(_) | Kind::Unknown => Ok(engine.cluster.resolve_in(api_version, kind).await?),
        }
    }
}

/// Tries out the write of the subject until the server judges it by the schema that was written at `changed_at`. Under
/// the old one, a new field would be dropped.
pub async fn await_schema(
    engine: &Engine,
    intent: &Intent,
    subject: &Subject<'_>,
    live: Option<&Value>,
    changed_at: Instant,
) -> Result<()> {
    let Some(schema) = engine.schemas.cached(&subject.resource.api_version, &subject.resource.kind) else {
        return Ok(());
    };
    let mut live = live.cloned();
    while let Some(answer) = trial::answer(engine, intent, subject, &mut live).await? {
        match answer {
            Ok(reply) => {
                let mut dropped = reply.warnings.iter().filter_map(|warning| dropped_field(warning));
                let Some(path) = dropped.find(|path| validate::keeps(path, schema.root())) else { break };
                if changed_at.elapsed() > engine.cluster.policy().timeout {
                    let id = subject.desired.id();
                    bail!(
                        "{id}: the server would drop {path}, since it does not use the new schema yet; \
                         run the task again"
                    );
                }
            }
            Err(error) if error.status.is_some() && changed_at.elapsed() < OLD_SCHEMA_LINGERS => {}
            // The real write reports it.
            Err(_) => break,
        }
        sleep(RETRY_INTERVAL).await;
    }
    Ok(())
}
