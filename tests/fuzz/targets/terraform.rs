//! Any text is converted or refused. It is the only file there is, so nothing is read from disk.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let name = if text.starts_with('{') { "main.tf.json" } else { "main.tf" };
    let _ = terraform::convert_text(name, text, &terraform::Inputs::default());
});
