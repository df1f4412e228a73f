//! What a chart holds, whether it is a folder or an archive, with its packed subcharts opened.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use manifest::{items, to_text};
use serde_json::{Value, json};

use super::files::{Files, Loader};
use super::metadata::{comparable_dependency, comparable_metadata};
use crate::digest::digest;

/// A bound on the recursion, since an archive may hold another without end.
const DEEPEST_SUBCHART: usize = 32;
/// The lock files of the dependencies. They hold a time and are not rendered, so they are left out.
const LOCKS: [&str; 2] = ["Chart.lock", "requirements.lock"];

/// The files of a chart as helm would load them.
#[derive(Default)]
pub struct Contents {
    /// The chart's own files by their paths, without the lock files and the subcharts.
    pub files: BTreeMap<String, Vec<u8>>,
    /// The subcharts, each with the name of its folder.
    pub subcharts: Vec<(String, Contents)>,
}

impl Contents {
    /// Reads the folder or the archive at `chart`.
    pub fn read(chart: &Path) -> Result<Self> {
        let mut loader = Loader::default();
        let read = loader.read(chart).and_then(|files| Self::assemble(files, &mut loader, 0));
        read.with_context(|| unreadable(chart))
    }

    /// Sorts `files` into the chart's own and those of its subcharts. As in helm, each name directly under `charts/` is
    /// a subchart, unless it begins with `.` or `_`.
    fn assemble(files: Files, loader: &mut Loader, depth: usize) -> Result<Self> {
        ensure!(depth < DEEPEST_SUBCHART, "its subcharts lie more than {DEEPEST_SUBCHART} deep");
        let mut chart = Self::default();
        let mut folders = BTreeMap::<String, Files>::new();
        for (path, bytes) in files {
            // A provenance file under `charts/` belongs to the chart itself.
            let Some(in_charts) = path.strip_prefix("charts/").filter(|rest| !rest.ends_with(".prov")) else {
                if !LOCKS.contains(&path.as_str()) {
                    chart.files.insert(path, bytes);
                }
                continue;
            };
            if in_charts.starts_with(['.', '_']) {
                continue;
            }
            // Any other file directly under `charts/` is passed over, since helm refuses such a chart itself.
            if let Some((folder, inner)) = in_charts.split_once('/') {
                folders.entry(folder.into()).or_default().push((inner.into(), bytes));
            } else if in_charts.ends_with(".tgz") {
                let (folder, files) = loader.unpack(bytes.as_slice()).with_context(|| path.clone())?;
                chart.subcharts.push((folder, Self::assemble(files, loader, depth + 1)?));
            }
        }
        for (folder, files) in folders {
            chart.subcharts.push((folder, Self::assemble(files, loader, depth + 1)?));
        }
        Ok(chart)
    }

    /// The first document of the YAML file at `path`; null if there is none that can be read.
    pub fn yaml(&self, path: &str) -> Value {
        self.documents(path).and_then(|documents| documents.into_iter().next()).unwrap_or_default()
    }

    /// The documents of the YAML file at `path`, of which a missing file has none. `None` if it cannot be parsed.
    pub fn documents(&self, path: &str) -> Option<Vec<Value>> {
        Some(manifest::load_for_helm(path, self.bytes(path)).ok()?.documents)
    }

    /// The contents of the file at `path`; empty if it is missing.
    pub fn bytes(&self, path: &str) -> &[u8] {
        self.files.get(path).map(Vec::as_slice).unwrap_or_default()
    }

    pub fn name(&self) -> String {
        to_text(&self.yaml("Chart.yaml")["name"])
    }

    /// The dependencies that the chart declares. A chart of API version 1 has them in `requirements.yaml`.
    pub fn dependencies(&self) -> Vec<Value> {
        let lists = ["Chart.yaml", "requirements.yaml"].map(|file| self.yaml(file));
        lists.iter().flat_map(|file| items(&file["dependencies"])).cloned().collect()
    }

    /// This chart and then its subcharts at any depth, each before its own.
    pub fn with_subcharts(&self) -> Vec<&Self> {
        let mut charts = vec![self];
        for (_, subchart) in &self.subcharts {
            charts.extend(subchart.with_subcharts());
        }
        charts
    }

    /// The digest of all that can show in a render. Packing the chart does not alter it, nor does a comment in
    /// `Chart.yaml` or `values.yaml`. It is stored with releases, so its form must stay.
    pub fn digest(&self) -> String {
        let dependencies: Vec<_> = self.dependencies().iter().map(comparable_dependency).collect();
        let defaults = self.documents("values.yaml");
        let is_parsed = |path: &str| path == "Chart.yaml" || (path == "values.yaml" && defaults.is_some());
        let parsed = json!([comparable_metadata(&self.yaml("Chart.yaml")), dependencies, defaults]).to_string();
        let mut subcharts: Vec<_> = self.subcharts.iter().map(|(_, subchart)| subchart.digest()).collect();
        // A packed subchart comes at another place in the list than its folder would.
        subcharts.sort();

        let mut parts = vec![("", parsed.as_bytes())];
        for (path, bytes) in &self.files {
            if !is_parsed(path) {
                parts.push((path, bytes));
            }
        }
        parts.extend(subcharts.iter().map(|subchart| ("charts/", subchart.as_bytes())));
        digest(parts)
    }
}

/// The heading of an error in reading `chart`.
pub fn unreadable(chart: &Path) -> String {
    format!("Cannot read the chart {}", chart.display())
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};

    use flate2::write::GzEncoder;

    use super::*;

    fn pack(folder: &Path, name: &str, archive: &Path) {
        let mut builder = tar::Builder::new(GzEncoder::new(File::create(archive).unwrap(), Default::default()));
        builder.append_dir_all(name, folder).unwrap();
        builder.into_inner().unwrap().finish().unwrap();
    }

    #[test]
    fn a_chart_is_the_same_packed_or_not_and_without_what_helm_passes_over() {
        let home = tempfile::tempdir().unwrap();
        let chart = home.path().join("web");
        let archive = home.path().join("web.tgz");
        let write = |name: &str, text: &str| fs::write(chart.join(name), text).unwrap();
        let digest_of = |path: &Path| Contents::read(path).unwrap().digest();
        fs::create_dir_all(chart.join("charts/part")).unwrap();
        write("Chart.yaml", "name: web\nappVersion: 1.10");
        write("charts/part/values.yaml", "a: 1");
        write(".helmignore", "*.swp");
        let first = digest_of(&chart);
        assert_eq!(&first[..20], "a6e36dbaff74d54e76b1");

        pack(&chart.join("charts/part"), "part", &chart.join("charts/part-1.0.0.tgz"));
        fs::remove_dir_all(chart.join("charts/part")).unwrap();
        write("Chart.yaml", "\u{FEFF}# Packed.\napiVersion: v1\nappVersion: '1.1'\nname: web\n");
        write("charts/._part-1.0.0.tgz", "attributes");
        write("Chart.lock", "generated: today");
        pack(&chart, "web", &archive);
        write("values.yaml.swp", "draft");
        assert_eq!([digest_of(&chart), digest_of(&archive)], [first.clone(), first.clone()]);
        write("values.yaml", "a: 1");
        assert_ne!(digest_of(&chart), first);
    }
}
