//! Looks after a chart's `crds/`, of which helm knows only at an install, and then only whether each name is taken.

use anyhow::{Context, Error, Result};
use cluster::{Address, Cluster, Resource};
use futures::{StreamExt, TryStreamExt, stream};
use manifest::{Object, items};
use serde_json::{Value, json};

use super::render::Renderer;
use super::site::Site;
use crate::chart;
use crate::values::{Values, is_same};

const READS_AT_ONCE: usize = 8;
/// In a schema, these mean something also when they are zero.
const KEPT_IF_BLANK: [&str; 3] = ["default", "minimum", "maximum"];

#[derive(PartialEq)]
enum State {
    Missing,
    Other,
    /// It is the same, as far as the account may know.
    Present,
}

/// The chart's CRDs that the cluster lacks. Those that it has in another form get a warning.
pub async fn missing(renderer: &Renderer<'_>, values: &Values) -> Result<Vec<Value>> {
    let Renderer { site, wanted, offer } = renderer;
    let Some(engine) = &site.engine else { return Ok(Vec::new()) };
    if wanted.rollout.skip_crds {
        return Ok(Vec::new());
    }
    let crds = chart::crds::of(&site.helm, offer.contents().await?, values)
        .await
        .context("Cannot read the chart's crds/; set skip_crds to leave them out")?;
    let reads = stream::iter(&crds).map(|crd| state_of(&engine.cluster, crd));
    let states: Vec<_> = reads.buffered(READS_AT_ONCE).try_collect().await?;
    let in_state = |state: State| crds.iter().zip(&states).filter(move |(_, own)| **own == state).map(|(crd, _)| crd);

    let others: Vec<_> = in_state(State::Other).map(Object::name).collect();
    if !others.is_empty() {
        others.iter().for_each(|name| site.task().keep_readable(name));
        site.task().warn(format!(
            "{}: the cluster has these CRDs in another form than the chart's crds/, and helm changes none: {}. \
             Apply them with k8s.",
            site.id(),
            others.join(", ")
        ));
    }
    Ok(in_state(State::Missing).cloned().collect())
}

async fn state_of(cluster: &Cluster, crd: &Value) -> Result<State> {
    let read = async || match cluster.get(&Address::of(&Resource::crds(), crd)?).await {
        Ok(None) => Ok(State::Missing),
        Ok(Some(live)) => Ok(if is_same(&essence(&live), &essence(crd)) { State::Present } else { State::Other }),
        // An account that is bound to a namespace can still see which kinds there are.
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

/// What decides which objects a CRD takes. The server fills in more names, and an operator the way of conversion.
fn essence(crd: &Value) -> Value {
    let spec = &crd["spec"];
    without_blanks(&json!([spec["scope"], spec["names"]["kind"], spec["names"]["shortNames"], spec["versions"]]))
}

/// The server drops a field that has its type's zero value.
fn without_blanks(value: &Value) -> Value {
    match value {
        Value::Array(_) => items(value).iter().map(without_blanks).collect(),
        Value::Object(members) => {
            let blanks = [json!(false), json!(0), json!(""), json!([])];
            let is_kept = |key: &str, member: &Value| KEPT_IF_BLANK.contains(&key) || !blanks.contains(member);
            let kept = members.iter().filter(|(key, member)| !member.is_null() && is_kept(key, member));
            kept.map(|(key, member)| (key.clone(), without_blanks(member))).collect()
        }
        scalar => scalar.clone(),
    }
}

/// The CRDs that were created, and why the others were not.
pub struct Created {
    pub crds: Vec<Value>,
    pub error: Option<Error>,
}

/// Creates `crds`, and waits until their kinds are served.
pub async fn create(site: &Site, crds: Vec<Value>) -> Created {
    let mut created = Vec::new();
    let create_all = async {
        let Some(engine) = &site.engine else { return Ok(()) };
        for crd in &crds {
            if reconcile::crds::create(engine, crd).await? {
                created.push(crd.clone());
            }
        }
        reconcile::crds::until_served(engine, &crds).await
    };
    let advice = || format!("{}: its chart has a CRD that the cluster lacks, and skip_crds is not set", site.id());
    let error = create_all.await.with_context(advice).err();
    Created { crds: created, error }
}
