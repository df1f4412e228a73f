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
    /// Its `type`.
    pub name: String,
    /// `True`, `False` or `Unknown`.
    pub status: String,
    /// Its `reason`, where that matters.
    pub reason: Option<String>,
}

/// All that is set here, or with nothing set the rollout.
#[derive(Clone, Debug, Default)]
pub struct Goal {
    /// A condition.
    pub condition: Option<Condition>,
    /// Fields.
    pub fields: Vec<FieldTest>,
    /// That the object is usable, whatever its kind.
    pub usable: bool,
    /// With `usable`, for a kind whose controller reports in the status: what that holds until it has done so.
    pub unreported_status: Option<Value>,
}

impl Goal {
    /// Whether it is a plain wait, for the rollout alone. As in kubernetes.core, only such a wait needs no object.
    pub fn is_plain(&self) -> bool {
        !self.usable && self.condition.is_none() && self.fields.is_empty()
    }

    /// How far `live` has come since a change, to which the server answered with `written`.
    pub fn verdict_since(&self, written: &Value, live: &Value) -> Verdict {
        self.verdict(deadline::without_earlier(live, written).as_ref().unwrap_or(live))
    }

    /// How far `object` has come.
    pub fn verdict(&self, object: &Value) -> Verdict {
        if self.is_plain() {
            return rolled_out_or_held(object);
        }
        let mut verdict = if self.usable { usable::verdict(object) } else { Verdict::Ready };
        if let Some(unreported) = &self.unreported_status {
            let is_unseen = !has_status(object) || object["status"] == *unreported;
            verdict = verdict.and(|| Verdict::waiting_if(is_unseen, || "no controller has given it a status".into()));
        }
        if let Some(wanted) = &self.condition {
            verdict = verdict.and(|| has_condition(object, &wanted.name, &wanted.status, wanted.reason.as_deref()));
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
