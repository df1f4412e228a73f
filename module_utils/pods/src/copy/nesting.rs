//! Where a folder goes whose destination is an existing folder.
//!
//! The folder belongs inside the destination. But a destination that did not exist has become the copy itself, and a second run must not put
//! another copy in there and leave the first one stale. Nothing records which it was, so the names have to tell.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

/// The names by which to tell whether a destination is an earlier copy of a source.
pub struct Nesting<'a> {
    /// The source's own name.
    name: &'a str,
    /// What lies directly in the source.
    children: Vec<PathBuf>,
    /// What a copy inside the destination has, and the source does not. It is the source's name, repeated if the source
    /// holds a folder of that name.
    nested: PathBuf,
    has_files: bool,
}

/// What to do with the source.
#[derive(Debug, PartialEq)]
pub enum Placement {
    /// Copy it into the destination, under its own name.
    Inside,
    /// Nothing: the destination is its copy, and is up to date.
    AlreadyCopied,
}

impl<'a> Nesting<'a> {
    /// `entries` are all beneath the source `name`, each with whether it is a folder.
    pub fn new(name: &'a str, entries: &[(&Path, bool)]) -> Self {
        let paths = entries.iter().map(|(path, _)| *path);
        let children = paths.clone().filter(|path| path.components().count() == 1).map(PathBuf::from).collect();
        let mut nested = PathBuf::from(name);
        while paths.clone().any(|path| path == nested) {
            nested.push(name);
        }
        let has_files = entries.iter().any(|(_, is_folder)| !is_folder);
        Self { name, children, nested, has_files }
    }

    /// The paths beneath the destination that [`Self::placement`] asks about.
    pub fn paths_to_probe(&self) -> impl Iterator<Item = PathBuf> {
        self.children.iter().chain([&self.nested]).cloned()
    }

    /// Refuses a `destination` that may be an outdated copy: to update it might overwrite files that are another's.
    /// `exists` says whether a path exists beneath it, and `is_up_to_date` whether it has all that the source does.
    pub async fn placement(
        &self,
        destination: &Path,
        exists: impl Fn(&Path) -> bool,
        is_up_to_date: impl AsyncFnOnce() -> Result<bool>,
    ) -> Result<Placement> {
        let shared = self.children.iter().find(|child| exists(child));
        let shares_all = shared.is_some() && self.children.iter().all(|child| exists(child));
        let has_nested_copy = exists(&self.nested);
        if shares_all && self.has_files && is_up_to_date().await? {
            return Ok(if has_nested_copy { Placement::Inside } else { Placement::AlreadyCopied });
        }
        if has_nested_copy && !shares_all {
            return Ok(Placement::Inside);
        }
        let resemblance = match shared {
            Some(child) => format!("holds {}, as the source does", child.display()),
            None if destination.ends_with(self.name) => "has the source's name".into(),
            None => return Ok(Placement::Inside),
        };
        let inside = destination.join(self.name);
        bail!(
            "{} {resemblance}, so it may be an earlier copy; end the source with / to update it, or to copy inside it end \
             the source with / and give {} as the destination",
            destination.display(),
            inside.display()
        )
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    /// Where the folder `site` goes; `None` if it is refused.
    fn placement(source: &[&str], destination: &str, existing: &[&str], is_up_to_date: bool) -> Option<Placement> {
        let entries: Vec<_> = source.iter().map(|name| (Path::new(name), !name.contains('.'))).collect();
        let exists = |path: &Path| existing.iter().any(|name| path == Path::new(name));
        let nesting = Nesting::new("site", &entries);
        nesting.placement(Path::new(destination), exists, async || Ok(is_up_to_date)).now_or_never()?.ok()
    }

    #[test]
    fn a_folder_goes_inside_one_that_is_unlike_it_or_has_its_copy() {
        for existing in [&[][..], &["other"], &["site"], &["site", "a.txt"]] {
            assert_eq!(
                placement(&["a.txt", "b.txt"], "/www", existing, false),
                Some(Placement::Inside),
                "{existing:?}"
            );
        }
        assert_eq!(placement(&["a.txt"], "/www/site", &["site"], false), Some(Placement::Inside));
    }

    #[test]
    fn what_may_be_an_outdated_copy_is_refused() {
        assert_eq!(placement(&["a.txt"], "/www", &["a.txt"], true), Some(Placement::AlreadyCopied));
        for existing in [&["a.txt"][..], &["sub"], &["a.txt", "sub"], &["a.txt", "sub", "site"]] {
            assert_eq!(placement(&["a.txt", "sub"], "/www", existing, false), None, "{existing:?}");
        }
        assert_eq!(placement(&["a.txt"], "/www/site", &["renamed.txt"], false), None);
    }

    #[test]
    fn a_subfolder_with_the_sources_name_is_not_taken_for_a_copy_inside() {
        let source = ["a.txt", "site", "site/b.txt"];
        assert_eq!(placement(&source, "/www", &["a.txt", "site"], true), Some(Placement::AlreadyCopied));
        assert_eq!(placement(&source, "/www", &["a.txt", "site"], false), None);
        assert_eq!(placement(&source, "/www", &["site", "site/site"], false), Some(Placement::Inside));
    }
}
