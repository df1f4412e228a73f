//! Looks for the reason behind a failed wait. Whatever the account may not read is left out.

use std::cmp::Reverse;
use std::time::Duration;

use cluster::{Cluster, Query, Request, Resource};
use manifest::selector::Selector;
use manifest::{Object, items, text};
use plan::pod_problem::PodProblem;
use plan::ready::{condition, explain};
use raw_module::Task;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

/// The wait has had its time, so this is all that its explanation may add.
const TIME: Duration = Duration::from_secs(2);
const MOST_READ: usize = 500;
const PODS_SHOWN: usize = 5;
const EVENTS_SHOWN: usize = 10;
const LOG_LINES: usize = 10;
const LONGEST_LINE: usize = 300;

#[derive(Serialize)]
pub struct Diagnosis {
    kind: String,
    namespace: String,
    name: String,
    state: String,
    /// The likeliest reason, as it stands in the message; empty where none was found.
    pub cause: String,
    finalizers: Vec<Value>,
    pods: Vec<PodProblem>,
    events: Vec<Event>,
}

#[derive(Serialize)]
struct Event {
    kind: String,
    name: String,
    reason: String,
    message: String,
    count: u64,
    time: String,
}

impl Diagnosis {
    /// `state` is how far `object` got.
    pub async fn of(cluster: &Cluster, task: &Task, object: &Value, state: &str) -> Self {
        let reader = Reader { cluster, namespace: object.namespace(), deadline: Instant::now() + TIME };
        let (mut pods, events) = tokio::join!(reader.pods_of(object), reader.list("events", "", "type=Warning"));
        pods.sort_by_key(|pod| Reverse(pod.meta("creationTimestamp").to_owned()));
        let mut troubles: Vec<_> = pods.iter().filter_map(|pod| PodProblem::of(&plan::typed::pod(pod).ok()?)).collect();
        troubles.sort_by_key(|trouble| !trouble.explained);
        troubles.truncate(PODS_SHOWN);
        let mut events: Vec<_> =
            events.iter().filter(|event| concerns(&event["involvedObject"], object, &pods)).map(Event::from).collect();
        events.sort_by(|one, other| other.time.cmp(&one.time));
        for trouble in &mut troubles {
            if let Some(event) =
                events.iter().find(|event| !trouble.explained && event.kind == "Pod" && event.name == trouble.name)
            {
                (trouble.reason, trouble.message, trouble.explained) =
                    (event.reason.clone(), event.message.clone(), true);
            }
            if trouble.exit_code.is_some() {
                trouble.log = reader
                    .log(trouble)
                    .await
                    .iter()
                    .map(|line| task.redact(line).chars().take(LONGEST_LINE).collect())
                    .collect();
            }
            trouble.message = task.redact(&trouble.message);
        }
        events.truncate(EVENTS_SHOWN);
        events.iter_mut().for_each(|event| event.message = task.redact(&event.message));
        let id = object.id();
        let finalizers = items(&object["metadata"]["finalizers"]).to_vec();
        let cause = cause(object, troubles.first(), &events).unwrap_or_default();
        Self {
            kind: id.kind,
            namespace: id.namespace,
            name: id.name,
            state: state.into(),
            cause: task.redact(&cause),
            finalizers,
            pods: troubles,
            events,
        }
    }

    pub fn to_value(&self) -> Value {
        json!(self)
    }
}

fn cause(object: &Value, pod: Option<&PodProblem>, events: &[Event]) -> Option<String> {
    let raised = [
        "ReplicaFailure",
        "NamespaceFinalizersRemaining",
        "NamespaceContentRemaining",
        "NamespaceDeletionDiscoveryFailure",
    ]
    .into_iter()
    .map(|name| condition(object, name))
    .find(|found| found["status"] == "True");
    let own_event =
        || events.iter().find(|event| event.kind != "Pod").map(|event| format!("{} ({})", event.reason, event.message));
    let of_pod = |explained: bool| pod.filter(|pod| pod.explained == explained).map(PodProblem::sentence);
    raised.map(explain).or_else(|| of_pod(true)).or_else(own_event).or_else(|| of_pod(false))
}

