//! What is known of a Pod in which a line is to appear, and of its logs.

use std::cell::RefCell;
use std::rc::Rc;

use plan::pod_problem::PodProblem;
use plan::typed::Pod;
use tokio::sync::Notify;

use super::Log;
use super::search::Search;

pub struct Watched {
    /// As it was last seen.
    pod: RefCell<Rc<Pod>>,
    update: Notify,
    pub trails: Vec<Trail>,
}

/// What is known of one container's log.
#[derive(Default)]
pub struct Trail {
    /// `None` for the only container of a Pod that may not be read.
    pub container: Option<String>,
    pub search: RefCell<Search>,
    /// Why it could not be read when that was last tried.
    pub obstacle: RefCell<Option<String>>,
}

/// How far a container has come. While this stays the same and it does not run, its log stays the same too.
#[derive(PartialEq)]
pub struct Stage {
    /// That of its latest run; `None` before the first.
    id: Option<String>,
    pub is_running: bool,
    pub pod_has_ended: bool,
}

impl Stage {
    pub fn has_log(&self) -> bool {
        self.id.is_some() || self.is_running
    }
}

impl Watched {
    pub fn new(pod: Rc<Pod>, containers: Vec<Option<String>>) -> Self {
        let trails = containers.into_iter().map(|container| Trail { container, ..Trail::default() }).collect();
        Self { pod: RefCell::new(pod), update: Notify::new(), trails }
    }

    pub fn name(&self) -> String {
        self.pod.borrow().name.clone()
    }

    /// Whether it is about `pod`, and not an earlier one of that name or one that has gained a container since.
    pub fn is_about(&self, pod: &Pod, containers: &[Option<String>]) -> bool {
        let has_same_containers = self.trails.iter().map(|trail| &trail.container).eq(containers);
        self.pod.borrow().uid == pod.uid && (has_same_containers || self.is_found())
    }

    pub fn update(&self, pod: Rc<Pod>) {
        self.pod.replace(pod);
        self.update.notify_waiters();
    }

    /// Waits until `holds` is true, which is asked anew with each update of the Pod.
    pub async fn until(&self, holds: impl Fn() -> bool) {
        while !holds() {
            self.update.notified().await;
        }
    }

    pub fn stage(&self, trail: &Trail) -> Stage {
        let pod = self.pod.borrow();
        // A Pod that may not be read has no spec, and only an attempt tells whether it has a log.
        let (Some(_), Some(container)) = (&pod.spec, &trail.container) else {
            return Stage { id: None, is_running: true, pod_has_ended: false };
        };
        let id = pod.container_status(container).and_then(|status| status.container_id.clone());
        Stage { id, is_running: pod.is_container_running(container), pod_has_ended: self.has_ended() }
    }

    pub fn has_started(&self) -> bool {
        self.trails.iter().any(|trail| self.stage(trail).has_log())
    }

    pub fn has_ended(&self) -> bool {
        self.pod.borrow().has_finished()
    }

    pub fn is_found(&self) -> bool {
        self.trails.iter().any(|trail| trail.search.borrow().is_found)
    }

    /// Why its line has not been seen.
    pub fn state(&self) -> String {
        let problem = PodProblem::from_pod(&self.pod.borrow());
        let obstacle = self.trails.iter().find_map(|trail| trail.obstacle.borrow().clone());
        match (problem, obstacle) {
            _ if self.has_ended() => "it has ended".into(),
            (Some(problem), _) if problem.explained => problem.reason,
            (_, Some(obstacle)) => obstacle,
            _ if !self.has_started() => "it has not started".into(),
            _ => "it has not printed the line".into(),
        }
    }

    pub fn take_logs(&self) -> impl Iterator<Item = Log> {
        let log = |trail: &Trail| Log {
            pod: self.name(),
            container: trail.container.clone(),
            bytes: trail.search.take().log,
        };
        self.trails.iter().map(log)
    }
}
