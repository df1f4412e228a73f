//! Evicts or deletes one Pod of a drain.

use std::time::Duration;

use anyhow::{Result, bail};
use cluster::{Address, DeleteParams, Resource, ServerVersion};
use manifest::Object;
use serde_json::Value;

use super::options::Drain;
use super::scheduling::Node;
use crate::engine::Engine;
use crate::write::deletion::Removal;
use crate::write::{Attempt, Guard, Idempotency, Planned, Seen, Written, deletion, write_guarded};

/// What came of the request to remove a Pod.
pub enum RemovalOutcome {
    /// The server has begun to delete the Pod, at this task's request.
    Accepted,
    /// The Pod is gone, or on its way out, without this task.
    Leaving,
    /// The drain's selector no longer matches the Pod.
    Deselected,
    /// The Pod cannot be evicted now, nor before the `pause` that the server asks for.
    Blocked { why: String, pause: Duration },
}

impl Drain {
    /// Fails where the server is too old to evict.
    pub(super) async fn check_server(&self, node: &Node<'_>) -> Result<()> {
        if matches!(self.removal, Removal::Evict)
            && let Some(version) = node.engine.cluster.server_version_before(ServerVersion::EVICTIONS).await
        {
            bail!(
                "Node {}: evicting Pods needs {} or later, and the server is {version}; \
                 delete_options.disable_eviction deletes them instead, whatever their disruption budgets say",
                node.name(),
                ServerVersion::EVICTIONS
            );
        }
        Ok(())
    }

    /// Asks the server to remove `pod`, unless it is gone, terminating or no longer selected by then.
    pub(super) async fn ask(&self, engine: &Engine, pod: &Value) -> Result<RemovalOutcome> {
        let params = DeleteParams { grace_period_seconds: self.grace_period, ..DeleteParams::default() };
        let plan = async |attempt: Attempt<'_>| {
            let is_due = |live: &Value| live.uid() == pod.uid() && self.selects(live) && !self.is_leaving(live);
            if !attempt.live.is_some_and(is_due) {
                return Ok(None);
            }
            let planned = deletion::plan(attempt, self.removal, &params);
            // Only a precondition on the version makes sure that the Pod still has its labels.
            let guard = if self.selector.is_some() { Guard::Version } else { Guard::AnyVersion };
            Ok(planned.map(|planned| Planned { guard, ..planned }))
        };
        let address = Address::of(&Resource::pods(), pod)?;
        let seen = Seen::fresh(Some(pod.clone()));
        let error = match write_guarded(engine, &address, seen, Idempotency::Idempotent, plan).await? {
            Written::NotNeeded(Some(live)) | Written::Done { after: Some(live), .. }
                if live.uid() == pod.uid() && !self.selects(&live) && !live.is_terminating() =>
            {
                return Ok(RemovalOutcome::Deselected);
            }
            Written::Done { .. } => return Ok(RemovalOutcome::Accepted),
            Written::NotNeeded(_) => return Ok(RemovalOutcome::Leaving),
            Written::Refused { error, .. } | Written::Unsure(error) => error,
        };
        if error.cause("NamespaceTerminating").is_some() {
            // The namespace's own deletion takes the Pod.
            Ok(RemovalOutcome::Leaving)
        } else if let Some(budget) = error.cause("DisruptionBudget")
            && error.is(429)
        {
            // The server names the budget only among the causes.
            Ok(RemovalOutcome::Blocked {
                why: format!("{} (429 Too Many Requests)", budget.message),
                pause: Duration::ZERO,
            })
        } else if error.is(429) || error.is(409) {
            Ok(RemovalOutcome::Blocked { why: error.to_string(), pause: error.retry_after })
        } else {
            Err(error.into())
        }
    }

    fn selects(&self, pod: &Value) -> bool {
        self.selector.as_ref().is_none_or(|selector| selector.matches(pod))
    }

    /// Whether `pod` is terminating already, with a grace period that the drain would not shorten.
    fn is_leaving(&self, pod: &Value) -> bool {
        pod.grace_period().is_some_and(|granted| self.grace_period.is_none_or(|seconds| u64::from(seconds) >= granted))
    }
}
