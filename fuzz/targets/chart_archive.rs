//! Any chart archive is read or refused, and a chart has the same digest as an archive and as a folder.
//!
//! An input is in the notation of [`fuzz::archive`]. An entry of the type `Z` is a file that holds all later entries as
//! an archive of their own, as a packed subchart does.
#![cfg_attr(feature = "libfuzzer", no_main)]

use std::fs;
use std::io::Write;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use fuzz::archive::{self, Entry};
use helm::chart::checksum;

/// More levels of packed subcharts than the loader takes. Each one costs time.
const MAX_NESTED_ARCHIVES: usize = 40;
/// The size of the name in a tar header.
const MAX_NAME_LENGTH: usize = 100;

fuzz::target!(check);

fn check(input: &[u8]) {
    let entries = archive::parse(input);
    if entries.iter().filter(|entry| entry.type_flag == b'Z').count() > MAX_NESTED_ARCHIVES {
        return;
    }
    let entries = with_packed_subcharts(entries);
    let sandbox = tempfile::tempdir().expect("a temporary folder can be made");
    let packed = sandbox.path().join("web.tgz");
    fs::write(&packed, gzipped_archive(&entries)).expect("the archive can be written");
    let of_archive = checksum::of_chart(&packed).ok();

    let folder = sandbox.path().join("web");
    if write_as_folder(&entries, &folder).is_some() && folder.join("Chart.yaml").is_file() {
        assert_eq!(checksum::of_chart(&folder).ok(), of_archive);
    }
}

fn with_packed_subcharts(mut entries: Vec<Entry>) -> Vec<Entry> {
    while let Some(index) = entries.iter().rposition(|entry| entry.type_flag == b'Z') {
        let subchart = entries.split_off(index + 1);
        entries[index].type_flag = b'0';
        entries[index].content = gzipped_archive(&subchart);
    }
    entries
}

fn gzipped_archive(entries: &[Entry]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(&archive::pack(entries)).and_then(|()| encoder.finish()).expect("a vector takes any write")
}

/// `None` unless `helm package` could have made these entries of a folder.
fn write_as_folder(entries: &[Entry], folder: &Path) -> Option<()> {
    for entry in entries {
        let name = str::from_utf8(&entry.name).ok()?.strip_prefix("web/")?;
        let is_whole_file = entry.type_flag == b'0' && entry.claimed_size.is_none();
        if !is_whole_file || entry.name.len() > MAX_NAME_LENGTH || !name.split('/').all(is_plain_name) {
            return None;
        }
        let path = folder.join(name);
        fs::create_dir_all(path.parent()?).ok()?;
        fs::write(path, &entry.content).ok()?;
    }
    Some(())
}

/// A first dot may lead out of the folder, or make helm ignore the file.
fn is_plain_name(name: &str) -> bool {
    let has_plain_characters = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    has_plain_characters && !name.is_empty() && !name.starts_with('.')
}
