//! The CustomResourceDefinitions in the `crds/` of a chart and of its enabled subcharts.

use anyhow::{Context, Result};
use manifest::Object;
use serde_json::Value;

use super::contents::Contents;
use crate::command::Command;
use crate::documents::objects_in;
use crate::program::Helm;
use crate::values::Values;

/// helm takes only files with these endings from `crds/`.
const ENDINGS: [&str; 3] = [".yaml", ".yml", ".json"];
/// Each chart of the outline prints this, and its number, if it is enabled.
const MARK: &str = "# Enabled: ";

/// The CRDs that an install of `chart` with these `values` would create.
pub async fn of(helm: &Helm, chart: &Contents, values: &Values) -> Result<Vec<Value>> {
    let mut charts = chart.with_subcharts();
    // It takes a call of helm to tell which subcharts are enabled, so that is done only if one of them has CRDs.
    if charts[1..].iter().any(|subchart| crd_files(subchart).next().is_some()) {
        let enabled = enabled(helm, chart, values).await?;
        charts = enabled.into_iter().filter_map(|number| charts.get(number).copied()).collect();
    }
    let mut found: Vec<Value> = Vec::new();
    for chart in charts {
        for (path, bytes) in crd_files(chart) {
            for document in manifest::load_for_helm(&format!("{}/{path}", chart.name()), bytes)?.documents {
                for crd in objects_in(&document).filter(Object::is_crd) {
                    // Of two with one name, helm creates the first.
                    if found.iter().all(|earlier| earlier.name() != crd.name()) {
                        found.push(crd);
                    }
                }
            }
        }
    }
    Ok(found)
}

fn crd_files(chart: &Contents) -> impl Iterator<Item = (&String, &Vec<u8>)> {
    let is_manifest = |path: &str| ENDINGS.iter().any(|ending| path.to_lowercase().ends_with(ending));
    chart.files.iter().filter(move |(path, _)| path.starts_with("crds/") && is_manifest(path))
}

/// The numbers of the enabled charts, in the order of [`Contents::with_subcharts`]. Conditions, tags and aliases are
/// helm's to judge, so it is given an outline of the chart, with no template that could fail.
async fn enabled(helm: &Helm, chart: &Contents, values: &Values) -> Result<Vec<usize>> {
    write_outline(helm, chart, "outline", &mut 0)?;
    let command = Command::new("template").operand(helm.private_folder("outline")?.display()).flag("include-crds");
    let command = values.add_to(helm, command).await?;
    let printed = helm.run(command).await.context("Cannot tell which subcharts are enabled")?.stdout;
    Ok(printed.lines().filter_map(|line| line.strip_prefix(MARK)?.trim().parse().ok()).collect())
}

/// Writes a copy of `chart` that has only what decides which subcharts are enabled, and a mark in the place of its
/// CRDs. `number` counts the charts that have been written.
fn write_outline(helm: &Helm, chart: &Contents, folder: &str, number: &mut usize) -> Result<()> {
    let mut metadata = chart.yaml("Chart.yaml");
    // `helm template` would check `kubeVersion` against a default version, and not against the cluster's.
    metadata.mapping_at(&[]).remove("kubeVersion");
    helm.private_file(&format!("{folder}/Chart.yaml"), manifest::to_yaml(&metadata))?;
    for name in ["requirements.yaml", "values.yaml"] {
        if let Some(bytes) = chart.files.get(name) {
            helm.private_file(&format!("{folder}/{name}"), bytes)?;
        }
    }
    helm.private_file(&format!("{folder}/crds/mark.yaml"), format!("{MARK}{number}\n"))?;
    *number += 1;
    for (_, subchart) in &chart.subcharts {
        write_outline(helm, subchart, &format!("{folder}/charts/{number}"), number)?;
    }
    Ok(())
}
