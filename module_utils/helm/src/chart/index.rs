//! Reads a repository's index, and a chart's archive, without helm, which takes seconds to parse a large index.
//!
//! This only saves time. Whatever cannot be had here is left to helm, which then also says what is wrong.

use cluster::Policy;
use host::file::folder_of;
use manifest::{items, text, to_text};
use serde_json::{Value, json};

use super::reference::RepositoryChart;
use crate::program::Helm;
use crate::repository::{Repository, list};

/// What an index says of one chart: a list with an entry for each version.
pub struct ChartVersions(pub Value);

impl ChartVersions {
    /// Reads the index from where helm would: its cache for a repository that was added, and else the server.
    pub(super) async fn read(helm: &Helm, chart: &RepositoryChart) -> Option<Self> {
        let index = match &chart.added_as {
            Some(name) => {
                let path = list::cached_index(helm, name).await.ok()?;
                // Another fork may be writing the index.
                let _lock = helm.lock_folder(folder_of(&list::path(helm).await.ok()?)).await.ok()?;
                host::file::read(&path).ok()?
            }
            None => download(&chart.repository, &join_url(&chart.repository.url, "index.yaml")).await?,
        };
        Self::in_index(str::from_utf8(&index).ok()?, &chart.name)
    }

    fn in_index(index: &str, name: &str) -> Option<Self> {
        let parse = |text: &str| manifest::load_for_helm("", text.as_bytes()).ok()?.documents.pop();
        // Parsing the chart's own lines is much faster. Another layout needs the whole index parsed.
        let versions = match section(index, name).and_then(parse) {
            Some(section) => section,
            None => parse(index)?.get_mut("entries")?.get_mut(name)?.take(),
        };
        if versions.is_array() { Some(Self(versions)) } else { None }
    }

    /// A text that changes when a version is published, replaced or withdrawn. The rest of an entry is left out, since
    /// some servers generate it anew for each request.
    pub fn fingerprint(&self) -> String {
        let identity =
            |entry: &Value| json!([entry["version"], entry.get("digest").unwrap_or(&entry["created"])]).to_string();
        let mut versions: Vec<_> = items(&self.0).iter().map(identity).collect();
        versions.sort();
        versions.concat()
    }

    /// The URL of the archive of exactly this version.
    pub fn url_of(&self, version: &str, repository: &Repository) -> Option<String> {
        let entry = items(&self.0).iter().find(|entry| to_text(&entry["version"]) == version)?;
        let url = text(&entry["urls"][0]);
        // Any other relative URL is left as it is, and so to helm.
        let is_plain_path = !url.is_empty() && !url.starts_with(['/', '.']) && !url.contains([':', '?']);
        Some(if is_plain_path { join_url(&repository.url, url) } else { url.into() })
    }
}

/// The lines of the chart `name` in an index that is laid out as helm writes it. A whole index may have 20 MB.
fn section<'a>(index: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = index.split_once(&format!("\n  {name}:\n"))?;
    let is_inside = |line: &&str| line.starts_with("   ") || line.starts_with("  -") || line.trim().is_empty();
    let length = rest.split_inclusive('\n').take_while(is_inside).map(str::len).sum();
    Some(&rest[..length])
}

/// The URL of `path` within `repository`. As in helm, the query of the repository's URL goes with each request.
fn join_url(repository: &str, path: &str) -> String {
    let (base, query) = repository.split_at(repository.find('?').unwrap_or(repository.len()));
    format!("{}/{path}{query}", base.trim_end_matches('/'))
}

/// The contents of `url`, which belongs to `repository`. `None` if the download fails, or needs a plugin or a
/// certificate that only helm is given.
pub(super) async fn download(repository: &Repository, url: &str) -> Option<Vec<u8>> {
    let needs_helm = !text::url::is_url(url) || repository.ca_file.is_some() || repository.cert_file.is_some();
    if needs_helm {
        return None;
    }
    // As in helm, a login goes only to the repository's own scheme, host and port, unless `pass_credentials` is set.
    let is_own_server = url.split('/').take(3).eq(repository.url.split('/').take(3));
    let url = match &repository.login {
        Some(login) if is_own_server || repository.pass_credentials == Some(true) => login.put_into(url),
        _ => url.into(),
    };
    let verify = repository.skip_tls_checks != Some(true);
    // helm tries again in any case.
    let policy = Policy { retries: 0, ..Policy::default() };
    Some(cluster::download(&url, verify, policy).await.ok()?.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chart_is_found_in_any_layout_of_an_index() {
        let expected = json!([{"version": "1.0.0", "description": "a\n\n  web:\n"}, {"version": "0.9.0"}]);
        for index in [
            "entries:\n  api:\n  - version: 2.0.0\n  web:\n  - version: 1.0.0\n    description: |\n      a\n\n        web:\n  - version: 0.9.0\n  webs:\n  - version: 3.0.0\ngenerated: now\n".into(),
            "entries:\n  api:\n  - &old {version: 0.9.0}\n  web:\n  - {version: 1.0.0, description: \"a\\n\\n  web:\\n\"}\n  - *old\n".into(),
            json!({"entries": {"web": expected}}).to_string(),
        ] {
            assert_eq!(ChartVersions::in_index(&index, "web").unwrap().0, expected, "{index}");
            assert!(ChartVersions::in_index(&index, "we").is_none());
        }
    }

    #[test]
    fn a_relative_url_keeps_the_query_of_its_repository() {
        let versions = ChartVersions(json!([{"version": "1.0.0", "urls": ["c/web.tgz"]}]));
        let repository = Repository { url: "https://a.test/r/?ref=fix".into(), ..Repository::default() };
        assert_eq!(versions.url_of("1.0.0", &repository).unwrap(), "https://a.test/r/c/web.tgz?ref=fix");
        assert_eq!(versions.url_of("1.0", &repository), None);
    }
}
