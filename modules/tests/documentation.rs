//! Keeps the generated documentation current. `make docs` runs this with `UPDATE_DOCS` set, to rewrite it.

use std::path::Path;

#[test]
fn generated_documentation_is_current() -> std::io::Result<()> {
    for (name, text) in modules::documentation::files(modules::ALL) {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(&name);
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(&path, &text)?;
        }
        assert!(std::fs::read_to_string(&path).is_ok_and(|found| found == text), "{name} is stale; run `make docs`");
    }
    Ok(())
}

#[test]
fn every_module_is_routed_to_the_action_plugin() {
    let runtime = &manifest::load("runtime.yml", include_bytes!("../../meta/runtime.yml")).unwrap().documents[0];
    for module in modules::ALL {
        let routing = &runtime["plugin_routing"]["modules"][module.name];
        assert_eq!(routing["action_plugin"], "ferrokube.core.k8s", "{}", module.name);
        let own_action = format!("{}/../plugins/action/{}.py", env!("CARGO_MANIFEST_DIR"), module.name);
        assert!(Path::new(&own_action).exists(), "{own_action}");
    }
}
