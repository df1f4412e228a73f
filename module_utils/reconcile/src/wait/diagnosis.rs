//! Looks for the reason behind a failed wait. Whatever the account may not read is left out.

use std::cmp::Reverse;
use std::rc::Rc;
use std::time::Duration;

use cluster::{Address, Cluster, Collection, LogParams, Resource, Selectors};
use k8s_openapi::api::core::v1::{Event, ObjectReference, Pod};
use manifest::Object;
use manifest::selector::Selector;
use plan::pod_problem::PodProblem;
use plan::ready::{condition, explain};
use plan::stateful_set;
use plan::typed::{self, each};
use pods::{is_plainly_owned, secrets};
use serde::Serialize;
use serde_json::{Value, json};
use task::Task;
use tokio::time::{Instant, timeout_at};

use crate::engine::Engine;

/// The wait has had its time, so this is all that its explanation may add.
const TIME: Duration = Duration::from_secs(2);
const MOST_READ: u32 = 500;
const MOST_BYTES: usize = 32 << 20;
const PODS_SHOWN: usize = 5;
const EVENTS_SHOWN: usize = 10;
const LOG_LINES: i64 = 10;
const LOG_BYTES: i64 = 1 << 16;
const LONGEST_LINE: usize = 300;
/// Conditions that name a cause themselves, when they are `True`.
const TELLING_CONDITIONS: [&str; 4] = [
    "ReplicaFailure",
    "NamespaceFinalizersRemaining",
    "NamespaceContentRemaining",
    "NamespaceDeletionDiscoveryFailure",
];

/// What stands in an object's way. All that it quotes is free of the task's secrets.
#[derive(Debug, Serialize)]
pub struct Diagnosis {
    kind: String,
    namespace: String,
    name: String,
    state: String,
    /// The likeliest reason; empty where none was found.
    pub(super) cause: String,
    finalizers: Vec<String>,
    pods: Vec<PodProblem>,
    events: Vec<Warning>,
}

/// What matters of a warning event.
#[derive(Debug, Serialize)]
struct Warning {
    kind: String,
    name: String,
    reason: String,
    message: String,
    count: i32,
    time: String,
}

impl Diagnosis {
    /// `state` is how far `object` got.
    pub(super) async fn of(engine: &Engine, object: &Value, state: &str) -> Self {
        let task = &engine.task;
        let reader =
            Reader { cluster: &engine.cluster, namespace: object.namespace(), deadline: Instant::now() + TIME };
        let (listed, events) = tokio::join!(reader.pods_of(object), reader.warning_events());
        let mut pods: Vec<_> = listed.iter().filter_map(|pod| typed::pod(pod).ok()).collect();
        // The newest Pods are those of the rollout that is stuck.
        pods.sort_by_key(|pod| Reverse(pod.metadata.creation_timestamp.clone()));
        let mut problems: Vec<_> = pods.iter().filter_map(PodProblem::of).collect();
        problems.sort_by_key(|problem| !problem.explained);
        problems.truncate(PODS_SHOWN);

        // Before anything is quoted: an event may hold the output of a probe.
        let shown = listed.iter().filter(|pod| problems.iter().any(|problem| problem.name == pod.name()));
        let concealed = reader.conceal_secrets(&shown.collect::<Vec<_>>(), task).await;
        let events = events.into_iter().filter(|event| concerns(&event.involved_object, object, &pods));
        let mut warnings: Vec<_> = events.map(|event| Warning::new(event, task)).collect();
        warnings.sort_by(|one, other| other.time.cmp(&one.time));

        for problem in &mut problems {
            // The kubelet may have made the message of a container that has ended from the last bytes of its log.
            match (&concealed, problem.exit_code) {
                (Ok(()), Some(_)) => {
                    let log = reader.log(problem).await;
                    [&log, &problem.message].into_iter().for_each(|text| secrets::conceal_tokens_in(text, task));
                    let log = task.redact_excerpt(&log);
                    problem.log = log.lines().map(|line| line.chars().take(LONGEST_LINE).collect()).collect();
                }
                (Err(cause), Some(_)) => {
                    // A Pod in the result has that message in its status.
                    task.conceal(&problem.message);
                    problem.message = format!("its log is not quoted, since {cause} and so cannot be masked");
                }
                (_, None) => {}
            }
            problem.message = task.redact_excerpt(&problem.message);
            explain_by_event(problem, &warnings);
        }
        warnings.truncate(EVENTS_SHOWN);

        let mut cause = likeliest_cause(object, problems.first(), &warnings);
        let is_unready = |pod: &&Value| problems.iter().any(|problem| problem.name == pod.name());
        if let Some(pod) = listed.iter().filter(is_unready).find(|pod| stateful_set::needs_deleting(object, pod)) {
            cause += &format!(
                "; the Pod {} is of an earlier revision, and Kubernetes will not replace it by itself, so delete that Pod",
                pod.name()
            );
        }
        let id = object.id();
        Self {
            kind: id.kind,
            namespace: id.namespace,
            name: id.name,
            state: task.redact(state),
            cause: task.redact(&cause),
            finalizers: object.finalizers().into_iter().map(String::from).collect(),
            pods: problems,
            events: warnings,
        }
    }
}

