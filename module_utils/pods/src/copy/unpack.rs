//! What a copy from a container does to the local disk, apart from any cluster, so that it can be fuzzed.

use std::io::Read;
use std::path::Path;

use anyhow::Result;

use super::{archive, links};

/// Unpacks a container's tar archive into the new folder `root`, symbolic links included.
///
/// An archive with a name or a link that leads out of `root` is refused.
pub fn unpack_folder(tar: &mut dyn Read, root: &Path) -> Result<()> {
    let unpacked = archive::unpack(tar, root)?;
    links::make(&unpacked.links, root)
}
