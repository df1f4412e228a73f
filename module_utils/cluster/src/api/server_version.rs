//! Which version of Kubernetes a server runs. A task asks only when it needs what an old one lacks.

use std::fmt;

use serde_json::Value;

use super::client::Cluster;

/// A minor version of Kubernetes 1.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct ServerVersion(u32);

impl ServerVersion {
    /// The first version that takes an Eviction of `policy/v1`.
    pub const EVICTIONS: Self = Self(22);
    /// The first version that refuses a field that it does not know, or warns of it.
    pub const FIELD_VALIDATION: Self = Self(25);
    /// The version whose schemas are built in.
    pub const BUILT_IN: Self = Self(34);

    /// Reads the answer to `/version`. Clouds mark their builds, as in `28+`.
    fn of(version: &Value) -> Option<Self> {
        if version["major"] != "1" {
            return None;
        }
        let minor = version["minor"].as_str()?;
        minor.trim_end_matches('+').parse().ok().map(Self)
    }
}

impl fmt::Display for ServerVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Kubernetes 1.{}", self.0)
    }
}

impl Cluster {
    /// The server's version, unless it does not tell. The server is asked once.
    pub async fn server_version(&self) -> Option<ServerVersion> {
        *self.server_version.get_or_init(async || ServerVersion::of(&self.version().await.ok()?)).await
    }

    /// The server's version, if that is known to be older than `needed`.
    pub async fn server_version_before(&self, needed: ServerVersion) -> Option<ServerVersion> {
        self.server_version().await.filter(|version| *version < needed)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_built_in_release_is_that_of_the_schemas() {
        assert_eq!(ServerVersion::BUILT_IN.to_string(), format!("Kubernetes {}", manifest::schema::KUBERNETES_VERSION));
    }

    #[test]
    fn a_release_is_read_with_or_without_a_clouds_mark() {
        for (major, minor, expected) in [("1", "9", Some(9)), ("1", "28+", Some(28)), ("", "", None), ("2", "0", None)]
        {
            assert_eq!(ServerVersion::of(&json!({"major": major, "minor": minor})), expected.map(ServerVersion));
        }
    }
}