impl Warning {
    fn new(event: Event, task: &Task) -> Self {
        let series = event.series.unwrap_or_default();
        // Which of these is set depends on the API through which the event was written.
        let times = [json!(series.last_observed_time), json!(event.last_timestamp), json!(event.event_time)];
        Self {
            kind: event.involved_object.kind.unwrap_or_default(),
            name: event.involved_object.name.unwrap_or_default(),
            reason: event.reason.unwrap_or_default(),
            message: task.redact_excerpt(event.message.unwrap_or_default().trim()),
            count: event.count.or(series.count).unwrap_or(1),
            time: times.iter().find_map(Value::as_str).unwrap_or_default().into(),
        }
    }
}

/// A volume that cannot be mounted, or a probe that fails, shows in an event alone.
fn explain_by_event(problem: &mut PodProblem, warnings: &[Warning]) {
    if !problem.explained
        && let Some(warning) = warnings.iter().find(|warning| warning.kind == "Pod" && warning.name == problem.name)
    {
        problem.reason = warning.reason.clone();
        problem.message = warning.message.clone();
        problem.explained = true;
    }
}

fn likeliest_cause(object: &Value, pod: Option<&PodProblem>, warnings: &[Warning]) -> String {
    let mut conditions = TELLING_CONDITIONS.into_iter().map(|name| condition(object, name));
    if let Some(raised) = conditions.find(|found| found["status"] == "True") {
        return explain(raised);
    }
    match (pod, warnings.iter().find(|warning| warning.kind != "Pod")) {
        (Some(pod), _) if pod.explained => pod.sentence(),
        (_, Some(warning)) => format!("{} ({})", warning.reason, warning.message),
        (Some(pod), None) => pod.sentence(),
        (None, None) => String::new(),
    }
}

/// Whether an event is about `object`, its ReplicaSets, its Pods or their claims.
fn concerns(involved: &ObjectReference, object: &Value, pods: &[Pod]) -> bool {
    if involved.uid.as_deref() == Some(object.uid()) {
        return true;
    }
    let name = involved.name.as_deref().unwrap_or_default();
    match involved.kind.as_deref() {
        Some("Pod") => pods.iter().any(|pod| pod.metadata.uid == involved.uid),
        Some("ReplicaSet") => object.kind() == "Deployment" && is_replica_set_of(name, object),
        Some("PersistentVolumeClaim") => {
            let volumes = pods.iter().filter_map(|pod| pod.spec.as_ref()).flat_map(|spec| each(&spec.volumes));
            volumes.filter_map(|volume| volume.persistent_volume_claim.as_ref()).any(|claim| claim.claim_name == name)
        }
        _ => false,
    }
}

/// By its name, which spares a request for the ReplicaSets.
fn is_replica_set_of(name: &str, deployment: &Value) -> bool {
    name.rsplit_once('-').is_some_and(|(owner, _hash)| owner == deployment.name())
}

/// Reads what it can before its deadline. A failure gives nothing.
struct Reader<'a> {
    cluster: &'a Cluster,
    namespace: &'a str,
    deadline: Instant,
}

impl Reader<'_> {
    async fn list(&self, resource: Rc<Resource>, selectors: Selectors) -> Vec<Value> {
        // Events about an object outside namespaces are kept in `default`.
        let namespace = if self.namespace.is_empty() { "default" } else { self.namespace };
        let Ok(collection) = Collection::in_namespace(&resource, namespace) else { return Vec::new() };
        match timeout_at(self.deadline, self.cluster.read_some(&collection, &selectors, MOST_READ, MOST_BYTES)).await {
            Ok(Ok((objects, _are_all))) => objects,
            Ok(Err(_)) | Err(_) => Vec::new(),
        }
    }

    async fn warning_events(&self) -> Vec<Event> {
        let listed =
            self.list(Resource::events(), Selectors { labels: None, fields: Some("type=Warning".into()) }).await;
        listed.iter().filter_map(|event| typed::event(event).ok()).collect()
    }

    async fn pods_of(&self, object: &Value) -> Vec<Value> {
        if object.is("", "Pod") {
            return vec![object.clone()];
        }
        let Ok(Some(selector)) = Selector::of_pods_of(object) else { return Vec::new() };
        let mut listed = self.list(Resource::pods(), Selectors::by_labels(Some(&selector))).await;
        listed.retain(|pod| is_plainly_owned(pod, object));
        listed
    }

    async fn conceal_secrets(&self, pods: &[&Value], task: &Task) -> Result<(), String> {
        let concealed = timeout_at(self.deadline, secrets::conceal(self.cluster, pods, task)).await;
        concealed.unwrap_or_else(|_| Err("a Secret of the Pod's was not read in time".into()))
    }

    async fn log(&self, problem: &PodProblem) -> String {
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
