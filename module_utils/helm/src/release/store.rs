//! Reads the revisions of a release from where helm keeps them.

use std::rc::Rc;

use anyhow::{Context, Error, Result};
use cluster::{Cluster, Collection, Detail, Query, Resource, Selectors};
use manifest::{items, text};
use serde_json::Value;

use super::site::Site;
use super::stamp::{self, Label, Stamp};
use super::stored::Release;
use crate::command::Command;
use crate::connection::OtherCluster;
use crate::error::{HelmError, unreachable};

const LONGEST_LABEL: usize = 63;
/// Each revision holds the whole chart, so no more than these are fetched to choose from.
const MOST_CANDIDATES: u32 = 3;

impl Site {
    /// The newest revision, in whatever state.
    pub async fn newest(&self) -> Result<Option<Release>> {
        let Some((cluster, resource)) = self.store() else { return self.newest_by_helm().await };
        let Some((collection, selectors)) = self.revisions(&resource, ",status!=superseded")? else { return Ok(None) };
        // Mostly this finds the deployed revision alone, and is the task's only request.
        let first = cluster.read_first(&collection, &selectors, MOST_CANDIDATES).await;
        let (candidates, are_all) = first.map_err(|error| self.unreadable(error))?;
        match candidates.into_iter().max_by_key(revision_of) {
            Some(newest) if are_all && newest["metadata"]["labels"]["status"] == "deployed" => {
                self.open(newest).map(Some)
            }
            _ => self.newest_among("").await,
        }
    }

    /// For a task that has found no release and would end there. It fails if helm is a wrapper that leads to another
    /// cluster, where the release may well be.
    pub async fn confirm_absence(&self) -> Result<()> {
        if !self.helm.is_chosen() || self.store().is_none() {
            return Ok(());
        }
        match self.helm.run(self.command("status")).await {
            Err(error) if error.is::<OtherCluster>() => Err(error),
            Ok(_) | Err(_) => Ok(()),
        }
    }

    /// The newest revision that a later one has replaced.
    pub async fn newest_superseded(&self) -> Result<Option<Release>> {
        self.store().context("superseded revisions are read only from Secrets and ConfigMaps")?;
        self.newest_among(",status=superseded").await
    }

    /// The revision that is being installed or upgraded to.
    pub(super) async fn rolling_out(&self) -> Result<Option<Release>> {
        self.newest_among(",status in (pending-install,pending-upgrade)").await
    }

    /// The values of `release` over the defaults of its chart.
    pub async fn all_values(&self, release: &Release) -> Result<Value> {
        if self.store().is_some() {
            return Ok(release.all_values());
        }
        let command = self.command("get values").flag("all").flag("output=json");
        serde_json::from_str(&self.helm.run(command).await?.stdout).ok().context("helm printed no values")
    }

    /// Labels the revision, unless it has that stamp. A stamp only saves work, so it is no fault if this fails.
    pub(super) async fn put_stamp(&self, release: &Release, stamp: Stamp) {
        let (Some(engine), Some((_, resource))) = (&self.engine, self.store()) else { return };
        let label = stamp.to_string();
        if !self.task().check_mode && release.label != Label::Stamp(stamp) {
            let _ = reconcile::label::set(engine, &resource, &release.holder, stamp::LABEL, &label).await;
        }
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

    /// Where the revisions are that also meet the requirements in `more`. `None` if the name can be no release's.
    fn revisions(&self, resource: &Rc<Resource>, more: &str) -> Result<Option<(Collection, Selectors)>> {
        // The name goes into a selector.
        let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-._".contains(letter);
        let has_plain_ends = self.name.trim_matches(['-', '.', '_']) == self.name;
        if self.name.len() > LONGEST_LABEL || !self.name.chars().all(is_allowed) || !has_plain_ends {
            return Ok(None);
        }
        let collection = Collection::in_namespace(resource, &self.namespace).map_err(|error| self.unreadable(error))?;
        let selectors = Selectors { labels: Some(format!("owner=helm,name={}{more}", self.name)), fields: None };
        Ok(Some((collection, selectors)))
    }

    /// Chooses by the labels, and then fetches that one revision.
    async fn newest_among(&self, more: &str) -> Result<Option<Release>> {
        let Some(revision) = self.list(more, Detail::Metadata).await?.iter().filter_map(revision_of).max() else {
            return Ok(None);
        };
        // By a list again, which is all that helm needs the right to.
        let found = self.list(&format!(",version={revision}"), Detail::Whole).await?.pop();
        found.map(|object| self.open(object)).transpose()
    }

    async fn list(&self, more: &str, detail: Detail) -> Result<Vec<Value>> {
        let Some((cluster, resource)) = self.store() else { return Ok(Vec::new()) };
        let Some((collection, selectors)) = self.revisions(&resource, more)? else { return Ok(Vec::new()) };
        let listed = cluster.read_raw(&Query::Matching(collection, selectors), detail).await;
        listed.and_then(|texts| cluster.parse_all(texts)).map_err(|error| self.unreadable(error))
    }

    fn open(&self, object: Value) -> Result<Release> {
        Release::from_object(object).with_context(|| format!("{}: Failed to read it", self.id()))
    }

    fn unreadable(&self, error: cluster::Error) -> Error {
        let is_unreachable = error.status.is_none() || error.is(401) || error.is_transient();
        let error = Error::new(error).context(format!("{}: Failed to read it", self.id()));
        if is_unreachable { unreachable(error) } else { error }
    }

    async fn newest_by_helm(&self) -> Result<Option<Release>> {
        let printed = match self.helm.run(self.command("status").flag("output=json")).await {
            Err(error) if HelmError::says(&error, &["release: not found"]) => return Ok(None),
            other => other?.stdout,
        };
        let release = Release::from_output(&printed).context("helm status")?;
        // `status` leaves the chart out.
        let list = Command::new("list").option("namespace", &self.namespace).flag("output=json");
        let list = list.option("filter", format!("^{}$", regex::escape(&self.name)));
        let printed = self.helm.run(self.helm.version().await?.list_every_state(list)).await?.stdout;
        let rows: Value = serde_json::from_str(printed.lines().last().unwrap_or_default()).unwrap_or_default();
        let row = items(&rows).first().context("helm list printed no release")?;
        Ok(Some(release.with_chart(text(&row["chart"]), text(&row["app_version"]))))
    }
}

fn revision_of(object: &Value) -> Option<u64> {
    text(&object["metadata"]["labels"]["version"]).parse().ok()
}
