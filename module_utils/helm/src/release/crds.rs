//! Looks after a chart's `crds/`. helm reads that folder only at an install, and then passes over any CRD whose name is
//! taken. So the missing ones are created here, and one that differs is upgraded or gets a warning. None is ever deleted.

use anyhow::{Context, Result, ensure};
use cluster::{Address, Cluster, Resource};
use futures::{StreamExt, TryStreamExt, stream};
use manifest::field_path::HiddenFields;
use manifest::{Object, items, text};
use plan::change::is_altered;
use plan::{IgnoredFields, drift};
use reconcile::Change;
use serde_json::{Map, Value, json};

use super::outcome::Preparation;
use super::render::Renderer;
use super::target::ReleaseTarget;
use super::{FIELD_MANAGER, diff};
use crate::chart;
use crate::values::{Values, is_same};

const CONCURRENT_READS: usize = 8;
/// In an OpenAPI schema, these keys mean something also when their value is zero.
const KEPT_IF_ZERO: [&str; 3] = ["default", "minimum", "maximum"];
/// Where a CRD has the authorities of its conversion webhook, which a controller fills in.
const CA_BUNDLE: [&str; 5] = ["spec", "conversion", "webhook", "clientConfig", "caBundle"];

/// How the cluster's CRD compares with the chart's.
enum State {
    Missing,
    Live(Value),
    /// The cluster serves the kind, and RBAC forbids reading the CRD.
    Unreadable,
}

/// The chart's CRDs that are to be written.
#[derive(Default)]
pub struct CrdPlan {
    pub missing: Vec<Value>,
    /// Each CRD of the chart that differs, with the live one.
    different: Vec<(Value, Value)>,
}

impl CrdPlan {
    /// Compares the chart's CRDs with the cluster's. Those that differ get a warning, unless the task upgrades them.
    pub async fn make(renderer: &Renderer<'_>, values: &Values) -> Result<Self> {
        let Renderer { target, spec, chart } = renderer;
        let mut plan = Self::default();
        if spec.options.skip_crds || (target.engine.is_none() && !spec.upgrades_crds) {
            return Ok(plan);
        }
        let cluster = &target.engine_to("have its CRDs upgraded")?.cluster;
        let crds = chart::crds::of(&target.helm, chart.contents().await?, values)
            .await
            .context("Cannot read the chart's crds/; set skip_crds to leave them out")?;
        let reads = stream::iter(&crds).map(|crd| state_of(cluster, crd));
        let states: Vec<_> = reads.buffered(CONCURRENT_READS).try_collect().await?;

        let mut left_alone = Vec::new();
        for (crd, state) in crds.into_iter().zip(states) {
            target.task().keep_readable(crd.name());
            match state {
                State::Missing => plan.missing.push(crd),
                State::Live(live) if spec.upgrades_crds => {
                    if has_other_schema(&crd, &live) || compare(&crd, &live).repaired.is_some() {
                        keep_stored_versions(&crd, &live).with_context(|| target.id())?;
                        plan.different.push((crd, live));
                    }
                }
                State::Live(live) if has_other_schema(&crd, &live) => left_alone.push(crd.name().to_owned()),
                State::Live(_) => {}
                State::Unreadable => ensure!(
                    !spec.upgrades_crds,
                    "{}: the account may not read {}, so it cannot be upgraded; allow that, or set crds: create",
                    target.id(),
                    crd.id()
                ),
            }
        }
        if !left_alone.is_empty() {
            target.task().warn(format!(
                "{}: the cluster has these CRDs in another form than the chart's crds/, and helm changes none: {}. \
                 Set crds: upgrade to apply them.",
                target.id(),
                left_alone.join(", ")
            ));
        }
        Ok(plan)
    }

    /// Drops the missing CRDs from the plan, since an install creates those itself.
    pub fn leave_missing_to_helm(&mut self, target: &ReleaseTarget) {
        let Some(engine) = &target.engine else { return };
        for crd in self.missing.drain(..) {
            engine.cluster.foresee(None, Some(&crd));
        }
    }

