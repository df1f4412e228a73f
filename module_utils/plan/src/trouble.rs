//! Why a Pod is not ready, from its status.

use manifest::{Object, items, text};
use serde::Serialize;
use serde_json::Value;

use crate::ready::condition;

/// What is wrong with one Pod.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Trouble {
    /// The Pod's name.
    pub name: String,
    /// The container at fault, if one is.
    pub container: Option<String>,
    /// Such as `ErrImagePull` or `Unschedulable`.
    pub reason: String,
    /// The cluster's own words.
    pub message: String,
    /// How the container last ended.
    pub exit_code: Option<i64>,
    /// The last lines that it printed. The caller fetches these.
    pub log: Vec<String>,
    /// Whether that ending was of an instance before the current one.
    #[serde(skip)]
    pub restarted: bool,
    /// Whether the status names a cause. If not, an event may.
    #[serde(skip)]
    pub explained: bool,
}

impl Trouble {
    /// `None` for a Pod that is ready, or has succeeded.
    pub fn of(pod: &Value) -> Option<Self> {
        let status = &pod["status"];
        if status["phase"] == "Succeeded" || condition(pod, "Ready")["status"] == "True" {
            return None;
        }
        let containers = items(&status["initContainerStatuses"]).iter().chain(items(&status["containerStatuses"]));
        let unready = containers
            .filter(|container| container["ready"] != true && container["state"]["terminated"]["exitCode"] != 0);
        let scheduling = condition(pod, "PodScheduled");
        let found = match unready.map(Self::of_container).min_by_key(|trouble| !trouble.explained) {
            _ if !text(&status["reason"]).is_empty() => Self::stated(status),
            _ if scheduling["status"] == "False" => Self::stated(scheduling),
            Some(trouble) => trouble,
            None if text(&pod["spec"]["nodeName"]).is_empty() => {
                Self { reason: "Pending".into(), message: "no node has been chosen for it".into(), ..Self::default() }
            }
            None => Self { explained: false, ..Self::stated(condition(pod, "Ready")) },
        };
        let reason = if found.reason.is_empty() { text(&status["phase"]).into() } else { found.reason };
        Some(Self { name: pod.name().into(), reason, ..found })
    }

    fn stated(state: &Value) -> Self {
        Self {
            reason: text(&state["reason"]).into(),
            message: text(&state["message"]).into(),
            explained: true,
            ..Self::default()
        }
    }

    fn of_container(status: &Value) -> Self {
        let (state, earlier) = (&status["state"], &status["lastState"]["terminated"]);
        let ended = |ending: &Value| Self { exit_code: ending["exitCode"].as_i64(), ..Self::stated(ending) };
        let found = match text(&state["waiting"]["reason"]) {
            _ if state["terminated"].is_object() => ended(&state["terminated"]),
            "CrashLoopBackOff" if earlier["reason"] == "Error" => {
                Self { reason: "CrashLoopBackOff".into(), restarted: true, ..ended(earlier) }
            }
            "CrashLoopBackOff" | "" if earlier.is_object() => Self { restarted: true, ..ended(earlier) },
            "" => Self { reason: "NotReady".into(), ..Self::default() },
            "ContainerCreating" | "PodInitializing" => Self { explained: false, ..Self::stated(&state["waiting"]) },
            _ => Self::stated(&state["waiting"]),
        };
        Self { container: status["name"].as_str().map(str::to_owned), ..found }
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
                Trouble::of(&json!({"metadata": {"name": "p"}, "status": status})).unwrap().sentence(),
                expected
            );
        }
    }
}
