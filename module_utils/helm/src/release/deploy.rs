//! Installs or upgrades a release, unless that would change nothing.

use anyhow::{Context, Error, Result, anyhow, ensure};
use manifest::Object;
use serde_json::json;

use super::crds::{self, Created};
use super::inputs::{self, Decision};
use super::outcome::Outcome;
use super::render::Renderer;
use super::spec::{ReleaseSpec, UpgradePolicy};
use super::stamp::{self, Stamp};
use super::stored::Release;
use super::target::ReleaseTarget;
use crate::chart::LazyChart;
use crate::documents;
use crate::flags::DeployAction;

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
    let Some(release) = &current else {
        task::trace!("{} is to be installed: it has no revision", target.id());
        return write(&renderer, None).await;
    };
    target.helm.conceal_values(release.values());
    let decision = decide(&renderer, release).await?;
    task::trace!("{} (revision {}, {}) {decision}", target.id(), release.revision(), release.status());
    match decision {
        Decision::Upgrade(_) => write(&renderer, current).await,
        Decision::Keep(_) => {
            let error = wait_for(target, spec, release).await.err();
            Ok(Outcome { error, ..Outcome::unchanged(target, current) })
        }
    }
}

/// Decides by the status of `release`, the task's policy and the inputs whether a new revision is written.
async fn decide(renderer: &Renderer<'_>, release: &Release) -> Result<Decision> {
    let id = renderer.target.id();
    let revision = release.revision();
    let status = release.status();
    // helm would refuse too, and not say how to go on.
    ensure!(
        !status.starts_with("pending-"),
        "{id}: another operation (install/upgrade/rollback) is in progress, since revision {revision} is {status}; if \
         that was cut off, use helm rollback, or state: absent"
    );
    match (status, renderer.spec.upgrade) {
        ("deployed", UpgradePolicy::Changed) => inputs::compare(renderer, release).await,
        ("deployed", UpgradePolicy::Never) => Ok(Decision::Keep("the task has upgrade: never")),
        (_, UpgradePolicy::Always) => Ok(Decision::Upgrade("the task has force or upgrade: always")),
        ("uninstalled", _) | (_, UpgradePolicy::Changed) => Ok(Decision::Upgrade("its status is not deployed")),
        (_, UpgradePolicy::Never) => Err(anyhow!(
            "{id}: revision {revision} is {status}, and upgrade: never leaves it so; set upgrade: changed to try again"
        )),
    }
}

/// Does for a release that is left alone what helm's `--wait` does for one that it writes.
async fn wait_for(target: &ReleaseTarget, spec: &ReleaseSpec, release: &Release) -> Result<()> {
    let options = &spec.options;
    // As in helm, `atomic` implies `wait`.
    let waits = options.waiting.wait || options.atomic;
    if !waits || target.task().check_mode {
        return Ok(());
    }
    let Some(engine) = &target.engine else {
        return Err(anyhow!(
            "{}: it is unchanged, and cannot be waited for, since only {} knows its cluster; set kubeconfig",
            target.id(),
            target.helm.name()
        ));
    };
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
    let mut missing_crds = crds::missing(renderer, &values).await?;
    // At an install helm creates the missing CRDs itself, so only the warning about the others was needed.
    if installed.is_none() || action == DeployAction::Install {
        missing_crds.clear();
    }
    if target.task().check_mode {
        let after = renderer.predict(action, &values).await?;
        let outcome = Outcome::predicted(target, &command, current, after).await;
        return Ok(outcome.with_crds(target, missing_crds).await);
    }
    let Created { crds, error } = crds::create(target, missing_crds).await;
    let outcome = match error {
        Some(error) => Outcome { error: Some(error), ..Outcome::unchanged(target, current) },
        None => Outcome::run(target, command, current).await,
    };
    let mut outcome = outcome.with_crds(target, crds).await;
    if outcome.error.is_none()
        && let Some(release) = &outcome.release
        && release.revision() == stamp.revision
    {
        if release.status() == "deployed" {
            // A helm before 3.13 takes no `--labels`, so the stamp may still be missing.
            target.put_stamp(release, stamp).await;
        } else {
            outcome.error = Some(left_unfinished(target, release));
        }
    }
    Ok(outcome)
}

/// The error for a revision that is not `deployed` although helm has succeeded. helm exits with 0 also when its last
/// write, that of the release's status, is refused.
fn left_unfinished(target: &ReleaseTarget, release: &Release) -> Error {
    anyhow!(
        "{}: helm has left revision {} {}, since it could not record the end of its work; check that it may update the \
         release's Secret, and then use helm rollback, or state: absent",
        target.id(),
        release.revision(),
        release.status()
    )
}
