//! Keeps the generated documentation current. `make docs` runs this with `UPDATE_DOCS` set, to rewrite it.

use std::path::Path;

#[test]
fn generated_documentation_is_current() -> std::io::Result<()> {
    for (name, text) in modules::documentation::files() {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(&name);
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(&path, &text)?;
        }
        assert!(std::fs::read_to_string(&path).is_ok_and(|found| found == text), "{name} is stale; run `make docs`");
    }
    Ok(())
}
