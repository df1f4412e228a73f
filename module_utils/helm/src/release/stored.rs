//! One revision of a release, in the form in which helm stores it and prints a dry run.

use std::cell::OnceCell;
use std::io::{Read, Write};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::prelude::*;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use manifest::{Object, items, text};
use serde::Deserialize;
use serde_json::{Value, json};
use task::Task;

use super::go_time::as_go_prints;
use super::stamp::{self, Label};
use crate::chart::is_gzip;
use crate::documents::{self, Document};
use crate::values::over_defaults;

/// The most that a release may take when it is unpacked, so that a crafted one cannot use up the memory.
const LARGEST_MB: u64 = 256;

/// One revision of a release.
pub struct Release {
    summary: Summary,
    /// The whole record, of which most is the chart and the manifest. An unchanged task needs neither, so it is parsed
    /// only on demand.
    json: Vec<u8>,
    record: OnceCell<Value>,
    /// What the label `ferrokube/inputs` says of this revision.
    pub(super) label: Label,
    /// The Secret or the ConfigMap that holds the revision, without its `data`.
    pub(super) storage_object: Value,
}

/// The small parts of the record, under helm's names for them.
#[derive(Deserialize)]
struct Summary {
    #[serde(default)]
    name: String,
    #[serde(default)]
    namespace: String,
    /// The number of the revision.
    version: u64,
    info: Info,
    /// The values that the user gave.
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
    deleted: Value,
    description: String,
    notes: String,
}

#[derive(Deserialize)]
struct ChartSummary {
    #[serde(default)]
    metadata: Value,
}

impl Release {
    /// Decodes the Secret or the ConfigMap in which helm has stored a revision.
    pub(super) fn from_object(mut storage_object: Value) -> Result<Self> {
        let data = storage_object.remove_at(&["data"]).unwrap_or_default();
        let json = unpack(text(&data["release"]), storage_object.kind() == "Secret").unwrap_or_default();
        ensure!(
            json.len() as u64 <= LARGEST_MB << 20,
            "{}: its release is larger than {LARGEST_MB} MB",
            storage_object.id()
        );
        let release = Self::from_json(json).with_context(|| storage_object.id())?;
        // A rollback is a copy of an earlier revision, with that one's labels.
        let mut revisions = vec![release.revision()];
        revisions.extend(release.rollback_of());
        let label = Label::parse(text(&storage_object["metadata"]["labels"][stamp::LABEL]), &revisions);
        Ok(Self { label, storage_object, ..release })
    }

    /// Reads what helm prints for `--output=json`. That is one line, and some versions print remarks before it.
    pub(super) fn from_output(printed: &str) -> Result<Self> {
        Self::from_json(printed.lines().rfind(|line| line.starts_with('{')).unwrap_or_default().into())
    }

    fn from_json(json: Vec<u8>) -> Result<Self> {
        // serde's error is dropped, since it may quote a value.
        let mut summary: Summary = serde_json::from_slice(&json).ok().context("it holds no release of helm's")?;
        // helm leaves `config` out when it is empty.
        if !summary.config.is_object() {
            summary.config = json!({});
        }
        Ok(Self { summary, json, record: OnceCell::new(), label: Label::Missing, storage_object: Value::Null })
    }

    /// Adds the chart as `helm list` shows it, such as `web-1.0.0`, to a release that `helm status` has printed.
    pub(super) fn with_chart(mut self, listed: &str, app_version: &str) -> Self {
        // Which dash begins the version does not matter, since the two are only ever shown joined.
        let (name, version) = listed.rsplit_once('-').unwrap_or((listed, ""));
        let metadata = json!({"name": name, "version": version, "appVersion": app_version});
        self.summary.chart = Some(ChartSummary { metadata });
        self
    }

    /// The whole record as helm stores it, with the chart, the manifest and the hooks.
    pub(super) fn record(&self) -> &Value {
        self.record.get_or_init(|| serde_json::from_slice(&self.json).unwrap_or_default())
    }

    /// The name of the release.
    pub fn name(&self) -> &str {
        &self.summary.name
    }

    /// The namespace of the release.
    pub fn namespace(&self) -> &str {
        &self.summary.namespace
    }

