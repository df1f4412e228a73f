//! Which release of Kubernetes a server is. Only what an old one lacks makes a task ask.

use std::fmt;

use serde_json::Value;

use super::client::Cluster;

/// A minor release of Kubernetes 1.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct ServerVersion(u32);

impl ServerVersion {
    /// The first that takes an Eviction of `policy/v1`.
    pub const EVICTIONS: Self = Self(22);
    /// The first that refuses a field that it does not know, or warns of it.
    pub const FIELD_VALIDATION: Self = Self(25);
    /// The one whose schemas are built in.
    pub const BUILT_IN: Self = Self(34);

    /// From the answer to `/version`. Clouds mark their builds, as in `28+`.
    fn of(version: &Value) -> Option<Self> {
        let minor = version["minor"].as_str().filter(|_| version["major"] == "1")?;
        minor.trim_end_matches('+').parse().ok().map(Self)
    }
}

impl fmt::Display for ServerVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Kubernetes 1.{}", self.0)
    }
}

impl Cluster {
    /// The server's release, unless it does not tell. It is asked once.
    pub async fn server_version(&self) -> Option<ServerVersion> {
        *self.server_version.get_or_init(async || ServerVersion::of(&self.version().await.ok()?)).await
    }

    /// The server's release, if that is known to be older than `needed`.
    pub async fn server_version_before(&self, needed: ServerVersion) -> Option<ServerVersion> {
        self.server_version().await.filter(|release| *release < needed)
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
