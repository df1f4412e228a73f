//! Compares a chart with the copy that a release holds, which has everything but the subcharts.

use std::collections::BTreeMap;

use base64::prelude::*;
use manifest::{items, text, to_text};
use serde_json::{Value, json};
use text::chart_values::overlay;

use super::stored::Release;
use crate::chart::{Contents, comparable_metadata};
use crate::flags::OldValues;
use crate::values::{is_same, over_defaults, without_nulls};

const SCHEMA: &str = "values.schema.json";

/// How a chart compares with the stored one.
#[derive(PartialEq)]
pub enum ChartComparison {
    Same,
    Different,
    /// The release does not hold enough to tell, so only a render can.
    Unknown,
}

/// Compares the metadata, the files and the defaults of `chart` with those that `release` holds.
pub fn compare(release: &Release, chart: &Contents, old_values: OldValues) -> ChartComparison {
    let metadata = chart.yaml("Chart.yaml");
    let stored = &release.record()["chart"];
    // helm prints no more than the name and the version of a release that only it can read.
    if stored.is_null() {
        let is_same_version =
            release.chart() == format!("{}-{}", to_text(&metadata["name"]), to_text(&metadata["version"]));
        return if is_same_version { ChartComparison::Unknown } else { ChartComparison::Different };
    }
    let has_lost_subcharts = chart.subcharts.is_empty() && release.has_subcharts();
    if has_lost_subcharts
        || comparable_metadata(&stored["metadata"]) != comparable_metadata(&metadata)
        || !has_same_files(stored, chart)
    {
        return ChartComparison::Different;
    }
    // To reuse values is to keep the old defaults, whatever the chart's are now.
    if old_values == OldValues::Reuse { ChartComparison::Same } else { compare_defaults(release, chart) }
}

fn has_same_files(stored: &Value, chart: &Contents) -> bool {
    // helm stores the first three files apart from its lists of files, and lists the last two only for a chart of API
    // version 1.
    let is_listed =
        |path: &str| !matches!(path, "Chart.yaml" | "values.yaml" | SCHEMA | "requirements.yaml" | "requirements.lock");
    let listed = ["templates", "files"].into_iter().flat_map(|list| items(&stored[list]));
    let mut stored_files: BTreeMap<_, _> = listed.map(|file| (text(&file["name"]), text(&file["data"]))).collect();
    stored_files.retain(|path, _| is_listed(path));
    let files: Vec<_> = chart.files.iter().filter(|(path, _)| is_listed(path)).collect();
    let schema = BASE64_STANDARD.encode(chart.bytes(SCHEMA));
    text(&stored["schema"]) == schema
        && files.len() == stored_files.len()
        && files.iter().all(|(path, bytes)| stored_files.get(path.as_str()) == Some(&&*BASE64_STANDARD.encode(bytes)))
}

/// Whether the chart's defaults give the release the values that it has.
pub fn compare_defaults(release: &Release, chart: &Contents) -> ChartComparison {
    let dependencies = chart.dependencies();
    // helm stores imported values among the chart's own.
    if dependencies.iter().any(|dependency| !items(&dependency["import-values"]).is_empty()) {
        return ChartComparison::Unknown;
    }
    let Some(readings) = readings_of_defaults(chart) else { return ChartComparison::Unknown };
    let stored = without_nulls(release.all_values());
    // If the chart has any dependency, helm also stores the defaults of each subchart, beneath those that the chart
    // gives it.
    let mut subcharts: Vec<_> = chart.subcharts.iter().map(|(_, subchart)| subchart.name()).collect();
    subcharts.extend(dependencies.iter().filter_map(|dependency| Some(dependency["alias"].as_str()?.to_owned())));
    let agrees = |defaults: Value| {
        let mut expected = without_nulls(over_defaults(defaults, release.values().clone()));
        for name in subcharts.iter().filter(|name| stored[name].is_object()) {
            let mut given = match expected.get_mut(name) {
                Some(given) if given.is_object() => given.take(),
                _ => json!({}),
            };
            // The chart's own `global` beats the one that it gives a subchart.
            given["global"].take();
            expected[name] = overlay(stored[name].clone(), without_nulls(given));
        }
        is_same(&expected, &stored)
    };
    if readings.into_iter().any(agrees) { ChartComparison::Same } else { ChartComparison::Different }
}

/// `values.yaml` as Helm 3 and as Helm 4 read it, since either may have written the release.
fn readings_of_defaults(chart: &Contents) -> Option<[Value; 2]> {
    let bytes = chart.bytes("values.yaml");
    let loaded = manifest::load_for_helm("", bytes).ok().filter(|loaded| !loaded.is_ambiguous)?;
    // Helm 3 reads the first document alone.
    let helm_3 = match loaded.documents.first() {
        Some(first) if !loaded.begins_empty => first.clone(),
        _ => json!({}),
    };
    // Helm 4 merges them all, and ends the last line.
    let terminated =
        if bytes.ends_with(b"\n") { loaded } else { manifest::load_for_helm("", &[bytes, b"\n"].concat()).ok()? };
    let helm_4 = terminated.documents.into_iter().fold(json!({}), overlay);
    if helm_3.is_object() && helm_4.is_object() { Some([helm_3, helm_4]) } else { None }
}