    /// Writes the CRDs, and waits until their kinds are served. `preparation` gets what was done, also before a failure.
    pub async fn carry_out(self, target: &ReleaseTarget, preparation: &mut Preparation) -> Result<()> {
        let Some(engine) = &target.engine else { return Ok(()) };
        let check_mode = target.task().check_mode;
        let mut written = Vec::new();
        for crd in self.missing {
            let advice =
                || format!("{}: its chart has a CRD that the cluster lacks, and skip_crds is not set", target.id());
            if check_mode || reconcile::crds::create(engine, &crd).await.with_context(advice)? {
                engine.cluster.foresee(None, Some(&crd));
                preparation.changed = true;
                preparation.diff += &diff::of_object(target, &crd.id(), None, Some(&crd));
            }
            written.push(crd);
        }
        for (mut crd, live) in self.different {
            // Generators write both, and neither is a manifest's to set.
            crd.remove_at(&["status"]);
            crd.remove_at(&["metadata", "creationTimestamp"]);
            let to_apply = |live: &Value| compare(&crd, live).to_apply(&crd);
            let applied = reconcile::managed::apply_as(engine, FIELD_MANAGER, &Resource::crds(), live, &to_apply).await;
            let failed = || format!("{}: {}: Failed to apply object", target.id(), crd.id());
            let Change { before, after } = applied.with_context(failed)?;
            if is_altered(&before, &after, &HiddenFields::default(), None) {
                engine.cluster.foresee(Some(&before), Some(&after));
                preparation.changed = true;
                preparation.diff += &diff::of_object(target, &crd.id(), Some(&before), Some(&after));
                written.push(crd);
            }
        }
        if check_mode {
            return Ok(());
        }
        reconcile::crds::until_served(engine, &written).await.with_context(|| target.id())
    }
}

async fn state_of(cluster: &Cluster, crd: &Value) -> Result<State> {
    let read = async || match cluster.get(&Address::of(&Resource::crds(), crd)?).await {
        Ok(None) => Ok(State::Missing),
        Ok(Some(live)) => Ok(State::Live(live)),
        // An account that RBAC confines to a namespace can still use discovery.
        Err(error) if error.is_forbidden() => {
            for kind in Resource::defined_by(crd) {
                if cluster.resolve_in(&kind.api_version, &kind.kind).await?.is_some() {
                    return Ok(State::Unreadable);
                }
            }
            Ok(State::Missing)
        }
        Err(error) => Err(error),
    };
    read().await.with_context(|| reconcile::unreadable(crd.id()))
}

/// Fails if `crd` lacks a version in which the cluster may have stored objects, which could then no longer be read.
fn keep_stored_versions(crd: &Value, live: &Value) -> Result<()> {
    for stored in items(&live["status"]["storedVersions"]) {
        ensure!(
            items(&crd["spec"]["versions"]).iter().any(|version| version["name"] == *stored),
            "the chart's {} drops the version {}, in which objects are stored; migrate them and take it out of \
             status.storedVersions first, or set crds: create",
            crd.id(),
            text(stored)
        );
    }
    Ok(())
}

/// Compares what `crd` sets. A file in `crds/` is no template, so its `caBundle` can only be a placeholder.
fn compare(crd: &Value, live: &Value) -> drift::Comparison {
    let has_authorities = CA_BUNDLE.iter().fold(live, |value, key| &value[key]).is_string();
    let ignored = if has_authorities { IgnoredFields::default().and(&CA_BUNDLE) } else { IgnoredFields::default() };
    drift::compare(crd, live, &ignored)
}

/// Whether the two accept other objects. This also sees a field that the chart has dropped.
fn has_other_schema(crd: &Value, live: &Value) -> bool {
    !is_same(&comparable_spec(live), &comparable_spec(crd))
}

/// The parts of a CRD that decide which objects it accepts. The rest may differ with no fault: the server fills in more
/// names, and an operator the conversion webhook.
fn comparable_spec(crd: &Value) -> Value {
    let spec = &crd["spec"];
    without_zero_values(&json!([spec["scope"], spec["names"]["kind"], spec["names"]["shortNames"], spec["versions"]]))
}

/// `value` without the fields that have their type's zero value, which the server drops.
fn without_zero_values(value: &Value) -> Value {
    match value {
        Value::Array(_) => items(value).iter().map(without_zero_values).collect(),
        Value::Object(members) => {
            let zero_values = [json!(false), json!(0), json!(""), json!([])];
            let mut kept = Map::new();
            for (key, member) in members {
                let is_dropped =
                    member.is_null() || (zero_values.contains(member) && !KEPT_IF_ZERO.contains(&key.as_str()));
                if !is_dropped {
                    kept.insert(key.clone(), without_zero_values(member));
                }
            }
            kept.into()
        }
        scalar => scalar.clone(),
    }
}
