//! Asks the server what it would say to a write, before the write is made.

use anyhow::Result;
use cluster::Reply;
use serde_json::Value;

use super::subject::Subject;
use super::{reads, step};
use crate::engine::Engine;
use crate::intent::Intent;
use crate::write::try_out;

/// The answer to a dry run of the write that `intent` calls for; `None` where there is nothing to write.
///
/// A conflict says nothing about the write itself, so the object is then read into `live` and tried again.
pub async fn answer(
    engine: &Engine,
    intent: &Intent,
    subject: &Subject<'_>,
    live: &mut Option<Value>,
) -> Result<Option<cluster::Result<Reply<Value>>>> {
    let mut conflicts = 0;
    while let Some(planned) = step::decide_trial(intent, subject.planned_from(), live.as_ref()) {
        let answer = try_out(engine, &subject.address()?, planned, live.as_ref()).await;
        let is_conflict = answer.as_ref().is_err_and(cluster::Error::is_conflict);
        if !is_conflict || conflicts >= engine.cluster.policy().conflicts() {
            return Ok(Some(answer));
        }
        engine.back_off(conflicts).await;
        let found = reads::read(&engine.cluster, subject).await?.live;
        // With the same object, the conflict is with a field manager, or with a version that the definition names.
        if found == *live {
            return Ok(Some(answer));
        }
        *live = found;
        conflicts += 1;
    }
    Ok(None)
}
