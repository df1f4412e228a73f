//! Any text is converted or refused. It is the only file there is, so nothing is read from disk.
#![cfg_attr(feature = "libfuzzer", no_main)]

fuzz::target!(check);

fn check(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    let name = if text.starts_with('{') { "main.tf.json" } else { "main.tf" };
    let _ = terraform::convert_text(name, text, &terraform::Inputs::default());
}
