//! Reads the revisions of a release from where helm keeps them.

use std::rc::Rc;

use anyhow::{Context, Result};
use cluster::{Cluster, Collection, Query, Resource, Selectors};
use manifest::{Object, text};
use serde_json::{Value, json};

use super::site::Site;
use super::stored::Release;
use crate::command::HelmError;

const LONGEST_LABEL: usize = 63;

impl Site {
    /// The newest revision, in whatever state.
    pub async fn newest(&self) -> Result<Option<Release>> {
        let Some((cluster, resource)) = self.store() else { return self.newest_by_helm().await };
        // Each revision holds the whole chart, so the old ones are fetched only where they may matter.
        match self.newest_among(cluster, &resource, ",status!=superseded").await? {
            Some(release) if release.status() == "deployed" => Ok(Some(release)),
            Some(_) | None => self.newest_among(cluster, &resource, "").await,
        }
    }

    /// The newest revision that a later one has replaced.
    pub async fn newest_superseded(&self) -> Result<Option<Release>> {
        let (cluster, resource) =
            self.store().context("superseded revisions are read only from Secrets and ConfigMaps")?;
        self.newest_among(cluster, &resource, ",status=superseded").await
    }

    /// The revision that is being installed or upgraded to.
    pub(super) async fn rolling_out(&self) -> Result<Option<Release>> {
        let Some((cluster, resource)) = self.store() else { return Ok(None) };
        self.newest_among(cluster, &resource, ",status in (pending-install,pending-upgrade)").await
    }

    /// The values of `release` over the defaults of its chart.
    pub async fn all_values(&self, release: &Release) -> Result<Value> {
        if self.store().is_some() {
            return Ok(release.all_values());
        }
        let command = self.command("get values")?.flag("all").flag("output=json");
        serde_json::from_str(&self.helm.run(command).await?.stdout).ok().context("helm printed no values")
    }

    /// `None` where helm alone can read it, as from a database.
    pub(super) fn store(&self) -> Option<(&Cluster, Rc<Resource>)> {
        let resource = match std::env::var("HELM_DRIVER").unwrap_or_default().as_str() {
            "" | "secret" | "secrets" => Resource::secrets(),
            "configmap" | "configmaps" => Resource::config_maps(),
            _ => return None,
        };
        Some((&self.engine.as_ref()?.cluster, resource))
    }

    async fn newest_among(&self, cluster: &Cluster, resource: &Rc<Resource>, more: &str) -> Result<Option<Release>> {
        // The name goes into a selector. One that no label can hold is no release's.
        let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-._".contains(letter);
        let has_plain_ends = self.name.trim_matches(['-', '.', '_']) == self.name;
        if self.name.len() > LONGEST_LABEL || !self.name.chars().all(is_allowed) || !has_plain_ends {
            return Ok(None);
        }
        let read = async {
            let selectors = Selectors { labels: Some(format!("owner=helm,name={}{more}", self.name)), fields: None };
            let query = Query::Matching(Collection::in_namespace(resource, &self.namespace)?, selectors);
            let revision = |object: &Value| text(&object["metadata"]["labels"]["version"]).parse::<u64>().ok();
            let listed = cluster.read(&query).await?;
            listed.iter().max_by_key(|object| revision(object)).map(Release::from_object).transpose()
        };
        read.await.with_context(|| format!("{}: Failed to read it", self.id()))
    }

    async fn newest_by_helm(&self) -> Result<Option<Release>> {
        let printed = match self.helm.run(self.command("status")?.flag("output=json")).await {
            Err(error) if HelmError::says(&error, &["release: not found"]) => return Ok(None),
            other => other?.stdout,
        };
        let mut release = Release::from_json(printed.as_bytes()).context("helm status")?;
        // `status` leaves the chart out.
        let printed = self.helm.run(self.command("get metadata")?.flag("output=json")).await?.stdout;
        let about: Value = serde_json::from_str(&printed).ok().context("helm printed no metadata")?;
        let metadata = json!({"name": about["chart"], "version": about["version"], "appVersion": about["appVersion"]});
        release.record.mapping_at(&[]).insert("chart".into(), json!({"metadata": metadata}));
        Ok(Some(release))
    }
}
