//! What a task waits for, and how long.

use std::time::Duration;

use cluster::Resource;
use plan::ready::Goal;

use crate::engine::Engine;

/// The goal and the limits of a wait.
#[derive(Clone)]
pub struct Wait {
    /// What makes an object ready.
    pub goal: Goal,
    /// When to give up.
    pub timeout: Duration,
    /// The pause between polls, for an account that may not watch.
    pub poll: Duration,
}

impl Wait {
    /// A wait whose `timeout` and `poll` are given in seconds.
    pub fn new(goal: Goal, timeout: u32, poll: u32) -> Self {
        Self { goal, timeout: Duration::from_secs(timeout.into()), poll: Duration::from_secs(poll.into()) }
    }

    /// This wait, fitted to objects of `resource`: to be usable they need a status, if their kind shows one.
    pub(super) async fn for_kind(&self, engine: &Engine, resource: &Resource) -> Self {
        let mut wait = self.clone();
        if wait.goal.usable
            && let Some(schema) = engine.schemas.fetch(&engine.cluster, resource).await
            && schema.shows_status()
        {
            // A status that is only the schema's default was not written by a controller.
            let default = schema.root().field("status").map(|status| status.keyword("default").clone());
            wait.goal.unreported_status = Some(default.unwrap_or_default());
        }
        wait
    }
}