    /// The number of this revision, from 1.
    pub fn revision(&self) -> u64 {
        self.summary.version
    }

    /// The status of this revision, such as `deployed`, `failed` or `pending-upgrade`.
    pub fn status(&self) -> &str {
        &self.summary.info.status
    }

    /// Whether helm has begun this revision, or its removal, and has not recorded the end.
    pub(super) fn is_unfinished(&self) -> bool {
        self.status().starts_with("pending-") || self.status() == "uninstalling"
    }

    /// For how long the revision has had its status, by this machine's clock; `None` if it does not say.
    pub(super) fn age(&self) -> Option<Duration> {
        let info = &self.summary.info;
        let began = if self.status() == "uninstalling" { &info.deleted } else { &info.last_deployed };
        Timestamp::now().duration_since(text(began).parse().ok()?).try_into().ok()
    }

    /// The JSON merge patch to the storage object that turns this revision into a failed one.
    pub(super) fn failure_patch(&self) -> Result<Value> {
        let mut record = self.record().clone();
        let info = record.mapping_at(&["info"]);
        info.insert("status".into(), "failed".into());
        info.insert("description".into(), format!("Cut off while {}", self.status()).into());
        let packed = pack(record.to_string().as_bytes(), self.storage_object.kind() == "Secret")?;
        Ok(json!({"metadata": {"labels": {"status": "failed"}}, "data": {"release": packed}}))
    }

    /// The revision that this one has returned to, if it is a rollback.
    pub(super) fn rollback_of(&self) -> Option<u64> {
        self.description().strip_prefix("Rollback to ")?.parse().ok()
    }

    /// Whether the two revisions have the same chart, values, objects and hooks.
    pub(super) fn has_contents_of(&self, other: &Self) -> bool {
        let hooks = |release: &Self| release.hook_documents().map(|document| document.content).collect::<Vec<_>>();
        self.chart() == other.chart()
            && self.values() == other.values()
            && self.manifest() == other.manifest()
            && hooks(self) == hooks(other)
    }

    /// Whether helm writes the objects by server-side apply, as Helm 4 does for a release that it has installed.
    pub(super) fn is_applied_on_server(&self) -> bool {
        self.record()["apply_method"] == "ssa"
    }

    /// helm's words for how the revision came about, such as `Upgrade complete`.
    pub(super) fn description(&self) -> &str {
        &self.summary.info.description
    }

    /// When this revision was deployed, in RFC 3339.
    pub(super) fn deployed_at(&self) -> &str {
        text(&self.summary.info.last_deployed)
    }

    /// The chart's name and version, such as `web-1.0.0`.
    pub fn chart(&self) -> String {
        format!("{}-{}", text(self.chart_metadata("name")), text(self.chart_metadata("version")))
    }

    /// The version of the application in the chart.
    pub fn app_version(&self) -> &str {
        text(self.chart_metadata("appVersion"))
    }

    fn chart_metadata(&self, field: &str) -> &Value {
        match &self.summary.chart {
            Some(chart) => &chart.metadata[field],
            None => &Value::Null,
        }
    }

    /// Whether the chart had a subchart. helm stores none, so one shows only as a dependency or as a template's path.
    pub(super) fn has_subcharts(&self) -> bool {
        let folder = format!("{}/charts/", text(self.chart_metadata("name")));
        !items(self.chart_metadata("dependencies")).is_empty()
            || self.manifest().contains(&format!("---\n{}{folder}", documents::SOURCE))
            || items(&self.record()["hooks"]).iter().any(|hook| text(&hook["path"]).starts_with(&folder))
    }

    /// Whether the manifest lacks helm's `# Source:` comments, which a post-renderer such as kustomize drops.
    pub(super) fn lacks_source_comments(&self) -> bool {
        !self.manifest().trim().is_empty() && !self.manifest().contains(documents::SOURCE)
    }

    fn manifest(&self) -> &str {
        text(&self.record()["manifest"])
    }

    /// When this revision was deployed, as `helm list` prints that.
    pub fn updated(&self) -> String {
        as_go_prints(self.deployed_at(), TimeZone::system).unwrap_or_else(|| "-".into())
    }

