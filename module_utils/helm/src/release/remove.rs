//! Uninstalls a release.

use anyhow::{Result, ensure};

use super::foreseen::ForeseenRelease;
use super::obstacle::Awaited;
use super::outcome::Outcome;
use super::target::ReleaseTarget;
use crate::flags::WaitOptions;

/// Uninstalls the release, if there is one. After an `Err` it has not been touched; a later failure is in
/// [`Outcome::error`].
pub async fn remove(target: &ReleaseTarget, waiting: &WaitOptions, keeps_history: bool) -> Result<Outcome> {
    let current = target.newest().await?;
    let foreseen = ForeseenRelease::recall(target, current.as_ref());
    if let Some(foreseen) = foreseen
        && target.task().previews_whole_run()
        && (current.is_none() || foreseen.is_removed())
    {
        ForeseenRelease::remember(target, current.as_ref(), None);
        return Ok(Outcome { changed: !foreseen.is_removed(), ..Outcome::unchanged(target, current) });
    }
    let Some(release) = &current else {
        target.confirm_absence().await?;
        task::trace!("{} is left alone: it has no revision", target.id());
        return Ok(Outcome::unchanged(target, None));
    };
    // Without `keeps_history`, an uninstalled release still has its history to lose.
    if keeps_history && release.status() == "uninstalled" {
        task::trace!("{} is left alone: it is uninstalled, and its history is to stay", target.id());
        return Ok(Outcome::unchanged(target, current));
    }
    task::trace!("{} is to be uninstalled", target.id());
    target.helm.conceal_values(release.values());
    ensure!(
        !waiting.wait || target.helm.version().await?.has_uninstall_wait(),
        "helm before 3.7 cannot wait for a removal; use a later one, or set wait: false"
    );
    let command = waiting.add_to(target.command("uninstall")).flag_if(keeps_history, "keep-history");
    if target.task().check_mode {
        ForeseenRelease::remember(target, current.as_ref(), None);
        return Ok(Outcome::predicted(target, &command, current, Vec::new()).await);
    }
    Ok(Outcome::run(target, command, Awaited::Hooks, current).await)
}
