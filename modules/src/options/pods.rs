//! The options by which a task names its Pods, and the Pods that they stand for.

use anyhow::{Context, Result, ensure};
use cluster::Cluster;
use manifest::selector::Selector;
use pods::{Owner, PodChoice, PodSelector};
use reconcile::preview::WantedPods;
use reconcile::select::KindRef;
use reconcile::{Access, unreadable};
use schemars::JsonSchema;
use serde::Deserialize;
use task::Task;

use super::empty::{check_entries, selector_for_writing};
use super::object::ApiVersion;

#[derive(Deserialize, JsonSchema)]
pub struct PodOptions {
    #[serde(flatten)]
    api: ApiVersion,
    /// The Pod's name.
    #[schemars(extend("x-excludes" = ["name", "label_selectors"]))]
    pod: Option<String>,
    /// The kind of the object that `name` names: a Pod, or any kind that selects Pods, such as a Deployment.
    #[schemars(extend("default" = "Pod"))]
    kind: String,
    /// The object's name. Of a workload's own Pods, the one that has been ready for longest is taken.
    #[schemars(extend("x-empty" = "refuse", "x-excludes" = ["label_selectors"]))]
    name: Option<String>,
    /// Take a ready Pod whose labels match all of these.
    label_selectors: Option<Vec<String>>,
}

/// The option by which a task names its Pod.
pub enum PodOption {
    /// `pod`, which is kubernetes.core's.
    Pod(String),
    /// `name`, with `kind`.
    Object(String),
    /// `label_selectors`.
    Labels(Selector),
}

impl PodOption {
    /// The Pods to look for among what earlier tasks in check mode would have brought.
    pub fn wanted(&self) -> WantedPods<'_> {
        match self {
            Self::Pod(name) | Self::Object(name) => WantedPods::Named(name),
            Self::Labels(selector) => WantedPods::Matching(Some(selector)),
        }
    }
}

impl PodOptions {
    /// The option that the task gives; `None` if it gives none.
    pub fn option(&self, task: &Task) -> Result<Option<PodOption>> {
        let selectors = self.label_selectors.as_deref().unwrap_or_default();
        let selector = selector_for_writing(selectors)?;
        check_entries("label_selectors", selectors, Access::Write, task)?;
        ensure!(
            self.name.is_some() || self.kind.eq_ignore_ascii_case("Pod"),
            "kind {} needs a name; pod and label_selectors choose among Pods",
            self.kind
        );
        Ok(match (&self.pod, &self.name) {
            (Some(pod), _) => Some(PodOption::Pod(pod.clone())),
            (None, Some(name)) => Some(PodOption::Object(name.clone())),
            (None, None) => selector.map(PodOption::Labels),
        })
    }

    /// Whether `kind` names a Service.
    pub fn names_service(&self) -> bool {
        ["service", "services", "svc"].iter().any(|name| self.kind.eq_ignore_ascii_case(name))
            && self.api.api_version == "v1"
    }

    /// The Pods that `option` stands for.
    pub async fn choice(&self, cluster: &Cluster, namespace: &str, option: PodOption) -> Result<PodChoice> {
        match option {
            PodOption::Pod(pod) => Ok(PodChoice::Named(pod)),
            PodOption::Object(name) => {
                pods_of(cluster, &self.api.kind_ref(&self.kind, Some(namespace.into())), name).await
            }
            PodOption::Labels(selector) => Ok(PodChoice::Matching(PodSelector { selector, owner: None })),
        }
    }
}

/// The Pod of this name, or the Pods that the object of this kind and name selects.
pub async fn pods_of(cluster: &Cluster, kind: &KindRef, name: String) -> Result<PodChoice> {
    // A Pod in its usual spelling needs no discovery.
    if kind.api_version == "v1" && kind.kind == "Pod" {
        return Ok(PodChoice::Named(name));
    }
    let address = kind.object(cluster, &name).await?;
    if address.collection().resource().is("", "Pod") {
        return Ok(PodChoice::Named(name));
    }
    let id = address.id();
    let found = cluster.get(&address).await.with_context(|| unreadable(&id))?;
    let owner = found.with_context(|| format!("{id} not found."))?;
    let selector = Selector::of_pods_of(&owner).with_context(|| id.clone())?;
    let selector = selector.with_context(|| format!("{id} is no Pod, and selects no Pods"))?;
    Ok(PodChoice::Matching(PodSelector { selector, owner: Some(Owner::new(address, owner)) }))
}
