//! How an object that exists is brought up to date.

use plan::{Applier, MergeType, Update};
use reconcile::{DataLoss, OnImmutable};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct UpdateOptions {
    /// Work as `kubectl apply` does: remove what an earlier apply set and this one leaves out, and keep what others set.
    ///
    /// Without `apply` or `force` the object is patched: what the task does not mention stays, and `null` removes a field.
    #[schemars(extend("x-documented-default" = false))]
    pub apply: Option<bool>,
    /// Replace the object, as `kubectl replace` does. `apply` wins over this.
    #[serde(default)]
    force: bool,
    /// Where the server refuses a change because a field is immutable, delete the object and create it anew.
    /// Without `apply` or `force` it keeps what the task does not mention. A dry run first shows that the new object is
    /// valid. If the task fails after the deletion, `result` is the whole old object, whatever `hidden_fields` says.
    #[serde(default)]
    pub recreate: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct ServerSideApply {
    /// The name under which the server records these fields.
    #[schemars(extend("x-empty" = "refuse"))]
    field_manager: String,
    /// Take fields that another manager holds. Those of earlier plain writes by this collection, by
    /// kubernetes.core or by `kubectl apply` are taken in any case.
    #[serde(default)]
    force_conflicts: bool,
}

impl UpdateOptions {
    pub fn update(
        &self,
        merge_types: impl IntoIterator<Item = MergeType>,
        server_side: Option<&ServerSideApply>,
    ) -> Update {
        match (self.apply.unwrap_or(false), server_side, self.force) {
            (true, Some(given), _) => {
                Update::ServerSideApply(Applier { manager: given.field_manager.clone(), force: given.force_conflicts })
            }
            (true, None, _) => Update::Apply,
            (false, _, true) => Update::Replace,
            (false, _, false) => Update::Patch(merge_types.into_iter().collect()),
        }
    }

    pub fn on_immutable(&self, data_loss: DataLoss) -> OnImmutable {
        if self.recreate { OnImmutable::Recreate(data_loss) } else { OnImmutable::Fail }
    }
}
