//! The options of the module `helm` for what helm itself leaves undone: drift, CRDs, and a release that was cut off.

use anyhow::{Result, ensure};
use helm::flags::DeployOptions;
use helm::release::DriftPolicy;
use plan::IgnoredFields;
use schemars::JsonSchema;
use serde::Deserialize;
use task::Task;

#[derive(Deserialize, JsonSchema)]
pub struct UpkeepOptions {
    /// What to do about objects of a deployed release that were edited or deleted by hand. `report` lists them in the
    /// result `drift`. `repair` also patches or recreates them, with no new revision.
    ///
    /// Only what the release's manifest sets is compared.
    #[schemars(extend("default" = "ignore"))]
    drift: Drift,
    /// Fields of any object that are no drift and are never repaired, such as `spec.replicas` under an autoscaler.
    /// `*` stands for any key or index, as in `spec.template.spec.containers[*].image`.
    #[serde(default)]
    ignore_fields: Vec<String>,
    /// What to do with the folder `crds` of the chart and its enabled subcharts. `create` adds the CRDs that the cluster
    /// lacks. `upgrade` also applies those that differ, before the release and even if that is unchanged.
    ///
    /// No CRD is ever deleted, and one that would drop a stored version is refused.
    #[schemars(extend("default" = "create"))]
    crds: Crds,
    /// Deploy over a release that has been pending or uninstalling for longer than `timeout`. It is recorded as failed
    /// first.
    #[serde(default)]
    pub recover_pending: bool,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Drift {
    Ignore,
    Report,
    Repair,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Crds {
    Create,
    Upgrade,
}

impl UpkeepOptions {
    pub fn drift(&self) -> DriftPolicy {
        match self.drift {
            Drift::Ignore => DriftPolicy::Ignore,
            Drift::Report => DriftPolicy::Report,
            Drift::Repair => DriftPolicy::Repair,
        }
    }

    pub fn ignored_fields(&self, task: &Task) -> Result<IgnoredFields> {
        if !self.ignore_fields.is_empty() && self.drift() == DriftPolicy::Ignore {
            task.warn("ignore_fields has no effect without drift: report or drift: repair.");
        }
        IgnoredFields::parse(&self.ignore_fields)
    }

    pub fn upgrades_crds(&self, options: &DeployOptions) -> Result<bool> {
        let upgrades = self.crds == Crds::Upgrade;
        ensure!(
            !upgrades || !options.skip_crds,
            "skip_crds leaves the CRDs out, so it cannot be used with crds=upgrade"
        );
        Ok(upgrades)
    }
}
