//! Tells whether a task has other inputs than a deployed release was made from.
//!
//! The inputs are the chart with its subcharts, the values, and what a post-renderer does. What a chart reads from the
//! cluster, the clock or chance is none: an upgrade for its sake would restart Pods, and delete any object that the
//! chart makes only while it is missing.

use std::fmt;

use anyhow::Result;

use super::render::Renderer;
use super::rerender::{self, RenderComparison};
use super::spec::ReleaseSpec;
use super::stamp::{self, Label, Stamp};
use super::stored::Release;
use super::stored_chart::{self, ChartComparison};
use crate::flags::OldValues;

const ADVICE: &str = "It is left alone; upgrade: always would upgrade it.";
const RENDER_DIFFERS: Decision = Decision::Upgrade("a new render differs from its manifest");
const SAME_INPUTS: Decision = Decision::Keep("it has the task's chart and values");

/// What is done with a release that exists, and the reason that the trace gives for it.
pub enum Decision {
    Upgrade(&'static str),
    Keep(&'static str),
}

/// The words that follow the release's name in the trace.
impl fmt::Display for Decision {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Upgrade(reason) => write!(formatter, "gets a new revision: {reason}"),
            Self::Keep(reason) => write!(formatter, "is left alone: {reason}"),
        }
    }
}

/// Compares the task's inputs with those of `deployed`, the cheapest first. A release that is kept may get a new stamp.
pub async fn compare(renderer: &Renderer<'_>, deployed: &Release) -> Result<Decision> {
    if !has_same_values(renderer.spec, deployed) {
        return Ok(Decision::Upgrade("the values differ"));
    }
    match &deployed.label {
        Label::Stamp(stamp) => compare_with_stamp(renderer, deployed, stamp).await,
        _ => compare_with_stored_chart(renderer, deployed).await,
    }
}

fn has_same_values(spec: &ReleaseSpec, deployed: &Release) -> bool {
    let stored = deployed.values();
    if spec.values.leave_unchanged(stored, spec.options.old_values) {
        return true;
    }
    // When helm reuses values, it drops a null together with the stored value that it meets.
    let after = spec.values.over_stored(stored, spec.options.old_values);
    spec.options.reuses_values() && after.differ_only_in_unused_nulls(stored, &deployed.record()["chart"]["values"])
}

/// Compares the chart and the post-renderer with what `stamp` says of `deployed`.
async fn compare_with_stamp(renderer: &Renderer<'_>, deployed: &Release, stamp: &Stamp) -> Result<Decision> {
    let Renderer { spec, chart, .. } = renderer;
    // Another source may hold the same chart, as after it was packed, so only the digest of the contents shows an edit.
    let has_same_source = chart.source_digest().await?.starts_with(&stamp.source);
    if !has_same_source && !chart.digest().await?.starts_with(&stamp.chart) {
        return Ok(Decision::Upgrade("the chart differs"));
    }
    let drops_old_defaults = stamp.has_old_defaults && spec.options.old_values != OldValues::Reuse;
    if drops_old_defaults
        && stored_chart::compare_defaults(deployed, chart.contents().await?) == ChartComparison::Different
    {
        return Ok(Decision::Upgrade("it has the defaults of an earlier chart, from reuse_values"));
    }
    let has_post_renderer = spec.options.post_renderer.is_some();
    // Tasks that reuse values each give a part of them, and so a part of the integers.
    let has_other_integers = !spec.options.reuses_values() && stamp.integers != stamp::integers_of(spec);
    if stamp.is_post_rendered != has_post_renderer || has_other_integers {
        // An input does differ. Only a render that shows that to be of no effect spares the upgrade.
        if !matches!(rerender::compare(renderer, deployed).await?, RenderComparison::Same) {
            return Ok(Decision::Upgrade(if has_other_integers {
                "other values are given as integers"
            } else {
                "a post-renderer was added or removed"
            }));
        }
    } else if has_post_renderer {
        // No digest covers what a program does, so it has to be run.
        if matches!(render_and_warn(renderer, deployed).await?, RenderComparison::Differs) {
            return Ok(RENDER_DIFFERS);
        }
    } else if has_same_source && !drops_old_defaults {
        // The stamp is up to date.
        return Ok(SAME_INPUTS);
    }
    renew_stamp(renderer, deployed).await?;
    Ok(SAME_INPUTS)
}

/// Compares the chart with the copy in a release that has no stamp, such as one that was written by hand with helm.
/// That copy lacks the subcharts.
async fn compare_with_stored_chart(renderer: &Renderer<'_>, deployed: &Release) -> Result<Decision> {
    let Renderer { target, spec, chart } = renderer;
    let contents = match chart.contents().await {
        Err(error) if chart.is_pinned_to(&deployed.chart()) => {
            let id = target.id();
            target
                .task()
                .warn(format!("{id} has the pinned version, which cannot be fetched to compare: {error:#} {ADVICE}"));
            return Ok(Decision::Keep("it has the task's values and the pinned version of the chart"));
        }
        other => other?,
    };
    let comparison = stored_chart::compare(deployed, contents, spec.options.old_values);
    if comparison == ChartComparison::Different {
        return Ok(Decision::Upgrade("the chart differs from the one that it holds"));
    }
    let may_have_other_subcharts = match &deployed.label {
        Label::V1 { subcharts, .. } => !stamp::v1_subcharts_digest(contents).starts_with(subcharts),
        _ => !contents.subcharts.is_empty() && !chart.is_published(),
    };
    let needs_render = comparison == ChartComparison::Unknown
        || may_have_other_subcharts
        || deployed.label.may_be_post_rendered()
        || deployed.lacks_source_comments()
        || spec.options.post_renderer.is_some();
    if needs_render {
        match render_and_warn(renderer, deployed).await? {
            RenderComparison::Differs => return Ok(RENDER_DIFFERS),
            // Nothing was compared, so the release gets no stamp.
            RenderComparison::RenderFailed(_) => return Ok(Decision::Keep("the render to compare it with has failed")),
            RenderComparison::Same | RenderComparison::InDoubt(_) => {}
        }
    }
    // A release is written to only where that spares later tasks a render or a download, or renews our own label.
    if needs_render || chart.is_published() || deployed.label != Label::Missing {
        renew_stamp(renderer, deployed).await?;
    }
    Ok(SAME_INPUTS)
}

/// Compares `deployed` with a new render, and warns if that gives no clear answer.
async fn render_and_warn(renderer: &Renderer<'_>, deployed: &Release) -> Result<RenderComparison> {
    let id = renderer.target.id();
    let task = renderer.target.task();
    let comparison = rerender::compare(renderer, deployed).await?;
    match &comparison {
        RenderComparison::Same | RenderComparison::Differs => {}
        RenderComparison::InDoubt(fields) => task.warn(format!(
            "{id} differs from a new render only where the cluster, the clock or chance may be the cause: \
             {fields}. {ADVICE}"
        )),
        RenderComparison::RenderFailed(cause) => {
            task.warn(format!("{id} cannot be compared with a new render, since that fails: {cause}. {ADVICE}"));
        }
    }
    Ok(comparison)
}

/// Stamps `deployed` with the task's inputs, so that the next task need not compare them again.
async fn renew_stamp(renderer: &Renderer<'_>, deployed: &Release) -> Result<()> {
    let stamp = Stamp::of(deployed.revision(), renderer.spec, renderer.chart).await?;
    renderer.target.put_stamp(deployed, stamp).await;
    Ok(())
}
