//! Reads what a drain decides by: the Pods of a node, their DaemonSets and their disruption budgets.

use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::{Context, Result};
use cluster::{Address, Collection, Query, Resource, Selectors};
use futures::{StreamExt, stream};
use manifest::Object;
use manifest::selector::Selector;
use plan::drain::{DaemonSets, DrainPolicy, daemon_sets_of, over_budget};
use serde_json::Value;

use super::scheduling::Node;
use crate::engine::unreadable;

/// How many requests of a drain are under way at a time.
pub const AT_ONCE: usize = 16;

impl Node<'_> {
    /// The query for the node's Pods, in all namespaces.
    pub(super) fn pods_query(&self, selector: Option<&Selector>) -> Query {
        let fields = Some(format!("spec.nodeName={}", self.name()));
        Query::Matching(
            Collection::everywhere(&Resource::pods()),
            Selectors { fields, ..Selectors::by_labels(selector) },
        )
    }

    pub(super) async fn pods(&self, selector: Option<&Selector>) -> Result<Vec<Value>> {
        let pods = self.engine.cluster.read(&self.pods_query(selector)).await;
        pods.with_context(|| format!("Node {}: Failed to list its Pods", self.name()))
    }

    /// The Pods among `pods` that are to be removed. Fails if `policy` lets one of them stop the drain.
    pub(super) async fn removable(&self, pods: Vec<Value>, policy: DrainPolicy) -> Result<Vec<Value>> {
        let sorted = async {
            let gone = self.missing(daemon_sets_of(&pods)?, policy).await?;
            policy.plan(pods, &gone)
        };
        let sorted = sorted.await.with_context(|| format!("Node {}", self.name()))?;
        if !sorted.mirrors.is_empty() {
            self.engine.task.warn(format!("cannot delete mirror Pods using API server: {}.", sorted.mirrors.join(",")));
        }
        Ok(sorted.to_remove)
    }

    /// The DaemonSets among `daemon_sets` that do not exist. One that the account may not read counts as existing.
    async fn missing(&self, daemon_sets: DaemonSets, policy: DrainPolicy) -> Result<DaemonSets> {
        let resource = builtin("apps/v1", "DaemonSet")?;
        let look_up = async |(namespace, name): (String, String)| {
            let address = Address::new(&resource, &namespace, &name)?;
            match self.engine.cluster.get(&address).await {
                Err(error) if error.is(403) => {
                    if policy.force {
                        let id = address.id();
                        self.engine.task.warn(format!("{id} may not be read, so it is taken to exist despite force."));
                    }
                    anyhow::Ok(None)
                }
                Err(error) => Err(error).with_context(|| unreadable(address.id())),
                Ok(Some(_)) => Ok(None),
                Ok(None) => Ok(Some((namespace, name))),
            }
        };
        let answers: Vec<_> = stream::iter(daemon_sets).map(look_up).buffered(AT_ONCE).collect().await;
        answers.into_iter().filter_map(Result::transpose).collect()
    }

    /// The Pods among `pods` for which a budget has no room once the others are evicted, each with the budget's name.
    /// A dry run uses no budget up, so the server accepts them all.
    pub(super) async fn beyond_budgets<'p>(&self, pods: &[&'p Value]) -> Result<Vec<(&'p Value, String)>> {
        let resource = builtin("policy/v1", "PodDisruptionBudget")?;
        // A budget covers one namespace, and the dry run has judged a Pod that is alone in its own.
        let mut seen = BTreeSet::new();
        let shared: BTreeSet<_> = pods.iter().map(|pod| pod.namespace()).filter(|name| !seen.insert(*name)).collect();
        let mut beyond = Vec::new();
        for namespace in shared {
            let query = Query::Matching(Collection::in_namespace(&resource, namespace)?, Selectors::default());
            let budgets = self.engine.cluster.read(&query).await.unwrap_or_else(|error| {
                let doubt = format!("The disruption budgets in {namespace} may not allow all of the evictions");
                self.engine.task.warn(format!("{doubt}, and cannot be read: {error}"));
                Vec::new()
            });
            for budget in &budgets {
                beyond.extend(over_budget(budget, pods)?.into_iter().map(|pod| (pod, budget.name().to_owned())));
            }
        }
        Ok(beyond)
    }
}

/// A built-in kind, which needs no discovery.
fn builtin(api_version: &str, kind: &str) -> Result<Rc<Resource>> {
    Resource::builtin_named(api_version, kind).with_context(|| format!("{api_version} has no built-in kind {kind}"))
}
