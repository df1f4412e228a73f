//! Any bytes either load or are refused, and what loads reads back the same after it is written.
#![cfg_attr(feature = "libfuzzer", no_main)]

fuzz::target!(check);

fn check(input: &[u8]) {
    let Ok(loaded) = manifest::load("fuzz", input) else { return };
    for document in loaded.documents {
        let written = manifest::to_yaml(&document);
        let read_back = manifest::load("fuzz", written.as_bytes()).expect("what was written loads");
        assert_eq!(read_back.documents, [document], "{written:?} reads back differently");
    }
}
