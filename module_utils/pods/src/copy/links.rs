//! Makes the symbolic links of a fetched folder. They come last, so that nothing is ever written through one.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// The entries of a container's folder that are neither files nor folders.
#[derive(Default)]
pub struct OtherEntries {
    /// Where each link leads, by its name.
    pub links: BTreeMap<PathBuf, PathBuf>,
    /// Sockets, pipes and devices, which have no content to copy.
    pub special_files: Vec<PathBuf>,
}

/// Makes `links` beneath `root`. One that leads out is refused: it would lead to a file of this machine, which the
/// container has chosen and a later task might read or overwrite.
pub fn make(links: &BTreeMap<PathBuf, PathBuf>, root: &Path) -> Result<()> {
    for (name, target) in links {
        let is_beneath_link = name.ancestors().skip(1).any(|folder| links.contains_key(folder));
        ensure!(
            !is_beneath_link && stays_inside(name, target),
            "the link {} leads out of the folder, to {}; copy what lies beside it, or pack the folder with tar in the \
             container and copy that file",
            name.display(),
            target.display()
        );
        symlink(target, root.join(name)).with_context(|| format!("cannot make the link {}", name.display()))?;
    }
    Ok(())
}

/// Whether the link `name` to `target` surely stays inside the fetched folder. A `..` is safe only at the beginning:
/// after a name, which may be another link, there is no telling where it leads.
fn stays_inside(name: &Path, target: &Path) -> bool {
    let parts: Vec<_> = target.components().filter(|part| *part != Component::CurDir).collect();
    let steps_up = parts.iter().take_while(|part| **part == Component::ParentDir).count();
    steps_up < name.components().count() && parts[steps_up..].iter().all(|part| matches!(part, Component::Normal(_)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_link_that_surely_stays_inside_is_made() {
        for (name, target, expected) in [
            ("key", "..data/key", true),
            ("here", ".", true),
            ("sub/up", "./../file", true),
            ("up", "..", false),
            ("sub/up", "../../file", false),
            ("detour", "here/..", false),
            ("absolute", "/etc", false),
        ] {
            assert_eq!(stays_inside(Path::new(name), Path::new(target)), expected, "{name} to {target}");
        }
    }
}
