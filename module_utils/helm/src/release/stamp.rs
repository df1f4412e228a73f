//! The stamp: a label by which a release shows what it was made from, so that an unchanged one needs no helm.
//!
//! The label lives in users' clusters, so its form and its digests must stay. A label of an unknown format counts as
//! none.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;

use super::spec::ReleaseSpec;
use crate::chart::{Contents, LazyChart};
use crate::digest::digest;
use crate::flags::OldValues;

/// The key of the label, on the Secret or the ConfigMap of a revision.
pub const LABEL: &str = "ferrokube/inputs";
// The digests are cut short, since a label's value has 63 characters at most.
const SOURCE_DIGITS: usize = 16;
const CHART_DIGITS: usize = 20;
const INTEGERS_DIGITS: usize = 8;

/// What the label says of the revision that has it.
#[derive(Debug, PartialEq)]
pub enum Label {
    /// The revision has no label, or one of an unknown format.
    Missing,
    /// The label was written for another revision, and an upgrade by hand has carried it over.
    CarriedOver { may_be_post_rendered: bool },
    /// The earlier format, `v1.REVISION.REACH.INPUTS.SUBCHARTS`. `INPUTS` may hold what the cluster served, and so
    /// tells nothing.
    V1 { may_be_post_rendered: bool, subcharts: String },
    /// The label has the current format, and was written for this revision.
    Stamp(Stamp),
}

/// `v2.REVISION.WAYS.SOURCE.CHART.INTEGERS`. The values are no part of it: the release has them, and a label is no
/// place for the hash of a password.
#[derive(Clone, Debug, PartialEq)]
pub struct Stamp {
    /// The revision that the label was written for.
    pub revision: u64,
    pub is_post_rendered: bool,
    /// Whether the release may have the defaults of an earlier chart, as after `reuse_values`.
    pub has_old_defaults: bool,
    /// The beginning of [`LazyChart::source_digest`]. While it matches, the chart need not be read.
    pub source: String,
    /// The beginning of [`Contents::digest`].
    pub chart: String,
    /// The beginning of a digest of the paths of the integers among the values, which the release keeps as floats.
    pub integers: String,
}

impl Label {
    /// Reads the label's value. `revisions` are those that it may name: the one that has the label, and the one of
    /// which that is a rollback.
    pub fn parse(text: &str, revisions: &[u64]) -> Self {
        let parts: Vec<_> = text.split('.').collect();
        let (["v1", revision, ways, _, _] | ["v2", revision, ways, _, _, _]) = parts[..] else { return Self::Missing };
        let Ok(revision) = revision.parse() else { return Self::Missing };
        // `v1` has `o` for a post-renderer, and also for a chart that reads the cluster.
        let may_be_post_rendered = ways.contains(['o', 'p']);
        if !revisions.contains(&revision) {
            return Self::CarriedOver { may_be_post_rendered };
        }
        match parts[..] {
            ["v1", _, _, _, subcharts] => Self::V1 { may_be_post_rendered, subcharts: subcharts.into() },
            ["v2", _, _, source, chart, integers] => Self::Stamp(Stamp {
                revision,
                is_post_rendered: may_be_post_rendered,
                has_old_defaults: ways.contains('r'),
                source: source.into(),
                chart: chart.into(),
                integers: integers.into(),
            }),
            _ => Self::Missing,
        }
    }

    /// Whether the label gives a reason to think that a post-renderer has worked on the release.
    pub fn may_be_post_rendered(&self) -> bool {
        match self {
            Self::Missing => false,
            Self::CarriedOver { may_be_post_rendered } | Self::V1 { may_be_post_rendered, .. } => *may_be_post_rendered,
            Self::Stamp(stamp) => stamp.is_post_rendered,
        }
    }
}

impl Stamp {
    /// The stamp of a `revision` that is made from `spec` and `chart`.
    pub async fn of(revision: u64, spec: &ReleaseSpec, chart: &LazyChart<'_>) -> Result<Self> {
        Ok(Self {
            revision,
            is_post_rendered: spec.options.post_renderer.is_some(),
            has_old_defaults: spec.options.old_values == OldValues::Reuse,
            source: chart.source_digest().await?[..SOURCE_DIGITS].into(),
            chart: chart.digest().await?[..CHART_DIGITS].into(),
            integers: integers_of(spec),
        })
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let ways = match (self.is_post_rendered, self.has_old_defaults) {
            (false, false) => "n",
            (true, false) => "p",
            (false, true) => "r",
            (true, true) => "pr",
        };
        write!(formatter, "v2.{}.{ways}.{}.{}.{}", self.revision, self.source, self.chart, self.integers)
    }
}

/// The part `INTEGERS` of the stamp for `spec`.
pub fn integers_of(spec: &ReleaseSpec) -> String {
    let paths = spec.values.integer_paths();
    digest(paths.iter().map(|path| ("integer", path.as_bytes())))[..INTEGERS_DIGITS].into()
}

/// The digest that `SUBCHARTS` of a `v1` label is the beginning of. It covers the files under `charts/`, except each
/// `Chart.yaml`.
pub fn v1_subcharts_digest(chart: &Contents) -> String {
    let mut files = BTreeMap::new();
    let mut pending = vec![(String::new(), chart)];
    while let Some((folder, chart)) = pending.pop() {
        files.extend(chart.files.iter().map(|(path, bytes)| (format!("{folder}{path}"), bytes)));
        pending.extend(chart.subcharts.iter().map(|(name, subchart)| (format!("{folder}charts/{name}/"), subchart)));
    }
    files.retain(|path, _| path.starts_with("charts/") && !path.ends_with("/Chart.yaml"));
    digest(files.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_formats_are_read_for_the_revision_that_they_name() {
        let text = "v2.12.pr.0123456789abcdef.0123456789abcdef0123.e3b0c442";
        let Label::Stamp(stamp) = Label::parse(text, &[14, 12]) else { panic!("no stamp") };
        assert!(stamp.is_post_rendered && stamp.has_old_defaults);
        assert_eq!(stamp.to_string(), text);
        assert_eq!(stamp.source, "0123456789abcdef");
        assert_eq!(Label::parse(text, &[13]), Label::CarriedOver { may_be_post_rendered: true });

        let subcharts = v1_subcharts_digest(&Contents::default())[..16].to_owned();
        let first = "v1.12.v.f3fbd1e617f790a33dd518c43b2760da.e3b0c44298fc1c14";
        assert_eq!(Label::parse(first, &[12]), Label::V1 { may_be_post_rendered: false, subcharts });
        for unknown in ["", "v3.12.n.a.b.c", "v2.12.n.a.b", "v2.x.n.a.b.c"] {
            assert_eq!(Label::parse(unknown, &[12]), Label::Missing);
        }
    }
}
