//! Why a Pod is not ready, from its status.

use k8s_openapi::api::core::v1::{ContainerStateTerminated, ContainerStatus, PodStatus};
use serde::Serialize;

use crate::typed::{Pod, each};

/// What is wrong with one Pod.
#[derive(Debug, Default, Serialize)]
pub struct PodProblem {
    /// The Pod's name.
    pub name: String,
    /// The container at fault, if one is.
    pub container: Option<String>,
    /// The reason in one word, such as `ErrImagePull` or `Unschedulable`.
    pub reason: String,
    /// The message that the cluster gives with the reason.
    pub message: String,
    /// The exit code with which the container last terminated.
    pub exit_code: Option<i32>,
    /// The last lines of the container's log, which the caller fetches.
    pub log: Vec<String>,
    /// Whether `exit_code` is that of the container's previous instance.
    #[serde(skip)]
    pub restarted: bool,
    /// Whether the status names a cause. If not, an event may.
    #[serde(skip)]
    pub explained: bool,
}

impl PodProblem {
    /// What is wrong with `pod`; `None` if it is ready, or has succeeded.
    pub fn from_pod(pod: &Pod) -> Option<Self> {
        if pod.phase() == "Succeeded" || pod.is_ready() {
            return None;
        }
        let status = &pod.status;
        let mut problem = if status.reason.is_some() {
            Self::with_reason(&status.reason, &status.message)
        } else if let Some(scheduled) = pod.condition("PodScheduled")
            && scheduled.status == "False"
        {
            Self::with_reason(&scheduled.reason, &scheduled.message)
        } else if let Some(problem) = Self::of_containers(status) {
            problem
        } else if !pod.is_scheduled() {
            Self { reason: "Pending".into(), message: "no node has been chosen for it".into(), ..Self::default() }
        } else if let Some(ready) = pod.condition("Ready") {
            Self { explained: false, ..Self::with_reason(&ready.reason, &ready.message) }
        } else {
            Self::default()
        };
        problem.name = pod.name.clone();
        if problem.reason.is_empty() {
            problem.reason = pod.phase().into();
        }
        Some(problem)
    }

    fn with_reason(reason: &Option<String>, message: &Option<String>) -> Self {
        Self {
            reason: reason.clone().unwrap_or_default(),
            message: message.clone().unwrap_or_default(),
            explained: true,
            ..Self::default()
        }
    }

    fn terminated(termination: &ContainerStateTerminated) -> Self {
        Self { exit_code: Some(termination.exit_code), ..Self::with_reason(&termination.reason, &termination.message) }
    }

    /// The problem of the first container whose status names a cause, or else of the first that is not ready.
    fn of_containers(status: &PodStatus) -> Option<Self> {
        let containers = each(&status.init_container_statuses).iter().chain(each(&status.container_statuses));
        let problems = containers.filter(|container| !container.ready).filter_map(Self::of_container);
        problems.min_by_key(|problem| !problem.explained)
    }

    /// The problem of a container that is not ready; `None` if it has completed successfully.
    fn of_container(status: &ContainerStatus) -> Option<Self> {
        let state = status.state.clone().unwrap_or_default();
        let waiting = state.waiting.unwrap_or_default();
        let last_termination = status.last_state.as_ref().and_then(|last| last.terminated.as_ref());
        let problem = match (&state.terminated, waiting.reason.as_deref(), last_termination) {
            (Some(termination), ..) if termination.exit_code == 0 => return None,
            (Some(termination), ..) => Self::terminated(termination),
            // `Error` says less than the back-off does, but any other reason, such as `OOMKilled`, says more.
            (None, Some(reason @ "CrashLoopBackOff"), Some(last_termination))
                if last_termination.reason.as_deref() == Some("Error") =>
            {
                Self { reason: reason.into(), restarted: true, ..Self::terminated(last_termination) }
            }
            (None, Some("CrashLoopBackOff") | None, Some(last_termination)) => {
                Self { restarted: true, ..Self::terminated(last_termination) }
            }
            (None, None, None) => Self { reason: "NotReady".into(), ..Self::default() },
            (None, Some("ContainerCreating" | "PodInitializing"), _) => {
                // Every container passes through these, so they name no cause.
                Self { explained: false, ..Self::with_reason(&waiting.reason, &waiting.message) }
            }
            (None, Some(_), _) => Self::with_reason(&waiting.reason, &waiting.message),
        };
        Some(Self { container: Some(status.name.clone()), ..problem })
    }

    /// The problem on one line, such as `Pod web-1, container app: CrashLoopBackOff (exit code 3; last log lines: no
    /// database)`.
    pub fn summary(&self) -> String {
        const LINES_SHOWN: usize = 3;
        let container = self.container.as_ref().map(|name| format!(", container {name}")).unwrap_or_default();
        let log = &self.log[self.log.len().saturating_sub(LINES_SHOWN)..];
        let mut details = Vec::new();
        if let Some(code) = self.exit_code {
            details.push(format!("exit code {code}"));
        }
        if !self.message.is_empty() {
            details.push(self.message.clone());
        }
        if !log.is_empty() {
            details.push(format!("last log lines: {}", log.join(" | ")));
        }
        let details = if details.is_empty() { String::new() } else { format!(" ({})", details.join("; ")) };
        format!("Pod {}{container}: {}{details}", self.name, self.reason)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_container_with_a_cause_is_the_one_named() {
        let starting = json!({"name": "app", "state": {"waiting": {"reason": "PodInitializing"}}});
        let crashed = |reason: &str| {
            let last = json!({"terminated": {"reason": reason, "exitCode": 137}});
            json!({"name": "side", "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": last})
        };
        for (status, expected) in [
            (
                json!({"containerStatuses": [starting, crashed("Error")]}),
                "Pod p, container side: CrashLoopBackOff (exit code 137)",
            ),
            (
                json!({"initContainerStatuses": [crashed("OOMKilled")]}),
                "Pod p, container side: OOMKilled (exit code 137)",
            ),
            (json!({"reason": "Evicted", "message": "low on disk"}), "Pod p: Evicted (low on disk)"),
            (json!({"phase": "Pending"}), "Pod p: Pending (no node has been chosen for it)"),
        ] {
            let pod = Pod::parse(&json!({"metadata": {"name": "p"}, "status": status})).unwrap();
            assert_eq!(PodProblem::from_pod(&pod).unwrap().summary(), expected);
        }
    }
}
