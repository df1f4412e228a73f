//! Looks after a chart's `crds/`. helm reads that folder only at an install, and then passes over any CRD whose name is
//! taken. So an upgrade creates the missing ones here, and one that differs gets a warning.

use anyhow::{Context, Error, Result};
use cluster::{Address, Cluster, Resource};
use futures::{StreamExt, TryStreamExt, stream};
use manifest::{Object, items};
use serde_json::{Map, Value, json};

use super::render::Renderer;
use super::target::ReleaseTarget;
use crate::chart;
use crate::values::{Values, is_same};

const CONCURRENT_READS: usize = 8;
/// In an OpenAPI schema, these keys mean something also when their value is zero.
const KEPT_IF_ZERO: [&str; 3] = ["default", "minimum", "maximum"];

/// How the cluster's CRD compares with the chart's.
enum State {
    Missing,
    Different,
    /// The cluster has the same CRD, or serves its kind where RBAC forbids reading the CRD.
    Present,
}

/// The chart's CRDs that the cluster lacks. Those that the cluster has in another form get a warning.
pub async fn missing(renderer: &Renderer<'_>, values: &Values) -> Result<Vec<Value>> {
    let Renderer { target, spec, chart } = renderer;
    let Some(engine) = &target.engine else { return Ok(Vec::new()) };
    if spec.options.skip_crds {
        return Ok(Vec::new());
    }
    let crds = chart::crds::of(&target.helm, chart.contents().await?, values)
        .await
        .context("Cannot read the chart's crds/; set skip_crds to leave them out")?;
    let reads = stream::iter(&crds).map(|crd| state_of(&engine.cluster, crd));
    let states: Vec<_> = reads.buffered(CONCURRENT_READS).try_collect().await?;

    let mut missing = Vec::new();
    let mut different = Vec::new();
    for (crd, state) in crds.iter().zip(states) {
        match state {
            State::Missing => missing.push(crd.clone()),
            State::Different => different.push(crd.name()),
            State::Present => {}
        }
    }
    if !different.is_empty() {
        for name in &different {
            target.task().keep_readable(name);
        }
        target.task().warn(format!(
            "{}: the cluster has these CRDs in another form than the chart's crds/, and helm changes none: {}. \
             Apply them with k8s.",
            target.id(),
            different.join(", ")
        ));
    }
    Ok(missing)
}

async fn state_of(cluster: &Cluster, crd: &Value) -> Result<State> {
    let read = async || match cluster.get(&Address::of(&Resource::crds(), crd)?).await {
        Ok(None) => Ok(State::Missing),
        Ok(Some(live)) if is_same(&comparable_spec(&live), &comparable_spec(crd)) => Ok(State::Present),
        Ok(Some(_)) => Ok(State::Different),
        // An account that RBAC confines to a namespace can still use discovery.
        Err(error) if error.is_forbidden() => {
            for kind in Resource::defined_by(crd) {
                if cluster.resolve_in(&kind.api_version, &kind.kind).await?.is_some() {
                    return Ok(State::Present);
                }
            }
            Ok(State::Missing)
        }
        Err(error) => Err(error),
    };
    read().await.with_context(|| reconcile::unreadable(crd.id()))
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

/// The CRDs that were created, and the error that kept the others from it.
pub struct Created {
    pub crds: Vec<Value>,
    pub error: Option<Error>,
}

/// Creates `crds`, and waits until their kinds are served.
pub async fn create(target: &ReleaseTarget, crds: Vec<Value>) -> Created {
    let mut created = Vec::new();
    let create_all = async {
        let Some(engine) = &target.engine else { return Ok(()) };
        for crd in &crds {
            if reconcile::crds::create(engine, crd).await? {
                created.push(crd.clone());
            }
        }
        reconcile::crds::until_served(engine, &crds).await
    };
    let advice = || format!("{}: its chart has a CRD that the cluster lacks, and skip_crds is not set", target.id());
    let error = create_all.await.with_context(advice).err();
    Created { crds: created, error }
}
