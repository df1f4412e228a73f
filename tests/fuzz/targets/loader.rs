//! Any bytes either load or are refused, and what loads reads back the same after it is written.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for document in manifest::load("fuzz", bytes).into_iter().flat_map(|loaded| loaded.documents) {
        let written = manifest::to_yaml(&document);
        let read = manifest::load("fuzz", written.as_bytes()).map(|loaded| loaded.documents);
        assert!(read.is_ok_and(|read| read == [document]), "{written:?} reads back differently");
    }
});
