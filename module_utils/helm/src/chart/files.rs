//! The files that helm's loader takes from a chart's folder or archive.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use walkdir::WalkDir;

use super::ignore::IgnoreRules;
use crate::digest::digest;

/// The most that is read of one chart. helm itself refuses one of more than 100 MB.
const LARGEST_MB: u64 = 128;
/// What a file costs beside its bytes, so that empty ones reach the limit too.
const FILE_OVERHEAD: u64 = 512;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// The files of a chart, each with its path within the chart.
pub type Files = Vec<(String, Vec<u8>)>;

/// Reads one chart with the archives in it, up to one limit on their total size.
#[derive(Default)]
pub struct Loader {
    size: u64,
}

impl Loader {
    /// The files of the folder or the archive at `chart`.
    pub fn read(&mut self, chart: &Path) -> Result<Files> {
        if !chart.is_dir() {
            let (_folder, files) = self.unpack(File::open(chart)?)?;
            return Ok(files);
        }
        let mut files = Vec::new();
        for (name, path) in in_folder(chart)? {
            let file = File::open(&path).with_context(|| name.clone())?;
            files.push((name, self.read_file(file.metadata()?.len(), file)?));
        }
        Ok(files)
    }

    /// The name of the one folder that an archive holds, and the files in that.
    pub fn unpack(&mut self, archive: impl Read) -> Result<(String, Files)> {
        let mut folder = String::new();
        let mut files = Vec::new();
        // Twice the limit leaves room for the headers, and still ends an archive of nothing else.
        for entry in tar::Archive::new(GzDecoder::new(archive).take(2 * (LARGEST_MB << 20))).entries()? {
            let entry = entry?;
            let kind = entry.header().entry_type();
            if kind.is_dir() || kind.is_pax_global_extensions() {
                continue;
            }
            // An archive that was packed on Windows has backslashes.
            let path = String::from_utf8_lossy(&entry.path_bytes()).replace('\\', "/");
            let (top, beneath) = path.split_once('/').unwrap_or(("", &path));
            let names: Vec<_> = beneath.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
            folder = top.into();
            files.push((names.join("/"), self.read_file(entry.size(), entry)?));
        }
        Ok((folder, files))
    }

    /// Reads a file of `size` bytes, and drops a byte order mark as helm does.
    fn read_file(&mut self, size: u64, file: impl Read) -> Result<Vec<u8>> {
        self.count(size)?;
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(size).read_to_end(&mut bytes)?;
        if bytes.starts_with(BYTE_ORDER_MARK) {
            bytes.drain(..BYTE_ORDER_MARK.len());
        }
        Ok(bytes)
    }

    /// Counts a file of `size` bytes against the limit.
    fn count(&mut self, size: u64) -> Result<()> {
        self.size = self.size.saturating_add(size).saturating_add(FILE_OVERHEAD);
        ensure!(self.size <= LARGEST_MB << 20, "it is larger than {LARGEST_MB} MB");
        Ok(())
    }
}

pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&GZIP_MAGIC)
}

/// A digest of a chart as it lies on disk. Nothing in it depends on file times, or on where the chart is.
pub fn fingerprint(chart: &Path) -> Result<String> {
    let paths = if chart.is_dir() { in_folder(chart)? } else { vec![(String::new(), chart.into())] };
    let mut loader = Loader::default();
    let mut hashes = Vec::new();
    for (name, path) in paths {
        let file = File::open(&path).with_context(|| name.clone())?;
        let size = file.metadata()?.len();
        loader.count(size)?;
        hashes.push((name, host::file::sha256(file.take(size))?));
    }
    Ok(digest(hashes.iter().map(|(name, hash)| (name.as_str(), hash.as_slice()))))
}

/// Copies what helm would read of the folder `chart`.
pub fn copy(chart: &Path, to: &Path) -> Result<()> {
    for (name, path) in in_folder(chart)? {
        let copy = to.join(name);
        fs::create_dir_all(host::file::folder_of(&copy))?;
        fs::write(&copy, fs::read(&path).with_context(|| path.display().to_string())?)?;
    }
    Ok(())
}

/// The files that `.helmignore` leaves, in name order, each with its path within the chart.
fn in_folder(root: &Path) -> Result<Vec<(String, PathBuf)>> {
    // This comes before the walk, since a folder that is no chart may be as large as a whole home.
    ensure!(root.join("Chart.yaml").exists(), "Chart.yaml file is missing");
    let ignored = IgnoreRules::of(root)?;
    let name_of = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_string_lossy().into_owned();
    let entries = WalkDir::new(root).follow_links(true).min_depth(1).into_iter();
    let mut files = Vec::new();
    for entry in entries.filter_entry(|entry| !ignored.matches(&name_of(entry.path()), entry.file_type().is_dir())) {
        let entry = entry?;
        // helm refuses any other kind of file itself.
        if entry.file_type().is_file() {
            files.push((name_of(entry.path()), entry.into_path()));
        }
    }
    files.sort();
    Ok(files)
}
