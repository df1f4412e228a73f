//! The README's table of modules.

use anyhow::{Context, Result};
use raw_module::Module;

const TABLE_HEAD: &str = "| Module | What it does |\n|---|---|\n";

/// `readme` with a row for each module in the place of the rows that its table has.
pub fn with_table(readme: &str, modules: &[Module]) -> Result<String> {
    let (before, from_rows) = readme.split_once(TABLE_HEAD).context("The README has no table of modules")?;
    let (_old_rows, after) = from_rows.split_once("\n\n").context("Nothing follows the README's table of modules")?;
    let rows: String = modules.iter().map(row).collect();
    Ok(format!("{before}{TABLE_HEAD}{rows}\n{after}"))
}

/// A module's summary is the first paragraph of the doc comment on its `Args`.
fn row(module: &Module) -> String {
    let schema = (module.options)();
    let summary = manifest::text(&schema["description"]).split("\n\n").next().unwrap_or_default();
    let name = module.name;
    format!("| [`{name}`](docs/reference/{name}_module.rst) | {} |\n", summary.replace('\n', " ").trim_end_matches('.'))
}
