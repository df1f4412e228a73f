//! The reads behind a diagnosis: Pods, Events, Secrets and logs, all under one short deadline.

use std::rc::Rc;
use std::time::Duration;

use cluster::{Address, Cluster, Collection, LogParams, Resource, Selectors};
use manifest::Object;
use manifest::selector::Selector;
use plan::pod_problem::PodProblem;
use plan::typed::Event;
use pods::{is_owned_by_reference, secrets};
use serde_json::Value;
use task::Task;
use tokio::time::{Instant, timeout_at};

/// The wait has had its time, so this is all that its explanation may add.
const TIME_LIMIT: Duration = Duration::from_secs(2);
/// The bounds of one list request.
const MOST_READ: u32 = 500;
const MOST_BYTES: usize = 32 << 20;
/// The bounds of one log request.
const LOG_LINES: i64 = 10;
const LOG_BYTES: i64 = 1 << 16;

/// Reads what it can in one namespace before its deadline. A read that fails gives nothing.
pub struct Reader<'a> {
    cluster: &'a Cluster,
    namespace: &'a str,
    deadline: Instant,
}

impl<'a> Reader<'a> {
    /// A reader whose time starts now.
    pub fn new(cluster: &'a Cluster, namespace: &'a str) -> Self {
        Self { cluster, namespace, deadline: Instant::now() + TIME_LIMIT }
    }

    async fn list(&self, resource: Rc<Resource>, selectors: Selectors) -> Vec<Value> {
        // Events about an object outside namespaces are kept in `default`.
        let namespace = if self.namespace.is_empty() { "default" } else { self.namespace };
        let Ok(collection) = Collection::in_namespace(&resource, namespace) else { return Vec::new() };
        match timeout_at(self.deadline, self.cluster.read_some(&collection, &selectors, MOST_READ, MOST_BYTES)).await {
            Ok(Ok((objects, _are_all))) => objects,
            Ok(Err(_)) | Err(_) => Vec::new(),
        }
    }

    /// The Events of the type `Warning`, about any object.
    pub async fn warning_events(&self) -> Vec<Event> {
        let listed =
            self.list(Resource::events(), Selectors { labels: None, fields: Some("type=Warning".into()) }).await;
        listed.iter().filter_map(|event| Event::parse(event).ok()).collect()
    }

    /// The Pods that `object` owns, or itself if it is one.
    pub async fn pods_of(&self, object: &Value) -> Vec<Value> {
        if object.is("", "Pod") {
            return vec![object.clone()];
        }
        let Ok(Some(selector)) = Selector::of_pods_of(object) else { return Vec::new() };
        let mut listed = self.list(Resource::pods(), Selectors::by_labels(Some(&selector))).await;
        listed.retain(|pod| is_owned_by_reference(pod, object));
        listed
    }

    /// Conceals the values of the Secrets that `pods` see. An error is the reason why some may be missing.
    pub async fn conceal_secrets(&self, pods: &[&Value], task: &Task) -> Result<(), String> {
        let concealed = timeout_at(self.deadline, secrets::conceal(self.cluster, pods, task)).await;
        concealed.unwrap_or_else(|_| Err("a Secret of the Pod's was not read in time".into()))
    }

    /// The last lines of the log of the container at fault.
    pub async fn log(&self, problem: &PodProblem) -> String {
        let Ok(pod) = Address::new(&Resource::pods(), self.namespace, &problem.name) else { return String::new() };
        // The kubelet may have started another instance since the status was read, or removed the earlier one.
        for previous in [problem.restarted, !problem.restarted] {
            let params = LogParams {
                container: problem.container.clone(),
                tail_lines: Some(LOG_LINES),
                limit_bytes: Some(LOG_BYTES),
                previous,
                ..LogParams::default()
            };
            // For an instance that it has removed, the kubelet succeeds and sends its complaint as the log.
            if let Ok(Ok(log)) = timeout_at(self.deadline, self.cluster.log(&pod, &params)).await
                && !log.is_empty()
                && !log.starts_with(b"unable to retrieve container logs")
            {
                return String::from_utf8_lossy(&log).into_owned();
            }
        }
        String::new()
    }
}
