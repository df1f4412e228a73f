//! Tells whether a task has other inputs than a deployed release was made from.
//!
//! The inputs are the chart with its subcharts, the values, and what a post-renderer does. What a chart reads from the
//! cluster, the clock or chance is none: an upgrade for its sake would restart Pods, and delete any object that the
//! chart makes only while it is missing.

use anyhow::Result;

use super::render::{Renderer, Wanted};
use super::rerender::{self, Finding};
use super::stamp::{self, Label, Stamp};
use super::stored::Release;
use super::stored_chart::{self, Likeness};
use crate::flags::OldValues;

const WAY_OUT: &str = "It is left alone; upgrade: always would upgrade it.";

pub async fn differ(renderer: &Renderer<'_>, deployed: &Release) -> Result<bool> {
    if !has_same_values(renderer.wanted, deployed) {
        return Ok(true);
    }
    match &deployed.label {
        Label::Stamp(stamp) => differ_from_stamp(renderer, deployed, stamp).await,
        _ => differ_from_record(renderer, deployed).await,
    }
}

fn has_same_values(wanted: &Wanted, deployed: &Release) -> bool {
    let stored = deployed.values();
    if wanted.values.leave_unchanged(stored, wanted.rollout.old_values) {
        return true;
    }
    // When helm reuses values, it drops a null together with the stored value that it meets.
    let after = wanted.values.over_stored(stored, wanted.rollout.old_values);
    wanted.rollout.reuses_values() && after.differ_in_idle_nulls_alone(stored, &deployed.record()["chart"]["values"])
}

async fn differ_from_stamp(renderer: &Renderer<'_>, deployed: &Release, stamp: &Stamp) -> Result<bool> {
    let Renderer { wanted, offer, .. } = renderer;
    let has_same_source = offer.source().await?.starts_with(&stamp.source);
    if !has_same_source && !offer.digest().await?.starts_with(&stamp.chart) {
        return Ok(true);
    }
    let drops_old_defaults = stamp.has_old_defaults && wanted.rollout.old_values != OldValues::Reuse;
    if drops_old_defaults && stored_chart::compare_defaults(deployed, offer.contents().await?) == Likeness::Other {
        return Ok(true);
    }
    let has_post_renderer = wanted.rollout.post_renderer.is_some();
    // Tasks that reuse values each give a part of them, and so a part of the integers.
    let has_other_integers = !wanted.rollout.reuses_values() && stamp.integers != stamp::integers_of(wanted);
    if stamp.is_post_rendered != has_post_renderer || has_other_integers {
        // An input does differ. Only a render that shows that to be of no effect spares the upgrade.
        if !matches!(rerender::compare(renderer, deployed).await?, Finding::Same) {
            return Ok(true);
        }
    } else if has_post_renderer {
        if ask_render(renderer, deployed).await? == Some(true) {
            return Ok(true);
        }
    } else if has_same_source && !drops_old_defaults {
        return Ok(false);
    }
    record(renderer, deployed).await?;
    Ok(false)
}

/// For a release without a stamp, such as one that helm wrote. It holds its chart, though not the subcharts.
async fn differ_from_record(renderer: &Renderer<'_>, deployed: &Release) -> Result<bool> {
    let Renderer { site, wanted, offer } = renderer;
    let chart = match offer.contents().await {
        Err(error) if offer.is_pinned_to(&deployed.chart()) => {
            let id = site.id();
            site.task()
                .warn(format!("{id} has the pinned version, which cannot be fetched to compare: {error:#} {WAY_OUT}"));
            return Ok(false);
        }
        other => other?,
    };
    let likeness = stored_chart::compare(deployed, chart, wanted.rollout.old_values);
    if likeness == Likeness::Other {
        return Ok(true);
    }
    let (may_be_post_rendered, may_have_other_subcharts) = match &deployed.label {
        Label::FirstFormat { may_be_post_rendered, subcharts } => {
            (*may_be_post_rendered, !stamp::subcharts_in_first_format(chart).starts_with(subcharts))
        }
        label => (
            *label == Label::CarriedOver { may_be_post_rendered: true },
            !chart.subcharts.is_empty() && !offer.is_published(),
        ),
    };
    let needs_render = likeness == Likeness::Unknown
        || may_have_other_subcharts
        || may_be_post_rendered
        || deployed.has_lost_its_comments()
        || wanted.rollout.post_renderer.is_some();
    if needs_render {
        match ask_render(renderer, deployed).await? {
            Some(true) => return Ok(true),
            Some(false) => {}
            None => return Ok(false),
        }
    }
    // A release is written to only where that spares later tasks a render or a download, or renews our own label.
    if needs_render || offer.is_published() || deployed.label != Label::Missing {
        record(renderer, deployed).await?;
    }
    Ok(false)
}

/// Whether a render shows other inputs; `None` if there is no render to go by.
async fn ask_render(renderer: &Renderer<'_>, deployed: &Release) -> Result<Option<bool>> {
    let id = renderer.site.id();
    let task = renderer.site.task();
    Ok(match rerender::compare(renderer, deployed).await? {
        Finding::Same => Some(false),
        Finding::Differs => Some(true),
        Finding::InDoubt(places) => {
            task.warn(format!(
                "{id} differs from a new render only where the cluster, the clock or chance may be the cause: \
                 {places}. {WAY_OUT}"
            ));
            Some(false)
        }
        Finding::NoRender(cause) => {
            task.warn(format!("{id} cannot be compared with a new render, since that fails: {cause}. {WAY_OUT}"));
            None
        }
    })
}

/// Leaves the answer on the release, so that the next task need not ask again.
async fn record(renderer: &Renderer<'_>, deployed: &Release) -> Result<()> {
    let stamp = Stamp::of(deployed.revision(), renderer.wanted, renderer.offer).await?;
    renderer.site.put_stamp(deployed, stamp).await;
    Ok(())
}
