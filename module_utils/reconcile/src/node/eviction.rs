//! Asks one Pod to leave its node.

use std::time::Duration;

use anyhow::{Result, bail};
use cluster::{Address, DeleteParams, Resource, ServerVersion};
use manifest::Object;
use serde_json::Value;

use super::drain::Drain;
use super::marks::Node;
use crate::engine::Engine;
use crate::write::deletion::Removal;
use crate::write::{Attempt, Guard, Planned, Repeat, Seen, Written, deletion, write_guarded};

/// What came of asking.
pub enum Answer {
    Accepted,
    /// The Pod is gone, or on its way out, without this task.
    Leaving,
    /// The drain's selector no longer matches it.
    Spared,
    /// Not now, and not before the `pause` that the server asks for.
    Blocked {
        why: String,
        pause: Duration,
    },
}

impl Drain {
    /// Fails where the server is too old to evict.
    pub(super) async fn check_server(&self, node: &Node<'_>) -> Result<()> {
        if matches!(self.removal, Removal::Evict)
            && let Some(release) = node.engine.cluster.server_version_before(ServerVersion::EVICTIONS).await
        {
            bail!(
                "Node {}: evicting Pods needs {} or later, and the server is {release}; \
                 delete_options.disable_eviction deletes them instead, whatever their disruption budgets say",
                node.name(),
                ServerVersion::EVICTIONS
            );
        }
        Ok(())
    }

    pub(super) async fn ask(&self, engine: &Engine, pod: &Value) -> Result<Answer> {
        let params = DeleteParams { grace_period_seconds: self.grace_period, ..DeleteParams::default() };
        let plan = async |attempt: Attempt<'_>| {
            let is_due = |live: &Value| live.uid() == pod.uid() && self.selects(live) && !self.is_leaving(live);
            let planned = deletion::plan(attempt, self.removal, &params).filter(|_| attempt.live.is_some_and(is_due));
            // Only its version can vouch for a Pod's labels.
            let guard = if self.selector.is_some() { Guard::Version } else { Guard::AnyVersion };
            Ok(planned.map(|planned| Planned { guard, ..planned }))
        };
        let (address, seen) = (Address::of(&Resource::pods(), pod)?, Seen::fresh(Some(pod.clone())));
        let error = match write_guarded(engine, &address, seen, Repeat::Harmless, plan).await? {
            Written::Needless(Some(live)) | Written::Done { after: Some(live), .. }
                if live.uid() == pod.uid() && !self.selects(&live) && !live.is_terminating() =>
            {
                return Ok(Answer::Spared);
            }
            Written::Done { .. } => return Ok(Answer::Accepted),
            Written::Needless(_) => return Ok(Answer::Leaving),
            Written::Refused { error, .. } | Written::Unsure(error) => error,
        };
        if error.cause("NamespaceTerminating").is_some() {
            // The namespace's own deletion takes the Pod.
            Ok(Answer::Leaving)
        } else if let Some(budget) = error.cause("DisruptionBudget")
            && error.is(429)
        {
            // The server names the budget only among the causes.
            Ok(Answer::Blocked { why: format!("{} (429 Too Many Requests)", budget.message), pause: Duration::ZERO })
        } else if error.is(429) || error.is(409) {
            Ok(Answer::Blocked { why: error.to_string(), pause: error.retry_after })
        } else {
            Err(error.into())
        }
    }

    fn selects(&self, pod: &Value) -> bool {
        self.selector.as_ref().is_none_or(|selector| selector.matches(pod))
    }

    /// A Pod that is ending already can only be given less time.
    fn is_leaving(&self, pod: &Value) -> bool {
        pod.grace_period().is_some_and(|granted| self.grace_period.is_none_or(|seconds| u64::from(seconds) >= granted))
    }
}
