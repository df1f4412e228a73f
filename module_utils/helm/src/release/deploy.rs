//! Installs or upgrades a release, unless that would change nothing.

use anyhow::{Context, Error, Result, anyhow, ensure};
use manifest::Object;
use serde_json::json;

use super::crds::CrdPlan;
use super::foreseen::{self, ForeseenRelease};
use super::inputs::{self, Decision};
use super::obstacle::Awaited;
use super::outcome::{Outcome, Preparation};
use super::prediction::Prediction;
use super::render::Renderer;
use super::spec::{DriftPolicy, ReleaseSpec, UpgradePolicy};
use super::stamp::{self, Stamp};
use super::stored::Release;
use super::target::ReleaseTarget;
use super::{drift, pending};
use crate::chart::LazyChart;
use crate::digest::digest;
use crate::documents;
use crate::flags::{DeployAction, DeployOptions};

/// Brings the release to `spec`. After an `Err` nothing has been written; a later failure is in [`Outcome::error`].
pub async fn deploy(target: &ReleaseTarget, spec: &ReleaseSpec) -> Result<Outcome> {
    let chart = LazyChart::new(&target.helm, &spec.chart_ref, spec.updates_dependencies)?;
    let prefetch = async {
        if spec.upgrade != UpgradePolicy::Never {
            chart.prefetch().await;
        }
        Ok(())
    };
    let (current, ()) = tokio::try_join!(target.newest(), prefetch)?;
    let renderer = Renderer { target, spec, chart: &chart };
    if let Some(release) = &current {
        target.helm.conceal_values(release.values());
    }
    let decision = decide(&renderer, current.as_ref()).await?;
    match &current {
        Some(release) => {
            task::trace!("{} (revision {}, {}) {decision}", target.id(), release.revision(), release.status())
        }
        None => task::trace!("{} is to be installed: it has no revision", target.id()),
    }
    let mut outcome = match decision {
        Decision::Upgrade(_) => write(&renderer, current).await?,
        Decision::Keep(_) => keep(&renderer, current).await?,
    };
    // A release that is not deployed has no manifest to drift from.
    if spec.drift != DriftPolicy::Ignore && outcome.error.is_none() {
        outcome.drift.get_or_insert_default();
    }
    Ok(outcome)
}

/// Decides by the status of the release, the task's policy and the inputs whether a new revision is written.
async fn decide(renderer: &Renderer<'_>, current: Option<&Release>) -> Result<Decision> {
    let Renderer { target, spec, .. } = renderer;
    if target.task().previews_whole_run()
        && let Some(foreseen) = ForeseenRelease::recall(target, current)
    {
        let is_kept = match (foreseen.inputs, spec.upgrade) {
            (None, _) | (_, UpgradePolicy::Always) => false,
            (Some(_), UpgradePolicy::Never) => true,
            (Some(inputs), UpgradePolicy::Changed) => inputs == inputs_digest(renderer).await?,
        };
        let reason = "by what an earlier task would have made of it";
        return Ok(if is_kept { Decision::Keep(reason) } else { Decision::Upgrade(reason) });
    }
    let Some(release) = current else { return Ok(Decision::Upgrade("it has no revision")) };
    if release.is_unfinished() {
        // helm would refuse too, and not say how to go on.
        let advice = "if that was cut off, set recover_pending: true, or use helm_rollback, or state: absent";
        ensure!(spec.recovers_pending, pending::refusal(target, release, advice));
        pending::ensure_cut_off(target, release, spec.options.waiting.limit()?, "recover_pending")?;
    }
    let revision = release.revision();
    let status = release.status();
    match (status, spec.upgrade) {
        ("deployed", UpgradePolicy::Changed) => inputs::compare(renderer, release).await,
        ("deployed", UpgradePolicy::Never) => Ok(Decision::Keep("the task has upgrade: never")),
        (_, UpgradePolicy::Always) => Ok(Decision::Upgrade("the task has force or upgrade: always")),
        ("uninstalled", _) | (_, UpgradePolicy::Changed) => Ok(Decision::Upgrade("its status is not deployed")),
        (_, UpgradePolicy::Never) => Err(anyhow!(
            "{}: revision {revision} is {status}, and upgrade: never leaves it so; set upgrade: changed to try again",
            target.id()
        )),
    }
}

/// A digest of the task's chart and values, by which a later task in check mode knows that it repeats this one.
async fn inputs_digest(renderer: &Renderer<'_>) -> Result<String> {
    let values = renderer.spec.values.to_json();
    Ok(digest([("chart", renderer.chart.digest().await?.as_bytes()), ("values", values.as_bytes())]))
}

/// Looks after a release that gets no new revision: its CRDs, its drift, and the wait.
async fn keep(renderer: &Renderer<'_>, current: Option<Release>) -> Result<Outcome> {
    let Renderer { target, spec, .. } = renderer;
    // In check mode, an earlier task would have installed it.
    let Some(release) = &current else { return Ok(Outcome::unchanged(target, None)) };
    let crds = if spec.upgrades_crds && spec.upgrade != UpgradePolicy::Never {
        CrdPlan::make(renderer, &spec.values.over_stored(release.values(), spec.options.old_values)).await?
    } else {
        CrdPlan::default()
    };
    let mut preparation = Preparation::default();
    let look_after = async {
        crds.carry_out(target, &mut preparation).await?;
        if looks_for_drift(spec, release) {
            drift::check(target, spec, release, &mut preparation).await?;
        }
        wait_for(target, &spec.options, release).await
    };
    let error = look_after.await.err();
    Ok(Outcome { error, ..Outcome::unchanged(target, current) }.after(preparation))
}

