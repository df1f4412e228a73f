//! A kind whose CustomResourceDefinition is stored, and which the server does not serve yet. That takes it a moment,
//! and five seconds in a cluster with several API servers.

use std::rc::Rc;
use std::time::Duration;

use manifest::{Object, items, text};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::address::Address;
use super::client::Cluster;
use super::resource::Resource;
use crate::http::error::Result;
use crate::http::request::Request;

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The list of CRD names, as a Table. A list of metadata would bring a copy of each CRD, in its annotations. The
/// resourceVersion 0 is the server's cache, which is some milliseconds behind at most, and spares it much decoding.
const CRD_NAMES: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions?includeObject=None&resourceVersion=0";
const TABLE: &str = "application/json;as=Table;v=v1;g=meta.k8s.io";

impl Cluster {
    /// The CustomResourceDefinition of this name, such as `widgets.example.com`, if it exists and can be read. In
    /// check mode it is as earlier tasks would have left it.
    pub async fn read_crd(&self, name: &str) -> Option<Value> {
        let address = Address::new(&Resource::crds(), "", name).ok()?;
        let live = self.get(&address).await.ok().flatten();
        match self.foreseen(&address.id()) {
            Some(foreseen) if foreseen.object.is_some() && foreseen.holds_for(live.as_ref()) => foreseen.object,
            _ => live,
        }
    }

    /// The kind as soon as the server lists it; `None` if it does not by the `deadline`.
    pub async fn wait_for_kind(
        &self,
        api_version: &str,
        kind: &str,
        deadline: Instant,
    ) -> Result<Option<Rc<Resource>>> {
        loop {
            let served = self.resolve_in(api_version, kind).await?;
            if served.is_some() || Instant::now() >= deadline {
                return Ok(served);
            }
            sleep(POLL_INTERVAL).await;
        }
    }

    /// Waits for a kind that is not among those `served`, if a CRD is about to bring it. A user who may not read
    /// CRDs finds none.
    pub(super) async fn resolve_pending(
        &self,
        served: &[Rc<Resource>],
        api_version: &str,
        kind: &str,
    ) -> Result<Option<Rc<Resource>>> {
        // A typed list, such as a RoleList, is no kind of its own.
        if kind.strip_suffix("List").is_some_and(|member| served.iter().any(|resource| resource.kind == member)) {
            return Ok(None);
        }
        let is_meant = |resource: &Resource| resource.is_meant_by(api_version, kind);
        for name in self.unserved_crds(served, api_version).await {
            let Some(crd) = self.read_crd(&name).await else { continue };
            if let Some(defined) = Resource::defined_by(&crd).into_iter().find(is_meant)
                && will_be_served(&crd)
            {
                return self.wait_for_kind(&defined.api_version, kind, Instant::now() + self.policy.timeout).await;
            }
        }
        Ok(None)
    }

    /// The names of the CRDs that may be of `api_version`, and of which the server serves nothing there.
    async fn unserved_crds(&self, served: &[Rc<Resource>], api_version: &str) -> Vec<String> {
        let group = api_version.split_once('/').map(|(group, _)| group);
        // The group of a custom kind is a domain.
        if group.is_some_and(|group| !group.contains('.')) {
            return Vec::new();
        }
        let Ok(table) = self.send::<Value>(Request::get(CRD_NAMES).accept(TABLE).speculative()).await else {
            return Vec::new();
        };
        let served_names: Vec<_> = served
            .iter()
            .filter(|resource| group.is_none() || resource.api_version == api_version)
            .map(|resource| resource.crd_name())
            .collect();
        let is_of_group = |name: &str| group.is_none() || name.split_once('.').map(|(_plural, own)| own) == group;
        let names = items(&table.body["rows"]).iter().map(|row| text(&row["cells"][0]).to_owned());
        names.filter(|name| !name.is_empty() && is_of_group(name) && !served_names.contains(name)).collect()
    }
}

/// Whether the server will serve `crd`: it is not being deleted, and its names clash with no other's.
fn will_be_served(crd: &Value) -> bool {
    let is_refusal = |condition: &Value| condition["type"] == "NamesAccepted" && condition["status"] == "False";
    !crd.is_terminating() && !items(&crd["status"]["conditions"]).iter().any(is_refusal)
}
