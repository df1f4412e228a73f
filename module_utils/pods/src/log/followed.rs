//! What is known of a Pod in which a line is to appear, and of its logs.

use std::cell::RefCell;
use std::rc::Rc;

use plan::pod_problem::PodProblem;
use plan::typed::Pod;
use tokio::sync::Notify;

use super::Log;
use super::search::Search;

/// A Pod whose logs a wait follows.
pub struct FollowedPod {
    /// The Pod as it was last seen.
    pod: RefCell<Rc<Pod>>,
    updated: Notify,
    pub logs: Vec<FollowedLog>,
}

/// What is known of one container's log.
#[derive(Default)]
pub struct FollowedLog {
    /// `None` for the only container of a Pod that may not be read.
    pub container: Option<String>,
    pub search: RefCell<Search>,
    /// Why the log could not be read when that was last tried.
    pub last_error: RefCell<Option<String>>,
}

/// How far a container has come. While this stays the same and it does not run, its log stays the same too.
#[derive(PartialEq)]
pub struct ContainerProgress {
    /// The id of the container's latest instance; `None` before the first.
    container_id: Option<String>,
    pub is_running: bool,
    pub pod_has_ended: bool,
}

impl ContainerProgress {
    pub fn has_log(&self) -> bool {
        self.container_id.is_some() || self.is_running
    }
}

impl FollowedPod {
    pub fn new(pod: Rc<Pod>, containers: Vec<Option<String>>) -> Self {
        let logs =
            containers.into_iter().map(|container| FollowedLog { container, ..FollowedLog::default() }).collect();
        Self { pod: RefCell::new(pod), updated: Notify::new(), logs }
    }

    pub fn name(&self) -> String {
        self.pod.borrow().name.clone()
    }

    /// Whether this follows `pod`, and not an earlier Pod of that name or one that has gained a container since.
    pub fn is_same_pod(&self, pod: &Pod, containers: &[Option<String>]) -> bool {
        let has_same_containers = self.logs.iter().map(|log| &log.container).eq(containers);
        self.pod.borrow().uid == pod.uid && (has_same_containers || self.is_found())
    }

    pub fn update(&self, pod: Rc<Pod>) {
        self.pod.replace(pod);
        self.updated.notify_waiters();
    }

    /// Waits until `condition` is true, which is asked anew with each update of the Pod.
    pub async fn wait_until(&self, condition: impl Fn() -> bool) {
        while !condition() {
            self.updated.notified().await;
        }
    }

    /// How far the container of `log` has come.
    pub fn progress(&self, log: &FollowedLog) -> ContainerProgress {
        let pod = self.pod.borrow();
        // A Pod that may not be read has no spec, and only an attempt tells whether it has a log.
        let (Some(_), Some(container)) = (&pod.spec, &log.container) else {
            return ContainerProgress { container_id: None, is_running: true, pod_has_ended: false };
        };
        let container_id = pod.container_status(container).and_then(|status| status.container_id.clone());
        ContainerProgress {
            container_id,
            is_running: pod.is_container_running(container),
            pod_has_ended: self.has_ended(),
        }
    }

    pub fn has_started(&self) -> bool {
        self.logs.iter().any(|log| self.progress(log).has_log())
    }

    pub fn has_ended(&self) -> bool {
        self.pod.borrow().has_finished()
    }

    /// Whether the line has appeared in any of the Pod's logs.
    pub fn is_found(&self) -> bool {
        self.logs.iter().any(|log| log.search.borrow().is_found)
    }

    /// Why the line has not been seen in this Pod.
    pub fn state(&self) -> String {
        let problem = PodProblem::from_pod(&self.pod.borrow());
        let last_error = self.logs.iter().find_map(|log| log.last_error.borrow().clone());
        match (problem, last_error) {
            _ if self.has_ended() => "it has ended".into(),
            (Some(problem), _) if problem.explained => problem.reason,
            (_, Some(last_error)) => last_error,
            _ if !self.has_started() => "it has not started".into(),
            _ => "it has not printed the line".into(),
        }
    }

    /// Takes what has been read of each log.
    pub fn take_logs(&self) -> impl Iterator<Item = Log> {
        self.logs.iter().map(|log| Log {
            pod: self.name(),
            container: log.container.clone(),
            bytes: log.search.take().log,
        })
    }
}
