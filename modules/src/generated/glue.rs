//! The small files by which cargo and Ansible find each module.

use std::collections::BTreeMap;

use raw_module::Module;
use raw_module::docs::HEADER;
use raw_module::schema::{names, properties};

use super::File;

const OLDEST_ANSIBLE: &str = "2.16.0";
/// The one action plugin that is written by hand. It serves every module.
const ACTION: &str = "k8s";
const NOTICE: &str = "Generated from the Rust source by `make docs`.";

/// The `main` of a module's own binary.
pub fn binary(module: &Module) -> File {
    let name = module.name;
    let (folder, _file) = folder_and_file(module);
    let constant = name.to_uppercase();
    let text = format!(
        "//! The module `{name}` as a binary of its own. {NOTICE}\n\n\
         fn main() -> std::process::ExitCode {{\n    modules::main(&[modules::{folder}::{constant}])\n}}\n"
    );
    File::new(format!("modules/src/bin/{name}.rs"), text)
}

/// The action plugin of a module's own name, unless that is the one written by hand.
pub fn action_plugin(module: &Module) -> Option<File> {
    if module.name == ACTION {
        return None;
    }
    let text = format!(
        r#"{HEADER}"""The action of {ACTION}.py under a module's own name, by which Ansible loads it once and other collections borrow it."""

from __future__ import annotations

from .{ACTION} import ActionModule

__all__ = ["ActionModule"]
"#
    );
    Some(File::new(format!("plugins/action/{}.py", module.name), text))
}

/// `meta/runtime.yml`: the action groups, and the routing of each module to the action plugin.
pub fn runtime(modules: &[Module]) -> File {
    let mut groups = BTreeMap::<&str, String>::new();
    let mut routing = String::new();
    for Module { name, action_group, .. } in modules {
        if let Some(group) = action_group {
            *groups.entry(group).or_default() += &format!("    - {name}\n");
        }
        routing += &format!("    {name}:\n      action_plugin: ferrokube.core.{ACTION}\n");
    }
    let groups: String = groups.iter().map(|(group, members)| format!("  {group}:\n{members}")).collect();
    let text = format!(
        "# {NOTICE}\nrequires_ansible: \">={OLDEST_ANSIBLE}\"\naction_groups:\n{groups}plugin_routing:\n  modules:\n{routing}"
    );
    File::new("meta/runtime.yml", text)
}

/// The options with `x-controller`, as Python. The action plugin needs them before it runs the binary.
pub fn module_table(modules: &[Module]) -> File {
    let entries: String = modules.iter().map(module_entry).collect();
    let text = format!(
        r#"{HEADER}"""For each module, the options and aliases that the controller acts on, with the role of each."""

from __future__ import annotations

MODULES: dict[str, dict[str, str]] = {{
{entries}}}
"#
    );
    File::new("plugins/plugin_utils/module_table.py", text)
}

fn module_entry(module: &Module) -> String {
    let schema = (module.options)();
    let mut roles = String::new();
    for (name, option) in properties(&schema) {
        let Some(role) = option["x-controller"].as_str() else { continue };
        for spelling in [name.as_str()].into_iter().chain(names(option, "x-aliases")) {
            roles += &format!("        \"{spelling}\": \"{role}\",\n");
        }
    }
    if roles.is_empty() {
        return format!("    \"{}\": {{}},\n", module.name);
    }
    format!("    \"{}\": {{\n{roles}    }},\n", module.name)
}

/// Plain `mod` lines for the files that `modules!` declares, so that `cargo fmt` finds them.
pub fn rustfmt_index(modules: &[Module]) -> File {
    let mut files_by_folder = BTreeMap::<&str, Vec<&str>>::new();
    for (folder, file) in modules.iter().map(folder_and_file) {
        files_by_folder.entry(folder).or_default().push(file);
    }
    let mut text = format!("//! Leads rustfmt to the file of each module. {NOTICE}\n");
    for (folder, mut files) in files_by_folder {
        files.sort_unstable();
        let declarations: String = files.iter().map(|file| format!("    mod {file};\n")).collect();
        text += &format!("\n#[path = \"{folder}\"]\nmod {folder} {{\n{declarations}}}\n");
    }
    File::new("modules/src/rustfmt_index.rs", text)
}

/// The last two parts of a path such as `modules::k8s::scale`.
fn folder_and_file(module: &Module) -> (&'static str, &'static str) {
    let mut parts = module.source.rsplit("::");
    let file = parts.next().unwrap_or_default();
    let folder = parts.next().unwrap_or_default();
    (folder, file)
}
