//! One revision of a release, in the form in which helm stores it and prints a dry run.

use std::cell::OnceCell;
use std::io::Read;

use anyhow::{Context, Result, ensure};
use base64::prelude::*;
use flate2::read::GzDecoder;
use jiff::tz::TimeZone;
use manifest::{Object, items, text};
use serde::Deserialize;
use serde_json::{Value, json};
use task::Task;

use super::documents::{self, Document};
use super::go_time::as_go_prints;
use super::stamp::{self, Label};
use crate::chart::is_gzip;
use crate::values::over_defaults;

const LARGEST_MB: u64 = 256;

/// One revision of a release.
pub struct Release {
    summary: Summary,
    /// Its whole record, of which most is the chart and the manifest. An unchanged task needs neither.
    json: Vec<u8>,
    record: OnceCell<Value>,
    /// What our label says of it.
    pub(super) label: Label,
    /// The Secret or the ConfigMap that holds it, without the data.
    pub(super) holder: Value,
}

#[derive(Deserialize)]
struct Summary {
    #[serde(default)]
    name: String,
    #[serde(default)]
    namespace: String,
    version: u64,
    info: Info,
    #[serde(default)]
    config: Value,
    #[serde(default)]
    chart: Option<ChartSummary>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info {
    status: String,
    last_deployed: Value,
    description: String,
    notes: String,
}

#[derive(Deserialize)]
struct ChartSummary {
    #[serde(default)]
    metadata: Value,
}

impl Release {
    /// From the Secret or the ConfigMap that holds it.
    pub(super) fn from_object(mut holder: Value) -> Result<Self> {
        let data = holder.remove_at(&["data"]).unwrap_or_default();
        let json = unpack(text(&data["release"]), holder.kind() == "Secret").unwrap_or_default();
        ensure!(json.len() as u64 <= LARGEST_MB << 20, "{}: its release is larger than {LARGEST_MB} MB", holder.id());
        let release = Self::from_json(json).with_context(|| holder.id())?;
        // A rollback is a copy of an earlier revision, with that one's labels.
        let original = release.summary.info.description.strip_prefix("Rollback to ").and_then(|rest| rest.parse().ok());
        let revisions: Vec<_> = original.into_iter().chain([release.revision()]).collect();
        let label = Label::parse(text(&holder["metadata"]["labels"][stamp::LABEL]), &revisions);
        Ok(Self { label, holder, ..release })
    }

    /// From what helm prints for `--output=json`. That is one line, and some versions print remarks before it.
    pub(super) fn from_output(printed: &str) -> Result<Self> {
        Self::from_json(printed.lines().rfind(|line| line.starts_with('{')).unwrap_or_default().into())
    }

    fn from_json(json: Vec<u8>) -> Result<Self> {
        let mut summary: Summary = serde_json::from_slice(&json).ok().context("it holds no release of helm's")?;
        if !summary.config.is_object() {
            summary.config = json!({});
        }
        Ok(Self { summary, json, record: OnceCell::new(), label: Label::Missing, holder: Value::Null })
    }

    /// The same with the chart that `helm list` shows for it.
    pub(super) fn with_chart(mut self, listed: &str, app_version: &str) -> Self {
        // Which dash begins the version does not matter, since the two are only ever shown joined.
        let (name, version) = listed.rsplit_once('-').unwrap_or((listed, ""));
        let metadata = json!({"name": name, "version": version, "appVersion": app_version});
        self.summary.chart = Some(ChartSummary { metadata });
        self
    }

    pub(super) fn record(&self) -> &Value {
        self.record.get_or_init(|| serde_json::from_slice(&self.json).unwrap_or_default())
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.summary.name
    }

    /// Its namespace.
    pub fn namespace(&self) -> &str {
        &self.summary.namespace
    }

    /// Its number, from 1.
    pub fn revision(&self) -> u64 {
        self.summary.version
    }

    /// Such as `deployed`, `failed` or `pending-upgrade`.
    pub fn status(&self) -> &str {
        &self.summary.info.status
    }

    /// The chart's name and version, such as `web-1.0.0`.
    pub fn chart(&self) -> String {
        format!("{}-{}", text(self.of_chart("name")), text(self.of_chart("version")))
    }

    /// The version of the application in the chart.
    pub fn app_version(&self) -> &str {
        text(self.of_chart("appVersion"))
    }

