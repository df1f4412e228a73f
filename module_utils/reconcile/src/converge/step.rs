//! Decides on the one write that an intent calls for, given the object as it was read. Sends nothing.

use cluster::{DeleteParams, Preconditions, Subresource, Write};
use manifest::Object;
use plan::{Applier, Desired, MergeType, Patch, Step, Update, ownership};
use serde_json::Value;

use crate::intent::Intent;
use crate::write::deletion::{self, Removal};
use crate::write::{Attempt, Guard, Planned};

/// After this many failures a write that is right for any version stops naming one, so that a busy object cannot
/// starve it.
const GUARDED_TRIES: u32 = 3;

/// The write that `intent` calls for; `None` where there is nothing to write.
pub fn decide(intent: &Intent, desired: Desired, attempt: Attempt) -> Option<Planned> {
    let subresource = match (intent, attempt.live) {
        (Intent::Absent(params), Some(live)) => return delete(params, live, attempt),
        (Intent::Absent(_) | Intent::Patched(_) | Intent::Status { .. } | Intent::Restarted, None) => return None,
        (Intent::Created(_), Some(_)) => return None,
        (Intent::Status { .. }, Some(_)) => Some(Subresource::Status),
        (Intent::Present { .. }, _)
        | (Intent::Created(_), None)
        | (Intent::Patched(_) | Intent::Restarted, Some(_)) => None,
    };
    let planner = Planner { desired: desired.definition, attempt, subresource };
    let update = intent.update()?;
    let planned = match plan::step(desired, attempt.live, update) {
        Step::Keep => None,
        Step::Create(object) => Some(Planned::new(Write::Create(object), Guard::Version)),
        Step::Replace(object) => Some(planner.replace(object)),
        Step::Patch(patches) => planner.patch(patches),
        Step::ServerSideApply(object, applier) => Some(planner.apply(object, applier)),
    };
    // In a later version, another run may have generated the keys that this one lacks, or an ignored field may have
    // moved on from the value that the write repeats.
    let depends_on_live = matches!(update, Update::Keys(_)) || !desired.ignored.is_empty();
    if depends_on_live { planned.map(Planned::at_read_version) } else { planned }
}

/// The write for a trial by dry run. It names no version where it need not, since a conflict would hide the answer.
pub fn decide_trial(intent: &Intent, desired: Desired, live: Option<&Value>) -> Option<Planned> {
    let mut attempt = Attempt::first(live);
    attempt.failures = GUARDED_TRIES;
    decide(intent, desired, attempt)
}

fn delete(params: &DeleteParams, live: &Value, attempt: Attempt) -> Option<Planned> {
    // A second deletion can only do something with options of its own, such as a shorter grace period.
    if live.is_terminating() && *params == DeleteParams::default() {
        return None;
    }
    deletion::plan(attempt, Removal::Delete, params)
}

/// Turns a [`Step`] into a request with its guard.
struct Planner<'a> {
    desired: &'a Value,
    attempt: Attempt<'a>,
    subresource: Option<Subresource>,
}

