//! The version of helm, and what each version can do.

/// The major and the minor version of a helm that we can use.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) struct Version(pub u32, pub u32);

impl Version {
    /// Reads what `helm version --short` prints. `None` for Helm 2, and for a program that is not helm.
    pub fn parse(printed: &str) -> Option<Self> {
        // A wrapper may print a banner first.
        let version = printed.lines().rev().find_map(Self::parse_line)?;
        if version >= Self(3, 0) { Some(version) } else { None }
    }

    fn parse_line(line: &str) -> Option<Self> {
        // Some builds leave out the `v`.
        let mut numbers = line.trim().trim_start_matches('v').split(['.', '+', '-']);
        let major = numbers.next()?.parse().ok()?;
        let minor = numbers.next()?.parse().ok()?;
        Some(Self(major, minor))
    }

    /// Whether this is Helm 4 or later.
    pub fn is_four(self) -> bool {
        self >= Self(4, 0)
    }

    /// Whether `install` and `upgrade` take `--labels`.
    pub fn has_labels(self) -> bool {
        self >= Self(3, 13)
    }

    /// Whether helm reads every document of a values file, and adds a line break to a last line that lacks one.
    pub fn reads_values_by_document(self) -> bool {
        self.is_four()
    }

    /// The flag for a dry run. From 3.13 on it can be one in which `lookup` reads the cluster.
    pub fn dry_run_flag(self) -> &'static str {
        if self >= Self(3, 13) { "dry-run=server" } else { "dry-run" }
    }

    /// Whether `list` takes `--all`. Helm 4 lists releases in every state by itself, and refuses the flag.
    pub fn has_list_all(self) -> bool {
        !self.is_four()
    }

    /// Whether `registry login` takes `--plain-http`. An earlier one falls back on plain HTTP by itself.
    pub fn has_plain_http_login(self) -> bool {
        self >= Self(3, 18)
    }

    /// Whether `dependency update` takes `--plain-http` and `--insecure-skip-tls-verify`.
    pub fn has_tls_flags_for_dependencies(self) -> bool {
        self >= Self(3, 17)
    }

    /// Whether `uninstall` takes `--wait`.
    pub fn has_uninstall_wait(self) -> bool {
        self >= Self(3, 7)
    }

    /// Whether `plugin install` checks signatures, and so takes `--verify` and `--keyring`.
    pub fn verifies_plugins(self) -> bool {
        self.is_four()
    }

    /// Whether `--post-renderer` takes the name of a plugin, and refuses the path of a program.
    pub fn has_post_renderer_plugins(self) -> bool {
        self.is_four()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_read_from_what_helm_prints() {
        assert_eq!(Version::parse("v3.19.0+g5a0d4fe\n"), Some(Version(3, 19)));
        assert_eq!(Version::parse("a wrapper's banner\nv4.2+unreleased\n"), Some(Version(4, 2)));
        assert_eq!(Version::parse("3.17.3+gf8b1c0a\n"), Some(Version(3, 17)));
        assert_eq!(Version::parse("Client: v2.17.0+ga690bad\n"), None);
    }

    #[test]
    fn a_dry_run_reads_the_cluster_where_helm_can() {
        assert_eq!(Version(3, 12).dry_run_flag(), "dry-run");
        assert_eq!(Version(3, 13).dry_run_flag(), "dry-run=server");
    }
}
