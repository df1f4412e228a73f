//! When a wait is over, by the rules of `kubectl rollout status` and `kubectl wait`.

use manifest::{Object, items, text};
use serde_json::Value;

use crate::field_test::FieldTest;
use crate::usable;

/// How far an object has come.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Verdict {
    /// It is there.
    Ready,
    /// It may yet get there; the text says where it stands.
    Waiting(String),
    /// It never will; the text says why.
    Failed(String),
}

impl Verdict {
    /// The verdict of `next` if this one is `Ready`, and else this one.
    pub fn and(self, next: impl FnOnce() -> Self) -> Self {
        if self == Self::Ready { next() } else { self }
    }

    pub(crate) fn unless(pending: bool, state: impl FnOnce() -> String) -> Self {
        if pending { Self::Waiting(state()) } else { Self::Ready }
    }
}

/// An entry of `status.conditions` to wait for.
#[derive(Clone, Debug)]
pub struct Condition {
    /// Its `type`.
    pub name: String,
    /// `True`, `False` or `Unknown`.
    pub status: String,
    /// Its `reason`, where that matters.
    pub reason: Option<String>,
}

/// What a wait waits for: all that is set here, or with nothing set the rollout.
#[derive(Clone, Debug, Default)]
pub struct Goal {
    /// A condition.
    pub condition: Option<Condition>,
    /// Fields.
    pub fields: Vec<FieldTest>,
    /// That the object is usable, whatever its kind.
    pub usable: bool,
}

impl Goal {
    /// How far `object` has come.
    pub fn verdict(&self, object: &Value) -> Verdict {
        let rollout = rolled_out(object);
        let base = match self {
            Self { usable: true, .. } => usable::verdict(object),
            Self { condition: None, fields, .. } if fields.is_empty() => return rollout,
            _ => Verdict::Ready,
        };
        let conditioned = self.condition.iter().fold(base, |verdict, wanted| {
            verdict.and(|| in_state(object, &wanted.name, &wanted.status, wanted.reason.as_deref()))
        });
        match (self.fields.iter().fold(conditioned, |verdict, field| verdict.and(|| field.verdict(object))), rollout) {
            // A Job or a Pod that has failed changes no further.
            (Verdict::Waiting(_), failed @ Verdict::Failed(_)) if matches!(object.kind(), "Job" | "Pod") => failed,
            (verdict, _) => verdict,
        }
    }
}

/// The entry of `status.conditions` with this type; null where there is none.
pub fn condition<'a>(object: &'a Value, name: &str) -> &'a Value {
    let named = |entry: &&Value| text(&entry["type"]).eq_ignore_ascii_case(name);
    items(&object["status"]["conditions"]).iter().rfind(named).unwrap_or(&Value::Null)
}

/// A condition's reason and message.
pub fn explain(condition: &Value) -> String {
    match (text(&condition["reason"]), text(&condition["message"])) {
        (reason, "") | ("", reason) => reason.to_owned(),
        (reason, message) => format!("{reason} ({message})"),
    }
}

pub(crate) fn count(object: &Value, field: &str) -> i64 {
    object["status"][field].as_i64().unwrap_or(0)
}

pub(crate) fn at_least(have: i64, want: i64, what: &str) -> Verdict {
    Verdict::unless(have < want, || format!("{have} of {want} {what}"))
}

fn at_most(have: i64, want: i64) -> Verdict {
    Verdict::unless(have > want, || format!("{} old replicas still running", have - want))
}

/// Whether the status was written for the current spec. One that names no generation is taken as current.
pub(crate) fn current(object: &Value, observed: Option<i64>) -> Verdict {
    let stale = observed
        .zip(object["metadata"]["generation"].as_i64())
        .is_some_and(|(observed, generation)| observed < generation);
    Verdict::unless(stale, || "its controller has not seen the latest change".into())
}

/// The verdict of a plain `wait`. A kind without a rollout is ready at once.
pub fn rolled_out(object: &Value) -> Verdict {
    let observed = || current(object, Some(count(object, "observedGeneration")));
    match (object.group(), object.kind()) {
        ("apps", "Deployment") | ("apps.openshift.io", "DeploymentConfig") => observed().and(|| deployment(object)),
        ("apps", "StatefulSet") => observed().and(|| stateful_set(object)),
        ("apps", "DaemonSet") => observed().and(|| daemon_set(object)),
        ("batch", "Job") => job(object),
        ("", "Pod") => pod(object),
        ("config.openshift.io", "ClusterOperator") => {
            let is = |name, status| in_state(object, name, status, None);
            is("Available", "True").and(|| is("Progressing", "False")).and(|| is("Degraded", "False"))
        }
        _ => Verdict::Ready,
    }
}

