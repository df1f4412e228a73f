//! Whether, how long and for what a task waits.

use std::time::Duration;

use anyhow::{Result, ensure};
use plan::ready::{Condition, FieldTest, Goal};
use reconcile::wait::Wait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize, JsonSchema)]
pub struct WaitOptions {
    /// Wait until the object has rolled out, or is gone.
    ///
    /// Deployments, StatefulSets and DaemonSets follow the rules of `kubectl rollout status`; a Pod must be ready and
    /// a Job complete. Other kinds return at once. A failed Job or Pod, or a progress deadline that has passed
    /// since the last change, fails at once. A paused Deployment needs only its Pods available, and an OnDelete
    /// StatefulSet only its Pods to exist.
    #[schemars(extend("x-documented-default" = false))]
    wait: Option<bool>,
    /// Wait for this entry of `status.conditions` in place of the rollout. Implies `wait`, unless that is false.
    wait_condition: Option<WaitCondition>,
    /// Wait until the object is really usable, whatever its kind: a PersistentVolumeClaim bound, a LoadBalancer given an
    /// address, a custom resource `Ready` at its current generation. Implies `wait`.
    #[serde(default)]
    wait_ready: bool,
    /// Wait until all of these fields exist, or have their values, in place of the rollout. Implies `wait`.
    wait_fields: Option<Vec<WaitField>>,
    /// The seconds after which a wait fails, also that for the end of an object that is in a new one's way.
    #[schemars(extend("default" = 120))]
    wait_timeout: u32,
    /// The seconds between polls, for an account that may not watch.
    #[schemars(extend("default" = 5))]
    wait_sleep: u32,
}

#[derive(Clone, Deserialize, JsonSchema)]
struct WaitCondition {
    /// The condition's type, such as `Available`. If it is empty, `wait_condition` is ignored.
    #[schemars(extend("x-empty" = "omit"))]
    r#type: Option<String>,
    /// The status that it must have.
    #[schemars(extend("default" = "True", "enum" = ["True", "False", "Unknown"]))]
    status: String,
    /// The reason that it must give.
    #[schemars(extend("x-empty" = "omit"))]
    reason: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct WaitField {
    /// A JSONPath as `kubectl wait` takes it, such as `.status.phase`.
    path: String,
    /// The value to wait for. Without it the field need only exist.
    value: Option<Value>,
}

impl WaitOptions {
    /// The wait that the options ask for, or `None` where the task does not wait.
    pub fn resolve(&self) -> Result<Option<Wait>> {
        let condition = match self.wait_condition.clone() {
            Some(WaitCondition { r#type: Some(name), status, reason }) => Some(Condition { name, status, reason }),
            Some(WaitCondition { r#type: None, .. }) | None => None,
        };
        let mut fields = Vec::new();
        for field in self.wait_fields.iter().flatten() {
            fields.push(FieldTest::new(&field.path, field.value.clone())?);
        }
        let waits = self.wait.unwrap_or(condition.is_some()) || self.wait_ready || !fields.is_empty();
        if !waits {
            return Ok(None);
        }
        let goal = Goal { condition, fields, usable: self.wait_ready, unreported_status: None };
        Ok(Some(Wait::new(goal, self.wait_timeout, self.wait_sleep)))
    }

    /// The limits of a wait until nothing matches, which no other goal can go with.
    pub fn for_absence(&self) -> Result<Wait> {
        ensure!(
            self.resolve()?.is_none_or(|wait| wait.goal.is_plain()),
            "parameters are mutually exclusive: wait_absent|wait_condition|wait_fields|wait_ready"
        );
        Ok(Wait::new(Goal::default(), self.wait_timeout, self.wait_sleep))
    }

    /// `wait_timeout`, which also holds for a wait that the task has not asked for.
    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.wait_timeout.into())
    }
}
