//! What a chart holds, whether it is a folder or an archive, with its packed subcharts opened.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use manifest::{items, to_text};
use ring::digest::{self, SHA256};
use serde_json::{Value, json};

use super::files::{Files, Loader};
use super::metadata::{comparable_dependency, comparable_metadata};

const DEEPEST_SUBCHART: usize = 32;
/// They hold a time, and are not rendered.
const LOCKS: [&str; 2] = ["Chart.lock", "requirements.lock"];

#[derive(Default)]
pub struct Contents {
    /// Its own files by their paths, without the locks of its dependencies.
    pub files: BTreeMap<String, Vec<u8>>,
    /// Each with the name of its folder.
    pub subcharts: Vec<(String, Contents)>,
}

impl Contents {
    pub fn read(chart: &Path) -> Result<Self> {
        let mut loader = Loader::default();
        let read = loader.read(chart).and_then(|files| Self::assemble(files, &mut loader, 0));
        read.with_context(|| unreadable(chart))
    }

    /// Sorts `files` as helm does: each name directly under `charts/` is a subchart, unless it begins with `.` or `_`.
    fn assemble(files: Files, loader: &mut Loader, depth: usize) -> Result<Self> {
        ensure!(depth < DEEPEST_SUBCHART, "its subcharts lie more than {DEEPEST_SUBCHART} deep");
        let mut chart = Self::default();
        let mut folders = BTreeMap::<String, Files>::new();
        for (path, bytes) in files {
            let in_charts = path.strip_prefix("charts/").filter(|rest| !rest.ends_with(".prov"));
            match in_charts.map(|rest| (rest, rest.split_once('/'))) {
                None if LOCKS.contains(&path.as_str()) => {}
                None => drop(chart.files.insert(path, bytes)),
                Some((rest, _)) if rest.starts_with(['.', '_']) => {}
                Some((_, Some((folder, inner)))) => {
                    folders.entry(folder.into()).or_default().push((inner.into(), bytes))
                }
                Some((name, None)) if name.ends_with(".tgz") => {
                    let (folder, files) = loader.unpack(bytes.as_slice()).with_context(|| path.clone())?;
                    chart.subcharts.push((folder, Self::assemble(files, loader, depth + 1)?));
                }
                // helm refuses the chart itself.
                Some(_) => {}
            }
        }
        for (folder, files) in folders {
            chart.subcharts.push((folder, Self::assemble(files, loader, depth + 1)?));
        }
        Ok(chart)
    }

    /// The first document of one of its YAML files; null if there is none that can be read.
    pub fn yaml(&self, path: &str) -> Value {
        self.documents(path).and_then(|documents| documents.into_iter().next()).unwrap_or_default()
    }

    /// The documents of one of its YAML files, of which a missing one has none. `None` if it cannot be read.
    pub fn documents(&self, path: &str) -> Option<Vec<Value>> {
        let bytes = self.files.get(path).map_or(&[][..], Vec::as_slice);
        Some(manifest::load_for_helm(path, bytes).ok()?.documents)
    }

    pub fn name(&self) -> String {
        to_text(&self.yaml("Chart.yaml")["name"])
    }

    /// The subcharts that it declares.
    pub fn dependencies(&self) -> Vec<Value> {
        let lists = ["Chart.yaml", "requirements.yaml"].map(|file| self.yaml(file));
        lists.iter().flat_map(|file| items(&file["dependencies"])).cloned().collect()
    }

    /// This chart and its subcharts at any depth.
    pub fn with_subcharts(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.subcharts.iter().flat_map(|(_, subchart)| subchart.with_subcharts())).collect()
    }

    /// The digest of all that can show in a render. Packing the chart does not alter it, nor does a comment in
    /// `Chart.yaml` or `values.yaml`. It is stored with releases, so its form must stay.
    pub fn digest(&self) -> String {
        let dependencies: Vec<_> = self.dependencies().iter().map(comparable_dependency).collect();
        let defaults = self.documents("values.yaml");
        let is_parsed = |path: &str| path == "Chart.yaml" || (path == "values.yaml" && defaults.is_some());
        let parsed = json!([comparable_metadata(&self.yaml("Chart.yaml")), dependencies, defaults]).to_string();
        let mut subcharts: Vec<_> = self.subcharts.iter().map(|(_, subchart)| subchart.digest()).collect();
        subcharts.sort();

        let mut parts = vec![("", parsed.as_bytes())];
        parts.extend(self.files.iter().filter(|(path, _)| !is_parsed(path)).map(|(path, bytes)| (&**path, &**bytes)));
        parts.extend(subcharts.iter().map(|subchart| ("charts/", subchart.as_bytes())));
        digest(parts)
    }
}

pub fn unreadable(chart: &Path) -> String {
    format!("Cannot read the chart {}", chart.display())
}

/// The SHA-256 of named parts, in hexadecimal. It is stored with releases, so its form must stay.
pub fn digest<'a>(parts: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> String {
    let mut context = digest::Context::new(&SHA256);
    for part in parts.into_iter().flat_map(|(name, bytes)| [name.as_bytes(), bytes]) {
        context.update(&(part.len() as u64).to_be_bytes());
        context.update(part);
    }
    data_encoding::HEXLOWER.encode(context.finish().as_ref())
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
