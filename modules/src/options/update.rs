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
    /// The kind of update that the options ask for. `merge_types` count only for a patch, and `server_side` for `apply`.
    pub fn update(
        &self,
        merge_types: impl IntoIterator<Item = MergeType>,
        server_side: Option<&ServerSideApply>,
    ) -> Update {
        if self.apply == Some(true) {
            match server_side {
                Some(ServerSideApply { field_manager, force_conflicts }) => {
                    Update::ServerSideApply(Applier { manager: field_manager.clone(), force: *force_conflicts })
                }
                None => Update::Apply,
            }
        } else if self.force {
            Update::Replace
        } else {
            Update::Patch(merge_types.into_iter().collect())
        }
    }

    /// What follows when the server refuses to change an immutable field.
    pub fn on_immutable(&self, data_loss: DataLoss) -> OnImmutable {
        if self.recreate { OnImmutable::Recreate(data_loss) } else { OnImmutable::Fail }
    }
}
