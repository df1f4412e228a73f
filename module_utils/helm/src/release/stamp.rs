//! The label by which a release vouches for what it was made from, so that an unchanged one needs no helm.
//!
//! It lives in users' clusters. A label of another format counts as none, which costs a dry run and no more.

use std::fmt;

use anyhow::{Context, Result};
use cluster::Cluster;

use super::render::Wanted;
use crate::chart::{Contents, Reach, digest};
use crate::flags::OldValues;

pub const LABEL: &str = "ferrokube/inputs";
const FORMAT: &str = "v1";
const LETTERS: [(Reach, &str); 4] =
    [(Reach::Fixed, "f"), (Reach::Version, "v"), (Reach::Apis, "a"), (Reach::Open, "o")];
/// A label's value has 63 characters at most.
const INPUTS_DIGITS: usize = 32;
const SUBCHARTS_DIGITS: usize = 16;

/// `v1.REVISION.REACH.INPUTS.SUBCHARTS`. The values are no part of it: the release has them, and a label is no place
/// for the hash of a password.
#[derive(Clone, Debug, PartialEq)]
pub struct Stamp {
    /// An upgrade by hand and a rollback carry labels over, so a stamp counts for the revision that it names alone.
    pub revision: u64,
    pub reach: Reach,
    /// See [`inputs`].
    pub inputs: String,
    /// See [`subcharts`].
    pub subcharts: String,
}

impl Stamp {
    pub fn parse(label: &str) -> Option<Self> {
        let [FORMAT, revision, letter, inputs, subcharts] = label.split('.').collect::<Vec<_>>()[..] else {
            return None;
        };
        let (reach, _) = LETTERS.into_iter().find(|(_, known)| *known == letter)?;
        Some(Self { revision: revision.parse().ok()?, reach, inputs: inputs.into(), subcharts: subcharts.into() })
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let letter = LETTERS.into_iter().find(|(reach, _)| *reach == self.reach).map_or("", |(_, letter)| letter);
        write!(formatter, "{FORMAT}.{}.{letter}.{}.{}", self.revision, self.inputs, self.subcharts)
    }
}

/// The digest of all but the values that decides what is rendered. `chart` is a pin, or the digest of its files.
pub async fn inputs(chart: &str, wanted: &Wanted, reach: Reach, cluster: &Cluster) -> Result<String> {
    let mut server = Vec::new();
    if matches!(reach, Reach::Version | Reach::Apis) {
        let version = cluster.version().await.context("Failed to read the cluster's version")?;
        server.push(manifest::text(&version["gitVersion"]).to_owned());
    }
    if reach == Reach::Apis {
        let kinds = cluster.all_resources().await.context("Failed to list the cluster's APIs")?;
        server.extend(kinds.iter().map(|resource| format!("{}/{}", resource.api_version, resource.kind)));
        server.sort();
    }
    let keeps_old_defaults = wanted.rollout.old_values == OldValues::Reuse;
    Ok(digest_of_inputs(chart, &wanted.values.places_of_whole_numbers(), keeps_old_defaults, &server))
}

fn digest_of_inputs(chart: &str, whole_numbers: &[String], keeps_old_defaults: bool, server: &[String]) -> String {
    let mut parts = vec![("chart", chart.as_bytes())];
    parts.extend(whole_numbers.iter().map(|place| ("integer", place.as_bytes())));
    parts.extend(keeps_old_defaults.then_some(("reuse", &[][..])));
    parts.extend(server.iter().map(|fact| ("server", fact.as_bytes())));
    digest(parts)[..INPUTS_DIGITS].into()
}

/// The digest of a chart's subcharts. An edit to one that renders at random would not show in a dry run.
pub fn subcharts(contents: &Contents) -> String {
    digest(contents.of_subcharts())[..SUBCHARTS_DIGITS].into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_format_stays() {
        let inputs = digest_of_inputs("https://a.test web 1.0.0", &["replicas".into()], true, &["v1.34.3".into()]);
        let stamp = Stamp { revision: 12, reach: Reach::Version, inputs, subcharts: subcharts(&Contents::default()) };
        let label = "v1.12.v.f3fbd1e617f790a33dd518c43b2760da.e3b0c44298fc1c14";
        assert_eq!((stamp.to_string(), Stamp::parse(label)), (label.into(), Some(stamp)));
        assert_eq!(Stamp::parse(&label.replace("v1.", "v2.")), None);
    }
}