fn deployment(object: &Value) -> Verdict {
    let progress = condition(object, "Progressing");
    let (wanted, updated) = (object["spec"]["replicas"].as_i64().unwrap_or(1), count(object, "updatedReplicas"));
    let verdict = at_least(count(object, "availableReplicas"), wanted, "replicas ready")
        .and(|| at_least(updated, wanted, "replicas updated"))
        .and(|| at_most(count(object, "replicas"), updated.min(wanted)));
    match verdict {
        Verdict::Waiting(state) if progress["reason"] == "ProgressDeadlineExceeded" => {
            Verdict::Failed(format!("{state}, and its progress deadline has passed (ProgressDeadlineExceeded)"))
        }
        verdict => verdict,
    }
}

fn stateful_set(object: &Value) -> Verdict {
    let (strategy, wanted) = (&object["spec"]["updateStrategy"], object["spec"]["replicas"].as_i64().unwrap_or(1));
    let held_back = if strategy["type"] == "OnDelete" {
        wanted
    } else {
        strategy["rollingUpdate"]["partition"].as_i64().unwrap_or(0)
    };
    at_least(count(object, "readyReplicas"), wanted, "replicas ready")
        .and(|| at_least(count(object, "updatedReplicas"), wanted - held_back, "replicas updated"))
        .and(|| at_most(count(object, "replicas"), wanted))
}

fn daemon_set(object: &Value) -> Verdict {
    let wanted = count(object, "desiredNumberScheduled");
    let to_update = if object["spec"]["updateStrategy"]["type"] == "OnDelete" { 0 } else { wanted };
    at_least(count(object, "numberAvailable"), wanted, "Pods ready")
        .and(|| at_least(count(object, "updatedNumberScheduled"), to_update, "Pods updated"))
}

fn job(object: &Value) -> Verdict {
    let failure = condition(object, "Failed");
    if failure["status"] == "True" {
        return Verdict::Failed(format!("it failed: {}", explain(failure)));
    }
    Verdict::unless(condition(object, "Complete")["status"] != "True", || {
        format!("{} of {} completions", count(object, "succeeded"), object["spec"]["completions"].as_i64().unwrap_or(1))
    })
}

fn pod(object: &Value) -> Verdict {
    let containers = items(&object["status"]["containerStatuses"]);
    let ready = containers.iter().filter(|container| container["ready"] == true).count();
    match text(&object["status"]["phase"]) {
        "Succeeded" => Verdict::Ready,
        "Failed" => Verdict::Failed(format!("it failed {}", explain(&object["status"])).trim_end().into()),
        _ => Verdict::unless(condition(object, "Ready")["status"] != "True", || {
            format!("{ready} of {} containers ready", items(&object["spec"]["containers"]).len())
        }),
    }
}

pub(crate) fn in_state(object: &Value, name: &str, status: &str, reason: Option<&str>) -> Verdict {
    let found = condition(object, name);
    if found.is_null() {
        return Verdict::Waiting(format!("it has no condition {name}"));
    }
    let actual = manifest::spelled(&found["status"]);
    let differs = !actual.eq_ignore_ascii_case(status) || reason.is_some_and(|reason| found["reason"] != reason);
    let observed = found["observedGeneration"].as_i64().or(object["status"]["observedGeneration"].as_i64());
    Verdict::unless(differs, || {
        format!("condition {name} is {actual}: {}", explain(found)).trim_end_matches([':', ' ']).into()
    })
    .and(|| current(object, observed))
}

/// The verdict of a wait after scaling. As in [`rolled_out`], a kind without a rollout is ready at once.
pub fn scaled_to(object: &Value, replicas: i64) -> Verdict {
    let ready = match (object.group(), object.kind()) {
        ("apps", "Deployment") | ("apps.openshift.io", "DeploymentConfig") => "availableReplicas",
        ("apps", "StatefulSet") => "readyReplicas",
        _ => return Verdict::Ready,
    };
    current(object, Some(count(object, "observedGeneration")))
        .and(|| at_least(count(object, ready), replicas, "replicas ready"))
        .and(|| at_most(count(object, "replicas"), replicas))
}
