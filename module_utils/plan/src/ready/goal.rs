//! What a wait waits for.

use manifest::Object;
use serde_json::Value;

use super::conditions::{has_condition, has_status};
use super::deadline;
use super::field_test::FieldTest;
use super::rollout::{rolled_out, rolled_out_or_held};
use super::usable;
use super::verdict::Verdict;

/// An entry of `status.conditions` to wait for.
#[derive(Clone, Debug)]
pub struct Condition {
    /// The condition's `type`.
    pub name: String,
    /// The status to wait for: `True`, `False` or `Unknown`.
    pub status: String,
    /// The `reason` that the condition must have too, if any.
    pub reason: Option<String>,
}

/// What a wait waits for: all that is set here, or with nothing set the end of the rollout.
#[derive(Clone, Debug, Default)]
pub struct Goal {
    /// A condition that the object must have.
    pub condition: Option<Condition>,
    /// The fields that the object must have.
    pub fields: Vec<FieldTest>,
    /// Whether the object must be usable by the rules of kstatus, whatever its kind.
    pub usable: bool,
    /// With `usable`, for a kind whose controller reports in the status: the default status, which an object has until
    /// its controller has seen it.
    pub unreported_status: Option<Value>,
}

impl Goal {
    /// Whether this is a plain wait, for the rollout alone. As in kubernetes.core, only such a wait needs no object.
    pub fn is_plain(&self) -> bool {
        !self.usable && self.condition.is_none() && self.fields.is_empty()
    }

    /// The verdict on `live` after a change, to which the server answered with `written`.
    pub fn verdict_since(&self, written: &Value, live: &Value) -> Verdict {
        self.verdict(deadline::without_stale_deadline(live, written).as_ref().unwrap_or(live))
    }

    /// Whether `object` has reached the goal.
    pub fn verdict(&self, object: &Value) -> Verdict {
        if self.is_plain() {
            return rolled_out_or_held(object);
        }
        let mut verdict = if self.usable { usable::verdict(object) } else { Verdict::Ready };
        if let Some(unreported) = &self.unreported_status {
            let is_unreported = !has_status(object) || object["status"] == *unreported;
            verdict =
                verdict.and(|| Verdict::waiting_if(is_unreported, || "no controller has given it a status".into()));
        }
        if let Some(expected) = &self.condition {
            verdict =
                verdict.and(|| has_condition(object, &expected.name, &expected.status, expected.reason.as_deref()));
        }
        for field in &self.fields {
            verdict = verdict.and(|| field.verdict(object));
        }
        // A Job or a Pod that has failed changes no further.
        if matches!((&verdict, object.kind()), (Verdict::Waiting(_), "Job" | "Pod"))
            && let failed @ Verdict::Failed(_) = rolled_out(object)
        {
            return failed;
        }
        verdict
    }
}
