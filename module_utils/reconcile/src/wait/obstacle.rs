//! Explains a wait that another program does, such as helm's for a release.

use manifest::Object;
use plan::ready::{Goal, Verdict};
use serde_json::Value;

use super::diagnosis::Diagnosis;
use super::error::WaitError;
use crate::engine::Engine;

/// The kinds to look at, in this order: a workload's diagnosis covers its Pods and their volumes.
const AWAITED_KINDS: [&str; 7] =
    ["Deployment", "StatefulSet", "DaemonSet", "Job", "Pod", "PersistentVolumeClaim", "Service"];
/// How many objects are diagnosed before the search gives up, since each may take two seconds.
const MOST_DIAGNOSED: usize = 3;

/// What keeps one of the live objects of `definitions` from being usable. One with a known cause is preferred.
pub async fn find_obstacle(engine: &Engine, definitions: &[Value]) -> Option<WaitError> {
    let goal = Goal { usable: true, ..Goal::default() };
    let mut unexplained = Vec::new();
    for kind in AWAITED_KINDS {
        for definition in definitions.iter().filter(|definition| definition.kind() == kind) {
            let Some(live) = read(engine, definition).await else { continue };
            let (Verdict::Waiting(state) | Verdict::Failed(state)) = goal.verdict(&live) else { continue };
            let diagnosis = Diagnosis::of(engine, &live, &state).await;
            let obstacle = WaitError::new(&live.id(), &diagnosis.cause.clone(), &state, Some(diagnosis));
            if obstacle.has_cause() {
                return Some(obstacle);
            }
            unexplained.push(obstacle);
            if unexplained.len() == MOST_DIAGNOSED {
                return unexplained.into_iter().next();
            }
        }
    }
    unexplained.into_iter().next()
}

async fn read(engine: &Engine, definition: &Value) -> Option<Value> {
    let resource = engine.cluster.resolve_in(definition.api_version(), definition.kind()).await.ok()??;
    engine.cluster.get(&cluster::Address::of(&resource, definition).ok()?).await.ok()?
}
