//! The failures that can be foreseen, before the first write.

use anyhow::{Result, bail, ensure};
use cluster::Resource;
use manifest::Object;
use serde_json::Value;

use super::{Reconciler, State, reads};
use crate::targets::{self, Kind};

impl Reconciler<'_> {
    pub(super) async fn preflight(&self) -> Result<()> {
        if !self.intent.pace.continue_on_error {
            self.refuse_hopeless().await?;
        }
        self.foresee_data_loss().await
    }

    /// Fails before the first write if a later object is sure to fail.
    async fn refuse_hopeless(&self) -> Result<()> {
        for (index, target) in self.targets.iter().enumerate().filter(|(_, target)| !self.is_filtered(&target.desired))
        {
            let earlier = || self.targets[..index].iter().map(|earlier| &earlier.desired);
            let in_time = match &target.kind {
                _ if self.intent.state == State::Absent => true,
                Kind::Served(_) => true,
                Kind::Promised(resource) => {
                    let defines = |other: &Value| {
                        targets::is_definition(other) && other["spec"]["names"]["kind"] == resource.kind
                    };
                    self.intent.pace.parallel > 1 || earlier().any(defines)
                }
                // An extension server, or an operator that has been waited for, may bring the kind.
                Kind::Unknown => {
                    let may_bring = |other: &Value| {
                        other.kind() == "APIService"
                            || (self.intent.wait.is_some() && matches!(other.group(), "apps" | "batch"))
                    };
                    target.desired.group().contains('.') && earlier().any(may_bring)
                }
            };
            if !in_time {
                return Err(targets::unknown_kind(self.cluster, &target.desired).await);
            }
            if let Some(resource) = target.kind.resource() {
                self.check_fit(resource, &target.desired)?;
            }
        }
        Ok(())
    }

    /// Whether what the task asks can be done to this object of this kind.
    pub(super) fn check_fit(&self, resource: &Resource, desired: &Value) -> Result<()> {
        let id = desired.id();
        if let Err(error) = resource.path(desired.namespace(), desired.name()) {
            bail!("{id}: {error}");
        }
        if self.intent.may_create() && id.name.is_empty() && reads::is_stored(resource) {
            bail!("{id}: Failed to create object: name or generateName is required");
        }
        if self.intent.state == State::Restarted {
            let rolls_out =
                id.group == "apps" && matches!(id.kind.as_str(), "Deployment" | "StatefulSet" | "DaemonSet");
            ensure!(rolls_out, "{id}: only a Deployment, a StatefulSet or a DaemonSet can be restarted");
            ensure!(!desired.name().is_empty(), "{id}: give a name or label_selectors to say what is to be restarted");
        }
        if self.intent.status_only {
            ensure!(
                resource.subresources.iter().any(|name| name == "status"),
                "{id}: this kind has no status subresource; leave out subresource"
            );
            ensure!(desired["status"].is_object(), "{id}: subresource is status, and the definition has no status");
        }
        Ok(())
    }
}
