//! Compares a chart with what a release holds of its own, which is all but the subcharts.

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

#[derive(PartialEq)]
pub enum Likeness {
    Same,
    Other,
    Unknown,
}

pub fn compare(release: &Release, chart: &Contents, old_values: OldValues) -> Likeness {
    let about = chart.yaml("Chart.yaml");
    let stored = &release.record()["chart"];
    // helm prints no more than the name and the version of a release that only it can read.
    if stored.is_null() {
        let is_same_version = release.chart() == format!("{}-{}", to_text(&about["name"]), to_text(&about["version"]));
        return if is_same_version { Likeness::Unknown } else { Likeness::Other };
    }
    let has_lost_subcharts = chart.subcharts.is_empty() && release.has_subcharts();
    if has_lost_subcharts
        || comparable_metadata(&stored["metadata"]) != comparable_metadata(&about)
        || !has_same_files(stored, chart)
    {
        return Likeness::Other;
    }
    // To reuse values is to keep the old defaults, whatever the chart's are now.
    if old_values == OldValues::Reuse { Likeness::Same } else { compare_defaults(release, chart) }
}

fn has_same_files(stored: &Value, chart: &Contents) -> bool {
    // helm keeps these apart or parsed, and the last two only for a chart of the first API version.
    let is_listed =
        |path: &str| !matches!(path, "Chart.yaml" | "values.yaml" | SCHEMA | "requirements.yaml" | "requirements.lock");
    let listed = ["templates", "files"].into_iter().flat_map(|list| items(&stored[list]));
    let mut theirs: BTreeMap<_, _> = listed.map(|file| (text(&file["name"]), text(&file["data"]))).collect();
    theirs.retain(|path, _| is_listed(path));
    let ours: Vec<_> = chart.files.iter().filter(|(path, _)| is_listed(path)).collect();
    let schema = chart.files.get(SCHEMA).map(|bytes| BASE64_STANDARD.encode(bytes)).unwrap_or_default();
    text(&stored["schema"]) == schema
        && ours.len() == theirs.len()
        && ours.iter().all(|(path, bytes)| theirs.get(path.as_str()) == Some(&&*BASE64_STANDARD.encode(bytes)))
}

/// Whether the chart's defaults give the release the values that it has.
pub fn compare_defaults(release: &Release, chart: &Contents) -> Likeness {
    let dependencies = chart.dependencies();
    // helm stores imported values among the chart's own.
    if dependencies.iter().any(|dependency| !items(&dependency["import-values"]).is_empty()) {
        return Likeness::Unknown;
    }
    let Some(readings) = readings_of_defaults(chart) else { return Likeness::Unknown };
    let stored = without_nulls(release.all_values());
    // With any dependency, it also stores the defaults of each subchart, beneath those that the chart gives it.
    let mut subcharts: Vec<_> = chart.subcharts.iter().map(|(_, subchart)| subchart.name()).collect();
    subcharts.extend(dependencies.iter().filter_map(|dependency| Some(dependency["alias"].as_str()?.to_owned())));
    let agrees = |defaults: Value| {
        let mut expected = without_nulls(over_defaults(defaults, release.values().clone()));
        for name in subcharts.iter().filter(|name| stored[name].is_object()) {
            let mut given = expected.get_mut(name).map(Value::take).filter(Value::is_object).unwrap_or(json!({}));
            // The chart's own `global` beats the one that it gives a subchart.
            given["global"].take();
            expected[name] = overlay(stored[name].clone(), without_nulls(given));
        }
        is_same(&expected, &stored)
    };
    if readings.into_iter().any(agrees) { Likeness::Same } else { Likeness::Other }
}

/// `values.yaml` as Helm 3 and as Helm 4 read it, since either may have written the release.
fn readings_of_defaults(chart: &Contents) -> Option<[Value; 2]> {
    let bytes = chart.files.get("values.yaml").map_or(&[][..], Vec::as_slice);
    let loaded = manifest::load_for_helm("", bytes).ok().filter(|loaded| !loaded.is_ambiguous)?;
    let first = match loaded.documents.first() {
        Some(first) if !loaded.begins_empty => first.clone(),
        _ => json!({}),
    };
    let all =
        if bytes.ends_with(b"\n") { loaded } else { manifest::load_for_helm("", &[bytes, b"\n"].concat()).ok()? };
    let readings = [first, all.documents.into_iter().fold(json!({}), overlay)];
    readings.iter().all(Value::is_object).then_some(readings)
}
