//! Rewrites paths as text, without asking the file system.

/// `path` with the home in the place of a leading `~`, as Terraform's `pathexpand` and file functions take it.
///
/// Terraform differs from a shell in two ways: it cleans a path that it has expanded, and it does not know `~user`.
pub(crate) fn expand_home(path: &str) -> String {
    if path == "~" || path.starts_with("~/") { clean(&host::account::expand_home(path)) } else { path.into() }
}

/// The shortest spelling of `path`, as Go's `path.Clean` gives it.
pub(crate) fn clean(path: &str) -> String {
    let is_absolute = path.starts_with('/');
    let mut kept = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." if kept.last().is_some_and(|last| *last != "..") => {
                kept.pop();
            }
            // The root is its own parent.
            ".." if is_absolute => {}
            _ => kept.push(segment),
        }
    }
    if is_absolute {
        format!("/{}", kept.join("/"))
    } else if kept.is_empty() {
        ".".into()
    } else {
        kept.join("/")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_own_home_is_expanded() {
        let home = host::account::home().unwrap();
        assert_eq!(expand_home("~/a/../b/"), home.join("b").to_str().unwrap());
        for unchanged in ["~root/a", "a/~", "a/../b/"] {
            assert_eq!(expand_home(unchanged), unchanged);
        }
    }
}
