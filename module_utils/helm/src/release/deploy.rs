//! Installs or upgrades a release, unless that would change nothing.

use anyhow::{Context, Error, Result, anyhow, ensure};
use manifest::Object;
use serde_json::json;

use super::crds::{self, Created};
use super::documents;
use super::inputs;
use super::outcome::Outcome;
use super::render::{Renderer, Upgrade, Wanted};
use super::site::Site;
use super::stamp::{self, Stamp};
use super::stored::Release;
use crate::chart::Offer;
use crate::flags::Verb;

/// An error means that neither the release nor anything else was touched.
pub async fn deploy(site: &Site, wanted: &Wanted) -> Result<Outcome> {
    let offer = Offer::new(&site.helm, &wanted.origin, wanted.updates_dependencies)?;
    let prepare = async {
        if wanted.upgrade != Upgrade::Never {
            offer.prepare().await;
        }
        Ok(())
    };
    let (current, ()) = tokio::try_join!(site.newest(), prepare)?;
    let renderer = Renderer { site, wanted, offer: &offer };
    if let Some(release) = &current {
        site.helm.conceal_values(release.values());
        if !needs_writing(&renderer, release).await? {
            let error = wait_for(site, wanted, release).await.err();
            return Ok(Outcome { error, ..Outcome::unchanged(site, current) });
        }
    }
    write(&renderer, current).await
}

async fn needs_writing(renderer: &Renderer<'_>, release: &Release) -> Result<bool> {
    let id = renderer.site.id();
    let revision = release.revision();
    let status = release.status();
    // helm would refuse too, and not say how to go on.
    ensure!(
        !status.starts_with("pending-"),
        "{id}: another operation (install/upgrade/rollback) is in progress, since revision {revision} is {status}; if \
         that was cut off, use helm rollback, or state: absent"
    );
    match (status, renderer.wanted.upgrade) {
        ("deployed", Upgrade::Changed) => inputs::differ(renderer, release).await,
        ("deployed", Upgrade::Never) => Ok(false),
        ("uninstalled", _) | (_, Upgrade::Changed | Upgrade::Always) => Ok(true),
        (_, Upgrade::Never) => Err(anyhow!(
            "{id}: revision {revision} is {status}, and upgrade: never leaves it so; set upgrade: changed to try again"
        )),
    }
}

/// Does for a release that is left alone what helm's `--wait` does for one that it writes.
async fn wait_for(site: &Site, wanted: &Wanted, release: &Release) -> Result<()> {
    let rollout = &wanted.rollout;
    if !(rollout.waiting.wait || rollout.atomic) || site.task().check_mode {
        return Ok(());
    }
    let Some(engine) = &site.engine else {
        return Err(anyhow!(
            "{}: it is unchanged, and cannot be waited for, since only {} knows its cluster; set kubeconfig",
            site.id(),
            site.helm.name()
        ));
    };
    let mut objects = documents::objects(release.documents_without_crds(), &site.namespace, site.task());
    objects.retain(|object| rollout.wait_for_jobs || !object.is("batch", "Job"));
    let waited = reconcile::wait::until_workloads_are_ready(engine, &objects, rollout.waiting.limit()?).await;
    waited.with_context(|| format!("{} is unchanged, and not ready", site.id()))
}

async fn write(renderer: &Renderer<'_>, current: Option<Release>) -> Result<Outcome> {
    let Renderer { site, wanted, offer } = renderer;
    let installed = current.as_ref().filter(|release| release.status() != "uninstalled");
    // `install --replace` refuses a name that is in use.
    let is_in_use = installed.is_some_and(|release| release.status() != "failed");
    let verb = if wanted.rollout.replace && !is_in_use { Verb::Install } else { Verb::Upgrade };
    let stamp = Stamp::of(current.as_ref().map_or(0, Release::revision) + 1, wanted, offer).await?;
    let version = site.helm.version().await?;
    let mut command = wanted.rollout.for_writing(version, verb, renderer.command(verb).await?)?;
    if site.store().is_some() && version.has_labels() {
        command = command.option("labels", format!("{}={stamp}", stamp::LABEL));
    }

    let values = wanted.values.over_stored(installed.map_or(&json!({}), Release::values), wanted.rollout.old_values);
    let mut missing_crds = crds::missing(renderer, &values).await?;
    // helm creates them itself for an install.
    if installed.is_none() || verb == Verb::Install {
        missing_crds.clear();
    }
    if site.task().check_mode {
        let after = renderer.predict(verb, &values).await?;
        return Ok(Outcome::predicted(site, &command, current, after).await.with_crds(site, missing_crds).await);
    }
    let Created { crds, error } = crds::create(site, missing_crds).await;
    let outcome = match error {
        Some(error) => Outcome { error: Some(error), ..Outcome::unchanged(site, current) },
        None => Outcome::of(site, command, current).await,
    };
    let mut outcome = outcome.with_crds(site, crds).await;
    if let (Some(release), None) = (&outcome.release, &outcome.error)
        && release.revision() == stamp.revision
    {
        if release.status() == "deployed" {
            // For a helm that takes no labels.
            site.put_stamp(release, stamp).await;
        } else {
            outcome.error = Some(left_unfinished(site, release));
        }
    }
    Ok(outcome)
}

/// helm succeeds also when its last write, that of the release's status, is refused.
fn left_unfinished(site: &Site, release: &Release) -> Error {
    anyhow!(
        "{}: helm has left revision {} {}, since it could not record the end of its work; check that it may update the \
         release's Secret, and then use helm rollback, or state: absent",
        site.id(),
        release.revision(),
        release.status()
    )
}
