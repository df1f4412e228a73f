//! What a task asks of a drain.

use std::time::Duration;

use manifest::selector::Selector;
use plan::drain::DrainPolicy;

use crate::write::deletion::Removal;

/// Which Pods a drain removes, and how.
pub struct Drain {
    /// What a Pod's labels must match.
    pub selector: Option<Selector>,
    /// What to do with Pods that would stop the drain, such as a DaemonSet's.
    pub policy: DrainPolicy,
    /// Whether Pods are evicted, within their PodDisruptionBudgets, or deleted.
    pub removal: Removal,
    /// The seconds that each Pod is given to end by itself, in place of its own.
    pub grace_period: Option<u32>,
    /// How long to wait; `None` to wait neither for budgets nor for the Pods to go.
    pub wait: Option<DrainWait>,
}

/// How long a drain waits.
#[derive(Clone, Copy)]
pub struct DrainWait {
    /// When to give up; `None` for the longest grace period of the Pods, and two minutes more.
    pub timeout: Option<Duration>,
    /// The pause between tries of a refused eviction, and between polls.
    pub poll: Duration,
}
