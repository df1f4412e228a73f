//! One revision of a release, in the form in which helm stores it and prints a dry run.

use std::io::Read;

use anyhow::{Context, Result, ensure};
use base64::prelude::*;
use flate2::read::GzDecoder;
use jiff::Timestamp;
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};
use manifest::{Object, items, text};
use raw_module::Task;
use serde_json::{Value, json};

use super::documents::{self, Document};
use super::stamp::{self, Stamp};
use crate::values::over_defaults;

const LARGEST_MB: u64 = 256;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// One revision of a release.
#[derive(Clone)]
pub struct Release {
    pub(super) record: Value,
    /// Ours, if it was written for this very revision.
    pub(super) stamp: Option<Stamp>,
}

impl Release {
    /// From the Secret or the ConfigMap that holds it.
    pub(super) fn from_object(object: &Value) -> Result<Self> {
        let unpack = || {
            let mut bytes = BASE64_STANDARD.decode(text(&object["data"]["release"])).ok()?;
            if object.kind() == "Secret" {
                bytes = BASE64_STANDARD.decode(bytes).ok()?;
            }
            if !bytes.starts_with(&GZIP_MAGIC) {
                return Some(bytes);
            }
            let mut unpacked = Vec::new();
            GzDecoder::new(&*bytes).take((LARGEST_MB << 20) + 1).read_to_end(&mut unpacked).ok()?;
            Some(unpacked)
        };
        let bytes = unpack().unwrap_or_default();
        ensure!(bytes.len() as u64 <= LARGEST_MB << 20, "{}: its release is larger than {LARGEST_MB} MB", object.id());
        let mut release = Self::from_json(&bytes).with_context(|| object.id())?;
        let stamp = Stamp::parse(text(&object["metadata"]["labels"][stamp::LABEL]));
        release.stamp = stamp.filter(|stamp| stamp.revision == release.revision());
        Ok(release)
    }

    pub(super) fn from_json(bytes: &[u8]) -> Result<Self> {
        let is_release = |record: &Value| record["version"].is_u64() && record["info"].is_object();
        let mut record =
            serde_json::from_slice(bytes).ok().filter(is_release).context("it holds no release of helm's")?;
        if !record["config"].is_object() {
            record["config"] = json!({});
        }
        Ok(Self { record, stamp: None })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        text(&self.record["name"])
    }

    /// Its namespace.
    pub fn namespace(&self) -> &str {
        text(&self.record["namespace"])
    }

    /// Its number, from 1.
    pub fn revision(&self) -> u64 {
        self.record["version"].as_u64().unwrap_or_default()
    }

    /// Such as `deployed`, `failed` or `pending-upgrade`.
    pub fn status(&self) -> &str {
        text(&self.record["info"]["status"])
    }

    /// The chart's name and version, such as `web-1.0.0`.
    pub fn chart(&self) -> String {
        format!("{}-{}", self.of_chart("name"), self.of_chart("version"))
    }

    /// The version of the application in the chart.
    pub fn app_version(&self) -> &str {
        self.of_chart("appVersion")
    }

    fn of_chart(&self, field: &str) -> &str {
        text(&self.record["chart"]["metadata"][field])
    }

    /// When it was deployed, as `helm list` prints that.
    pub fn updated(&self) -> String {
        as_go_prints(text(&self.record["info"]["last_deployed"]), TimeZone::system).unwrap_or_else(|| "-".into())
    }

    /// What the chart has to say.
    pub fn notes(&self) -> &str {
        text(&self.record["info"]["notes"])
    }

    /// The values that it was given.
    pub fn values(&self) -> &Value {
        &self.record["config"]
    }

    /// Those over the chart's defaults.
    pub(super) fn all_values(&self) -> Value {
        over_defaults(self.record["chart"]["values"].clone(), self.values().clone())
    }

    /// Its objects, without the hooks.
    pub fn objects(&self, task: &Task) -> Vec<Value> {
        self.parsed(documents::split(text(&self.record["manifest"])), task)
    }

    /// Its hooks.
    pub fn hooks(&self, task: &Task) -> Vec<Value> {
        self.parsed(self.hook_documents().collect(), task)
    }

    /// All that was rendered for it.
    pub(super) fn documents(&self) -> Vec<Document> {
        documents::split(text(&self.record["manifest"])).into_iter().chain(self.hook_documents()).collect()
    }

    fn hook_documents(&self) -> impl Iterator<Item = Document> {
        let hooks = items(&self.record["hooks"]).iter();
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

/// Go names a zone only where its offset is the machine's own, and otherwise repeats the offset.
fn as_go_prints(time: &str, own_zone: impl FnOnce() -> TimeZone) -> Option<String> {
    let (moment, offset) = (time.parse::<Timestamp>().ok()?, Pieces::parse(time).ok()?.to_numeric_offset()?);
    let local = moment.to_zoned(TimeZone::fixed(offset));
    let numeric = local.strftime("%z").to_string();
    let zone = if offset == Offset::UTC {
        "UTC".into()
    } else {
        let own = moment.to_zoned(own_zone());
        if own.offset() == offset { own.strftime("%Z").to_string() } else { numeric.clone() }
    };
    Some(format!("{} {numeric} {zone}", local.strftime("%Y-%m-%d %H:%M:%S%.f")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_printed_as_go_prints_it() {
        let printed = |time| as_go_prints(time, || TimeZone::posix("CET-1").unwrap());
        assert_eq!(printed("2026-12-26T09:14:27.83001069Z").unwrap(), "2026-12-26 09:14:27.83001069 +0000 UTC");
        assert_eq!(printed("2026-12-26T09:14:27+01:00").unwrap(), "2026-12-26 09:14:27 +0100 CET");
        assert_eq!(printed("2026-12-26T09:14:27.5-03:30").unwrap(), "2026-12-26 09:14:27.5 -0330 -0330");
        assert_eq!(printed(""), None);
    }

    #[test]
    fn a_record_need_not_be_compressed_and_must_be_a_release() {
        let holding = |record: &str| json!({"kind": "ConfigMap", "metadata": {"name": "r"}, "data": {"release": BASE64_STANDARD.encode(record)}});
        let release = Release::from_object(&holding(r#"{"version": 3, "info": {"status": "failed"}}"#)).unwrap();
        assert_eq!((release.revision(), release.status(), release.values()), (3, "failed", &json!({})));
        let error = Release::from_object(&holding("[1]")).err().unwrap();
        assert_eq!(format!("{error:#}"), "ConfigMap r: it holds no release of helm's");
    }
}
