//! The container that tells how one Pod of a Job is doing.

use std::rc::Rc;

use k8s_openapi::api::core::v1::ContainerStatus;
use manifest::Object;
use plan::typed::{Pod, each};
use serde_json::Value;

/// One run of one container.
#[derive(Clone)]
pub struct Attempt {
    pub pod: Rc<Value>,
    pub container: String,
    restarts: i32,
    /// `None` while the container runs.
    pub exit_code: Option<i32>,
}

impl Attempt {
    /// The run of a container of `pod` that has failed, or else of `main`, or else of an init container. `None` if
    /// none has started. `object` is the Pod as the server has sent it.
    pub fn of(pod: &Pod, object: &Value, main: &str) -> Option<Self> {
        let own = pod.container_status(main);
        // A sidecar is stopped once the others are done, and its code then says nothing.
        let others = if pod.phase() == "Succeeded" { &[] } else { each(&pod.status.container_statuses) };
        let init = if own.is_some_and(has_started) { &[] } else { each(&pod.status.init_container_statuses) };
        let mut candidates =
            own.into_iter().chain(others).chain(init.iter().rev()).filter(|status| has_started(status));
        let failed = candidates.clone().find(|status| exit_code(status).is_some_and(|code| code != 0));
        let status = failed.or_else(|| candidates.next())?;
        Some(Self {
            pod: Rc::new(object.clone()),
            container: status.name.clone(),
            restarts: status.restart_count,
            exit_code: exit_code(status),
        })
    }

    /// Whether `other` is this run, as it was seen at any time.
    pub fn is_same_run(&self, other: &Self) -> bool {
        self.pod.uid() == other.pod.uid() && self.container == other.container && self.restarts == other.restarts
    }

    /// What orders the attempts of a Job by age. Times have whole seconds, so the name breaks a tie.
    pub fn age(&self) -> (&str, &str) {
        (self.pod.meta("creationTimestamp"), self.pod.name())
    }
}

fn is_running(status: &ContainerStatus) -> bool {
    status.state.as_ref().is_some_and(|state| state.running.is_some())
}

fn has_started(status: &ContainerStatus) -> bool {
    is_running(status) || exit_code(status).is_some()
}

/// The code of the run that has just ended, which a container that waits for its restart has in its last state.
fn exit_code(status: &ContainerStatus) -> Option<i32> {
    if is_running(status) {
        return None;
    }
    let mut states = [&status.state, &status.last_state].into_iter().flatten();
    states.find_map(|state| state.terminated.as_ref()).map(|termination| termination.exit_code)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_container_that_failed_comes_before_the_main_one_and_a_stopped_sidecar_never_counts() -> anyhow::Result<()> {
        let ended = |name, code| json!({"name": name, "state": {"terminated": {"exitCode": code}}});
        let running = |name| json!({"name": name, "state": {"running": {}}});
        let waiting = json!({"name": "main", "state": {"waiting": {}}});
        let restarting =
            json!({"name": "main", "state": {"waiting": {}}, "lastState": {"terminated": {"exitCode": 3}}});
        for (init, containers, expected) in [
            (json!([]), json!([waiting]), None),
            (json!([ended("first", 0), running("second")]), json!([waiting]), Some(("second", None))),
            (json!([ended("first", 2)]), json!([waiting]), Some(("first", Some(2)))),
            (json!([ended("sidecar", 143)]), json!([ended("main", 0)]), Some(("main", Some(0)))),
            (json!([]), json!([ended("other", 5), ended("main", 0)]), Some(("other", Some(5)))),
            (json!([]), json!([running("other"), restarting]), Some(("main", Some(3)))),
        ] {
            let object = json!({"status": {"initContainerStatuses": init, "containerStatuses": containers}});
            let attempt = Attempt::of(&Pod::parse(&object)?, &object, "main");
            assert_eq!(attempt.as_ref().map(|attempt| (attempt.container.as_str(), attempt.exit_code)), expected);
        }
        Ok(())
    }
}
