//! The module `helm`.

mod args;
mod upkeep;

use anyhow::Result;
use helm::release::{self, DriftedObject, ReleaseSpec};
use helm::repository;
use reconcile::Access;
use schemars::JsonSchema;
use serde::Serialize;
use task::Task;

pub use self::args::Args;
use crate::compat::helm_outcome::ReleaseResult;

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[serde(flatten)]
    release: ReleaseResult,
    /// With `drift`, the objects that were not as the release's manifest has them, before any repair or upgrade.
    #[serde(skip_serializing_if = "Option::is_none")]
    drift: Option<Vec<DriftEntry>>,
}

#[derive(JsonSchema, Serialize)]
struct DriftEntry {
    /// The object's group and version.
    api_version: String,
    /// The object's kind.
    kind: String,
    /// The object's namespace; empty for a kind that has none.
    namespace: String,
    /// The object's name.
    name: String,
    /// `missing` or `modified`.
    state: &'static str,
    /// The paths of the fields that differ.
    fields: Vec<String>,
}

impl From<DriftedObject> for DriftEntry {
    fn from(DriftedObject { api_version, id, is_missing, fields }: DriftedObject) -> Self {
        let state = if is_missing { "missing" } else { "modified" };
        Self { api_version, kind: id.kind, namespace: id.namespace, name: id.name, state, fields }
    }
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let chart_ref = args.chart.chart_ref(args.release_state)?.map(|chart_ref| chart_ref.or_foreseen(task));
    let upgrade = args.upgrade.policy()?;
    let options = args.upgrade.resolve(task)?;
    let upgrades_crds = args.upkeep.upgrades_crds(&options)?;
    let ignored_fields = args.upkeep.ignored_fields(task)?;
    let policy = args.release.policy();
    args.values.keep_out_of_item(task);
    let access = if chart_ref.is_some() { Access::Write } else { Access::Delete };
    let target = args.release.open(task, access).await?;
    if args.chart.update_repo_cache {
        repository::update_all(&target.helm, chart_ref.as_ref().map(|chart_ref| chart_ref.reference.as_str())).await?;
    }
    let mut outcome = match chart_ref {
        Some(chart_ref) => {
            let values = args.values.merge(&target.helm, policy).await?;
            let spec = ReleaseSpec {
                chart_ref,
                updates_dependencies: args.chart.dependency_update,
                values,
                upgrade,
                upgrades_crds,
                drift: args.upkeep.drift(),
                ignored_fields,
                recovers_pending: args.upkeep.recover_pending,
                options,
            };
            release::deploy(&target, &spec).await?
        }
        None => release::remove(&target, &options.waiting, !args.purge).await?,
    };
    let drift = outcome.drift.take().map(|objects| objects.into_iter().map(DriftEntry::from).collect());
    Ok(Output { release: ReleaseResult::new(outcome, task), drift })
}
