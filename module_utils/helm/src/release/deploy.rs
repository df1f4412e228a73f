//! Installs or upgrades a release, unless that would change nothing.

use anyhow::{Result, ensure};

use super::compare;
use super::outcome::Outcome;
use super::render::{Renderer, Wanted};
use super::site::Site;
use super::stamp::{self, Stamp};
use super::stored::Release;
use crate::chart::{Contents, Reach, dependencies, digest};
use crate::flags::{Apply, Verb};

/// An error means that the release was not touched.
pub async fn deploy(site: &Site, wanted: &Wanted) -> Result<Outcome> {
    let current = site.newest().await?;
    current.iter().for_each(|release| site.helm.conceal_values(release.values()));
    let deployed =
        current.as_ref().filter(|release| release.status() == "deployed" && wanted.rollout.apply != Apply::Replace);
    check_is_idle(site, current.as_ref())?;

    let pin = if wanted.origin.local()?.is_some() { None } else { wanted.origin.pin() };
    if let Some(pin) = &pin
        && is_vouched_for(site, wanted, deployed, pin).await?
    {
        return Ok(Outcome::unchanged(site, current));
    }
    let mut path = wanted.origin.fetch(&site.helm).await?;
    if wanted.updates_dependencies {
        path = dependencies::update(&site.helm, path, &wanted.origin.download).await?;
    }
    let contents = Contents::read(&path)?;
    if pin.is_none() && is_vouched_for(site, wanted, deployed, &digest(contents.files())).await? {
        return Ok(Outcome::unchanged(site, current));
    }

    let renderer = Renderer { site, wanted, path: &path, contents: &contents };
    let reach = reach_of(wanted, &contents, current.as_ref());
    let mut preview = None;
    if let Some(deployed) = deployed {
        // Other values are a change, whatever a dry run would say.
        let may_be_same = wanted.values.leave_unchanged(deployed.values(), wanted.rollout.old_values)
            || wanted.rollout.reuses_values();
        if may_be_same {
            let next = renderer.dry_run(Verb::Upgrade, &wanted.values).await?;
            if !compare::differs(&renderer, reach, deployed, &next).await? {
                return Ok(Outcome::unchanged(site, current));
            }
            preview = Some(next.documents());
        }
    }

    // `install --replace` refuses a name that is in use.
    let is_in_use = current.as_ref().is_some_and(|release| !matches!(release.status(), "uninstalled" | "failed"));
    let verb = if wanted.rollout.replace && !is_in_use { Verb::Install } else { Verb::Upgrade };
    let version = site.helm.version().await?;
    let mut command = wanted.rollout.for_writing(version, verb, renderer.command(verb, &wanted.values).await?)?;
    if let Some((cluster, _)) = site.store()
        && version.has_labels_and_server_dry_run()
    {
        let chart = pin.unwrap_or_else(|| digest(contents.files()));
        let stamp = Stamp {
            revision: current.as_ref().map_or(0, Release::revision) + 1,
            reach,
            inputs: stamp::inputs(&chart, wanted, reach, cluster).await?,
            subcharts: stamp::subcharts(&contents),
        };
        command = command.option("labels", format!("{}={stamp}", stamp::LABEL));
    }
    if !site.task().check_mode {
        return Ok(Outcome::of(site, command, current).await);
    }
    let after = match preview {
        Some(documents) => documents,
        None => renderer.predict(verb).await?,
    };
    Ok(Outcome::predicted(site, &command, current, after).await)
}

/// helm would refuse too, and not say how to go on.
fn check_is_idle(site: &Site, current: Option<&Release>) -> Result<()> {
    let Some(release) = current else { return Ok(()) };
    ensure!(
        !release.status().starts_with("pending-"),
        "{}: another operation (install/upgrade/rollback) is in progress, since revision {} is {}; if that was cut off, \
         use helm rollback, or state: absent",
        site.id(),
        release.revision(),
        release.status()
    );
    Ok(())
}

/// Whether the stamp of the `deployed` release shows that it was made from this `chart`, and from all that the task has.
async fn is_vouched_for(site: &Site, wanted: &Wanted, deployed: Option<&Release>, chart: &str) -> Result<bool> {
    let (Some(release @ Release { stamp: Some(stamp), .. }), Some((cluster, _))) = (deployed, site.store()) else {
        return Ok(false);
    };
    Ok(stamp.reach != Reach::Open
        && wanted.rollout.post_renderer.is_none()
        && wanted.values.leave_unchanged(release.values(), wanted.rollout.old_values)
        && stamp.inputs == stamp::inputs(chart, wanted, stamp.reach, cluster).await?)
}

fn reach_of(wanted: &Wanted, contents: &Contents, current: Option<&Release>) -> Reach {
    if wanted.rollout.post_renderer.is_some() {
        return Reach::Open;
    }
    let reused = current.filter(|_| wanted.rollout.reuses_values()).map(Release::all_values);
    Reach::of(contents, &serde_json::json!([wanted.values.merged, reused]))
}
