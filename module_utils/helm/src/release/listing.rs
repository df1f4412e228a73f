//! Lists the releases of a namespace or a cluster, and the revisions of one release.
//!
//! Each revision holds its whole chart, so they are read a few at a time, and only a row of each is kept.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use cluster::{Collection, Selectors};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use task::Task;

use super::store::{read_error, storage_of};
use super::stored::Release;
use super::target::{ReleaseTarget, Releases};
use crate::command::Command;
use crate::error::{ErrorKind, HelmError};

/// A revision has at most 1 MB, which bounds the memory for a page.
const PAGE_SIZE: u32 = 50;

/// A release, as `helm list --output json` has it.
#[derive(Deserialize)]
pub struct ReleaseRow {
    /// The release's name.
    pub name: String,
    /// The release's namespace.
    pub namespace: String,
    /// The number of the revision.
    pub revision: String,
    /// The status of the revision.
    pub status: String,
    /// The chart's name and version.
    pub chart: String,
    /// The version of the application in the chart.
    pub app_version: String,
    /// When the revision was deployed, as Go prints a time.
    pub updated: String,
}

impl From<&Release> for ReleaseRow {
    fn from(release: &Release) -> Self {
        Self {
            name: release.name().into(),
            namespace: release.namespace().into(),
            revision: release.revision().to_string(),
            status: release.status().into(),
            chart: release.chart(),
            app_version: release.app_version().into(),
            updated: release.updated(),
        }
    }
}

/// A revision, as `helm history --output json` has it.
#[derive(Deserialize)]
pub struct RevisionRow {
    /// The number of the revision.
    pub revision: u64,
    /// The status of the revision.
    pub status: String,
    /// The chart's name and version.
    pub chart: String,
    /// The version of the application in the chart.
    pub app_version: String,
    /// When the revision was deployed, in RFC 3339.
    #[serde(default)]
    pub updated: String,
    /// helm's words for how the revision came about, or for why it failed.
    pub description: String,
}

/// Which revision of each release a listing gives.
#[derive(Clone, Copy, PartialEq)]
pub enum Listed {
    /// The newest revision.
    Newest,
    /// The newest revision that a later one has replaced.
    Superseded,
}

impl Releases {
    /// A row for each release, sorted by name and namespace.
    pub async fn list(&self, all_namespaces: bool, listed: Listed) -> Result<Vec<ReleaseRow>> {
        let Some((cluster, resource)) = storage_of(self.engine.as_deref()) else {
            return self.list_by_helm(all_namespaces, listed).await;
        };
        let failed = |error| read_error(error, "Failed to list the releases".into());
        let collection = if all_namespaces {
            Collection::everywhere(&resource)
        } else {
            Collection::in_namespace(&resource, &self.namespace).map_err(failed)?
        };
        let labels = match listed {
            Listed::Newest => "owner=helm,status!=superseded",
            Listed::Superseded => "owner=helm,status=superseded",
        };
        let mut newest = BTreeMap::<(String, String), (u64, ReleaseRow)>::new();
        let mut take = |page: Vec<Value>| {
            for release in decode_all(page, &self.helm.task) {
                let key = (release.name().to_owned(), release.namespace().to_owned());
                if newest.get(&key).is_none_or(|(revision, _)| *revision < release.revision()) {
                    newest.insert(key, (release.revision(), ReleaseRow::from(&release)));
                }
            }
        };
        let selectors = Selectors { labels: Some(labels.into()), fields: None };
        cluster.read_in_pages(&collection, &selectors, PAGE_SIZE, &mut take).await.map_err(failed)?;
        Ok(newest.into_values().map(|(_, row)| row).collect())
    }

    async fn list_by_helm(&self, all_namespaces: bool, listed: Listed) -> Result<Vec<ReleaseRow>> {
        let command = Command::new("list")
            .option("namespace", &self.namespace)
            .flag_if(all_namespaces, "all-namespaces")
            .flag_if(listed == Listed::Superseded, "superseded")
            .flag_if(listed == Listed::Newest && self.helm.version().await?.has_list_all(), "all")
            // By default helm stops at 256. Its 0 means no limit only in some versions.
            .option("max", i32::MAX)
            .flag("output=json");
        rows_in(&self.helm.run(command).await?.stdout).context("helm list printed no releases")
    }
}

impl ReleaseTarget {
    /// The revisions that are kept, the oldest first.
    pub async fn history(&self) -> Result<Vec<RevisionRow>> {
        let Some((cluster, resource)) = self.store() else { return self.history_by_helm().await };
        let Some((collection, selectors)) = self.select_revisions(&resource, "")? else { return Ok(Vec::new()) };
        let mut rows = Vec::new();
        let mut take = |page: Vec<Value>| {
            for release in decode_all(page, self.task()) {
                rows.push(RevisionRow {
                    revision: release.revision(),
                    status: release.status().into(),
                    chart: release.chart(),
                    app_version: release.app_version().into(),
                    updated: release.deployed_at().into(),
                    description: release.description().into(),
                });
            }
        };
        let read = cluster.read_in_pages(&collection, &selectors, PAGE_SIZE, &mut take).await;
        read.map_err(|error| self.read_error(error))?;
        rows.sort_by_key(|row| row.revision);
        Ok(rows)
    }

    async fn history_by_helm(&self) -> Result<Vec<RevisionRow>> {
        match self.helm.run(self.command("history").option("max", i32::MAX).flag("output=json")).await {
            Err(error) if HelmError::is(&error, ErrorKind::ReleaseNotFound) => Ok(Vec::new()),
            other => rows_in(&other?.stdout).context("helm history printed no revisions"),
        }
    }
}

/// The revisions in the storage objects of one page. As in helm, one that is damaged does not hide the others.
fn decode_all(page: Vec<Value>, task: &Task) -> impl Iterator<Item = Release> {
    page.into_iter().filter_map(|object| {
        Release::from_object(object).inspect_err(|error| task.warn(format!("{error:#}, and is left out."))).ok()
    })
}

/// The rows that helm has printed as JSON. That is one line, and a wrapper may print a banner first.
pub fn rows_in<Row: DeserializeOwned>(printed: &str) -> Option<Vec<Row>> {
    serde_json::from_str(printed.lines().last()?).ok()
}
