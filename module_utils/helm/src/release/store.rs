//! Reads the revisions of a release from helm's storage: one Secret or ConfigMap for each, found by its labels.

use std::rc::Rc;

use anyhow::{Context, Error, Result};
use cluster::{Cluster, Collection, Detail, Query, Resource, Selectors};
use manifest::text;
use reconcile::Engine;
use serde_json::{Value, json};

use super::listing::{ReleaseRow, rows_in};
use super::stamp::{self, Label, Stamp};
use super::stored::Release;
use super::target::ReleaseTarget;
use crate::command::Command;
use crate::error::{ErrorKind, HelmError, unreachable};
use crate::program::OtherCluster;

const LONGEST_LABEL: usize = 63;
/// The most revisions that the first request fetches. Each holds the whole chart, and so may be large.
const MOST_CANDIDATES: u32 = 3;

impl ReleaseTarget {
    /// The newest revision, in whatever state.
    pub async fn newest(&self) -> Result<Option<Release>> {
        let Some((cluster, resource)) = self.store() else { return self.newest_by_helm().await };
        let Some((collection, selectors)) = self.select_revisions(&resource, ",status!=superseded")? else {
            return Ok(None);
        };
        // Mostly this finds the deployed revision alone, and is the task's only request.
        let first = cluster.read_first(&collection, &selectors, MOST_CANDIDATES).await;
        let (candidates, is_complete) = first.map_err(|error| self.read_error(error))?;
        match candidates.into_iter().max_by_key(revision_of) {
            Some(newest) if is_complete && newest["metadata"]["labels"]["status"] == "deployed" => {
                self.decode(newest).map(Some)
            }
            // The newest revision may be one that the first request has left out.
            _ => self.newest_among("").await,
        }
    }

