//! The label by which a release shows what it was made from, so that an unchanged one needs no helm.
//!
//! It lives in users' clusters. A label of an unknown format counts as none.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;

use super::render::Wanted;
use crate::chart::{Contents, Offer, digest};
use crate::flags::OldValues;

pub const LABEL: &str = "ferrokube/inputs";
/// A label's value has 63 characters at most.
const SOURCE_DIGITS: usize = 16;
const CHART_DIGITS: usize = 20;
const INTEGERS_DIGITS: usize = 8;

/// What the label says of the revision that has it.
#[derive(Debug, PartialEq)]
pub enum Label {
    /// There is none.
    Missing,
    /// It was written for another revision. An upgrade by hand carries labels over.
    CarriedOver {
        may_be_post_rendered: bool,
    },
    /// `v1.REVISION.REACH.INPUTS.SUBCHARTS`. `INPUTS` may hold what the cluster served, and so tells nothing.
    FirstFormat {
        may_be_post_rendered: bool,
        subcharts: String,
    },
    Stamp(Stamp),
}

/// `v2.REVISION.WAYS.SOURCE.CHART.INTEGERS`. The values are no part of it: the release has them, and a label is no
/// place for the hash of a password.
#[derive(Clone, Debug, PartialEq)]
pub struct Stamp {
    pub revision: u64,
    pub is_post_rendered: bool,
    /// Whether the release may have the defaults of an earlier chart, as after `reuse_values`.
    pub has_old_defaults: bool,
    /// Of [`Offer::source`]. While it matches, the chart need not be read.
    pub source: String,
    /// Of [`Contents::digest`].
    pub chart: String,
    /// Of the places of the integers among the values, which the release keeps as floats.
    pub integers: String,
}

impl Label {
    /// `revisions` are those that the label may name: the one that has it, and one of which that is a copy.
    pub fn parse(text: &str, revisions: &[u64]) -> Self {
        let [format, revision, ways, first, second, ref rest @ ..] = text.split('.').collect::<Vec<_>>()[..] else {
            return Self::Missing;
        };
        let (Ok(revision), ("v1", []) | ("v2", [_])) = (revision.parse(), (format, rest)) else { return Self::Missing };
        // The first format has `o` for a post-renderer, and also for a chart that reads the cluster.
        let may_be_post_rendered = ways.contains(['o', 'p']);
        match rest {
            _ if !revisions.contains(&revision) => Self::CarriedOver { may_be_post_rendered },
            [] => Self::FirstFormat { may_be_post_rendered, subcharts: second.into() },
            [integers, ..] => Self::Stamp(Stamp {
                revision,
                is_post_rendered: may_be_post_rendered,
                has_old_defaults: ways.contains('r'),
                source: first.into(),
                chart: second.into(),
                integers: (*integers).into(),
            }),
        }
    }
}

impl Stamp {
    /// That of a revision which is made from what the task gives.
    pub async fn of(revision: u64, wanted: &Wanted, offer: &Offer<'_>) -> Result<Self> {
        Ok(Self {
            revision,
            is_post_rendered: wanted.rollout.post_renderer.is_some(),
            has_old_defaults: wanted.rollout.old_values == OldValues::Reuse,
            source: offer.source().await?[..SOURCE_DIGITS].into(),
            chart: offer.digest().await?[..CHART_DIGITS].into(),
            integers: integers_of(wanted),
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

pub fn integers_of(wanted: &Wanted) -> String {
    let places = wanted.values.places_of_whole_numbers();
    digest(places.iter().map(|place| ("integer", place.as_bytes())))[..INTEGERS_DIGITS].into()
}

/// The digest of which the first format has the beginning: of the files under `charts/`, but for each `Chart.yaml`.
pub fn subcharts_in_first_format(chart: &Contents) -> String {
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
        assert_eq!((stamp.to_string().as_str(), stamp.source.as_str()), (text, "0123456789abcdef"));
        assert_eq!(Label::parse(text, &[13]), Label::CarriedOver { may_be_post_rendered: true });

        let subcharts = subcharts_in_first_format(&Contents::default())[..16].to_owned();
        let first = "v1.12.v.f3fbd1e617f790a33dd518c43b2760da.e3b0c44298fc1c14";
        assert_eq!(Label::parse(first, &[12]), Label::FirstFormat { may_be_post_rendered: false, subcharts });
        for unknown in ["", "v3.12.n.a.b.c", "v2.12.n.a.b", "v2.x.n.a.b.c"] {
            assert_eq!(Label::parse(unknown, &[12]), Label::Missing);
        }
    }
}
