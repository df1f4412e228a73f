//! Uninstalls a release.

use anyhow::{Result, ensure};

use super::outcome::Outcome;
use super::site::Site;
use crate::flags::Waiting;

/// An error means that the release was not touched.
pub async fn remove(site: &Site, waiting: &Waiting, keeps_history: bool) -> Result<Outcome> {
    let current = site.newest().await?;
    if current.is_none() {
        site.confirm_absence().await?;
    }
    let Some(release) = current.as_ref().filter(|release| !keeps_history || release.status() != "uninstalled") else {
        return Ok(Outcome::unchanged(site, current));
    };
    site.helm.conceal_values(release.values());
    ensure!(
        !waiting.wait || site.helm.version().await?.can_wait_for_removal(),
        "helm before 3.7 cannot wait for a removal; use a later one, or set wait: false"
    );
    let command = waiting.add_to(site.command("uninstall")).flag_if(keeps_history, "keep-history");
    if site.task().check_mode {
        return Ok(Outcome::predicted(site, &command, current, Vec::new()).await);
    }
    Ok(Outcome::of(site, command, current).await)
}
