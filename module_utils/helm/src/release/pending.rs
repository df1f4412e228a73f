//! A revision that helm has begun and not ended. helm may still be at work on it, or may have been cut off.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use manifest::Object;

use super::stored::Release;
use super::target::ReleaseTarget;

/// The refusal to write over `release`. It has helm's words for a pending one, on which playbooks match.
pub fn refusal(target: &ReleaseTarget, release: &Release, advice: &str) -> String {
    let operation = if release.status() == "uninstalling" { "uninstall" } else { "install/upgrade/rollback" };
    format!(
        "{}: another operation ({operation}) is in progress, since revision {} is {}; {advice}",
        target.id(),
        release.revision(),
        release.status()
    )
}

/// Fails unless the unfinished `release` is older than `timeout`, after which a helm that is alive would have given up.
pub fn ensure_cut_off(target: &ReleaseTarget, release: &Release, timeout: Duration, option: &str) -> Result<()> {
    let age = release.age();
    if age.is_some_and(|age| age > timeout) {
        return Ok(());
    }
    let advice = format!(
        "it began {} s ago, and {option} takes it to be cut off only after the task's timeout of {} s",
        age.unwrap_or_default().as_secs(),
        timeout.as_secs()
    );
    bail!(refusal(target, release, &advice))
}

/// Records the unfinished `release` as failed, as helm would have. helm upgrades no release that is pending.
pub async fn mark_as_failed(target: &ReleaseTarget, release: &Release) -> Result<()> {
    let (Some(engine), Some((_, resource))) = (&target.engine, target.store()) else {
        bail!(
            "{}: recover_pending needs a release that is stored in Secrets or ConfigMaps; use helm_rollback",
            target.id()
        )
    };
    if target.task().check_mode {
        return Ok(());
    }
    // The patch names the version that was read, so it fails if helm has ended its work after all.
    let patched =
        reconcile::managed::patch_as_read(engine, &resource, &release.storage_object, release.failure_patch()?);
    patched.await.with_context(|| format!("{}: Failed to patch {}", target.id(), release.storage_object.id()))
}
