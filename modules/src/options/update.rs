//! How an object that exists is brought up to date.

use plan::{MergeType, Update};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct UpdateOptions {
    /// Work as `kubectl apply` does: remove what an earlier apply set and this one leaves out, and keep what others set.
    ///
    /// Without `apply` or `force` the object is patched: what the task does not mention stays, and `null` removes a field.
    #[serde(default)]
    pub apply: bool,
    /// Replace the object, as `kubectl replace` does. `apply` wins over this.
    #[serde(default)]
    force: bool,
    /// Where the server refuses a change because a field is immutable, delete the object and create it from the
    /// definition. A dry run first shows that the new object is valid.
    #[serde(default)]
    pub recreate: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct ServerSideApply {
    /// The name under which the server records these fields.
    #[schemars(length(min = 1))]
    pub field_manager: String,
    /// Take fields that another manager holds. Those of earlier plain writes by this collection or by
    /// kubernetes.core are taken in any case.
    #[serde(default)]
    pub force_conflicts: bool,
}

impl UpdateOptions {
    pub fn resolve(&self, merge_types: impl IntoIterator<Item = MergeType>, server_side: bool) -> Update {
        match self {
            Self { apply: true, .. } if server_side => Update::ServerSideApply,
            Self { apply: true, .. } => Update::Apply,
            Self { force: true, .. } => Update::Replace,
            _ => Update::Patch(merge_types.into_iter().collect()),
        }
    }
}
