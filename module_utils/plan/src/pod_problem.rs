//! Why a Pod is not ready, from its status.

use k8s_openapi::api::core::v1::{ContainerStateTerminated, ContainerStatus, Pod, PodStatus};
use serde::Serialize;

use crate::typed::each;

/// What is wrong with one Pod.
#[derive(Debug, Default, Serialize)]
pub struct PodProblem {
    /// The Pod's name.
    pub name: String,
    /// The container at fault, if one is.
    pub container: Option<String>,
    /// Such as `ErrImagePull` or `Unschedulable`.
    pub reason: String,
    /// The cluster's own words.
    pub message: String,
    /// How the container last ended.
    pub exit_code: Option<i32>,
    /// The last lines that it printed. The caller fetches these.
    pub log: Vec<String>,
    /// Whether that ending was of an instance before the current one.
    #[serde(skip)]
    pub restarted: bool,
    /// Whether the status names a cause. If not, an event may.
    #[serde(skip)]
    pub explained: bool,
}

impl PodProblem {
    /// `None` for a Pod that is ready, or has succeeded.
    pub fn of(pod: &Pod) -> Option<Self> {
        let no_status = PodStatus::default();
        let status = pod.status.as_ref().unwrap_or(&no_status);
        let condition = |name: &str| each(&status.conditions).iter().find(|condition| condition.type_ == name);
        if status.phase.as_deref() == Some("Succeeded")
            || condition("Ready").is_some_and(|ready| ready.status == "True")
        {
            return None;
        }
        let has_node = pod.spec.as_ref().is_some_and(|spec| spec.node_name.is_some());
        let mut problem = if status.reason.is_some() {
            Self::stated(&status.reason, &status.message)
        } else if let Some(scheduled) = condition("PodScheduled").filter(|scheduled| scheduled.status == "False") {
            Self::stated(&scheduled.reason, &scheduled.message)
        } else if let Some(problem) = Self::of_containers(status) {
            problem
        } else if !has_node {
            Self { reason: "Pending".into(), message: "no node has been chosen for it".into(), ..Self::default() }
        } else {
            let stated = condition("Ready").map(|ready| Self::stated(&ready.reason, &ready.message));
            Self { explained: false, ..stated.unwrap_or_default() }
        };
        problem.name = pod.metadata.name.clone().unwrap_or_default();
        if problem.reason.is_empty() {
            problem.reason = status.phase.clone().unwrap_or_default();
        }
        Some(problem)
    }

    fn stated(reason: &Option<String>, message: &Option<String>) -> Self {
        let (reason, message) = (reason.clone().unwrap_or_default(), message.clone().unwrap_or_default());
        Self { reason, message, explained: true, ..Self::default() }
    }

    fn ended(ending: &ContainerStateTerminated) -> Self {
        Self { exit_code: Some(ending.exit_code), ..Self::stated(&ending.reason, &ending.message) }
    }

    /// The first container whose status names a cause, or else the first that is not ready.
    fn of_containers(status: &PodStatus) -> Option<Self> {
        let containers = each(&status.init_container_statuses).iter().chain(each(&status.container_statuses));
        let problems = containers.filter(|container| !container.ready).filter_map(Self::of_container);
        problems.min_by_key(|problem| !problem.explained)
    }

    /// `None` for a container that has done its work.
    fn of_container(status: &ContainerStatus) -> Option<Self> {
        let state = status.state.clone().unwrap_or_default();
        let waiting = state.waiting.unwrap_or_default();
        let earlier = status.last_state.as_ref().and_then(|last| last.terminated.as_ref());
        let problem = match (&state.terminated, waiting.reason.as_deref(), earlier) {
            (Some(ending), ..) if ending.exit_code == 0 => return None,
            (Some(ending), ..) => Self::ended(ending),
            // `Error` says less than the back-off does, but any other reason, such as `OOMKilled`, says more.
            (None, Some(reason @ "CrashLoopBackOff"), Some(earlier)) if earlier.reason.as_deref() == Some("Error") => {
                Self { reason: reason.into(), restarted: true, ..Self::ended(earlier) }
            }
            (None, Some("CrashLoopBackOff") | None, Some(earlier)) => Self { restarted: true, ..Self::ended(earlier) },
            (None, None, None) => Self { reason: "NotReady".into(), ..Self::default() },
            (None, Some("ContainerCreating" | "PodInitializing"), _) => {
                Self { explained: false, ..Self::stated(&waiting.reason, &waiting.message) }
            }
            (None, Some(_), _) => Self::stated(&waiting.reason, &waiting.message),
        };
        Some(Self { container: Some(status.name.clone()), ..problem })
    }

    /// Such as `Pod web-1, container app: CrashLoopBackOff (exit code 3; last log lines: no database)`.
    pub fn sentence(&self) -> String {
        const LINES_SHOWN: usize = 3;
        let container = self.container.as_ref().map(|name| format!(", container {name}")).unwrap_or_default();
        let log = &self.log[self.log.len().saturating_sub(LINES_SHOWN)..];
        let details = [
            self.exit_code.map(|code| format!("exit code {code}")),
            Some(self.message.clone()).filter(|message| !message.is_empty()),
            (!log.is_empty()).then(|| format!("last log lines: {}", log.join(" | "))),
        ];
        let details = details.into_iter().flatten().collect::<Vec<_>>().join("; ");
        let details = if details.is_empty() { details } else { format!(" ({details})") };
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
            assert_eq!(
                PodProblem::of(&crate::typed::pod(&json!({"metadata": {"name": "p"}, "status": status})).unwrap())
                    .unwrap()
                    .sentence(),
                expected
            );
        }
    }
}
