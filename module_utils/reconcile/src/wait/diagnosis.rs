//! Looks for the reason behind a failed wait. Whatever the account may not read is left out.

use std::cmp::Reverse;

use k8s_openapi::api::core::v1::ObjectReference;
use manifest::Object;
use plan::pod_problem::PodProblem;
use plan::ready::{condition, explain};
use plan::stateful_set;
use plan::typed::{Event, Pod};
use pods::secrets;
use serde::Serialize;
use serde_json::{Value, json};
use task::Task;

use super::reader::Reader;
use crate::engine::Engine;

const PODS_SHOWN: usize = 5;
const EVENTS_SHOWN: usize = 10;
const LONGEST_LINE: usize = 300;
/// Conditions that name a cause themselves, when they are `True`.
const CAUSE_CONDITIONS: [&str; 4] = [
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

/// What matters of an Event of the type `Warning`.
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
    /// Diagnoses `object`, whose wait has ended in `state`.
    pub(super) async fn of(engine: &Engine, object: &Value, state: &str) -> Self {
        let task = &engine.task;
        let reader = Reader::new(&engine.cluster, object.namespace());
        let (listed, events) = tokio::join!(reader.pods_of(object), reader.warning_events());
        let mut pods: Vec<_> = listed.iter().filter_map(|pod| Pod::parse(pod).ok()).collect();
        // The newest Pods are those of the rollout that is stuck.
        pods.sort_by_key(|pod| Reverse(pod.creation_timestamp.clone()));
        let mut problems: Vec<_> = pods.iter().filter_map(PodProblem::from_pod).collect();
        problems.sort_by_key(|problem| !problem.explained);
        problems.truncate(PODS_SHOWN);

        // Before anything is quoted: an event may hold the output of a probe.
        let shown: Vec<_> =
            listed.iter().filter(|pod| problems.iter().any(|problem| problem.name == pod.name())).collect();
        let concealed = reader.conceal_secrets(&shown, task).await;
        let events = events.into_iter().filter(|event| concerns(&event.involved_object, object, &pods));
        let mut warnings: Vec<_> = events.map(|event| Warning::new(event, task)).collect();
        warnings.sort_by(|one, other| other.time.cmp(&one.time));

        for problem in &mut problems {
            // Only a container that has ended has a log worth quoting.
            if problem.exit_code.is_some() {
                match &concealed {
                    Ok(()) => {
                        let log = reader.log(problem).await;
                        quote_log(problem, &log, task);
                    }
                    Err(cause) => withhold_log(problem, cause, task),
                }
            }
            problem.message = task.redact_excerpt(&problem.message);
            explain_by_event(problem, &warnings);
        }
        warnings.truncate(EVENTS_SHOWN);

        let mut cause = likeliest_cause(object, problems.first(), &warnings);
        if let Some(pod) = shown.iter().find(|pod| stateful_set::needs_deleting(object, pod)) {
            cause += &format!(
                "; the Pod {} is of an earlier revision, and Kubernetes will not replace it by itself, \
                 so delete that Pod",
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

fn quote_log(problem: &mut PodProblem, log: &str, task: &Task) {
    secrets::conceal_tokens_in(log, task);
    // The kubelet may have made the container's message from the last bytes of its log.
    secrets::conceal_tokens_in(&problem.message, task);
    let log = task.redact_excerpt(log);
    problem.log = log.lines().map(|line| line.chars().take(LONGEST_LINE).collect()).collect();
}

/// Leaves out a log that cannot be masked, and the container's message, which may be made from it.
fn withhold_log(problem: &mut PodProblem, cause: &str, task: &Task) {
    // A Pod in the result has that message in its status.
    task.conceal(&problem.message);
    problem.message = format!("its log is not quoted, since {cause} and so cannot be masked");
}

/// Takes the reason from an Event: a volume that cannot be mounted, or a probe that fails, shows nowhere else.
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
    let mut conditions = CAUSE_CONDITIONS.into_iter().map(|name| condition(object, name));
    if let Some(raised) = conditions.find(|found| found["status"] == "True") {
        return explain(raised);
    }
    match (pod, warnings.iter().find(|warning| warning.kind != "Pod")) {
        (Some(pod), _) if pod.explained => pod.summary(),
        (_, Some(warning)) => format!("{} ({})", warning.reason, warning.message),
        (Some(pod), None) => pod.summary(),
        (None, None) => String::new(),
    }
}

/// Whether an event is about `object`, its ReplicaSets, its Pods or their PersistentVolumeClaims.
fn concerns(involved: &ObjectReference, object: &Value, pods: &[Pod]) -> bool {
    if involved.uid.as_deref() == Some(object.uid()) {
        return true;
    }
    let name = involved.name.as_deref().unwrap_or_default();
    match involved.kind.as_deref() {
        Some("Pod") => pods.iter().any(|pod| pod.uid == involved.uid),
        Some("ReplicaSet") => object.kind() == "Deployment" && is_replica_set_of(name, object),
        Some("PersistentVolumeClaim") => {
            let specs = pods.iter().filter_map(|pod| pod.spec.as_ref());
            specs.flat_map(|spec| &spec.persistent_volume_claims).any(|claim| claim == name)
        }
        _ => false,
    }
}

/// Whether `name` is that of a ReplicaSet of `deployment`. Going by the name spares a request for the ReplicaSets.
fn is_replica_set_of(name: &str, deployment: &Value) -> bool {
    name.rsplit_once('-').is_some_and(|(owner, _hash)| owner == deployment.name())
}
