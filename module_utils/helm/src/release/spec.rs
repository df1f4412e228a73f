//! What a task wants of a release.

use plan::IgnoredFields;

use crate::chart::ChartRef;
use crate::flags::DeployOptions;
use crate::values::Values;

/// The chart, the values and the options with which a release is to be deployed.
pub struct ReleaseSpec {
    /// The chart to deploy.
    pub chart_ref: ChartRef,
    /// Run `helm dependency update` on the chart's folder first.
    pub updates_dependencies: bool,
    /// The values for the chart.
    pub values: Values,
    /// When a release that is installed is upgraded.
    pub upgrade: UpgradePolicy,
    /// Whether the CRDs in the chart's `crds/` that the cluster has in another form are upgraded.
    pub upgrades_crds: bool,
    /// What is done about objects that were edited or deleted by hand.
    pub drift: DriftPolicy,
    /// The fields that never count as drift.
    pub ignored_fields: IgnoredFields,
    /// Deploy over a revision that has been pending or uninstalling for longer than helm's timeout.
    pub recovers_pending: bool,
    /// The options of the install or the upgrade.
    pub options: DeployOptions,
}

/// When a release that is installed is upgraded.
#[derive(Clone, Copy, PartialEq)]
pub enum UpgradePolicy {
    /// Upgrade if the release was made from other inputs, or its status is not `deployed`.
    Changed,
    /// Upgrade at each run.
    Always,
    /// Only install.
    Never,
}

/// What is done about the objects of a deployed release that differ from its manifest.
#[derive(Clone, Copy, PartialEq)]
pub enum DriftPolicy {
    /// The objects are not read.
    Ignore,
    /// The objects are listed.
    Report,
    /// The objects are listed, and put back.
    Repair,
}
