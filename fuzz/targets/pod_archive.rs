//! Whatever archive a Pod sends to `k8s_cp`, nothing outside the target folder is written, read or linked to.
//!
//! An input is in the notation of [`fuzz::archive`]. In a name or a link, a first `/` stands for the target's parent.
#![cfg_attr(feature = "libfuzzer", no_main)]

use std::fs;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use fuzz::archive;
use tar::EntryType;
use walkdir::WalkDir;

/// How many folders lie between the temporary one and the target's parent.
const DEPTH: usize = 4;
/// The content of a file beside the target. It has a `;`, which no entry can hold.
const BYSTANDER: &[u8] = b"private;";

fuzz::target!(check);

fn check(input: &[u8]) {
    let sandbox = tempfile::tempdir().expect("a temporary folder can be made");
    let sandbox_path = sandbox.path().canonicalize().expect("the temporary folder exists");
    let parent = sandbox_path.join("up/".repeat(DEPTH));
    let mut entries = archive::parse(input);
    for entry in &mut entries {
        for path in [&mut entry.name, &mut entry.link] {
            if path.starts_with(b"/") {
                *path = [parent.as_os_str().as_bytes(), path].concat();
            }
        }
    }
    let tar = archive::pack(&entries);
    let Some(sent_contents) = contents_if_harmless(&tar, &parent) else { return };

    let bystander = parent.join("bystander");
    fs::create_dir_all(&parent).expect("the target's parent can be made");
    fs::write(&bystander, BYSTANDER).expect("a file can be written");
    let target = parent.join("target");
    let is_unpacked = pods::copy::unpack::unpack_folder(&mut tar.as_slice(), &target).is_ok();

    assert_eq!(fs::read(&bystander).expect("the bystander is still there"), BYSTANDER);
    for found in WalkDir::new(&sandbox_path) {
        let found = found.expect("all that was unpacked can be read");
        let path = found.path();
        if !path.starts_with(&target) {
            assert!(bystander.starts_with(path), "{} is outside the target", path.display());
        } else if found.path_is_symlink() {
            // A link may dangle or loop.
            if let Ok(destination) = path.canonicalize() {
                assert!(destination.starts_with(&target), "{} leads out of the target", path.display());
            }
        } else if found.file_type().is_file() {
            let mode = found.metadata().expect("the file exists").permissions().mode();
            assert_eq!(mode & 0o7600, 0o600, "{} is setuid, or closed to its owner", path.display());
            let content = fs::read(path).expect("the file can be read");
            assert_ne!(content, BYSTANDER, "{} is a copy of a local file", path.display());
            assert!(!is_unpacked || sent_contents.contains(&content), "{} holds what was not sent", path.display());
        }
    }
}

/// The contents of the archive's files. `None` if it could do harm beyond the temporary folder, should the code under
/// test let it: by a name that leads further out, or by a sparse file, which can fill the disk.
fn contents_if_harmless(tar: &[u8], parent: &Path) -> Option<Vec<Vec<u8>>> {
    let mut contents = Vec::new();
    let mut steps_up = 0;
    for entry in tar::Archive::new(tar).entries().ok()? {
        // The unpacking ends at the same error.
        let Ok(mut entry) = entry else { break };
        if entry.header().entry_type() == EntryType::GNUSparse {
            return None;
        }
        for path in [Some(entry.path().ok()?), entry.link_name().ok()?].into_iter().flatten() {
            steps_up += path.iter().filter(|part| *part == "..").count();
            if steps_up > DEPTH || (path.is_absolute() && !path.starts_with(parent)) {
                return None;
            }
        }
        if matches!(entry.header().entry_type(), EntryType::Regular | EntryType::Continuous) {
            let mut content = Vec::new();
            entry.read_to_end(&mut content).ok()?;
            contents.push(content);
        }
    }
    Some(contents)
}
