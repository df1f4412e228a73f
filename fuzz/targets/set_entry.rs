//! Any `--set` entry is read or refused. A value is found where it was put, a printed path is read back as the same,
//! and no error quotes the entry.
#![cfg_attr(feature = "libfuzzer", no_main)]

use serde_json::{Value, json};
use text::chart_values::{Entry, EntryKind, Path, Step, assign, path_text, value_at};

/// The value of each secret in the seeds.
const SECRET: &str = "hunter2";
/// An index fills its list up to there, as in helm, so a short entry can take seconds and gigabytes.
const MAX_LIST_ITEMS: usize = 1000;

fuzz::target!(check);

fn check(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    for kind in [EntryKind::Raw, EntryKind::Text, EntryKind::Json] {
        match (Entry { kind, text: text.into() }).assignments() {
            Ok(assignments) => check_assignments(assignments),
            Err(error) => assert!(!format!("{error:#}").contains(SECRET)),
        }
    }
}

fn check_assignments(assignments: Vec<(Path, Value)>) {
    let mut values = json!({});
    for (path, value) in assignments {
        let printed = Entry { kind: EntryKind::Text, text: format!("{}=x", path_text(&path)) };
        assert_eq!(printed.assignments().expect("a printed path is read"), [(path.clone(), json!("x"))]);

        if path.iter().any(|step| matches!(step, Step::Index(index) if *index > MAX_LIST_ITEMS)) {
            continue;
        }
        match assign(&mut values, &path, value.clone()) {
            Ok(()) => assert_eq!(value_at(&values, &path), Some(&value)),
            Err(error) => assert!(!format!("{error:#}").contains(SECRET)),
        }
    }
}
