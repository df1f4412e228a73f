//! The files of a chart, whether it is a folder or an archive, with its packed subcharts opened.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use ring::digest::{self, SHA256};
use serde_json::Value;
use walkdir::WalkDir;

use super::ignore::Ignored;

/// helm refuses a chart of more than 100 MB.
const LARGEST_MB: u64 = 128;
/// What a file costs beside its bytes, so that empty ones reach the limit too.
const FILE_OVERHEAD: u64 = 512;
const DEEPEST_ARCHIVE: usize = 16;

/// By their paths within the chart. Nothing in it depends on file times, or on where the chart lies.
#[derive(Default)]
pub struct Contents {
    files: BTreeMap<String, Vec<u8>>,
    size: u64,
}

impl Contents {
    pub fn read(chart: &Path) -> Result<Self> {
        let mut contents = Self::default();
        let read = if chart.is_dir() {
            contents.add_folder(chart)
        } else {
            File::open(chart).map_err(Into::into).and_then(|mut file| contents.add_archive(None, &mut file, 0))
        };
        read.with_context(|| format!("Cannot read the chart {}", chart.display()))?;
        Ok(contents)
    }

    /// The first document of one of its YAML files; null if there is none that can be read.
    pub fn yaml(&self, path: &str) -> Value {
        let loaded = self.files.get(path).and_then(|bytes| manifest::load_for_helm(path, bytes).ok());
        loaded.and_then(|loaded| loaded.documents.into_iter().next()).unwrap_or_default()
    }

    /// All but the locks of dependencies, which hold a time and are not rendered.
    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let is_lock = |path: &str| matches!(path.rsplit('/').next(), Some("Chart.lock" | "requirements.lock"));
        self.files.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice())).filter(move |(path, _)| !is_lock(path))
    }

    /// The files of its subcharts, which a release does not keep. Packing rewrites a `Chart.yaml`, so that is left out.
    pub fn of_subcharts(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.files().filter(|(path, _)| path.starts_with("charts/") && !path.ends_with("/Chart.yaml"))
    }

    fn add_folder(&mut self, root: &Path) -> Result<()> {
        // A folder that is no chart may be a whole home.
        ensure!(root.join("Chart.yaml").exists(), "Chart.yaml file is missing");
        let ignored = Ignored::of(root);
        let name_of = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_string_lossy().into_owned();
        let entries = WalkDir::new(root).follow_links(true).min_depth(1).into_iter();
        for entry in entries.filter_entry(|entry| !ignored.has(&name_of(entry.path()), entry.file_type().is_dir())) {
            let entry = entry?;
            if entry.file_type().is_file() {
                self.add_file(name_of(entry.path()), &mut File::open(entry.path())?, 0)?;
            }
        }
        Ok(())
    }

    /// An archive holds one folder. That of a subchart goes `beside` the archive, and that of the chart is left out.
    fn add_archive(&mut self, beside: Option<&str>, archive: &mut dyn Read, depth: usize) -> Result<()> {
        ensure!(depth < DEEPEST_ARCHIVE, "its archives lie more than {DEEPEST_ARCHIVE} deep");
        for entry in tar::Archive::new(GzDecoder::new(archive).take(LARGEST_MB << 21)).entries()? {
            let mut entry = entry?;
            let name = entry.path()?.to_string_lossy().trim_start_matches("./").to_owned();
            let path = match beside {
                Some(folder) => format!("{folder}/{name}"),
                None => name.split_once('/').map_or(&*name, |(_, inner)| inner).into(),
            };
            if entry.header().entry_type().is_file() {
                self.add_file(path, &mut entry, depth)?;
            }
        }
        Ok(())
    }

    fn add_file(&mut self, path: String, file: &mut dyn Read, depth: usize) -> Result<()> {
        if let Some((folder, name)) = path.rsplit_once('/')
            && folder.rsplit('/').next() == Some("charts")
            && name.ends_with(".tgz")
        {
            return self.add_archive(Some(folder), file, depth + 1);
        }
        let mut bytes = Vec::new();
        self.size += file.take(LARGEST_MB << 20).read_to_end(&mut bytes)? as u64 + FILE_OVERHEAD;
        ensure!(self.size <= LARGEST_MB << 20, "it is larger than {LARGEST_MB} MB");
        // Two versions of a subchart may be packed under one name.
        self.files.entry(path).or_default().extend(bytes);
        Ok(())
    }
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
    use std::fs;

    use flate2::write::GzEncoder;

    use super::*;

    fn pack(folder: &Path, name: &str, archive: &Path) {
        let mut builder = tar::Builder::new(GzEncoder::new(File::create(archive).unwrap(), Default::default()));
        builder.append_dir_all(name, folder).unwrap();
        builder.into_inner().unwrap().finish().unwrap();
    }

    #[test]
    fn a_chart_is_the_same_packed_or_not_and_without_what_it_ignores() {
        let home = tempfile::tempdir().unwrap();
        let (chart, archive) = (home.path().join("web"), home.path().join("web.tgz"));
        fs::create_dir_all(chart.join("charts/part")).unwrap();
        for (name, text) in [("Chart.yaml", "name: web"), ("charts/part/values.yaml", "a: 1"), (".helmignore", "*.swp")]
        {
            fs::write(chart.join(name), text).unwrap();
        }
        let digest_of = |path: &Path| digest(Contents::read(path).unwrap().files());
        let first = digest_of(&chart);
        pack(&chart.join("charts/part"), "part", &chart.join("charts/part-1.0.0.tgz"));
        fs::remove_dir_all(chart.join("charts/part")).unwrap();
        pack(&chart, "web", &archive);
        fs::write(chart.join("values.yaml.swp"), "draft").unwrap();
        assert_eq!([digest_of(&chart), digest_of(&archive)], [first.clone(), first.clone()]);
        fs::write(chart.join("values.yaml"), "").unwrap();
        assert_ne!(digest_of(&chart), first);
    }
}
