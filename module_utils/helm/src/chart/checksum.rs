//! Reads a whole chart with no helm and no cluster, so that the loader can be fuzzed.

use std::path::Path;

use anyhow::Result;

use super::Contents;

/// The digest of all that can show in a render of `chart`, which is a folder or an archive.
pub fn of_chart(chart: &Path) -> Result<String> {
    Ok(Contents::read(chart)?.digest())
}