    fn of_chart(&self, field: &str) -> &Value {
        self.summary.chart.as_ref().map_or(&Value::Null, |chart| &chart.metadata[field])
    }

    /// Whether a subchart shows in it.
    pub(super) fn has_subcharts(&self) -> bool {
        let folder = format!("{}/charts/", text(self.of_chart("name")));
        !items(self.of_chart("dependencies")).is_empty()
            || self.manifest().contains(&format!("---\n{}{folder}", documents::SOURCE))
            || items(&self.record()["hooks"]).iter().any(|hook| text(&hook["path"]).starts_with(&folder))
    }

    /// helm begins each object with a comment, which a post-renderer such as kustomize drops.
    pub(super) fn has_lost_its_comments(&self) -> bool {
        !self.manifest().trim().is_empty() && !self.manifest().contains(documents::SOURCE)
    }

    fn manifest(&self) -> &str {
        text(&self.record()["manifest"])
    }

    /// When it was deployed, as `helm list` prints that.
    pub fn updated(&self) -> String {
        as_go_prints(text(&self.summary.info.last_deployed), TimeZone::system).unwrap_or_else(|| "-".into())
    }

    /// What the chart has to say.
    pub fn notes(&self) -> &str {
        &self.summary.info.notes
    }

    /// The values that it was given.
    pub fn values(&self) -> &Value {
        &self.summary.config
    }

    /// Those over the chart's defaults.
    pub(super) fn all_values(&self) -> Value {
        over_defaults(self.record()["chart"]["values"].clone(), self.values().clone())
    }

    /// Its objects, without the hooks.
    pub fn objects(&self, task: &Task) -> Vec<Value> {
        self.parsed(documents::split(self.manifest()), task)
    }

    /// Its hooks.
    pub fn hooks(&self, task: &Task) -> Vec<Value> {
        self.parsed(self.hook_documents().collect(), task)
    }

    /// All that was rendered for it.
    pub(super) fn documents(&self) -> Vec<Document> {
        documents::split(self.manifest()).into_iter().chain(self.hook_documents()).collect()
    }

    /// Those of its manifest, but for the CRDs, which may be megabytes to parse.
    pub(super) fn documents_without_crds(&self) -> Vec<Document> {
        let texts = documents::texts(self.manifest()).into_iter();
        texts
            .filter(|text| !text.contains("\nkind: CustomResourceDefinition\n"))
            .filter_map(Document::with_comment)
            .collect()
    }

    fn hook_documents(&self) -> impl Iterator<Item = Document> {
        let hooks = items(&self.record()["hooks"]).iter();
        hooks.filter_map(|hook| Document::parse(text(&hook["path"]), text(&hook["manifest"])))
    }

    fn parsed(&self, documents: Vec<Document>, task: &Task) -> Vec<Value> {
        let (readable, others): (Vec<_>, _) = documents.into_iter().partition(|document| document.content.is_object());
        for Document { source, .. } in others {
            task.warn(format!("Release {}: a document of {source} cannot be read, and is left out.", self.name()));
        }
        readable.into_iter().map(|document| document.content).collect()
    }
}

/// A Secret has one more layer of base64 than a ConfigMap.
fn unpack(encoded: &str, is_secret: bool) -> Option<Vec<u8>> {
    let mut bytes = BASE64_STANDARD.decode(encoded).ok()?;
    if is_secret {
        bytes = BASE64_STANDARD.decode(bytes).ok()?;
    }
    if !is_gzip(&bytes) {
        return Some(bytes);
    }
    let mut unpacked = Vec::new();
    GzDecoder::new(&*bytes).take((LARGEST_MB << 20) + 1).read_to_end(&mut unpacked).ok()?;
    Some(unpacked)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_need_not_be_compressed_and_must_be_a_release() {
        let holding = |record: &str| json!({"kind": "ConfigMap", "metadata": {"name": "r"}, "data": {"release": BASE64_STANDARD.encode(record)}});
        let release = Release::from_object(holding(r#"{"version": 3, "info": {"status": "failed"}}"#)).unwrap();
        assert_eq!((release.revision(), release.status(), release.values()), (3, "failed", &json!({})));
        let error = Release::from_object(holding("[1]")).err().unwrap();
        assert_eq!(format!("{error:#}"), "ConfigMap r: it holds no release of helm's");
    }
}