impl Planner<'_> {
    fn replace(&self, mut object: Value) -> Planned {
        if let (Some(Subresource::Status), Some(live)) = (self.subresource, self.attempt.live) {
            // Some kinds take their labels and annotations from a write of the status.
            let status = object["status"].take();
            object = live.clone();
            object["status"] = status;
        }
        self.guarded(Write::Replace(object), Guard::Version)
    }

    /// The first of `patches`, with each later one as the fallback of the one before it.
    fn patch(&self, patches: Vec<Patch>) -> Option<Planned> {
        let mut later: Option<Planned> = None;
        let mut later_replaces_lists = false;
        for patch in patches.into_iter().rev() {
            let guard = if patch.depends_on_live() { Guard::Version } else { self.version_at_first() };
            let write = match patch.merge_type {
                MergeType::Merge => Write::MergePatch(patch.body),
                MergeType::Strategic => Write::StrategicPatch(patch.body),
            };
            let planned = self.guarded(write, guard);
            later = Some(match later {
                None => planned,
                // An invalid result is no reason to replace lists: that would pass by dropping their other items.
                Some(later) if later_replaces_lists => planned.or_if(|error| error.is(415), later),
                Some(later) => planned.or_if(|error| error.is(400) || error.is(415) || error.is(422), later),
            });
            later_replaces_lists = patch.replaces_lists;
        }
        later
    }

    fn apply(&self, mut object: Value, Applier { manager, force }: Applier) -> Planned {
        // The server refuses an apply that has these.
        object.remove_at(&["metadata", "managedFields"]);
        let apply = |object, force| {
            self.guarded(Write::Apply { object, manager: manager.clone(), force }, self.version_at_first())
        };
        if force || self.attempt.live.is_none() {
            return apply(object, force);
        }
        // Fields that our own plain writes hold, kubernetes.core's or `kubectl apply`'s, are the playbook's to take.
        let is_only_with_predecessors = |error: &cluster::Error| {
            let mut conflicts = error.causes.iter().map(|cause| &cause.message);
            error.is(409)
                && !error.causes.is_empty()
                && conflicts.all(|conflict| ownership::is_client_side_conflict(conflict))
        };
        apply(object.clone(), false).or_if(is_only_with_predecessors, apply(object, true))
    }

    /// The guard of a write that is right for any version: see [`GUARDED_TRIES`].
    fn version_at_first(&self) -> Guard {
        if self.attempt.failures < GUARDED_TRIES { Guard::Version } else { Guard::AnyVersion }
    }

    /// `write` under the guard `own`, unless the definition names a `resourceVersion`, which takes its place.
    fn guarded(&self, write: Write, own: Guard) -> Planned {
        let guard = match (self.attempt.live, self.desired.resource_version()) {
            (None, _) | (_, "") => own,
            (Some(_), given) => Guard::Given(Preconditions {
                resource_version: Some(given.into()),
                ..own.preconditions(self.attempt.live)
            }),
        };
        Planned::new(write, guard).to(self.subresource)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::intent::{IfMissing, StatusUpdate};

    fn pod(spec: Value) -> Value {
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": spec, "status": {"phase": "New"}})
    }

    fn live() -> Value {
        let mut live = pod(json!({"containers": [{"name": "old"}]}));
        live["metadata"] = json!({"name": "a", "uid": "u", "resourceVersion": "7"});
        live
    }

    fn version_named(desired: &Value, failures: u32) -> Option<String> {
        let live = live();
        let mut attempt = Attempt::first(Some(&live));
        attempt.failures = failures;
        decide(&Intent::present(Update::default()), desired.into(), attempt)?
            .guard
            .preconditions(Some(&live))
            .resource_version
    }

    #[test]
    fn each_intent_writes_only_where_it_should() {
        let status =
            Intent::Status { update: StatusUpdate::new(Update::default()).unwrap(), if_missing: IfMissing::Fail };
        for (intent, if_missing, if_there) in [
            (Intent::present(Update::default()), true, true),
            (Intent::Created(Update::default()), true, false),
            (Intent::Patched(Update::default()), false, true),
            (status, false, true),
            (Intent::Restarted, false, true),
            (Intent::Absent(DeleteParams::default()), false, true),
        ] {
            let writes =
                |live| decide(&intent, (&pod(json!({"hostname": "new"}))).into(), Attempt::first(live)).is_some();
            assert_eq!((writes(None), writes(Some(&live()))), (if_missing, if_there));
        }
    }

    #[test]
    fn only_a_patch_that_suits_any_version_ever_stops_naming_one() {
        let plain = pod(json!({"hostname": "new"}));
        let with_list = pod(json!({"containers": [{"name": "new"}]}));
        assert_eq!(version_named(&plain, GUARDED_TRIES - 1).as_deref(), Some("7"));
        assert_eq!(version_named(&plain, GUARDED_TRIES), None);
        assert_eq!(version_named(&with_list, GUARDED_TRIES).as_deref(), Some("7"));
        let mut pinned = plain;
        pinned.set_meta("resourceVersion", "3");
        assert_eq!(version_named(&pinned, GUARDED_TRIES).as_deref(), Some("3"));
    }

    #[test]
    fn a_deletion_names_the_uid_and_is_not_repeated_while_under_way() {
        let intent = Intent::Absent(DeleteParams::default());
        let mut live = live();
        let planned = decide(&intent, (&pod(Value::Null)).into(), Attempt::first(Some(&live))).unwrap();
        assert_eq!(
            planned.guard.preconditions(Some(&live)),
            Preconditions { resource_version: None, uid: Some("u".into()) }
        );
        live.set_meta("deletionTimestamp", "2020-01-01T00:00:00Z");
        assert!(decide(&intent, (&pod(Value::Null)).into(), Attempt::first(Some(&live))).is_none());
    }
}