fn looks_for_drift(spec: &ReleaseSpec, release: &Release) -> bool {
    spec.drift != DriftPolicy::Ignore && release.status() == "deployed"
}

/// Does before a new revision what helm does not, and notes it in `preparation`. Returns whether helm is to take the
/// fields that were edited by hand.
async fn prepare(
    Renderer { target, spec, .. }: &Renderer<'_>,
    current: Option<&Release>,
    crds: CrdPlan,
    preparation: &mut Preparation,
) -> Result<bool> {
    let takes_fields = match current {
        Some(release) if looks_for_drift(spec, release) => {
            drift::check_before_upgrade(target, spec, release, preparation).await?
        }
        Some(_) | None => false,
    };
    crds.carry_out(target, preparation).await?;
    if let Some(release) = current.filter(|release| release.is_unfinished()) {
        pending::mark_as_failed(target, release).await?;
        preparation.changed = true;
    }
    Ok(takes_fields)
}

/// Does for a release that is left alone what helm's `--wait` does for one that it writes.
pub async fn wait_for(target: &ReleaseTarget, options: &DeployOptions, release: &Release) -> Result<()> {
    if !options.waits() || target.task().check_mode {
        return Ok(());
    }
    let engine = target.engine_to("be waited for while it is unchanged")?;
    let mut objects = documents::objects(release.documents_without_crds(), &target.namespace, target.task());
    objects.retain(|object| options.wait_for_jobs || !object.is("batch", "Job"));
    let waited = reconcile::wait::until_workloads_are_ready(engine, &objects, options.waiting.limit()?).await;
    waited.with_context(|| format!("{} is unchanged, and not ready", target.id()))
}

/// Has helm write the revision after `current`, or in check mode predicts it.
async fn write(renderer: &Renderer<'_>, current: Option<Release>) -> Result<Outcome> {
    let Renderer { target, spec, chart } = renderer;
    let installed = current.as_ref().filter(|release| release.status() != "uninstalled");
    // `install --replace` refuses a name that is in use.
    let is_in_use = installed.is_some_and(|release| release.status() != "failed");
    let action = if spec.options.replace && !is_in_use { DeployAction::Install } else { DeployAction::Upgrade };
    let next_revision = current.as_ref().map_or(0, Release::revision) + 1;
    let stamp = Stamp::of(next_revision, spec, chart).await?;
    let version = target.helm.version().await?;
    let mut command = spec.options.add_write_flags(version, action, renderer.command(action).await?)?;
    if target.store().is_some() && version.has_labels() {
        command = command.option("labels", format!("{}={stamp}", stamp::LABEL));
    }

    let stored_values = match installed {
        Some(release) => release.values(),
        None => &json!({}),
    };
    let values = spec.values.over_stored(stored_values, spec.options.old_values);
    let mut crds = CrdPlan::make(renderer, &values).await?;
    let mut predicted = None;
    if target.task().check_mode {
        let is_recovery = installed.is_some_and(Release::is_unfinished);
        let prediction = Prediction { renderer, action, values: &values, new_crds: &crds.missing, is_recovery };
        predicted = prediction.documents().await?;
        if current.is_none() {
            foreseen::check_namespace(target, spec.options.create_namespace).await?;
        }
        foreseen::remember_objects(target, installed, predicted.as_deref().unwrap_or_default()).await?;
        ForeseenRelease::remember(target, current.as_ref(), Some(inputs_digest(renderer).await?));
    }
    let is_install = installed.is_none() || action == DeployAction::Install;
    if is_install && !spec.upgrades_crds {
        crds.leave_missing_to_helm(target);
    }
    let mut preparation = Preparation::default();
    match prepare(renderer, current.as_ref(), crds, &mut preparation).await {
        Ok(takes_fields) => {
            command = command.flag_if(takes_fields && spec.options.may_force(version), "force-conflicts")
        }
        Err(error) => {
            return Ok(Outcome { error: Some(error), ..Outcome::unchanged(target, current) }.after(preparation));
        }
    }
    if target.task().check_mode {
        // A chart that cannot be rendered yet has no diff to show.
        let after = predicted.unwrap_or_else(|| installed.map(Release::documents).unwrap_or_default());
        return Ok(Outcome::predicted(target, &command, current, after).await.after(preparation));
    }
    let mut outcome = Outcome::run(target, command, Awaited::under(&spec.options), current).await.after(preparation);
    if outcome.error.is_none()
        && let Some(release) = &outcome.release
        && release.revision() == stamp.revision
    {
        if release.status() == "deployed" {
            // A helm before 3.13 takes no `--labels`, so the stamp may still be missing.
            target.put_stamp(release, stamp).await;
            if spec.drift == DriftPolicy::Repair && outcome.drift.as_ref().is_some_and(|found| !found.is_empty()) {
                outcome.error = drift::repair_after_upgrade(target, spec, release).await.err();
            }
        } else {
            outcome.error = Some(left_unfinished(target, release));
        }
    }
    Ok(outcome)
}

/// The error for a revision that is not `deployed` although helm has succeeded. helm exits with 0 also when its last
/// write, that of the release's status, is refused.
pub fn left_unfinished(target: &ReleaseTarget, release: &Release) -> Error {
    anyhow!(
        "{}: helm has left revision {} {}, since it could not record the end of its work; check that it may update the \
         release's Secret, and then set recover_pending: true, or use helm_rollback",
        target.id(),
        release.revision(),
        release.status()
    )
}