    /// The chart's rendered `NOTES.txt`.
    pub fn notes(&self) -> &str {
        &self.summary.info.notes
    }

    /// The values that the user gave, without the chart's defaults.
    pub fn values(&self) -> &Value {
        &self.summary.config
    }

    /// The user's values over the chart's defaults, as `helm get values --all` gives them.
    pub(super) fn all_values(&self) -> Value {
        over_defaults(self.record()["chart"]["values"].clone(), self.values().clone())
    }

    /// The objects of the manifest, which has no hooks.
    pub fn objects(&self, task: &Task) -> Vec<Value> {
        self.readable_documents(task).into_iter().map(|document| document.content).collect()
    }

    /// The documents of the manifest that can be parsed. Any other gets a warning.
    pub(super) fn readable_documents(&self, task: &Task) -> Vec<Document> {
        self.readable(documents::split(self.manifest()), task)
    }

    /// The objects of the hooks.
    pub fn hooks(&self, task: &Task) -> Vec<Value> {
        self.readable(self.hook_documents().collect(), task).into_iter().map(|document| document.content).collect()
    }

    /// The documents of the manifest and of the hooks.
    pub(super) fn documents(&self) -> Vec<Document> {
        documents::split(self.manifest()).into_iter().chain(self.hook_documents()).collect()
    }

    /// The documents of the manifest except the CRDs, which may be megabytes to parse.
    pub(super) fn documents_without_crds(&self) -> Vec<Document> {
        let texts = documents::texts(self.manifest()).into_iter();
        texts
            .filter(|text| !text.contains("\nkind: CustomResourceDefinition\n"))
            .filter_map(Document::with_comment)
            .collect()
    }

    pub(super) fn hook_documents(&self) -> impl Iterator<Item = Document> {
        let hooks = items(&self.record()["hooks"]).iter();
        hooks.filter_map(|hook| Document::parse(text(&hook["path"]), text(&hook["manifest"])))
    }

    /// The `documents` that hold an object. One that cannot be parsed gets a warning.
    fn readable(&self, documents: Vec<Document>, task: &Task) -> Vec<Document> {
        let (readable, others): (Vec<_>, _) = documents.into_iter().partition(|document| document.content.is_object());
        for Document { source, .. } in others {
            task.warn(format!("Release {}: a document of {source} cannot be read, and is left out.", self.name()));
        }
        readable
    }
}

/// Decodes `data.release`: base64 of JSON that is mostly gzipped. A Secret has one more layer of base64 than a
/// ConfigMap.
fn unpack(encoded: &str, is_secret: bool) -> Option<Vec<u8>> {
    let mut bytes = BASE64_STANDARD.decode(encoded).ok()?;
    if is_secret {
        bytes = BASE64_STANDARD.decode(bytes).ok()?;
    }
    if !is_gzip(&bytes) {
        return Some(bytes);
    }
    let mut unpacked = Vec::new();
    // One byte more than the limit lets the caller see that it was passed.
    GzDecoder::new(&*bytes).take((LARGEST_MB << 20) + 1).read_to_end(&mut unpacked).ok()?;
    Some(unpacked)
}

/// The reverse of [`unpack`].
fn pack(json: &[u8], is_secret: bool) -> Result<String> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(json)?;
    let encoded = BASE64_STANDARD.encode(encoder.finish()?);
    Ok(if is_secret { BASE64_STANDARD.encode(encoded) } else { encoded })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_need_not_be_compressed_and_must_be_a_release() {
        let holding = |record: &str| {
            let data = json!({"release": BASE64_STANDARD.encode(record)});
            json!({"kind": "ConfigMap", "metadata": {"name": "r"}, "data": data})
        };
        let release = Release::from_object(holding(r#"{"version": 3, "info": {"status": "failed"}}"#)).unwrap();
        assert_eq!(release.revision(), 3);
        assert_eq!(release.status(), "failed");
        assert_eq!(release.values(), &json!({}));
        let error = Release::from_object(holding("[1]")).err().unwrap();
        assert_eq!(format!("{error:#}"), "ConfigMap r: it holds no release of helm's");
    }
}