    /// Checks a finding that there is no release. It fails if helm is a wrapper that leads to another cluster, where
    /// the release may well be.
    pub async fn confirm_absence(&self) -> Result<()> {
        if !self.helm.may_be_wrapper() || self.store().is_none() {
            return Ok(());
        }
        // Any call shows where the wrapper leads. That it finds no release either is expected.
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

    /// The revision that helm is writing.
    pub(super) async fn newest_pending(&self) -> Result<Option<Release>> {
        self.newest_among(",status in (pending-install,pending-upgrade,pending-rollback)").await
    }

    /// The values of `release` over the defaults of its chart.
    pub async fn all_values(&self, release: &Release) -> Result<Value> {
        if self.store().is_some() {
            return Ok(release.all_values());
        }
        let command = self.command("get values").flag("all").flag("output=json");
        serde_json::from_str(&self.helm.run(command).await?.stdout).ok().context("helm printed no values")
    }

    /// Labels the revision with `stamp`, unless it has that one. A stamp only saves work, so a failure is ignored.
    pub(super) async fn put_stamp(&self, release: &Release, stamp: Stamp) {
        let Some(engine) = &self.engine else { return };
        let Some((_, resource)) = self.store() else { return };
        let patch = json!({"metadata": {"labels": {stamp::LABEL: stamp.to_string()}}});
        if !self.task().check_mode && release.label != Label::Stamp(stamp) {
            let _ = reconcile::managed::patch_as_read(engine, &resource, &release.storage_object, patch).await;
        }
    }

    /// [`storage_of`] this release.
    pub(super) fn store(&self) -> Option<(&Cluster, Rc<Resource>)> {
        storage_of(self.engine.as_deref())
    }

    /// The collection and the selector of the release's revisions. `requirements` is appended to the selector, and so
    /// begins with a comma unless it is empty. `None` if no release can have this name.
    pub(super) fn select_revisions(
        &self,
        resource: &Rc<Resource>,
        requirements: &str,
    ) -> Result<Option<(Collection, Selectors)>> {
        // The name goes into a label selector, where a comma or a space in it would change the meaning.
        let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-._".contains(letter);
        let has_valid_ends = self.name.trim_matches(['-', '.', '_']) == self.name;
        if self.name.len() > LONGEST_LABEL || !self.name.chars().all(is_allowed) || !has_valid_ends {
            return Ok(None);
        }
        let collection = Collection::in_namespace(resource, &self.namespace).map_err(|error| self.read_error(error))?;
        let selectors =
            Selectors { labels: Some(format!("owner=helm,name={}{requirements}", self.name)), fields: None };
        Ok(Some((collection, selectors)))
    }

    /// The newest revision that meets `requirements`. It is chosen by metadata alone, and only that one is fetched
    /// whole.
    async fn newest_among(&self, requirements: &str) -> Result<Option<Release>> {
        let metadata = self.list(requirements, Detail::Metadata).await?;
        let Some(revision) = metadata.iter().filter_map(revision_of).max() else { return Ok(None) };
        self.revision(revision).await
    }

    /// The revision of this number, unless it is no longer kept.
    pub(super) async fn revision(&self, revision: u64) -> Result<Option<Release>> {
        if self.store().is_none() {
            return self.status_by_helm(self.command("status").option("revision", revision)).await;
        }
        // This is a list too, since helm reads a release's history by `list`, and RBAC may allow the account no `get`.
        let found = self.list(&format!(",version={revision}"), Detail::Whole).await?.pop();
        found.map(|object| self.decode(object)).transpose()
    }

    async fn list(&self, requirements: &str, detail: Detail) -> Result<Vec<Value>> {
        let Some((cluster, resource)) = self.store() else { return Ok(Vec::new()) };
        let Some((collection, selectors)) = self.select_revisions(&resource, requirements)? else {
            return Ok(Vec::new());
        };
        let listed = cluster.read_raw(&Query::Matching(collection, selectors), detail).await;
        listed.and_then(|texts| cluster.parse_all(texts)).map_err(|error| self.read_error(error))
    }

    fn decode(&self, object: Value) -> Result<Release> {
        Release::from_object(object).with_context(|| format!("{}: Failed to read it", self.id()))
    }

    pub(super) fn read_error(&self, error: cluster::Error) -> Error {
        read_error(error, format!("{}: Failed to read it", self.id()))
    }

    /// Asks helm for the newest revision, where [`Self::store`] is `None`.
    async fn newest_by_helm(&self) -> Result<Option<Release>> {
        let Some(release) = self.status_by_helm(self.command("status")).await? else { return Ok(None) };
        // `status` leaves the chart out.
        let list = Command::new("list").option("namespace", &self.namespace).flag("output=json");
        let list = list.option("filter", format!("^{}$", regex::escape(&self.name)));
        let list = list.flag_if(self.helm.version().await?.has_list_all(), "all");
        let rows: Option<Vec<ReleaseRow>> = rows_in(&self.helm.run(list).await?.stdout);
        let row = rows.and_then(|rows| rows.into_iter().next()).context("helm list printed no release")?;
        Ok(Some(release.with_chart(&row.chart, &row.app_version)))
    }

    /// The revision that `command`, a `status`, prints.
    async fn status_by_helm(&self, command: Command) -> Result<Option<Release>> {
        match self.helm.run(command.flag("output=json")).await {
            Err(error) if HelmError::is(&error, ErrorKind::ReleaseNotFound) => Ok(None),
            other => Release::from_output(&other?.stdout).context("helm status").map(Some),
        }
    }
}

/// The cluster and the kind in which helm keeps the revisions. `None` where only helm can read them: with the driver
/// `sql` or `memory`, or behind a wrapper.
pub fn storage_of(engine: Option<&Engine>) -> Option<(&Cluster, Rc<Resource>)> {
    let resource = match std::env::var("HELM_DRIVER").unwrap_or_default().as_str() {
        "" | "secret" | "secrets" => Resource::secrets(),
        "configmap" | "configmaps" => Resource::config_maps(),
        _ => return None,
    };
    Some((&engine?.cluster, resource))
}

/// The error of a failed read, under helm's heading if the cluster was not reached or did not let the user in.
pub fn read_error(error: cluster::Error, context: String) -> Error {
    let is_unreachable = error.status.is_none() || error.is(401) || error.is_transient();
    let error = Error::new(error).context(context);
    if is_unreachable { unreachable(error) } else { error }
}

fn revision_of(object: &Value) -> Option<u64> {
    text(&object["metadata"]["labels"]["version"]).parse().ok()
}
