//! What a task wants of a release.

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
