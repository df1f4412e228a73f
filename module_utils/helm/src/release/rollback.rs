//! Returns a release to an earlier revision.

use anyhow::{Context, Result, bail};

use super::deploy::{left_unfinished, wait_for};
use super::foreseen::ForeseenRelease;
use super::listing::RevisionRow;
use super::obstacle::Awaited;
use super::outcome::Outcome;
use super::pending;
use super::stored::Release;
use super::target::ReleaseTarget;
use crate::flags::{DeployAction, DeployOptions};

const MOST_NAMED: usize = 10;

/// Rolls back to `revision`, or without one to the last that worked before the newest. After an `Err` nothing has been
/// written; a later failure is in [`Outcome::error`].
pub async fn roll_back(target: &ReleaseTarget, revision: Option<u64>, options: &DeployOptions) -> Result<Outcome> {
    let current = target.newest().await?;
    // The revision that an earlier task in check mode would have written cannot be read.
    if target.task().previews_whole_run()
        && ForeseenRelease::recall(target, current.as_ref()).is_some_and(|foreseen| !foreseen.is_removed())
    {
        return Ok(Outcome { changed: true, ..Outcome::unchanged(target, current) });
    }
    let Some(newest) = &current else {
        target.confirm_absence().await?;
        bail!("{}: release: not found, so it cannot be rolled back", target.id());
    };
    target.helm.conceal_values(newest.values());
    if newest.is_unfinished() {
        pending::ensure_cut_off(target, newest, options.waiting.limit()?, "helm_rollback")?;
    }
    let is_deployed = newest.status() == "deployed";
    // This is asked first, since the revision that was returned to may no longer be kept.
    if is_deployed && revision.is_some_and(|number| number == newest.revision() || Some(number) == newest.rollback_of())
    {
        return Ok(left_alone(target, options, current).await);
    }
    let wanted = find(target, newest, revision).await?;
    target.helm.conceal_values(wanted.values());
    if is_deployed && revision.is_some() && newest.has_contents_of(&wanted) {
        return Ok(left_alone(target, options, current).await);
    }

    task::trace!("{} is to return from revision {} to {}", target.id(), newest.revision(), wanted.revision());
    let command = target.command("rollback").operand(wanted.revision());
    // `helm rollback` has the flags of an upgrade, as far as the task can set them.
    let command = options.add_write_flags(target.helm.version().await?, DeployAction::Upgrade, command)?;
    if target.task().check_mode {
        return Ok(Outcome::predicted(target, &command, current, wanted.documents()).await);
    }
    let next_revision = newest.revision() + 1;
    let mut outcome = Outcome::run(target, command, Awaited::under(options), current).await;
    if let (None, Some(release)) = (&outcome.error, &outcome.release)
        && release.revision() == next_revision
        && release.status() != "deployed"
    {
        outcome.error = Some(left_unfinished(target, release));
    }
    Ok(outcome)
}

async fn left_alone(target: &ReleaseTarget, options: &DeployOptions, current: Option<Release>) -> Outcome {
    task::trace!("{} is left alone: it is at the revision that the task names", target.id());
    let error = match &current {
        Some(release) => wait_for(target, options, release).await.err(),
        None => None,
    };
    Outcome { error, ..Outcome::unchanged(target, current) }
}

/// The revision to return to.
async fn find(target: &ReleaseTarget, newest: &Release, revision: Option<u64>) -> Result<Release> {
    let id = target.id();
    let number = match revision {
        Some(number) => number,
        None => previous(&target.history().await?, newest.revision())
            .with_context(|| format!("{id}: it has no earlier revision that worked, so it cannot be rolled back"))?,
    };
    if let Some(found) = target.revision(number).await? {
        return Ok(found);
    }
    let kept: Vec<_> = target.history().await?.iter().rev().map(|row| row.revision.to_string()).collect();
    bail!("{id}: it has no revision {number}; it has {}", text::list::first_few(&kept, MOST_NAMED, ", "))
}

/// The last revision before `newest` that was deployed. helm would take the one just before, even if that has failed.
fn previous(history: &[RevisionRow], newest: u64) -> Option<u64> {
    let has_worked = |row: &&RevisionRow| {
        // A failed rollback marks the revision before it as superseded, whatever became of that.
        matches!(row.status.as_str(), "deployed" | "superseded") && !row.description.contains("\" failed: ")
    };
    history.iter().filter(has_worked).map(|row| row.revision).filter(|revision| *revision < newest).max()
}