/// Whether an event is about `object`, its ReplicaSets, its Pods or their claims.
fn concerns(involved: &Value, object: &Value, pods: &[Value]) -> bool {
    let name = text(&involved["name"]);
    let claims = |pod: &Value| {
        items(&pod["spec"]["volumes"]).iter().any(|volume| volume["persistentVolumeClaim"]["claimName"] == name)
    };
    match text(&involved["kind"]) {
        _ if involved["uid"] == object.meta("uid") => true,
        "Pod" => pods.iter().any(|pod| involved["uid"] == pod.meta("uid")),
        "ReplicaSet" => object.kind() == "Deployment" && is_replica_set_of(name, object),
        "PersistentVolumeClaim" => pods.iter().any(claims),
        _ => false,
    }
}

fn is_replica_set_of(name: &str, deployment: &Value) -> bool {
    name.rsplit_once('-').is_some_and(|(owner, _hash)| owner == deployment.name())
}

impl From<&Value> for Event {
    fn from(event: &Value) -> Self {
        let times = [&event["series"]["lastObservedTime"], &event["lastTimestamp"], &event["eventTime"]];
        Self {
            kind: text(&event["involvedObject"]["kind"]).into(),
            name: text(&event["involvedObject"]["name"]).into(),
            reason: text(&event["reason"]).into(),
            message: text(&event["message"]).trim().into(),
            count: event["count"].as_u64().or(event["series"]["count"].as_u64()).unwrap_or(1),
            time: times.into_iter().find_map(Value::as_str).unwrap_or_default().into(),
        }
    }
}

struct Reader<'a> {
    cluster: &'a Cluster,
    namespace: &'a str,
    deadline: Instant,
}

impl Reader<'_> {
    async fn list(&self, plural: &str, labels: &str, fields: &str) -> Vec<Value> {
        let resource = core_resource(plural);
        // Events about an object outside namespaces are kept in `default`.
        let namespace = if self.namespace.is_empty() { "default" } else { self.namespace };
        let query = Query { labels, fields, ..Query::all(&resource, namespace) };
        timeout_at(self.deadline, self.cluster.read_some(query, MOST_READ))
            .await
            .ok()
            .and_then(Result::ok)
            .unwrap_or_default()
            .0
    }

    async fn pods_of(&self, object: &Value) -> Vec<Value> {
        if object.is("", "Pod") {
            return vec![object.clone()];
        }
        let Some(selector) =
            Selector::from_spec(&object["spec"]["selector"]).ok().filter(|selector| !selector.is_empty())
        else {
            return Vec::new();
        };
        let owns =
            |owner: &Value| owner["uid"] == object.meta("uid") || is_replica_set_of(text(&owner["name"]), object);
        let mut pods = self.list("pods", selector.as_str(), "").await;
        pods.retain(|pod| items(&pod["metadata"]["ownerReferences"]).iter().any(owns));
        pods
    }

    async fn log(&self, trouble: &PodProblem) -> Vec<String> {
        let Ok(path) = core_resource("pods").path(self.namespace, &trouble.name) else { return Vec::new() };
        // The kubelet may have started another instance since the status was read, or removed the earlier one.
        for previous in [trouble.restarted, !trouble.restarted] {
            let request = Request::get(format!("{path}/log"))
                .accept("*/*")
                .query("container", trouble.container.as_deref().unwrap_or_default());
            let request =
                request.query("tailLines", LOG_LINES).query("limitBytes", 1 << 16).query("previous", previous);
            if let Ok(Ok(reply)) = timeout_at(self.deadline, self.cluster.send_for_bytes(request)).await
                && !reply.body.is_empty()
                && !reply.body.starts_with(b"unable to retrieve container logs")
            {
                return String::from_utf8_lossy(&reply.body).lines().map(str::to_owned).collect();
            }
        }
        Vec::new()
    }
}

fn core_resource(plural: &str) -> Resource {
    Resource { api_version: "v1".into(), plural: plural.into(), namespaced: true, ..Resource::default() }
}
